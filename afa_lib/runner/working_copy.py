"""A student's own copy of the notebooks, with the assignment's handout and report template."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from afa_lib.resources import NOTEBOOKS
from afa_lib.runner.places import is_published
from afa_lib.writing import write_whole

ASSIGNMENT = Path(__file__).with_name("assignment")
_NO_SOLUTIONS = ".no-solutions"


def copy_notebooks(directory: Path, *, solutions: bool = True) -> tuple[list[Path], list[Path]]:
    """Copy what ``directory`` lacks. Returns the files copied, and those that were already there.

    A copy that was made without ``solutions`` stays without them, and one that has them keeps them.
    """
    if directory.exists() and not directory.is_dir():
        raise ValueError(f"{directory} is a file, not a folder")
    if is_published(directory):
        raise ValueError(
            f"{directory} is among the published files; a working copy needs a folder of its own"
        )
    originals = {directory / path.relative_to(NOTEBOOKS): path for path in _files_in(NOTEBOOKS)}
    originals |= {directory / path.relative_to(ASSIGNMENT.parent): path for path in _files_in(ASSIGNMENT)}
    kept = [path for path in originals if path.exists() or path.is_symlink()]
    copied = [path for path in originals if path not in kept]
    if not solutions and (
        solved := [path for path in _notebooks_in(directory) if "solution" in _tags_in(path)]
    ):
        raise ValueError(f"{solved[0]} already has solutions; a copy without them needs a new folder")
    solutions = solutions and not _made_without_solutions(directory, kept)
    if not solutions and not (directory / _NO_SOLUTIONS).exists():
        write_whole(directory / _NO_SOLUTIONS, b"The notebooks of this copy come without solutions.\n")
    for path in copied:
        content = originals[path].read_bytes()
        write_whole(path, content if solutions or path.suffix != ".ipynb" else _unsolved(content))
    return copied, kept


def _notebooks_in(directory: Path) -> list[Path]:
    """As deep as a copy's own notebooks lie, which leaves out the executed ones under ``runs/``."""
    found = [*directory.glob("*.ipynb"), *directory.glob("[!.]*/*.ipynb")]
    return sorted(path for path in found if path.parent != directory / "runs")


def _tags_in(path: Path) -> set[str]:
    """The tags of a notebook's cells. A student's file may hold anything, and then has none."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        return {tag for cell in json.loads(path.read_bytes())["cells"] for tag in _tags(cell)}
    return set()


def _files_in(folder: Path) -> list[Path]:
    return [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file() and not any(part.startswith((".", "__")) for part in path.relative_to(folder).parts)
    ]


def _made_without_solutions(directory: Path, files: list[Path]) -> bool:
    """The hidden file says so. A copy that was handed on without it has exercises, and not one solution."""
    tags = {tag for path in files for tag in _tags_in(path)}
    return (directory / _NO_SOLUTIONS).exists() or ("exercise" in tags and "solution" not in tags)


def _unsolved(content: bytes) -> bytes:
    notebook = json.loads(content)
    notebook["cells"] = [cell for cell in notebook["cells"] if "solution" not in _tags(cell)]
    return f"{json.dumps(notebook, indent=1, ensure_ascii=False)}\n".encode()


def _tags(cell: dict[str, Any]) -> list[str]:
    return cell["metadata"].get("tags", [])
