"""`nbgrader db student import`, for a class list as a spreadsheet saves it."""

import re
import warnings
from collections import Counter
from typing import Any

from nbgrader.api import Gradebook
from nbgrader.apps.dbapp import DbBaseApp

_HEADINGS = {
    "id": ("id", "student id"),
    "first_name": ("first name", "given name"),
    "last_name": ("last name", "surname", "family name"),
    "email": ("email", "email address"),
    "lms_user_id": ("lms user id",),
}


def id_key(student: str) -> str:
    return student.strip().casefold()


def known_ids(gradebook: Gradebook) -> dict[str, str]:
    """The gradebook's spelling of each id, by its key."""
    return {id_key(student.id): student.id for student in gradebook.students}


def read_class_list(path: str) -> tuple[list[dict[str, Any]], list[str]]:
    """Each student's entries under nbgrader's names for them, and the headings that were not used."""
    # These take a while to import, and every command of nbgrader loads this file.
    from afa_lib.datasets.cells import listed, text_of
    from afa_lib.datasets.habits import PLAIN
    from afa_lib.own_data.grids import read_grids
    from afa_lib.own_data.layout import find_table

    def letters(heading: str) -> str:
        return re.sub(r"[\W_]", "", heading.casefold())

    fields = {heading: field for field, headings in _HEADINGS.items() for heading in headings}
    _, rows, cells = find_table(read_grids(path, names=fields), None, fields, PLAIN)
    fields = {letters(heading): field for heading, field in fields.items()}
    used = [name for name in cells if letters(name) in fields]
    columns = {fields[letters(name)]: list(map(text_of, cells[name])) for name in used}
    if "id" not in columns or len(columns) < len(used):
        raise ValueError(f"it needs one column id, and at most one for each name; it has {listed(cells)}")
    counts = Counter(map(id_key, columns["id"]))
    for row, student in zip(rows, columns["id"], strict=True):
        if not student or counts[id_key(student)] > 1:
            raise ValueError(f"row {row} needs an id of its own, not {student!r}")
    students = [{field: column[k] or None for field, column in columns.items()} for k in range(len(rows))]
    return students, [name for name in cells if name not in used]


def import_class_list(app: DbBaseApp) -> None:
    DbBaseApp.start(app)
    if len(app.extra_args) != 1:
        app.fail("Name one file, the class list.")
    [path] = app.extra_args
    try:
        with warnings.catch_warnings(record=True, action="always") as notes:
            students, unused = read_class_list(path)
    except ValueError as error:
        app.fail("%s: %s", path, _advice(error))
    with Gradebook(app.coursedir.db_url, app.coursedir.course_id, app.authenticator) as gradebook:
        known = known_ids(gradebook)  # Some may have been marked already.
        for student in students:
            app.log.info("Importing %s", ", ".join(filter(None, student.values())))
            own = student.pop("id")
            gradebook.update_or_create_student(known.get(id_key(own), own), **student)
    for note in notes:
        app.log.warning("%s", _advice(note.message))
    if unused:
        app.log.warning("These columns were not imported: %s", ", ".join(unused))


def _advice(message: object) -> str:
    """This command lacks the reader's options."""
    return re.sub(r"set `(encoding|sheet)`.*", "save the list as CSV UTF-8.", str(message))
