"""The notebooks and pages as they are committed."""

import ast
import hashlib
import json
import re
from urllib.parse import unquote

import nbformat
import pytest
from IPython.core.inputtransformer2 import TransformerManager

from afa_lib.resources import NOTEBOOKS, PUBLISHED, ROOT
from afa_lib.runner.catalogue import PUBLISHED_PARAMETERS, bundled_notebooks
from afa_lib.runner.identity import code_digest
from afa_lib.runner.manifest import read_manifest

ALL = bundled_notebooks()
each_notebook = pytest.mark.parametrize("notebook", ALL, ids=lambda notebook: notebook.name)


def linked_files(markdown, folder):
    prose = re.sub(r"```.*?```|`[^`\n]*`|\$\$.*?\$\$", "", markdown, flags=re.S)
    targets = re.findall(r"\]\(([^)#\s]+)[^)]*\)", prose)
    return {(folder / unquote(target)).resolve() for target in targets if not re.match(r"\w+:", target)}


def links_of(notebook):
    cells = nbformat.read(notebook.path, 4).cells
    return linked_files("\n".join(c.source for c in cells if c.cell_type == "markdown"), notebook.path.parent)


@each_notebook
def test_links_resolve_in_a_working_copy_and_lead_to_the_neighbours(notebook):
    links, position = links_of(notebook), ALL.index(notebook)
    assert [link for link in links if not (link.exists() and link.is_relative_to(NOTEBOOKS))] == []
    neighbours = {other.path for other in [ALL[0], *ALL[max(position - 1, 0) : position + 2]]}
    assert neighbours - links - {notebook.path} == set()


def test_the_start_page_leads_to_every_notebook():
    assert {notebook.path for notebook in ALL[1:]} - links_of(ALL[0]) == set()


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
def test_a_pages_links_resolve(page):
    assert [link for link in linked_files(page.read_text("utf-8"), page.parent) if not link.exists()] == []


@each_notebook
def test_parameters_come_first_are_explained_and_default_to_quick(notebook):
    code = [cell for cell in nbformat.read(notebook.path, 4).cells if cell.cell_type == "code"]
    assert [cell for cell in code if "parameters" in cell.metadata.get("tags", [])] == code[:1]
    assert [line.count("=") for line in code[0].source.splitlines()] == [1] * len(notebook.parameters)
    assert all(parameter.help for parameter in notebook.parameters.values())
    assert [notebook.parameters[name].default for name in ("profile", "seed", "out_dir")] == ["quick", 0, ""]
    assert f'start("{notebook.name}", globals()' in "".join(cell.source for cell in code)


@each_notebook
def test_the_parameters_and_imports_are_folded_and_an_experiments_cell_is_not(notebook):
    code = [cell for cell in nbformat.read(notebook.path, 4).cells if cell.cell_type == "code"]
    folded = [bool(cell.metadata.get("jupyter", {}).get("source_hidden")) for cell in code]
    is_a_form = "data" in notebook.parameters  # the reader is asked to type their files' names into it
    assert folded[:2] == [not is_a_form, True]
    assert not any(hidden and "save_folds" in cell.source for hidden, cell in zip(folded, code, strict=True))


@each_notebook
def test_a_check_is_folded_since_it_may_show_the_answer(notebook):
    for cell in nbformat.read(notebook.path, 4).cells:
        if "check" in cell.metadata.get("tags", []):
            assert cell.metadata["jupyter"]["source_hidden"] and cell.source.startswith("# Run this cell")


@each_notebook
def test_the_published_outputs_were_made_by_the_cells_as_they_stand(notebook):
    """Otherwise `afa verify` would take an untouched notebook for a changed one, which cannot differ."""
    cells = [TransformerManager().transform_cell(source) for source in notebook.code]
    digests = {code_digest(cells[: count + 1]) for count in range(len(cells))}
    entries = [entry for entry in read_manifest(PUBLISHED).values() if entry["notebook"] == notebook.name]
    assert {entry["code"] for entry in entries} <= digests, "publish it again"


def test_the_published_parameters_are_the_notebooks_own():
    cells = {notebook.name: notebook.parameters_cell.splitlines() for notebook in ALL}
    assert json.loads(PUBLISHED_PARAMETERS.read_bytes()) == cells, "run `make published`"
    assert all(parameter.default is not ... for notebook in ALL for parameter in notebook.parameters.values())


ADAPTABLE = ["00_start_here", "melville/1", "melville/2a", "melville/2b", "melville/3a", "beyond/3"]
ADAPTABLE += ["kapoor/1", "kapoor/2a", "kapoor/3c", "kapoor/4a", "kapoor/4b", "kapoor/4c"]


@pytest.mark.parametrize("name", ADAPTABLE)
def test_a_figure_or_a_worksheet_imports_only_what_is_documented(name):
    [path] = NOTEBOOKS.glob(f"{name}*.ipynb")
    cells = nbformat.read(path, 4).cells
    code = [cell.source for cell in cells if cell.cell_type == "code"]
    solutions = [cell.source for cell in cells if "solution" in cell.metadata.get("tags", [])]
    code += re.findall(r"```python\n(.*?)```", "\n".join(solutions), re.S)
    nodes = [
        node for source in code for node in ast.walk(ast.parse(TransformerManager().transform_cell(source)))
    ]
    modules = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    modules |= {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    assert {module for module in modules if module.startswith("afa_lib.")} <= {"afa_lib.notebook"}
    used = {node for node in nodes if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name)}
    helpers = {f"{node.value.id}.{node.attr}" for node in used if node.value.id in ("clinic", "sketches")}
    assert [name for name in helpers if f"`{name}" not in (ROOT / "docs/api.md").read_text("utf-8")] == []


@each_notebook
def test_it_is_stored_clean_and_small(notebook):
    text = notebook.path.read_text("utf-8")
    stored = nbformat.reads(text, 4)
    nbformat.validate(stored)
    assert len(text) < 1_000_000
    assert (
        set(stored.metadata) <= {"kernelspec", "language_info"}
        and stored.metadata.kernelspec.name == "python3"
    )
    assert not re.search(
        r'injected-parameters|"papermill"|vnd\.jupyter\.widget|"iopub\.|"stderr"|"traceback"', text
    )
    outputs = [output for cell in stored.cells for output in cell.get("outputs", [])]
    words = " ".join(output.get("text") or output.data.get("text/plain", "") for output in outputs)
    assert not re.search(r"(?<![\w.])/(home|root|tmp|work|Users)/", words)
    is_full = re.match(r"Profile: paper|The verdicts are judged from .* at the paper profile", words)
    assert not outputs or (is_full and "Changed:" not in words)


@each_notebook
def test_prices_in_prose_do_not_turn_into_a_formula(notebook):
    """JupyterLab pairs up even escaped dollar signs. Each needs a span of its own."""
    cells = [cell.source for cell in nbformat.read(notebook.path, 4).cells if cell.cell_type == "markdown"]
    prose = re.sub(r"```.*?```|`[^`\n]*`|<span>\\\$</span>", "", "\n\n".join(cells), flags=re.S)
    assert [block for block in prose.split("\n\n") if r"\$" in block and block.count("$") > 1] == []


def test_no_two_notebooks_make_the_same_output():
    outputs = [output for notebook in ALL for output in notebook.outputs]
    assert len(set(outputs)) == len(outputs)


def test_the_committed_figures_are_those_of_their_manifest():
    entries = read_manifest(PUBLISHED).values()
    files = [path for path in PUBLISHED.iterdir() if path.suffix in (".csv", ".gz", ".png", ".pdf")]
    listed = {file: checksum for entry in entries for file, checksum in entry["files"].items()}
    assert {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in files} == listed
    assert all(entry["profile"] == "paper" and not entry["tweaked"] for entry in entries)
    assert {(entry["commit"] is not None, entry["modified"]) for entry in entries} == {(True, False)}
    made = sorted((name, entry["notebook"]) for name, entry in read_manifest(PUBLISHED).items())
    assert made == sorted((name, notebook.name) for notebook in ALL for name in notebook.outputs)
