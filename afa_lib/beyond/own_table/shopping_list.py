"""Writing cells or answers for the terminal or a spreadsheet, where a user's text must stay text."""

import io
from typing import Any

import pandas as pd

from afa_lib.writing import inert

_DIGITS = {"score": 3, "probability": 3}


def totals(picks: pd.DataFrame) -> pd.DataFrame:
    """A list of cells by test, the most expensive first: ``feature, cells, cost``."""
    by_test = picks.groupby("feature", sort=False).cost.agg(cells="size", cost="sum")
    return by_test.sort_values("cost", ascending=False, kind="stable").reset_index()


def cases_listed(picks: pd.DataFrame, order: pd.Index) -> pd.DataFrame:
    """A list of cells by case, in the table's ``order``: ``row, tests, cost``."""
    by_case = picks.groupby("row").agg(
        tests=("feature", lambda tests: "; ".join(map(str, tests))), cost=("cost", "sum")
    )
    return by_case.loc[order[order.isin(by_case.index)]].rename_axis("row").reset_index()


def as_text(frame: pd.DataFrame) -> str:
    def shown(cell: Any, digits: int) -> str:
        if isinstance(cell, bool):
            return "yes" if cell else "no"
        return "-" if pd.isna(cell) else f"{cell:.{digits}g}" if isinstance(cell, float) else str(cell)

    cells = {name: [shown(cell, _DIGITS.get(name, 12)) for cell in frame[name].tolist()] for name in frame}
    with pd.option_context("display.unicode.east_asian_width", True):
        return pd.DataFrame(cells).to_string(index=False)


def list_bytes(frame: pd.DataFrame, suffix: str = ".csv", sheet: str = "suggestions") -> bytes:
    if (suffix := suffix.lower()) == ".xlsx":
        return _workbook(frame, sheet)
    safe = frame.astype(object).map(inert)
    text = safe.to_csv(index=False, sep="\t" if suffix == ".tsv" else ",", lineterminator="\n")
    return text.encode("ascii" if text.isascii() else "utf-8-sig")  # Excel needs the mark to assume UTF-8.


def _workbook(frame: pd.DataFrame, title: str) -> bytes:
    content = io.BytesIO()
    with pd.ExcelWriter(content, engine="openpyxl") as writer:
        frame.to_excel(writer, sheet_name=title, index=False, freeze_panes=(1, 0))
        sheet = writer.sheets[title]
        for column in sheet.columns:
            for cell in column:
                if isinstance(cell.value, str) and cell.value:
                    cell.data_type = "s"  # openpyxl takes a leading = for a formula.
            widest = max(len(str(cell.value)) for cell in column)
            sheet.column_dimensions[column[0].column_letter].width = min(widest, 40) + 2
    return content.getvalue()
