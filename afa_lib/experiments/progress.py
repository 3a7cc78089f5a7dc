"""How far an experiment has got. Whoever can show it (a notebook, a widget) listens."""

import math
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

from tqdm import tqdm

Listener = Callable[[str, bool], None]  # a line of text, and whether the experiment has ended

_SECONDS_BETWEEN_REPORTS = 0.5
_listener: Listener | None = None


def listen(listener: Listener | None) -> Listener | None:
    """Send progress to ``listener``, or with None to a bar in the terminal. Returns the previous one."""
    global _listener
    previous, _listener = _listener, listener
    return previous


def report(line: str, ended: bool = False) -> None:
    """Tell the listener, if there is one. A line that it cannot write is not worth a batch of folds."""
    if _listener is not None:
        with suppress(OSError):
            _listener(line, ended)


def label_for(names: Iterable[str]) -> str:
    """The sets' names, or their number if they are many."""
    distinct = [name for name in dict.fromkeys(names) if name]
    return ", ".join(distinct) if len(distinct) <= 4 else f"{len(distinct)} sets"


class _Tally:
    """The shares of an experiment that are ``done`` and were ``kept``, and that of the running ``part``."""

    def __init__(self) -> None:
        self.labels: list[str] = []
        self.done, self.kept, self.part = 0.0, 0.0, 1.0
        self.started, self.shown = time.monotonic(), -math.inf
        self.bar = tqdm(bar_format="{desc}", leave=False, disable=True if _listener else None)

    def show(self, ended: bool = False) -> None:
        if not ended and time.monotonic() - self.shown < _SECONDS_BETWEEN_REPORTS:
            return
        self.shown, label = time.monotonic(), label_for(self.labels)
        done, kept = (int(100 * share + 1e-6) for share in (self.done, min(self.kept, self.done)))
        line = f"{label + ': ' if label else ''}{done}% done" + (f" ({kept}% from the cache)" if kept else "")
        if kept < done < 100 and not ended:  # what was kept took no time, so doesn't set the pace
            left = (self.shown - self.started) / (self.done - self.kept) * (1 - self.done)
            line += f", {tqdm.format_interval(left)} left"
        self.bar.set_description_str(line)
        report(line, ended)


_tally: ContextVar[_Tally | None] = ContextVar("tally", default=None)


@contextmanager
def counting(label: str, *, total: int, kept: int = 0) -> Iterator[Callable[[], None]]:
    """Gives a function to call after each of ``total`` parts, of which ``kept`` are done already.

    A count within a part of another fills that part, so that a whole sweep has one line.
    """
    outer = _tally.get()
    tally = outer or _Tally()
    start, whole, token = tally.done, tally.part, _tally.set(tally)
    finished, tally.part = kept, whole / max(total, 1)
    tally.labels.append(label)
    tally.kept += kept * tally.part
    tally.done += kept * tally.part

    def advance() -> None:
        nonlocal finished
        finished += 1
        tally.done = start + finished * tally.part
        tally.show()

    try:
        tally.show()
        yield advance
    finally:
        _tally.reset(token)
        if outer:
            tally.done, tally.part = start, whole  # the outer count says when its part is done
        else:
            tally.show(ended=True)
            tally.bar.close()
