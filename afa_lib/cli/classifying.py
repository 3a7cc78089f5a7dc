"""`afa train` and `afa classify`: the classifier of a user's table, and its use on new cases."""

import io
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from afa_lib.cli import options
from afa_lib.cli.options import counted, notes_as_remarks, remark, what_was_read


@options.with_option_groups
def train(
    *,
    training: options.Training,
    output: Annotated[Path, options.output_file("The classifier's .json. A tree's .png goes beside it.")],
    budget: Annotated[
        float | None,
        options.amount("The most that one case's tests may cost. Without it, a case has them all."),
    ] = None,
    overwrite: options.Overwrite = False,
    reading: options.Reading,
) -> None:
    """Learn a classifier and, with a budget, which tests to run on a new case."""
    from afa_lib.beyond.own_table.assessment import assessed
    from afa_lib.kapoor import BoundedActiveClassifier
    from afa_lib.writing import Outputs

    outputs = Outputs("train", training.files, overwrite)
    outputs.check(output, (".json",))
    if budget is not None:
        outputs.check(output.with_suffix(".png"), (".png",))
    with notes_as_remarks():
        job = training.job(reading, budget)
        classifier, assessment = job.model().fit(job.data.X, job.data.y), assessed(job)
    files = {output: classifier.to_json().encode()}
    if isinstance(classifier, BoundedActiveClassifier):
        classifier.draw().savefig(picture := io.BytesIO(), format="png", dpi=150, bbox_inches="tight")
        files[output.with_suffix(".png")] = picture.getvalue()
    outputs.write(files)
    remark(what_was_read(job.data))
    typer.echo(f"{assessment}\n\n{classifier}")
    remark(f"Wrote {' and '.join(map(str, files))}")


@options.with_option_groups
def classify(
    *,
    classifier: Annotated[Path, Argument(help="What `afa train` saved.")],
    file: Annotated[
        Path, Argument(metavar="CASES", help="New cases, full or partly filled. It is only read.")
    ],
    target: Annotated[
        str | None, Option(metavar="COLUMN", help="The true classes, if not named as in training.")
    ] = None,
    output: Annotated[Path | None, options.output_file("Write the answers to a .csv, .tsv or .xlsx.")] = None,
    overwrite: options.Overwrite = False,
    reading: options.Reading,
) -> None:
    """Give each new case its class, or else the next test to run on it. Score those whose class is known."""
    from afa_lib.beyond.own_table.job import load_classifier
    from afa_lib.beyond.own_table.scoring import score_in_words
    from afa_lib.beyond.own_table.shopping_list import as_text, list_bytes
    from afa_lib.writing import Outputs

    outputs = Outputs("classify", [file, classifier], overwrite)
    if output:
        outputs.check(output, options.LIST_FORMATS)
    try:
        model = load_classifier(classifier.expanduser())
    except ValueError as error:
        raise ValueError(f"{classifier}: {error}") from None
    with notes_as_remarks():
        cases = reading.read(file, target=target, like=model)
        answers = model.progress(cases.X, cases.available)
        score = score_in_words(answers, cases.y, model.classes_)
    answers = answers.rename_axis("row").reset_index()
    if output:
        outputs.write({output: list_bytes(answers, output.suffix, sheet="answers")})
    else:
        typer.echo(as_text(answers))
    waiting = answers.next_test.value_counts()
    remark(f"{len(answers) - waiting.sum():,} of {counted(len(answers), 'case')} classified.")
    if len(waiting):
        tests = ", ".join(f"{test} ({number:,})" for test, number in waiting.items())
        remark(f"Next tests: {tests}. Fill them in, write ! where one cannot be done, and run this again.")
    if score:
        typer.echo(score, err=not output)  # standard output holds either the answers or the score
    if output:
        remark(f"Wrote {output}")
