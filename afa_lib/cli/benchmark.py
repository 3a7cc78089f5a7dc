"""`afa benchmark`: the field of policies, with a researcher's own beside them."""

import io
import runpy
from pathlib import Path
from typing import Annotated, Any

import typer

# How many of a split's smallest sets, the folds at each kind of price, and the policies. None means all.
_SIZES = {"smoke": (1, 1, ["random", "recommended"]), "quick": (3, 1, None), "paper": (None, 2, None)}
_AGAINST_THE_FIRST = ["lead", "wins", "ties", "losses", "p_holm"]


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
    from afa_lib.beyond.benchmark.field import BASELINES, PRICE_SETTINGS, benchmark, smallest_sets
    from afa_lib.beyond.benchmark.standings import standings
    from afa_lib.companion.plots import plot_intervals
    from afa_lib.companion.style import in_points, label_of, set_style
    from afa_lib.experiments import cache
    from afa_lib.runner import places
    from afa_lib.writing import inert, write_together

    if profile not in _SIZES:
        raise ValueError(f"profile must be smoke, quick or paper, not {profile!r}")
    set_count, runs, field = _SIZES[profile]
    sets = smallest_sets(split, set_count)
    policies: dict[str, Any] = {name: name for name in field or [*BASELINES, "recommended"]}
    for address in policy or []:
        name, function = _policy_at(address)
        policies[address if name in policies else name] = function
    folder = places.output_folder(out, Path.cwd(), profile)
    folder.mkdir(parents=True, exist_ok=True)  # now, and not after an hour's work
    cache.use_folder(places.cache_beside(folder))

    results = benchmark(
        policies, datasets=sets, runs=runs, seed=seed, jobs=jobs, scheduler=scheduler, cache=not no_cache
    )
    table, picture = standings(results[results["setting"].isin(PRICE_SETTINGS)]), io.BytesIO()
    set_style()
    xlabel = f"Lead over {label_of(table['policy'][0])} with {table['learner'][0]}, in points of accuracy"
    figure = plot_intervals(table[1:], rows=["policy", "learner"], xlabel=xlabel)
    figure.savefig(picture, format="png", dpi=200, bbox_inches="tight")
    rivals = table[1:].astype(object).assign(lead=table.apply(in_points, axis=1))[_AGAINST_THE_FIRST]
    shown = table[["policy", "learner", "accuracy", "log_loss", "mean_rank"]].join(rivals).fillna("")
    styled = shown.style.hide().format(precision=3, escape="latex")
    latex = styled.format_index(escape="latex", axis=1).to_latex().replace("−", "$-$")
    files = {
        ".csv": table.map(inert).to_csv(index=False).encode(),
        ".tex": latex.encode(),
        ".png": picture.getvalue(),
        "_folds.csv": results.map(inert).to_csv(index=False).encode(),
    }
    write_together({folder / f"benchmark_{split}{ending}": content for ending, content in files.items()})
    print(f"The {split} split at the {profile} profile: {', '.join(sets)}.\n")
    print(shown.to_string(index=False, float_format="{:.3f}".format))
    print("\nThe lead, wins, ties and losses are those of each row against the first.")
    print(f"Wrote benchmark_{split}.csv, .tex, .png and _folds.csv in {folder}")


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
