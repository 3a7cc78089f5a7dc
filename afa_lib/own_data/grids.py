"""From the bytes of a file to its grids: choosing the format, and reading CSV and TSV."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path

from afa_lib.datasets.cells import name_key, note, tidy
from afa_lib.own_data.arff import arff_grid
from afa_lib.own_data.grid import Grid, numbered

MAX_MEGABYTES = 100
_CODE_PAGES = [*(f"cp{page}" for page in (1252, 1250, 1251, *range(1253, 1258), 932, 949)), "gb18030", "big5"]
_UNICODE = ["utf-16", "utf-16-le", "utf-16-be", "utf-32"]


def read_grids(
    path: str | Path,
    *,
    names: Collection[str] = (),
    marks: Collection[str] = (),
    sheet: str | None = None,
    encoding: str | None = None,
    unless_utf8: bool = False,
) -> list[Grid]:
    """The file's non-empty sheets. The ``names`` expected in it help to tell its encoding and separator.

    With ``unless_utf8``, ``encoding`` is another file's, and applies only if this one is not UTF-8.
    """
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
        if unless_utf8 and b"\0" not in raw and raw.decode(errors="ignore").encode() == raw:
            encoding = None
        text = (
            re.sub(r"\r\r?\n|\r", "\n", _decoded(raw, encoding, names))
            .removeprefix("\ufeff")
            .removesuffix("\x1a")
        )
        is_arff = path.suffix.lower() == ".arff" or re.search(r"(?im)^@relation\s", text[:100_000])
        grids = [arff_grid(text, marks) if is_arff and text.strip() else _text_grid(text, names)]
    if not any(grid.rows for grid in grids):
        raise ValueError("the file is empty")
    return [grid for grid in grids if grid.rows]


def _decoded(raw: bytes, encoding: str | None, names: Collection[str]) -> str:
    try:
        if encoding or not re.search(rb"[\x00-\x08]", raw[:2000]):  # UTF-16 can pass for UTF-8
            return raw.decode(encoding or "utf-8")
    except LookupError:
        raise ValueError(f"there is no encoding named {encoding!r}") from None
    except UnicodeError:
        if encoding:
            raise ValueError(f"the file is not valid {encoding} text") from None
    import chardet

    # A few letters are too little for any detector, so a name that must be in the file comes first.
    telling, start = [name.casefold() for name in names if not name.isascii()], raw[:100_000]
    pages = [
        page for page in _CODE_PAGES if all(n in start.decode(page, "replace").casefold() for n in telling)
    ]
    guesses = chardet.detect_all(
        raw, ignore_threshold=True, include_encodings=[*(pages or _CODE_PAGES), *_UNICODE, "utf-8"]
    )
    # Where the evidence is even, as for "año" against "ańo", Western text is much the likeliest.
    encoding = max(guesses, key=lambda g: g["confidence"] * (1.6 if g["encoding"] == "Windows-1252" else 1))[
        "encoding"
    ]
    if not encoding:
        raise ValueError(
            "this is not a CSV, TSV, xlsx or ARFF file; if it is text, set the `encoding` option"
        )
    note(f"The file is not UTF-8, and was read as {encoding}. If names look wrong, set `encoding`.")
    return raw.decode(encoding, errors="replace")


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
            yield [
                re.sub(r'^ *"(.*)" *$', lambda quoted: quoted[1].replace('""', '"'), cell)
                if '"' in cell
                else cell
                for cell in cells
            ]
        return
    # An unclosed quote swallows the rows after it. It would swallow this last one too.
    reader = csv.reader(io.StringIO(text + "\n\n"), delimiter=separator, skipinitialspace=True)
    line, lines = 1, text.count("\n") + 2
    unclosed = "the quotation mark opened on line {} is not closed"
    try:
        for record in reader:
            if reader.line_num > line:
                swallowed = max(cell.count(separator) for cell in record if "\n" in cell)
                if reader.line_num >= lines or swallowed >= (reader.line_num - line) * max(
                    len(record) - 1, 4
                ):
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
    return Grid(rows, separator=separator, decimal=None if separator == ";" else ".")
