"""An xlsx workbook's cells, as Excel shows them. calamine reads the values, but not what _oddities finds."""

import datetime
import io
import re
import zipfile
from collections.abc import Iterator
from typing import IO, Any
from xml.etree import ElementTree

from openpyxl.utils.cell import coordinate_to_tuple
from python_calamine import CalamineWorkbook, SheetVisibleEnum

from afa_lib.datasets.cells import Cell, Percentage, listed, name_key
from afa_lib.own_data.grid import MAX_CELLS, UNCALCULATED, Grid, check_size, numbered

MAX_UNZIPPED_MEGABYTES = 400
Place = tuple[int, int]  # a row and a column, counted from 1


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


def _grid(book: Any, title: str, oddities: dict[Place, str]) -> Grid:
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


def _oddities(archive: zipfile.ZipFile, title: str) -> dict[Place, str]:
    """By row and column: "%" for a percentage, an error's name, or UNCALCULATED. Also checks the size."""
    percent_styles, oddities, results = _percent_styles(archive), {}, {}
    height = width = 0
    for (row, column), cell in _filled_cells(archive, title):
        height, width = row, max(width, column)
        parts = {part.tag.rpartition("}")[2]: part.text for part in cell}
        value = parts.get("v")
        if "f" in parts:  # a formula
            results[row, column] = value or ("" if cell.get("t") == "str" else None)
        if value and cell.get("t") == "e":
            oddities[row, column] = value
        elif value and cell.get("s") in percent_styles:
            oddities[row, column] = "%"
    # calamine fills the whole rectangle. Titles and gaps get some room here, and `numbered` counts exactly.
    check_size(columns=width, cells=max(height * width - MAX_CELLS, 0))
    # Some writers store 0 for every formula, and ask Excel to work them out on opening.
    deferred = {c.get("fullCalcOnLoad") for c in _found(archive, "workbook.xml", "calcPr")} & {"1", "true"}
    placeholders = deferred and set(results.values()) <= {"0", None}
    return oddities | {place: UNCALCULATED for place, v in results.items() if v is None or placeholders}


def _part(archive: zipfile.ZipFile, path: str) -> IO[bytes]:
    """A file under xl/, however the writer spelt its path. One that is absent reads as empty."""
    members = {name.replace("\\", "/").lower(): name for name in archive.namelist()}
    name = members.get("xl/" + path.lower().removeprefix("/").removeprefix("xl/"))
    return archive.open(name) if name else io.BytesIO(b"<empty/>")


def _found(archive: zipfile.ZipFile, path: str, tag: str) -> list[ElementTree.Element]:
    return ElementTree.parse(_part(archive, path)).findall(".//{*}" + tag)


def _percent_styles(archive: zipfile.ZipFile) -> set[str]:
    formats = {f.get("numFmtId"): f.get("formatCode", "") for f in _found(archive, "styles.xml", "numFmts/*")}
    formats = {"9": "%", "10": "%"} | formats
    codes = [formats.get(style.get("numFmtId"), "") for style in _found(archive, "styles.xml", "cellXfs/*")]
    return {str(style) for style, code in enumerate(codes) if "%" in re.sub(r'".*?"|[\\_*].', "", code)}


def _filled_cells(archive: zipfile.ZipFile, title: str) -> Iterator[tuple[Place, ElementTree.Element]]:
    [sheet] = [page for page in _found(archive, "workbook.xml", "sheet") if page.get("name") == title]
    link = next(value for key, value in sheet.items() if key.endswith("}id"))
    [target] = [r for r in _found(archive, "_rels/workbook.xml.rels", "Relationship") if r.get("Id") == link]
    row = 0
    for _, element in ElementTree.iterparse(_part(archive, target.attrib["Target"])):
        if element.tag.endswith("}row"):
            row, column = int(element.get("r", row + 1)), 0
            for cell in element:
                column = coordinate_to_tuple(cell.attrib["r"])[1] if cell.get("r") else column + 1
                if len(cell):
                    yield (row, column), cell
            element.clear()
