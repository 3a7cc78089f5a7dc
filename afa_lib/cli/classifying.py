"""`afa train` and `afa classify`: a classifier with a budget for each case, and its use on new cases."""

import io
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from afa_lib.cli import options
from afa_lib.cli.options import counted, notes_as_remarks, read_as_asked, remark, what_was_read

_MAKER = "afa train"  # in the picture's metadata, which tells ours from a user's own file


def train(
    context: typer.Context,
    file: options.File,
    target: options.Target,
    budget: Annotated[float, Option(help="The most that the tests of one case may cost.")],
    output: Annotated[
        Path,
        Option("--output", "-o", metavar="FILE", help="The classifier's .json. Its .png goes beside it."),
    ],
    costs: options.Costs = None,
    lookahead: Annotated[
        int | None, Option(metavar="N", help="Plan only this many tests ahead, if the search is too large.")
    ] = None,
    seed: options.Seed = 0,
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
    """Learn which tests to run on a new case within a budget, and what to answer."""
    from afa_lib.experiments.assessment import assessed
    from afa_lib.kapoor import BoundedActiveClassifier
    from afa_lib.own_data.shopping_list import check_destination
    from afa_lib.writing import write_together

    check_destination(output, inputs=[file, costs], formats=(".json",))
    drawing, picture = output.expanduser().with_suffix(".png"), io.BytesIO()
    if drawing.exists() and not (drawing.is_file() and _MAKER.encode() in drawing.read_bytes()[:300]):
        raise ValueError(
            f"the tree's picture would replace {drawing}, which afa did not make; give -o another name"
        )
    with notes_as_remarks():
        data = read_as_asked(context)
        classifier = BoundedActiveClassifier(budget, costs=data.costs, lookahead=lookahead).fit(
            data.X, data.y
        )
        verdict = assessed(classifier, data, seed=seed)
    classifier.draw().savefig(
        picture, format="png", dpi=150, bbox_inches="tight", metadata={"Software": _MAKER}
    )
    write_together({output.expanduser(): classifier.to_json().encode(), drawing: picture.getvalue()})
    remark(what_was_read(data))
    typer.echo(f"{classifier}\n\n{verdict}")
    remark(f"Wrote {output} and {output.with_suffix('.png')}")


def classify(
    context: typer.Context,
    classifier: Annotated[Path, Argument(help="What `afa train` saved.")],
    file: Annotated[
        Path, Argument(metavar="CASES", help="New cases, full or partly filled. It is only read.")
    ],
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="Write the answers to a .csv, .tsv or .xlsx."),
    ] = None,
    id_column: options.IdColumn = None,
    ignore: options.Ignore = None,
    unavailable: options.Unavailable = None,
    missing: options.Missing = None,
    decimal: options.DecimalMark = None,
    dates: options.Dates = None,
    sheet: options.SheetName = None,
    encoding: options.Encoding = None,
) -> None:
    """Give each new case its class, or else the next test to run on it."""
    from afa_lib.kapoor import BoundedActiveClassifier
    from afa_lib.own_data.shopping_list import as_text, check_destination, write_list

    if output:
        check_destination(output, inputs=[file, classifier])
    try:
        model = BoundedActiveClassifier.load(classifier.expanduser())
    except ValueError as error:
        raise ValueError(f"{classifier}: {error}") from None
    with notes_as_remarks():
        cases = read_as_asked(context, like=model)
        answers = model.progress(cases.X, cases.available).rename_axis("row").reset_index()
    if output:
        write_list(answers, output, sheet="answers")
    else:
        typer.echo(as_text(answers))
    waiting = answers.next_test.value_counts()
    remark(f"{len(answers) - waiting.sum():,} of {counted(len(answers), 'case')} classified.")
    if len(waiting):
        tests = ", ".join(f"{test} ({number:,})" for test, number in waiting.items())
        remark(f"Next tests: {tests}. Fill them in, write ! where one cannot be done, and run this again.")
    if output:
        remark(f"Wrote {output}")
