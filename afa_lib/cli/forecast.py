"""`afa forecast`: what more money would add to a model of a user's table."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from afa_lib.cli import options
from afa_lib.cli.options import notes_as_remarks, read_as_asked, remark, what_was_read


def run_forecast(
    context: typer.Context,
    file: options.File,
    target: options.Target,
    budget: Annotated[float, Option(help="The further spend that you are thinking of.")],
    costs: options.Costs = None,
    seed: options.Seed = 0,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Write a report (.html), the picture (.png) or the table (.csv).",
        ),
    ] = None,
    id_column: options.IdColumn = None,
    ignore: options.Ignore = None,
    nominal: options.Nominal = None,
    unavailable: options.Unavailable = None,
    missing: options.Missing = None,
    decimal: options.DecimalMark = None,
    dates: options.Dates = None,
    sheet: options.SheetName = None,
    encoding: options.Encoding = None,
) -> None:
    """Forecast the gain in accuracy from spending more on your table's blanks."""
    from afa_lib.beyond.forecasting import forecast, forecast_in_words, spends_up_to
    from afa_lib.own_data.shopping_list import check_destination, write_list
    from afa_lib.writing import write_whole

    if output:
        check_destination(output, inputs=[file, costs], formats=(".html", ".png", ".csv"))
    with notes_as_remarks():
        data = read_as_asked(context)
        spends = spends_up_to(budget, data)
        gains = forecast(data.X, data.y, spends, data.costs, available=data.available, random_state=seed)
    remark(what_was_read(data))
    typer.echo(forecast_in_words(gains, data))
    if not output:
        remark("For the picture and a report, add -o report.html.")
        return
    from afa_lib.companion.forecast_report import plot_forecast, png_of, report_of

    if (suffix := output.suffix.lower()) == ".csv":
        write_list(gains, output)
    else:
        content = png_of(plot_forecast(gains)) if suffix == ".png" else report_of(gains, data, seed).encode()
        write_whole(output.expanduser(), content)
    remark(f"Wrote {output}")
