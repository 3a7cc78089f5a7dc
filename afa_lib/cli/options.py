"""What the commands for a user's table share: their options for reading it, and their remarks."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

if TYPE_CHECKING:
    from afa_lib.datasets.dataset import Dataset

File = Annotated[Path, Argument(help="Your table: CSV, TSV, xlsx or ARFF. It is only read.")]
Target = Annotated[str, Option(metavar="COLUMN", help="The column that holds the class.")]
Costs = Annotated[
    Path | None, Option(metavar="FILE", help="A price for each feature. Without it, each costs 1.")
]
Seed = Annotated[int, Option(help="Seeds all that is random.")]
IdColumn = Annotated[
    str | None,
    Option(
        "--id-column", "--id", metavar="COLUMN", help="The column that names the rows; '' for row numbers."
    ),
]
Ignore = Annotated[list[str] | None, Option(metavar="COLUMN", help="A column to leave out. Repeatable.")]
Nominal = Annotated[
    list[str] | None, Option(metavar="COLUMN", help="A column of codes, not amounts. Repeatable.")
]
Unavailable = Annotated[
    list[str] | None,
    Option(metavar="TEXT", help="Marks a cell as impossible to get, as '!' does. Repeatable."),
]
Missing = Annotated[
    list[str] | None, Option(metavar="TEXT", help="A code for a blank, such as -999. Repeatable.")
]
DecimalMark = Annotated[str | None, Option(metavar="MARK", help="'.' or ',', to settle 1,234.")]
Dates = Annotated[str | None, Option(metavar="dmy|mdy", help="To settle 1/2/2024.")]
SheetName = Annotated[str | None, Option(metavar="NAME", help="The workbook's sheet.")]
Encoding = Annotated[str | None, Option(metavar="NAME", help="Such as cp1250, if names look wrong.")]

_READING = (
    "id_column",
    "ignore",
    "nominal",
    "unavailable",
    "missing",
    "decimal",
    "dates",
    "sheet",
    "encoding",
)


def remark(*lines: str) -> None:
    """For the person, on standard error, so that a script can parse what goes to standard output."""
    for line in lines:
        typer.echo(line, err=True)


@contextmanager
def notes_as_remarks() -> Iterator[None]:
    """The library's notes and errors, with its options spelled as flags."""
    from afa_lib.datasets.cells import FileNote

    with warnings.catch_warnings(record=True) as notes:
        warnings.simplefilter("always", FileNote)
        try:
            yield
        except ValueError as error:
            raise ValueError(_with_flags(error)) from None
    remark(*dict.fromkeys(_with_flags(note.message) for note in notes))


def _with_flags(message: object) -> str:
    text = str(message).replace("lookahead=", "--lookahead ")
    for option in _READING:
        text = text.replace(f"`{option}`", f"--{option}")
    return text


def read_as_asked(context: typer.Context, like: Any = None) -> "Dataset":
    """Check the command's numbers and its destination, and then read its table."""
    from afa_lib.own_data.reading import read_table

    given = context.params
    for name in ("budget", "count", "seed"):
        if given.get(name) is not None and not given[name] >= 0:
            raise ValueError(f"--{name} must be at least 0, not {given[name]}")
    options = {name: given[name] for name in _READING if given.get(name) not in (None, (), [])}
    return read_table(given["file"], given.get("target"), given.get("costs"), like=like, **options)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def what_was_read(data: "Dataset") -> str:
    from afa_lib.datasets.cells import listed

    numeric = data.X.select_dtypes("number").dropna(axis="columns", how="all").shape[1]
    rows, features = counted(len(data.X), "row"), counted(data.X.shape[1], "feature")
    blanks = counted(int(data.for_sale().sum()), "blank cell")
    classes = listed(data.y.dropna().unique().tolist())
    text = (
        f"Read {rows} and {features} ({numeric} numeric), with {blanks} to fill.\nThe classes are {classes}."
    )
    if unlabelled := int(data.y.isna().sum()):
        text += f" Left out: {counted(unlabelled, 'row')} without a label."
    if data.X.index.name == "row":
        return text + " Rows are numbered as in the file."
    return text + f" Rows are named by {data.X.index.name!r}."


def parameter_values(pairs: list[str] | None) -> dict[str, str]:
    """The options ``-p NAME=VALUE`` as a dict."""
    given = {}
    for name, has_value, value in (pair.partition("=") for pair in pairs or []):
        if not has_value:
            raise ValueError(f"-p {name} needs a value")
        given[name] = value
    return given
