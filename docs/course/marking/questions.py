"""Running one hand-in, and testing each of its answers."""

import io
import reprlib
from contextlib import closing, redirect_stdout
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import Any, NamedTuple

from nbformat.v4 import new_output

from marking.homework import Cell, Homework, statements
from marking.session import Reply, Session, Stopped


class Outcome(Enum):
    RIGHT = auto()
    WRONG = auto()
    ERROR = auto()
    STOPPED = auto()


class Verdict(NamedTuple):
    outcome: Outcome
    reason: str = ""


@dataclass
class Marked:
    """``replies`` has what each cell's statements gave, under the cell's position in the hand-in.

    ``given`` has the outputs of the teacher's cells, with this student's numbers, under their code.
    """

    verdicts: dict[str, Verdict] = field(default_factory=dict)
    replies: dict[int, list[Reply]] = field(default_factory=dict)
    given: dict[str, list[Any]] = field(default_factory=dict)
    typed_id: str = ""


class _AnswerRaised(Exception):
    """The student's code raised an error, whose text this holds."""


def mark(cells: list[Cell], homework: Homework, student: str, folder: Path, seconds: float | None) -> Marked:
    """Run a hand-in from top to bottom, a statement at a time, so that an error costs only its statement.

    An answer is tried where its check stands, because its name may be used for something else further down.
    If it fails there, it is tried at the end, because it may have been corrected further down. If it then
    raises an error, its cell and the statements that failed are run once more, because the student may have
    run the cells in another order.
    """
    setup = [f"student_id = {student!r}", *homework.setup]
    teachers: dict[str, Any] = {}
    marked = Marked(given={code: _run_teachers(code, teachers) for code in setup})
    steps, places = _steps(cells, homework)
    with closing(Session(setup, folder, seconds)) as session:

        def try_answer(name: str) -> None:
            earlier = marked.verdicts.get(name, Verdict(Outcome.ERROR)).outcome
            if earlier is not Outcome.RIGHT:
                verdict = _test(name, homework.tests[name], teachers, session)
                if verdict.outcome is Outcome.RIGHT or earlier is Outcome.ERROR:
                    marked.verdicts[name] = verdict

        ended = []
        for count, (position, statement) in enumerate(steps, start=1):
            reply = session.run(statement)
            marked.replies.setdefault(position, []).append(reply)
            if not reply.stopped:
                ended.append((statement, cells[position].label, reply.error))
            for name in (name for name, place in places.items() if place == count):
                try_answer(name)
        for name in homework.tests:
            was_stopped = name in marked.verdicts and marked.verdicts[name].outcome is Outcome.STOPPED
            if not was_stopped or any(name in statement for _, statement in steps[places[name] :]):
                try_answer(name)
        for name in homework.tests:
            if marked.verdicts[name].outcome is Outcome.ERROR:
                again = [statement for statement, label, error in ended if error or label == f"{name}-answer"]
                for statement in ["get_ipython().uncover_builtins()", *homework.setup, *again]:
                    session.run(statement)
                try_answer(name)
        marked.typed_id = session.run("print(student_id)").printed.strip()
    return marked


def _run_teachers(code: str, teachers: dict[str, Any]) -> list[Any]:
    """Run one of the teacher's cells, and return what it displays and prints, as a notebook's outputs."""
    outputs = []

    def display(*values: Any) -> None:
        for value in values:
            table = {"text/html": value._repr_html_()} if hasattr(value, "_repr_html_") else {}
            outputs.append(new_output("display_data", {"text/plain": repr(value), **table}))

    teachers["display"] = display
    with redirect_stdout(io.StringIO()) as printed:
        exec(code, teachers)
    teachers["display"] = print
    return outputs + [new_output("stream", text=text) for text in [printed.getvalue()] if text]


def _steps(cells: list[Cell], homework: Homework) -> tuple[list[tuple[int, str]], dict[str, int]]:
    """Each statement to run, with its cell's position; and after how many of them to try each answer."""
    checks = {
        statement: cell.label
        for cell in homework.released
        if cell.label in homework.tests
        for statement in statements(cell.source)
    }
    answer_cells = {f"{name}-answer": name for name in homework.tests}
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
        if (name := answer_cells.get(cell.label)) and name not in checked:
            places[name] = len(steps)
    return steps, places


def _test(name: str, test: str, teachers: dict[str, Any], session: Session) -> Verdict:
    """Run a test cell here, among the teacher's variables, with the student's answer under ``name``."""
    shown = ""

    def fetch(method: str, *arguments: Any) -> Any:
        reply = session.ask(method, name, *arguments)
        if reply.error:
            raise _AnswerRaised(reply.error)
        return reply.result

    def function(*args: Any, **kwargs: Any) -> Any:
        nonlocal shown
        shown = f"The last call was {name}({', '.join(map(reprlib.repr, args))})"
        result = fetch("call", args, kwargs)
        shown += f", which returned {reprlib.repr(result)}"
        return result

    try:
        answer = fetch("look_up")
        shown = f"Your answer is {reprlib.repr(answer)}"
        exec(test, teachers | {name: function if answer is ... else answer})
        return Verdict(Outcome.RIGHT)
    except AssertionError as error:
        outcome, reason = Outcome.WRONG, f"Wrong: {error}".removesuffix(": ")
    except Stopped as error:
        outcome, reason = Outcome.STOPPED, str(error)
    except _AnswerRaised as error:
        outcome, reason = Outcome.ERROR, str(error).removesuffix(": ")
    except Exception as error:
        outcome, reason = Outcome.ERROR, f"The test cannot use this answer: {error!r}"
    return Verdict(outcome, f"{reason}. {shown}." if shown else f"{reason}.")
