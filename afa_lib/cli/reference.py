"""`afa reference`: what a student of the replication assignment should have found."""

import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from afa_lib.cli.options import parameter_values

if TYPE_CHECKING:
    import pandas as pd

_BASELINES = ("random", "round_robin")  # failing these, the first
_NAMES = ["experiment", "dataset", "choice", "policy"]
_COLUMNS = [*_NAMES, "baseline", "run", "lead", "low", "high", "p", "folds"]


def reference(
    notebook: Annotated[str, typer.Argument(help="The claim's notebook, such as kapoor/4a_figure1.")],
    seed: Annotated[int, typer.Option(metavar="S", help="The student's seed.")],
    variation: Annotated[
        list[str] | None, typer.Option("--vary", metavar="NAME VALUE", help="The student's variation.")
    ] = None,
    parameters: Annotated[
        list[str] | None,
        typer.Option("-p", "--parameter", metavar="NAME VALUE", help="Set for both runs, such as repeats."),
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="By default runs/reference/SEED.")] = None,
) -> None:
    """Run a notebook with a seed, without and with a variation, and print each policy's lead in both."""
    import pandas as pd

    from afa_lib.runner.batch import run_all
    from afa_lib.runner.jobs import plan_run
    from afa_lib.runner.manifest import read_result
    from afa_lib.runner.places import workspace
    from afa_lib.writing import inert, write_whole

    out = out or workspace(Path.cwd()) / "runs" / "reference" / str(seed)
    shared: dict[str, Any] = parameter_values(parameters) | {"seed": seed}
    runs = {"replication": shared} | (
        {"variation": shared | parameter_values(variation)} if variation else {}
    )
    plans = {name: plan_run(notebook, values, {}, out / name) for name, values in runs.items()}
    tables = [name for name in plans["replication"].notebook.outputs if name.endswith("_folds")]
    if not tables:
        raise ValueError(
            f"{notebook} compares no policies over folds; name a notebook such as kapoor/4a_figure1"
        )
    found = []
    for name, plan in plans.items():
        with redirect_stdout(sys.stderr):
            if status := run_all([plan]):
                raise typer.Exit(status)
        for table in tables:
            for leads in _leads(read_result(plan.output / "figures", table, allowed=plan.values)):
                found.append(leads.assign(run=name, experiment=table.removesuffix("_folds")))
    result = pd.concat(found)[_COLUMNS].sort_values(_NAMES, kind="stable")
    write_whole(out / "reference.csv", result.map(inert).to_csv(index=False, float_format="%.6g").encode())
    print(result.to_string(index=False, float_format="{:+.2f}".format, formatters={"p": "{:.2g}".format}))
    print(
        "\nA lead is in points, and a positive one is good. low and high are its corrected 95% interval; "
        f"p is from the ordinary paired t-test. The table is in {out / 'reference.csv'}, with the runs.",
        file=sys.stderr,
    )


def _leads(folds: "pd.DataFrame") -> Iterator["pd.DataFrame"]:
    """Any leads over the baseline, with the conditions, which differ between notebooks, in one column."""
    from afa_lib.experiments.statistics import conditions_of, leads

    # One policy under several settings, such as each α, is compared with the first of them.
    between = next((c for c in ["policy", *conditions_of(folds)[::-1]] if folds[c].nunique() > 1), None)
    if between is None:
        return
    conditions = [name for name in conditions_of(folds) if name != between]
    rivals = folds[between].unique().tolist()
    table = leads(folds, next((name for name in _BASELINES if name in rivals), rivals[0]), between=between)
    if between != "policy":
        table["policy"], table["baseline"] = (
            f"{between} = " + table[c].astype(str) for c in (between, "baseline")
        )
    choices = [", ".join(f"{name} = {row[name]}" for name in conditions) for _, row in table.iterrows()]
    yield table.assign(choice=choices)
