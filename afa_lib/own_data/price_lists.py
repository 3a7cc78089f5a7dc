"""The lists that go with a table: each test's price and shared fee, and each mistake's penalty."""

import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import zip_longest
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from afa_lib.datasets.cells import Cell, listed, name_key, parse_number, text_of
from afa_lib.datasets.habits import MULTIPLIERS, PLAIN, Habits, Spellings
from afa_lib.datasets.prices import feature_prices
from afa_lib.own_data.grid import UNSETTLED, Grid
from afa_lib.own_data.grids import errors_naming, read_grids
from afa_lib.own_data.layout import find_table
from afa_lib.own_data.roles import REMARKS_HEADING

_AMOUNT = r"\b(?! (code|id|number|cent(re|er)|year|date|time)\b)"  # A cost centre is no cost.
_PRICE_HEADING = re.compile(rf"(?i)\b(costs?|prices?|fees?|kosten|preis|prix|coût|precio|cost[oe]){_AMOUNT}")
_SHARING_HEADINGS = {"shares", "share", "shared", "shared fee", "shared cost"}
_LINKING_HEADING = re.compile(r"with|shar|requir|need|includ|bundle")
_SURCHARGES = r"vat|tax|(sur)?charges?|overhead|set-?up|shipping|discount|repeats|extra|^amount$|usd|eur|gbp"
_SURCHARGE_HEADING = re.compile(rf"\b({_SURCHARGES}){_AMOUNT}|[$€£]")
_FEE = re.compile(r"\b(fees?|(sur)?charges?|overheads?|set-?up|discount|(^|per )visit$)\b")
_ADDED_FEE = re.compile(r"(\+|\b(plus|extra|additional)\b).*(fee|charge)|surcharge|fee applies|[$€£] ?\d")
_NO_FEE = re.compile(r"\b(no|free|without|waived|incl\w*|schedule|total)\b")

Line = tuple[Cell, ...]
Prices = tuple[dict[Any, float], dict[tuple[str, ...], float] | None]  # by column, and the shared fees


class Entry(NamedTuple):
    """The line of a price list for one test or fee."""

    key: str
    name: Cell
    price: Cell
    shares: str  # the key of a fee, or ""
    others: list[tuple[Cell, Cell]]  # a heading and a cell, for each other cell that is not blank


def read_prices(costs: Any, columns: Any, decimal: str | None = None, encoding: str | None = None) -> Prices:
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
        raise ValueError(f"{costs}: no price for {listed(unpriced)}; add one (0 if free), or `ignore` it")
    index = pd.Index(features, name="feature")
    return pd.Series(feature_prices(prices or costs, features), index, name="cost")


def _find_prices(grids: list[Grid], by_key: dict[str, Any], decimal: str | None) -> Prices:
    grid, lines, place = _price_list(grids, set(by_key))
    entries = _entries(grid, lines, place, by_key)
    placed = {*by_key, *(entry.shares for entry in entries if entry.key in by_key and entry.shares)}
    _check_nothing_else_is_charged(entries, by_key, placed)

    entries = [entry for entry in entries if entry.key in placed]
    amounts: dict[str, float] = {}
    for name, price in _amounts([(entry.name, entry.price) for entry in entries], grid, decimal):
        if not math.isnan(price) and (other := amounts.setdefault(name_key(name), price)) != price:
            raise ValueError(f"{name!r} has two prices: {text_of(other)} and {text_of(price)}")
    return _with_shared_fees(amounts, entries, by_key)


def _with_shared_fees(amounts: dict[str, float], entries: list[Entry], by_key: dict[str, Any]) -> Prices:
    """Each test's own amount plus its fee's, and the fees that several tests share."""
    prices = {test: amounts[key] for key, test in by_key.items() if key in amounts}
    fee_of: dict[str, str] = {}
    for key, fee in ((entry.key, entry.shares) for entry in entries if entry.shares and entry.key in amounts):
        is_second_fee = fee_of.setdefault(key, fee) != fee
        if is_second_fee or key not in by_key or fee in by_key or fee not in amounts:
            raise ValueError(f"{key!r} shares {fee!r}; a test may share one fee, which needs its own row")
        prices[by_key[key]] = round(amounts[key] + amounts[fee], 10)
    sharers = {fee: tuple(by_key[key] for key in fee_of if fee_of[key] == fee) for fee in fee_of.values()}
    return prices, {tests: amounts[fee] for fee, tests in sharers.items() if len(tests) > 1} or None


def _has_number(cells: Iterable[Cell]) -> bool:
    """The heading "2024 price" is no number with a unit."""
    return any(parse_number(_plain(cell)) and not _PRICE_HEADING.search(text_of(cell)) for cell in cells)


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
        raise ValueError(f"no price is listed for any of {listed(sorted(keys))}; give each a row and a cost")
    (is_headed, most), grid, lines, place = max(lists, key=lambda own: own[0])
    if len(sheets := sorted({own.sheet for merit, own, *_ in lists if merit > (is_headed, most / 2)})) > 1:
        raise ValueError(f"the sheets {listed(sheets)} could each be the price list; save one by itself")
    return grid, lines, place


def _entries(grid: Grid, lines: list[Line], place: int, keys: Collection[str]) -> list[Entry]:
    """The lines below the header, which is the fullest line of words above the first test."""
    first = next(k for k, line in enumerate(lines) if name_key(line[place]) in keys and _has_number(line))
    titles = [k for k in range(first) if any(lines[k][1:]) and not _has_number(lines[k])]
    headed = [k for k in titles if _PRICE_HEADING.search(str(lines[k]))]
    titles = [k for k in titles if k in headed or name_key(lines[k][place]) not in keys]
    top = max(titles, key=lambda k: (-lines[k].count(""), k in headed, k), default=-1)
    header = lines[top] if titles else ("",) * len(lines[0])
    tests = [k for k in range(top + 1, len(lines)) if name_key(lines[k][place]) in keys]
    cost = _price_column(header, [lines[k] for k in tests], place)
    if grid.separator == "," and titles and len(lines) == len(grid.rows):
        _check_unsplit(grid, top, tests, cost)

    sharing = [j for j, heading in enumerate(header) if name_key(heading) in _SHARING_HEADINGS]
    entries = []
    for line in lines[top + 1 :]:
        filled = [j for j, cell in enumerate(line) if j not in (place, cost) and not PLAIN.may_be_blank(cell)]
        fees = [name_key(line[j]) for j in filled if j in sharing] or [""]
        others = [(header[j], line[j]) for j in filled if j not in sharing]
        entries += [Entry(name_key(line[place]), line[place], line[cost], fee, others) for fee in fees]
    return entries


def _price_column(header: Line, tests: list[Line], place: int) -> int:
    """The column of numbers that is headed as a price, or else the only one."""
    numeric = [j for j, cells in enumerate(zip(*tests, strict=True)) if j != place and _has_number(cells)]
    cost, *rivals = [j for j in numeric if _PRICE_HEADING.search(name_key(header[j]))] or numeric
    if rivals:
        raise ValueError("several columns could be the prices; head one 'cost', and quote any with a comma")
    return cost


def _check_unsplit(grid: Grid, top: int, tests: list[int], cost: int) -> None:
    """Without quotes, 12,50 is two cells. The second makes its row too long, or stands in for a remark."""
    rows = list(grid.rows.items())
    header = rows[top][1]
    before_remarks = any(REMARKS_HEADING.match(name_key(cell)) for cell in header[cost + 1 : cost + 2])
    for number, row in (rows[k] for k in tests):
        after = "".join(map(text_of, row[cost + 1 : cost + 2]))
        if (len(row) > len(header) and after[:1].isdigit()) or (before_remarks and after.isdigit()):
            raise ValueError(f"row {number} has too many cells; put quotes around a price with a comma")


def _check_nothing_else_is_charged(entries: list[Entry], keys: Collection[str], placed: set[str]) -> None:
    """Stop at a second price, a second currency or a fee without a place. All other cells are ignored."""
    priced = {entry.key for entry in entries if entry.key and _has_number([entry.price])}
    currencies = set()
    for test in (entry for entry in entries if entry.key in keys):
        for heading, cell in test.others:
            about, says = name_key(heading), name_key(cell)
            currencies |= {says} if about == "currency" else set()
            is_link = says in priced - {test.key} and (says not in keys or _LINKING_HEADING.search(about))
            if is_link or len(currencies) > 1 or _is_charge(about, cell):
                doubt = f"the column {heading!r} holds {text_of(cell)!r}, which may alter the price of"
                raise ValueError(f"{doubt} {test.name!r}; add it in, or head it 'shares' if it names fees")
    for entry in entries:
        if entry.key in priced - placed and _FEE.search(entry.key) and not _NO_FEE.search(entry.key):
            raise ValueError(f"no test pays {entry.name!r}; name it beside those that do, under 'shares'")


def _is_charge(heading: str, cell: Cell) -> bool:
    """Whether this is money, a number under a heading such as VAT, or a remark that adds a fee."""
    if not (number := parse_number(cell)):
        return bool(_ADDED_FEE.search(name_key(cell))) and not _NO_FEE.search(name_key(cell))
    is_surcharge = number.unit in ("", "%") and bool(_SURCHARGE_HEADING.search(heading))
    return number.least != 0 and (number.is_money or is_surcharge)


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
        grids = read_grids(path, names=headings, encoding=encoding)
        grid, rows, cells = find_table(grids, None, headings, PLAIN)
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
