"""What the notebooks have stored, for the pages and slides that quote them."""

import re
from functools import cache
from typing import Any

import jinja2
import nbformat
from nbformat import NotebookNode

from afa_lib.resources import NOTEBOOKS, PUBLISHED, ROOT
from afa_lib.runner.manifest import read_result


def notebook(name: str) -> NotebookNode:
    return nbformat.read(NOTEBOOKS / f"{name}.ipynb", 4)


def cell_with(name: str, text: str) -> NotebookNode:
    """The one code cell of the notebook that contains ``text``."""
    found = [cell for cell in notebook(name).cells if cell.cell_type == "code" and text in cell.source]
    if len(found) != 1:
        raise ValueError(f"{len(found)} code cells of {name} contain {text!r}; there should be one")
    return found[0]


def alt_text(name: str, cell: NotebookNode) -> str:
    if not cell.metadata.get("alt"):
        raise ValueError(f'the picture of cell {cell.id} in {name} needs "alt" in the cell\'s metadata')
    return str(cell.metadata["alt"])


@cache
def result(name: str) -> Any:
    """A published table, checked against the manifest."""
    return read_result(PUBLISHED, name)


def readme(heading: str) -> str:
    """The text of a section of the README."""
    section = re.search(rf"(?ms)^## {heading}\n(.*?)(?=^## |\Z)", (ROOT / "README.md").read_text("utf-8"))
    if not section:
        raise ValueError(f"the book quotes the README's section {heading!r}, which is not there")
    return section[1].strip()


def filled_in(template: str, **names: Any) -> str:
    """A Jinja template with ``result``, ``readme`` and ``names`` at hand, so that it holds no measurement."""
    shared = jinja2.FileSystemLoader(ROOT / "docs/slides")
    environment = jinja2.Environment(
        loader=shared, undefined=jinja2.StrictUndefined, keep_trailing_newline=True
    )
    environment.filters["points"] = lambda value: f"{value:.1f}".replace("-", "−")
    return environment.from_string(template).render(result=result, readme=readme, **names)
