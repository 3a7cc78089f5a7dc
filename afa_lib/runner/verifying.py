"""Whether a run agrees with the published results. Both are tables, so the check is a join."""

import io
import zipfile
from collections.abc import Collection, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from afa_lib.resources import PUBLISHED, ROOT
from afa_lib.runner import manifest, places
from afa_lib.runner.provenance import git

_NO_KEYS = {"value", "folds_per_run"}


class Check(NamedTuple):
    """How many ``values`` of an output were compared, how many were ``different``, and a sentence on it."""

    sentence: str
    values: int = 0
    different: int = 0


def check_output(name: str, folder: Path, published: Path = PUBLISHED) -> Check:
    """Compare the output ``name`` of a figures folder with the published one, leaving timings out."""
    ours, theirs = manifest.read_manifest(folder)[name], manifest.read_manifest(published).get(name)
    if theirs is None:
        return Check("Not compared: no published output has this name.")
    file = manifest.table_file(name, ours)
    if not (folder / file).is_file():
        return Check(f"Not compared: {file} is missing.")
    if ours["tweaked"]:
        return Check(f"Not compared with the published run: you changed {', '.join(ours['tweaked'])}.")
    if ours["seed"] != theirs["seed"]:
        return Check(f"Not compared with the published run, which has the seed {theirs['seed']}.")
    if not (file.endswith(".gz") or ours.get("complete") or ours["profile"] == theirs["profile"]):
        return Check("Not compared: it comes from fewer folds or cases than the published table.")
    timings = [*ours["timings"], *theirs["timings"]]
    new, old = (
        manifest.from_csv(path.read_bytes()).drop(columns=timings, errors="ignore")
        for path in (folder / file, published / manifest.table_file(name, theirs))
    )
    return _check_folds(new, old) if file.endswith(".gz") and "value" in new else _check_table(new, old)


def _check_folds(new: pd.DataFrame, old: pd.DataFrame) -> Check:
    """Rows are joined on all that names them, so a shorter run is checked on the folds that it shares."""
    keys = [column for column in new if column not in _NO_KEYS]
    if set(keys) != set(old) - _NO_KEYS:
        return Check("Not compared: its columns are not the published ones.")
    kinds = {key: {new[key].dtype.kind, old[key].dtype.kind} for key in keys}
    types = {key: float if both <= set("iuf") else str for key, both in kinds.items() if both != {"i"}}
    pairs = new.astype(types).merge(old.astype(types), on=keys, suffixes=("", "_published"))
    if pairs.empty:
        return Check("Not compared: it shares no fold with the published run.")
    check = _check_table(pairs[["value"]], pairs["value_published"].to_frame("value"), pairs[keys])
    if check.different:
        return check
    fold = [column for column in ("repeat", "fold") if column in keys] or keys
    shared, every = (sorted(set(rows[fold].itertuples(index=False))) for rows in (pairs, old))
    which = f"the first {len(shared)} of" if shared == every[: len(shared)] else f"{len(shared)} of"
    folds = f"{len(shared)} folds equal" if len(shared) > 1 else "fold equals"
    sentence = f"Your {folds} {'' if shared == every else f'{which} '}the published {len(every)}"
    further = f"; {len(new) - len(pairs):,} more have no published twin" if len(new) > len(pairs) else ""
    return check._replace(sentence=f"{sentence} ({check.values:,} values{further}).")


def _check_table(new: pd.DataFrame, old: pd.DataFrame, names: pd.DataFrame | None = None) -> Check:
    """Cell by cell. ``names`` says what each row is, for the sentence on a difference."""
    if len(new) != len(old) or set(new) != set(old):
        shapes = f"{len(new)} rows of {', '.join(new)}; the published one has {len(old)} of {', '.join(old)}"
        return Check(f"DIFFERS: it has {shapes}.", new.size, max(new.size, 1))
    if new.empty:
        return Check("Not compared: it holds only timings.")
    gaps = pd.DataFrame({column: _gaps(new[column], old[column]) for column in new})
    if not (different := int((gaps > 0).sum().sum())):
        return Check(f"All {new.size:,} values equal the published ones.", new.size)
    column = gaps.max().idxmax()
    row = gaps[column].idxmax()
    place = f"row {row + 1}" if names is None else ", ".join(f"{k} {v}" for k, v in names.loc[row].items())
    largest = f"{column} is {new.at[row, column]} for the published {old.at[row, column]}, at {place}"
    return Check(f"DIFFERS in {different:,} of {new.size:,} values. Largest: {largest}.", new.size, different)


def _gaps(new: pd.Series, old: pd.Series) -> np.ndarray:
    """How far apart the cells are: 0 if they agree to nine digits, and infinite for unequal text."""
    if {new.dtype.kind, old.dtype.kind} - set("iuf"):
        return np.where(new.map(str) == old.map(str), 0, np.inf)
    close = np.isclose(new, old, rtol=1e-9, atol=1e-12, equal_nan=True)
    return np.where(close, 0, (new - old).abs().fillna(np.inf))


def verify_run(output: Path, only: Collection[str] | None = None) -> list[Check]:
    """Check each output of a run's folder, or ``only`` these, and print what was found."""
    with TemporaryDirectory(prefix="afa-") as scratch:
        published = _as_committed(Path(scratch)) if output == ROOT else PUBLISHED
        ours, theirs = manifest.read_manifest(output / "figures"), manifest.read_manifest(published)
        if not ours and only is None:
            raise ValueError(f"{output} holds no run: it has no figures/{manifest.MANIFEST}")
        print(f"Comparing {output} with the published results{', as committed' if output == ROOT else ''}")
        checks = {}
        for name in (name for name in ours if only is None or name in only):
            if name in theirs and ours[name]["notebook"] != theirs[name]["notebook"]:
                checks[name] = Check(f"Not compared: it was made by {ours[name]['notebook']}.")
            else:
                checks[name] = check_output(name, output / "figures", published)
            print(f"  {name}: {checks[name].sentence}")
    differing = [name for name, check in checks.items() if check.different]
    agreeing = [check.values for check in checks.values() if check.values and not check.different]
    rest = len(checks) - len(differing) - len(agreeing)
    print(
        f"{len(agreeing)} outputs agree, on {sum(agreeing):,} values; {len(differing)} differ; "
        f"{rest} could not be compared."
    )
    if differing:
        changes = dict.fromkeys(line for name in differing for line in _changes(ours[name], theirs[name]))
        print("\n".join(changes) or "The versions and the processor are those of the published run.")
    return list(checks.values())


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
    if not _has_published_again():
        raise ValueError("figures/ holds no run but the published one, or git cannot show an earlier one")
    zipfile.ZipFile(io.BytesIO(git("archive", "--format=zip", "-0", "HEAD", "figures"))).extractall(scratch)
    return scratch / "figures"


def _has_published_again() -> bool:
    return bool(git("diff", "--name-only", "HEAD", "--", f"figures/{manifest.MANIFEST}"))


def latest_run() -> Path:
    """The folder of this workspace that a run last wrote to."""
    home = places.workspace(Path.cwd())
    folders = [home / "runs" / profile for profile in places.PROFILES]
    folders += [ROOT] if home == ROOT and _has_published_again() else []
    found = [path for folder in folders if (path := folder / "figures" / manifest.MANIFEST).is_file()]
    if not found:
        raise ValueError(
            f"there is no run in {home / 'runs'}: make one with `afa reproduce`, or name its folder"
        )
    return max(found, key=lambda path: path.stat().st_mtime).parents[1]
