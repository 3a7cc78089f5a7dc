"""What one cell may say: nothing, a number in some country's spelling, a date, or text."""

import re
import unicodedata
import warnings
from collections.abc import Iterable
from decimal import Decimal
from functools import lru_cache
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from afa_lib.datasets.times import clock_format, days_of, parse_time, time_kind

# A spreadsheet's own numbers arrive as floats, and need no guess about their decimal mark.
Cell = str | float

SPREADSHEET_ERRORS = {"#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"}
BLANKS = {"", "?", "NA", "na", "N/A", "N/a", "n/a", "n.a.", "N.A.", "#N/A", "<NA>", "NaN", "nan", "NULL"}
BLANKS |= {r"\N", *SPREADSHEET_ERRORS}
# Among words these may be values, as "-" is a negative test. Among numbers they are blanks.
MAYBE_BLANKS = {"-", "--", "–", "—", ".", "missing", "unknown", "unk", "pending", "tbd", "null"}
MAYBE_BLANKS |= {f"not {done}" for done in ("available", "done", "known", "measured", "recorded", "tested")}
LIMIT_STEP = 0.001  # "<5" is read as this share below 5, so that a cut can fall between the two

_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f\u200b\ufeff\ufffe\uffff]")
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans("−’≤≥×", "-'<>x")
_CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₹₩₽]|USD|EUR|GBP|CAD|AUD|CHF|JPY|INR|kr\.?|zł)"
_FLAG = r"(?:[(\[]?(?:HH?|LL?|(?i:high|low))[)\]]?\**|[*↑↓]+)"  # a laboratory's, for a result out of range
_POWER = r"(?:[x*] ?|(?<= ))10(?=[\^*]|[^\W\d])"  # which opens a unit such as x10^9/L
_UNIT = rf"(?:[^\W\d]|[%‰°]|/(?![ \d])|{_POWER})[\w/%°^*.]*(?: ?Hg| m[2²]| ?/\w+)?"
_NUMBER = re.compile(
    rf"(?:[HL] )?(?:(?P<limit>[<>])=? ?)?(?P<sign>[-+]?)(?:(?P<currency>{_CURRENCY}) ?)?"
    r"(?P<digits>[-+]?[.,]?\d+(?:[.,']\d+| \d{3})*\.?)(?P<exponent>[eE][-+]?\d+)?"
    rf"(?: ?{_FLAG}(?<![ \d][HL]))?(?: [HL](?= ))?"  # a bare H or L is left for the unit
    rf"(?: ?(?:(?P<currency_after>{_CURRENCY})|(?P<unit>{_UNIT})(?: {_FLAG})?))?"
)
# An accountant's (12.50) is negative, and "$ -" is nothing. (1) numbers an answer on a form.
_ACCOUNTED = re.compile(rf"(?:(?P<currency>{_CURRENCY}) ?)?\((?!\d\))(?P<owed>[^-+<>()]+)\)|{_CURRENCY} ?-")
_SPELLINGS = {
    ".": re.compile(r"[-+]?(\d*|[1-9]\d{0,2}([, ']\d{3})+|[1-9]\d?(,\d\d)+,\d{3})(\.\d*)?"),
    ",": re.compile(r"[-+]?(\d*|[1-9]\d{0,2}([. ']\d{3})+)(,\d+)?"),
}


class Percentage(float):
    """A workbook's number that is shown with a percent sign."""


class FileNote(UserWarning):
    """Something that the reader decided about a file, and that its owner may want to overrule."""


def note(message: str) -> None:
    warnings.warn(message, FileNote, stacklevel=2)


def listed(items: Iterable[object], limit: int = 8) -> str:
    """The first few items, short enough for a one-line message."""
    shown = [repr(item[:40]) if isinstance(item, str) else str(item) for item in items]
    return ", ".join(shown[:limit]) + (f" and {len(shown) - limit} more" if len(shown) > limit else "")


def tidy(text: str) -> str:
    """``text`` without the differences that nobody can see: stray spaces, control codes, split accents."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    return " ".join(text.split())


def text_of(cell: Cell) -> str:
    return cell if isinstance(cell, str) else repr(cell).removesuffix(".0")


def value_key(cell: Cell) -> str:
    """The same for spellings that differ only in letter case, letter width or a closing full stop."""
    return unicodedata.normalize("NFKC", text_of(cell)).casefold().removesuffix(".")


def spelling_key(value: Any) -> str:
    """The same for a value of any type and for its text: 2, 2.0 and "2", or True and "TRUE"."""
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", value_key(tidy(str(value))))


def name_key(name: Cell) -> str:
    """The same for column names that also differ in spaces against underscores."""
    return tidy(value_key(name).replace("_", " "))


def unit_key(unit: str) -> str:
    """The same for "mm Hg" and "mmHg", "year" and "years", or "x10^9/L" and "10^9/L"."""
    return re.sub(r"^[x*] ?(?=10)| |(?<=[a-z]{2})s$", "", value_key(unit))


class Number(NamedTuple):
    """A cell's value under each convention that can explain it, and what was written beside it.

    A convention is a decimal mark or, for a date, "dmy" or "mdy".
    """

    readings: dict[str, float]
    unit: str = ""  # or currency, or the format of a duration
    is_money: bool = False
    is_limit: bool = False  # as in <5
    kind: str = ""  # of time

    @property
    def least(self) -> float:
        return min(self.readings.values())


def parse_number(value: Any) -> Number | None:
    """What a value of any type could mean as a number. ``Habits.number`` chooses among the readings."""
    if isinstance(value, str):
        return _parse_text(value)
    if kind := time_kind(value):
        return Number(dict.fromkeys(("dmy", "mdy"), days_of(value)), kind=kind)
    if not isinstance(value, float | Real | Decimal | np.bool_):
        return None
    return Number(dict.fromkeys(".,", float(value)), "%" if isinstance(value, Percentage) else "")


@lru_cache(maxsize=2**16)
def _parse_text(text: str) -> Number | None:
    text = tidy(text if text.isascii() else text.translate(_FULL_WIDTH))
    if times := parse_time(text):
        days = {order: days_of(time) for order, time in times.items()}
        return Number(days, clock_format(text), kind=time_kind(times[min(times)]))
    if accounted := _ACCOUNTED.fullmatch(text):
        text = f"-{accounted['currency'] or ''}{accounted['owed']}" if accounted["owed"] else text[:-1] + "0"
    if not (match := _NUMBER.fullmatch(text)):
        return None
    digits, exponent = match["sign"] + match["digits"], match["exponent"] or ""
    readings = {
        mark: float(re.sub(rf"[^-+\d{mark}]", "", digits).replace(",", ".") + exponent)
        for mark, spelling in _SPELLINGS.items()
        if spelling.fullmatch(digits)
    }
    if len(set(readings.values())) == 2:
        if exponent:  # Nobody groups thousands before an exponent.
            del readings["," if "." in digits else "."]
        elif match["currency"] in ("$", "£"):
            del readings[","]
    if match["limit"]:
        step = LIMIT_STEP if match["limit"] == ">" else -LIMIT_STEP
        readings = {mark: float(f"{n + step * (abs(n) or 1):.12g}") for mark, n in readings.items()}
    currency = match["currency"] or match["currency_after"]
    unit = unit_key(match["unit"] or currency or "")
    return Number(readings, unit, bool(currency), bool(match["limit"])) if readings else None


def conventions_of(numbers: Iterable[Number]) -> set[str]:
    """The conventions that some of these numbers cannot do without."""
    return {mark for number in numbers if len(number.readings) == 1 for mark in number.readings}
