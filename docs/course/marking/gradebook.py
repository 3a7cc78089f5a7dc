"""`nbgrader autograde` runs ``Marker``."""

import filecmp
from collections import defaultdict
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

import nbformat
from nbgrader.api import Gradebook, MissingEntry
from nbgrader.converters import Autograde, NbGraderException
from nbgrader.preprocessors import AssignLatePenalties, Execute, SaveAutoGrades
from nbgrader.utils import find_all_files

from marking import hand_ins
from marking.by_hand import HandMarks, digest_of
from marking.class_list import id_key, known_ids
from marking.examiner import Outcome, SetupFailed
from marking.homework import Homework
from marking.page import NOT_MARKED, marked_notebook, printable
from marking.questions import Marked, mark
from marking.release import read_source, scheme_in_gradebook, scheme_in_source


class Marker(Autograde):
    """Marks every student's folder, and ends with a list of those that need the teacher's eye."""

    def start(self) -> None:
        self.notes: list[tuple[str, str]] = []
        # nbgrader says so of a file with another name, which is marked all the same.
        self.log.addFilter(lambda record: not record.getMessage().startswith("No submitted file"))
        try:
            super().start()
        finally:
            for student, note in self.notes:
                self.log.warning("%s: %s", student, note)
        if unmarked := [student for student, note in self.notes if note.startswith(NOT_MARKED)]:
            self._fail(f"These could not be marked, and have 0 for now: {', '.join(unmarked)}")

    def init_notebooks(self) -> None:
        """Expect the homework of each student who has a folder for it, or any file that might be it."""
        course, name = self.coursedir, self.coursedir.assignment_id
        self.homeworks = self._read_homeworks()
        sources = Path(course.format_path(course.source_directory, ".", name)).parent
        others = {path.stem for path in [*sources.iterdir(), *sources.glob("*/*.ipynb")]}
        others -= {name} | (set(self.homeworks) - {path.name for path in sources.iterdir()})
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
                self.notes.append(
                    (folder.name, f"{NOT_MARKED}: it must be in a folder named by the student's id.")
                )
            elif (files := hand_ins.files_in(folder, name, others)) or (folder / name).exists():
                student = known.setdefault(id_key(folder.name), folder.name)
                self.files[student] += files
                self.folders[student] = folder.name
                expected = super()._format_source(name, student)
                self.assignments[expected] = [str(Path(expected, f"{part}.ipynb")) for part in self.homeworks]
        if not self.assignments:
            self._fail(f"Nothing was found at {self._format_source(name, course.student_id)}")

    def _read_homeworks(self) -> dict[str, Homework]:
        """The notebooks that carry points. They must be as they were when their release passed."""
        course, name = self.coursedir, self.coursedir.assignment_id
        source, release = (
            Path(course.format_path(step, ".", name))
            for step in (course.source_directory, course.release_directory)
        )
        schemes = {}
        with Gradebook(course.db_url, course.course_id) as gradebook, suppress(MissingEntry):
            schemes = {n.name: scheme_in_gradebook(n) for n in gradebook.find_assignment(name).notebooks}
        if not schemes or not all((release / f"{part}.ipynb").exists() for part in schemes):
            self._fail(f"{name} is not a homework that `nbgrader generate_assignment` has released")
        notebooks = {path.stem: read_source(path, self) for path in sorted(source.glob("[!.]*.ipynb"))}
        changed = []
        for part in sorted({*schemes, *notebooks}):
            now = scheme_in_source(notebooks[part]) if part in notebooks else {}
            labels = sorted({label for label, _ in now.items() ^ schemes.get(part, {}).items()})
            changed += [f"{part}.ipynb ({', '.join(labels)})"] if labels else []
        for path in map(Path, find_all_files(str(source), [*course.ignore, "*.ipynb"])):
            if (given := release / path.relative_to(source)).exists() and not filecmp.cmp(path, given):
                changed.append(path.name)
        if changed:
            self._fail(
                f"Nothing was marked. The source has changed since its release: {', '.join(changed)}. "
                f"Undo that, or run `nbgrader generate_assignment {name} --force`."
            )
        homeworks = [
            Homework.of(source / f"{part}.ipynb", notebook, nbformat.read(release / f"{part}.ipynb", 4))
            for part, notebook in notebooks.items()
            if schemes.get(part)
        ]
        return {homework.name: homework for homework in homeworks if homework.tests or homework.by_hand}

    def _format_source(self, assignment_id: str, student_id: str, escape: bool = False) -> str:
        """A student's folder, whose capitals may differ from those of their id."""
        return super()._format_source(assignment_id, self.folders.get(student_id, student_id), escape)

    def convert_single_notebook(self, notebook_filename: str) -> None:
        resources = self.init_single_notebook_resources(notebook_filename)
        course, student = self.coursedir, resources["nbgrader"]["student"]
        homework = self.homeworks[Path(notebook_filename).stem]
        folder = Path(self._format_dest(course.assignment_id, student))
        folder.mkdir(parents=True, exist_ok=True)  # it holds their other files, and the teacher's
        other_parts = set(self.homeworks) - {homework.name}
        files = [path for path in self.files[student] if path.stem not in other_parts]
        try:
            path, cells, note = hand_ins.choose(files, homework)
            files = [path]
            marked = mark(cells, homework, student, folder, Execute(parent=self).timeout)
            note += _oddities(marked, student)
        except (hand_ins.Unmarkable, SetupFailed, ChildProcessError) as reason:
            cells, marked, note = [], Marked(), f"{NOT_MARKED}: {reason}."
        note = printable(" ".join(note.split()))
        notebook = marked_notebook(homework, cells, marked, note)
        notebook.metadata["scheme"] = scheme_in_source(homework.source)
        SaveAutoGrades(parent=self).preprocess(notebook, resources)
        with Gradebook(course.db_url, course.course_id) as gradebook:
            submitted = gradebook.find_submission_notebook(homework.name, course.assignment_id, student)
            by_hand = HandMarks(course, submitted)
            by_hand.follow(digest_of(files), gradebook)
            if note := f"{note} {by_hand.set_aside()}".strip():
                self.notes.append((f"{student}, {homework.name}" if other_parts else student, note))
        AssignLatePenalties(parent=self).preprocess(notebook, resources)
        self.write_single_notebook(nbformat.writes(notebook), resources | {"output_extension": ".ipynb"})

    def _fail(self, message: str) -> None:
        self.log.error(message)
        raise NbGraderException(message)


def _oddities(marked: Marked, student: str) -> str:
    note = ""
    if id_key(marked.typed_id) not in ("", id_key(student)):
        note += f" The notebook has the id {marked.typed_id[:40]!r}, not {student!r}."
    for label, verdict in marked.verdicts.items():
        if verdict.outcome is Outcome.BAD_TEST:
            note += f" {label} has 0 for now. {verdict.reason}"
    return note
