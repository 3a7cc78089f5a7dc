"""Where a run writes. Only a job that publishes (see jobs.py) may write in the checkout's own folders."""

import os
from pathlib import Path

from afa_lib.resources import IN_CHECKOUT, NOTEBOOKS, PUBLISHED, ROOT

PROFILES = ("smoke", "quick", "paper")

# Names the scratch folder through which a kernel hands its progress and outputs to the `afa` command.
HANDOVER_VARIABLE = "AFA_HANDOVER"


def workspace(start: Path) -> Path:
    """The folder that holds ``runs/``: the working copy around ``start``, else the checkout, else here."""
    start = start.resolve()
    for folder in [start, *start.parents]:
        if folder != NOTEBOOKS and (folder / "00_start_here.ipynb").is_file():
            return folder
    return ROOT if IN_CHECKOUT and os.access(ROOT, os.W_OK) else Path.cwd()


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


def cache_beside(output: Path) -> Path:
    """The fold cache for an output folder. The profiles' own folders share one, and so do a sweep's."""
    if output == ROOT:
        return ROOT / "runs" / "cache"
    if output.parent.name == "runs" and output.name in PROFILES:
        return output.parent / "cache"
    return (output.parent if "=" in output.name else output) / ".cache"
