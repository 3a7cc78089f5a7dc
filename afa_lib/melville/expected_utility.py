"""The expected utility of a query: Eqs. 1 and 2 of Melville et al.

notebooks/melville/2a_expected_utility builds them slowly.
"""

import warnings
from collections.abc import Hashable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from afa_lib.c45.tree import refit_changes
from afa_lib.datasets.encoding import Schema
from afa_lib.datasets.numeric import as_nominal, binned, quantile_cuts
from afa_lib.fast_paths import FastPath
from afa_lib.melville.learners import Learner
from afa_lib.melville.metrics import Metric, metric_from
from afa_lib.melville.table import Table

QUANTILES = 4  # a numeric feature's V_1 ... V_K are the medians of its quartiles
# Thresholds are searched afresh at every regrown node, which past this many known numeric cells takes
# minutes. The trees that score such a table see its numeric columns as quartiles.
MAX_NUMERIC_CELLS = 10_000
MAX_WORK = 2 * 10**10  # refits × known cells in one scoring: some minutes even with the fast refit
NOISE = 1e-13  # a smaller change is rounding, and would pass off a tie as a preference


def expected_utilities(
    X: Any,
    y: Any,
    cells: Iterable[tuple[Hashable, Hashable]] | pd.DataFrame,
    *,
    learner: Any = None,
    costs: Any = None,
    metric: str | Metric = "accuracy",
) -> np.ndarray:
    """E(q) of Eq. 1 for each unknown cell, given as (row, feature) labels or a frame with those columns.

    ``learner`` is "c45" (the default), "naive_bayes", "logistic" or a scikit-learn classifier. ``costs`` has
    a price for each feature or each cell. ``metric`` is A of Eq. 2, on the training set: "accuracy",
    "entropy", "gini", "log", or a function of (class positions, probabilities) for which higher is better.

    Returns an array with a score for each cell. Example: ``expected_utilities(X, y, [(0, "swab")])``
    """
    table = Table.of(X, y, costs)
    pairs = list(
        zip(cells["row"], cells["feature"], strict=True) if isinstance(cells, pd.DataFrame) else cells
    )
    row_at = {label: i for i, label in enumerate(table.index)}
    feature_at = {label: j for j, label in enumerate(table.schema.columns)}
    for row, feature in pairs:
        if row not in row_at or feature not in feature_at:
            lacking = f"row {row!r}" if row not in row_at else f"feature {feature!r}"
            raise ValueError(f"X has no {lacking}; cells are named by their labels")
        if not np.isnan(table.codes[row_at[row], feature_at[feature]]):
            raise ValueError(f"{feature!r} is already known in row {row!r}")
    rows = np.array([row_at[row] for row, _ in pairs], dtype=np.int64)
    features = np.array([feature_at[feature] for _, feature in pairs], dtype=np.int64)
    return utilities(Learner(learner, table), rows, features, metric)


def utilities(learner: Learner, rows: np.ndarray, features: np.ndarray, metric: str | Metric) -> np.ndarray:
    """Eq. 1 for cells of the learner's table, by position."""
    learner = _with_quartiles_if_large(learner)
    table, gains = learner.table, np.zeros(len(rows))
    queries, values = hypotheticals(table, rows, features)  # each query with each V_k
    changes = score_changes(learner, rows[queries], features[queries], values, metric)  # Eq. 2's numerator
    for feature, asked, own in _worth_weighing(queries, features, changes):
        probabilities = value_probabilities(learner, feature, rows[asked])  # P(F[i, j] = V_k)
        gains[asked] = (probabilities * own.reshape(probabilities.shape)).sum(axis=1)  # Eq. 1's sum
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(np.abs(gains) > NOISE, gains / table.prices[rows, features], 0.0)  # Eq. 2's C[i, j]


def possible_values(table: Table, feature: int) -> np.ndarray:
    """V_1 ... V_K, as codes. None at all for a column of which nothing is known or declared."""
    domain, column = table.schema.domains[feature], table.codes[:, feature]
    if domain is not None:
        return np.arange(len(domain), dtype=float)
    bins = binned(column, quantile_cuts(column, QUANTILES))
    return np.array([np.quantile(column[bins == k], 0.5, method="lower") for k in np.unique(bins[bins >= 0])])


def hypotheticals(table: Table, rows: np.ndarray, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every (query, V_k) that Eq. 1 needs a refit for, feature by feature."""
    possible = {feature: possible_values(table, feature) for feature in set(features.tolist())}
    queries = np.argsort(features, kind="stable")
    queries = queries[table.labels[rows[queries]] >= 0]
    values = [possible[feature] for feature in features[queries].tolist()]
    return queries.repeat(np.fromiter(map(len, values), np.int64)), np.concatenate([np.empty(0), *values])


def value_probabilities(learner: Learner, feature: int, rows: np.ndarray) -> np.ndarray:
    """P(F[row, feature] = V_k) from M_j: the base learner's model of it, given the others and the class."""
    table = learner.table.with_target(feature, QUANTILES)
    if not learner.is_c45:  # C4.5 stands in where it fails, as most do on a column with one known value
        with suppress(ValueError, TypeError, LookupError), warnings.catch_warnings(action="ignore"):
            return np.asarray_chkfinite(Learner(learner.given, table).fit(table.codes)(table.codes[rows]))
    return Learner(learner.given if learner.is_c45 else "c45", table).fit(table.codes)(table.codes[rows])


def refit_for_each(
    learner: Learner, rows: np.ndarray, features: np.ndarray, values: np.ndarray, measure: Metric
) -> np.ndarray:
    """A(F, F[i, j] = V_k) - A(F) for each hypothetical value: the numerator of Eq. 2.

    As in Melville's own program, only the training sees V_k: both models are measured on F as it stands.
    """
    table = learner.table
    codes, labelled = table.codes.copy(), table.labels >= 0
    labels, as_it_stands = table.labels[labelled], table.codes[labelled]

    def training_score() -> float:
        model = learner.fit(codes, decisive=measure is metric_from("accuracy"))
        return measure(labels, model(as_it_stands))

    before, changes = training_score(), []
    for row, feature, value in zip(rows, features, values, strict=True):
        codes[row, feature] = value
        changes.append(training_score() - before)
        codes[row, feature] = np.nan
    return np.array(changes, dtype=float)


# The rest is not in the paper. It keeps the work within reach, and steps aside if you edit what it skips.

_FEWER_REFITS = FastPath(
    {
        "melville.expected_utility:refit_for_each": "4363102f",
        "melville.learners:Learner.fit": "ba3b5045",
        "melville.metrics:accuracy": "a91b0aa2",
        "melville.metrics:entropy": "92bfce86",
        "melville.metrics:gini": "28e402d2",
        "melville.metrics:log": "0686fb7e",
        "c45.tree:fit_tree": "b381ff05",
        "c45.tree:PrunedTree.predict": "4f045fa7",
        "c45.tree:PrunedTree.predict_proba": "b772183a",
        "c45.kernels.predict:predict_rows": "ad44b17b",
    },
    "Eq. 2 now trains afresh for every value, which can take a hundred times as long. "
    "To make it quick, take the smoke profile, fewer folds or a smaller alpha.",
)
_FEWER_VALUE_MODELS = FastPath(
    {"melville.expected_utility:utilities": "d511f966"},
    "Every query now needs its value model, which is slower.",
)


def score_changes(
    learner: Learner, rows: np.ndarray, features: np.ndarray, values: np.ndarray, metric: str | Metric
) -> np.ndarray:
    """What :func:`refit_for_each` gives, by a quicker way if the metric is a name and the learner has one."""
    table, measure = learner.table, metric_from(metric)
    _refuse_hours_of_work(table, len(values))
    if not has_fast_path(learner, metric):
        return refit_for_each(learner, rows, features, values, measure)
    if learner.is_c45:
        laplace = learner.classifier.laplace
        return refit_changes(table.coded, rows, features, values, metric=str(metric), laplace=laplace)
    # Naive Bayes counts a value by its row's class alone, so one row answers for its class.
    counted = np.column_stack([table.labels[rows], features, values])
    _, firsts, kinds = np.unique(counted, axis=0, return_index=True, return_inverse=True)
    return refit_for_each(learner, rows[firsts], features[firsts], values[firsts], measure)[kinds]


def has_fast_path(learner: Learner, metric: str | Metric) -> bool:
    return (learner.is_c45 or learner.is_naive_bayes) and isinstance(metric, str) and _FEWER_REFITS.is_valid()


def _worth_weighing(
    queries: np.ndarray, features: np.ndarray, changes: np.ndarray
) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """Each feature, with its queries and their changes. Most change nothing, and need no value model."""
    moved = np.isin(queries, queries[np.abs(changes) > NOISE]) | (not _FEWER_VALUE_MODELS.is_valid())
    for feature in np.unique(features[queries[moved]]):
        own = moved & (features[queries] == feature)
        yield feature, np.unique(queries[own]), changes[own]


def _with_quartiles_if_large(learner: Learner) -> Learner:
    table = learner.table
    if not learner.is_c45 or (~np.isnan(table.codes[:, table.schema.sizes == 0])).sum() <= MAX_NUMERIC_CELLS:
        return learner
    codes, sizes = as_nominal(table.codes, table.schema.sizes, QUANTILES)
    schema = Schema(table.schema.columns, tuple(tuple(range(size)) for size in sizes))
    return Learner(learner.given, replace(table, schema=schema, codes=codes))


def _refuse_hours_of_work(table: Table, refits: int) -> None:
    if (work := refits * int((~np.isnan(table.codes)).sum())) > MAX_WORK:
        raise ValueError(
            f"Eq. 1 for these cells needs {refits:,} refits; times the known cells that is {work:.1e}, over "
            f"the limit of {MAX_WORK:.0e}. Use the policy recommended, or sampled_eu with a smaller count."
        )
