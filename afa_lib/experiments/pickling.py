"""Tasks as bytes, with the user's code in them as it is now."""

import functools
import io
import sys
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from types import FunctionType
from typing import Any

import cloudpickle

NUMERIC = ("numba", "numpy", "pandas", "scipy", "sklearn")


class TaskPickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        # A function under functools.cache would be pickled as a bare name.
        if hasattr(type(value), "cache_info") and is_users(module_of(value)):
            return functools.cache, (value.__wrapped__,)
        return super().reducer_override(value)


def pickled(tasks: Sequence[Sequence[Any]], pickler: type[TaskPickler] = TaskPickler) -> list[list[bytes]]:
    """For each task the pickles of its parts, or nothing if one of them cannot be pickled."""
    parts, pickles = {id(part): part for task in tasks for part in task}, {}  # most are shared
    with ExitStack() as undo:
        # cloudpickle only names a function that can be imported, and a worker may have an older one.
        for name in users_modules() - cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(sys.modules[name])
            undo.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
        for identity, part in parts.items():
            with suppress(Exception):  # an object's own __reduce__ may raise anything
                pickler(written := io.BytesIO()).dump(part)
                pickles[identity] = written.getvalue()
    found = ([pickles.get(id(part), b"") for part in task] for task in tasks)
    return [own if all(own) else [] for own in found]


def module_of(function: Any) -> str:
    """The module in which a function or a class was written, whatever ``functools.wraps`` says."""
    if isinstance(function, functools.partial):
        return module_of(function.func)
    if isinstance(function, FunctionType):
        return function.__globals__.get("__name__", "__main__")
    return getattr(function, "__module__", None) or "builtins"


def users_modules() -> set[str]:
    """The user's Python files that have been imported."""
    own = (name for name in list(sys.modules) if not name.startswith("__") and is_users(name))
    return {name for name in own if _file(name).suffix == ".py" and sys.modules[name].__name__ == name}


@functools.cache
def is_users(module: str) -> bool:
    """Whether the module is neither ours, nor Python's, nor an installed package's."""
    package = module.partition(".")[0]
    if package in ("afa_lib", *NUMERIC) or package in sys.stdlib_module_names:
        return False
    return module == "__main__" or not {"site-packages", "dist-packages"} & set(_file(module).parts)


def _file(module: str) -> Path:
    return Path(getattr(sys.modules.get(module), "__dict__", {}).get("__file__") or "")
