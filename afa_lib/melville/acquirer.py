"""Melville et al.'s method on a user's table, by its own row and column names. The loop is algorithm1.py."""

import math
from collections.abc import Callable, Hashable
from contextlib import suppress
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from afa_lib.datasets.encoding import as_frame, domain_of, unmasked
from afa_lib.datasets.habits import Habits, Spellings, habits_of
from afa_lib.datasets.prices import checked_budget, checked_count, fits
from afa_lib.melville.algorithm1 import algorithm1
from afa_lib.melville.learners import Learner
from afa_lib.melville.policies import random
from afa_lib.melville.queries import Batch
from afa_lib.melville.selection import Policy, select_batch
from afa_lib.melville.table import Table
from afa_lib.names import CELL_POLICIES, afresh, policy_from
from afa_lib.nested import PolicyEstimator

PURCHASE_COLUMNS = ["batch", "row", "feature", "cost", "score", "tie_break", "value"]


class FeatureAcquirer(PolicyEstimator):
    """Chooses which unknown cells of a training set to buy.

    ``policy`` is a name, a configured policy such as ``SampledEU(alpha=5)``, or a function of a state.
    ``acquire`` begins from a copy of it. Its settings are parameters, as in ``set_params(policy__alpha=3)``.
    ``learner`` is "c45" (the default), "naive_bayes", "logistic" or a scikit-learn classifier. ``costs`` has
    a price for each feature (by name or in order) or each cell (shaped like ``X``); without it each costs 1.

    Reference: Melville et al. 2005, Algorithm 1. Example::

        picks = FeatureAcquirer("sampled_eu", costs=prices).ask(X, y, n=10, budget=50)
    """

    _named_policies = CELL_POLICIES

    def __init__(
        self,
        policy: str | Policy = "sampled_eu",
        *,
        learner: Any = None,
        costs: Any = None,
        random_state: Any = None,
    ) -> None:
        self.policy = policy
        self.learner = learner
        self.costs = costs
        self.random_state = random_state

    def ask(
        self, X: Any, y: Any, *, n: int | None = 10, budget: float | None = None, available: Any = None
    ) -> pd.DataFrame:
        """The next ``n`` cells to buy within ``budget``: row, feature, cost, score, tie_break.

        ``n=None`` lists all that the budget buys.
        ``available``, shaped like ``X``, is False where a value cannot be had. Free cells come first, with
        score inf; then a few cells of each wholly blank column, with score NaN. ``tie_break`` is True where
        the score gave no reason for the pick: it is 0 or NaN, or a cell of another feature tied and lost.
        """
        table = Table.of(X, y, self.costs, available)
        policy, learner = policy_from(self.policy, CELL_POLICIES), Learner(self.learner, table)
        count = _most_cells(table, _limit(budget)) if n is None else checked_count(n, "n")
        blank_first = _samples_blank_columns(policy)
        batch = select_batch(
            policy, learner, count, self.random_state, budget=_limit(budget), sample_blank_columns=blank_first
        )
        return _described(table, batch)

    def acquire(
        self,
        X: Any,
        y: Any,
        oracle: Callable[[Hashable, Hashable], Any],
        *,
        batch_size: int = 10,
        count: int | None = None,
        budget: float | None = None,
        stop: Callable[["FeatureAcquirer"], bool] | None = None,
        available: Any = None,
    ) -> "FeatureAcquirer":
        """Buy from ``oracle(row, feature)`` until ``count`` cells, ``budget`` or ``stop(self)`` ends it.

        Sets ``X_`` (a filled copy of ``X``), ``purchases_`` and ``model_``, which ``stop`` may read before
        each batch. An oracle that answers None, NaN or "!" charges nothing, and is not asked again.
        If it raises, ``X_`` and ``purchases_`` still hold all that was bought.
        """
        checked_count(batch_size, "batch_size", least=1)
        wanted = math.inf if count is None else checked_count(count, "count")
        policy = afresh(policy_from(self.policy, CELL_POLICIES))
        start = Table.of(X, y, self.costs, available)
        self.X_, self.purchases_ = as_frame(X).copy(), pd.DataFrame(columns=PURCHASE_COLUMNS)
        bought: list[tuple[Any, ...]] = []
        habits = habits_of(self.X_)

        def refit() -> Learner:
            table = Table.of(self.X_, start.target(), self.costs, start.available)
            learner = Learner(self.learner, table)
            self.model_ = learner.model(table.codes)
            return learner

        def buy(batch: Batch) -> Learner:
            number = bought[-1][0] + 1 if bought else 1
            try:
                for i, j, pick in zip(*batch[:2], _described(start, batch).itertuples(), strict=True):
                    value = unmasked(oracle(pick.row, pick.feature))
                    start.available[i, j] = False
                    column, domain = self.X_.iloc[:, j], start.schema.domains[j]
                    is_numeric = domain_of(column) is None and column.notna().any()
                    is_nothing = habits[j].may_be_blank if is_numeric else habits[j].says_nothing
                    if not is_nothing(value) or value in (domain or ()):
                        bought.append((number, *pick[1:], value))
                        column, habits[j] = _with_value(column, i, value, habits[j])
                        self.X_.isetitem(j, column)
            finally:
                self.purchases_ = pd.DataFrame(bought, columns=PURCHASE_COLUMNS)
            return refit()

        algorithm1(
            refit(),
            policy,
            buy,
            batch_size=batch_size,
            count=wanted,
            budget=_limit(budget),
            stop=lambda: bool(stop and stop(self)),
            random_state=self.random_state,
            sample_blank_columns=_samples_blank_columns(policy),
        )
        return self


def _samples_blank_columns(policy: Policy) -> bool:
    """A user's own function, and a rule about prices, are followed as they stand."""
    return getattr(policy, "samples_blank_columns", policy is random)


def _limit(budget: float | None) -> float:
    return math.inf if budget is None else checked_budget(budget)


def _most_cells(table: Table, budget: float) -> int:
    """One more than the budget could buy. Sampled EU scores α cells for each, so no larger count will do."""
    prices = np.sort(table.prices[table.queries()])
    return min(int(fits(prices.cumsum(), budget).sum()) + 1, len(prices))


def _described(table: Table, batch: Batch) -> pd.DataFrame:
    return table.describe(batch.rows, batch.features).assign(score=batch.scores, tie_break=batch.tie_breaks)


def _with_value(column: pd.Series, position: int, value: Any, habits: Habits) -> tuple[pd.Series, Habits]:
    """The column with one more value, which may be a new category or the first hint of its type."""
    if (domain := domain_of(column)) is not None:
        found = Spellings(domain).position(value)
        value = value if found is None else domain[found]
    elif column.isna().all():
        if isinstance(value, str) and (begun := habits.begun_by(value)):
            value, habits = begun.number(value, column.name), begun
    elif column.dtype.kind in "fiu":
        number = habits.number(value, column.name)
        value = value if isinstance(value, Real) else number
    return _filled(column, position, value), habits


def _filled(column: pd.Series, position: int, value: Any) -> pd.Series:
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.cat.add_categories([] if value in column.cat.categories else [value])
        column.iloc[position] = value
        return column
    filled = column.astype(object)
    filled.iloc[position] = value
    if isinstance(column.dtype, pd.api.extensions.ExtensionDtype) and column.notna().any():
        with suppress(TypeError, ValueError):
            return filled.astype(column.dtype)
        return filled.convert_dtypes()
    return filled.where(filled.notna(), np.nan).infer_objects()
