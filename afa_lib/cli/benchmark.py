"""`afa benchmark`: the field of policies, with a researcher's own beside them."""

import io
import runpy
from pathlib import Path
from typing import Annotated, Any

import typer


def run_benchmark(
    policy: Annotated[
        list[str] | None, typer.Option(metavar="FILE.py:FUNCTION", help="Add your policy; may be repeated.")
    ] = None,
    split: Annotated[str, typer.Option(metavar="dev|test", help="Tune on dev; run test once.")] = "dev",
    profile: Annotated[str, typer.Option(metavar="smoke|quick|paper", help="How much to run.")] = "quick",
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="By default runs/PROFILE.")] = None,
    jobs: Annotated[int, typer.Option(metavar="N", help="Worker processes; by default one a core.")] = -1,
    scheduler: Annotated[str, typer.Option(metavar="ADDRESS", help="Run folds on this Dask cluster.")] = "",
    seed: Annotated[int, typer.Option(metavar="S", help="Seeds the folds, prices and policies.")] = 0,
    no_cache: Annotated[bool, typer.Option("--no-cache", help="Compute every fold afresh.")] = False,
) -> None:
    """Compare policies that buy cells, and learners, on real sets."""
    from afa_lib.companion.benchmark_results import plot_benchmark, readable_standings, smallest_sets
    from afa_lib.companion.style import set_style
    from afa_lib.experiments import cache
    from afa_lib.experiments.benchmark import BASELINES, benchmark
    from afa_lib.experiments.benchmark_statistics import standings
    from afa_lib.runner import places
    from afa_lib.runner.profiles import sizes_of
    from afa_lib.writing import inert, write_together

    if profile not in places.PROFILES:
        raise ValueError(f"profile must be smoke, quick or paper, not {profile!r}")
    size = sizes_of("beyond/8_benchmark", profile)
    sets = smallest_sets(split, size.sets)
    policies: dict[str, Any] = {name: name for name in size.policies or [*BASELINES, "recommended"]}
    for address in policy or []:
        name, function = _policy_at(address)
        policies[address if name in policies else name] = function
    folder = places.output_folder(out, Path.cwd(), profile)
    folder.mkdir(parents=True, exist_ok=True)  # now, and not after an hour's work
    cache.use_folder(places.cache_beside(folder))

    results = benchmark(
        policies, datasets=sets, runs=size.runs, seed=seed, jobs=jobs, scheduler=scheduler, cache=not no_cache
    )
    table, picture = standings(results), io.BytesIO()
    readable = readable_standings(table)
    set_style()
    plot_benchmark(results).savefig(picture, format="png", dpi=200, bbox_inches="tight")
    latex = readable.style.hide().format(escape="latex").format_index(escape="latex", axis=1).to_latex()
    files = {
        ".csv": table.map(inert).to_csv(index=False).encode(),
        ".tex": latex.encode(),
        ".png": picture.getvalue(),
        "_folds.csv": results.map(inert).to_csv(index=False).encode(),
    }
    write_together({folder / f"benchmark_{split}{ending}": content for ending, content in files.items()})
    print(f"The {split} split at the {profile} profile: {', '.join(sets)}.\n")
    print(readable.to_string(index=False))
    print(f"\nWrote benchmark_{split}.csv, .tex, .png and _folds.csv in {folder}")


def _policy_at(address: str) -> tuple[str, Any]:
    """The name and value of FILE.py:FUNCTION. Run as a script is, the file reaches workers by value."""
    file, _, name = address.rpartition(":")
    if not file.endswith(".py") or not name:
        raise ValueError(f"--policy takes FILE.py:FUNCTION, not {address!r}")
    try:
        names = runpy.run_path(file)
    except (Exception, SystemExit) as error:
        raise ValueError(f"{file} could not be run: {type(error).__name__}: {error}") from None
    if not callable(names.get(name)):
        raise ValueError(f"{file} defines no function {name!r}")
    return name, names[name]
