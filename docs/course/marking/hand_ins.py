"""Which of a student's files is their homework, whatever they called it."""

import json
from pathlib import Path
from typing import NamedTuple

from marking.homework import STAMP, Cell, Homework, cells_of, words_in


class Unmarkable(Exception):
    """The message says why."""


class HandIn(NamedTuple):
    path: Path
    cells: list[Cell]
    note: str


def files_in(folder: Path, homework: str, other_homeworks: set[str]) -> list[Path]:
    """A student's files, but for hidden ones and those that are named for another homework."""

    def is_wanted(path: Path) -> bool:
        parts = path.relative_to(folder).parts
        is_hidden = any(part.startswith((".", "__")) for part in parts)
        is_another = parts[0] != homework and any(Path(part).stem in other_homeworks for part in parts)
        return path.is_file() and not is_hidden and not is_another

    return [path for path in sorted(folder.rglob("*")) if is_wanted(path) and path.name != "timestamp.txt"]


def choose(files: list[Path], homework: Homework) -> HandIn:
    """The file to mark. Its note says if there was a choice."""
    attempts, faults = [], []
    for path in files:
        try:
            attempts.append(_attempt(path, homework))
        except Unmarkable as fault:
            faults.append(f"{path.name} {fault}")
    if not attempts:
        raise Unmarkable("; ".join(faults) or "no file was handed in")
    if len({tuple(attempt.cells) for attempt in attempts}) == 1:
        return attempts[0]
    names = ", ".join(attempt.path.name for attempt in attempts)
    named = [attempt for attempt in attempts if attempt.path.name == homework.path.name]
    if len(named) != 1:
        raise Unmarkable(f"there are several versions ({names}); keep the one that counts")
    note = f"There are several versions ({names}), and {homework.path.name} was marked. {named[0].note}"
    return named[0]._replace(note=note)


def _attempt(path: Path, homework: Homework) -> HandIn:
    try:
        notebook = json.loads(path.read_bytes())
        cells = cells_of(notebook)
    except OSError as error:
        raise Unmarkable(f"cannot be read: {error.strerror}") from None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        fault = "is not a notebook, or is damaged" if path.stat().st_size else "is empty"
        raise Unmarkable(fault) from None
    asked = {cell.label for cell in cells if cell.is_answer}
    if len(asked - {cell.label for cell in homework.released}) > len(asked) / 2:
        raise Unmarkable("is another homework")
    if not any(_may_answer(cell, homework) for cell in homework.written_by_student(cells)):
        raise Unmarkable("holds no answer; perhaps it was not saved")
    return HandIn(path, cells, _note_on_release(notebook, homework))


def _may_answer(cell: Cell, homework: Homework) -> bool:
    is_own_prose = not (cell.is_code or cell.label)
    names = words_in(cell.source)
    is_tested = any(names & test.asked for test in homework.tests.values())
    return cell.is_answer or is_tested or (is_own_prose and bool(homework.by_hand))


def _note_on_release(notebook: dict[str, object], homework: Homework) -> str:
    """A student may have answered other questions than those that are now marked."""
    match notebook.get("metadata"):
        case dict(metadata) if isinstance(stamp := metadata.get(STAMP), dict):
            if changed := [label for label, value in homework.stamp.items() if stamp.get(label) != value]:
                return f"It is from another release, which lacks or differs in: {', '.join(changed)}."
    return ""
