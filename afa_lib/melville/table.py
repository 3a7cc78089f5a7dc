"""The training set T = <F, Y> and the cost matrix C of Algorithm 1, as arrays."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from afa_lib.c45.tree import CodedTable
from afa_lib.datasets.encoding import Schema, aligned, as_frame, encode_labels, obtainable_cells
from afa_lib.datasets.numeric import binned, quantile_cuts
from afa_lib.datasets.prices import feature_prices


@dataclass(frozen=True, eq=False)
class Table:
    """What the learner has so far. It never holds a value that has not been bought."""

    schema: Schema
    index: pd.Index
    codes: np.ndarray  # F[row, feature], NaN where unknown
    classes: np.ndarray
    labels: np.ndarray  # positions in ``classes``; -1 for a row without a label
    prices: np.ndarray  # C[row, feature]
    available: np.ndarray  # False where a value cannot be had
    dtypes: dict[Any, Any] = field(default_factory=dict)  # the user's own, where the codes do not keep them

    @classmethod
    def of(cls, X: Any, y: Any, costs: Any = None, available: Any = None) -> "Table":
        frame = as_frame(X)
        if frame.index.has_duplicates:
            repeated = frame.index[frame.index.duplicated()][0]
            raise ValueError(f"rows are named by X's index, but {repeated} is repeated; use reset_index()")
        named_rows = isinstance(X, pd.DataFrame) and isinstance(y, pd.Series)
        if named_rows and not frame.index.equals(y.index) and set(frame.index) == set(y.index):
            raise ValueError(
                "X and y name the same rows in different orders; pass y.loc[X.index] to pair them by name, "
                "or y.to_numpy() to pair them by position"
            )
        classes, labels = encode_labels(y, len(frame))
        if labels[labels >= 0].min() == labels.max():
            raise ValueError(f"y has a single class, {classes[labels.max()]!s}, so there is nothing to learn")
        schema = Schema.of(frame, spans=False)
        codes = schema.encode(frame)
        obtainable = obtainable_cells(frame, available)
        prices = _cell_prices(costs, frame, needed=obtainable & np.isnan(codes))
        dtypes = {
            name: dtype
            for (name, dtype), size in zip(frame.dtypes.items(), schema.sizes, strict=True)
            if (dtype != "category" if size else dtype.kind in "iu")
        }
        return cls(schema, frame.index, codes, classes, labels, prices, obtainable, dtypes)

    def take(self, rows: np.ndarray) -> "Table":
        """A copy of some rows."""
        by_row = ("index", "codes", "labels", "prices", "available")
        return replace(self, **{name: getattr(self, name)[rows] for name in by_row})

    def with_target(self, feature: int, bins: int) -> "Table":
        """A table whose classes are a feature's values, or bins. The old class goes last, under its name."""
        names, domains = list(self.schema.columns), list(self.schema.domains)
        name, classes, column = names.pop(feature), domains.pop(feature), self.codes[:, feature]
        if classes is None:
            cuts = quantile_cuts(column, bins)
            column, classes = binned(column, cuts), (*cuts, np.inf)
        old_class = np.where(self.labels < 0, np.nan, self.labels)
        return replace(
            self,
            schema=Schema((*names, name), (*domains, tuple(range(len(self.classes))))),
            codes=np.column_stack([np.delete(self.codes, feature, axis=1), old_class]),
            classes=np.arange(len(classes)),
            labels=np.where(np.isnan(column), -1, column).astype(np.int64),
            dtypes={other: dtype for other, dtype in self.dtypes.items() if other != name},
        )

    @property
    def coded(self) -> CodedTable:
        return CodedTable(self.codes, self.labels, self.schema.sizes, len(self.classes))

    def frame(self) -> pd.DataFrame:
        return self.schema.decode(self.codes, self.index)

    def as_given(self, codes: np.ndarray) -> pd.DataFrame:
        """``codes`` in the user's own column types, by which a pipeline may pick its columns.

        NumPy's int and bool hold no blank, so with one they stay floats and categories.
        """
        frame = self.schema.decode(codes)
        for name, dtype in self.dtypes.items():
            if dtype == "object" or not isinstance(dtype, np.dtype) or frame[name].notna().all():
                frame[name] = frame[name].astype(dtype)
        return frame

    def target(self) -> pd.Series:
        return pd.Series(pd.Categorical.from_codes(self.labels, self.classes), index=self.index)

    def queries(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows and features of Q. A row without a label teaches nothing, so it has no queries."""
        rows, features = np.nonzero(np.isnan(self.codes) & self.available & (self.labels >= 0)[:, None])
        return rows, features

    def describe(self, rows: np.ndarray, features: np.ndarray) -> pd.DataFrame:
        """Cells as the user names them, with their prices."""
        names = pd.Index(self.schema.columns, tupleize_cols=False)
        return pd.DataFrame(
            {
                "row": self.index.to_flat_index()[rows],
                "feature": names[features],
                "cost": self.prices[rows, features],
            }
        )


def _cell_prices(costs: Any, frame: pd.DataFrame, needed: np.ndarray) -> np.ndarray:
    if np.ndim(costs) < 2:
        return np.broadcast_to(feature_prices(costs, frame.columns), frame.shape)
    prices = aligned(costs, frame, "costs").astype(float)
    for row, feature in np.argwhere(needed & ~(np.isfinite(prices) & (prices >= 0))):
        raise ValueError(
            f"the cost of {frame.columns[feature]!r} in row {frame.index[row]} must be a finite number "
            f"of at least 0, not {prices[row, feature]}"
        )
    return prices
