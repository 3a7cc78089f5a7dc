"""Both papers' policies on the same folds, prices and budgets, each feeding both papers' classifiers."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from afa_lib.datasets.dataset import Dataset
from afa_lib.datasets.prices import fits
from afa_lib.experiments.acquisition import mean_price, simulate, source_table, starting_table
from afa_lib.experiments.folds import Fold, stratified_folds
from afa_lib.experiments.paper_settings import paper_policy, protocol_of, with_abstentions
from afa_lib.experiments.runs import run_folds
from afa_lib.experiments.statistics import COLUMNS
from afa_lib.kapoor import BudgetedLearner
from afa_lib.melville.learners import Learner
from afa_lib.names import CELL_POLICIES, policy_from

BY_CELL = {"random": "random", "sampled_eu": "sampled_eu", "Recommended (by cell)": "recommended"}
BY_CLASS: dict[str, tuple[str, dict[str, Any]]] = {
    **{name: (name, {}) for name in ("round_robin", "biased_robin", "rsfl")},
    "RSFL, random ties": ("rsfl", {"ties": "random"}),
    "Recommended (by class)": ("recommended", {}),
}
BATCH_SIZE = 5


def compare_papers(
    data: Dataset,
    *,
    budgets: Sequence[float],
    repeats: int,
    first_folds: int | None = None,
    seed: int = 0,
    **execution: Any,
) -> pd.DataFrame:
    """Test error from an empty table, over ``repeats`` × five-fold cross-validation, or its first folds.

    Numeric columns stay numbers, and are cut by the bought values alone. Returns the frame of
    :func:`compare_budgeted`, in which ``metric`` names the classifier: "bounded" or "C4.5".

    Example: ``compare_papers(load_dataset("iris"), budgets=[25, 50], repeats=1)``
    """
    data = replace(data, X=with_abstentions(data))
    folds = stratified_folds(source_table(data).labels, repeats=repeats, folds=5, seed=seed)[:first_folds]
    cases = [(label, fold) for label in [*BY_CELL, *BY_CLASS] for fold in folds]
    tasks = [(data, fold, label, sorted(budgets)) for label, fold in cases]
    found = run_folds(fold_errors, tasks, label=data.name, **execution)
    rows = [
        (data.name, label, fold.repeat, fold.fold, *row)
        for (label, fold), run in zip(cases, found, strict=True)
        for row in run
    ]
    results = pd.DataFrame(rows, columns=COLUMNS)
    return results.assign(folds_per_run=5) if len(folds) < 5 else results


def bought_cells(data: Dataset, fold: Fold, label: str, budgets: list[float]) -> list[tuple[np.ndarray, ...]]:
    """For each budget, the rows and features that a policy buys, as positions in the training table."""
    source = source_table(data)
    train = source.take(fold.train)
    if label in BY_CELL:
        batch_price = BATCH_SIZE * mean_price(source)
        money = math.ceil(budgets[-1] / batch_price) * batch_price
        learner = Learner(None, starting_table(source, fold, 0))
        policy = policy_from(BY_CELL[label], CELL_POLICIES)
        order = np.column_stack(simulate(source, fold, policy, learner, BATCH_SIZE, money, fold.rng(1)))
        spends = np.cumsum(train.prices[tuple(order.T)])
        return [tuple(order[fits(spends, budget)].T) for budget in budgets]
    name, changes = BY_CLASS[label]
    buyer = _learner(data).set_params(policy=paper_policy(name, data, **changes), random_state=fold.seed)
    X, y = train.frame().reset_index(drop=True), train.target()
    # These policies plan for their budget, so each budget is a run of its own.
    runs = [buyer.set_params(learning_budget=budget).fit(X, y).purchases_ for budget in budgets]
    return [(run["row"].to_numpy(int), X.columns.get_indexer(run["feature"])) for run in runs]


def fold_errors(
    data: Dataset, fold: Fold, label: str, budgets: list[float]
) -> list[tuple[float, str, float]]:
    """Rows of budget, classifier and test error. Both classifiers see the bought cells and no others."""
    source, rows = source_table(data), []
    train, test = source.take(fold.train), source.take(fold.test)
    for budget, where in zip(budgets, bought_cells(data, fold, label, budgets), strict=True):
        codes = np.full_like(train.codes, np.nan)
        codes[where] = train.codes[where]
        bounded = _learner(data).start(train.classes[train.labels], train.schema.decode(codes))
        tree = Learner(None, train).fit(codes)(test.codes).argmax(axis=1)
        for classifier, answers in [("bounded", bounded.predict(test.frame())), ("C4.5", test.classes[tree])]:
            rows.append((budget, classifier, float(np.mean(answers != test.classes[test.labels]))))
    return rows


def _learner(data: Dataset) -> BudgetedLearner:
    return BudgetedLearner(classifier_budget=protocol_of(data).classifier_budget, costs=data.costs)
