"""A user's own table and price list, as people save them, read into a :class:`Dataset`."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from afa_lib.datasets.cells import conventions_of, listed, name_key, note, spelling_key, text_of
from afa_lib.datasets.dataset import Dataset
from afa_lib.datasets.encoding import Schema
from afa_lib.datasets.habits import PLAIN, Habits, with_habits
from afa_lib.datasets.times import written
from afa_lib.own_data import roles
from afa_lib.own_data.columns import Column, Conventions
from afa_lib.own_data.grid import Grid
from afa_lib.own_data.grids import errors_naming, read_grids
from afa_lib.own_data.layout import find_column, find_table
from afa_lib.own_data.price_lists import price_series, read_penalties, read_prices
from afa_lib.own_data.roles import CLASS, FEATURE, ID, LEFT_OUT

MAX_CLASSES = 100
Names = str | Iterable[str]
Columns = dict[Any, Column]
Codes = dict[str, list[str]]  # the options `missing` and `unavailable`


def read_table(
    path: str | Path,
    target: str | None = None,
    costs: Any = None,
    *,
    penalties: str | Path | None = None,
    like: Any = None,
    id_column: str | None = None,
    ignore: Names = (),
    nominal: Names = (),
    numeric: Names = (),
    unavailable: Names = "!",
    missing: str | float | Iterable[str | float] = (),
    decimal: str | None = None,
    dates: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Dataset:
    """Read a CSV, TSV, xlsx or ARFF file whose ``target`` column holds the class; None if it has none.

    Rows are labelled by their id, or else by the sheet's row number. ``columns`` of the result shows each
    column's role and type. Where a wrong guess would change the answer, a one-line ``ValueError`` names the
    column and the option that settles it.

    costs: a price list's path, a mapping by column name, or None for a price of 1 throughout.
    penalties: the path of a list of what each mistake costs, which becomes ``loss_matrix``.
    like: a fitted model. The file holds new cases, and is read as that model's training table was.
    id_column: names the cases, and joins a case's rows. None looks for one; "" keeps to row numbers.
    ignore, nominal, numeric: columns to leave out, to keep as categories, or to take for measurements.
    missing, unavailable: codes for a blank, as -999 or "chol=0", and for a cell that cannot be had, as "!".
    decimal, dates: "." or "," for 1,234, and "dmy" or "mdy" for 1/2/2024, when nothing else tells.
    sheet, encoding: a workbook's sheet and the text files' encoding, where the guess is wrong.

    Returns a ``Dataset``. docs/own-data.md has the rules. Example: ``read_table("patients.csv", "disease")``
    """
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', not {decimal!r}")
    if dates not in (None, "dmy", "mdy"):
        raise ValueError(f"dates must be 'dmy' or 'mdy', not {dates!r}")
    trained: Schema | None = getattr(like, "schema_", None)
    if like is not None and trained is None:
        raise ValueError(f"like must be one of afa_lib's classifiers, fitted, not {type(like).__name__}")
    options = {"nominal": nominal, "numeric": numeric, LEFT_OUT: ignore, ID: id_column or ()}
    codes = {"missing": _several(missing), "unavailable": _several(unavailable)}

    with errors_naming(path):
        grid, columns = _read_columns(path, target, trained, codes, sheet=sheet, encoding=encoding)
        target = _class_column(target, like, columns)
        given = _apply_options(options, columns) | ({} if target is None else {target: CLASS})
    wanted = [name for name in columns if given.get(name, FEATURE) == FEATURE]
    prices, shared_costs = read_prices(costs, wanted, decimal, encoding)

    with errors_naming(path):
        role = roles.decide(columns, given, prices, trained, find_ids=id_column is None)
        index, columns = _one_row_a_case(columns, role)
        features = {name: column for name, column in columns.items() if role[name] == FEATURE}
        if not features and not (trained and set(role.values()) == {ID}):
            needs = f"; the model's are {listed(trained.columns)}" if trained else " beside the target"
            raise ValueError(f"there is no feature column{needs}")
        numbers = (number for c in features.values() if c.is_numeric for number in c.parsed.values())
        by = Conventions(decimal, dates, conventions_of(numbers) & {".", ","}, grid.decimal)
        y = pd.Series(_classes(columns[target], by, not trained) if target else None, index, name=target)
        X, available, habits = _features(features, index, trained, by)

    data = Dataset(X, y, price_series(costs, prices, list(X)), Path(path).stem, available)
    loss_matrix = read_penalties(penalties, y, decimal, encoding) if penalties else None
    described = _described(role, data, habits)
    return replace(data, shared_costs=shared_costs, loss_matrix=loss_matrix, columns=described)


def _read_columns(
    path: str | Path, target: Any, trained: Schema | None, codes: Codes, **how: str | None
) -> tuple[Grid, Columns]:
    """The sheet with the table, and each of its columns with the ``codes`` that apply to it."""
    features = list(map(str, trained.columns)) if trained else []
    written_as_blanks = codes["missing"] + codes["unavailable"]
    in_training = [code for own in trained.habits.values() for code in own.codes] if trained else []
    blanks = Habits(missing=(*_keys(written_as_blanks), *in_training))
    names = features if target is None else [*features, target := str(target)]
    grids = read_grids(path, names=names, marks={"!", *blanks.codes}, **how)
    grid, rows, cells = find_table(grids, target, features, blanks)
    for code in (code for code in written_as_blanks if "=" in code):
        find_column(code.rpartition("=")[0], [*cells, *features], "such")
    columns = {}
    for name in cells:
        own = Habits(missing=_keys(codes["missing"], name), unavailable=_keys(codes["unavailable"], name))
        columns[name] = Column(name, cells[name], rows, own, grid.domains.get(name))
    return grid, columns


def _keys(codes: list[str], name: str | None = None) -> tuple[str, ...]:
    """The keys of the ``codes``. With a column's ``name``, not those that are for another: "chol=0"."""
    parts = (code.rpartition("=") for code in codes)
    own = (code for column, _, code in parts if name is None or name_key(column) in ("", name_key(name)))
    return tuple(sorted(set(map(spelling_key, own)) - {"!"}))


def _class_column(target: str | None, like: Any, names: Iterable[str]) -> str | None:
    """The ``target`` as the file spells it. Without one, the model's own, if the file has that."""
    if target is not None:
        return find_column(target, names, "target")
    own = getattr(like, "target_", None)
    return next((name for name in names if own is not None and name_key(name) == name_key(str(own))), None)


def _apply_options(options: dict[str, Names], columns: Columns) -> dict[str, str]:
    """Tell each column what the options ask of it, and return the roles that they give."""
    given = {}
    for option, names in options.items():
        for name in (find_column(name, columns, "such") for name in _several(names)):
            columns[name] = replace(columns[name], asked=option)
            given[name] = option if option in (ID, LEFT_OUT) else FEATURE
    return given


def _one_row_a_case(columns: Columns, role: dict[str, str]) -> tuple[pd.Index, Columns]:
    """The cases' names, and the columns in use, with the rows of each id joined."""
    index = pd.Index(next(iter(columns.values())).row_numbers, name="row")
    columns = {name: column for name, column in columns.items() if role[name] != LEFT_OUT}
    for ids in [column for name, column in columns.items() if role[name] == ID]:
        index = _row_names(ids)
        if len(index) < len(ids.cells):
            columns = {name: column.joined_by(ids) for name, column in columns.items()}
    return index, columns


def _features(
    columns: Columns, index: pd.Index, trained: Schema | None, by: Conventions
) -> tuple[pd.DataFrame, pd.DataFrame | None, dict[Any, Habits]]:
    """X; which of its cells can be had, if any cannot; and how each column is written."""
    values, habits = {}, dict(trained.habits if trained else {})
    if trained:
        columns = _as_in_training(columns, trained, len(index))
        domains: dict[Any, Any] = dict(zip(trained.columns, trained.domains, strict=True))
        domains |= dict.fromkeys(trained.blank, ())
    for name, column in columns.items():
        if not trained:
            values[name], habits[name] = roles.values_of(column, by)
        elif domains[name] is not None:
            values[name] = column.in_domain(domains[name])
        else:
            own = replace(column.habits, convention=column.shown(by).convention)
            values[name] = column.as_numbers(own, by.usual)
    X = with_habits(pd.DataFrame(values, index), habits)
    if not any(column.marked for column in columns.values()):
        return X, None, habits
    available = {name: [cell not in c.marked for cell in c.cells] for name, c in columns.items()}
    return X, pd.DataFrame(available, index), habits


def _several(names: Any) -> list[str]:
    return [str(names)] if isinstance(names, str | int | float) else [str(name) for name in names]


def _row_names(ids: Column) -> pd.Index:
    for cell in (cell for cell in ids.cells if cell not in ids.known):
        raise ValueError(f"{ids.where(cell)} has no id")
    names = list(map(text_of, ids.known))
    whole = all(re.fullmatch(r"0|[1-9]\d{0,14}", name) for name in names)  # 007 must stay 007.
    return pd.Index([int(name) if whole else name for name in names], name=ids.name or "id")


def _classes(column: Column, by: Conventions, to_learn: bool) -> pd.Categorical:
    """The labels: whole numbers if they all are, and otherwise text."""
    if column.is_numeric and not column.is_whole:
        y = column.as_categories()
    elif isinstance(y := roles.values_of(column, by)[0], np.ndarray):
        y = pd.Categorical(y).rename_categories(int)
    seen = y.dropna().unique().tolist()
    if len(seen) < 2 and to_learn:
        found = f"a single class, {listed(seen)}" if seen else "no labels"
        raise ValueError(f"the target {column.name!r} has {found}; at least two classes are needed")
    if len(seen) > min(MAX_CLASSES, max(20, column.known.total() / 2)):
        found = f"{len(seen)} different values in {len(y)} rows"
        raise ValueError(f"the target {column.name!r} has {found}; it must hold up to {MAX_CLASSES} classes")
    return y


def _as_in_training(columns: Columns, trained: Schema, rows: int) -> Columns:
    """A column for each of a model's features, with its habits. One that the file lacks is blank."""
    by_key, found = {name_key(name): column for name, column in columns.items()}, {}
    if absent := [name for name in trained.columns if name_key(str(name)) not in by_key]:
        note(f"The file has no column {listed(absent)}, so those tests count as not done.")
    for name in trained.columns:
        column = by_key.get(name_key(str(name))) or Column(str(name), [""] * rows, [0] * rows, PLAIN)
        old, new = trained.habits.get(name, PLAIN), column.habits
        both = replace(old, missing=old.missing + new.missing, unavailable=old.unavailable + new.unavailable)
        found[name] = replace(column, habits=both)
    return found


def _described(role: dict[str, str], data: Dataset, habits: dict[Any, Habits]) -> pd.DataFrame:
    """For each column of the file: ``role, type, known, cost, values``."""
    rows: dict[Any, tuple[Any, ...]] = {name: (role[name], "", "", "", "") for name in role}
    for name, column in (item for item in [*data.X.items(), (data.y.name, data.y)] if item[0] in role):
        known, own, kind, values = column.dropna(), habits.get(name, PLAIN), "blank", ""
        if len(known) and known.dtype == "category":
            kind, values = "category", listed(known.cat.categories.tolist(), 3)
        elif len(known):
            low, high = (written(end, own.kind) for end in (known.min(), known.max()))
            kind, values = own.kind or "number", f"{low} to {high} {own.unit}".strip()
        rows[name] = (role[name], kind, len(known), data.costs.get(name, ""), values)
    return pd.DataFrame(rows, ["role", "type", "known", "cost", "values"]).T.rename_axis("column")
