"""`afa run --over`: one notebook under many parameters, each run in a folder of its own."""

import gzip
import itertools
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd
import yaml

from afa_lib.experiments.sweeps import column_for
from afa_lib.runner import manifest, places
from afa_lib.runner.jobs import NotebookJob, plan_run
from afa_lib.runner.parameters import SHARED


def plan_sweep(
    word: str, over: dict[str, str], given: dict[str, Any], settings: dict[str, Any], out: Path | None
) -> list[NotebookJob]:
    """A job for each combination of ``over``, which is {name: "V1,V2"}. All are checked before any runs."""
    if out is None:
        raise ValueError("--over needs --out DIR, where each run gets a folder")
    places.output_folder(out, Path.cwd(), "quick")
    for name in over:
        if name in given:
            raise ValueError(f"{name} is both swept and set with -p")
        if name in SHARED and name not in ("seed", "profile"):
            raise ValueError(f"{name} changes no result, so it cannot be swept")
    jobs = []
    for values in itertools.product(*(_listed(name, text) for name, text in over.items())):
        chosen = dict(zip(over, values, strict=True))
        folder = ",".join(f"{name}={quote(_text(value), safe=' +')}" for name, value in chosen.items())
        jobs.append(plan_run(word, given | chosen, settings, out / folder))
    if len({str([job.values[name] for name in over]) for job in jobs}) < len(jobs):
        raise ValueError("--over names a value twice")
    return jobs


def check_joined_tables(jobs: list[NotebookJob]) -> None:
    """Refuse, before anything runs, to replace a table that no such sweep wrote."""
    for name in jobs[0].notebook.outputs:
        for path in jobs[0].output.parent.glob(f"{name}.csv*"):
            jobs[0].guard().check(path, [path.suffix])


def join_tables(jobs: list[NotebookJob], names: list[str]) -> list[Path]:
    """Write each table of these runs once more beside their folders, joined, with a column for each name."""
    tables: dict[str, list[pd.DataFrame]] = {}
    for job in jobs:
        folder = manifest.home_of(job.notebook.outputs, job.notebook.name, job.output) / "figures"
        for output, entry in manifest.read_manifest(folder).items():
            if entry["notebook"] == job.notebook.name:
                table = manifest.read_result(folder, output, allowed=entry["tweaked"])
                for position, name in enumerate(names):
                    value, column = job.values[name], column_for(name)
                    column += "_setting" * (column in table)
                    table.insert(position, column, _text(value) if isinstance(value, list | dict) else value)
                tables.setdefault(manifest.table_file(output, entry), []).append(table)
    files = {}
    for file, parts in tables.items():
        content = manifest.as_csv(pd.concat(parts, ignore_index=True))
        files[jobs[0].output.parent / file] = (
            gzip.compress(content, mtime=0) if file.endswith(".gz") else content
        )
    jobs[0].guard().write(files)
    return list(files)


def _listed(name: str, text: str) -> list[Any]:
    """The values in "2,5,10". One that is itself a list stands in brackets: "[iris,vote],[heart]"."""
    try:
        values = yaml.load(f"[{text}]", yaml.BaseLoader)
    except yaml.YAMLError:
        values = []
    if not values:
        raise ValueError(f"--over {name} needs values such as 2,5,10, not {text!r}")
    return values


def _text(value: Any) -> str:
    return "+".join(map(str, value)) if isinstance(value, list) else str(value)
