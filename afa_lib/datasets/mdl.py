"""Fayyad and Irani's (1993) discretisation: split on entropy while the split pays for its description."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import xlogy
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from afa_lib.datasets.encoding import Schema, encode_labels, estimator_frame, has_names
from afa_lib.datasets.times import written


def _bits(counts: np.ndarray) -> Any:
    """Rows times class entropy, for class counts along the last axis."""
    rows = counts.sum(axis=-1)
    return (xlogy(rows, rows) - xlogy(counts, counts).sum(axis=-1)) / math.log(2)


def _accepted_split(counts: np.ndarray) -> int | None:
    """How many of the distinct values (the rows of ``counts``) go left, if the best split is worth it."""
    if len(counts) < 2:
        return None
    whole = counts.sum(axis=0)
    lefts = counts.cumsum(axis=0)[:-1]
    remaining = _bits(np.array([lefts, whole - lefts])).sum(axis=0)
    best = int(np.argmax(remaining <= remaining.min() + 1e-9))  # Rounding must not decide a tie.
    parts = np.array([whole, lefts[best], whole - lefts[best]])
    bits, classes, rows = _bits(parts), (parts > 0).sum(axis=1), parts.sum(axis=1)
    delta = math.log2(3 ** int(classes[0]) - 2) + (classes * bits / rows) @ [-1, 1, 1]
    return best + 1 if bits[0] - remaining[best] > math.log2(rows[0] - 1) + delta else None


def cuts_of_coded(numbers: np.ndarray, classes: np.ndarray) -> list[float]:
    """The ascending cuts, each midway between two values. Rows with NaN, or with class -1, are left out."""
    known = ~np.isnan(numbers) & (classes >= 0)
    distinct, positions = np.unique(numbers[known], return_inverse=True)
    counts = np.zeros((len(distinct), classes.max(initial=0) + 1))
    np.add.at(counts, (positions, classes[known]), 1)

    cuts, ranges = [], [(0, len(distinct))]
    while ranges:
        start, stop = ranges.pop()
        if size := _accepted_split(counts[start:stop]):
            below, above = distinct[start + size - 1 : start + size + 1]
            midpoint = float(f"{below / 2 + above / 2:.15g}")  # 0.15, not 0.15000000000000002.
            cuts.append(midpoint if below <= midpoint < above else float(below))
            ranges += [(start, start + size), (start + size, stop)]
    return sorted(cuts)


def interval_names(cuts: Sequence[float], kind: str = "") -> list[str]:
    """A distinct, readable name for each of the intervals that ascending ``cuts`` make."""
    if len(cuts) == 0:
        return ["any"]
    ends = [written(cut, kind) for cut in cuts]
    return [f"≤ {ends[0]}", *(f"{low} to {high}" for low, high in pairwise(ends)), f"> {ends[-1]}"]


class MDLDiscretizer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Cuts each numeric column where the class changes; ``cut_points_`` is ``{column: [cuts]}``.

    A frame's numeric columns become categories named after their intervals, and an array's become the
    intervals' numbers. A number equal to a cut falls below it. Nominal columns and blanks pass through.

    Reference: Fayyad and Irani 1993. Example: ``MDLDiscretizer().fit(X, y).cut_points_``
    """

    def fit(self, X: Any, y: Any) -> "MDLDiscretizer":
        frame = estimator_frame(self, X, reset=True)
        _, codes = encode_labels(y, len(frame))
        self._positions = np.flatnonzero(Schema.of(frame).sizes == 0)
        numeric = frame.iloc[:, self._positions]
        self._schema = Schema.of(numeric)
        columns = zip(numeric, self._schema.encode(numeric).T, strict=True)
        self.cut_points_ = {name: cuts_of_coded(numbers, codes) for name, numbers in columns}
        return self

    def transform(self, X: Any) -> Any:
        check_is_fitted(self)
        frame, named = estimator_frame(self, X, reset=False).copy(), has_names(X)
        columns = self._schema.encode(frame.iloc[:, self._positions]).T
        for j, numbers, cuts in zip(self._positions, columns, self.cut_points_.values(), strict=True):
            codes = np.where(np.isnan(numbers), -1, np.searchsorted(cuts, numbers))
            intervals = pd.Categorical.from_codes(codes, interval_names(cuts), ordered=True)
            frame.isetitem(j, intervals if named else np.where(codes < 0, np.nan, codes))
        return frame if named else frame.to_numpy()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        tags.target_tags.required = True
        return tags
