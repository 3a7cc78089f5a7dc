"""A homework as the teacher wrote it, and any notebook as plain cells and statements."""

import ast
import re
import symtable
import warnings
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import nbformat
from IPython.core.inputtransformer2 import TransformerManager
from nbgrader.utils import is_grade, is_locked, is_solution, is_task

STAMP = "release"  # in a released notebook's metadata: each cell's checksum, by its id


class Cell(NamedTuple):
    """``label`` is nbgrader's id, which a copy of a cell shares and a student's own cell lacks."""

    source: str
    is_code: bool
    label: str
    is_answer: bool


def cells_of(notebook: dict[str, Any]) -> list[Cell]:
    """Reads past what nbformat would refuse, such as repeated ids or damaged outputs."""
    return [
        Cell(
            "".join(cell.get("source") or "").encode(errors="replace").decode(),
            cell.get("cell_type") == "code",
            label_of(cell),
            bool(label_of(cell) and is_answer(cell)),
        )
        for cell in notebook["cells"]
    ]


def is_answer(cell: dict[str, Any]) -> bool:
    return cell["metadata"].get("nbgrader", {}).get("solution", False)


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


def words_in(*texts: str) -> set[str]:
    return {word for text in texts for word in re.findall(r"\w+", text)}


def _names_in(statement: str) -> tuple[set[str], set[str]]:
    """The notebook's variables that a statement sets, and those that it reads."""
    with suppress(SyntaxError):
        tables = [symtable.symtable(statement, "<cell>", "exec")]
        bound = {s.get_name() for s in tables[0].get_symbols() if s.is_assigned() or s.is_imported()}
        for table in tables:
            tables += table.get_children()
        symbols = [symbol for table in tables for symbol in table.get_symbols()]
        return bound, {s.get_name() for s in symbols if s.is_global() and s.is_referenced()}
    return set(), set()


class Test(NamedTuple):
    """A test cell. ``answers`` are the variables that the student's side of the notebook sets above it."""

    source: str
    points: float
    answer_cell: str
    answers: frozenset[str]

    @property
    def asked(self) -> set[str]:
        return words_in(self.source) & self.answers


@dataclass(frozen=True)
class Homework:
    """One notebook of an assignment. Its cells are known by nbgrader's ids."""

    path: Path
    source: nbformat.NotebookNode
    released: list[Cell]
    stamp: dict[str, str]
    tests: dict[str, Test]
    setup: list[tuple[str, str]]  # each statement that the tests can trust, after its cell's id
    by_hand: set[str]  # essays and tasks

    @classmethod
    def of(cls, path: Path, source: nbformat.NotebookNode, released: nbformat.NotebookNode) -> "Homework":
        """Sort the code. Imports, and locked code that needs no answer, are the teacher's."""
        tests, setup, answers, answer_cell = {}, [], set[str](), ""
        for cell in source.cells:
            label = label_of(cell)
            if cell.cell_type != "code":
                continue
            if is_grade(cell) and not is_solution(cell):
                points = float(cell.metadata.nbgrader.points)
                tests[label] = Test(cell.source, points, answer_cell, frozenset(answers))
                continue
            answer_cell = label if is_solution(cell) else answer_cell
            for statement in statements(cell.source):
                bound, read = _names_in(statement)
                is_given = is_locked(cell) and (statement.startswith("def ") or answers.isdisjoint(read))
                if statement.startswith(("import ", "from ")) and not is_given:
                    setup += [] if is_solution(cell) else [(label, statement)]
                elif is_given:
                    setup.append((label, statement))
                    answers -= bound
                else:
                    answers |= bound - {"student_id"}
        by_hand = {label_of(c) for c in source.cells if is_task(c) or (is_grade(c) and is_solution(c))}
        return cls(path, source, cells_of(released), released.metadata.get(STAMP, {}), tests, setup, by_hand)

    @property
    def name(self) -> str:
        return self.path.stem

    def written_by_student(self, cells: list[Cell]) -> list[Cell]:
        """The cells that were not handed out as they are."""
        handed_out = {cell.source.strip() for cell in self.released}
        return [cell for cell in cells if cell.source.strip() not in handed_out]
