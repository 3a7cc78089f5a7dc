"""Running the C4.5 kernel for long: Ctrl-C still answers, and the wait is announced."""

import time
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import numba
import numpy as np
from tqdm import tqdm

SECONDS_BEFORE_ESTIMATE = 2.0
SECONDS_WORTH_A_WARNING = 20.0


def run_watched(
    kernel: Callable[..., None], arguments: tuple[Any, ...], used: np.ndarray, total: int
) -> None:
    """``kernel(*arguments)`` in a thread, since Python handles no signal while compiled code runs.

    The kernel counts its ``total`` refits in ``used["done"]``, and returns once ``used["stop"]`` is set.
    """
    if hasattr(kernel, "compile") and not getattr(kernel, "overloads", None):  # here, where Ctrl-C can end it
        kernel.compile(tuple(map(numba.typeof, arguments)))
    started, estimated, pool = time.monotonic(), False, ThreadPoolExecutor(1)
    try:
        work = pool.submit(kernel, *arguments)
        with tqdm(total=total, unit="refit", delay=1, leave=False, disable=None if total else True) as bar:
            while not wait([work], 0.1).done:
                done, spent = int(used["done"][0]), time.monotonic() - started
                bar.update(done - bar.n)
                if done and not estimated and spent > SECONDS_BEFORE_ESTIMATE:
                    estimated = True
                    _warn_if_long(spent * total / done, total)
    finally:
        used["stop"] = 1
        pool.shutdown(wait=False)
    work.result()


def _warn_if_long(seconds: float, total: int) -> None:
    if seconds > SECONDS_WORTH_A_WARNING:
        duration = f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.0f} min"
        warnings.warn(
            f"Eq. 1 needs {total:,} refits of C4.5 here, which will take about {duration}. "
            "There is one for each value of each cell that is scored. The policy recommended needs none",
            stacklevel=3,
        )
