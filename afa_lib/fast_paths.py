"""The one rule for a kernel or a shortcut: it stands in for readable code only while that is as released.

A ``FastPath`` records a digest of each function that it skips. If one has been edited, or replaced in a
running Python, the readable code runs instead. Comments, docstrings and layout do not count.
After changing a fast path to match an edit, renew the digests with ``python -m afa_lib.fast_paths``.
"""

import ast
import hashlib
import re
import warnings
from functools import cache
from importlib import import_module
from operator import attrgetter, is_not
from pathlib import Path
from types import CodeType
from typing import Any

_RECORD = re.compile(r'"([\w.]+:[\w.]+)": "([0-9a-f]{8}|)"')
_all: list["FastPath"] = []


class SlowPathWarning(UserWarning):
    """Edited code runs as it is written, without the fast path that stood in for it."""


class FastPath:
    """``digests`` is {"room.module:function": digest}. ``advice`` says what is then slow, and a cure."""

    def __init__(self, digests: dict[str, str], advice: str) -> None:
        self.digests, self.advice = digests, advice
        self._judged = [object() for _ in digests]
        self._edited: list[str] = []
        _all.append(self)

    def is_valid(self) -> bool:
        """Whether it may run. If not, a warning says so, once for each edit."""
        running = list(map(_running, self.digests))
        if any(map(is_not, running, self._judged)):
            self._judged = running
            self._edited = [name for name, digest in self.digests.items() if digest_of(name) != digest]
            if self._edited:
                names = ", ".join(self._edited).replace(":", ".")
                line = f"{names} is not as released, so it runs as it is written. {self.advice}"
                warnings.warn_explicit(line, SlowPathWarning, "afa_lib", 0)
        return not self._edited


def warn_of_edits() -> None:
    """Give every warning now, in this process, since a worker's may never be seen."""
    for fast_path in _all:
        fast_path.is_valid()


@cache
def _finder(name: str) -> tuple[Any, Any]:
    module, _, attribute = name.partition(":")
    return attrgetter(attribute), import_module(f"afa_lib.{module}")


def _running(name: str) -> Any:
    """The code of a function, a method or a property as this Python holds it now, or a constant's value."""
    find, module = _finder(name)
    found = find(module)
    return getattr(found.fget if isinstance(found, property) else found, "__code__", found)


def digest_of(name: str) -> str:
    running = _running(name)
    content = _shape(_definition(running)) if isinstance(running, CodeType) else running
    return hashlib.sha256(ascii(content).encode()).hexdigest()[:8]


def _definition(code: CodeType) -> ast.FunctionDef | None:
    """The syntax tree of ``code``, if its file still holds just that."""
    try:
        tree = ast.parse(Path(code.co_filename).read_bytes())
        compiled = [compile(tree, code.co_filename, "exec", dont_inherit=True)]
    except (OSError, SyntaxError):  # it was typed in a cell, or its file is being edited
        return None
    for outer in compiled:
        compiled += [inner for inner in outer.co_consts if isinstance(inner, CodeType)]
    functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
    by_line = {min([node.lineno, *(d.lineno for d in node.decorator_list)]): node for node in functions}
    return by_line.get(code.co_firstlineno) if code in compiled else None


def _shape(node: Any) -> Any:
    """Like ``ast.dump``, but alike on every Python: a newer one adds empty fields."""
    if isinstance(node, ast.AST):
        fields = [(name, _shape(value)) for name, value in ast.iter_fields(node)]
        return type(node).__name__, [field for field in fields if field[1] not in (None, [])]
    return [_shape(part) for part in node if not _is_docstring(part)] if isinstance(node, list) else node


def _is_docstring(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def renewed(source: str) -> str:
    """A file's text, with every recorded digest made current. Write a new one as ""."""
    return _RECORD.sub(lambda record: f'"{record[1]}": "{digest_of(record[1])}"', source)


if __name__ == "__main__":
    for path in Path(__file__).parent.rglob("*.py"):
        if (text := renewed(path.read_text("utf-8"))) != path.read_text("utf-8"):
            path.write_text(text, "utf-8")
            print(f"renewed {path}")
