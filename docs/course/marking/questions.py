"""Running one hand-in, and testing each of its answers."""

from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from marking.examiner import Examiner, Outcome, Verdict, beside
from marking.homework import Cell, Homework, statements, words_in
from marking.session import Reply, Session


@dataclass
class Marked:
    """``replies`` has what each cell's statements gave, under the cell's position in the hand-in.

    ``given`` has the outputs of the teacher's cells, with this student's numbers, under their ids.
    """

    verdicts: dict[str, Verdict] = field(default_factory=dict)
    replies: dict[int, list[Reply]] = field(default_factory=dict)
    given: dict[str, list[Any]] = field(default_factory=dict)
    typed_id: str = ""


def mark(cells: list[Cell], homework: Homework, student: str, folder: Path, seconds: float | None) -> Marked:
    """Run a hand-in from top to bottom, a statement at a time, so that an error costs only its statement.

    An answer is tried where its check stands, because its name may be used for something else further down.
    If it fails there, it is tried at the end, because it may have been corrected further down. If it then
    raises an error, its cell and the statements that failed are run once more, because the student may have
    run the cells in another order.
    """
    given = [statement for _, statement in homework.setup]
    session = Session([f"student_id = {student!r}", *given], folder, seconds)
    steps, places = _steps(cells, homework)
    with beside(homework, folder), closing(session):
        examiner = Examiner(student, session)
        marked = Marked(given=examiner.set_up(homework))

        def try_answer(label: str) -> None:
            earlier = marked.verdicts.get(label, Verdict(Outcome.ERROR))
            if earlier.outcome is not Outcome.RIGHT:
                verdict = examiner.run(homework.tests[label])
                if verdict.is_better_than(earlier):
                    marked.verdicts[label] = verdict

        ended = []
        for count, (position, statement) in enumerate(steps, start=1):
            reply = session.run(statement)
            marked.replies.setdefault(position, []).append(reply)
            if not reply.stopped:
                ended.append((statement, cells[position].label, reply.error))
            for label in (label for label in homework.tests if places.get(label) == count):
                try_answer(label)
        for label, test in homework.tests.items():
            was_stopped = label in marked.verdicts and marked.verdicts[label].outcome is Outcome.STOPPED
            if not was_stopped or test.asked & words_in(*(code for _, code in steps[places[label] :])):
                try_answer(label)
        for label, test in homework.tests.items():
            if marked.verdicts[label].outcome is Outcome.ERROR:
                again = [statement for statement, cell, error in ended if error or cell == test.answer_cell]
                for statement in ["get_ipython().uncover_builtins()", *given, *again]:
                    session.run(statement)
                try_answer(label)
        marked.typed_id = session.run("print(student_id)").printed.strip()
    return marked


def _steps(cells: list[Cell], homework: Homework) -> tuple[list[tuple[int, str]], dict[str, int]]:
    """Each statement to run, with its cell's position; and after how many of them to try each test."""
    checks = {
        statement: cell.label
        for cell in homework.released
        if cell.label in homework.tests
        for statement in statements(cell.source)
        if statement.startswith("assert")
    }
    answer_cells = {cell.label for cell in homework.released if cell.is_answer and cell.is_code}
    still_code = {cell.label for cell in cells if cell.is_code}
    steps: list[tuple[int, str]] = []
    places = {}
    for position, cell in enumerate(cells):
        # An answer cell that became text did so by a slip, unless a copy of it is still code.
        if not cell.is_code and (cell.label not in answer_cells or cell.label in still_code):
            continue
        checked = set()
        for statement in statements(cell.source):
            if statement in checks:
                checked.add(checks[statement])
                places[checks[statement]] = len(steps)
            else:
                steps.append((position, statement))
        for label, test in homework.tests.items():
            if cell.label and cell.label in (label, test.answer_cell) and label not in checked:
                places[label] = len(steps)
    return steps, places
