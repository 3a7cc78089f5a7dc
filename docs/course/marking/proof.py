"""What a homework must pass before it is released. Each fault names its cell."""

import ast
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from logging import Logger
from pathlib import Path
from tempfile import TemporaryDirectory

from marking.examiner import Outcome, SetupFailed
from marking.homework import Cell, Homework, cells_of, statements, words_in
from marking.questions import Marked, mark


def wrong_marks(homework: Homework, ignored: list[str], seconds: float | None, log: Logger) -> Iterator[str]:
    """The teacher's solutions must pass every test, and the notebook as it is handed out get no point.

    A test with partial credit may be one that nobody masters, so part of its points is a pass.
    """

    def marks_of(cells: list[Cell]) -> Marked:
        with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            folder, left_out = Path(scratch, "hand-in"), shutil.ignore_patterns("*.ipynb", *ignored)
            shutil.copytree(homework.path.parent, folder, ignore=left_out)
            return mark(cells, homework, _example_id(homework), folder, seconds)

    solutions = [
        solved if solved.is_answer else released
        for solved, released in zip(cells_of(homework.source), homework.released, strict=True)
    ]
    try:
        solved, blank = marks_of(solutions), marks_of(homework.released)
    except (SetupFailed, ChildProcessError) as error:
        yield f"{error}."
        return
    told = words_in(*(cell.source for cell in homework.released))
    for label, test in homework.tests.items():
        verdict, of = solved.verdicts[label], f"of {test.points:g} points"
        if re.search("#.*AUTOTEST", test.source):
            yield f"the test {label} uses AUTOTEST, which this marker lacks. Write its assertions out."
        elif verdict.outcome is not Outcome.RIGHT and not verdict.points:
            yield f"the test {label} gives your own solution {verdict.points:g} {of}. {verdict.reason}"
        elif points := blank.verdicts[label].points:
            yield f"the test {label} gives a blank hand-in {points:g} {of}."
        elif unknown := sorted(verdict.read - told):
            yield f"the test {label} reads {', '.join(unknown)}, which the students are never told to set."
        elif verdict.outcome is not Outcome.RIGHT:
            log.warning("The test %s gives your own solution only %g %s.", label, verdict.points, of)
    totals = [sum(verdict.points for verdict in marked.verdicts.values()) for marked in (solved, blank)]
    log.info("%s: the tests give your solutions %g points, and a blank %g", homework.path.name, *totals)


def _example_id(homework: Homework) -> str:
    """The id whose numbers the solutions are worked for."""
    for cell in homework.released:
        for statement in statements(cell.source) if cell.is_code else []:
            if statement.startswith("student_id = "):
                with suppress(ValueError):
                    return str(ast.literal_eval(statement.partition(" = ")[2]))
    return "example"


def erased_questions(homework: Homework, begin: str, end: str, stub: str) -> Iterator[str]:
    """nbgrader blanks the whole of an answer cell in which no solution is marked off.

    That is right for a model answer, which asks nothing and has its question in the cell above.
    """
    cells = cells_of(homework.source)
    for above, cell in zip([None, *cells], cells, strict=False):
        is_essay = cell.is_answer and cell.label in homework.by_hand
        if not is_essay or begin in cell.source or cell.source.strip() in ("", stub):
            continue
        prose = "" if above is None or above.is_code or above.is_answer else above.source
        has_question = re.search(r"^[^#\s]|\?", prose, re.MULTILINE)
        if not has_question or re.search(r"\?\W*$", cell.source, re.MULTILINE):
            yield (
                f"all the text of the essay {cell.label} would be erased, with any question in it. Keep the "
                f"question there, and add the lines `### {begin}` and `### {end}` around your own answer."
            )
