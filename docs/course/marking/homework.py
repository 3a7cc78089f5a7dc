"""A homework as the teacher wrote it, and any notebook as plain cells and statements."""

import ast
import json
import re
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import nbformat
from IPython.core.inputtransformer2 import TransformerManager


class Cell(NamedTuple):
    """``label`` is nbgrader's id, which a copy of a cell shares and a student's own cell lacks."""

    source: str
    is_code: bool
    label: str


def read_cells(path: Path) -> list[Cell]:
    """Reads past what nbformat would refuse, such as repeated ids or damaged outputs."""
    return [
        Cell(
            "".join(cell.get("source") or "").encode(errors="replace").decode(),
            cell.get("cell_type") == "code",
            label_of(cell),
        )
        for cell in json.loads(path.read_bytes())["cells"]
    ]


def label_of(cell: dict[str, Any]) -> str:
    match cell:
        case {"metadata": {"nbgrader": {"grade_id": str(label)}}}:
            return label
    return ""


def statements(source: str) -> list[str]:
    """A cell's top-level statements, in a standard spelling. A paragraph that is not Python stays whole."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(TransformerManager().transform_cell(source))
        return [ast.unparse(statement) for statement in tree.body]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        paragraphs = re.split(r"\n\s*\n(?=\S)", source)  # merged cells are joined by an empty line
        return [source] if len(paragraphs) == 1 else [s for part in paragraphs for s in statements(part)]


@dataclass(frozen=True)
class Homework:
    """A question is a name. Its test cell has that name as its id, and its answer cell NAME-answer."""

    name: str
    source: nbformat.NotebookNode
    released: list[Cell]
    tests: dict[str, str]
    setup: list[str]  # the locked code cells that are no tests
    essays: set[str]  # the ids of the answer cells that are marked by hand

    @classmethod
    def read(cls, source: Path, released: Path) -> "Homework":
        notebook, tests, setup, essays = nbformat.read(source, 4), {}, [], set()
        for cell in notebook.cells:
            role = cell.metadata.get("nbgrader", {})
            if role.get("grade") and role.get("solution"):
                essays.add(label_of(cell))
            elif cell.cell_type == "code" and role.get("grade"):
                tests[label_of(cell)] = cell.source
            elif cell.cell_type == "code" and role.get("locked"):
                setup.append(cell.source)
        return cls(source.stem, notebook, read_cells(released), tests, setup, essays)

    def written_by_student(self, cells: list[Cell]) -> list[Cell]:
        """The cells that were not handed out as they are."""
        handed_out = {cell.source.strip() for cell in self.released}
        return [cell for cell in cells if cell.source.strip() not in handed_out]
