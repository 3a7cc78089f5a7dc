"""What a notebook's kernel shows: one line of progress, each warning once, and a reader's own frames."""

import sys
import warnings
from collections.abc import Callable
from functools import cache
from types import TracebackType
from typing import Any

from IPython import get_ipython
from IPython.display import display

from afa_lib.experiments import progress
from afa_lib.experiments.pickling import is_users
from afa_lib.runner import places
from afa_lib.writing import write_whole


def prepare_kernel(shell: Any, after_cell: Callable[[Any], None]) -> None:
    """``after_cell`` gets the result of each cell, in place of any that an earlier call gave."""
    hooks = shell.events.callbacks["post_run_cell"]
    hooks[:] = [hook for hook in hooks if getattr(hook, "__name__", "") != after_cell.__name__]
    shell.events.register("post_run_cell", after_cell)
    shell.run_line_magic("matplotlib", "inline")
    shell.set_custom_exc((Exception,), _show_own_frames)
    progress.listen(_show_progress)
    warnings.showwarning = _show_warning


def _show_progress(line: str, ended: bool) -> None:
    if handover := places.handover():
        write_whole(handover / "progress", b"" if ended else line.encode())
    else:
        _line_of(get_ipython().execution_count).update({"text/plain": line}, raw=True)


@cache
def _line_of(cell: int) -> Any:
    return display({"text/plain": ""}, raw=True, display_id=True)


def _show_warning(message: Warning | str, category: type[Warning], *place: Any, **_: Any) -> None:
    _print_once(get_ipython().execution_count, f"{category.__name__}: {message}")


@cache
def _print_once(cell: int, line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def _show_own_frames(shell: Any, kind: type, error: Exception, whole: TracebackType, **_: Any) -> None:
    """The reader's frames. If the cell is the only one, the library's innermost follows it."""
    steps = [whole]
    while following := steps[-1].tb_next:
        steps.append(following)
    modules = {step: step.tb_frame.f_globals.get("__name__", "__main__") for step in steps}
    shown = [step for step in steps if is_users(modules[step])]
    if len(shown) == 1:
        shown += [step for step in steps if modules[step].startswith("afa_lib")][-1:]
    short = None
    for step in reversed(shown):
        short = TracebackType(short, step.tb_frame, step.tb_lasti, step.tb_lineno)
    shell.showtraceback((kind, error, short), tb_offset=0)
    sys.last_traceback = whole  # for %tb and %debug
