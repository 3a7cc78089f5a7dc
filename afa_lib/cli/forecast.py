"""`afa forecast`: what more money would add to a model of a user's table."""

from pathlib import Path
from typing import Annotated

import typer

from afa_lib.cli import options
from afa_lib.cli.options import notes_as_remarks, remark, what_was_read


@options.with_option_groups
def run_forecast(
    *,
    training: options.Training,
    budget: Annotated[float, options.amount("The further spend that you are thinking of.")],
    case_budget: options.CaseBudget = None,
    output: Annotated[
        Path | None, options.output_file("Write a report (.html), the picture (.png) or the table (.csv).")
    ] = None,
    overwrite: options.Overwrite = False,
    reading: options.Reading,
) -> None:
    """Forecast the gain from spending more on your table's blanks."""
    from afa_lib.beyond.own_table.forecasting import forecast_in_words, forecast_up_to
    from afa_lib.beyond.own_table.shopping_list import list_bytes
    from afa_lib.writing import Outputs

    outputs = Outputs("forecast", training.files, overwrite)
    if output:
        outputs.check(output, (".html", ".png", ".csv"))
    with notes_as_remarks():
        gains = forecast_up_to(job := training.job(reading, case_budget), budget)
    remark(what_was_read(job.data))
    typer.echo(forecast_in_words(gains, job))
    if not output:
        remark("For the picture and a report, add -o report.html.")
        return
    from afa_lib.beyond.own_table.forecast_report import plot_forecast, png_of, report_of

    if (suffix := output.suffix.lower()) == ".csv":
        content = list_bytes(gains)
    else:
        content = png_of(plot_forecast(gains, job)) if suffix == ".png" else report_of(gains, job).encode()
    outputs.write({output: content})
    remark(f"Wrote {output}")
