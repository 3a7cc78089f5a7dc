"""Whether a run agrees with the published results. Both are tables, so the check is a join."""

import io
import os
import zipfile
from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from afa_lib.resources import PUBLISHED, ROOT
from afa_lib.runner import manifest, places
from afa_lib.runner.provenance import git

_NO_KEYS = {"value", "folds_per_run"}
_NAMES = ("policy", "baseline", "dataset")  # a run may lack some of these, and the rest still be compared
_MOST_NAMED = 6


class Check(NamedTuple):
    """An output "agrees" on so many ``values``, or "differs", or is "changed" along with its notebook."""

    outcome: Literal["agrees", "differs", "changed", "not compared", "failed"]
    sentence: str
    values: int = 0
    lacking: str = ""

    def __str__(self) -> str:
        return f"{self.sentence} This run lacks {self.lacking}." if self.lacking else self.sentence


def _not_compared(reason: str) -> Check:
    return Check("not compared", f"Not compared: {reason}.")


def check_output(name: str, folder: Path, published: Path = PUBLISHED) -> Check:
    """Compare the output ``name`` of a figures folder with the published one, leaving timings out."""
    ours, theirs = manifest.read_manifest(folder)[name], manifest.read_manifest(published).get(name, {})
    file = manifest.table_file(name, ours)
    if reason := _obstacle(ours, theirs, folder / file):
        return _not_compared(reason)
    timings = [*ours["timings"], *theirs["timings"]]
    new, old = (
        manifest.from_csv(path.read_bytes()).drop(columns=timings, errors="ignore")
        for path in (folder / file, published / manifest.table_file(name, theirs))
    )
    if borrowed := ours.get("borrowed"):
        new, old = (rows[~rows["policy"].isin(borrowed)] for rows in (new, old))
    if new.empty:
        return _not_compared("it holds only timings, or rows that were read from the published results")
    lacking = []
    for column in (column for column in _NAMES if column in new and column in old):
        lacking += list(old[column][~old[column].isin(new[column])].unique())
        old = old[old[column].isin(new[column])]
    check = _check_folds(new, old) if file.endswith(".gz") and "value" in new else _check_table(new, old)
    if check.outcome == "differs":
        is_unchanged = "code" in ours and ours["code"] == theirs.get("code")
        opening = "DIFFERS" if is_unchanged else "Other results, as changed code would give"
        check = Check("differs" if is_unchanged else "changed", f"{opening}: {check.sentence}")
    return check._replace(lacking=", ".join(map(str, lacking)))


def _obstacle(ours: Mapping[str, Any], theirs: Mapping[str, Any], file: Path) -> str:
    """Why these two entries of a manifest cannot be compared, if they cannot."""
    if not theirs:
        return "no published output has this name"
    if ours == theirs:
        return "it is the published output itself, and was not made again"
    if not file.is_file():
        return f"{file.name} is missing"
    if ours["tweaked"]:
        return f"you changed {', '.join(ours['tweaked'])}"
    if ours["seed"] != theirs["seed"]:
        return f"the published run has the seed {theirs['seed']}"
    if not (file.suffix == ".gz" or ours.get("complete") or ours["profile"] == theirs["profile"]):
        return "it comes from fewer folds or cases than the published table"
    return ""


def _check_folds(new: pd.DataFrame, old: pd.DataFrame) -> Check:
    """Rows are joined on all that names them. A shorter run agrees if each of its rows has an equal twin."""
    keys = [column for column in new if column not in _NO_KEYS]
    if set(keys) != set(old) - _NO_KEYS:
        return _not_compared("its columns are not the published ones")
    kinds = {key: {new[key].dtype.kind, old[key].dtype.kind} for key in keys}
    types = {key: float if both <= set("iuf") else str for key, both in kinds.items() if both != {"i"}}
    pairs = new.astype(types).merge(old.astype(types), on=keys, suffixes=("", "_published"))
    check = _check_table(pairs[["value"]], pairs["value_published"].to_frame("value"), pairs[keys])
    if check.outcome == "differs":
        return check
    if len(pairs) < len(new):
        return _not_compared(f"{len(new) - len(pairs):,} of its {len(new):,} values have no published twin")
    fold = [column for column in ("repeat", "fold") if column in keys] or keys
    shared, every = (sorted(set(rows[fold].itertuples(index=False))) for rows in (pairs, old))
    # The published total goes unsaid, since the grids keep only the first of their runs.
    which = f"the first {len(shared)}" if shared == every[: len(shared)] else len(shared)
    folds = f"{len(shared)} folds equal {which}" if len(shared) > 1 else "fold equals that"
    return check._replace(sentence=f"Your {folds} of the published run ({check.values:,} values).")


def _check_table(new: pd.DataFrame, old: pd.DataFrame, names: pd.DataFrame | None = None) -> Check:
    """Cell by cell. ``names`` says what each row is, for the sentence on a difference."""
    if len(new) != len(old) or set(new) != set(old):
        shapes = f"{len(new)} rows of {', '.join(new)}; the published one has {len(old)} of {', '.join(old)}"
        return Check("differs", f"it has {shapes}.")
    new, old = new.reset_index(drop=True), old.reset_index(drop=True)
    gaps = pd.DataFrame({column: _gaps(new[column], old[column]) for column in new})
    if not (unequal := int((gaps > 0).sum().sum())):
        return Check("agrees", f"All {new.size:,} values equal the published ones.", new.size)
    column = gaps.max().idxmax()
    row = gaps[column].idxmax()
    place = f"row {row + 1}" if names is None else ", ".join(f"{k} {v}" for k, v in names.loc[row].items())
    largest = f"{column} is {new.at[row, column]} for the published {old.at[row, column]}, at {place}"
    return Check(
        "differs", f"{unequal:,} of {new.size:,} values are not the published ones. Most: {largest}."
    )


def _gaps(new: pd.Series, old: pd.Series) -> np.ndarray:
    """How far apart the cells are: 0 if they agree to nine digits, and infinite for unequal text."""
    if {new.dtype.kind, old.dtype.kind} - set("iuf"):
        return np.where(new.map(str) == old.map(str), 0, np.inf)
    close = np.isclose(new, old, rtol=1e-9, atol=1e-12, equal_nan=True)
    return np.where(close, 0, (new - old).abs().fillna(np.inf))


def verify_run(output: Path, just_made: Collection[str] | None = None) -> Counter[str]:
    """Check each output of a run's folder, print what was found, and count the outcomes.

    After `afa reproduce`, only the outputs ``just_made`` are checked, and only a few lines are printed.
    """
    with TemporaryDirectory(prefix="afa-") as scratch:
        published = _as_committed(Path(scratch)) if output == ROOT else PUBLISHED
        ours, theirs = manifest.read_manifest(output / "figures"), manifest.read_manifest(published)
        checks = _failures(output, theirs) if just_made is None else {}
        if not (ours or checks) and just_made is None:
            raise ValueError(f"{output} holds no run: it has no figures/{manifest.MANIFEST}")
        for name in (name for name in ours if just_made is None or name in just_made):
            maker = ours[name]["notebook"]
            if name in theirs and maker != theirs[name]["notebook"]:
                checks[name] = _not_compared(f"it was made by {maker}")
            elif f"{maker}.ipynb" in checks:
                checks[name] = _not_compared("it is left from a run before the one that failed")
            else:
                checks[name] = check_output(name, output / "figures", published)
    print(f"Comparing {output} with the published results{', as committed' if output == ROOT else ''}")
    shown = list(checks)
    if just_made is not None:  # a short run lacks sets by design
        shown = [name for name, check in checks.items() if check.outcome == "differs"][:_MOST_NAMED]
        shown += [name for name in checks if checks[name].lacking and ours[name]["profile"] == "paper"]
    for name in dict.fromkeys(shown):
        print(f"  {name}: {checks[name]}")
    makers = {ours[name]["notebook"] for name in checks if name in ours}
    if unmade := [name for name in theirs if theirs[name]["notebook"] in makers and name not in ours]:
        print(f"  Published by these notebooks, but not made here: {', '.join(unmade)}")
    count = Counter[str](check.outcome for check in checks.values())
    changed = f"{count['changed']} have other results from changed code; " if count["changed"] else ""
    print(
        f"{count['agrees']} outputs agree, on {sum(check.values for check in checks.values()):,} values; "
        f"{count['differs']} differ; {changed}{count['not compared']} could not be compared."
        + " `afa verify` has a line for each."
        * (just_made is not None)
    )
    if differing := [name for name, check in checks.items() if check.outcome == "differs"]:
        changes = dict.fromkeys(line for name in differing for line in _changes(ours[name], theirs[name]))
        print("\n".join(changes) or "The versions and the processor are those of the published run.")
    if output == ROOT and (differing or changed):
        print(
            "The new results are all in place. Commit them, or undo it with `git restore figures notebooks`."
        )
    return count


def _failures(output: Path, published: Mapping[str, Any]) -> dict[str, Check]:
    """The notebooks behind published results whose latest run here did not end well."""
    notebooks = sorted({entry["notebook"] for entry in published.values()})
    reasons = {name: places.read_note(output, name, "failed").partition("\n")[0] for name in notebooks}
    return {
        f"{n}.ipynb": Check("failed", f"Its latest run failed: {why}") for n, why in reasons.items() if why
    }


def _changes(ours: Mapping[str, Any], theirs: Mapping[str, Any]) -> list[str]:
    new, old = (
        {key: entry.get(key) for key in ("version", "commit", "modified")}
        | {key: entry["environment"][key] for key in ("python", "system", "processor")}
        | entry["environment"]["packages"]
        for entry in (ours, theirs)
    )
    return [f"  {k}: {new[k]} here, {old.get(k)} when published" for k in new if new[k] != old.get(k)]


def _as_committed(scratch: Path) -> Path:
    """A run that publishes has replaced figures/, so the results to compare it with are git's."""
    if archive := git("archive", "--format=zip", "-0", "HEAD", "figures"):
        zipfile.ZipFile(io.BytesIO(archive)).extractall(scratch)
    return scratch / "figures"


def latest_run() -> Path:
    """The folder of this workspace that a run last wrote to, or failed in."""
    runs, listing = places.runs_folder(Path.cwd()), f"figures/{manifest.MANIFEST}"
    has_published = runs.parent == ROOT and git("diff", "--name-only", "HEAD", "--", listing)
    folders = ([ROOT] if has_published else []) + [runs / profile for profile in places.PROFILES]
    traces = {path: f for f in folders for path in f.glob(listing)}
    for folder in reversed(folders):  # publishing keeps its notes in runs/paper
        traces |= {note: folder for note in places.notes_of(folder).rglob("*.failed") if note.stat().st_size}
    if not traces:
        raise ValueError(f"there is no run in {runs}: make one with `afa reproduce`, or name its folder")
    return traces[max(traces, key=os.path.getmtime)]
