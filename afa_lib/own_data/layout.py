"""Finding the table on a sheet: its header among titles, and its rows among units, totals and footnotes.

A row is left out only if it cannot be a case, and a sheet is chosen only if no other could be the table.
"""

import difflib
import re
from collections import Counter
from collections.abc import Collection, Iterable
from itertools import islice, takewhile

from afa_lib.datasets.cells import BLANKS, Cell, listed, name_key, note, parse_number, text_of, value_key
from afa_lib.datasets.habits import Habits
from afa_lib.own_data.grid import Grid

Row = list[Cell]
Rows = dict[int, Row]
SAMPLE_ROWS = 200
UNNAMED = "unnamed column "  # and its position
_SUMMARY = r"(?i)(grand |sub)?(totals?|sum(me)?|gesamt|mean|average|median|sd|stde?v?|count)\b(?!-)"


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


def _filled(row: Row) -> Row:
    return [cell for cell in row if cell != ""]


def _sample(rows: Iterable[Row], codes: Habits) -> list[Row]:
    """The known values of each column, in the first ``rows``."""
    columns = zip(*islice(rows, SAMPLE_ROWS), strict=True)
    return [[cell for cell in cells if not codes.may_be_blank(cell)] for cells in columns]


def _could_be_case(row: Row, sample: list[Row]) -> bool:
    """A case has a number among numbers, a value that other rows have too, or a name like theirs: P01."""

    def form(cell: Cell) -> str:
        return "0" if (n := parse_number(cell)) and not n.unit else value_key(cell).rstrip("0123456789")

    return any(form(cell) in map(form, cells) for cell, cells in zip(row, sample, strict=False) if cell != "")


def _header(grid: Grid, keys: set[str]) -> tuple[int, tuple[int, bool, bool]]:
    """The row number of the likeliest header, and the signs that it heads the table.

    A codebook names the target too, but no class repeats below that name.
    """

    def merit(number: int) -> tuple[int, int]:  # The first cell doesn't count: above row names it is empty.
        names = _filled(row := grid.rows[number])
        return len(keys.intersection(map(name_key, names))) * (len(names) > 1), len(_filled(row[1:]))

    top = max(islice(grid.rows, SAMPLE_ROWS), key=merit)
    places = [j for j, cell in enumerate(grid.rows[top]) if {name_key(cell)} == keys]
    labels = [c for n, row in grid.rows.items() for j in places for c in _filled(row[j : j + 1]) if n > top]
    return top, (min(merit(top)[0], 2), top < max(grid.rows), len(set(labels)) < len(labels))


def find_table(
    grids: list[Grid], target: str | None, features: Collection[str], codes: Habits
) -> tuple[Grid, list[int], dict[str, Row]]:
    """The sheet with the ``features``, or else the ``target``; its table's row numbers; and the columns.

    Without ``features`` the table is one to learn from. ``codes`` has the blanks. A first column without a
    heading is named "".
    """
    grid, top = _sheet_and_header(grids, {name_key(name) for name in features or [str(target)]})
    width = max(map(len, grid.rows.values())) + 1
    rows = {number: row + [""] * (width - len(row)) for number, row in grid.rows.items()}
    above = {number: rows.pop(number) for number in grid.rows if number < top}
    heading = rows.pop(top)
    header = list(map(text_of, heading))
    if len(_filled(heading)) < 2 and not features:
        raise ValueError("there is only one column; separate columns with commas, semicolons or tabs")
    # Without a target, the empty column past the last stands for it.
    label = -1 if target is None else header.index(find_column(target, header, "target"))
    if rows and target is not None:
        _check_header(heading, above, label, _sample(rows.values(), codes))
    if rows and (grid.separator or grid.sheet):  # ARFF has nothing but data below its header.
        _keep_cases(header, rows, label, codes, are_labelled=not features)
    if not rows:
        raise ValueError("there is a header but no rows of data")
    if grid.separator:
        _check_widths(grid, top, rows)
    _fill_merged_cells(grid, top, header, rows)
    return grid, list(rows), _named_columns(header, rows)


def _sheet_and_header(grids: list[Grid], keys: set[str]) -> tuple[Grid, int]:
    sheets = [(*_header(grid, keys), grid) for grid in grids]
    top, signs, grid = max(sheets, key=lambda sheet: (sheet[1], len(sheet[2].rows)))
    if signs[0] and len(rivals := [other.sheet for _, own, other in sheets if own == signs]) > 1:
        raise ValueError(f"the sheets {listed(rivals)} could each be the table; set `sheet` to one")
    return grid, top


def _keep_cases(header: list[str], rows: Rows, label: int, codes: Habits, are_labelled: bool) -> None:
    if all(re.fullmatch(r":?-{3,}:?", text_of(cell)) for cell in _filled(rows[min(rows)])):
        del rows[min(rows)]  # The rule under a Markdown or SQL table's header.
    _drop_repeated_headers(header, rows, label)
    spare = _rows_under_header(header, rows, label, codes)
    spare += _rows_below(header, rows, label if are_labelled else -1, codes)
    if spare:
        note(f"Rows of units, wording, totals, footnotes or another table were left out: {listed(spare)}.")
    for number in set(spare):
        del rows[number]


def _fill_merged_cells(grid: Grid, top: int, header: list[str], rows: Rows) -> None:
    for number, first, last in grid.spans:  # Not so a heading that is merged across the table.
        if len(_filled(row := rows.get(number, []))) > 1:
            row[first : last + 1] = [row[first]] * len(row[first : last + 1])
    for position, cell in enumerate(grid.rows.get(top - 1, [])):
        if position and not header[position]:  # A heading merged over two rows is stored in the upper one.
            header[position] = text_of(cell)


def _check_header(header: Row, above: Rows, label: int, sample: list[Row]) -> None:
    """The row that names the target may be a case of a class so named, or be sorted in among the cases."""
    target = text_of(header[label])
    for number, row in above.items():
        if len(_filled(row[1:])) >= len(_filled(header[1:])) and _could_be_case(header, sample):
            find_column(target, map(text_of, row), "target")
        if row[label] != target and row[label] in sample[label]:
            raise ValueError(f"row {number} has a class, but is above the header; move it below")
    if target in sample[label] and not parse_number(target) and any(map(parse_number, header)):
        raise ValueError(f"{target!r} is a value, and no heading; the table needs a row of column names")


def _check_widths(grid: Grid, top: int, rows: Rows) -> None:
    """A cell too many or too few would move the later values into other columns."""
    width, named = len(grid.rows[top]), len(_filled(grid.rows[top]))
    for number, row in rows.items():
        if _filled(row[width:]) or 1 < len(grid.rows[number]) < named:
            doubt = f"row {number} has {len(grid.rows[number])} cells but the header has {width}"
            raise ValueError(f"{doubt}; keep a {grid.separator!r} for each blank, and quote values with one")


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
            raise ValueError(f"row {number} heads a second table, whose columns must be in the first's order")
        if own == keys and not is_class:
            del rows[number]


def _rows_under_header(header: list[str], rows: Rows, label: int, codes: Habits) -> list[int]:
    """The first rows, if they describe the columns: units, wording, types, ids, or names under headings."""
    top = list(islice(rows.values(), SAMPLE_ROWS))
    first: list[Row] = []
    for k, row in enumerate(top[:-1][:4]):
        if _could_be_case(row, _sample(top[k + 1 :], codes)):
            break
        first.append(row)
    below = _sample(top[len(first) :], codes)

    def describes(row: Row) -> bool:
        """Whether most of its cells are words above numbers, or above a few categories."""
        known = [(c, cells) for c, cells in zip(row, below, strict=True) if not codes.may_be_blank(c)]
        under_words = [cells for cell, cells in known if cells and not parse_number(cell)]
        numeric = [cells for cells in under_words if all(map(parse_number, cells))]
        odd = [cells for cells in under_words if cells in numeric or len(set(cells)) <= len(cells) / 2]
        return (len(odd) > len(known) / 2 and bool(numeric or row[label])) or set(row) <= {"", "-"}

    if first and first[0][label] == "" and any(first[0][j] for j in range(1, len(header)) if not header[j]):
        header[:] = [text_of(cell) or name for cell, name in zip(first[0], header, strict=True)]
        return [min(rows)]
    return list(rows)[: len(list(takewhile(describes, first)))]


def _rows_below(header: list[str], rows: Rows, label: int, codes: Habits) -> list[int]:
    """After the last labelled case: totals, footnotes, and any other table that follows an empty row."""
    classes = {cell for cell, n in Counter(row[label] for row in rows.values()).items() if n > 1} - BLANKS
    last_case = max((number for number, row in rows.items() if row[label] in classes), default=0)
    sample = _sample((row for number, row in rows.items() if number <= last_case), codes)
    places, spare = {name_key(name): j for j, name in enumerate(header) if name}, list[int]()
    for number, row in (item for item in rows.items() if item[0] > last_case):
        lists_a_column = any(places.get(name_key(cell), j) != j for j, cell in enumerate(row))
        if last_case and number - 1 not in rows and (lists_a_column or not _could_be_case(row, sample)):
            return spare + [n for n in rows if n >= number]
        first, *rest = map(text_of, _filled(row))
        # A new case may have nothing but its name, so there a footnote must read as a sentence.
        is_footnote = not rest and re.search(" " if last_case else r"[:*=]|( \S+){3}", first)
        is_summary = re.match(_SUMMARY, first) and all(map(parse_number, rest))
        spare = [*spare, number] if is_footnote or is_summary else []
    return spare


def _named_columns(header: list[str], rows: Rows) -> dict[str, Row]:
    counts = Counter(name_key(name) for name in header if name)
    if repeated := [name for name in header if name and counts[name_key(name)] > 1]:
        raise ValueError(f"there are duplicate columns: {listed(dict.fromkeys(repeated))}; rename one")
    columns: dict[str, Row] = {}
    for position, (name, *cells) in enumerate(zip(header, *rows.values(), strict=True), start=1):
        if name or _filled(cells):
            columns[name or (f"{UNNAMED}{position}" if columns else "")] = cells
    return columns
