"""Which of a student's files is their homework, whatever they called it."""

import re
from pathlib import Path

from marking.homework import Cell, Homework, read_cells


class Unmarkable(Exception):
    """The message says why."""


def files_in(folder: Path, homework: str, other_homeworks: set[str]) -> list[Path]:
    """A student's files, but for hidden ones and those that are named for another homework."""

    def is_wanted(path: Path) -> bool:
        parts = path.relative_to(folder).parts
        is_hidden = any(part.startswith((".", "__")) for part in parts)
        is_another = parts[0] != homework and any(Path(part).stem in other_homeworks for part in parts)
        return path.is_file() and not is_hidden and not is_another

    return [path for path in sorted(folder.rglob("*")) if is_wanted(path) and path.name != "timestamp.txt"]


def choose(files: list[Path], homework: Homework) -> tuple[list[Cell], str]:
    """The cells to mark, and a note if there was a choice."""
    attempts, faults = {}, []
    for path in files:
        try:
            attempts[path] = _attempt(path, homework)
        except Unmarkable as fault:
            faults.append(f"{path.name} {fault}")
    if not attempts:
        raise Unmarkable("; ".join(faults) or "the folder is empty")
    names = ", ".join(path.name for path in attempts)
    if len({tuple(cells) for cells in attempts.values()}) == 1:
        return next(iter(attempts.values())), ""
    named = [path for path in attempts if path.name == f"{homework.name}.ipynb"]
    if len(named) != 1:
        raise Unmarkable(f"there are several versions ({names}); keep the one that counts")
    return attempts[named[0]], f"There are several versions ({names}), and {named[0].name} was marked."


def _attempt(path: Path, homework: Homework) -> list[Cell]:
    try:
        cells = read_cells(path)
    except OSError as error:
        raise Unmarkable(f"cannot be read: {error.strerror}") from None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        fault = "is not a notebook, or is damaged" if path.stat().st_size else "is empty"
        raise Unmarkable(fault) from None
    labels = {cell.label for cell in cells} - homework.essays
    asked = {label.removesuffix("-answer") for label in labels if label.endswith("-answer")}
    if len(asked - set(homework.tests)) > len(asked) / 2:
        raise Unmarkable("is another homework")
    written = homework.written_by_student(cells)
    names = {name for cell in written for name in re.findall(r"\w+", cell.source)}
    if names.isdisjoint(homework.tests) and homework.essays.isdisjoint(cell.label for cell in written):
        raise Unmarkable("holds no answer; perhaps it was not saved")
    return cells
