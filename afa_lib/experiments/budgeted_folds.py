"""One policy on one cross-validation: a ``BudgetedLearner`` at each budget, and its test error."""

from collections import Counter
from collections.abc import Hashable
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from afa_lib.experiments.folds import Fold
from afa_lib.kapoor import BoundedActiveClassifier, BudgetedLearner
from afa_lib.kapoor.plan import Plan
from afa_lib.kapoor.tables.domains import Domain

ALL_DATA = "all_data"
SHARE = "share of "
TOP_PAIR = "probes of the top pair"

Row = tuple[int, int, float, str, float]  # repeat, fold, spend, metric and value


def run_repeat(
    X: pd.DataFrame,
    y: pd.Series,
    policy: Any,
    learner: BudgetedLearner,
    budgets: tuple[float, ...],
    discretise: str,
    shares: bool,
    run: list[Fold],
) -> list[Row]:
    """``learner`` with this policy, on each fold of ``run``. The rest is as for ``compare_budgeted``."""

    @lru_cache(maxsize=X.shape[1])  # so a column is encoded again only if its cuts have moved
    def codes(position: int, domain: Domain) -> np.ndarray:
        return domain.encode(X.iloc[:, position])

    learner, rows = clone(learner), []
    for fold in run:
        train, labels = X.iloc[fold.train], y.iloc[fold.train]
        # All Data has bought every training value, so its cuts may come from them all.
        if discretise == "per_fold" or (discretise == "bought" and policy == ALL_DATA):
            learner.domains = domains_of(train, labels)
        if policy == ALL_DATA:
            fitted = [learner.start(labels, train)] * len(budgets)
        else:
            learner.policy, learner.random_state = policy, fold.seed
            fitted = learner.fit_each(train, labels, budgets)
        classes, found = fitted[0].posterior_.class_index, []
        truth = np.array([classes.get(label, -1) for label in y.array[fold.test].tolist()])
        for budget, plan in zip(budgets, (one.classifier_.plan_ for one in fitted), strict=True):
            cases = np.array([codes(*own)[fold.test] for own in enumerate(plan.posterior.domains.values())]).T
            found.append((budget, "error", _test_error(plan, cases, truth)))
        if shares and policy != ALL_DATA:
            found += [(budgets[-1], f"{SHARE}{name}", share) for name, share in _shares(fitted[-1]).items()]
            found += [(budget, TOP_PAIR, _top_pair(one)) for budget, one in zip(budgets, fitted, strict=True)]
        rows += [(fold.repeat, fold.fold, *row) for row in found]
    return rows


def domains_of(X: pd.DataFrame, y: pd.Series) -> dict[Hashable, Domain]:
    return BoundedActiveClassifier(0, calibrate=False).fit(X, y).posterior_.domains


def _test_error(plan: Plan, cases: np.ndarray, truth: np.ndarray) -> float:
    """The mean penalty. A class that training never saw is a mistake, at the largest one."""
    return float(np.where(truth < 0, plan.penalties.max(), plan.penalties[plan.answers(cases), truth]).mean())


def _shares(learner: BudgetedLearner) -> dict[Hashable, float]:
    shares = dict.fromkeys(learner.ledger_.costs, 0.0)
    for purchase in learner.ledger_.history:
        shares[purchase.feature] += purchase.cost / learner.ledger_.spent
    return shares


def _top_pair(learner: BudgetedLearner) -> float:
    """The share of the probes that went to the feature-class pair that was probed most."""
    counts = Counter(purchase[:2] for purchase in learner.ledger_.history)
    return max(counts.values(), default=0) / max(counts.total(), 1)
