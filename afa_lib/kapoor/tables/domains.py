"""The values that a feature can take: nominal ones, or the intervals between a numeric column's cuts."""

import math
from bisect import bisect_left
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from afa_lib.datasets.encoding import domain_of, numbers_of, sorted_values
from afa_lib.datasets.habits import PLAIN, Habits, Spellings
from afa_lib.datasets.mdl import cuts_of_coded, interval_names
from afa_lib.datasets.numeric import quantile_cuts

NUMERIC_KINDS = ("numeric", "ranked")
RANKED_INTERVALS = 6
EXACT_CUTS = 256  # see cuts_are_due

UNKNOWN = -1  # the test could not be done, so it costs nothing
UNSEEN = -2  # the test was done and paid for, but the model does not know its result


def as_number(value: Any, feature: Hashable, habits: Habits = PLAIN) -> float:
    number = habits.number(value, feature)
    if math.isnan(number):
        raise ValueError(f"{feature!r} is numeric and needs a finite number, not {value!r}")
    return number


@dataclass(frozen=True)
class Domain:
    """A feature's values. With ``cuts`` they name intervals, each closed on the right."""

    values: tuple[Any, ...]
    cuts: tuple[float, ...] | None = None

    habits: Habits = PLAIN

    @classmethod
    def between(cls, cuts: Iterable[float], habits: Habits = PLAIN) -> "Domain":
        edges = tuple(sorted({float(cut) for cut in cuts}))
        return cls(tuple(interval_names(edges, habits.kind)), edges, habits)

    def read_by(self, habits: Habits) -> "Domain":
        """The same values, for a column with these habits."""
        if habits == self.habits:
            return self
        return Domain(self.values, None, habits) if self.cuts is None else Domain.between(self.cuts, habits)

    @cached_property
    def _spellings(self) -> Spellings:
        return Spellings(self.values)

    def code(self, value: Any, feature: Hashable) -> int:
        """The position of one value, or UNKNOWN, or UNSEEN."""
        if value.__hash__ and value in self._spellings.exact:
            return self._spellings.exact[value]
        if self.cuts is not None:
            number = self.habits.number(value, feature)
            return UNKNOWN if math.isnan(number) else bisect_left(self.cuts, number)
        if self.habits.says_nothing(value):
            return UNKNOWN
        position = self._spellings.position(value)
        return UNSEEN if position is None else position

    def encode(self, column: pd.Series) -> np.ndarray:
        """:meth:`code` for a whole column."""
        if self.cuts is not None and column.dtype == float and not np.isinf(column.to_numpy()).any():
            numbers = numbers_of(column, self.habits)
            return np.where(np.isnan(numbers), UNKNOWN, np.searchsorted(self.cuts, numbers))
        positions, distinct = pd.factorize(column)
        codes = [self.code(value, column.name) for value in distinct.tolist()]
        return np.array([*codes, UNKNOWN], dtype=np.int64)[positions]


def declared_domain(feature: Hashable, declared: Any, *, numeric: bool | None = None) -> Domain:
    """Read ``{"values": [...]}``, ``{"cuts": [...]}``, a number of values, or a bare list.

    A bare list of numbers is the cuts of a ``numeric`` column. With no column to look at (None),
    it is cuts if it holds a float.
    """
    if isinstance(declared, Domain):
        return declared
    if isinstance(declared, int | np.integer):
        declared = {"values": range(declared)}
    elif isinstance(declared, Iterable) and not isinstance(declared, str | Mapping):
        items = list(declared)
        numbers = all(isinstance(item, Real) and not isinstance(item, bool) for item in items)
        if numeric is None:
            numeric = any(isinstance(item, float) for item in items)
        declared = {"cuts" if numbers and numeric else "values": items}
    if not isinstance(declared, Mapping) or set(declared) not in ({"values"}, {"cuts"}):
        raise ValueError(
            f"the domain of {feature!r} must be a list, {{'values': [...]}}, {{'cuts': [...]}}, "
            f"'numeric' or 'nominal', not {declared!r}"
        )
    if "cuts" in declared:
        return Domain.between(as_number(cut, feature) for cut in declared["cuts"])
    values = tuple(declared["values"])
    if not values or len(set(values)) < len(values):
        raise ValueError(f"the domain of {feature!r} needs at least one value and no repeats, not {values}")
    return Domain(values)


def column_domains(X: pd.DataFrame | None, domains: Any) -> dict[Hashable, Domain | str]:
    """Each feature's domain where it is declared, by ``domains`` or by its dtype.

    Otherwise "numeric" or "nominal": the domain has to be learned from values.
    """
    domains = {} if domains is None else domains
    if not isinstance(domains, Mapping):
        raise ValueError(f"domains must map a feature's name to its values or cuts, not {domains!r}")
    found: dict[Hashable, Domain | str] = {}
    if X is not None:
        if strangers := [feature for feature in domains if feature not in X.columns]:
            raise ValueError(f"domains names {strangers}, which X lacks; it has {list(X.columns)}")
        for j, feature in enumerate(X.columns):
            found[feature] = (
                own if isinstance(own := domains.get(feature), Domain) else _by_type(X.iloc[:, j])
            )
    for feature, declared in domains.items():
        if isinstance(declared, Domain) or (isinstance(declared, str) and declared in ("numeric", "nominal")):
            found[feature] = declared
        else:
            numeric = None if X is None or X[feature].isna().all() else found[feature] == "numeric"
            found[feature] = declared_domain(feature, declared, numeric=numeric)
    return found


def _by_type(column: pd.Series) -> Domain | str:
    values = domain_of(column)
    if isinstance(column.dtype, pd.CategoricalDtype) and values:
        return Domain(values)
    if is_bool_dtype(column):
        return Domain((False, True))
    return "numeric" if values is None or is_numeric_dtype(column) else "nominal"


def learned_domain(kind: str, values: Any, labels: Any, *, hopeful: bool) -> Domain:
    """The domain that known ``values`` suggest: by ``kind``, "nominal", "numeric" or "ranked".

    That is the distinct values, Fayyad and Irani's cuts, or intervals that hold equal shares of the values.

    A ``hopeful`` domain has at least two values, because a learner never buys more of a feature that
    looks constant, and a few values are too little to write it off.
    """
    if kind == "nominal":
        seen = sorted_values(values)
        return Domain(seen + ("(unseen)", "(also unseen)")[: max(0, 1 + hopeful - len(seen))])
    numbers = np.array(values, dtype=float)
    distinct, cuts = np.unique(numbers), []
    if len(distinct) > 1:
        cuts = _ranked_cuts(numbers) if kind == "ranked" else cuts_of_coded(numbers, np.asarray(labels))
    if cuts or not hopeful:
        return Domain.between(cuts)
    if len(distinct) < 2:
        return Domain.between(distinct if len(distinct) else [0.0])
    midpoints = (distinct[:-1] + distinct[1:]) / 2
    below = np.searchsorted(np.sort(numbers), midpoints)
    return Domain.between([midpoints[np.argmin(np.abs(below - len(numbers) / 2))]])


def _ranked_cuts(numbers: np.ndarray) -> list[float]:
    distinct, counts = np.unique(numbers, return_counts=True)
    cuts = []
    for i in np.searchsorted(distinct, quantile_cuts(numbers, RANKED_INTERVALS)).tolist():
        low, high = distinct[i : i + 2].tolist()
        # Close to a value that keeps coming, such as 0, and with no more digits than it takes.
        cut = low + (high - low) * counts[i + 1] / (counts[i] + counts[i + 1])
        rounded = (float(f"{cut:.{digits}g}") for digits in range(1, 16))
        cuts.append(next((r for r in rounded if low <= r < high and abs(r - cut) < (high - low) / 20), low))
    return cuts


def cuts_are_due(values: int) -> bool:
    """Whether a policy is shown new cuts at a feature's n-th value.

    Past the first few hundred that is at every 3 to 6% more, or the work would grow with their square.
    """
    return values <= EXACT_CUTS or values % (1 << values.bit_length() - 5) == 0
