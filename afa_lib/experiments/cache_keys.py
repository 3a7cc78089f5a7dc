"""The key of a fold: a digest of the library, and of the fold's pickled function and arguments.

No digest can see all that a function reads. So a fold that holds a user's code has no key, unless the user
names a version of that code.
"""

import hashlib
import pkgutil
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

import numpy as np

import afa_lib
from afa_lib.experiments.pickling import NUMERIC, TaskPickler, is_users, module_of, pickled

_ROOMS_THAT_COMPUTE = ("datasets", "c45", "melville", "kapoor", "experiments", "beyond", "claims")
_PLUMBING = {f"afa_lib.experiments.{name}" for name in ("cache", "clock", "progress", "runs")}
_COVERED = {*NUMERIC, *sys.stdlib_module_names, "cloudpickle", "dateutil", "pyarrow"}


class _NoKey(Exception):
    """This code is not the library's as it stands on disk."""


def task_keys(tasks: Sequence[Sequence[Any]], library: str, version: str = "") -> list[str | None]:
    """A key for each (function, *arguments), or None. ``library`` is the :func:`library_digest`."""
    digest = cache(_sha)

    def keys(pickler: type[TaskPickler], *prefix: str) -> Iterator[str | None]:
        for parts in pickled(tasks, pickler):
            yield _sha(repr([*prefix, *map(digest, parts)]).encode()) if parts else None

    ours = list(keys(_LibrarysOwn, library))
    if not version:
        return ours
    return [own or theirs for own, theirs in zip(ours, keys(_Versioned, library, version), strict=True)]


def library_digest() -> str | None:
    """The source that computes, its names' present values, and the versions of the numerical packages.

    None if a file was edited since it was imported, or a user's function has replaced one of the library's.
    """
    found = [str(sys.version_info[:3]), *(import_module(name).__version__ for name in NUMERIC)]
    with suppress(_NoKey, OSError):
        for module in map(import_module, _modules_that_compute()):
            file = Path(str(module.__file__))
            if afa_lib._imported_at < file.stat().st_mtime <= time.time():
                raise _NoKey
            found += [file.read_text("utf-8"), *_definitions(vars(module), module.__name__)]
        return _sha("\n".join(found).encode())
    return None


@cache
def _modules_that_compute() -> list[str]:
    names = ["afa_lib.fast_paths", "afa_lib.jit", "afa_lib.names"]
    for room in (import_module(f"afa_lib.{name}") for name in _ROOMS_THAT_COMPUTE):
        names += [module.name for module in pkgutil.walk_packages(room.__path__, f"{room.__name__}.")]
    return [name for name in names if name not in _PLUMBING]


def _definitions(names: Mapping[str, Any], module: str) -> Iterator[str]:
    """The functions, methods and constants of a module or a class, any of which may have been replaced."""
    for name, value in list(names.items()):
        value = value.fget if isinstance(value, property) else value
        if (name.isupper() or callable(value)) and name not in ("__new__", "__annotate_func__"):
            yield f"{name} = {_described(value)}"
        if isinstance(value, type) and value.__module__ == module and names.get("__name__") == module:
            yield from _definitions(vars(value), module)


def _described(value: Any) -> Any:
    if callable(value):
        if is_users(module_of(value)):
            raise _NoKey
        return module_of(value), getattr(value, "__name__", "")
    if isinstance(value, dict | list | tuple):
        return [_described(part) for part in (value.items() if isinstance(value, dict) else value)]
    if isinstance(value, np.ndarray):
        return _sha(value.tobytes())
    return value if isinstance(value, int | float | str) else None


class _LibrarysOwn(TaskPickler):
    """Refuses any code that the library's digest does not cover."""

    def persistent_id(self, value: Any) -> Any:
        # Equal texts are written alike, whether or not they are one object.
        return value.encode(errors="surrogatepass") if type(value) is str else None

    def reducer_override(self, value: Any) -> Any:
        home = module_of(value) if callable(value) else "builtins"
        if home.partition(".")[0] not in _COVERED and home not in _modules_that_compute():
            raise _NoKey
        return super().reducer_override(value)


class _Versioned(_LibrarysOwn):
    """Takes any code, and leaves out of its pickle what differs from one process to the next."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):  # a cell's file is named after the kernel's process
            value = value.replace(co_filename="", co_firstlineno=1)
            return self.dispatch_table[CodeType](value)
        if isinstance(value, type) and is_users(value.__module__):  # cloudpickle would number it at random
            own = {k: v for k, v in vars(value).items() if isinstance(v, FunctionType) or k[0] != "_"}
            return type, (value.__qualname__, value.__bases__), own
        return TaskPickler.reducer_override(self, value)


def _sha(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
