"""A file's column: which of its cells are blanks, numbers and words, and the values that they become."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from afa_lib.datasets import cells
from afa_lib.datasets.cells import Cell, Number, listed, note, spelling_key, text_of, value_key
from afa_lib.datasets.habits import FLAGS, Habits, Spellings
from afa_lib.datasets.times import DATE, DURATION
from afa_lib.own_data.grid import UNCALCULATED, UNSETTLED
from afa_lib.own_data.grids import errors_naming


class Conventions(NamedTuple):
    """What can settle 1,234 and 1/2/2024, beside their own column."""

    decimal: str | None  # the user's options
    dates: str | None
    marks: set[str]  # the decimal marks that the file's numbers show
    usual: str  # and the one that goes with its separator


@dataclass(frozen=True)
class Column:
    name: str
    cells: list[Cell]
    row_numbers: list[int]
    habits: Habits  # What is settled before the column is read.
    declared: list[str] | None = None  # ARFF's nominal values
    asked: str = ""  # "nominal" or "numeric", if the user said so

    @cached_property
    def marked(self) -> set[Cell]:
        """The ways in which it says that a value cannot be had."""
        if not self.habits.unavailable:
            return set(self.cells) & {"!", "！"}
        return {cell for cell in set(self.cells) if spelling_key(cell) in ("!", *self.habits.unavailable)}

    @cached_property
    def known(self) -> Counter[Cell]:
        """How often each value occurs, in order of appearance."""
        counts = Counter(self.cells)
        if UNCALCULATED in counts:
            doubt = f"{self.where(UNCALCULATED)} holds a formula with no stored result"
            raise ValueError(f"{doubt}; open the workbook in a spreadsheet program and save it")
        for error in sorted(cells.SPREADSHEET_ERRORS.intersection(counts)):
            note(f"The spreadsheet error {error} was read as a blank, first at {self.where(error)}.")
        is_blank, declared = self.habits.says_nothing, set(self.declared or ()) & cells.BLANKS
        return Counter({cell: n for cell, n in counts.items() if cell in declared or not is_blank(cell)})

    @cached_property
    def parsed(self) -> dict[Cell, Number]:
        return {cell: number for cell in self.known if (number := cells.parse_number(cell))}

    @cached_property
    def words(self) -> list[Cell]:
        """The values that are no numbers like the others. One 3a among 1, 2, 3 has no unit: it is a word."""
        units = {cell: "" if n.is_money or n.unit in FLAGS else n.unit for cell, n in self.parsed.items()}
        forms = {cell: n.kind or units[cell] for cell, n in self.parsed.items()}
        counts = Counter(forms.values())
        usual = {form for form in counts if counts[form] > len(forms) / 2}
        usual |= set() if usual & {DATE, DURATION} else {""}
        return [c for c in self.known if forms.get(c) not in usual and not self.habits.may_be_blank(c)]

    @cached_property
    def is_numeric(self) -> bool:
        """A wholly blank column counts. Limits alone, as in "<=50K" and ">50K", are categories."""
        if self.asked or self.declared is not None:
            return self.asked == "numeric"
        return not self.words and (not self.known or any(not n.is_limit for n in self.parsed.values()))

    @cached_property
    def is_whole(self) -> bool:
        """Whether any numbers in it are bare whole ones."""
        return not any(n.unit or n.kind or n.least % 1 for n in self.parsed.values())

    def where(self, cell: Cell) -> str:
        return f"row {self.row_numbers[self.cells.index(cell)]}, column {self.name!r}"

    def shown(self, by: Conventions) -> Habits:
        """How its numbers are written. The option decides, else the column, else the file's other numbers."""
        with errors_naming(f"column {self.name!r}"):
            own = replace(self.habits, convention=None).shown_by(self.parsed.values())
        of_file = min(by.marks) if len(by.marks) == 1 and not own.kind else None
        return replace(own, convention=(by.dates if own.kind else by.decimal) or own.convention or of_file)

    def as_numbers(self, habits: Habits, usual: str) -> np.ndarray:
        """Without a convention in ``habits``, the ``usual`` mark serves, or else that of a training table."""
        if habits.kind or usual == UNSETTLED or any("," in text_of(cell) for cell in self.parsed):
            usual = self.habits.convention or UNSETTLED
        habits = replace(habits, convention=habits.convention or usual)
        values = {}
        for cell in self.known:
            try:  # A workbook's number is no date.
                values[cell] = habits.number(text_of(cell) if habits.kind else cell, self.name)
            except ValueError as error:
                raise ValueError(f"row {self.row_numbers[self.cells.index(cell)]}: {error}") from None
        return np.array([values.get(cell, np.nan) for cell in self.cells])

    def in_domain(self, domain: tuple[Any, ...]) -> pd.Categorical:
        """The column of new cases, in the spellings of a trained model's ``domain``."""
        written = {*self.known, *set(domain).intersection(self.cells)} - self.marked
        positions = zip(written, map(Spellings(domain).position, written), strict=True)
        names = {cell: text_of(cell) if at is None else domain[at] for cell, at in positions}
        unseen = sorted({*names.values()} - {*domain}, key=str)
        return pd.Categorical([names.get(cell) for cell in self.cells], [*domain, *unseen])

    def as_categories(self) -> pd.Categorical:
        """The spellings of one value become its commonest spelling, unless the user asked for categories."""
        if self.declared is not None:
            return pd.Categorical([c if c in self.known else None for c in self.cells], self.declared)
        commonest: dict[str, str] = {}
        names, merged = {}, []
        for cell, _ in self.known.most_common():
            text = text_of(cell).removesuffix(".0") if cell in self.parsed else text_of(cell)
            names[cell] = commonest.setdefault(text if self.asked else value_key(text), text)
            if names[cell] != text:
                merged.append(text)
        if merged:
            done = f"In column {self.name!r}, other spellings of a value were merged with it"
            note(f"{done}: {listed(merged)}. Name the column in `nominal` to keep them apart.")
        categories = sorted(commonest.values(), key=lambda name: (value_key(name), name))
        return pd.Categorical([names.get(cell) for cell in self.cells], categories)

    def joined_by(self, ids: "Column") -> "Column":
        """The column with one cell for each id: the only value that the id's rows have."""
        joined: dict[Cell, tuple[int, Cell]] = {}
        for name, number, cell in zip(ids.cells, self.row_numbers, self.cells, strict=True):
            first, held = joined.setdefault(name, (number, cell))
            if held in self.known and cell in self.known and value_key(held) != value_key(cell):
                doubt = f"rows {first} and {number} have the id {text_of(name)!r} but differ in {self.name!r}"
                raise ValueError(f"{doubt}; keep one row for each case, or name that column in `ignore`")
            if held not in self.known and (cell in self.known or cell in self.marked):
                joined[name] = number, cell
        numbers, values = zip(*joined.values(), strict=True)
        return replace(self, cells=list(values), row_numbers=list(numbers))
