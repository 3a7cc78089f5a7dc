"""The one reader of values: how a column is written, and what a value of it therefore means.

Files, frames, dicts, price lists and ``tell`` all turn a value into a number through ``Habits.number``, and
into a category through ``Spellings.position``.
"""

import json
import math
import re
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from afa_lib.datasets import cells
from afa_lib.datasets.cells import Number, listed, note, parse_number, spelling_key, text_of, tidy
from afa_lib.datasets.times import DATE, DURATION

FLAGS = ("h", "l", "n")  # high, low and normal, unless the column is in one of the next units
_BESIDE_HOURS_OR_LITRES = ("s", "sec", "min", "minute", "d", "day", "ml", "cl", "dl", "cc")
MULTIPLIERS = ("k", "thousand", "mn", "mio", "million", "bn", "billion", "lakh", "crore")
_USUAL_CODE = re.compile(r"-?(9+|9+[78]|77+|88+)(\.9+)?|-999\.\d+|-1(000+)?")
_NO_NUMBER = {"na", "nan", *cells.MAYBE_BLANKS}
_ATTRIBUTE = "afa_lib.habits"


def is_mark(value: Any) -> bool:
    """Whether this is "!", which says everywhere that a value cannot be had."""
    return isinstance(value, str) and value.strip() in ("!", "！")


def is_blank(value: Any) -> bool:
    return is_mark(value) or pd.isna(value) is True or pd.isna(value) is np.True_


@dataclass(frozen=True)
class Habits:
    """What the reader settled for one column. The defaults are those of a frame that came from no file."""

    kind: str = ""  # DATE or DURATION; "" for any other column
    convention: str | None = None  # the decimal mark, or the order of day and month
    unit: str = ""  # or currency
    missing: tuple[str, ...] = ()  # further codes for "not known", as spelling keys
    unavailable: tuple[str, ...] = ()  # and for "cannot be had"
    span: tuple[float, ...] = ()  # of a file's measurements; far outside it, 999 is taken for a code

    @property
    def codes(self) -> tuple[str, ...]:
        return self.missing + self.unavailable

    def shown_by(self, numbers: Collection[Number]) -> "Habits":
        """These habits, with the kind, the convention and the unit that a column's numbers show."""
        marks, units = cells.conventions_of(numbers), {number.unit for number in numbers}
        if len(units) > 1:
            units -= {"", *FLAGS}
        if len(units) > 1:
            raise ValueError(f"it mixes currencies, units or formats: {listed(sorted(units))}")
        if marks == {"dmy", "mdy"}:
            raise ValueError("some dates have the day first, and some the month")
        kind = next((number.kind for number in numbers), "")
        convention = marks.pop() if len(marks) == 1 else self.convention
        return replace(self, kind=kind, convention=convention, unit=next(iter(units), ""))

    def begun_by(self, value: Any) -> "Habits | None":
        """The habits of a blank column after its first value; None if that is a word, and so a category."""
        if number := parse_number(value):
            return self.shown_by([number])
        return self if str(value).strip().lstrip("+-.")[:1].isdigit() else None  # 1..5 is a botched number

    def spanning(self, numbers: np.ndarray) -> "Habits":
        """These habits, with the span of a column's ``numbers``. A handful can't rule out 99 or -9."""
        distinct = np.unique(numbers[~np.isnan(numbers)]).tolist()
        usual = [number for number in distinct if not _USUAL_CODE.fullmatch(text_of(number))]
        ends = usual if np.isin(numbers, usual).sum() >= 10 else [*usual, -10.0, 100.0]
        return replace(self, span=(min(ends), max(ends))) if usual and not self.kind else self

    def has_codes_in(self, numbers: np.ndarray) -> bool:
        """Whether any of the ``numbers`` is taken for a code."""
        outside = numbers[(numbers < self.span[0]) | (numbers > self.span[1])] if self.span else numbers[:0]
        return any(map(self._is_code, np.unique(outside).tolist()))

    def says_nothing(self, value: Any) -> bool:
        """Whether ``value`` is a blank, however it is written."""
        if (is_mark(value) or tidy(value) in cells.BLANKS) if isinstance(value, str) else is_blank(value):
            return True
        return bool(self.codes) and spelling_key(value) in self.codes

    def may_be_blank(self, value: Any) -> bool:
        """Whether ``value`` is a blank if it stands among numbers, as "-" and "unknown" are."""
        return self.says_nothing(value) or (isinstance(value, str) and tidy(value).lower() in _NO_NUMBER)

    def number(self, value: Any, feature: Hashable) -> float:
        """A value of a numeric column; NaN for a blank. Whatever could be misread is a ``ValueError``."""
        if type(value) in (int, float) and math.isfinite(value) and not (self.codes or self.span):
            return float(value)  # The experiments come here millions of times.
        if self.may_be_blank(value):
            return math.nan
        parsed = parse_number(value)
        kinds = [self.kind] if isinstance(value, str) else [self.kind, ""]  # A frame holds a date as days.
        if parsed is None or parsed.kind not in kinds or math.isinf(parsed.least):
            raise ValueError(f"{feature!r} needs a {self.kind or 'finite number'}, not {value!r}")
        is_flag = parsed.unit in FLAGS and self.unit not in _BESIDE_HOURS_OR_LITRES
        if self.unit and parsed.unit not in ("", self.unit) and not is_flag:
            raise ValueError(f"{feature!r} is in {self.unit}, so {value!r} must be converted")
        # Any other unit may be left out, but 9500 beside 45k is no 9500k. A frame holds plain numbers.
        is_scaled = self.unit in MULTIPLIERS or parsed.unit in MULTIPLIERS
        if is_scaled and parsed.unit != self.unit and isinstance(value, str) and parsed.least:
            scale = f"in {self.unit}" if self.unit else "plain numbers"
            raise ValueError(f"{feature!r} is {scale}, but {value!r} is not; write them all on one scale")
        number, other = parsed.least, max(parsed.readings.values())
        if number != other:
            convention = self.convention or ("" if "," in value else ".")
            if convention not in parsed.readings:
                could, option = f"be {text_of(number)} or {text_of(other)}", "`decimal` to '.' or ','"
                if parsed.kind:
                    could, option = "have its day or its month first", "`dates` to dmy or mdy"
                raise ValueError(f"{value!r} in {feature!r} could {could}; set {option}")
            number = parsed.readings[convention]
        if self.span and self._is_code(number):
            code = value if isinstance(value, str) else text_of(number)
            doubt = f"{code} lies far from the other values of {feature!r}. If it means unknown, set"
            raise ValueError(f"{doubt} `missing` to '{feature}={code}'; if not, train with it in `numeric`")
        return number

    def _is_code(self, number: float) -> bool:
        low, high = self.span
        is_far = abs(number) > 1.75 * max(-low, high)
        if number < 0 <= low:
            is_far = number < -1 or high > 2  # -1, 0, 1 is a scale
        return is_far and bool(_USUAL_CODE.fullmatch(text_of(number)))

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value}

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> "Habits":
        fields: dict[str, Any] = {name: tuple(v) if isinstance(v, list) else v for name, v in saved.items()}
        habits = cls(**fields)
        texts = (habits.unit, *habits.codes + ())
        is_valid = habits.kind in ("", DATE, DURATION) and len(habits.span) in (0, 2)
        if not is_valid or not all(isinstance(text, str) for text in texts):
            raise TypeError(f"the habits {dict(saved)} are not valid")
        return replace(habits, unit=cells.unit_key(habits.unit), span=tuple(map(float, habits.span)))


PLAIN = Habits()


class Spellings:
    """Finds a nominal value's position among ``values``, however it is typed."""

    def __init__(self, values: Sequence[Any]) -> None:
        # Text too, because a saved model keeps as text any value that JSON has no type for.
        self.exact = {str(v): i for i, v in enumerate(values)} | {v: i for i, v in enumerate(values)}
        self.values = values

    @cached_property
    def _loose(self) -> dict[str, int | None]:
        found: dict[str, int | None] = {}
        for position, key in enumerate(map(spelling_key, self.values)):
            found[key] = None if key in found else position  # Aa beside AA must be typed exactly
        return found

    def position(self, value: Any) -> int | None:
        for spelling in (value if isinstance(value, Hashable) else None, tidy(str(value))):
            if spelling in self.exact:
                return self.exact[spelling]
        return None if is_blank(value) else self._loose.get(spelling_key(value))


def with_habits(X: pd.DataFrame, habits: Mapping[Any, Habits]) -> pd.DataFrame:
    """Attach ``habits`` to the frame. As text, which pandas copies cheaply and can write to Parquet."""
    if notable := {name: own.to_json() for name, own in habits.items() if own != PLAIN}:
        X.attrs[_ATTRIBUTE] = json.dumps(notable)
    return X


def habits_of(X: pd.DataFrame, *, spans: bool = True) -> list[Habits]:
    """For each column, what ``read_table`` attached, or else what its type shows.

    A span comes from the values, so a learner that may not see them all asks for no ``spans``.
    """
    attached, found = json.loads(X.attrs.get(_ATTRIBUTE, "{}")), []
    for position, (name, dtype) in enumerate(X.dtypes.items()):
        own = attached.get(name, {})
        if (span := own.pop("span", None)) and spans and dtype.kind == "f":
            ends = np.append(X.iloc[:, position].dropna(), span)  # the user may have rescaled the column
            own["span"] = [ends.min(), ends.max()]
        if dtype.kind in "mMO" and not isinstance(dtype, pd.CategoricalDtype):
            first = parse_number(next((v for v in X.iloc[:, position] if not is_blank(v)), None))
            own["kind"] = first.kind if first else ""
        found.append(Habits.from_json(own) if own else PLAIN)
    return found


def warn_of_unseen(unseen: Mapping[Any, Iterable[Any]]) -> None:
    """One warning for all of ``{feature: values}``."""
    if named := [f"{listed(values)} in {feature!r}" for feature, values in unseen.items() if values]:
        note(f"Training never saw these values, so they say nothing of the class: {'; '.join(named[:20])}.")
