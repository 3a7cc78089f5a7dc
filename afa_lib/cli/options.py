"""What the commands for a user's table share: their options, each declared once, and their remarks."""

import inspect
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, is_dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

if TYPE_CHECKING:
    from afa_lib.beyond.own_table.job import Job
    from afa_lib.datasets.dataset import Dataset

LIST_FORMATS = (".csv", ".tsv", ".xlsx", ".txt", "")
SHOWN_COLUMNS = 20


def at_least_0(option: typer.CallbackParam, value: float | None) -> float | None:
    if value is not None and not value >= 0:
        raise ValueError(f"{option.opts[0]} must be at least 0, not {value}")
    return value


def amount(meaning: str) -> Any:
    return Option(help=meaning, callback=at_least_0)


def output_file(meaning: str) -> Any:
    return Option("--output", "-o", metavar="FILE", help=meaning)


def _several(what: str, meaning: str) -> Any:
    return Option(metavar=what, help=f"{meaning} Repeatable.")


Overwrite = Annotated[bool, Option("--overwrite", help="Let -o replace a file that may hold someone's work.")]
CaseBudget = Annotated[float | None, amount("Advise for the classifier of `afa train` with this --budget.")]


@dataclass(frozen=True)
class Reading:
    """The options of ``read_table`` that settle how a file is read."""

    id_column: Annotated[
        str | None,
        Option("--id-column", "--id", metavar="COLUMN", help="It names the cases; '' for row numbers."),
    ] = None
    ignore: Annotated[list[str] | None, _several("COLUMN", "A column to leave out.")] = None
    nominal: Annotated[list[str] | None, _several("COLUMN", "A column of categories, as written.")] = None
    numeric: Annotated[list[str] | None, _several("COLUMN", "A column of true measurements.")] = None
    unavailable: Annotated[list[str] | None, _several("TEXT", "Like '!': a value cannot be had.")] = None
    missing: Annotated[list[str] | None, _several("TEXT", "A code for a blank: -999, or chol=0.")] = None
    decimal: Annotated[str | None, Option(metavar="MARK", help="'.' or ',', to settle 1,234.")] = None
    dates: Annotated[str | None, Option(metavar="dmy|mdy", help="To settle 1/2/2024.")] = None
    sheet: Annotated[str | None, Option(metavar="NAME", help="The workbook's sheet.")] = None
    encoding: Annotated[str | None, Option(metavar="NAME", help="Try cp1250, if names look wrong.")] = None

    def read(self, file: Path, **more: Any) -> "Dataset":
        from afa_lib.own_data.reading import read_table

        return read_table(file, **more, **{k: v for k, v in asdict(self).items() if v not in (None, [])})


@dataclass(frozen=True)
class Training:
    """The table to learn from, the lists that go with it, and how to learn."""

    file: Annotated[Path, Argument(help="Your table: CSV, TSV, xlsx or ARFF. It is only read.")]
    target: Annotated[str, Option(metavar="COLUMN", help="The column that holds the class.")]
    costs: Annotated[
        Path | None, Option(metavar="FILE", help="A price for each feature. Without it, each costs 1.")
    ] = None
    penalties: Annotated[
        Path | None, Option(metavar="FILE", help="What mistakes cost: truth, answer, penalty. Others cost 1.")
    ] = None
    lookahead: Annotated[
        int | None, Option(metavar="N", help="Plan only N tests ahead, if a tree's search is too large.")
    ] = None
    seed: Annotated[int, amount("Seeds all that is random.")] = 0

    @property
    def files(self) -> list[Path | None]:
        return [self.file, self.costs, self.penalties]

    def job(self, reading: Reading, case_budget: float | None) -> "Job":
        from afa_lib.beyond.own_table.job import Job

        data = reading.read(self.file, target=self.target, costs=self.costs, penalties=self.penalties)
        return Job(data, case_budget=case_budget, lookahead=self.lookahead, seed=self.seed)


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer the fields of each parameter that is a dataclass, and give the command the dataclass."""
    own = inspect.signature(command).parameters
    groups: dict[str, Any] = {name: p.annotation for name, p in own.items() if is_dataclass(p.annotation)}
    shown = {
        name: inspect.signature(groups[name]).parameters if name in groups else {name: p}
        for name, p in own.items()
    }

    @wraps(command)
    def expanded(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group(**{field: given.pop(field) for field in shown[name]})
        command(**given)

    flat = [p.replace(kind=p.KEYWORD_ONLY) for parameters in shown.values() for p in parameters.values()]
    vars(expanded)["__signature__"] = inspect.Signature(flat)
    expanded.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return expanded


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
    return re.sub(f"`({'|'.join(asdict(Reading()))})`", lambda name: f"--{name[1].replace('_', '-')}", text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def what_was_read(data: "Dataset") -> str:
    """A sentence, and the table of columns. Of a wide file it shows the first few of each role and type."""
    from afa_lib.beyond.own_table.shopping_list import as_text

    columns = data.columns
    assert columns is not None
    places = columns.groupby(["role", "type"]).cumcount().rank(method="first")
    shown = columns[places <= SHOWN_COLUMNS]
    rows, features = counted(len(data.X), "row"), counted(data.X.shape[1], "feature")
    text = f"Read {rows} and {features}, with {counted(int(data.for_sale().sum()), 'blank cell')} to fill."
    if unlabelled := int(data.y.isna().sum()):
        text += f" Left out: {counted(unlabelled, 'row')} without a label."
    if len(shown) < len(columns):
        text += f" These are {len(shown)} of the {len(columns):,} columns."
    return f"{text}\n{as_text(shown.reset_index())}\n"


def parameter_values(pairs: list[str] | None) -> dict[str, str]:
    """The options ``-p NAME=VALUE`` as a dict."""
    given = {}
    for name, has_value, value in (pair.partition("=") for pair in pairs or []):
        if not has_value:
            raise ValueError(f"-p {name} needs a value")
        given[name] = value
    return given
