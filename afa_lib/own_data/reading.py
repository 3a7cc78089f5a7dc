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
from afa_lib.own_data.grids import errors_naming, read_grids
from afa_lib.own_data.layout import find_column, find_table
from afa_lib.own_data.price_lists import price_series, read_penalties, read_prices
from afa_lib.own_data.roles import CLASS, FEATURE, ID, LEFT_OUT

MAX_CLASSES = 100
Names = str | Iterable[str]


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
    like: a fitted model. The file holds new cases, and is read as that model's training table was, with
        its class column if the file has that.
    id_column: the column that names the cases, and joins a case's rows. None looks for one; "" keeps to row
        numbers.
    ignore: columns to leave out.
    nominal: columns whose values are categories, exactly as written, even if they look like numbers.
    numeric: columns of measurements, even if they look like a running number or hold 999.
    unavailable: what is written in a cell that is impossible to get, besides "!".
    missing: codes for a blank, such as -999 or "UNK", or "chol=0" for one column alone.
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
        raise ValueError(f"like must be one of afa_lib's classifiers, fitted, not {type(like).__name__}")
    missing, unavailable = _several(missing), _several(unavailable)
    habits = {} if trained is None else {name: trained.habits.get(name, PLAIN) for name in trained.columns}
    codes = Habits(
        missing=_codes(missing) + _codes(unavailable) + sum((h.codes for h in habits.values()), ())
    )

    with errors_naming(path):
        names = [*map(str, habits), *([] if target is None else [target := str(target)])]
        grids = read_grids(path, names=names, marks={"!", *codes.codes}, sheet=sheet, encoding=encoding)
        grid, rows, cells = find_table(grids, target, list(map(str, habits)), codes)
        if target is None and (own_target := getattr(like, "target_", None)) is not None:
            target = next((name for name in cells if name_key(name) == name_key(str(own_target))), None)
        options = {"nominal": nominal, "numeric": numeric, LEFT_OUT: ignore, ID: id_column or ()}
        asked = {find_column(n, cells, "such"): role for role in options for n in _several(options[role])}
        for code in (code for code in missing + unavailable if "=" in code):
            find_column(code.rpartition("=")[0], [*cells, *map(str, habits)], "such")
        columns = {}
        for name in cells:
            own = Habits(missing=_codes(missing, name), unavailable=_codes(unavailable, name))
            columns[name] = Column(name, cells[name], rows, own, grid.domains.get(name), asked.get(name, ""))
        given = {name: role if role in (ID, LEFT_OUT) else FEATURE for name, role in asked.items()}
        given |= {} if target is None else {(target := find_column(target, cells, "target")): CLASS}
    wanted = [name for name in columns if given.get(name, FEATURE) == FEATURE]
    prices, shared_costs = read_prices(costs, wanted, decimal, encoding)

    with errors_naming(path):
        role = roles.decide(columns, given, prices, habits.keys(), find_ids=id_column is None)
        columns = {name: column for name, column in columns.items() if role[name] != LEFT_OUT}
        index = pd.Index(rows, name="row")
        for ids in [column for name, column in columns.items() if role[name] == ID]:
            if len(index := _row_names(ids)) < len(rows):
                columns = {name: column.joined_by(ids) for name, column in columns.items()}
        features: dict[Any, Column] = {name: c for name, c in columns.items() if role[name] == FEATURE}
        if not features and not (trained and set(role.values()) == {ID}):
            needs = f"; the model's are {listed(habits)}" if trained else " beside the target"
            raise ValueError(f"there is no feature column{needs}")
        numbers = (number for c in features.values() if c.is_numeric for number in c.parsed.values())
        by = Conventions(decimal, dates, conventions_of(numbers) & {".", ","}, grid.decimal)
        y = pd.Series(_classes(columns[target], by, not trained) if target else None, index, name=target)
        if trained:
            features = _as_in_training(features, habits, len(index))
            values = {name: _new_values(column, name, trained, by) for name, column in features.items()}
        else:
            values = {}
            for name, column in features.items():
                values[name], habits[name] = roles.values_of(column, by)

    X = with_habits(pd.DataFrame(values, index=index), habits)
    available = None
    if any(column.marked for column in features.values()):
        available = pd.DataFrame(
            {n: [c not in f.marked for c in f.cells] for n, f in features.items()}, index
        )
    data = Dataset(X, y, price_series(costs, prices, list(X)), Path(path).stem, available)
    loss_matrix = read_penalties(penalties, y, decimal, encoding) if penalties else None
    return replace(
        data, shared_costs=shared_costs, loss_matrix=loss_matrix, columns=_described(role, data, habits)
    )


def _several(names: Any) -> list[str]:
    return [str(names)] if isinstance(names, str | int | float) else [str(name) for name in names]


def _codes(codes: Iterable[Any], name: str | None = None) -> tuple[str, ...]:
    """The keys of the ``codes``. With a column's ``name``, not those that are for another column."""
    parts = (code.rpartition("=") for code in codes)
    own = (code for column, _, code in parts if name is None or name_key(column) in ("", name_key(name)))
    return tuple(sorted(set(map(spelling_key, own)) - {"!"}))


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
        raise ValueError(
            f"the target {column.name!r} has {len(seen)} different values in {len(y)} rows; it must hold "
            f"classes (at most {MAX_CLASSES}), not measurements or names"
        )
    return y


def _as_in_training(columns: dict[str, Column], habits: dict[Any, Habits], rows: int) -> dict[Any, Column]:
    """A column for each of a model's features, with its ``habits``. One that the file lacks is blank."""
    by_key, found = {name_key(name): column for name, column in columns.items()}, {}
    if absent := [name for name in habits if name_key(str(name)) not in by_key]:
        note(f"The file has no column {listed(absent)}, so those tests count as not done.")
    for name, old in habits.items():
        column = by_key.get(name_key(str(name))) or Column(str(name), [""] * rows, [0] * rows, PLAIN)
        missing, unavailable = (
            old.missing + column.habits.missing,
            old.unavailable + column.habits.unavailable,
        )
        found[name] = replace(column, habits=replace(old, missing=missing, unavailable=unavailable))
    return found


def _new_values(column: Column, name: Any, trained: Schema, by: Conventions) -> Any:
    if (domain := () if name in trained.blank else trained.domains[trained.columns.index(name)]) is not None:
        return column.in_domain(domain)
    return column.as_numbers(replace(column.habits, convention=column.shown(by).convention), by.usual)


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
