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
    output: Annotated[
        Path | None, options.output_file("Write a report (.html), the picture (.png) or the table (.csv).")
    ] = None,
    overwrite: options.Overwrite = False,
    reading: options.Reading,
) -> None:
    """Forecast the gain from spending more on your table's blanks."""
    from afa_lib.beyond.forecasting import forecast, forecast_in_words, spends_up_to
    from afa_lib.own_data.shopping_list import list_bytes
    from afa_lib.writing import Outputs

    outputs, seed = Outputs("forecast", training.files, overwrite), training.seed
    if output:
        outputs.check(output, (".html", ".png", ".csv"))
    with notes_as_remarks():
        data = training.read(reading)
        spends = spends_up_to(budget, data)
        gains = forecast(data.X, data.y, spends, data.costs, available=data.available, random_state=seed)
    remark(what_was_read(data))
    typer.echo(forecast_in_words(gains, data))
    if not output:
        remark("For the picture and a report, add -o report.html.")
        return
    from afa_lib.companion.forecast_report import plot_forecast, png_of, report_of

    if (suffix := output.suffix.lower()) == ".csv":
        content = list_bytes(gains)
    else:
        content = png_of(plot_forecast(gains)) if suffix == ".png" else report_of(gains, data, seed).encode()
    outputs.write({output: content})
    remark(f"Wrote {output}")
