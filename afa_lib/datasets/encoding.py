"""From a user's frame or array to the integer codes that every algorithm works on, once, at the edge."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_complex_dtype, is_numeric_dtype
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, column_or_1d, validate_data

from afa_lib.datasets.cells import parse_number
from afa_lib.datasets.habits import PLAIN, Habits, Spellings, habits_of, is_mark, warn_of_unseen


def as_frame(X: Any) -> pd.DataFrame:
    """``X`` as a pandas frame. An array's rows and columns are named by their positions."""
    if _is_polars(X):
        X = X.lazy().collect().to_dict(as_series=False)
    if _is_by_name(X):
        X = pd.DataFrame([X] if isinstance(X, Mapping) and not any(map(np.ndim, X.values())) else X)
    if not isinstance(X, pd.DataFrame):
        # NumPy would turn a list that mixes text and numbers into text, NaN included.
        mixed = isinstance(X, list | tuple) and np.asarray(X).dtype.kind in "US"
        array = check_array(unmasked(X), dtype=object if mixed else None, ensure_all_finite=False)
        return pd.DataFrame(array).infer_objects()
    if X.columns.has_duplicates:
        raise ValueError(f"X has duplicate columns: {list(X.columns[X.columns.duplicated()].unique())}")
    if 0 in X.shape:
        raise ValueError(f"X is empty: it has {X.shape[0]} rows and {X.shape[1]} columns")
    return X


def _is_polars(X: Any) -> bool:
    return type(X).__module__.startswith("polars.")


def unmasked(values: Any) -> Any:
    """A masked array with NaN in its masked cells, since any conversion would bare the fillers beneath."""
    if isinstance(values, list) and any(map(np.ma.isMaskedArray, values)):
        return [unmasked(row) for row in values]
    if not np.ma.isMaskedArray(values) or not np.ma.is_masked(values):
        return values
    bare = values.data.astype(float if values.dtype.kind == "f" else object)
    return np.where(values.mask, np.nan, bare)[()]  # one cell becomes a plain NaN


def has_names(X: Any) -> bool:
    """Whether ``X`` names its columns, as a frame of any kind does and an array does not."""
    return isinstance(X, pd.DataFrame) or _is_polars(X) or _is_by_name(X)


def _is_by_name(X: Any) -> bool:
    """Whether ``X`` is a dict of columns, a dict for one case, or a list of such cases."""
    is_sparse = hasattr(X, "toarray")  # one of SciPy's formats is a dict
    return not is_sparse and isinstance(X[0] if isinstance(X, list) and X else X, Mapping)


def estimator_frame(estimator: Any, X: Any, *, reset: bool) -> pd.DataFrame:
    """:func:`as_frame`, recording (``reset``) or checking the feature names as scikit-learn does."""
    frame, names = as_frame(X), getattr(estimator, "feature_names_in_", ())
    if not reset and _is_by_name(X) and set(frame) <= set(names):
        frame = frame.reindex(columns=names)
    validate_data(estimator, frame, reset=reset, skip_check_array=True)
    return frame


def aligned(values: Any, frame: pd.DataFrame, name: str) -> np.ndarray:
    """The argument ``name``, with an entry for each cell of ``frame``: by its labels, or else in order."""
    if has_names(values):
        has_rows, values = isinstance(values, pd.DataFrame), as_frame(values)
        for column in frame.columns.difference(values.columns, sort=False):
            raise ValueError(f"{name} has no column {column!r}, which X has")
        if has_rows and not values.index.equals(frame.index):
            for row in frame.index.difference(values.index, sort=False):
                raise ValueError(f"{name} has no row {row!r}, which X has")
            values = values.loc[frame.index]
        values = values.loc[:, frame.columns]
    if np.shape(values) != frame.shape:
        raise ValueError(f"{name} must have X's shape {frame.shape}, not {np.shape(values)}")
    return np.asarray(unmasked(values))


def obtainable_cells(X: pd.DataFrame, available: Any = None) -> np.ndarray:
    """False where a cell cannot be had: it holds "!", or ``available`` says so."""
    if available is None:
        return ~marked_cells(X)
    values = aligned(available, X, "available")
    if pd.isna(values).any() or not np.isin(values, (0, 1)).all():
        raise ValueError("available must hold only True and False")
    return ~marked_cells(X) & values.astype(bool)


def encode_labels(y: Any, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """The classes, and each row's position among them; -1 for a row without a label.

    Classes are sorted, as scikit-learn's scorers assume. A category with no row is no class.
    """
    if y is None:
        raise ValueError("this requires y to be passed, but the target y is None")
    if isinstance(getattr(y, "dtype", None), pd.CategoricalDtype):
        declared = pd.Categorical(y).remove_unused_categories()
        declared = declared.reorder_categories(list(sorted_values(declared.categories)))
        classes, codes = np.asarray(declared.categories), declared.codes.astype(np.int64)
    else:
        y = unmasked(y)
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
        return tuple(value for value in column.cat.categories if not is_mark(value))
    known = column.dropna().infer_objects()
    if is_complex_dtype(known):
        raise ValueError(f"Complex data not supported, in column {column.name!r}")
    if known.dtype.kind in "mM" or (is_numeric_dtype(known) and not is_bool_dtype(known)):
        return None
    try:
        written = set(known)
    except TypeError:
        raise TypeError(f"in column {column.name!r}, each argument must be a string or a number") from None
    values = [value for value in written if not is_mark(value)]
    # Text is nominal, except that one "!" makes pandas read a whole column of numbers as text.
    nominal = bool if len(values) < len(written) else bool | np.bool_ | str
    is_numeric = all(not isinstance(value, nominal) and parse_number(value) for value in values)
    return None if written and is_numeric else sorted_values(values)


def marked_cells(X: pd.DataFrame) -> np.ndarray:
    """True where a cell holds "!"."""
    marked = np.zeros(X.shape, dtype=bool)
    for j, dtype in enumerate(X.dtypes):
        is_plain = isinstance(dtype, pd.CategoricalDtype) and not any(map(is_mark, dtype.categories.tolist()))
        if dtype.kind == "O" and not is_plain:
            positions, distinct = pd.factorize(X.iloc[:, j])
            marked[:, j] = np.array([*map(is_mark, distinct), False])[positions]
    return marked


def numbers_of(column: pd.Series, habits: Habits = PLAIN) -> np.ndarray:
    """A numeric column as floats, whatever its type."""
    if column.dtype.kind in "fiub" and not habits.codes:
        numbers = column.to_numpy(dtype=float, na_value=np.nan)
        if np.isinf(numbers).any():
            raise ValueError(f"column {column.name!r} contains infinity")
        if not (habits.span and habits.has_codes_in(numbers)):
            return numbers
    positions, distinct = pd.factorize(column)
    return np.array([*(habits.number(value, column.name) for value in distinct), np.nan])[positions]


def positions_in(domain: tuple[Any, ...], column: pd.Series, habits: Habits) -> tuple[np.ndarray, list[Any]]:
    """Each cell's position in ``domain``, or NaN; and the values, blanks aside, that it lacks."""
    if isinstance(column.dtype, pd.CategoricalDtype) and tuple(column.cat.categories) == domain:
        return np.where(column.array.codes < 0, np.nan, column.array.codes), []
    cells, distinct = pd.factorize(column)
    found = list(map(Spellings(domain).position, distinct))
    lacking = [value for value, at in zip(distinct.tolist(), found, strict=True) if at is None]
    return np.array([*found, None], dtype=float)[cells], [v for v in lacking if not habits.says_nothing(v)]


@dataclass(frozen=True)
class Schema:
    """The columns of a table, each with its nominal values or, if it is numeric, None."""

    columns: tuple[Hashable, ...]
    domains: tuple[tuple[Any, ...] | None, ...]

    habits: Mapping[Hashable, Habits] = field(default_factory=dict)
    blank: frozenset[Hashable] = frozenset()  # the columns of which no cell was known

    @classmethod
    def of(cls, X: pd.DataFrame, *, spans: bool = True) -> "Schema":
        domains = tuple(domain_of(column) for _, column in X.items())
        habits = {name: own for name, own in zip(X, habits_of(X, spans=spans), strict=True) if own != PLAIN}
        blank = frozenset(X.columns[(X.isna().to_numpy(bool) | marked_cells(X)).all(axis=0)])
        return cls(tuple(X.columns), domains, habits, blank)

    @property
    def sizes(self) -> np.ndarray:
        """The number of values of each nominal column, at least 1; 0 for a numeric one."""
        return np.array([0 if d is None else max(len(d), 1) for d in self.domains], dtype=np.int64)

    def encode(self, X: pd.DataFrame) -> np.ndarray:
        """Floats: a nominal value's position, or the number itself. Unknown and unseen values are NaN."""
        codes, unseen = np.full(X.shape, np.nan), dict[Hashable, list[Any]]()
        for j, (name, (_, column)) in enumerate(zip(self.columns, X.items(), strict=True)):
            domain, habits = self.domains[j], self.habits.get(name, PLAIN)
            if name in self.blank:  # it taught nothing, not even its type
                continue
            if domain is None:
                codes[:, j] = numbers_of(column, habits)
            else:
                codes[:, j], unseen[name] = positions_in(domain, column, habits)
        warn_of_unseen(unseen)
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
