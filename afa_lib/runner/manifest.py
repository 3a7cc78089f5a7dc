"""An output folder's manifest.json: what made each result, on which machine, and each file's checksum."""

import gzip
import hashlib
import io
import itertools
import json
import re
import shlex
import sys
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock

from afa_lib.resources import PUBLISHED
from afa_lib.runner.catalogue import bundled_notebooks
from afa_lib.runner.places import PROFILES, is_profiles_own, notes_of
from afa_lib.runner.provenance import provenance
from afa_lib.writing import inert, write_together

if TYPE_CHECKING:
    import pandas as pd

MANIFEST = "manifest.json"


class UnusableResult(ValueError):
    """A result that is absent or not to be trusted. The text says why, and what to run."""


def read_manifest(folder: Path | str) -> dict[str, dict[str, Any]]:
    """Each listed output's entry, whose keys docs/running.md describes.

    A missing or damaged manifest lists nothing.
    """
    try:
        outputs = json.loads((Path(folder) / MANIFEST).read_bytes())["outputs"]
        return {name: e for name, e in outputs.items() if {"files", "tweaked", "profile"} <= set(e)}
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return {}


def home_of(names: Iterable[str], notebook: str, output: Path) -> Path:
    """Where ``notebook`` keeps these outputs: in ``output``, unless one's name is another notebook's there.

    In ``runs/PROFILE``, the published names are taken even before their own notebooks have run.
    """
    owners = read_manifest(output / "figures") | (read_manifest(PUBLISHED) if is_profiles_own(output) else {})
    taken = any(owners[name].get("notebook") != notebook for name in names if name in owners)
    return output / "copies" / notebook if taken else output


def check_untouched(folder: Path, names: Iterable[str]) -> None:
    """Refuse to replace a file of these outputs, unless it is as the manifest lists it."""
    listed = read_manifest(folder)
    for name, suffix in itertools.product(names, (".csv", ".csv.gz", ".png", ".pdf")):
        path, files = folder / f"{name}{suffix}", listed.get(name, {}).get("files", {})
        if path.is_file() and _checksum(path.read_bytes()) != files.get(path.name):
            raise ValueError(
                f"{path} is not as a run left it, and may hold someone's work; "
                "move it, or choose another folder for the outputs"
            )


def record(folder: Path, name: str, files: Mapping[str, bytes], entry: Mapping[str, Any]) -> None:
    """Write the files of the output ``name``, and list them: all of that, or nothing."""
    checksums = {file: _checksum(content) for file, content in files.items()}
    listed = {name: {**provenance(), **entry, "files": checksums}}
    write_outputs(folder, listed, {folder / file: content for file, content in files.items()})


def write_outputs(
    folder: Path,
    entries: Mapping[str, Any],
    files: Mapping[Path, bytes],
    *,
    all_of: str | None = None,
    overwrite: bool = False,
) -> None:
    """Write ``files`` together with a manifest that has ``entries``. Runs that do so at once take turns.

    If the entries are ``all_of`` a notebook's outputs, whatever else it once made is removed.
    """
    # Every account that may write here must be able to take the lock.
    with FileLock(notes_of(folder.parent) / "manifest.lock", mode=0o666):
        check_untouched(folder, [] if overwrite else entries)
        before = read_manifest(folder)
        outputs = {n: entry for n, entry in before.items() if not all_of or entry.get("notebook") != all_of}
        outputs |= entries
        text = json.dumps({"format": 1, "outputs": outputs}, indent=1, sort_keys=True, default=str)
        write_together({**files, **({folder / MANIFEST: f"{text}\n".encode()} if outputs != before else {})})
        old, new = ({file for e in listed.values() for file in e["files"]} for listed in (before, outputs))
        for file in old - new:
            (folder / Path(file).name).unlink(missing_ok=True)


def read_result(
    folder: Path | str, name: str, *, profile: str | None = None, allowed: Collection[str] = ()
) -> "pd.DataFrame":
    """The table ``name`` as its notebook wrote it (at ``profile``, if given), or :class:`UnusableResult`.

    Only the parameters in ``allowed`` may have been tweaked.
    """
    folder, entry = Path(folder), read_manifest(folder).get(name)
    file = table_file(name, entry)
    if entry is None:
        problem = "is not listed in the manifest"
    elif not (folder / file).is_file():
        problem = "is missing"
    elif _checksum(content := (folder / file).read_bytes()) != entry["files"].get(file):
        problem = "has changed since it was made (its checksum differs)"
    elif set(entry["tweaked"]) - set(allowed):
        changes = ", ".join(f"{parameter}={value!r}" for parameter, value in entry["tweaked"].items())
        problem = f"was made with tweaked parameters ({changes})"
    elif profile not in (None, entry["profile"]):
        problem = f"was made at the {entry['profile']} profile"
    else:
        return from_csv(content)
    raise UnusableResult(f"{file} {problem}; run `{command_for(folder, name, profile=profile)}`")


def table_file(name: str, entry: Mapping[str, Any] | None) -> str:
    """The file that holds an output's table. Only folds are compressed."""
    return f"{name}.csv.gz" if entry and f"{name}.csv.gz" in entry["files"] else f"{name}.csv"


def from_csv(content: bytes) -> "pd.DataFrame":
    """The table that :func:`as_csv` wrote, compressed or not."""
    import pandas as pd  # the command line uses this module, and starts faster without

    plain = io.BytesIO(gzip.decompress(content) if content.startswith(b"\x1f\x8b") else content)
    table = pd.read_csv(plain, keep_default_na=False, na_values=[""])
    texts = table.select_dtypes(exclude=["number", "bool"])
    return table.assign(**{c: texts[c].map(_as_written) for c in texts}).rename(columns=_as_written)


def as_csv(frame: "pd.DataFrame") -> bytes:
    """A table as :func:`read_result` expects it. Its row labels are kept, unless they only count the rows."""
    labelled = any(frame.index.names) or frame.index.dtype.kind not in "iu"
    safe = frame.apply(lambda c: c if c.dtype.kind in "iufb" else c.astype(object).map(inert).infer_objects())
    safe = safe.rename(index=inert, columns=inert).rename_axis(index=inert)
    return safe.to_csv(index=labelled, lineterminator="\n", float_format="%.12g").encode()


def command_for(folder: Path | str, name: str, *, profile: str | None = None) -> str:
    """The command that makes the output ``name`` in the figures folder ``folder``."""
    folder = Path(folder).resolve()
    listed = [entry["profile"] for entry in read_manifest(folder).values()]
    profile = profile or next(p for p in [folder.parent.name, *listed, "quick"] if p in PROFILES)
    maker = next((notebook.name for notebook in bundled_notebooks() if name in notebook.outputs), name)
    where = [] if folder == PUBLISHED else ["--out", str(folder.parent)]
    return command_line("afa", "reproduce", "--profile", profile, "--only", maker, *where)


def command_line(*words: str) -> str:
    """``words`` as they are typed into this system's shell."""
    if sys.platform != "win32":
        return shlex.join(words)
    return " ".join(word if re.fullmatch(r"[\w./:\\-]+", word) else f'"{word}"' for word in words)


def _as_written(cell: Any) -> Any:
    return cell[1:] if isinstance(cell, str) and inert(cell[1:]) == cell else cell


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
