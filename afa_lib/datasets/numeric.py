"""A table as plain numbers, for classifiers that reject blanks or categories."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from afa_lib.datasets.encoding import Schema, as_frame


def quantile_cuts(column: np.ndarray, count: int) -> np.ndarray:
    """Upper ends of all but the last of up to ``count`` bins that hold equal shares of the known values."""
    known = np.sort(column[~np.isnan(column)])
    if len(distinct := np.unique(known)) <= count:
        return distinct[:-1]
    cuts = known[np.arange(1, count) * len(known) // count - 1]
    return np.unique(np.minimum(cuts, distinct[-2]))


def binned(column: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(column), np.nan, np.searchsorted(cuts, column))


def as_nominal(codes: np.ndarray, sizes: np.ndarray, bins: int) -> tuple[np.ndarray, np.ndarray]:
    """The codes and sizes of the same table with each numeric column cut into quantile bins."""
    codes, sizes = codes.copy(), sizes.copy()
    for feature in np.flatnonzero(sizes == 0):
        cuts = quantile_cuts(codes[:, feature], bins)
        codes[:, feature], sizes[feature] = binned(codes[:, feature], cuts), len(cuts) + 1
    return codes, sizes


class AsNumbers(TransformerMixin, BaseEstimator):
    """One 0/1 column for each nominal value (all 0 if unknown), and the known mean for an unknown number.

    With ``ordinal``, each column becomes a code instead: 0 if unknown, else 1 + its value or quantile bin.
    """

    BINS = 5

    def __init__(self, *, ordinal: bool = False) -> None:
        self.ordinal = ordinal

    def fit(self, X: Any, y: Any = None) -> "AsNumbers":
        frame = as_frame(X)
        self.schema_ = Schema.of(frame)
        codes = self.schema_.encode(frame)
        self.means_ = np.nansum(codes, axis=0) / np.maximum((~np.isnan(codes)).sum(axis=0), 1)
        self.cuts_ = [quantile_cuts(column, self.BINS) for column in codes.T] if self.ordinal else []
        return self

    def transform(self, X: Any) -> np.ndarray:
        codes, columns = self.schema_.encode(as_frame(X)), []
        for j, (column, size) in enumerate(zip(codes.T, self.schema_.sizes, strict=True)):
            if self.ordinal:
                columns.append(np.nan_to_num(1 + (column if size else binned(column, self.cuts_[j]))))
            elif size:
                columns.append(column[:, None] == np.arange(size))
            else:
                columns.append(np.where(np.isnan(column), self.means_[j], column))
        return np.column_stack(columns).astype(float)
