"""An xlsx workbook's cells, as Excel shows them. calamine reads the values, but not what _oddities finds."""

import datetime
import io
import re
import zipfile
from typing import Any
from xml.etree import ElementTree

from openpyxl.utils.cell import coordinate_to_tuple
from python_calamine import CalamineWorkbook, SheetVisibleEnum

from afa_lib.datasets.cells import Cell, Percentage, listed, name_key
from afa_lib.own_data.grid import MAX_CELLS, UNCALCULATED, Grid, check_size, numbered

MAX_UNZIPPED_MEGABYTES = 400


def workbook_grids(raw: bytes, sheet: str | None) -> list[Grid]:
    try:
        archive = zipfile.ZipFile(io.BytesIO(raw))
        if sum(member.file_size for member in archive.infolist()) > MAX_UNZIPPED_MEGABYTES * 10**6:
            raise ValueError(f"the workbook is over the limit of {MAX_UNZIPPED_MEGABYTES} MB unzipped")
        book = CalamineWorkbook.from_filelike(io.BytesIO(raw))
        pages = book.sheets_metadata
        titles = [page.name for page in pages if sheet or page.visible == SheetVisibleEnum.Visible]
        chosen = [title for title in titles if not sheet or name_key(title) == name_key(sheet)]
        if not chosen:
            raise ValueError(f"there is no sheet {sheet!r}; the sheets are {listed(titles)}")
        return [_grid(book, title, _oddities(archive, title)) for title in chosen]
    except BaseException as error:  # The readers raise many kinds, and a Rust panic is no Exception.
        if type(error) is ValueError or isinstance(error, KeyboardInterrupt | SystemExit):
            raise
        raise ValueError("this is not a readable .xlsx workbook; save it as .xlsx or CSV") from None


def _grid(book: Any, title: str, oddities: dict[tuple[int, int], str]) -> Grid:
    page = book.get_sheet_by_name(title)
    records = [[_cell(value) for value in row] for row in page.to_python(skip_empty_area=False)]
    for (row, column), shown in oddities.items():
        records += [[] for _ in range(row - len(records))]
        records[row - 1] += [""] * (column - len(records[row - 1]))
        value = records[row - 1][column - 1]
        if shown != "%" or isinstance(value, float):
            records[row - 1][column - 1] = Percentage(f"{100 * value:.15g}") if shown == "%" else shown
    rows, spans = numbered(records), []
    for (top, left), (bottom, right) in page.merged_cell_ranges or ():
        if corner := rows.get(top + 1, [])[left : left + 1]:
            for number in filter(rows.__contains__, range(top + 1, min(bottom + 1, len(records)) + 1)):
                rows[number][left : left + 1] = corner
                spans += [(number, left, right)] * (right > left)
    return Grid(rows, title, spans=spans)


def _cell(value: Any) -> Cell:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return float(value)
    return str(value).removesuffix(" 00:00:00") if isinstance(value, datetime.datetime) else str(value)


def _oddities(archive: zipfile.ZipFile, title: str) -> dict[tuple[int, int], str]:
    """By row and column: "%" for a percentage, an error's name, or UNCALCULATED. Also checks the size."""
    members = {name.replace("\\", "/").lower(): name for name in archive.namelist()}

    def found(part: str, path: str) -> list[ElementTree.Element]:
        return ElementTree.fromstring(archive.read(members[part])).findall(path) if part in members else []

    [own] = [page for page in found("xl/workbook.xml", ".//{*}sheet") if page.get("name") == title]
    link = next(value for key, value in own.items() if key.endswith("}id"))
    [target] = [r.attrib["Target"] for r in found("xl/_rels/workbook.xml.rels", "*") if r.get("Id") == link]
    formats = {f.get("numFmtId"): f.get("formatCode", "") for f in found("xl/styles.xml", "{*}numFmts/*")}
    formats = {"9": "%", "10": "%"} | formats
    codes = [formats.get(style.get("numFmtId"), "") for style in found("xl/styles.xml", "{*}cellXfs/*")]
    percent = {str(style) for style, code in enumerate(codes) if "%" in re.sub(r'".*?"|[\\_*].', "", code)}

    oddities, results, row, column, extent = {}, {}, 0, 0, (0, 0)
    with archive.open(members["xl/" + target.lower().removeprefix("/").removeprefix("xl/")]) as xml:
        for line in (element for _, element in ElementTree.iterparse(xml) if element.tag.endswith("}row")):
            row, column = int(line.get("r", row + 1)), 0
            for cell in line:
                column = coordinate_to_tuple(cell.attrib["r"])[1] if cell.get("r") else column + 1
                parts = {part.tag.rpartition("}")[2]: part.text for part in cell}
                extent = (row, max(extent[1], column)) if parts else extent
                if "f" in parts:
                    results[row, column] = parts.get("v") or ("" if cell.get("t") == "str" else None)
                if parts.get("v") and (cell.get("t") == "e" or cell.get("s") in percent):
                    oddities[row, column] = str(parts["v"]) if cell.get("t") == "e" else "%"
            line.clear()
    # calamine fills the whole rectangle. Titles and gaps get some room here, and `numbered` counts exactly.
    check_size(columns=extent[1], cells=max(extent[0] * extent[1] - MAX_CELLS, 0))
    # Some writers store 0 for every formula, and ask Excel to work them out on opening.
    deferred = any(c.get("fullCalcOnLoad") in ("1", "true") for c in found("xl/workbook.xml", "{*}calcPr"))
    placeholders = deferred and set(results.values()) <= {"0", None}
    return oddities | {place: UNCALCULATED for place, v in results.items() if v is None or placeholders}
