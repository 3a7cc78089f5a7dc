"""A user's own table and price list, as people save them, read into a :class:`Dataset`."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from afa_lib.datasets.cells import decimal_mark, listed, name_key, note, resolve, spelling_key, text_of
from afa_lib.datasets.dataset import Dataset
from afa_lib.datasets.encoding import Schema
from afa_lib.datasets.habits import PLAIN, Habits, with_habits
from afa_lib.datasets.prices import feature_prices
from afa_lib.datasets.times import DATE
from afa_lib.own_data.columns import Column
from afa_lib.own_data.grids import read_grids
from afa_lib.own_data.layout import find_column, find_table
from afa_lib.own_data.price_lists import find_prices

MAX_CLASSES = 100
MAX_CATEGORIES = 1_000

_ID_HEADING = re.compile(r"(?i:(.*[\W_])?id|id[\W_].*|unnamed: 0|)|.*[a-z](ID|Id)")
_ROW_HEADING = re.compile(
    r"#|no|nr|row|index|mrn|name|(patient|subject|case|sample|record)( (no|nr|number))?"
)


def read_table(
    path: str | Path,
    target: str | None = None,
    costs: Any = None,
    *,
    like: Any = None,
    id_column: str | None = None,
    ignore: str | Iterable[str] = (),
    nominal: str | Iterable[str] = (),
    unavailable: str | Iterable[str] = "!",
    missing: str | float | Iterable[str | float] = (),
    decimal: str | None = None,
    dates: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Dataset:
    """Read a CSV, TSV, xlsx or ARFF file whose ``target`` column holds the class; None if it has none.

    Rows are labelled by their id, or else by the sheet's row number. What the reader had to decide is
    reported as warnings, and what it cannot decide as a one-line ``ValueError``.

    costs: a price list's path, a mapping by column name, or None for a price of 1 throughout.
    like: a fitted model. The file holds new cases, and is read as that model's training table was.
    id_column: the column that names the rows. None looks for one; "" keeps to row numbers.
    ignore: columns to leave out.
    nominal: columns whose values are categories, exactly as written, even if they look like numbers.
    unavailable: what is written in a cell that is impossible to get, besides "!".
    missing: codes for a blank, such as -999 or "UNK".
    decimal: "." or ",", for numbers such as 1,234 when nothing else in the file tells.
    dates: "dmy" or "mdy", for dates such as 1/2/2024 when nothing else in their column tells.
    sheet, encoding: a workbook's sheet and the text files' encoding, where the guess is wrong.

    Returns a ``Dataset``. docs/own-data.md has the rules. Example: ``read_table("patients.csv", "disease")``
    """
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', not {decimal!r}")
    if dates not in (None, "dmy", "mdy"):
        raise ValueError(f"dates must be 'dmy' or 'mdy', not {dates!r}")
    trained: Schema | None = getattr(like, "schema_", None)
    if like is not None and trained is None:
        raise ValueError(
            f"like must be one of afa_lib's classifiers, already fitted, not {type(like).__name__}"
        )
    codes = Habits(missing=_keys(missing), unavailable=tuple(key for key in _keys(unavailable) if key != "!"))
    known = {} if trained is None else {name: trained.habits.get(name, PLAIN) for name in trained.columns}
    marks = {"!", *(key for own in [codes, *known.values()] for key in own.missing + own.unavailable)}
    with _errors_naming(path):
        target = None if target is None else str(target)
        names = list(map(str, known)) if target is None else [target]
        grids = read_grids(path, names=names, marks=marks, sheet=sheet, encoding=encoding)
        table = find_table(grids, target, names, marks)
        columns = {
            name: Column(name, cells, table.row_numbers, codes, table.grid.domains.get(name))
            for name, cells in table.columns.items()
        }
        exact = {find_column(name, columns, "nominal") for name in _several(nominal)}
        ignored = {find_column(name, columns, "such") for name in _several(ignore)}
        labels = None if target is None else columns.pop(find_column(target, columns, "target"))
        y = (
            _classes(labels, exact=labels.name in exact, to_learn=not known)
            if labels
            else [None] * len(table.row_numbers)
        )
        used = {name_key(str(name)) for name in known}
        undecided = [
            c for name, c in columns.items() if name not in ignored | exact and name_key(name) not in used
        ]
        ids = columns[find_column(id_column, columns, "id")] if id_column else None
        if id_column is None:
            ids = next(
                (
                    c
                    for c in undecided
                    if _names_rows(c, next(iter(columns.values()) if known else iter(undecided)), bool(known))
                ),
                None,
            )
        index = pd.Index(table.row_numbers, name="row") if ids is None else _row_names(ids)
        if trained is None:
            features = {
                name: column
                for name, column in columns.items()
                if column is not ids and name not in ignored and (name in exact or _is_feature(column))
            }
        else:
            features = _trained_columns(
                known, {n: c for n, c in columns.items() if n not in ignored}, table.row_numbers, ids
            )
        if not features:
            raise ValueError("there is no feature column beside the target")
        options = {"": decimal, DATE: dates}
        values, habits = _values(features, exact, options, table.grid.decimal, trained)
        X = with_habits(pd.DataFrame(values, index=index), habits)
    prices = read_prices(
        costs, list(X.columns), decimal, encoding, optional=[n for n in habits if habits[n].kind]
    )
    X, available = X[prices.index.tolist()], None
    if any(features[name].marked for name in X):
        available = pd.DataFrame(
            {n: [cell not in features[n].marked for cell in features[n].cells] for n in X}, index
        )
    return Dataset(X, pd.Series(y, index, name=labels and labels.name), prices, Path(path).stem, available)


def _keys(codes: Any) -> tuple[str, ...]:
    return tuple(sorted({spelling_key(code) for code in _several(codes)}))


def _trained_columns(
    known: Mapping[Any, Habits], columns: dict[str, Column], rows: list[int], ids: Column | None
) -> dict[Any, Column]:
    """A column for each of a model's features, with its habits. One that the file lacks is blank."""
    by_key, found = {name_key(name): column for name, column in columns.items()}, {}
    absent = [name for name in known if name_key(str(name)) not in by_key]
    if len(absent) == len(known) and (ids is None or len(columns) > 1):
        raise ValueError(
            f"none of the model's columns is here: it needs {listed(known)}, not {listed(columns)}"
        )
    if absent:
        note(f"The file has no column {listed(absent)}, so those tests count as not done.")
    for name, habits in known.items():
        column = by_key.get(name_key(str(name))) or Column(str(name), [""] * len(rows), rows, PLAIN)
        codes = {
            key: getattr(habits, key) + getattr(column.habits, key) for key in ("missing", "unavailable")
        }
        found[name] = replace(column, habits=replace(habits, **codes))
    return found


@contextmanager
def _errors_naming(path: str | PathLike[str]) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _several(names: Any) -> list[str]:
    return [str(names)] if isinstance(names, str | int | float) else [str(name) for name in names]


def _classes(column: Column, *, exact: bool, to_learn: bool) -> pd.Categorical:
    column.check_formulas()
    y = column.as_categories(exact=exact)
    values = {
        cell: resolve(n, ".") for cell, n in column.numbers.items() if not (n.measure or n.kind or n.is_limit)
    }
    whole = {cell: int(v) for cell, v in values.items() if v is not None and v.is_integer() and abs(v) < 1e15}
    if column.is_numeric and not exact and len(whole) == len(column.numbers):
        y = pd.Categorical([whole.get(cell) for cell in column.cells], sorted(set(whole.values())))
    seen = y.dropna().unique().tolist()
    if len(seen) < 2 and to_learn:
        found = f"a single class, {listed(seen)}" if seen else "no labels"
        raise ValueError(f"the target {column.name!r} has {found}; at least two classes are needed")
    if len(seen) > min(MAX_CLASSES, max(20, column.known.total() / 2)):
        raise ValueError(
            f"the target {column.name!r} has {len(seen)} different values in {len(y)} rows; it must hold "
            f"classes (at most {MAX_CLASSES}), not measurements or names"
        )
    return y


def _names_rows(column: Column, first: Column, is_spare: bool) -> bool:
    if len(column.known) < len(column.cells):
        return False
    if _ID_HEADING.fullmatch(column.name) or _ROW_HEADING.fullmatch(name_key(column.name)):
        return True
    return (
        column is first
        and column.declared is None
        and not column.numbers
        and (is_spare or len(column.cells) >= 10)
    )


def _row_names(column: Column) -> pd.Index:
    column.check_formulas()
    rows: dict[str, int] = {}
    for number, name in zip(column.row_numbers, map(text_of, column.cells), strict=True):
        if not name:
            raise ValueError(f"row {number} has no id in column {column.name!r}")
        if rows.setdefault(name, number) != number:
            raise ValueError(f"rows {rows[name]} and {number} have the same id, {name!r}, in {column.name!r}")
    whole = all(re.fullmatch(r"0|[1-9]\d{0,14}", name) for name in rows)  # 007 must stay 007.
    return pd.Index([int(name) if whole else name for name in rows], name=column.name or "id")


def _is_feature(column: Column) -> bool:
    """False for a column that tells rows apart instead of describing them: a tree would learn it by heart."""
    distinct, known = len(column.known), column.known.total()
    is_id = _ID_HEADING.fullmatch(column.name) and distinct > max(known / 2, 2)  # Not so a site_id.
    if is_id or name_key(column.name) in ("", "id"):
        reason = "an id" if distinct == len(column.cells) else "an id with repeats or gaps"
    elif column.declared is None and len(column.words) > max(20, 0.9 * known):
        reason = "names or free text"
    else:
        return True
    note(f"Column {column.name!r} was left out: it looks like {reason}. Name it in `nominal` to keep it.")
    return False


def _values(
    features: dict[Any, Column],
    exact: set[str],
    options: dict[str, str | None],
    usual: str | None,
    trained: Schema | None,
) -> tuple[dict[Any, Any], dict[Any, Habits]]:
    """Each column's values, and how they were written. ``options`` has the user's conventions."""
    numeric = {name: column for name, column in features.items() if name not in exact and column.is_numeric}
    of_file = decimal_mark(
        n for column in numeric.values() if not column.kind for n in column.numbers.values()
    )
    values, habits = dict[Any, Any](), {name: column.habits for name, column in features.items()}
    for position, (name, column) in enumerate(features.items()):
        column.check_formulas()
        given = options.get(column.habits.kind if trained else column.kind)
        if trained:
            domain = () if name in trained.blank else trained.domains[position]
            values[name] = column.as_trained(domain, given=given, of_file=of_file, usual=usual)
            continue
        if name not in exact:
            column.check_codes()
        if name in numeric:
            values[name], habits[name] = column.as_numbers(given=given, of_file=of_file, usual=usual)
            continue
        if column.name not in exact:
            column.check_mixture()
        if len(column.known) > MAX_CATEGORIES:
            raise ValueError(
                f"column {column.name!r} has {len(column.known):,} different values, over the limit of "
                f"{MAX_CATEGORIES:,} categories; name it in the `ignore` option"
            )
        values[column.name] = column.as_categories(exact=column.name in exact)
    return values, habits


def read_prices(
    costs: Any,
    features: list[Any],
    decimal: str | None,
    encoding: str | None = None,
    optional: Iterable[str] = (),
) -> pd.Series:
    """A price for each of ``features``, but for any ``optional`` one that ``costs`` leaves out."""
    source = costs if isinstance(costs, str | PathLike) else None
    if source is not None:
        with _errors_naming(source):
            grids = read_grids(Path(source), names=features, encoding=encoding, unless_utf8=True)
            costs = find_prices(grids, features, decimal)
    elif isinstance(costs, Mapping | pd.Series):
        spelling = {name_key(str(feature)): feature for feature in features}
        costs = {spelling.get(name_key(str(name)), name): price for name, price in costs.items()}
    if isinstance(costs, dict) and (spare := [name for name in optional if name not in costs]):
        note(
            f"Dates or times without a price were left out: {listed(spare)}. "
            "Give one (0 if free) to use them."
        )
        features = [feature for feature in features if feature not in spare]
    if source is not None and (unpriced := [feature for feature in features if feature not in costs]):
        raise ValueError(
            f"{source}: there is no price for {listed(unpriced)}; add one (0 if free), "
            "or name the column in the `ignore` option"
        )
    return pd.Series(feature_prices(costs, features), pd.Index(features, name="feature"), name="cost")
