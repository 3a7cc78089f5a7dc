"""The key of a fold: a digest of its task's pickle, and of the library's source that the task can reach.

A plain pickle only names an imported function, so an edited policy would keep its results. It also depends
on how equal data lies in memory. docs/cache.md says what a key covers.
"""

import ast
import dis
import hashlib
import io
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from importlib import import_module
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle
import joblib
import numpy as np
import pandas as pd
import psutil

from afa_lib.names import CELL_POLICIES, PROBE_POLICIES
from afa_lib.resources import DATA

_PACKAGE = Path(__file__).resolve().parents[1]
_STARTED_AT = psutil.Process().create_time()
_NUMERIC = ("numba", "numpy", "pandas", "scipy", "sklearn")
# Modules that compute import these, but they only forward old names, schedule and draw.
_BYSTANDERS = {f"afa_lib.{name}" for name in ("experiments.runs", "c45.weka", "kapoor.drawing")}
# The papers' rooms find our own policies by name, without importing them.
_NAMED = [
    (name, f"afa_lib.{path.partition(':')[0]}")
    for name, path in [*CELL_POLICIES.items(), *PROBE_POLICIES.items()]
    if path.startswith("beyond.")
]
_CODE = "code consts names varnames freevars argcount posonlyargcount kwonlyargcount flags exceptiontable"
_BOOKKEEPING = {"__dict__", "__weakref__", "__firstlineno__", "__slotnames__", "_abc_impl"}


class NoKey(Exception):
    """The task, or the code that is running, cannot be identified; so its results must not be kept."""


def task_keys(function: Any, tasks: Sequence[Sequence[Any]], code: Iterable[str] = ()) -> list[str]:
    """A key for each ``function(*task)``, the same in every process. ``code`` names more modules to cover."""
    source_digest = cache(_source_digest)
    digests: dict[int, str] = {}  # most tasks share their data and policy, which are digested once
    for value in (value for task in tasks for value in (function, *task) if id(value) not in digests):
        pickler = _Describer(pickled := io.BytesIO())
        pickler.modules = set(code)
        try:
            pickler.dump(value)
        except Exception as error:  # an object's own __reduce__ may raise anything
            raise NoKey(str(error)) from error
        digests[id(value)] = _sha(pickled.getvalue()) + source_digest(frozenset(pickler.modules))
    return [_sha(" ".join(digests[id(value)] for value in (function, *task)).encode()) for task in tasks]


class _Describer(cloudpickle.Pickler):
    """Writes a pickle that is never loaded, and notes the ``modules`` of afa_lib that it refers to."""

    modules: set[str]

    def persistent_id(self, value: Any) -> Any:
        """Data by its content alone, whatever is shared, cached or strided."""
        kind = type(value)
        if kind in (str, bytes):
            self.modules.update(home for name, home in _NAMED if kind is str and name == value)
            return repr(value).encode()
        if kind in (tuple, set, frozenset):
            return [kind.__name__, *(value if kind is tuple else sorted(value, key=repr))]
        if kind is np.ndarray:
            content = value.tolist() if value.dtype.hasobject else joblib.hash(np.ascontiguousarray(value))
            return ["array", value.shape, content]
        if kind is pd.DataFrame:
            return ["frame", value.index, value.columns, value.attrs, [c.array for _, c in value.items()]]
        if kind is pd.Series:
            return ["series", value.index, value.name, value.attrs, value.array]
        if isinstance(value, pd.Index):
            values = value.to_numpy() if kind is pd.MultiIndex else value.array
            return ["index", list(value.names), values]
        if kind is pd.Categorical:
            return ["categorical", value.categories, value.ordered, value.codes]
        if isinstance(value, pd.api.extensions.ExtensionArray):
            return ["column", str(value.dtype), np.asarray(value, dtype=object)]
        if kind is CodeType:  # without its file and lines, which differ from one kernel to the next
            return ["code", *(getattr(value, f"co_{field}") for field in _CODE.split())]
        return None

    def reducer_override(self, value: Any) -> Any:
        """Code by what it does. The parts go in as an object's state, where they may refer back to it."""
        if value is object or value is type:
            return NotImplemented
        parts = self._parts(value)
        return super().reducer_override(value) if parts is None else (object, (), parts)

    def _parts(self, value: Any) -> list[Any] | None:
        if isinstance(value, ModuleType):
            if value.__name__.startswith("afa_lib") and {"__getattr__", "__path__"} & set(vars(value)):
                self.modules.add("afa_lib")  # its names may come from anywhere in the library
            members = {name: member for name, member in vars(value).items() if not name.startswith("__")}
            return [value.__name__, self._release(value.__name__) or sorted(members.items())]
        if isinstance(value, FunctionType):
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            own = [value.__name__, value.__code__, value.__defaults__, value.__kwdefaults__, cells]
            home = value.__globals__.get("__name__") or "__main__"
            if release := self._release(home):
                in_source = release == "afa_lib" and "<" not in value.__code__.co_qualname
                return [home, release, value.__code__.co_qualname if in_source else own]
            used = sorted(set(_names_in(value.__code__, "LOAD_GLOBAL", "LOAD_NAME")) & set(value.__globals__))
            imported = [import_module(name) for name in _names_in(value.__code__, "IMPORT_NAME")]
            return [own, vars(value), [(name, value.__globals__[name]) for name in used], imported]
        if isinstance(value, type):
            members = {name: member for name, member in vars(value).items() if name not in _BOOKKEEPING}
            release = self._release(value.__module__)
            return [
                value.__module__,
                value.__qualname__,
                release or [value.__bases__, sorted(members.items())],
            ]
        if isinstance(value, cached_property):
            return [value.func]
        if callable(value) and type(value).__module__.startswith(("functools", "numba")):
            return [value.__wrapped__] if hasattr(value, "__wrapped__") else None  # memoised or compiled
        return None

    def _release(self, module: str) -> str:
        """What identifies installed code. Empty for a notebook or a user's own file."""
        top = module.partition(".")[0]
        if top == "afa_lib":
            self.modules.add(module)
            return top
        file = Path(getattr(sys.modules.get(top), "__file__", None) or "")
        if top != "__main__" and {"site-packages", "dist-packages"} & set(file.parts):
            return str(getattr(sys.modules[top], "__version__", None) or file.stat().st_mtime)
        return top if top in sys.stdlib_module_names else ""


def _names_in(code: CodeType, *operations: str) -> Iterator[str]:
    yield from (step.argval for step in dis.get_instructions(code) if step.opname in operations)
    for inner in (constant for constant in code.co_consts if isinstance(constant, CodeType)):
        yield from _names_in(inner, *operations)


def _source_digest(modules: frozenset[str]) -> str:
    parts = [str(sys.version_info[:3]), *(import_module(name).__version__ for name in _NUMERIC)]
    for file in _reached(modules):
        if not file.exists() or _STARTED_AT < file.stat().st_mtime <= time.time():
            raise NoKey(f"{file.name} was edited after Python started: restart it, or the kernel")
        parts.append(_read(file)[0])
    return _sha(" ".join(parts).encode())


@cache
def _reached(modules: frozenset[str]) -> list[Path]:
    """The files of these modules and of all that they import from afa_lib."""
    waiting, files = list(modules), set[Path]()
    while waiting:
        module = waiting.pop()
        path = _PACKAGE.parent.joinpath(*module.split("."))
        found = {file for file in (path / "__init__.py", path.with_suffix(".py")) if file.is_file()}
        if module in ("afa_lib", "afa_lib.notebook") or (module in modules and not found):
            found = set(_PACKAGE.rglob("*.py"))
        waiting += [name for file in found - files for name in _read(file)[1] - _BYSTANDERS]
        files |= found
    if _PACKAGE / "resources.py" in files:  # the code may load a bundled set by name
        files |= {file for file in DATA.rglob("*") if file.suffix in (".csv", ".json")}
    return sorted(files, key=lambda file: (file.suffix, file.parts))


@cache
def _read(file: Path) -> tuple[str, set[str]]:
    """The digest of a file less its comments and docstrings, and the modules that it may use."""
    if file.suffix != ".py":
        return _sha(file.read_bytes()), set()
    tree, used = ast.parse(file.read_bytes()), set[str]()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            used |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            package = file.relative_to(_PACKAGE.parent).parts[: -node.level] if node.level else ()
            module = ".".join(filter(None, [*package, node.module]))
            used |= {module, *(f"{module}.{alias.name}" for alias in node.names)}
        elif isinstance(node, ast.Constant) and file.name != "names.py":
            used |= {home for name, home in _NAMED if name == node.value}
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node):
            node.body = node.body[1:]
    return _sha(ast.dump(tree).encode()), {name for name in used if name.partition(".")[0] == "afa_lib"}


def _sha(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
