"""From the bytes of a file to its grids: choosing the format, and reading CSV and TSV."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from afa_lib.datasets.cells import name_key, note, tidy
from afa_lib.own_data.arff import arff_grid
from afa_lib.own_data.grid import UNSETTLED, Grid, numbered

MAX_MEGABYTES = 100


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
        raise ValueError(
            "this is an old .xls or a password-protected workbook; save it as plain .xlsx or CSV"
        )
    else:
        text = (
            re.sub(r"\r\r?\n|\r", "\n", _decoded(raw, encoding)).removeprefix("\ufeff").removesuffix("\x1a")
        )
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


def _unquoted(quoted: re.Match[str]) -> str:
    return quoted[1].replace('""', '"')


def _records(text: str, separator: str) -> Iterator[list[str]]:
    # Plain TSV has no quoting, though Excel's has. Lines of one width that quotes would join are the former.
    tabs = {line.count("\t") for line in text.split("\n") if line}
    if separator == "\t" and len(tabs) == 1:
        for cells in (line.split("\t") for line in text.split("\n")):
            yield [re.sub(r'^ *"(.*)" *$', _unquoted, cell) if '"' in cell else cell for cell in cells]
        return
    # An unclosed quote swallows the rows after it. It would swallow this last one too.
    reader = csv.reader(io.StringIO(text + "\n\n"), delimiter=separator, skipinitialspace=True)
    line, lines = 1, text.count("\n") + 2
    unclosed = "the quotation mark opened on line {} is not closed"
    try:
        for record in reader:
            if reader.line_num > line:
                swallowed = max(cell.count(separator) for cell in record if "\n" in cell)
                whole_rows = (reader.line_num - line) * max(len(record) - 1, 4)
                if reader.line_num >= lines or swallowed >= whole_rows:
                    raise ValueError(unclosed.format(line))
                if swallowed >= max(len(record) - 1, 1):
                    note(f"Quotation marks join lines {line} to {reader.line_num} into one row.")
            line = reader.line_num + 1
            yield record
    except csv.Error:
        raise ValueError(unclosed.format(line) + ", or a cell there is far too long") from None


def _text_grid(text: str, names: Collection[str]) -> Grid:
    if fenced := re.fullmatch(r"(?s)\s*```\w*\n(.*)```\s*", text):
        text = fenced[1]
    if declared := re.match(r'(?i)"?sep=(.)"?.*\n', text):  # Excel obeys this line, and doesn't count it.
        separator, text = declared[1], text[declared.end() :]
    else:
        separator = _separator(text, names)
    rows = numbered(_records(text, separator))
    return Grid(rows, separator=separator, decimal=UNSETTLED if separator == ";" else ".")
