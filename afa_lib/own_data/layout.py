"""Finding the table on a sheet: its header among titles, and its rows among units, totals and footnotes."""

import difflib
import re
from collections import Counter
from collections.abc import Collection, Iterable
from itertools import compress, islice, takewhile
from typing import NamedTuple

from afa_lib.datasets.cells import BLANKS, Cell, listed, name_key, note, parse_number, text_of, value_key
from afa_lib.datasets.habits import Habits
from afa_lib.own_data.grid import Grid

Rows = dict[int, list[Cell]]
HEADER_SEARCH_ROWS = 100
_SUMMARY = re.compile(r"(?i)(grand |sub)?(totals?|sum|summe|gesamt|mean|average|median|sd|stde?v?|count)\b.*")


class Sheet(NamedTuple):
    grid: Grid
    row_numbers: list[int]
    columns: dict[str, list[Cell]]  # A first column without a heading is named "".


def find_column(name: str, columns: Iterable[str], role: str) -> str:
    """The column that a user means by ``name``, whatever its letter case."""
    by_key = {name_key(column): column for column in columns}
    key = name_key(str(name))
    if key not in by_key:
        close = difflib.get_close_matches(key, by_key, n=1)
        hint = f" (did you mean {by_key[close[0]]!r}?)" if close else ""
        names = listed(filter(None, by_key.values()), 20)
        raise ValueError(f"there is no {role} column {name!r}{hint}; the columns are {names}")
    return by_key[key]


def _filled(row: list[Cell]) -> list[Cell]:
    return [cell for cell in row if cell != ""]


def _header(grid: Grid, names: Collection[str]) -> tuple[int, int, int]:
    """How many of ``names`` the likeliest header has, how many names in all, and its row number, negated."""
    keys = set(map(name_key, names))
    return max(
        # The first cell doesn't count: above row names it is often empty.
        (
            len(keys.intersection(map(name_key, _filled(row)))) * (len(_filled(row)) > 1),
            len(_filled(row[1:])),
            -number,
        )
        for number, row in islice(grid.rows.items(), HEADER_SEARCH_ROWS)
    )


def find_table(grids: list[Grid], target: str | None, features: Collection[str], codes: Habits) -> Sheet:
    """The table, on any of the sheets, with the ``target`` or else the ``features``. ``codes`` has blanks."""
    expected = features if target is None else [target]
    merits = [_header(grid, expected)[:2] for grid in grids]
    grid = grids[merits.index(max(merits))]
    top, width = -_header(grid, expected)[2], max(map(len, grid.rows.values())) + 1
    rows = {number: row + [""] * (width - len(row)) for number, row in grid.rows.items() if number >= top}
    header = list(map(text_of, rows.pop(top)))
    if len(_filled(grid.rows[top])) < 2 and target is not None:
        raise ValueError("there is only one column; separate columns with commas, semicolons or tabs")
    # Without a target, the empty column past the last stands for it.
    label = -1 if target is None else header.index(find_column(target, header, "target"))
    if merits.count(max(merits)) > 1:
        note(f"Several sheets have such a table, and {grid.sheet!r} was read. Set `sheet` for another.")

    if rows and all(re.fullmatch(r":?-{3,}:?", text_of(cell)) for cell in _filled(rows[min(rows)])):
        del rows[min(rows)]  # The rule under a Markdown or SQL table's header.
    if rows and (grid.separator or grid.sheet):  # ARFF has nothing but data below its header.
        _drop_repeated_headers(header, rows, label)
        if spare := _rows_under_header(header, rows, label, codes) + _rows_below(header, rows, label, codes):
            note(
                f"Rows of units, wording, totals, footnotes or another table were left out: {listed(spare)}."
            )
            rows = {number: rows[number] for number in sorted(rows.keys() - spare)}
    if not rows:
        raise ValueError("there is a header but no rows of data")
    if grid.separator:
        _check_widths(grid, top, rows)
    for number, first, last in grid.spans:  # Not so a heading that is merged across the table.
        if len(_filled(row := rows.get(number, []))) > 1:
            row[first : last + 1] = [row[first]] * len(row[first : last + 1])
    for position, cell in enumerate(grid.rows.get(top - 1, [])):
        if position and not header[position]:  # A heading merged over two rows is stored in the upper one.
            header[position] = text_of(cell)
    return Sheet(grid, list(rows), _named_columns(header, rows))


def _check_widths(grid: Grid, top: int, rows: Rows) -> None:
    width, named = len(grid.rows[top]), len(_filled(grid.rows[top]))
    for number in (number for number, row in rows.items() if _filled(row[width:])):
        raise ValueError(
            f"row {number} has {len(grid.rows[number])} cells but the header has {width}; "
            f"put quotes around any value that contains {grid.separator!r}"
        )
    if short := [number for number in rows if len(grid.rows[number]) < named]:
        note(f"Rows with fewer cells than the header were read as ending in blanks: {listed(short)}.")


def _drop_repeated_headers(header: list[str], rows: Rows, label: int) -> None:
    """Remove the header where it comes again. With its names in other columns, the rows would be misread."""
    keys, one_name = list(map(name_key, header)), (header[label] or max(header)).casefold()
    spellings = {cell for cell in set().union(*rows.values()) if text_of(cell).casefold() == one_name}
    suspects = {n: list(map(name_key, row)) for n, row in rows.items() if not spellings.isdisjoint(row)}
    # A column named ill may well hold "ill".
    is_class = any(own != keys and own[label] == keys[label] != "" for own in suspects.values())
    for number, own in suspects.items():
        moved = [key for key, usual in zip(own, keys, strict=True) if key and key != usual and key in keys]
        if len(moved) > 1:
            raise ValueError(
                f"row {number} heads a second table, with its columns in another order; "
                "give it the first one's order, or a file of its own"
            )
        if own == keys and not is_class:
            del rows[number]


def _known_columns(rows: Iterable[list[Cell]], codes: Habits) -> list[list[Cell]]:
    return [[cell for cell in cells if not codes.may_be_blank(cell)] for cells in zip(*rows, strict=True)]


def _under_words(row: list[Cell], columns: list[list[Cell]], codes: Habits) -> list[list[Cell]]:
    """Those of the ``columns`` that have values, and in which ``row`` has a word."""
    words = [not (codes.may_be_blank(cell) or parse_number(cell)) for cell in row]
    return list(filter(None, compress(columns, words)))


def _rows_under_header(header: list[str], rows: Rows, label: int, codes: Habits) -> list[int]:
    """The first rows, if they describe the columns: units, wording, types, ids, or names under headings."""
    top = list(islice(rows.values(), 200))
    counts = [Counter(map(value_key, cells)) for cells in _known_columns(top, codes)]

    def is_no_case(row: list[Cell]) -> bool:
        """A case has a measurement, or a value that other rows have too."""
        is_shared = any(own[value_key(cell)] > 1 for cell, own in zip(row, counts, strict=True))
        return not is_shared and all(number.unit for number in map(parse_number, row) if number)

    def oddity(row: list[Cell]) -> int:
        """Two for each word above numbers and, in a labelled row, one for each above a few categories."""
        columns = _under_words(row, below, codes)
        few = sum(len(set(cells)) <= len(cells) / 2 for cells in columns if row[label] not in BLANKS)
        return few + 2 * sum(all(map(parse_number, cells)) for cells in columns)

    if not (first := list(takewhile(is_no_case, top[:-1][:4]))):
        return []
    below = _known_columns(top[len(first) :], codes)
    names_a_column = any(cell and not name for cell, name in zip(first[0][1:], header[1:], strict=True))
    # One odd word is enough only if it stands alone: beside an id it is a case's mistyped value.
    sizes = [sum(not codes.may_be_blank(cell) for cell in row) for row in first]
    is_odd = any(oddity(row) >= (2 if size == 1 else 3) for row, size in zip(first, sizes, strict=True))
    if names_a_column and first[0][label] == "":
        header[:] = [text_of(cell) or name for cell, name in zip(first[0], header, strict=True)]
    elif is_odd or set(first[0]) <= {"", "-"}:
        header[:] = [name or text_of(cell) for cell, name in zip(first[0], header, strict=True)]
    else:
        return []
    return list(islice(rows, max((depth for depth, row in enumerate(first, 1) if oddity(row)), default=1)))


def _rows_below(header: list[str], rows: Rows, label: int, codes: Habits) -> list[int]:
    """After the last labelled case: totals, footnotes, and any other table that follows an empty row."""
    classes = {cell for cell, n in Counter(row[label] for row in rows.values()).items() if n > 1} - BLANKS
    last_case = max((number for number, row in rows.items() if row[label] in classes), default=0)
    cases = _known_columns(islice((row for n, row in rows.items() if n <= last_case), 200), codes)
    places, gap, spare = {name_key(name): j for j, name in enumerate(header) if name}, 0, list[int]()
    for number, row in (item for item in rows.items() if item[0] > last_case):
        gap = number if number - 1 not in rows and number != next(iter(rows)) else gap
        if gap and last_case:
            lists_a_column = any(places.get(name_key(cell), j) != j for j, cell in enumerate(row))
            is_heading = len(_filled(row)) > 1 and not any(map(parse_number, row))
            over_numbers = any(all(map(parse_number, cells)) for cells in _under_words(row, cases, codes))
            if lists_a_column or (is_heading and over_numbers):
                return [n for n in rows if n >= gap or n in spare]
        first, *rest = _filled(row)
        # A new case may have nothing but its name, so there a footnote must follow an empty row.
        is_footnote = not rest and " " in text_of(first) and (label >= 0 or gap)
        is_summary = _SUMMARY.fullmatch(text_of(first)) and all(map(parse_number, rest))
        spare = [*spare, number] if is_footnote or is_summary else []
    return spare


def _named_columns(header: list[str], rows: Rows) -> dict[str, list[Cell]]:
    counts = Counter(name_key(name) for name in header if name)
    if repeated := [name for name in header if name and counts[name_key(name)] > 1]:
        raise ValueError(
            f"there are duplicate columns: {listed(dict.fromkeys(repeated))}; rename or delete one"
        )
    columns: dict[str, list[Cell]] = {}
    for position, (name, *cells) in enumerate(zip(header, *rows.values(), strict=True), start=1):
        if name or (_filled(cells) and not columns):
            columns[name] = cells
        elif _filled(cells):
            note(f"Column {position} was left out: it has no name.")
    return columns
