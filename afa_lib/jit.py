"""Compiling a kernel, and sparing a toy problem the wait for it.

With ``NUMBA_DISABLE_JIT=1`` every kernel runs as Python, where a debugger can follow it, to the same results.
"""

from collections import Counter
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
from numba.cpython.unsafe import numbers
from numba.extending import is_jitted, overload

PLAIN_MICROSECONDS = 3e6  # how long a kernel may run as Python, in all, before compiling it pays
_spent: Counter[Any] = Counter()


def kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """``numba.njit`` with a disk cache, or without one where nothing is writable.

    A kernel must not recurse (loading it from the cache crashes), and calls only kernels of its own
    file (numba does not notice a change in another).
    """
    if function is None:
        return lambda function: kernel(function, **options)
    try:
        return numba.njit(function, **{"cache": True, "nogil": True, **options})
    except RuntimeError:  # numba found no folder to cache in
        return numba.njit(function, **{"nogil": True, **options, "cache": False})


def trailing_zeros(bits: Any) -> Any:
    """The position of the lowest set bit."""
    return (int(bits) & -int(bits)).bit_length() - 1


@overload(trailing_zeros, inline="always")
def _compiled_trailing_zeros(bits: Any) -> Callable[[Any], Any]:
    def one_instruction(bits: Any) -> Any:
        return numbers.trailing_zeros(bits)  # type: ignore[call-arg]

    return one_instruction


def sooner(compiled: Any, *, microseconds: float) -> Callable[..., Any]:
    """The kernel, or its source if that would answer before the kernel had been compiled.

    ``microseconds`` is a rough estimate of this call's time as Python. Both must give the same bits.
    """
    if getattr(compiled, "overloads", True) or _on_disk(compiled):  # with no JIT it is a plain function
        return compiled
    _spent[compiled] += int(min(microseconds, 1e18))
    return as_python(compiled) if _spent[compiled] < PLAIN_MICROSECONDS else compiled


@cache
def as_python(compiled: Any) -> Callable[..., Any]:
    """A kernel as Python, calling the other kernels as Python too."""
    source = compiled.py_func
    names = dict(source.__globals__)
    for name in set(source.__code__.co_names) & set(names):
        if is_jitted(names[name]):
            names[name] = as_python(names[name])
    return FunctionType(source.__code__, names, argdefs=source.__defaults__)


def _on_disk(compiled: Any) -> bool:
    folder = compiled.stats.cache_path
    return bool(folder and any(Path(folder).glob(f"*.{compiled.py_func.__qualname__}-*.nbi")))
