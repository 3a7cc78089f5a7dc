"""Reading a price list: a column of features beside a column of prices, or a row of each."""

import math
import re
from collections.abc import Sequence
from itertools import zip_longest

from afa_lib.datasets.cells import (
    BLANKS,
    Cell,
    ambiguity,
    decimal_mark,
    listed,
    name_key,
    parse_number,
    resolve,
    text_of,
)
from afa_lib.own_data.grid import Grid

_PRICE_HEADING = re.compile(r"(?i)\b(costs?|prices?|fees?|kosten|preis|prix|coût|precio|costo|coste)\b")


def find_prices(grids: list[Grid], features: Sequence[str], decimal: str | None) -> dict[str, float]:
    """The price of each of the ``features`` that the list names. Its other entries are ignored."""
    by_key = {name_key(feature): feature for feature in features}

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
            f"no price is listed for any of {listed(features)}; give a feature and its cost a row"
        )

    entries = [position for position, name in enumerate(names) if name_key(name) in by_key]
    prices = _price_line([line for line in lines if line is not names], entries)
    if grid.separator == "," and len(names) == len(grid.rows):
        _check_unsplit(list(grid.rows.items()), entries, lines.index(prices))
    if _PRICE_HEADING.search(text_of(prices[entries[0]])):
        entries = entries[1:]  # The list's heading, which happens to be a feature's name too.
    numbers = {position: parse_number(_plain(prices[position])) for position in entries}
    if len(units := {(n.currency or n.unit).casefold() for n in numbers.values() if n} - {""}) > 1:
        raise ValueError(f"the prices mix currencies or units: {listed(sorted(units))}")

    mark = decimal or decimal_mark(numbers.values())
    found: dict[str, float] = {}
    for position, number in numbers.items():
        feature, cell = by_key[name_key(names[position])], prices[position]
        if cell in BLANKS:
            continue
        if number is None or number.is_limit or number.kind or number.unit.casefold() in ("k", "m"):
            raise ValueError(f"the price of {feature!r} is not a plain number: {listed([cell])}")
        price = resolve(number, mark or (None if "," in text_of(cell) else grid.decimal))
        if price is None:
            raise ValueError(f"the price of {feature!r}: {ambiguity(cell, number)}")
        if price < 0 or math.isinf(price):
            raise ValueError(f"the price of {feature!r} is {'negative' if price < 0 else 'infinite'}: {cell}")
        if found.setdefault(feature, price) != price:
            raise ValueError(f"{feature!r} has two prices: {text_of(found[feature])} and {text_of(price)}")
    return found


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
