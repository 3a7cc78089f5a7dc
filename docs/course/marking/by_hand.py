"""A score or a comment that is given by hand belongs to the file that the teacher read."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from nbgrader.api import Gradebook, SubmittedNotebook, TaskCell
from nbgrader.coursedir import CourseDirectory

from afa_lib.writing import write_whole


def digest_of(files: list[Path]) -> str:
    digest = hashlib.sha256()
    for path in files:
        with suppress(OSError):  # The note on the hand-in says so.
            digest.update(_content(path.read_bytes()))
    return digest.hexdigest()


def _content(saved: bytes) -> bytes:
    """A notebook's text and pictures. JupyterLab may rewrite the rest when the teacher only looks at it."""
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        cells = json.loads(saved)["cells"]
        return json.dumps([("".join(c["source"]), c.get("attachments") or {}) for c in cells]).encode()
    return saved


class HandMarks:
    """Knows which file a student's marks are for, and keeps those of the files that it replaced."""

    def __init__(self, course: CourseDirectory, submitted: SubmittedNotebook) -> None:
        folder = course.format_path("by_hand", submitted.student.id, submitted.assignment.name)
        self._path, self._submitted = Path(folder, f"{submitted.name}.json"), submitted
        record = json.loads(self._path.read_bytes()) if self._path.exists() else {}
        self._current: str | None = record.get("current")
        self._earlier: dict[str, dict[str, Any]] = record.get("earlier", {})

    def follow(self, digest: str, gradebook: Gradebook) -> None:
        """If the file is another, put the marks aside, and bring back any that this one had."""
        if self._current not in (None, digest):
            if any((given := self._given()).values()):
                self._earlier[self._current] = given
                self._save()  # before the gradebook forgets them
            self._give(self._earlier.pop(digest, {"scores": {}, "comments": {}}))
        for grade in self._submitted.grades:
            if isinstance(grade.cell, TaskCell):  # nbgrader gives it 0 if the file has another name.
                grade.auto_score = None
            grade.needs_manual_grade = grade.auto_score is grade.manual_score is None
        gradebook.db.commit()
        self._current = digest
        self._save()

    def set_aside(self) -> str:
        """A note on the scores of replaced files, until the teacher has given new ones."""
        earlier = {name: s for given in self._earlier.values() for name, s in given["scores"].items()}
        scores = [
            f"{name} {(given['score'] or 0) + (given['extra'] or 0):g} of {given['of']:g}"
            for name, given in earlier.items()
            if name not in self._given()["scores"]
        ]
        return (
            f"Given by hand to the hand-in that this replaced, and not counted: {', '.join(scores)}."
            if scores
            else ""
        )

    def waiting(self) -> str:
        """A note on the essays that have no score."""
        names = sorted(g.name for g in self._submitted.grades if g.auto_score is g.manual_score is None)
        return f"Still to be marked by hand: {', '.join(names)}." if names else ""

    def _given(self) -> dict[str, Any]:
        scores = {
            grade.name: {"score": grade.manual_score, "extra": grade.extra_credit, "of": grade.max_score}
            for grade in self._submitted.grades
            if grade.manual_score is not None or grade.extra_credit
        }
        comments = {c.name: c.manual_comment for c in self._submitted.comments if c.manual_comment}
        return {"scores": scores, "comments": comments}

    def _give(self, given: dict[str, Any]) -> None:
        for grade in self._submitted.grades:
            score = given["scores"].get(grade.name, {})
            score = score if score.get("of") == grade.max_score else {}
            grade.manual_score, grade.extra_credit = score.get("score"), score.get("extra")
        for comment in self._submitted.comments:
            comment.manual_comment = given["comments"].get(comment.name)

    def _save(self) -> None:
        record = {"current": self._current, "earlier": self._earlier}
        write_whole(self._path, json.dumps(record, indent=1).encode())
