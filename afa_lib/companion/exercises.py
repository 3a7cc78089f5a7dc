"""The check that follows each exercise."""

import dis
import sys
from collections.abc import Callable
from textwrap import shorten
from types import FrameType
from typing import Any

import numpy as np

PASSED = "✓ Passed."
NOT_YET = "✗ Not yet."


def _untouched(answer: Any) -> bool:
    """Whether ``answer`` is ``...``, holds nothing else, or is a function that does nothing else."""
    if isinstance(answer, dict | list | tuple):
        return bool(answer) and all(map(_untouched, answer.values() if isinstance(answer, dict) else answer))
    if hasattr(answer, "__code__"):
        steps = [step for step in dis.get_instructions(answer) if step.opname != "RESUME"]
        return all(step.argval is None or step.argval is ... for step in steps)
    return answer is ...


def _shown(value: Any) -> str:
    with np.printoptions(legacy="1.25"):  # 0.5, not np.float64(0.5)
        return shorten(repr(value), 200, placeholder=" ...")


def check(test: Callable[[], Any], *, answer: Any, hint: str = "") -> None:
    """Print whether ``test()`` is true. Never raises, so that Run All gets past an exercise left blank.

    ``answer`` is the value or function that the reader fills in, or a tuple of them. An untouched one is
    not tested. A wrong one is shown back: for a function, the last results that it gave ``test``.
    """
    if _untouched(answer):
        print(f"{NOT_YET} You have not attempted this exercise: replace the ... above, and run both cells.")
        return
    code = getattr(answer, "__code__", None)
    results: list[Any] = []

    def watch(frame: FrameType, event: str, result: Any) -> None:
        if event == "return" and frame.f_code is code and getattr(frame.f_back, "f_code", None) is not code:
            results.append(result)

    trouble, profiler = "", sys.getprofile()
    # The test calls the function by its own name, so a wrapper around it would never be called.
    sys.setprofile(watch if code else profiler)
    try:
        outcome = np.asarray(test())
        passed = outcome.dtype == bool and outcome.size > 0 and bool(outcome.all())
    except Exception as error:
        passed = False
        results = [result for result in results if result is not None]  # what a call that raised leaves
        trouble = f"\n  Checking your answer raised {type(error).__name__}: {error}"
    finally:
        sys.setprofile(profiler)
    if results:
        trouble = f"\n  Your function returned {', then '.join(map(_shown, results[-4:]))}.{trouble}"
    elif not code:
        trouble = f"\n  Your answer is {_shown(answer)}.{trouble}"
    print(PASSED if passed else f"{NOT_YET}{f' Hint: {hint}' if hint else ''}{trouble}")
