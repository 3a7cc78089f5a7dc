"""The lists that go with a table: each test's price and shared fee, and each mistake's penalty."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import product, zip_longest
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from afa_lib.datasets.cells import Cell, listed, name_key, parse_number, text_of
from afa_lib.datasets.habits import MULTIPLIERS, PLAIN, Habits, Spellings
from afa_lib.datasets.prices import feature_prices
from afa_lib.own_data.grid import UNSETTLED, Grid
from afa_lib.own_data.grids import errors_naming, read_grids
from afa_lib.own_data.layout import find_table

_PRICE_HEADING = re.compile(r"(?i)\b(costs?|prices?|fees?|kosten|preis|prix|coût|precio|costo|coste)\b")
_SHARING_HEADINGS = {"shares", "share", "shared", "shared fee", "shared cost"}
_ASIDE = re.compile(  # Numbers under these headings cannot change a price.
    r"#|\b(no|nr|number|id|code|cpt|sku|unnamed|time|duration|turnaround|min(ute)?s|hours|days|year)\b"
)
_CHARGE = re.compile(r"(?i)(?<!no )\b(fees?|(sur)?charges?|overheads?|set-?up|discount|(^|per )visit$)\b")

Line = tuple[Cell, ...]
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


def _has_number(cells: Iterable[Cell]) -> bool:
    return any(parse_number(_plain(cell)) for cell in cells)


def _price_list(grids: list[Grid], keys: set[str]) -> tuple[Grid, list[Line], int]:
    """The sheet with the prices, a line for each of its entries, and the place of the name in a line."""
    lists = []
    for grid in grids:
        across = list(zip_longest(*grid.rows.values(), fillvalue=""))
        down = list(zip(*across, strict=True))
        is_headed = bool(_PRICE_HEADING.search(str(down[:5])))
        # A list may run across the sheet. With many rows it is the data, which may share the workbook.
        for lines in [down, across] if len(down) <= 8 else [down]:
            for place, cells in enumerate(zip(*filter(_has_number, lines), strict=True)):
                if named := len(keys.intersection(map(name_key, set(cells)))):
                    lists.append(((is_headed, named), grid, lines, place))
    if not lists:
        raise ValueError(
            f"no price is listed for any of {listed(sorted(keys))}; give each a row, with its cost"
        )
    (is_headed, most), grid, lines, place = max(lists, key=lambda own: own[0])
    if len(sheets := {own.sheet for merit, own, *_ in lists if merit > (is_headed, most / 2)}) > 1:
        raise ValueError(
            f"the sheets {listed(sorted(sheets))} could each be the price list; save one by itself"
        )
    return grid, lines, place


def _find_prices(grids: list[Grid], by_key: dict[str, Any], decimal: str | None) -> tuple[Any, Fees | None]:
    grid, lines, place = _price_list(grids, set(by_key))
    first = next(k for k, line in enumerate(lines) if name_key(line[place]) in by_key and _has_number(line))
    titles = [line for line in lines[:first] if any(line[1:]) and not _has_number(line)]
    titles = [t for t in titles if name_key(t[place]) not in by_key or _PRICE_HEADING.search(str(t))]
    header = min(titles[::-1], key=lambda line: line.count(""), default=("",) * len(lines[0]))
    entries = [(name_key(line[place]), line) for line in lines[lines.index(header) + 1 if titles else 0 :]]
    tests = [line for key, line in entries if key in by_key]
    numeric = [j for j, cells in enumerate(zip(*tests, strict=True)) if j != place and _has_number(cells)]
    cost, *rivals = [j for j in numeric if _PRICE_HEADING.search(name_key(header[j]))] or numeric
    if rivals:
        raise ValueError("several columns could be the prices; keep one, and quote any price with a comma")
    sharing = [j for j, name in enumerate(header) if name_key(name) in _SHARING_HEADINGS]
    shares = {(k, name_key(e[j])): 0 for j in sharing for k, e in entries if not PLAIN.may_be_blank(e[j])}

    # Whatever else could change a price is an error.
    priced = {key for key, line in entries if key and _has_number([line[cost]])}
    for j, line in product(sorted({*range(len(header))} - {place, cost, *sharing}), tests):
        number, heading = parse_number(line[j]), name_key(header[j])
        if number and j > place and not heading and grid.separator:
            row = list(grid.rows)[lines.index(line)] if len(lines) == len(grid.rows) else j + 1
            raise ValueError(f"row {row} has too many cells; put quotes around a price with a comma")
        is_amount = number and (number.is_money or number.unit in ("", "%")) and not number.kind
        is_fee = name_key(line[j]) in priced - {name_key(line[place])} or _CHARGE.search(text_of(line[j]))
        is_aside = _ASIDE.search(heading) or (j < place and not heading)
        if is_fee or (is_amount and not is_aside) or (heading == "currency" and line[j] != tests[0][j]):
            raise ValueError(
                f"the column {header[j]!r} holds {text_of(line[j])!r}, which may change the price of "
                f"{line[place]!r}; head it 'shares' if it names shared fees, or else move it into the prices"
            )
    placed = {*by_key, *(fee for _, fee in shares)}
    for key, line in entries:
        if _CHARGE.search(key) and key not in placed and not key.startswith("total"):
            raise ValueError(f"no test pays {line[place]!r}; name it beside those that do, under 'shares'")

    found, fees, sharers = dict[str, float](), dict[str, list[Any]](), Counter(key for key, _ in shares)
    for name, price in _amounts([(e[place], e[cost]) for key, e in entries if key in placed], grid, decimal):
        if not math.isnan(price) and (other := found.setdefault(name_key(name), price)) != price:
            raise ValueError(f"{name!r} has two prices: {text_of(other)} and {text_of(price)}")
    for test, fee in (pair for pair in shares if pair[0] in found):
        if fee not in found or fee in by_key or sharers[test] > 1 or test not in by_key:
            raise ValueError(
                f"{test!r} shares {fee!r}; a test may share one fee, which needs a row of its own"
            )
        found[test] = round(found[test] + found[fee], 10)
        fees.setdefault(fee, []).append(by_key[test])
    shared = {tuple(tests): found[fee] for fee, tests in fees.items() if len(tests) > 1}
    return {by_key[key]: found[key] for key in by_key if key in found}, shared or None


def _amounts(cells: list[tuple[Any, Cell]], grid: Grid, decimal: str | None) -> Iterator[tuple[Any, float]]:
    """Each named cell as a plain number of at least 0, or NaN for a blank."""
    shown = PLAIN.shown_by([number for _, cell in cells if (number := parse_number(_plain(cell)))])
    habits = Habits(convention=decimal or shown.convention or (None if grid.decimal == "." else UNSETTLED))
    for name, cell in cells:
        number = parse_number(cell)
        if number and (number.is_limit or number.unit in ("m", "%", *MULTIPLIERS)):
            raise ValueError(f"{name!r} is not a plain number: {cell!r}")
        if (amount := habits.number(_plain(cell), name)) < 0:
            raise ValueError(f"{name!r} is negative: {cell!r}")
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


def _plain(cell: Cell) -> Cell:
    """Spellings that only prices have: free, and 12,-."""
    return re.sub(r"(?<=\d)[.,][-–]", "", re.sub("(?i)^free$", "0", cell)) if isinstance(cell, str) else cell
