"""The one decorator that compiles a kernel."""

from collections.abc import Callable
from typing import Any

import numba


def kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """``numba.njit`` with a disk cache, or without one where nothing is writable.

    A kernel must not recurse (loading it from the cache crashes), and calls only kernels of its own
    file (numba does not notice a change in another).
    """
    if function is None:
        return lambda function: kernel(function, **options)
    try:
        return numba.njit(function, **{"cache": True, **options})
    except RuntimeError:  # numba found no folder to cache in
        return numba.njit(function, **{**options, "cache": False})
