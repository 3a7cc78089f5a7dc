"""`nbgrader generate_assignment` runs ``Release``, which changes nothing until the homework has passed."""

import copy
import hashlib
import logging
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from textwrap import shorten
from typing import Any

import nbformat
from nbgrader.api import Comment, Grade, Gradebook, MissingEntry, Notebook, SubmittedNotebook
from nbgrader.converters import GenerateAssignment, NbGraderException
from nbgrader.converters.base import BaseConverter
from nbgrader.preprocessors import (
    ClearSolutions,
    Execute,
    IncludeHeaderFooter,
    NbGraderPreprocessor,
    SaveCells,
)
from nbgrader.utils import is_grade, is_locked, is_solution, is_task

from marking import proof
from marking.homework import STAMP, Homework, label_of

_SILENT = logging.Logger("silent", logging.CRITICAL)


def read_source(path: Path, converter: BaseConverter) -> nbformat.NotebookNode:
    """A source notebook, with the course's header and footer if it has them."""
    return IncludeHeaderFooter(parent=converter).preprocess(nbformat.read(path, 4), {})[0]


def scheme_in_source(notebook: nbformat.NotebookNode) -> dict[str, str]:
    """What the marks depend on, by the cell's id: the locked code, the points and the answer cells."""
    cells = {label_of(cell): cell for cell in notebook.cells}
    return _scheme(
        {name: c.source for name, c in cells.items() if c.cell_type == "code" and is_locked(c)},
        {
            name: c.metadata.nbgrader.get("points", 0)
            for name, c in cells.items()
            if is_grade(c) or is_task(c)
        },
        {name for name, cell in cells.items() if is_solution(cell)},
    )


def scheme_in_gradebook(notebook: Notebook) -> dict[str, str]:
    """The same, as it was at the last release."""
    return _scheme(
        {
            cell.name: cell.source
            for cell in notebook.source_cells
            if cell.cell_type == "code" and cell.locked
        },
        {cell.name: cell.max_score for cell in [*notebook.grade_cells, *notebook.task_cells]},
        {cell.name for cell in notebook.solution_cells},
    )


def _scheme(code: dict[str, str], points: dict[str, float], answers: set[str]) -> dict[str, str]:
    def digest(name: str) -> str:
        facts = code.get(name), float(points.get(name, -1)), name in answers
        return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]

    return {name: digest(name) for name in {*code, *points, *answers}}


class Stamp(NbGraderPreprocessor):
    """Lets the marker tell which release a hand-in came from, whatever became of its cells."""

    def preprocess(self, nb: Any, resources: Any) -> tuple[Any, Any]:
        roles = [cell.metadata.get("nbgrader", {}) for cell in nb.cells]
        nb.metadata[STAMP] = {role["grade_id"]: role["checksum"] for role in roles if "checksum" in role}
        return nb, resources


class SaveChangedCells(SaveCells):
    """nbgrader refuses to add or remove a cell once there are marks. This keeps the other cells' marks."""

    def _create_notebook(self, nb: Any) -> None:
        gradebook, where = self.gradebook, (self.notebook_id, self.assignment_id)
        notebook = gradebook.update_or_create_notebook(*where)
        for kind in ("grade", "solution", "task", "source"):
            cells = getattr(self, f"new_{kind}_cells")
            for gone in [cell for cell in getattr(notebook, f"{kind}_cells") if cell.name not in cells]:
                for row in [*_rows(gone, "grades"), *_rows(gone, "comments"), gone]:
                    gradebook.db.delete(row)
            gradebook.db.commit()
            for name, facts in cells.items():
                getattr(gradebook, f"update_or_create_{kind}_cell")(name, *where, **facts)
        for submission in notebook.assignment.submissions:
            part = next((part for part in submission.notebooks if part.notebook is notebook), None)
            part = part or SubmittedNotebook(notebook=notebook, assignment=submission)
            gradebook.db.add(part)
            for kind, rows, cells in [
                (Grade, part.grades, notebook.grade_cells),
                (Comment, part.comments, notebook.solution_cells),
            ]:
                lacking = {cell.id for cell in cells + notebook.task_cells} - {row.cell_id for row in rows}
                gradebook.db.add_all([kind(cell_id=cell, notebook=part) for cell in lacking])
        gradebook.db.commit()


def _rows(cell: Any, kind: str) -> list[Any]:
    return getattr(cell, kind, None) or []


class Release(GenerateAssignment):
    """Tries the whole release in memory first, since nbgrader begins by deleting the earlier one."""

    preprocessors: list[Any]

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.preprocessors = [SaveChangedCells if s is SaveCells else s for s in self.preprocessors] + [Stamp]

    def convert_notebooks(self) -> None:
        names = []
        for folder, notebooks in self.assignments.items():
            name, paths = Path(folder).name, sorted(map(Path, notebooks))
            if not self.force and all(Path(self._format_dest(name, "."), p.name).exists() for p in paths):
                continue  # nbgrader skips it
            if faults := [*self._faults(paths), *self._lost_marks(name, paths)]:
                for fault in faults:
                    self.log.error("%s", fault)
                self.log.error(
                    message := f"{name} was not released. Any earlier release and marks are unchanged."
                )
                raise NbGraderException(message)
            names.append(name)
        super().convert_notebooks()
        for name in names:
            if any(notebook.submissions for notebook in self._saved_notebooks(name)):
                self.log.warning(
                    "Hand-ins were marked before this release. Run `nbgrader autograde %s`.", name
                )

    def _faults(self, paths: list[Path]) -> Iterator[str]:
        clear, seconds = ClearSolutions(parent=self), Execute(parent=self).timeout
        marks = clear.begin_solution_delimeter, clear.end_solution_delimeter, clear.text_stub
        for path in paths:
            try:
                source = read_source(path, self)
                homework = Homework.of(path, source, self._released(path, source))
            except (ValueError, nbformat.ValidationError) as error:
                yield f"{path.name}: {error}"
                continue
            faults = [*proof.erased_questions(homework, *marks)]
            if homework.tests:
                faults += proof.wrong_marks(homework, self.coursedir.ignore, seconds, self.log)
            yield from (f"{path.name}: {fault}" for fault in faults)

    def _released(self, path: Path, source: Any) -> Any:
        """The students' version. nbgrader's errors name no cell, so find the first with which it fails."""

        def release_of(cells: list[Any]) -> Any:
            notebook = copy.deepcopy(nbformat.NotebookNode(source, cells=cells))
            resources = {"metadata": {"path": str(path.parent)}}
            for step in self.preprocessors:
                if step not in (IncludeHeaderFooter, SaveChangedCells):
                    notebook, resources = step(parent=self, log=_SILENT)(notebook, resources)
            return notebook

        with suppress(Exception):
            return release_of(source.cells)
        for count, cell in enumerate(source.cells, start=1):
            try:
                notebook = release_of(source.cells[:count])
            except Exception as error:
                name = label_of(cell) or f"number {count} ({shorten(cell.source, 40)!r})"
                cause = str(error.__context__ or error).splitlines()[0]
                raise ValueError(f"nbgrader refuses the cell {name}: {cause}") from None
        return notebook

    def _lost_marks(self, name: str, paths: list[Path]) -> Iterator[str]:
        """A cell that has been marked by hand must stay, with its points."""
        for notebook in self._saved_notebooks(name):
            path = Path(self._format_source(name, "."), f"{notebook.name}.ipynb")
            if path not in paths and self.coursedir.notebook_id != "*":
                continue
            try:
                cells = read_source(path, self).cells if path in paths else []
            except (ValueError, nbformat.ValidationError):
                continue  # It is among the faults already.
            points = {
                label_of(c): c.metadata.nbgrader.get("points") for c in cells if is_grade(c) or is_task(c)
            }
            answers = {label_of(cell) for cell in cells if is_solution(cell) or is_task(cell)}
            lost: dict[str, set[str]] = {}
            for part in notebook.submissions:
                scored = [g for g in part.grades if g.manual_score is not None or g.extra_credit]
                rows = [grade for grade in scored if points.get(grade.name) != grade.max_score]
                for row in rows + [c for c in part.comments if c.manual_comment and c.name not in answers]:
                    lost.setdefault(row.name, set()).add(part.student.id)
            for label, students in lost.items():
                yield (
                    f"{path.name}: the cell {label} is gone or has other points, but has marks by hand for "
                    f"{', '.join(sorted(students))}. Undo that, or first empty them in the formgrader."
                )

    def _saved_notebooks(self, name: str) -> Iterator[Notebook]:
        if not self.no_database:
            with Gradebook(self.coursedir.db_url, self.coursedir.course_id) as book, suppress(MissingEntry):
                yield from book.find_assignment(name).notebooks

    def _clean_old_notebooks(self, assignment_id: str, student_id: str) -> None:
        """As nbgrader's own, but also after marking."""
        kept = {Path(path).stem for path in self.notebooks}
        with Gradebook(self.coursedir.db_url, self.coursedir.course_id) as gradebook:
            for name in {
                notebook.name for notebook in gradebook.find_assignment(assignment_id).notebooks
            } - kept:
                gradebook.remove_notebook(name, assignment_id)
