"""A stored notebook as a chapter: set-up folded away, downloads added, and its text fitted to the page."""

import html
import re
from collections.abc import Callable
from itertools import takewhile

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_output

from afa_lib.resources import PUBLISHED
from afa_lib.runner.catalogue import Notebook
from docs.book import controls, stored
from docs.book.launch import Repository

_NAVIGATION = re.compile(r"^(\[[^\]]*[←→][^\]]*\]\(.*|Next: \[.*)$", re.MULTILINE)  # the theme has its own
_HEADING = re.compile(r"^#+ .*$", re.MULTILINE)
_STORED_CAPTION = "Interactive when run in JupyterLab."


def chapter(entry: Notebook, repository: Repository | None, linked: Callable[[str], str]) -> NotebookNode:
    """``linked`` rewrites the links of some text."""
    notebook, root = stored.notebook(entry.name), "../" * (entry.name.count("/") + 1)
    for cell in notebook.cells:
        cell.metadata.setdefault("tags", [])
    scripts = {live.cell.id: live.script for live in controls.LIVE if live.notebook == entry.name}
    cells: list[NotebookNode] = []
    opening, rest = _opening([cell for cell in notebook.cells if "check" not in cell.metadata.tags])
    for cell in [*opening, *rest]:
        if cell.cell_type == "markdown":
            text = _NAVIGATION.sub("", cell.source).replace("<details>", '<details class="solution">')
            cell.source = linked(text)
        else:
            _tidy_code(entry.name, cell, linked)
        if cell.id in scripts:
            _caption(cell, "This has controls in the web edition.")
            script = f'<script defer src="{root}states/{scripts[cell.id]}"></script>'
            cell.outputs.append(new_output("display_data", {"text/html": script}))
        elif "widget" in cell.metadata.tags:
            _caption(cell, "This is a still.")
            _warn_of_still(cells, root)
        cells += [cell, *_downloads(entry, cell, root)]
        if cell is opening[-1]:
            cells += [_ways_to_run(entry.name, repository, root), _folded(opening)]

    notebook.cells = [cell for cell in cells if cell.source.strip()]
    notebook.metadata.language_info = {
        "name": "python",
        "pygments_lexer": "ipython3",
        "file_extension": ".py",
    }
    return notebook


def _opening(cells: list[NotebookNode]) -> tuple[list[NotebookNode], list[NotebookNode]]:
    """The question, the code that follows it with no prose in between, and its finding; and the rest."""
    end = 1 + len(list(takewhile(lambda cell: cell.cell_type == "code", cells[1:])))
    end += "finding" in cells[end].metadata.tags and not _HEADING.search(cells[end].source)
    return cells[:end], cells[end:]


def _folded(opening: list[NotebookNode]) -> NotebookNode:
    """One closed cell that takes over the code of ``opening``, and what that printed."""
    opening = [cell for cell in opening if cell.cell_type == "code"]
    folded = new_code_cell("\n\n".join(cell.source for cell in opening))
    prompt = "the code behind this result" if len(opening) > 2 else "the parameters and imports"
    folded.metadata.tags = ["hide-cell"]
    folded.metadata.mystnb = {"code_prompt_show": f"Show {prompt}", "code_prompt_hide": f"Hide {prompt}"}
    for cell in opening:
        printed = [output for output in cell.outputs if set(output.get("data", {})) <= {"text/plain"}]
        folded.outputs += printed
        cell.outputs = [output for output in cell.outputs if output not in printed]
        cell.metadata.tags = ["remove-input" if cell.outputs else "remove-cell"]
    return folded


def _tidy_code(name: str, cell: NotebookNode, linked: Callable[[str], str]) -> None:
    is_folded = "widget" in cell.metadata.tags or cell.metadata.get("jupyter", {}).get("source_hidden")
    if is_folded or cell.source.startswith(("# This cell only", "say(", "sketches.")):
        is_prose = cell.outputs and all("text/markdown" in output.get("data", {}) for output in cell.outputs)
        cell.metadata.tags = ["remove-input"] if is_prose else sorted({*cell.metadata.tags, "hide-input"})
    for data in (output.get("data", {}) for output in cell.outputs):
        if "text/markdown" in data:
            data["text/markdown"] = linked(data["text/markdown"])
        if "image/png" in data:
            data.pop("text/html", None)
            cell.metadata.setdefault("mystnb", {})["image"] = {"alt": stored.alt_text(name, cell)}


def _caption(widget: NotebookNode, words: str) -> None:
    for data in (output.get("data", {}) for output in widget.outputs):
        if "text/html" in data:
            data["text/html"] = data["text/html"].replace(_STORED_CAPTION, words)


def _warn_of_still(before: list[NotebookNode], root: str) -> None:
    """Say that the controls are elsewhere, ahead of the text that invites the reader to move them."""
    invitation = next(cell for cell in reversed(before) if cell.cell_type == "markdown")
    headings = list(_HEADING.finditer(invitation.source))
    place = headings[-1].end() if headings else 0
    notice = (
        '<p class="notice">The controls of this section need Python. To use them, '
        f'<a href="{root}docs/installing.html">run the notebook</a>.</p>'
    )
    invitation.source = f"{invitation.source[:place]}\n\n{notice}\n\n{invitation.source[place:]}"


def _downloads(entry: Notebook, cell: NotebookNode, root: str) -> list[NotebookNode]:
    saved = [name for name in entry.outputs if cell.cell_type == "code" and f'"{name}"' in cell.source]
    files = [f"{name}{suffix}" for name in saved for suffix in (".png", ".pdf", ".csv", ".csv.gz")]
    links = [
        f'<a download href="{root}figures/{file}">{file}</a>' for file in files if (PUBLISHED / file).exists()
    ]
    text = f'<p class="aside downloads">Download: {" · ".join(links)}</p>'
    return [new_markdown_cell(text)] if links and ".save_" in cell.source else []


def _ways_to_run(name: str, repository: Repository | None, root: str) -> NotebookNode:
    links = [f'<a download href="{root}originals/{name}.ipynb">Download this notebook</a>']
    if repository:
        links += [
            f'<a href="{html.escape(to)}">{service}</a>' for service, to in repository.launches(name).items()
        ]
        links[-1] += f' (<a href="{root}docs/teaching.html#colab">one step first</a>)'
    else:
        links.append(f'<a href="{root}docs/installing.html">How to run it</a>')
    return new_markdown_cell(f'<p class="aside downloads">{" · ".join(links)}</p>')
