"""Where a run writes. Only a job that publishes (see jobs.py) may write in the checkout's own folders."""

import os
from contextlib import suppress
from pathlib import Path

from afa_lib.resources import IN_CHECKOUT, NOTEBOOKS, PUBLISHED, ROOT
from afa_lib.writing import write_whole

PROFILES = ("smoke", "quick", "paper")

# Names the scratch folder through which a kernel hands its progress and outputs to the `afa` command.
HANDOVER_VARIABLE = "AFA_HANDOVER"


def handover() -> Path | None:
    """That folder, in a kernel that `afa` has started."""
    return Path(folder) if (folder := os.environ.get(HANDOVER_VARIABLE)) else None


def workspace(start: Path) -> Path:
    """The folder that holds ``runs/``: the working copy or the checkout around ``start``, else ``start``."""
    start = start.resolve()
    for folder in [start, *start.parents]:
        if folder != NOTEBOOKS and (folder / "00_start_here.ipynb").is_file():
            return folder
    return ROOT if IN_CHECKOUT and start.is_relative_to(ROOT) else start


def runs_folder(start: Path) -> Path:
    """The workspace's ``runs/``. A reader of a course's read-only folder has one at home instead."""
    runs = workspace(start) / "runs"
    return runs if _is_writable(runs) else Path.home() / "afa-results" / "runs"


def name_of(notebook: Path, output: Path) -> str:
    """What owns a notebook file's outputs: its path in a working copy or in notebooks/, else its stem.

    If another file has that name in ``output``, as two hand-ins may, the folders around it come in front.
    """
    path = notebook.resolve()
    top = next((f for f in path.parents if (f / "00_start_here.ipynb").is_file()), path.parent)
    for folder in [top, *top.parents]:
        name = path.relative_to(folder).with_suffix("").as_posix()
        other = Path(read_note(output, name, "file") or path)
        if other == path or not other.exists() or is_profiles_own(output):
            break
    return name


def notes_of(output: Path) -> Path:
    """Holds what is noted of each notebook that writes to ``output``: its "file", and why it "failed"."""
    return (ROOT / "runs" / "paper" if output == ROOT else output) / ".afa"


def read_note(output: Path, notebook: str, kind: str) -> str:
    path = notes_of(output) / f"{notebook}.{kind}"
    return path.read_text("utf-8") if path.is_file() else ""


def write_note(output: Path, notebook: str, kind: str, text: str) -> None:
    with suppress(OSError):  # a full disk is reported for the outputs themselves
        write_whole(notes_of(output) / f"{notebook}.{kind}", text.encode())


def output_folder(named: Path | str | None, start: Path, profile: str) -> Path:
    """Where a run that doesn't publish writes: the folder that the user named, else the profile's own."""
    folder = Path(named or runs_folder(start) / profile).expanduser().resolve()
    # An installed `afa` may be standing in a checkout that is not its own.
    is_checkout = (folder / "afa_lib/runner").is_dir()
    if is_checkout or is_published(folder / "figures") or is_published(folder / "notebooks"):
        raise ValueError(
            f"writing to {folder} would alter the published results, which only an unchanged "
            "`afa reproduce --profile paper` may do; choose another folder"
        )
    if not _is_writable(folder):
        raise ValueError(f"cannot write to {folder}; choose another folder with --out, or with out_dir")
    return folder


def _is_writable(folder: Path) -> bool:
    nearest = next(filter(os.path.exists, [folder, *folder.parents]))
    return nearest.is_dir() and os.access(nearest, os.W_OK)


def is_published(path: Path) -> bool:
    """Whether ``path`` is among the published notebooks or figures, however it is spelt or linked."""
    kept = [folder for folder in (NOTEBOOKS, PUBLISHED) if folder.exists()]
    around = filter(Path.exists, [path.resolve(), *path.resolve().parents])
    return any(folder.samefile(other) for folder in around for other in kept)


def is_profiles_own(output: Path) -> bool:
    """Whether this is a ``runs/PROFILE``, which all the notebooks of a workspace share."""
    return output.parent.name == "runs" and output.name in PROFILES


def cache_beside(output: Path) -> Path:
    """The fold cache for an output folder. The profiles' own folders share one, and so do a sweep's."""
    if output == ROOT:
        return ROOT / "runs" / "cache"
    if is_profiles_own(output):
        return output.parent / "cache"
    return (output.parent if "=" in output.name else output) / ".cache"
