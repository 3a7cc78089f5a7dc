"""From a column of cells to numbers or categories."""

import math
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from afa_lib.datasets.cells import (
    BLANKS,
    BLANKS_AMONG_NUMBERS,
    SPREADSHEET_ERRORS,
    Cell,
    Number,
    ambiguity,
    decimal_mark,
    listed,
    note,
    parse_number,
    resolve,
    spelling_key,
    text_of,
    value_key,
)
from afa_lib.datasets.habits import Habits, Spellings
from afa_lib.datasets.times import DATE, DURATION
from afa_lib.own_data.grid import UNCALCULATED

# Up to this many whole numbers beside a word are taken for codes, as in "2, 4, more".
MOST_CODES = 8
_LIKELY_MISSING = {
    "unk",
    "unknown",
    "missing",
    "nd",
    "n/d",
    "nk",
    "n/k",
    "not done",
    "not known",
    "pending",
    "tbd",
}
_LIKELY_MISSING |= {f"{sign}{'9' * digits}" for sign in ("", "-") for digits in range(2, 7)} | {"-1", "-9"}


@dataclass(frozen=True)
class Column:
    name: str
    cells: list[Cell]
    row_numbers: list[int]
    habits: Habits  # What is settled before the column is read.
    declared: list[str] | None = None

    @cached_property
    def marked(self) -> set[Cell]:
        return {
            cell
            for cell in set(self.cells)
            if cell != "" and spelling_key(cell) in ("!", *self.habits.unavailable)
        }

    @cached_property
    def known(self) -> Counter[Cell]:
        """How often each value occurs, in order of appearance."""
        unknown = ((BLANKS | SPREADSHEET_ERRORS) - set(self.declared or ())) | self.marked
        if self.habits.missing:
            unknown |= {cell for cell in set(self.cells) if spelling_key(cell) in self.habits.missing}
        return Counter(cell for cell in self.cells if cell not in unknown)

    @cached_property
    def numbers(self) -> dict[Cell, Number]:
        """The values that are numbers. A unit must be the habit: one "3a" among 1, 2, 3 is a code."""
        parsed = {cell: number for cell in self.known if (number := parse_number(cell))}
        units = Counter(number.unit.casefold() for number in parsed.values())
        usual = [unit for unit, count in units.items() if count > max(len(parsed) / 2, 1)]
        plain = {min(n.readings.values()) for n in parsed.values() if not n.is_limit and not n.kind}
        limits = {min(n.readings.values()) for n in parsed.values() if n.is_limit}
        # In "1, 2, >2" and in "<=50K, >50K" a limit is a category, and so is 1:40 beside 1:160.
        are_limits = plain and (len(plain) > MOST_CODES or limits.isdisjoint(plain))
        kinds = Counter(number.kind for number in parsed.values())
        kind = max(kinds, key=kinds.__getitem__, default="")
        kind = "" if kind == DURATION and len(self.known) - kinds[kind] > len(self._dashes) else kind
        return {
            cell: number
            for cell, number in parsed.items()
            if number.unit.casefold() in ("", *usual)
            and number.kind == kind
            and (are_limits or not number.is_limit)
        }

    @cached_property
    def _dashes(self) -> set[Cell]:
        return {cell for cell in self.known if text_of(cell).casefold() in BLANKS_AMONG_NUMBERS}

    @property
    def kind(self) -> str:
        return next((number.kind for number in self.numbers.values()), "")

    @cached_property
    def words(self) -> list[Cell]:
        return [cell for cell in self.known if cell not in self.numbers and cell not in self._dashes]

    @property
    def is_numeric(self) -> bool:
        return self.declared is None and not self.words and bool(self.numbers or not self.known)

    def where(self, cell: Cell) -> str:
        return f"row {self.row_numbers[self.cells.index(cell)]}, column {self.name!r}"

    def check_formulas(self) -> None:
        if UNCALCULATED in self.known:
            raise ValueError(
                f"{self.where(UNCALCULATED)} holds a formula with no stored result; "
                "open the workbook in a spreadsheet program and save it"
            )
        for error in sorted(SPREADSHEET_ERRORS.intersection(self.cells)):
            note(f"The spreadsheet error {error} was read as a blank, first at {self.where(error)}.")

    def check_mixture(self) -> None:
        """Stop at a word among measurements, which would otherwise make each number a category."""
        if self.declared is not None or not self.words or len(self.numbers) <= len(self.words):
            return
        word = self.words[0]
        values = [min(number.readings.values()) for number in self.numbers.values()]
        if self.kind or len(values) > MOST_CODES or not all(value.is_integer() for value in values):
            raise ValueError(
                f"{self.where(word)}: {listed([word])} is not a {self.kind or 'number'} like the others; "
                "correct it, "
                "or name it in the `missing` or `unavailable` option, or the column in the `nominal` option"
            )
        is_rare = sum(self.known[word] for word in self.words) < self.known.total() / 5
        if is_rare or max(values) > MOST_CODES:  # In a mostly blank column, measurements are few too.
            note(f"Because of {listed([word])} at {self.where(word)}, the column's numbers are categories.")

    def check_codes(self) -> None:
        """Point out a value that is often a code for a blank. A number must lie far from all the others."""
        values = {cell: min(number.readings.values()) for cell, number in self.numbers.items()}
        for cell in (cell for cell in self.known if spelling_key(cell) in _LIKELY_MISSING):
            rest = [value for other, value in values.items() if other != cell]
            if cell in values:
                gap = max(min(rest) - values[cell], values[cell] - max(rest)) if rest else 0
                is_apart = len(rest) > 1 and (
                    gap > max(rest) - min(rest) or values[cell] < -1 < 0 <= min(rest)
                )
            if self.declared is None and (is_apart if cell in values else not self.is_numeric):
                note(
                    f"{self.where(cell)}: {text_of(cell)} was read as a value. "
                    "If it means unknown, name it in `missing`."
                )

    def as_numbers(
        self, *, given: str | None, of_file: str | None, usual: str | None
    ) -> tuple[np.ndarray, Habits]:
        """1,234 and 1/2/2024 follow the option, else their column, else the file or the training table."""
        if len(measures := {number.measure for number in self.numbers.values()} - {""}) > 1:
            raise ValueError(f"column {self.name!r} mixes currencies or units: {listed(sorted(measures))}")
        shown = given or decimal_mark(self.numbers.values()) or (None if self.kind else of_file)
        values = {}
        for cell, number in self.numbers.items():
            assumed = None if self.kind or "," in text_of(cell) else usual
            value = resolve(number, shown or assumed or self.habits.convention)
            if value is None:
                raise ValueError(f"{self.where(cell)}: {ambiguity(cell, number)}")
            if math.isinf(value):
                raise ValueError(f"{self.where(cell)}: {cell!r} is not a finite number")
            values[cell] = value
        if (
            self.kind == DATE
            and not given
            and {"dmy", "mdy"}
            <= {m for n in self.numbers.values() if len(n.readings) == 1 for m in n.readings}
        ):
            raise ValueError(
                f"column {self.name!r} has some dates with the day first, and some with the month"
            )
        habits = replace(self.habits, kind=self.kind, convention=shown, unit=next(iter(measures), ""))
        return np.array([values.get(cell, np.nan) for cell in self.cells]), habits

    def as_trained(self, domain: tuple[object, ...] | None, **conventions: Any) -> Any:
        """The column of new cases, as numbers, or in the spellings of ``domain``."""
        if domain is not None:
            spellings, cells = (
                Spellings(domain),
                {*self.known, *(c for c in self.cells if c in domain)} - self.marked,
            )
            names = {
                cell: text_of(cell) if (at := spellings.position(cell)) is None else domain[at]
                for cell in cells
            }
            return pd.Categorical(
                [names.get(c) for c in self.cells], [*domain, *sorted({*names.values()} - {*domain}, key=str)]
            )
        # Here even one number with a unit, or one limit, is a number.
        vars(self)["numbers"] = {cell: number for cell in self.known if (number := parse_number(cell))}
        values, own = self.as_numbers(**conventions)
        for cell in (cell for cell in self.known if cell not in self._dashes):
            if cell not in self.numbers or self.numbers[cell].kind != self.habits.kind:
                raise ValueError(
                    f"{self.where(cell)}: {listed([cell])} is not a {self.habits.kind or 'number'}, "
                    "as in training"
                )
        if self.habits.unit and own.unit not in ("", self.habits.unit):
            raise ValueError(
                f"column {self.name!r} is in {own.unit}, but was in {self.habits.unit} in training"
            )
        return values

    def as_categories(self, *, exact: bool = False) -> pd.Categorical:
        """Unless ``exact``, the spellings of one value become its commonest spelling."""
        if self.declared is not None:
            return pd.Categorical(
                [cell if cell in self.known else None for cell in self.cells], self.declared
            )
        commonest: dict[str, str] = {}
        names, merged = {}, []
        for cell, _ in self.known.most_common():
            text = text_of(cell)
            if cell in self.numbers:
                text = text.removesuffix(".0")
            names[cell] = commonest.setdefault(text if exact else value_key(text), text)
            if names[cell] != text:
                merged.append(text)
        if "-" in self.known and not exact and not any("+" in name for name in names.values()):
            note(f"In column {self.name!r}, '-' was read as a value. If it means unknown, empty those cells.")
        if merged:
            note(
                f"In column {self.name!r}, other spellings of a value were merged with it: {listed(merged)}. "
                "Name the column in `nominal` to keep them apart."
            )
        categories = sorted(commonest.values(), key=lambda name: (value_key(name), name))
        return pd.Categorical([names.get(cell) for cell in self.cells], categories)
