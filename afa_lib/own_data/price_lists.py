"""The lists that go with a table: each test's price and shared fee, and each mistake's penalty."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from afa_lib.datasets.cells import Cell, listed, name_key, parse_number, text_of
from afa_lib.datasets.habits import PLAIN, Habits, Spellings
from afa_lib.datasets.prices import feature_prices
from afa_lib.own_data.grid import UNSETTLED, Grid
from afa_lib.own_data.grids import errors_naming, read_grids
from afa_lib.own_data.layout import find_table

_PRICE_HEADING = re.compile(r"(?i)\b(costs?|prices?|fees?|kosten|preis|prix|coût|precio|costo|coste)\b")
_SHARING_HEADINGS = {"shares", "share", "shared", "shared fee", "shared cost"}


Fees = dict[tuple[str, ...], float]


def read_prices(
    costs: Any, columns: list[Any], decimal: str | None = None, encoding: str | None = None
) -> tuple[dict[Any, float], Fees | None]:
    """What a file or a mapping lists for the ``columns``: their full prices, and the fees that they share."""
    by_key = {name_key(str(column)): column for column in columns if column != ""}
    if isinstance(costs, str | PathLike):
        with errors_naming(Path(costs)):
            return _find_prices(read_grids(Path(costs), names=by_key, encoding=encoding), by_key, decimal)
    named = costs.items() if isinstance(costs, Mapping | pd.Series) else ()
    return {by_key.get(name_key(str(name)), name): price for name, price in named}, None


def price_series(costs: Any, prices: dict[Any, float], features: list[Any]) -> pd.Series:
    """A price for each feature, from the ``prices`` that were read, or else from ``costs`` as given."""
    if isinstance(costs, str | PathLike) and (unpriced := [name for name in features if name not in prices]):
        raise ValueError(
            f"{costs}: there is no price for {listed(unpriced)}; add one (0 if free), or name it in `ignore`"
        )
    return pd.Series(
        feature_prices(prices or costs, features), pd.Index(features, name="feature"), name="cost"
    )


def _find_prices(grids: list[Grid], by_key: dict[str, Any], decimal: str | None) -> tuple[Any, Fees | None]:
    def named(line: Sequence[Cell]) -> int:
        return len(by_key.keys() & map(name_key, line))

    # A list that runs across the sheet is read as if it ran down. A sheet with many rows below the
    # features' names is the data, which may share a workbook with its prices.
    layouts = [(grid, list(zip_longest(*grid.rows.values(), fillvalue=""))) for grid in grids]
    layouts += [(grid, list(zip(*down, strict=True))) for grid, down in layouts if len(grid.rows) <= 8]
    grid, lines = max(layouts, key=lambda layout: max(map(named, layout[1])))
    names = max(lines, key=named)
    if not named(names):
        raise ValueError(
            f"no price is listed for any of {listed(by_key.values())}; give a feature and its cost a row"
        )

    entries = [position for position, name in enumerate(names) if name_key(name) in by_key]
    prices = _price_line([line for line in lines if line is not names], entries)
    if grid.separator == "," and len(names) == len(grid.rows):
        _check_unsplit(list(grid.rows.items()), entries, lines.index(prices))
    if _PRICE_HEADING.search(text_of(prices[entries[0]])):
        entries = entries[1:]  # The list's heading, which happens to be a feature's name too.
    sharing = [line for line in lines if _SHARING_HEADINGS.intersection(map(name_key, line[: entries[0]]))]
    shares = {
        name_key(names[p]): name_key(line[p])
        for line in sharing
        for p in entries
        if not PLAIN.may_be_blank(line[p])
    }
    entries += [position for position, name in enumerate(names) if name_key(name) in shares.values()]
    found, fees = dict[str, float](), dict[str, list[Any]]()
    for name, price in _amounts([(names[p], prices[p]) for p in entries], grid, decimal):
        if not math.isnan(price) and found.setdefault(name_key(name), price) != price:
            raise ValueError(
                f"{name!r} has two prices: {text_of(found[name_key(name)])} and {text_of(price)}"
            )
    for test, fee in (pair for pair in shares.items() if pair[0] in found):
        if fee not in found or fee in by_key:
            raise ValueError(f"{test!r} shares {fee!r}, which must be no test, and have a row with its price")
        found[test] = round(found[test] + found[fee], 10)
        fees.setdefault(fee, []).append(by_key[test])
    shared = {tuple(tests): found[fee] for fee, tests in fees.items() if len(tests) > 1}
    return {by_key[key]: found[key] for key in by_key if key in found}, shared or None


def _amounts(cells: list[tuple[Any, Cell]], grid: Grid, decimal: str | None) -> Iterator[tuple[Any, float]]:
    """Each named cell as a plain number of at least 0, or NaN for a blank."""
    shown = PLAIN.shown_by([number for _, cell in cells if (number := parse_number(_plain(cell)))])
    habits = Habits(convention=decimal or shown.convention or (None if grid.decimal == "." else UNSETTLED))
    for name, cell in cells:
        amount, number = habits.number(_plain(cell), name), parse_number(cell)
        if amount < 0 or (number and (number.is_limit or number.unit in ("k", "m"))):
            raise ValueError(f"{name!r} is {'negative' if amount < 0 else 'not a plain number'}: {cell!r}")
        yield name, amount


def read_penalties(path: str | Path, y: pd.Series, decimal: str | None, encoding: str | None) -> pd.DataFrame:
    """A list of ``truth, answer, penalty`` as a loss matrix [answer, truth]. Any other mistake costs 1."""
    headings, classes = ("truth", "answer", "penalty"), y.dropna().drop_duplicates().sort_values().tolist()
    matrix = np.full((len(classes), len(classes)), np.nan)
    with errors_naming(path):
        grid, rows, cells = find_table(
            read_grids(path, names=headings, encoding=encoding), None, headings, PLAIN
        )
        if not (by_key := {name_key(name): cells[name] for name in cells}).keys() >= set(headings):
            raise ValueError("it needs the columns truth, answer and penalty, and a row for each mistake")
        amounts = _amounts([("penalty", cell) for cell in by_key["penalty"]], grid, decimal)
        for row, *pair, (_, amount) in zip(rows, by_key["answer"], by_key["truth"], amounts, strict=True):
            place: Any = tuple(map(Spellings(classes).position, pair))
            if None in place or math.isnan(amount) or not np.isnan(matrix[place]):
                raise ValueError(f"row {row} must give one penalty, once, for two of {listed(classes)}")
            matrix[place] = amount
    matrix = np.where(np.isnan(matrix), 1 - np.eye(len(classes)), matrix)
    return pd.DataFrame(matrix, pd.Index(classes, name="answer"), pd.Index(classes, name="truth"))


def _check_unsplit(rows: list[tuple[int, list[Cell]]], entries: list[int], column: int) -> None:
    """Without quotes, 12,50 is two cells, and the first alone would pass for the price."""
    _, header = rows[max(entries[0] - 1, 0)]
    for number, row in (rows[position] for position in entries):
        if len(row) > max(len(header), column + 1) and text_of(row[column + 1])[:1].isdigit():
            raise ValueError(f"row {number} has too many cells; put quotes around a price with a comma")


def _plain(cell: Cell) -> Cell:
    """Spellings that only prices have: free, 12,- and the accountant's (12.50)."""
    if not isinstance(cell, str):
        return cell
    if cell.casefold() == "free":
        return 0.0
    return re.sub(r"^\((.*)\)$", r"-\1", re.sub(r"(?<=\d)[.,][-–]", "", cell))


def _price_line(lines: list[tuple[Cell, ...]], entries: list[int]) -> tuple[Cell, ...]:
    """The column headed as a cost or, failing that, the only one that holds numbers."""
    numeric = [line for line in lines if any(parse_number(_plain(line[position])) for position in entries)]

    def headings(line: tuple[Cell, ...]) -> list[str]:
        return [name_key(cell) for cell in line[: entries[0] + 1]]

    for matches in (_PRICE_HEADING.fullmatch, _PRICE_HEADING.search):
        # A title such as "Price list" stands in the first column, whatever that holds.
        headed = [line for line in numeric if any(map(matches, headings(line)[-2:]))]
        if len(headed) == 1:
            return headed[0]
    if not numeric:
        raise ValueError("there are no prices beside the features' names")
    if len(numeric) > 1:
        raise ValueError(
            "several columns could be the prices; head one of them 'cost', and quote any price with a comma"
        )
    return numeric[0]
