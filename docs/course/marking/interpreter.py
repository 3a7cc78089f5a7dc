"""The program in which a student's code runs. It answers the pickled requests of session.py."""

import builtins
import getpass
import io
import numbers
import os
import pickle
import reprlib
import sys
import warnings
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

_CHARACTERS_KEPT = 2000
_BUILTINS = dir(builtins)


class Printed(io.StringIO):
    """Keeps only the start of what is printed."""

    def write(self, text: str) -> int:
        super().write(text[: max(_CHARACTERS_KEPT - self.tell(), 0)])
        return len(text)

    def close(self) -> None:
        """It must outlive a student's ``sys.stdout.close()``."""


class Notebook(InteractiveShell):
    """IPython as a notebook has it, without a screen."""

    def _ignore(self, *_: Any, **__: Any) -> None:
        pass

    # `system` runs the lines that begin with ! or %pip, which could change everyone else's packages.
    system = enable_gui = ask_exit = showtraceback = showsyntaxerror = _ignore

    def run(self, code: str) -> None:
        self.run_cell(code, store_history=True).raise_error()

    def look_up(self, name: str) -> Any:
        """An answer as plain data, or ``...`` for a function."""
        if name not in self.user_ns:
            raise NameError(f"the notebook does not set {name}")
        answer = self.user_ns[name]
        if hasattr(answer, "__float__") and not isinstance(answer, numbers.Integral | np.bool_):
            with suppress(TypeError, ValueError):
                return float(answer)
        return ... if callable(answer) else plain(answer)

    def call(self, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            return plain(self.user_ns[name](*args, **kwargs))

    def uncover_builtins(self) -> None:
        """Undo the likes of ``max = 3``."""
        for name in _BUILTINS:
            if not name.startswith("_"):
                self.user_ns.pop(name, None)


def plain(value: Any) -> Any:
    """``value`` in Python's own types, so that the tests meet nothing of the student's making."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    match value:
        case None | bool():
            return value
        case str():
            return str(value)
        case numbers.Integral():
            return int(value)
        case Mapping():
            return {plain(key): plain(item) for key, item in value.items()}
        case tuple():
            return tuple(map(plain, value))
        case set():
            return set(map(plain, value))
        case Iterable():
            return list(map(plain, value))
    return float(value) if hasattr(value, "__float__") else reprlib.repr(value)


def serve() -> None:
    """Reply to each request with its result, its error and what it printed."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for stream in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    notebook = Notebook.instance(config=Config(HistoryManager={"enabled": False}), colors="nocolor")
    sys.path.append(os.getcwd())  # last, so that a student's random.py hides nothing
    builtins.input = lambda *_, **__: ""  # as if they had pressed Enter
    getpass.getpass = lambda *_, **__: ""
    live, original = vars(builtins), dict(vars(builtins))
    while True:
        method, arguments = pickle.load(requests)
        sys.stdout = sys.stderr = printed = Printed()
        result, error = None, ""
        try:
            try:
                result = getattr(notebook, method)(*arguments)
            finally:
                live.update(original)
        except BaseException as raised:  # sys.exit() too
            error = f"{type(raised).__name__}: {raised}"[:_CHARACTERS_KEPT]
        pickle.dump((result, error, printed.getvalue()), replies)
        replies.flush()


if __name__ == "__main__":
    serve()
