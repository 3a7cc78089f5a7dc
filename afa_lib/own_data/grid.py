"""What every file format becomes: numbered rows of cells, whatever they mean."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from afa_lib.datasets.cells import Cell, tidy

MAX_ROWS = 200_000
MAX_COLUMNS = 2_000
MAX_CELLS = 5_000_000
UNCALCULATED = "#UNCALCULATED FORMULA"
UNSETTLED = "?"  # in place of a decimal mark, where 1.234 may be either number


@dataclass(frozen=True)
class Grid:
    """A sheet's non-empty rows, by the number that a spreadsheet shows beside them."""

    rows: dict[int, list[Cell]]
    sheet: str = ""
    separator: str = ""  # Of a text file.
    decimal: str = UNSETTLED  # The mark to assume where the numbers themselves don't tell.
    domains: dict[str, list[str]] = field(default_factory=dict)  # The nominal values that ARFF declares.
    spans: list[tuple[int, int, int]] = field(default_factory=list)  # Merged: row, first and last column.


def check_size(rows: int = 0, columns: int = 0, cells: int = 0) -> None:
    sizes = {"rows": (rows, MAX_ROWS), "columns": (columns, MAX_COLUMNS), "cells": (cells, MAX_CELLS)}
    for what, (size, limit) in sizes.items():
        if size > limit:
            raise ValueError(f"the table is over the limit of {limit:,} {what}; use a part of it")


def numbered(records: Iterable[list[Any]]) -> dict[int, list[Cell]]:
    filled: dict[int, list[Any]] = {}
    width = 0
    for number, record in enumerate(records, start=1):
        if record.count("") < len(record):
            width = max(width, len(record))
            check_size(len(filled), width, len(filled) * width)  # The header is no row of the table.
            filled[number] = record
    rows = {n: [tidy(c) if isinstance(c, str) else c for c in record] for n, record in filled.items()}
    return {number: row for number, row in rows.items() if row.count("") < len(row)}
