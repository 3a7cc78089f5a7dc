"""From inside a kernel: which notebook is running, and which code it has run."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from afa_lib.runner.catalogue import Notebook, read_notebook
from afa_lib.runner.parameters import INJECTED


def running_file(name: str, namespace: Mapping[str, Any]) -> Notebook | None:
    """The notebook that has called ``start(name)``, if its file can be told.

    What a front end says may be a folder, an id, or the file of a notebook that is running this one. So a
    file counts only if it holds that call.
    """
    call = re.compile(rf"""start\(\s*["']{re.escape(name)}["']""")
    for path in _files_named(namespace):
        with suppress(OSError, ValueError):
            notebook = read_notebook(path, name)
            if any(map(call.search, notebook.code)):
                return notebook
    return None


def _files_named(namespace: Mapping[str, Any]) -> Iterator[Path]:
    """By VS Code, by JupyterLab, and on the command line of papermill or nbconvert."""
    yield Path(namespace.get("__vsc_ipynb_file__", ""))
    yield Path(os.environ.get("JPY_SESSION_NAME", ""))
    with suppress(psutil.Error, StopIteration):
        parent = psutil.Process(os.getppid())
        words = re.sub(r"\0--output[\0=][^\0]*", "", "\0".join(parent.cmdline())).split("\0")
        file, here = next(word for word in words if word.endswith(".ipynb")), Path(parent.cwd())
        # With --cwd, papermill has left the folder in which the path was typed.
        yield from (folder / file for folder in [here, Path(os.environ.get("PWD", here)), *here.parents])


def own_cells(cells: Iterable[str]) -> list[str]:
    """The code that a notebook's author wrote: not papermill's cell, nor empty ones."""
    return [cell.strip() for cell in cells if cell.strip() and not cell.startswith(INJECTED)]


def code_digest(cells: Iterable[str]) -> str:
    """The same for two runs only if they have run the same cells in the same order."""
    return hashlib.sha256("\0".join(own_cells(cells)).encode()).hexdigest()[:16]
