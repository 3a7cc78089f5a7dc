"""`nbgrader export` runs ``Spreadsheet``, and `nbgrader generate_feedback` runs ``Pages``."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import nbformat
from nbgrader.api import Gradebook, MissingEntry
from nbgrader.converters import GenerateFeedback, NbGraderException
from nbgrader.coursedir import CourseDirectory
from nbgrader.plugins import ExportPlugin

from afa_lib.writing import write_whole
from marking.by_hand import HandMarks
from marking.class_list import id_key
from marking.release import scheme_in_gradebook

_OUT_OF_DATE = "The homework has changed since this was marked; run `nbgrader autograde {}`."


def _notes(course: CourseDirectory, submission: Any) -> list[str] | None:
    """What the teacher should know of a hand-in, or None if it was not marked by the present release."""
    folder = course.format_path(course.autograded_directory, submission.student.id, submission.name)
    parts, notes = [part for part in submission.notebooks if part.grades], []
    for part in sorted(parts, key=lambda part: part.name):
        path = Path(folder, f"{part.name}.ipynb")
        marked = nbformat.read(path, 4).metadata if path.exists() else {}
        if marked.get("scheme") != scheme_in_gradebook(part.notebook):
            return None
        by_hand = HandMarks(course, part)
        if note := " ".join(filter(None, [marked["note"], by_hand.set_aside(), by_hand.waiting()])):
            notes.append(f"{part.name}: {note}" if len(parts) > 1 else note)
    return notes


class Pages(GenerateFeedback):
    """Writes no page from marks that are out of date."""

    def convert_notebooks(self) -> None:
        course, waiting = self.coursedir, []
        with Gradebook(course.db_url, course.course_id) as gradebook:
            for folder, notebooks in list(self.assignments.items()):
                where = self.init_single_notebook_resources(notebooks[0])["nbgrader"]
                with suppress(MissingEntry):
                    if (
                        _notes(course, gradebook.find_submission(where["assignment"], where["student"]))
                        is None
                    ):
                        waiting.append(where["student"])
                        del self.assignments[folder]
        super().convert_notebooks()
        if waiting:
            message = f"{', '.join(sorted(waiting))}: {_OUT_OF_DATE.format(course.assignment_id)}"
            self.log.error(message)
            raise NbGraderException(message)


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
    marks: list[float | None]
    timestamp, marks, note = None, [0.0, 0.0, 0.0], "No hand-in has been marked."
    with suppress(MissingEntry):
        submission = gradebook.find_submission(assignment.name, student.id)
        timestamp, score, penalty = submission.timestamp, submission.score, submission.late_submission_penalty
        if (notes := _notes(course, submission)) is None:
            marks, note = [None, None, None], _OUT_OF_DATE.format(assignment.name)
        else:
            marks, note = [score, penalty, max(0.0, score - penalty)], " ".join(notes)
    who = [student.id, student.last_name, student.first_name, student.email]
    return [assignment.name, assignment.duedate, timestamp, *who, *marks, assignment.max_score, note]
