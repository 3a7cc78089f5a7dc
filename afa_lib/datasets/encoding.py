"""From a user's frame or array to the integer codes that every algorithm works on, once, at the edge."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_complex_dtype, is_numeric_dtype
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, column_or_1d, validate_data


def as_frame(X: Any) -> pd.DataFrame:
    """``X`` as a frame. An array's rows and columns are named by their positions."""
    if not isinstance(X, pd.DataFrame):
        # NumPy would turn a list that mixes text and numbers into text, NaN included.
        mixed = isinstance(X, list | tuple) and np.asarray(X).dtype.kind in "US"
        array = check_array(X, dtype=object if mixed else None, ensure_all_finite=False)
        return pd.DataFrame(array).infer_objects()
    if X.columns.has_duplicates:
        raise ValueError(f"X has duplicate columns: {list(X.columns[X.columns.duplicated()].unique())}")
    if 0 in X.shape:
        raise ValueError(f"X is empty: it has {X.shape[0]} rows and {X.shape[1]} columns")
    return X


def estimator_frame(estimator: Any, X: Any, *, reset: bool) -> pd.DataFrame:
    """:func:`as_frame`, recording (``reset``) or checking the feature names as scikit-learn does."""
    frame = as_frame(X)
    validate_data(estimator, frame, reset=reset, skip_check_array=True)
    return frame


def encode_labels(y: Any, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """The classes, and each row's position among them; -1 for a row without a label.

    Classes are sorted, as scikit-learn's scorers assume. A categorical ``y`` also declares unseen ones.
    """
    if y is None:
        raise ValueError("this requires y to be passed, but the target y is None")
    if isinstance(getattr(y, "dtype", None), pd.CategoricalDtype):
        declared = pd.Categorical(y)
        declared = declared.reorder_categories(list(sorted_values(declared.categories)))
        classes, codes = np.asarray(declared.categories), declared.codes.astype(np.int64)
    else:
        blanks_among_text = isinstance(y, list | tuple) and np.asarray(y).dtype.kind in "US"
        labels = column_or_1d(np.array(y, dtype=object) if blanks_among_text else np.asarray(y), warn=True)
        labelled = ~pd.isna(labels)
        given = labels[labelled]
        if given.dtype == object and len(given) < len(labels):
            given = pd.Series(given).infer_objects().to_numpy()
        if len(given):
            check_classification_targets(given)
        codes = np.full(len(labels), -1, dtype=np.int64)
        classes, codes[labelled] = np.unique(given, return_inverse=True)
    if len(codes) != rows:
        raise ValueError(f"X has {rows} rows but y has {len(codes)} labels")
    if not (codes >= 0).any():
        raise ValueError("no row has a label: y is all NaN")
    return classes, codes


def sorted_values(values: Iterable[Any]) -> tuple[Any, ...]:
    """Distinct values in an order that does not depend on the order of the rows, even if types are mixed."""
    return tuple(sorted(set(values), key=lambda v: (0, v, "") if isinstance(v, Real) else (1, 0, str(v))))


def domain_of(column: pd.Series) -> tuple[Any, ...] | None:
    """A nominal column's values (a category's declared ones, seen or not); None for a numeric column."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return tuple(column.cat.categories)
    known = column.dropna().infer_objects()
    if is_complex_dtype(known):
        raise ValueError(f"Complex data not supported, in column {column.name!r}")
    if is_numeric_dtype(known) and not is_bool_dtype(known):
        return None
    try:
        return sorted_values(known)
    except TypeError:
        raise TypeError(f"in column {column.name!r}, each argument must be a string or a number") from None


@dataclass(frozen=True)
class Schema:
    """The columns of a table, each with its nominal values or, if it is numeric, None."""

    columns: tuple[Hashable, ...]
    domains: tuple[tuple[Any, ...] | None, ...]

    @classmethod
    def of(cls, X: pd.DataFrame) -> "Schema":
        return cls(tuple(X.columns), tuple(domain_of(column) for _, column in X.items()))

    @property
    def sizes(self) -> np.ndarray:
        """The number of values of each nominal column, at least 1; 0 for a numeric one."""
        return np.array([0 if d is None else max(len(d), 1) for d in self.domains], dtype=np.int64)

    def encode(self, X: pd.DataFrame) -> np.ndarray:
        """Floats: a nominal value's position, or the number itself. Unknown and unseen values are NaN."""
        codes = np.empty(X.shape)
        for j, ((name, column), domain) in enumerate(zip(X.items(), self.domains, strict=True)):
            if domain is not None:
                positions = pd.Index(domain, dtype=object).get_indexer(pd.Index(column.astype(object)))
                codes[:, j] = np.where(positions < 0, np.nan, positions)
                continue
            try:
                codes[:, j] = column.astype(object).where(column.notna(), np.nan).to_numpy(dtype=float)
            except ValueError as error:
                raise ValueError(f"column {name!r} is numeric, but: {error}") from None
            if np.isinf(codes[:, j]).any():
                raise ValueError(f"column {name!r} contains infinity")
        return codes

    def decode(self, codes: np.ndarray, index: pd.Index | None = None) -> pd.DataFrame:
        """The frame that :meth:`encode` would turn into ``codes``."""
        columns: dict[Hashable, Any] = {}
        for name, domain, column in zip(self.columns, self.domains, codes.T, strict=True):
            if domain is None:
                columns[name] = column.copy()
            else:
                positions = np.where(np.isnan(column), -1, column).astype(np.int64)
                columns[name] = pd.Categorical.from_codes(positions, pd.Index(domain))
        return pd.DataFrame(columns, index=index)
