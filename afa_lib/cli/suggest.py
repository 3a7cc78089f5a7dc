"""`afa suggest`: which blank cells of a user's table to fill in next."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from afa_lib.cli import options
from afa_lib.cli.options import amount, counted, notes_as_remarks, remark, what_was_read

if TYPE_CHECKING:
    import pandas as pd

    from afa_lib.beyond.own_table.job import Job
    from afa_lib.datasets.dataset import Dataset

DEFAULT_COUNT = 10


@options.with_option_groups
def suggest(
    *,
    training: options.Training,
    budget: Annotated[float | None, amount("The most that the list may cost.")] = None,
    count: Annotated[
        int | None, amount(f"The most cells to list: {DEFAULT_COUNT}, or all that --budget buys.")
    ] = None,
    case_budget: options.CaseBudget = None,
    policy: Annotated[
        str,
        Option(metavar="NAME", help="recommended, sampled_eu, expected_utility, cheapest_first or random."),
    ] = "recommended",
    model: Annotated[
        str | None,
        Option(
            metavar="partial_data|c45",
            help="The model to buy for. By default c45 only for the paper's policies.",
        ),
    ] = None,
    by_case: Annotated[bool, Option("--by-case", help="A line for each case, with all its tests.")] = False,
    output: Annotated[Path | None, options.output_file("Write the list to a .csv, .tsv or .xlsx.")] = None,
    overwrite: options.Overwrite = False,
    reading: options.Reading,
) -> None:
    """List the blank cells of your table that are most worth measuring next."""
    from afa_lib.beyond.own_table.shopping_list import as_text, cases_listed, list_bytes, totals
    from afa_lib.c45 import C45Classifier
    from afa_lib.writing import Outputs

    if model not in (None, "partial_data", "c45"):
        raise ValueError(f"--model must be partial_data or c45, not {model!r}")
    if model and case_budget is not None:
        raise ValueError("--case-budget buys for the bounded classifier, so leave --model out")
    outputs = Outputs("suggest", training.files, overwrite)
    if output:
        outputs.check(output, options.LIST_FORMATS)
    is_the_papers = policy != "recommended" and case_budget is None and not training.penalties
    learner = C45Classifier() if model == "c45" or (model is None and is_the_papers) else None
    if learner and training.penalties:
        raise ValueError("C4.5 takes no --penalties, so leave one of the two out")
    wanted = DEFAULT_COUNT if count is None and budget is None else count
    with notes_as_remarks():
        data = (job := training.job(reading, case_budget)).data
        picks = job.cells(budget=budget, n=wanted, policy=policy, learner=learner)

    remark(what_was_read(data))
    listed = cases_listed(picks, data.X.index) if by_case else picks
    if output:
        outputs.write({output: list_bytes(listed, output.suffix)})
    elif len(picks):
        typer.echo(as_text(listed))
    if picks.empty:
        remark(_why_nothing(job, budget, wanted))
    else:
        remark(as_text(totals(picks)), _remarks(picks, data, budget))
        remark("Fill them in, write ! where a value cannot be had, and run this again.")
    if output:
        remark(f"Wrote {output}")


def _why_nothing(job: "Job", budget: float | None, wanted: int | None) -> str:
    if not len(prices := job.table.prices[job.table.queries()]):
        usable = "" if job.case_budget is None else ", of a test within the case budget"
        return f"Nothing to suggest: no labelled row has a blank cell that can be had{usable}."
    if wanted != 0 and budget is not None:
        return f"Nothing fits the budget of {budget:.12g}: the cheapest cell costs {prices.min():.12g}."
    return "Nothing was asked for."


def _remarks(picks: "pd.DataFrame", data: "Dataset", budget: float | None) -> str:
    of_budget = "" if budget is None else f" of the budget of {budget:.12g}"
    remarks = [f"{counted(len(picks), 'cell')}, costing {math.fsum(picks.cost):.12g}{of_budget}."]
    if (picks.cost == 0).any():
        remarks.append("Free cells come first.")
    unseen = data.X.columns[data.X[data.y.notna()].isna().all()]
    if picks.feature.isin(unseen).any():
        remarks.append("A wholly blank column is sampled first, since nothing can be scored there yet.")
    if ties := int(picks.tie_break.sum()):
        remarks.append(f"tie_break marks the {ties:,} for which the scores gave no reason.")
    return " ".join(remarks)
