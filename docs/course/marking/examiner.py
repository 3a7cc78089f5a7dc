"""The teacher's side of the marking: the locked cells and the tests, with a student's answers on call."""

import ast
import builtins
import io
import numbers
import os
import reprlib
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import chdir, contextmanager, redirect_stdout
from enum import Enum, auto
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
from nbformat.v4 import new_output

from marking.homework import Homework, Test, statements
from marking.session import Session, Stopped


class Outcome(Enum):
    RIGHT = auto()
    WRONG = auto()  # in whole or in part
    ERROR = auto()
    STOPPED = auto()
    BAD_TEST = auto()  # it gave points that it does not have


class Verdict(NamedTuple):
    """``read`` has the answers that the test looked at."""

    outcome: Outcome
    reason: str = ""
    points: float = 0
    read: frozenset[str] = frozenset()

    def is_better_than(self, other: "Verdict") -> bool:
        return self.outcome is Outcome.RIGHT or self.points > other.points or other.outcome is Outcome.ERROR


class SetupFailed(Exception):
    """One of the teacher's cells raised an error. The message names it."""


class _AnswerRaised(Exception):
    """The student's code raised an error, whose text this holds."""

    def __init__(self, text: str) -> None:
        self.text = text

    @classmethod
    def like(cls, text: str) -> "_AnswerRaised":
        """It is of the same built-in type too, for a test that expects a ValueError or the like."""
        kind = getattr(builtins, text.partition(":")[0], None)
        if isinstance(kind, type) and issubclass(kind, Exception):
            return type(kind.__name__, (cls, kind), {})(text)
        return cls(text)


@contextmanager
def beside(homework: Homework, folder: Path) -> Iterator[None]:
    """Work among the files in ``folder``, as nbgrader does. Modules come from the teacher's folder alone."""
    home = homework.path.parent
    sys.path.append(str(home))
    try:
        with chdir(folder), patch.dict(os.environ, NBGRADER_EXECUTION="autograde", MPLBACKEND="agg"):
            yield
    finally:
        sys.path.remove(str(home))
        # The formgrader outlives a change to such a module, and another homework may have one of that name.
        for name in (path.stem for path in home.iterdir()):
            if home in Path(getattr(sys.modules.get(name), "__file__", None) or "").parents:
                del sys.modules[name]


class Examiner(dict[str, Any]):
    """The teacher's variables. An answer is fetched from the student's process when a test first reads it."""

    def __init__(self, student: str, session: Session) -> None:
        super().__init__(__name__="__main__", student_id=student)
        self._session = session
        self._answers: frozenset[str] = frozenset()
        self._read: set[str] = set()
        self._shown = ""

    def set_up(self, homework: Homework) -> dict[str, list[Any]]:
        """Run the teacher's cells, and return what each displays and prints, as a notebook's outputs."""
        outputs = defaultdict(list)

        def display(*values: Any) -> None:
            for value in values:
                table = {"text/html": value._repr_html_()} if hasattr(value, "_repr_html_") else {}
                outputs[label].append(new_output("display_data", {"text/plain": repr(value), **table}))

        self["display"] = display
        for label, statement in homework.setup:
            try:
                with redirect_stdout(io.StringIO()) as printed:
                    value = self._evaluate([statement])
            except Exception as error:
                cell = f"the cell {label}" if label else f"`{statement}`"
                raise SetupFailed(f"{cell} fails with {type(error).__name__}: {error}") from None
            outputs[label] += [new_output("stream", text=text) for text in [printed.getvalue()] if text]
            if hasattr(value, "_repr_html_"):
                display(value)
        self["display"] = print
        return outputs

    def run(self, test: Test) -> Verdict:
        """Run a test cell. As in a notebook, the later tests see the variables that it sets."""
        hidden = {name: self.pop(name) for name in test.answers if name in self}
        self._answers, self._read, self._shown = test.answers, set(), ""
        with redirect_stdout(io.StringIO()) as printed:
            outcome, reason, points = self._judge(test)
        for name in self._read:
            self.pop(name, None)
        self.update(hidden)
        reason = " ".join(f"{sentence}." for sentence in (reason, self._shown) if sentence)
        return Verdict(outcome, f"{printed.getvalue()}{reason}", points, frozenset(self._read))

    def _judge(self, test: Test) -> tuple[Outcome, str, float]:
        try:
            value = self._evaluate(statements(test.source))
        except _AnswerRaised as error:
            return Outcome.ERROR, error.text.removesuffix(": "), 0
        except AssertionError as error:
            return Outcome.WRONG, f"Wrong: {error}".removesuffix(": "), 0
        except Stopped as error:
            return Outcome.STOPPED, str(error), 0
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # pytest's failures are no Exception
            return Outcome.ERROR, f"The test cannot use this answer: {error!r}", 0
        points = test.points if test.source.rstrip().endswith(";") else _points_for(value, test.points)
        if np.isclose(points, test.points):
            return Outcome.RIGHT, "", test.points
        if not points < test.points:
            return Outcome.BAD_TEST, f"The test gives {points:g} points, but has {test.points:g}", 0
        return Outcome.WRONG, f"Worth {max(points, 0):g} of {test.points:g} points", max(points, 0)

    def _evaluate(self, code: list[str]) -> Any:
        """Run statements, and return the value of the last. Lines such as %matplotlib are skipped."""
        value = None
        for statement in code:
            if not statement.startswith("get_ipython()"):
                is_expression = any(isinstance(node, ast.Expr) for node in ast.parse(statement).body)
                value = eval(compile(statement, "<cell>", "eval" if is_expression else "exec"), self)
        return value

    def __missing__(self, name: str) -> Any:
        if name not in self._answers:
            raise KeyError(name)

        def function(*args: Any, **kwargs: Any) -> Any:
            self._shown = f"The last call was {name}({', '.join(map(reprlib.repr, args))})"
            result = self._fetch("call", name, args, kwargs)
            self._shown += f", which returned {reprlib.repr(result)}"
            return result

        self._read.add(name)
        answer = self._fetch("look_up", name)
        if answer is not ...:
            self._shown = f"Your answer is {reprlib.repr(answer)}"
        self[name] = function if answer is ... else answer
        return self[name]

    def _fetch(self, method: str, *arguments: Any) -> Any:
        reply = self._session.ask(method, *arguments)
        if reply.error:
            raise _AnswerRaised.like(reply.error)
        return reply.result


def _points_for(value: Any, full: float) -> float:
    """nbgrader's partial credit: a test that ends in a number gives that many points.

    nbgrader reads the number from its text, and so gives full marks for np.float64(0.0), and for False.
    """
    if isinstance(value, bool | np.bool_):
        return full * bool(value)
    return float(value) if isinstance(value, numbers.Real) else full
