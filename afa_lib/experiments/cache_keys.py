"""The key of a fold: a digest of the library's source, and of its pickled function and arguments."""

import hashlib
import io
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from pathlib import Path
from types import CodeType
from typing import Any

import cloudpickle

from afa_lib.names import IMPORTED_AT

_PACKAGE = Path(__file__).resolve().parents[1]
_NUMERIC = ("numba", "numpy", "pandas", "scipy", "sklearn")


class NoKey(Exception):
    """The task, or the code that is running, cannot be identified; so its results must not be kept."""


def task_keys(function: Any, tasks: Sequence[Sequence[Any]]) -> list[str]:
    """A key for each ``function(*task)``."""
    values = {id(value): value for task in tasks for value in (function, *task)}  # most are shared
    digests = dict(zip(values, digests_of(list(values.values())), strict=True))
    parts = ([source_digest(), *(digests[id(value)] for value in (function, *task))] for task in tasks)
    return [_sha(" ".join(own).encode()) for own in parts]


def digests_of(values: Sequence[Any]) -> list[str]:
    """Each value's pickle, in which a user's function stands with the helpers and globals that it uses."""
    digests = []
    with _users_modules_by_value():
        for value in values:
            try:
                _Pickler(pickled := io.BytesIO()).dump(value)
            except Exception as error:  # an object's own __reduce__ may raise anything
                raise NoKey(str(error)) from error
            digests.append(_sha(pickled.getvalue()))
    return digests


@cache
def source_digest() -> str:
    """The library's source, and the versions of the packages that compute."""
    files = sorted(_PACKAGE.rglob("*.py"))
    for file in files:
        if IMPORTED_AT < file.stat().st_mtime <= time.time():
            raise NoKey(f"{file.name} was edited after afa_lib was imported: restart Python, or the kernel")
    versions = [str(sys.version_info[:3]), *(import_module(name).__version__ for name in _NUMERIC)]
    return _sha(b"".join([" ".join(versions).encode(), *map(Path.read_bytes, files)]))


class _Pickler(cloudpickle.Pickler):
    def persistent_id(self, value: Any) -> Any:
        # Equal texts are written alike, whether or not they are one object.
        return value.encode(errors="surrogatepass") if type(value) is str else None

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):  # a cell's file is named after the kernel's process
            return self.dispatch_table[CodeType](value.replace(co_filename="", co_firstlineno=1))
        if hasattr(type(value), "cache_info"):  # functools.cache, which pickles as a bare name
            return cache, (value.__wrapped__,)
        return super().reducer_override(value)


@contextmanager
def _users_modules_by_value() -> Iterator[None]:
    """cloudpickle only names a function that can be imported, so an edit to it would go unseen."""
    registered = cloudpickle.list_registry_pickle_by_value()
    own = [
        module
        for name, module in list(sys.modules.items())
        if _is_users(name) and getattr(module, "__name__", "") == name and name not in registered
    ]
    for module in own:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in own:
            cloudpickle.unregister_pickle_by_value(module)


@cache
def _is_users(module: str) -> bool:
    file = Path(getattr(sys.modules[module], "__dict__", {}).get("__file__") or "")
    is_installed = {"site-packages", "dist-packages"} & set(file.parts)
    is_ours = module.partition(".")[0] in {"afa_lib", *sys.stdlib_module_names}
    return file.suffix == ".py" and not (is_installed or is_ours)


def _sha(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
