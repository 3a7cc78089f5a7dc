"""From the bytes of a file to its grids: choosing the format, and reading CSV and TSV."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path

from afa_lib.datasets.cells import name_key, note, tidy
from afa_lib.own_data.arff import arff_grid
from afa_lib.own_data.grid import UNSETTLED, Grid, numbered

MAX_MEGABYTES = 100
_QUOTED = re.compile(r' *"(.*)" *$')


@contextmanager
def errors_naming(path: str | Path) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def read_grids(
    path: str | Path,
    *,
    names: Collection[str] = (),
    marks: Collection[str] = (),
    sheet: str | None = None,
    encoding: str | None = None,
) -> list[Grid]:
    """The file's non-empty sheets. The ``names`` expected in it help to tell its separator."""
    path = Path(path).expanduser()
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_MEGABYTES * 10**6 + 1)
    except OSError as error:
        raise ValueError(f"cannot be read: {error.strerror}") from None
    if len(raw) > MAX_MEGABYTES * 10**6:
        raise ValueError(f"the file is over the limit of {MAX_MEGABYTES} MB; use a sample of its rows")
    if raw.startswith(b"PK\x03\x04"):
        from afa_lib.own_data.workbooks import workbook_grids  # which takes a while to import

        grids = workbook_grids(raw, sheet)
    elif raw.startswith(b"\xd0\xcf\x11\xe0"):
        raise ValueError("this is an old .xls or a password-protected workbook; save it as .xlsx or CSV")
    else:
        text = _decoded(raw, encoding).removeprefix("\ufeff").removesuffix("\x1a")
        text = re.sub(r"\r\r?\n|\r", "\n", text)
        is_arff = path.suffix.lower() == ".arff" or re.search(r"(?im)^@relation\s", text[:100_000])
        grids = [arff_grid(text, marks) if is_arff and text.strip() else _text_grid(text, names)]
    if not any(grid.rows for grid in grids):
        raise ValueError("the file is empty")
    return [grid for grid in grids if grid.rows]


def _decoded(raw: bytes, encoding: str | None) -> str:
    """UTF-8 is read as such, and ``encoding`` is for other text, so one option serves a job's files."""
    start = 0
    if b"\0" not in raw[:100]:  # UTF-16 can pass for UTF-8
        try:
            return raw.decode()
        except UnicodeDecodeError as error:
            start = error.start - error.start % 50_000
    if not encoding:
        import chardet

        sample = raw[start : start + 100_000]  # It would take minutes over a whole large file.
        if not (encoding := chardet.detect(sample, should_rename_legacy=True)["encoding"]):
            raise ValueError("this is not a CSV, TSV, xlsx or ARFF file; if it is text, set `encoding`")
        note(f"The file is not UTF-8, and was read as {encoding}. If names look wrong, set `encoding`.")
    try:
        return raw.decode(encoding)
    except (LookupError, UnicodeError):
        raise ValueError(f"the file cannot be read as {encoding!r} text; set `encoding` to its own") from None


def _separator(text: str, names: Collection[str]) -> str:
    """The separator that reveals the expected names or, failing that, gives most rows the same width."""
    keys = {name_key(name) for name in names}

    def merit(separator: str) -> tuple[int, int]:
        lines = io.StringIO(text[:100_000])
        rows = islice(csv.reader(lines, delimiter=separator, skipinitialspace=True), 100)
        split = [row for row in rows if len(row) > 1]
        found = keys & {name_key(tidy(cell)) for row in split for cell in row}
        return len(found), max(Counter(map(len, split)).values(), default=0)

    return max("\t;,|", key=merit)


def _records(text: str, separator: str) -> Iterator[list[str]]:
    # Plain TSV has no quoting, though Excel's has. Lines of one width that quotes would join are the former.
    tabs = {line.count("\t") for line in text.split("\n") if line}
    if separator == "\t" and len(tabs) == 1:
        for cells in (line.split("\t") for line in text.split("\n")):
            yield [found[1].replace('""', '"') if (found := _QUOTED.match(cell)) else cell for cell in cells]
        return
    # A quote that is never closed swallows the rows after it, and so the empty line that is added here.
    lines, start = [f"{line}\n" for line in [*text.split("\n"), ""]], 0
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    unquoted = re.sub(r'"[^"]*"', '""', text)
    is_spaced = unquoted.count(f"{separator} ") > unquoted.count(separator) / 2
    with suppress(csv.Error):
        for record in reader:
            joined = lines[start : reader.line_num]
            if record and (reader.line_num == len(lines) or _are_rows(joined, record, separator, is_spaced)):
                break
            start = reader.line_num
            yield record
    if start < len(lines):
        raise ValueError(f"the quotation mark opened on line {start + 1} is not closed there; remove it")


def _are_rows(lines: list[str], record: list[str], separator: str, is_spaced: bool) -> bool:
    """Whether the ``lines`` of one record are rows that stray quotation marks join, and not a note's lines.

    A comma before a space is a note's own, unless the file ``is_spaced`` throughout or a mark is a ditto.
    """
    if len(lines) > 1 and not is_spaced and not any(cell.startswith((separator, "\n")) for cell in record):
        lines = [line.replace(f"{separator} ", "") for line in lines]
    return sum(line.count(separator) >= max(len(record) - 1, 1) for line in lines) > 1


def _text_grid(text: str, names: Collection[str]) -> Grid:
    if fenced := re.fullmatch(r"(?s)\s*```\w*\n(.*)```\s*", text):
        text = fenced[1]
    if declared := re.match(r'(?i)"?sep=(.)"?.*\n', text):  # Excel obeys this line, and doesn't count it.
        separator, text = declared[1], text[declared.end() :]
    else:  # R's write.table puts spaces between quoted names.
        separator = " " if re.match(r'"[^"]*"( "[^"]*")+\n', text) else _separator(text, names)
    rows = numbered(_records(text, separator))
    header, *others = rows.values() or [[]]
    row_names = {row[0] for row in others if len(row) == len(header) + 1 > 2}
    if len(row_names - {""}) == len(others) and any(row[-1] != "" for row in others):
        header.insert(0, "")  # R gives them no heading.
    return Grid(rows, separator=separator, decimal=UNSETTLED if separator == ";" else ".")
