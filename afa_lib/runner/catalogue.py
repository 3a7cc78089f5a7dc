"""The notebooks, in reading order, with what each takes and makes. Nothing is run to find out.

Running this module, as `make published` does, records their parameters cells as the published ones.
"""

import ast
import json
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from afa_lib.resources import NOTEBOOKS
from afa_lib.runner.parameters import Parameter, did_you_mean, parse_parameters
from afa_lib.writing import write_whole

PUBLISHED_PARAMETERS = Path(__file__).with_name("published.json")
CLOSING = "99_"  # starts the name of a notebook that reads the others' results
_READING_ORDER = ["00_start_here", "melville", "kapoor", "beyond"]


@dataclass(frozen=True)
class Notebook:
    """``name`` is the path below notebooks/ without the suffix, such as ``kapoor/4a_figure1``."""

    name: str
    path: Path
    title: str
    parameters_cell: str
    code: tuple[str, ...]

    @cached_property
    def outputs(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(output for source in self.code for output in _saved_by(source)))

    @property
    def measures_time(self) -> bool:
        return any("timings=" in source for source in self.code)

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        """What the file declares now, which a reader may have edited."""
        try:
            return parse_parameters(self.parameters_cell)
        except SyntaxError as error:
            raise ValueError(f"in the parameters cell of {self.path}: {error}") from None

    @property
    def edited(self) -> bool:
        """Whether the parameters cell has other names or values than the published one."""
        return self.parameters != published_parameters(self.name)


def published_parameters(name: str) -> dict[str, Parameter]:
    """The parameters behind a notebook's published results; none if the companion has no such notebook."""
    return parse_parameters("\n".join(json.loads(PUBLISHED_PARAMETERS.read_bytes()).get(name, [])))


def read_notebook(path: Path, name: str) -> Notebook:
    """Describe the notebook at ``path``."""
    try:
        cells = json.loads(path.read_bytes())["cells"]
        prose = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "markdown")
        code = [
            ("".join(c["source"]), c["metadata"].get("tags", [])) for c in cells if c["cell_type"] == "code"
        ]
    except (ValueError, KeyError, TypeError):
        raise ValueError(f"{path} is not a Jupyter notebook") from None
    parameters = next((source for source, tags in code if "parameters" in tags), "")
    heading = re.search(r"^# (.+)", prose, re.M)
    return Notebook(name, path, heading[1] if heading else name, parameters, tuple(text for text, _ in code))


def _saved_by(source: str) -> list[str]:
    """The literal names that a cell gives to ``run.save_figure``, ``run.save_table`` and the like."""
    try:
        nodes = ast.walk(ast.parse(source if ".save_" in source else ""))
    except SyntaxError:  # such as a magic; the list is only for `afa list` and for refusing early
        return []
    calls = [n for n in nodes if isinstance(n, ast.Call) and getattr(n.func, "attr", "").startswith("save_")]
    return [str(name.value) for call in calls for name in call.args[1:2] if isinstance(name, ast.Constant)]


def bundled_notebooks() -> list[Notebook]:
    """Every notebook of the companion. The scorecard, which reads the others' results, comes last."""
    names = (path.relative_to(NOTEBOOKS).with_suffix("").as_posix() for path in NOTEBOOKS.rglob("*.ipynb"))
    ordered = sorted((name for name in names if not re.search(r"(^|/)(\.|runs/)", name)), key=_position)
    return [read_notebook(NOTEBOOKS / f"{name}.ipynb", name) for name in ordered]


def notebooks_named(word: str, notebooks: list[Notebook]) -> list[Notebook]:
    """The notebooks that ``word`` names: a folder, an output, or a name (folder and number optional)."""
    wanted = word.replace("\\", "/").removeprefix("notebooks/").removesuffix(".ipynb").rstrip("/")
    found = [notebook for notebook in notebooks if wanted in _aliases(notebook)]
    if not found:
        hint = did_you_mean(wanted, [alias for notebook in notebooks for alias in _aliases(notebook)])
        raise ValueError(f"no notebook, folder or output is called {word!r}{hint}; `afa list` shows them all")
    return found


def _aliases(notebook: Notebook) -> list[str]:
    folder, _, stem = notebook.name.rpartition("/")
    unnumbered = stem.partition("_")[2]
    names = [notebook.name, folder, stem, unnumbered, f"{folder}/{unnumbered}", *notebook.outputs]
    return list(filter(None, names))


def _position(name: str) -> tuple[bool, int, str]:
    top = name.partition("/")[0]
    return name.startswith(CLOSING), [*_READING_ORDER, top].index(top), name


if __name__ == "__main__":
    cells = {notebook.name: notebook.parameters_cell.splitlines() for notebook in bundled_notebooks()}
    write_whole(PUBLISHED_PARAMETERS, f"{json.dumps(cells, indent=1, ensure_ascii=False)}\n".encode())
