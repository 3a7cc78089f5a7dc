"""What nbgrader calls: `nbgrader autograde` runs ``Marker``, and `nbgrader export` runs ``Spreadsheet``."""

import copy
import csv
import html
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_output
from nbgrader.api import Gradebook, MissingEntry
from nbgrader.converters import Autograde, NbGraderException
from nbgrader.coursedir import CourseDirectory
from nbgrader.plugins import ExportPlugin
from nbgrader.preprocessors import AssignLatePenalties, Execute, SaveAutoGrades

from afa_lib.writing import inert
from marking import hand_ins
from marking.homework import Cell, Homework, label_of
from marking.questions import Marked, Outcome, mark
from marking.session import Reply

_NOT_MARKED = "Not marked"
_LINES_KEPT = 100


class Marker(Autograde):
    """Marks every student's folder, and ends with a list of those that need the teacher's eye."""

    def start(self) -> None:
        self.notes: dict[str, str] = {}
        # nbgrader says so of a file with another name, which is marked all the same.
        self.log.addFilter(lambda record: not record.getMessage().startswith("No submitted file"))
        try:
            super().start()
        finally:
            for student, note in self.notes.items():
                self.log.warning("%s: %s", student, note)
        if unmarked := [student for student, note in self.notes.items() if note.startswith(_NOT_MARKED)]:
            self._fail(f"These could not be marked, and have 0 for now: {', '.join(unmarked)}")

    def init_notebooks(self) -> None:
        """Expect the homework of each student who has a folder for it, or any file that might be it."""
        course, name = self.coursedir, self.coursedir.assignment_id
        source, released = (
            Path(course.format_path(step, ".", name), f"{name}.ipynb")
            for step in (course.source_directory, course.release_directory)
        )
        if not (source.exists() and released.exists()):
            self._fail(f"{name} is not a homework that `nbgrader generate_assignment` has released")
        self.homework = Homework.read(source, released)
        others = {path.name for path in source.parent.parent.iterdir()} - {name}
        self.files, self.assignments = {}, {}
        for folder in sorted(Path(course.root, course.submitted_directory).glob(course.student_id)):
            if folder.name.startswith((".", "__")):
                continue
            self.files[folder.name] = hand_ins.files_in(folder, name, others)
            if folder.is_file():
                self.notes[folder.name] = f"{_NOT_MARKED}: it must be in a folder named by the student's id."
            elif self.files[folder.name] or (folder / name).exists():
                expected = self._format_source(name, folder.name)
                self.assignments[expected] = [str(Path(expected, source.name))]
        if not self.assignments:
            self._fail(f"Nothing was found at {self._format_source(name, course.student_id)}")

    def convert_single_notebook(self, notebook_filename: str) -> None:
        resources = self.init_single_notebook_resources(notebook_filename)
        student = resources["nbgrader"]["student"]
        folder = Path(self._format_dest(self.homework.name, student))
        folder.mkdir(parents=True, exist_ok=True)  # it holds the other files that they handed in
        try:
            cells, note = hand_ins.choose(self.files[student], self.homework)
            marked = mark(cells, self.homework, student, folder, Execute(parent=self).timeout)
            if marked.typed_id.casefold() not in ("", student.strip().casefold()):
                note += f" The notebook has the id {marked.typed_id[:40]!r}, not {student!r}."
        except (hand_ins.Unmarkable, ChildProcessError) as reason:
            cells, marked, note = [], Marked(), f"{_NOT_MARKED}: {reason}."
        if note := _printable(" ".join(note.split())):
            self.notes[student] = note
        notebook = marked_notebook(self.homework, cells, marked, note)
        for step in (SaveAutoGrades, AssignLatePenalties):
            step(parent=self).preprocess(notebook, resources)
        self.write_single_notebook(nbformat.writes(notebook), resources | {"output_extension": ".ipynb"})

    def _fail(self, message: str) -> None:
        self.log.error(message)
        raise NbGraderException(message)


def marked_notebook(homework: Homework, cells: list[Cell], marked: Marked, note: str) -> Any:
    """The teacher's notebook with the student's code in it, and an error under each test that failed."""
    notebook = copy.deepcopy(homework.source)
    labels = {label_of(cell) for cell in notebook.cells} - {""}
    written = homework.written_by_student(cells)
    after, label = defaultdict(list), label_of(notebook.cells[0])
    for position, cell in enumerate(cells):
        label = cell.label if cell.label in labels else label
        if position in marked.replies and cell in written:
            after[label].append(new_code_cell(cell.source, outputs=_outputs(marked.replies[position])))
    page = [new_markdown_cell(f"<p><b>{html.escape(note)}</b></p>")] if note else []
    for cell in notebook.cells:
        label = label_of(cell)
        own = after.pop(label, [])
        if label in homework.tests:
            outcome, reason = marked.verdicts.get(label, (Outcome.ERROR, f"{_NOT_MARKED}."))
            cell.outputs = [] if outcome is Outcome.RIGHT else [_error(reason)]
        elif cell.metadata.get("nbgrader", {}).get("solution"):
            first = own.pop(0) if own else new_code_cell("# Nothing was written in this cell.")
            cell.source, cell.outputs = first.source, first.outputs
        elif cell.cell_type == "code" and not label:  # the example's id
            continue
        page += [cell, *own]
    notebook.cells, notebook.metadata["note"] = page, note
    return notebook


def _outputs(replies: list[Reply]) -> list[Any]:
    printed = "".join(reply.printed for reply in replies).splitlines(keepends=True)[:_LINES_KEPT]
    stream = [new_output("stream", text=_printable("".join(printed)))] if printed else []
    return stream + [_error(reply.error) for reply in replies if reply.error][:_LINES_KEPT]


def _error(text: str) -> Any:
    return new_output("error", ename="Error", evalue=_printable(text), traceback=[_printable(text)])


def _printable(text: str) -> str:
    return text.encode(errors="replace").decode()


class Spreadsheet(ExportPlugin):
    """nbgrader's columns and the marker's note, quoted so that a spreadsheet reads a name as it is."""

    def export(self, gradebook: Gradebook) -> None:
        course = CourseDirectory(parent=self)
        columns = "assignment duedate timestamp student_id last_name first_name email"
        columns += " raw_score late_submission_penalty score max_score note"
        with open(self.to or "grades.csv", "w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file)
            writer.writerow(columns.split())
            for assignment in gradebook.assignments:
                for student in gradebook.students:
                    if _is_among(assignment.name, self.assignment) and _is_among(student.id, self.student):
                        writer.writerow(map(inert, _row(gradebook, course, assignment, student)))


def _is_among(name: str, chosen: list[Any]) -> bool:
    return not chosen or name in map(str, chosen)


def _row(gradebook: Gradebook, course: CourseDirectory, assignment: Any, student: Any) -> list[Any]:
    timestamp, score, penalty, note = None, 0.0, 0.0, "No hand-in has been marked."
    with suppress(MissingEntry, FileNotFoundError):
        submission = gradebook.find_submission(assignment.name, student.id)
        timestamp, score, penalty = submission.timestamp, submission.score, submission.late_submission_penalty
        folder = course.format_path(course.autograded_directory, student.id, assignment.name)
        note = nbformat.read(Path(folder, f"{assignment.name}.ipynb"), 4).metadata.get("note", "")
    who = [student.id, student.last_name, student.first_name, student.email]
    marks = [score, penalty, max(0.0, score - penalty), assignment.max_score]
    return [assignment.name, assignment.duedate, timestamp, *who, *marks, note]
