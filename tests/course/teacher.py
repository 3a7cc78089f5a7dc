"""A teacher's commands, and a course with a tiny homework that is quick to mark."""

import io
import shutil
from contextlib import chdir, redirect_stderr, suppress
from unittest.mock import patch

import nbformat
import pandas as pd
import pytest
from jupyter_core.application import NoStart
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from tests.course.made_up_class import COURSE, cells_by_id


def nbgrader(course, *commands, fails=False):
    """Run these commands and return their log. They run in this process, as nbgrader is slow to start."""
    apps = pytest.importorskip("nbgrader.apps")
    failed = False
    # A new gradebook would start alembic, which takes seconds, only to record its version.
    version = patch("nbgrader.api.get_alembic_version", return_value="test")
    with chdir(course), version, redirect_stderr(io.StringIO()) as log:
        for command in commands:
            app = apps.NbGraderApp()
            try:
                app.initialize(command.split())
                with suppress(NoStart):
                    app.start()
            except SystemExit as stop:
                failed |= bool(stop.code)
            finally:
                app.reset()
    assert "Traceback" not in log.getvalue() and failed == fails, log.getvalue()
    return log.getvalue()


def _with_role(cell, name, **role):
    roles = dict.fromkeys(["grade", "solution", "locked", "task"], False) | role
    cell.metadata["nbgrader"] = roles | {"grade_id": name, "schema_version": 3}
    return cell


def locked(source, name):
    return _with_role(new_code_cell(source), name, locked=True)


def answer(source, name=None):
    """By default its id is the first word of its code."""
    return _with_role(new_code_cell(source), name or source.split()[0], solution=True)


def tested(source, name, points=2):
    return _with_role(new_code_cell(source), name, grade=True, locked=True, points=points)


tested.__test__ = False


def essay(name, points, text="A model answer."):
    written = _with_role(new_markdown_cell(text), name, grade=True, solution=True, points=points)
    return new_markdown_cell("Explain your answer."), written


class Course:
    """It has one homework, `week`, whose notebook is sheet.ipynb."""

    def __init__(self, parent):
        self.folder = shutil.copytree(COURSE, parent / "course", ignore=shutil.ignore_patterns("source"))
        self.source = self.folder / "source" / "week"
        self.source.mkdir(parents=True)

    def write(self, *cells, name="sheet"):
        nbformat.write(new_notebook(cells=list(cells)), self.source / f"{name}.ipynb")

    def run(self, *commands, fails=False):
        return nbgrader(self.folder, *commands, fails=fails)

    def hand_in(self, student, name="sheet", after="", **answers):
        notebook = nbformat.read(self.folder / "release" / "week" / f"{name}.ipynb", 4)
        for label, source in answers.items():
            cells_by_id(notebook)[label].source = source
        notebook.cells += [new_markdown_cell(after)] if after else []
        path = self.folder / "submitted" / student / "week" / f"{name}.ipynb"
        path.parent.mkdir(parents=True, exist_ok=True)
        nbformat.write(notebook, path)
        return path

    def give(self, student, label, score, comment=None):
        """As the formgrader does."""
        from nbgrader.api import Gradebook

        with Gradebook(f"sqlite:///{self.folder / 'gradebook.db'}", "afa") as gradebook:
            gradebook.find_grade(label, "sheet", "week", student).manual_score = score
            gradebook.find_comment(label, "sheet", "week", student).manual_comment = comment
            gradebook.db.commit()

    def marks(self):
        self.run("export")
        path = self.folder / "grades.csv"
        return pd.read_csv(path, keep_default_na=False, na_values={"score": [""]}).set_index("student_id")

    def page(self, student):
        self.run(f"generate_feedback week --student {student}")
        return (self.folder / "feedback" / student / "week" / "sheet.html").read_text("utf-8")

    def state(self):
        """The release and the gradebook, byte for byte."""
        files = [*(self.folder / "release").rglob("*.*"), *self.folder.glob("gradebook.db")]
        return {path: path.read_bytes() for path in files}
