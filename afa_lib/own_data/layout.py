"""Finding the table on a sheet: its header among titles, and its rows among units, totals and footnotes."""

import difflib
import math
import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cache
from itertools import compress, islice, starmap, takewhile, zip_longest

from afa_lib.datasets.cells import (
    BLANKS,
    BLANKS_AMONG_NUMBERS,
    SPREADSHEET_ERRORS,
    Cell,
    listed,
    name_key,
    note,
    parse_number,
    text_of,
    value_key,
)
from afa_lib.own_data.grid import Grid

HEADER_SEARCH_ROWS = 100
_SUMMARY = re.compile(r"(?i)(grand |sub)?(totals?|sum|summe|gesamt|mean|average|median|count)\b.*")


@dataclass(frozen=True)
class Sheet:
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


def find_table(
    grids: list[Grid], target: str | None, features: Collection[str], marks: Collection[str]
) -> Sheet:
    """The table, on any of the sheets, with the ``target`` or else the ``features``. ``marks`` are blanks."""
    expected = features if target is None else [target]
    merits = [_header(grid, expected)[:2] for grid in grids]
    grid = grids[merits.index(max(merits))]
    top = -_header(grid, expected)[2]
    header = [text_of(cell) for cell in grid.rows[top]]
    if len(_filled(grid.rows[top])) < 2 and target is not None:
        raise ValueError("there is only one column; separate columns with commas, semicolons or tabs")
    # Without a target, an empty column past the last stands for it.
    label = (
        max(map(len, grid.rows.values()))
        if target is None
        else header.index(find_column(target, header, "target"))
    )
    if merits.count(max(merits)) > 1:
        note(f"Several sheets have such a table, and {grid.sheet!r} was read. Set `sheet` for another.")

    rows = {number: row for number, row in grid.rows.items() if number > top}
    blanks = {*map(value_key, BLANKS | BLANKS_AMONG_NUMBERS | SPREADSHEET_ERRORS), *marks}
    is_sheet = grid.separator or grid.sheet  # ARFF has nothing but data below its header.
    if is_sheet:
        _drop_repeated_headers(header, rows, header[label] if target else max(header))
        _drop_second_table(header, rows, label, blanks)
    short = [n for n, row in rows.items() if grid.separator and len(row) < len(_filled(grid.rows[top]))]
    for number, row in rows.items():
        if grid.separator and _filled(row[len(header) :]):
            raise ValueError(
                f"row {number} has {len(row)} cells but the header has {len(header)}; "
                f"put quotes around any value that contains {grid.separator!r}"
            )
    width = max([len(header), label + 1, *map(len, rows.values())])
    header += [""] * (width - len(header))
    rows = {number: row + [""] * (width - len(row)) for number, row in rows.items()}

    if rows and all(re.fullmatch(r":?-{3,}:?", text_of(cell)) for cell in _filled(rows[min(rows)])):
        del rows[min(rows)]  # The rule under a Markdown or SQL table's header.
    if is_sheet:
        _take_second_header_row(header, rows, label, blanks)
        _drop_footer(rows, label, top if target is None else None)
    for number, first, last in grid.spans:  # Not so a heading that is merged across the table.
        if len(_filled(row := rows.get(number, []))) > 1:
            row[first : last + 1] = [row[first]] * len(row[first : last + 1])
    if not rows:
        raise ValueError("there is a header but no rows of data")
    if short := [number for number in short if number in rows]:
        note(f"Rows with fewer cells than the header were read as ending in blanks: {listed(short)}.")
    for position, cell in enumerate(grid.rows.get(top - 1, [])[:width]):
        if position and not header[position]:  # A heading merged over two rows is stored in the upper one.
            header[position] = text_of(cell)
    return Sheet(grid, list(rows), _named_columns(header, rows))


def _drop_repeated_headers(header: list[str], rows: dict[int, list[Cell]], one_name: str) -> None:
    """Remove the header where it comes again. With its names in other columns, the rows would be misread."""
    places = {name_key(name): position for position, name in enumerate(header) if name}
    target = one_name.casefold()
    spellings = {cell for cell in set().union(*rows.values()) if text_of(cell).casefold() == target}
    suspects = {}
    for number, row in rows.items():
        if not spellings.isdisjoint(row):
            names = {position: cell for position, cell in enumerate(row) if name_key(cell) in places}
            if len(names) > max(1, len(_filled(row)) / 2):
                suspects[number] = names
    others = [row for number, row in rows.items() if number not in suspects]

    @cache
    def is_value(position: int, cell: Cell) -> bool:
        return any(row[position : position + 1] == [cell] for row in others)

    for number, names in suspects.items():
        if all(starmap(is_value, names.items())):
            continue  # A column named smoker may well hold "smoker".
        if any(places[name_key(name)] != position for position, name in names.items()):
            raise ValueError(
                f"row {number} heads a second table, with its columns in another order; "
                "give it the first one's order, or a file of its own"
            )
        if len(names) == len(places) == len(_filled(rows[number])):
            del rows[number]


def _drop_second_table(header: list[str], rows: dict[int, list[Cell]], label: int, blanks: set[str]) -> None:
    """Remove a price list or a summary that follows the last labelled case, after an empty row."""
    labels = {number: row[label] for number, row in rows.items() if len(row) > label}
    classes = {cell for cell, count in Counter(labels.values()).items() if count > 1} - BLANKS
    last_case = max((number for number, cell in labels.items() if cell in classes), default=math.inf)
    cases = islice((row for number, row in rows.items() if number <= last_case), 200)
    numeric = [_are_numbers(cells, blanks) for cells in zip_longest(*cases, fillvalue="")]
    names = set(map(name_key, filter(None, header)))
    for start in [number for number in rows if number > last_case and number - 1 not in rows]:
        opening = [rows[number] for number in takewhile(rows.__contains__, range(start, start + 5))]
        heading = next((row for row in opening if len(_filled(row)) > 1), [])
        heads_numbers = not any(map(parse_number, heading)) and any(
            value_key(cell) not in blanks for cell in compress(heading, numeric)
        )
        columns = zip_longest(*opening, fillvalue="")
        lists_columns = any(len(names.intersection(map(name_key, cells))) > 1 for cells in columns)
        if heads_numbers or lists_columns:
            note(f"A second table below the first was left out: rows {start} to {max(rows)}.")
            for number in [number for number in rows if number >= start]:
                del rows[number]
            return


def _are_numbers(cells: Iterable[Cell], blanks: set[str]) -> bool:
    known = [cell for cell in cells if value_key(cell) not in blanks]
    return bool(known) and all(map(parse_number, known))


def _take_second_header_row(
    header: list[str], rows: dict[int, list[Cell]], label: int, blanks: set[str]
) -> None:
    """Remove a first row that holds units, or the names under merged group headings."""
    if len(rows) < 2:
        return
    (number, first), *others = islice(rows.items(), 200)
    words_above_numbers = 0
    for cell, *cells in zip(first, *(row for _, row in others), strict=True):
        below = [other for other in cells if value_key(other) not in blanks]
        if parse_number(cell) or value_key(cell) in map(value_key, below):
            return  # A measurement, or a value that other rows have too.
        words_above_numbers += value_key(cell) not in blanks and _are_numbers(below, blanks)
    fills_a_gap = any(cell and not name for cell, name in zip(first[1:], header[1:], strict=True))
    if first[label] == "" and fills_a_gap:
        header[:] = [text_of(cell) or name for cell, name in zip(first, header, strict=True)]
        note(f"Row {number} was read as the second line of the header.")
    elif words_above_numbers >= (1 if first[label] in BLANKS else 2) or set(first) <= {"", "-"}:
        note(f"Row {number} was left out: it looks like units, not data.")
    else:
        return
    del rows[number]


def _drop_footer(rows: dict[int, list[Cell]], label: int, top_of_new_cases: int | None) -> None:
    # A new case may have nothing but its name, so there a footnote must follow an empty row.
    gap = min((n for n in rows if n - 1 not in rows and n - 1 != top_of_new_cases), default=math.inf)
    labels = Counter(row[label] for row in rows.values())
    dropped = []
    for number, row in reversed(rows.items()):
        first, *rest = _filled(row) or [""]
        has_class = row[label] not in BLANKS and labels[row[label]] > 1
        is_summary = _SUMMARY.fullmatch(text_of(first)) and all(map(parse_number, rest))
        is_footnote = not rest and " " in text_of(first) and (top_of_new_cases is None or number >= gap)
        if has_class or not (is_summary or is_footnote):
            break
        dropped.append(number)
    for number in dropped:
        del rows[number]
    if dropped:
        note(f"Totals or footnotes below the table were left out: row {listed(sorted(dropped))}.")


def _named_columns(header: list[str], rows: dict[int, list[Cell]]) -> dict[str, list[Cell]]:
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
