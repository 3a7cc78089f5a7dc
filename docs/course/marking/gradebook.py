"""What nbgrader calls: `nbgrader autograde` runs ``Marker``, and `nbgrader export` runs ``Spreadsheet``."""

import copy
import html
from collections import defaultdict
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_output
from nbgrader.api import Gradebook, MissingEntry
from nbgrader.converters import Autograde, NbGraderException
from nbgrader.coursedir import CourseDirectory
from nbgrader.plugins import ExportPlugin
from nbgrader.preprocessors import AssignLatePenalties, Execute, SaveAutoGrades

from afa_lib.writing import write_whole
from marking import hand_ins
from marking.class_list import id_key, known_ids
from marking.homework import Cell, Homework, label_of
from marking.questions import Marked, Outcome, mark
from marking.session import Reply

_NOT_MARKED = "Not marked"
_NOTHING = "Nothing was written in this cell."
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
        with Gradebook(course.db_url, course.course_id) as gradebook:
            known = known_ids(gradebook)
        self.files: dict[str, list[Path]] = defaultdict(list)
        self.folders, self.assignments = {}, {}
        for folder in sorted(Path(course.root, course.submitted_directory).glob("[!.]*")):
            if folder.name.startswith("__") or not fnmatchcase(
                id_key(folder.name), id_key(course.student_id)
            ):
                continue
            if folder.is_file():
                self.notes[folder.name] = f"{_NOT_MARKED}: it must be in a folder named by the student's id."
            elif (files := hand_ins.files_in(folder, name, others)) or (folder / name).exists():
                student = known.setdefault(id_key(folder.name), folder.name)
                self.files[student] += files
                self.folders[student] = folder.name
                expected = super()._format_source(name, student)
                self.assignments[expected] = [str(Path(expected, source.name))]
        if not self.assignments:
            self._fail(f"Nothing was found at {self._format_source(name, course.student_id)}")

    def _format_source(self, assignment_id: str, student_id: str, escape: bool = False) -> str:
        """A student's folder, whose capitals may differ from those of their id."""
        return super()._format_source(assignment_id, self.folders.get(student_id, student_id), escape)

    def convert_single_notebook(self, notebook_filename: str) -> None:
        resources = self.init_single_notebook_resources(notebook_filename)
        student = resources["nbgrader"]["student"]
        folder = Path(self._format_dest(self.homework.name, student))
        folder.mkdir(parents=True, exist_ok=True)  # it holds the other files that they handed in
        try:
            cells, note = hand_ins.choose(self.files[student], self.homework)
            marked = mark(cells, self.homework, student, folder, Execute(parent=self).timeout)
            if id_key(marked.typed_id) not in ("", id_key(student)):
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
    """The teacher's notebook with the student's numbers and answers, and an error under each failed test."""
    notebook = copy.deepcopy(homework.source)
    labels = {label_of(cell) for cell in notebook.cells} - {""}
    written = homework.written_by_student(cells)
    prose = {label_of(cell) for cell in notebook.cells if cell.cell_type != "code"} & homework.essays
    after, label = defaultdict(list), label_of(notebook.cells[0])
    for position, cell in enumerate(cells):
        label = cell.label if cell.label in labels else label
        if cell not in written or not cell.source.strip():
            continue
        if position in marked.replies and cell.label not in prose:
            after[label].append(new_code_cell(cell.source, outputs=_outputs(marked.replies[position])))
        else:
            after[label].append(_text_cell(cell.source))
    page = [new_markdown_cell(f"<p><b>{html.escape(note)}</b></p>")] if note else []
    for cell in notebook.cells:
        label = label_of(cell)
        own = after.pop(label, [])
        if label in homework.tests:
            outcome, reason = marked.verdicts.get(label, (Outcome.ERROR, f"{_NOT_MARKED}."))
            cell.outputs = [] if outcome is Outcome.RIGHT else [_error(reason)]
        elif cell.metadata.get("nbgrader", {}).get("solution"):
            nothing = _text_cell(_NOTHING) if label in prose else new_code_cell(f"# {_NOTHING}")
            first = own.pop(0) if own and own[0].cell_type == nothing.cell_type else nothing
            cell.update({key: first[key] for key in ("source", "outputs") if key in first})
        elif cell.cell_type == "code" and label:
            cell.outputs = marked.given.get(cell.source, [])
        elif cell.cell_type == "code":  # The student's own version follows the cell above.
            continue
        page += [cell, *own]
    notebook.cells, notebook.metadata["note"] = page, note
    return notebook


def _text_cell(text: str) -> Any:
    """A student's prose as typed. Formulas are typeset, but no HTML of theirs runs in the formgrader."""
    lines = (html.escape(line, quote=False) for line in text.splitlines())
    return new_markdown_cell(f'<div style="white-space: pre-wrap">{"<br>".join(lines)}</div>')


def _outputs(replies: list[Reply]) -> list[Any]:
    printed = "".join(reply.printed for reply in replies).splitlines(keepends=True)[:_LINES_KEPT]
    stream = [new_output("stream", text=_printable("".join(printed)))] if printed else []
    return stream + [_error(reply.error) for reply in replies if reply.error][:_LINES_KEPT]


def _error(text: str) -> Any:
    return new_output("error", ename="Error", evalue=_printable(text), traceback=[_printable(text)])


def _printable(text: str) -> str:
    return text.encode(errors="replace").decode()


class Spreadsheet(ExportPlugin):
    """nbgrader's columns and the marker's note, written so that a spreadsheet reads a name as it is."""

    def export(self, gradebook: Gradebook) -> None:
        import pandas as pd  # These take a while, and every command of nbgrader loads this file.

        from afa_lib.beyond.own_table.shopping_list import list_bytes

        course, path = CourseDirectory(parent=self), Path(self.to or "grades.csv")
        columns = "assignment duedate timestamp student_id last_name first_name email"
        columns += " raw_score late_submission_penalty score max_score note"
        rows = [
            _row(gradebook, course, assignment, student)
            for assignment in gradebook.assignments
            for student in gradebook.students
            if _is_among(assignment.name, self.assignment) and _is_among(student.id, self.student)
        ]
        table = pd.DataFrame(rows, columns=columns.split())
        nameless = table.last_name.isna() & table.first_name.isna()
        if not nameless.all():  # A mistyped folder would otherwise leave its owner with 0, unnoticed.
            table.loc[nameless, "note"] = ("No name on the class list has this id. " + table.note).str.strip()
        write_whole(path, list_bytes(table, path.suffix, "grades"))


def _is_among(name: str, chosen: list[Any]) -> bool:
    return not chosen or id_key(name) in (id_key(str(one)) for one in chosen)


def _row(gradebook: Gradebook, course: CourseDirectory, assignment: Any, student: Any) -> list[Any]:
    timestamp, score, penalty, note = None, 0.0, 0.0, "No hand-in has been marked."
    with suppress(MissingEntry, FileNotFoundError):
        submission = gradebook.find_submission(assignment.name, student.id)
        timestamp, score, penalty = submission.timestamp, submission.score, submission.late_submission_penalty
        folder = course.format_path(course.autograded_directory, student.id, assignment.name)
        note = nbformat.read(Path(folder, f"{assignment.name}.ipynb"), 4).metadata.get("note", "")
        grades = (grade for notebook in submission.notebooks for grade in notebook.grades)
        if waiting := [grade.name for grade in grades if grade.auto_score is grade.manual_score is None]:
            note = f"{note} Still to be marked by hand: {', '.join(sorted(waiting))}.".strip()
    who = [student.id, student.last_name, student.first_name, student.email]
    marks = [score, penalty, max(0.0, score - penalty), assignment.max_score]
    return [assignment.name, assignment.duedate, timestamp, *who, *marks, note]
