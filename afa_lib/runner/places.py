"""Where a run writes. Only a job that publishes (see jobs.py) may write in the checkout's own folders."""

import os
from pathlib import Path

from afa_lib.resources import IN_CHECKOUT, NOTEBOOKS, PUBLISHED, ROOT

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


def name_of(notebook: Path) -> str:
    """What owns a notebook file's outputs: its path in a working copy or in notebooks/, else its stem."""
    path = notebook.resolve()
    top = next((f for f in path.parents if (f / "00_start_here.ipynb").is_file()), path.parent)
    return path.relative_to(top).with_suffix("").as_posix()


def output_folder(named: Path | str | None, start: Path, profile: str) -> Path:
    """Where a run that doesn't publish writes: the folder that the user named, else the profile's own."""
    folder = Path(named or workspace(start) / "runs" / profile).expanduser().resolve()
    # An installed `afa` may be standing in a checkout that is not its own.
    is_checkout = (folder / "afa_lib/runner").is_dir()
    if is_checkout or is_published(folder / "figures") or is_published(folder / "notebooks"):
        raise ValueError(
            f"writing to {folder} would alter the published results, which only an unchanged "
            "`afa reproduce --profile paper` may do; choose another folder"
        )
    return folder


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
