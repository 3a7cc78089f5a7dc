"""The subcommands and their options."""

import os
import shutil
import sysconfig
import textwrap
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

import afa_lib
from afa_lib.cli.benchmark import run_benchmark
from afa_lib.cli.classifying import classify, train
from afa_lib.cli.forecast import run_forecast
from afa_lib.cli.options import parameter_values
from afa_lib.cli.reference import reference
from afa_lib.cli.suggest import suggest

app = typer.Typer(
    help="Rerun two papers on learning when feature values cost money, or use their methods on your data.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

_PROGRAMS = sysconfig.get_path("scripts")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"afa {afa_lib.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


Out = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Write DIR/figures and DIR/notebooks, and nowhere else.")
]
Only = Annotated[list[str] | None, typer.Option(metavar="NAME ...", help="Notebooks, folders or outputs.")]
Seed = Annotated[int | None, typer.Option(metavar="S", help="Seeds all that is random; 0 by default.")]
NoCache = Annotated[bool, typer.Option("--no-cache", help="Compute every fold afresh, and keep none.")]
Jobs = Annotated[int | None, typer.Option(metavar="N", help="Worker processes; by default one a core.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace outputs even if they were edited.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run folds on this Dask cluster.")]


@app.command(context_settings={"allow_extra_args": True})
def reproduce(
    context: typer.Context,
    profile: Annotated[str, typer.Option(metavar="smoke|quick|paper", help="How much to run.")] = "quick",
    only: Only = None,
    out: Out = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    seed: Seed = None,
    no_cache: NoCache = False,
    overwrite: Overwrite = False,
    verify: Annotated[bool, typer.Option("--verify", help="End with `afa verify` of what was made.")] = False,
) -> None:
    """Run the notebooks, and make every table and figure."""
    from afa_lib.runner.batch import run_all
    from afa_lib.runner.jobs import plan_reproduction

    if context.args and not only:
        raise ValueError(f"unexpected {context.args[0]!r}: use --profile for a profile, --only for notebooks")
    settings = _settings(profile=profile, seed=seed, jobs=jobs, scheduler=scheduler, no_cache=no_cache)
    plans = plan_reproduction([*(only or []), *context.args], settings, out)
    if status := run_all([replace(plan, overwrite=overwrite) for plan in plans], side_by_side=jobs != 1):
        raise typer.Exit(status)
    if verify:
        from afa_lib.runner.verifying import verify_run

        made = [output for plan in plans for output in plan.notebook.outputs]
        counts = [verify_run(folder, made) for folder in {plan.output for plan in plans}]
        raise typer.Exit(any(count["differs"] for count in counts))


@app.command("verify")
def verify_folder(
    directory: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="As in --out; by default the latest run.")
    ] = None,
) -> None:
    """Compare a run with the published results. Exits with 1 if it failed or differs, or nothing agrees."""
    from afa_lib.runner.verifying import latest_run, verify_run

    count = verify_run(directory.expanduser().resolve() if directory else latest_run())
    raise typer.Exit(bool(count["differs"] or count["failed"] or not count["agrees"]))


class _TakingPairs(TyperCommand):
    """Reads `-p NAME VALUE` as `-p NAME=VALUE`: in typer, an option that repeats takes only one word."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        words: list[str] = []
        for word in args:
            if (
                len(words) > 1
                and words[-2] in ("-p", "--parameter", "--over", "--vary")
                and "=" not in words[-1]
            ):
                words[-1] += f"={word}"
            else:
                words.append(word)
        return super().parse_args(ctx, words)


@app.command(cls=_TakingPairs)
def run(
    notebook: Annotated[str, typer.Argument(help="A name from `afa list`, or the path of your own copy.")],
    parameters: Annotated[
        list[str] | None, typer.Option("-p", "--parameter", metavar="NAME VALUE", help="Set a parameter.")
    ] = None,
    over: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME V1,V2", help="Run once for each value, and join the tables. Repeatable."),
    ] = None,
    out: Out = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    no_cache: NoCache = False,
    overwrite: Overwrite = False,
) -> None:
    """Run one notebook, with parameters of your choice."""
    from afa_lib.runner.batch import run_all
    from afa_lib.runner.jobs import plan_run

    settings = _settings(jobs=jobs, scheduler=scheduler, no_cache=no_cache)
    if not over:
        plan = plan_run(notebook, parameter_values(parameters), settings, out)
        raise typer.Exit(run_all([replace(plan, overwrite=overwrite)]))
    from afa_lib.runner.sweeping import check_joined_tables, join_tables, plan_sweep

    if len(swept := parameter_values(over)) < len(over):
        raise ValueError("--over names a parameter twice; give its values together, as in --over alpha 2,5")
    plans = plan_sweep(notebook, swept, parameter_values(parameters), settings, out)
    plans = [replace(plan, overwrite=overwrite) for plan in plans]
    check_joined_tables(plans)
    if status := run_all(plans):
        raise typer.Exit(status)
    print(f"Joined {len(join_tables(plans, list(swept)))} tables in {out}")


@app.command("list")
def list_notebooks(
    name: Annotated[str | None, typer.Argument(help="What to describe in full.")] = None,
) -> None:
    """Show the notebooks, what each makes, and its parameters."""
    from afa_lib.runner.catalogue import bundled_notebooks, notebooks_named, published_parameters

    for notebook in notebooks_named(name, bundled_notebooks()) if name else bundled_notebooks():
        print(f"{notebook.name}: {notebook.title}")
        if notebook.outputs:
            print(_listed("makes", list(notebook.outputs)))
        parameters = published_parameters(notebook.name) or notebook.parameters
        defaults = {key: f"{key}={p.default!r}".replace(", ", ",") for key, p in parameters.items()}
        if name:
            for key, parameter in parameters.items():
                print(f"    {defaults[key]:<28}  {parameter.help}")
        else:
            print(_listed("takes", list(defaults.values())))


@app.command()
def init(
    directory: Annotated[Path, typer.Argument(metavar="DIR", help="Where the copy goes.")],
    solutions: Annotated[bool, typer.Option(help="Whether the exercises keep their solutions.")] = True,
) -> None:
    """Make a working copy of the notebooks and the assignment. A file that is there is never touched."""
    from afa_lib.runner.manifest import command_line

    _copy_notebooks(directory, solutions=solutions)
    afa = os.path.join(_PROGRAMS, "afa")  # which is not on the path after `make`
    on_path = os.path.dirname(shutil.which("afa") or "") == _PROGRAMS
    print(f"Start with: {command_line('afa' if on_path else afa, 'lab', str(directory))}")


@app.command(
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
    options_metavar="[DIR] [OPTIONS]",
)
def lab(context: typer.Context) -> None:
    """Open the working copy DIR (my-notebooks by default) in JupyterLab, after copying what it lacks.

    Options after DIR, such as --no-browser, go to JupyterLab.
    """
    from jupyterlab.labapp import main

    from afa_lib.runner.kernels import compile_in_background
    from afa_lib.runner.saved_panels import server_option

    named = context.args and not context.args[0].startswith("-")
    directory = Path(context.args.pop(0) if named else "my-notebooks")
    _copy_notebooks(directory, solutions=True)
    compile_in_background()  # while the reader is on the first page
    # JupyterLab's terminals and kernels must find `afa` and this Python.
    os.environ["PATH"] = os.pathsep.join([_PROGRAMS, *os.get_exec_path()])
    os.chdir(directory)
    with server_option() as saving_panels:
        main(["00_start_here.ipynb", saving_panels, *context.args])


app.command()(suggest)
app.command("forecast")(run_forecast)
app.command()(train)
app.command()(classify)
app.command("benchmark")(run_benchmark)
app.command(cls=_TakingPairs)(reference)


def _copy_notebooks(directory: Path, *, solutions: bool) -> None:
    from afa_lib.runner.working_copy import copy_notebooks

    copied, kept = copy_notebooks(directory, solutions=solutions)
    print(f"Copied {len(copied)} files to {directory}, and left {len(kept)} that were there as they are.")
    print("To get an original back, rename or delete your copy and run this command again.", flush=True)


def _settings(*, no_cache: bool, **options: Any) -> dict[str, Any]:
    """The notebook parameters that the given options stand for."""
    return {name: v for name, v in options.items() if v is not None} | ({"cache": False} if no_cache else {})


def _listed(heading: str, items: list[str]) -> str:
    line = f"    {heading}: {' '.join(items)}"
    return textwrap.fill(line, 110, subsequent_indent=" " * 11, break_long_words=False)
