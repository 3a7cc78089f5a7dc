"""Two duels that neither paper holds: between their policies, and between ways to choose a case's tests."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from afa_lib.beyond.benchmark.case_baselines import CASE_POLICIES
from afa_lib.datasets.dataset import Dataset
from afa_lib.datasets.prices import fits
from afa_lib.experiments.acquisition import mean_price, simulate, source_table, starting_table
from afa_lib.experiments.budgeted import paper_policy
from afa_lib.experiments.comparison import listed_sets
from afa_lib.experiments.folds import Fold, stratified_folds
from afa_lib.experiments.paper_settings import protocol_of, with_abstentions
from afa_lib.experiments.trials import Trial, run_trials
from afa_lib.kapoor import BoundedActiveClassifier, BudgetedLearner
from afa_lib.kapoor.bounded_classifier import encode_table
from afa_lib.melville.learners import Learner
from afa_lib.names import CELL_POLICIES, afresh, policy_from

BATCH_SIZE = 5
Purchases = list[tuple[np.ndarray, ...]]  # for each budget, the rows and features in the training table


def compare_papers(
    data: Dataset | Iterable[Dataset],
    by_cell: Mapping[str, Any],
    by_class: Mapping[str, Any],
    *,
    shares: Sequence[float] = (0.125, 0.25, 0.5, 1),
    first_folds: int = 10,
    seed: int = 0,
    jobs: int = 1,
    scheduler: str = "",
    cache: bool | str = True,
) -> pd.DataFrame:
    """Test error from an empty table, when each policy's purchases go to each paper's ``classifier``.

    by_cell, by_class : {label: policy} of Melville et al.'s kind, and of Kapoor & Greiner's.
    shares : the budgets, as shares of the set's largest.
    first_folds : how many folds of repeated five-fold cross-validation.
    """
    trials = []
    for one in listed_sets(data):
        one = replace(one, X=with_abstentions(one))
        budgets = [share * max(protocol_of(one).budgets) for share in sorted(shares)]
        folds = stratified_folds(source_table(one).labels, repeats=first_folds, folds=5, seed=seed)
        for buy, policies in [(cells_bought, by_cell), (probes_bought, by_class)]:
            for (label, policy), fold in itertools.product(policies.items(), folds[:first_folds]):
                labels = {"dataset": one.name, "policy": label, "folds_per_run": 5}
                trials.append(Trial(labels, both_errors, (buy, one, fold, policy, budgets)))
    return run_trials(trials, jobs=jobs, scheduler=scheduler, cache=cache)


def cells_bought(data: Dataset, fold: Fold, policy: Any, budgets: list[float]) -> Purchases:
    source, policy = source_table(data), afresh(policy_from(policy, CELL_POLICIES))
    learner, batch_price = Learner(None, starting_table(source, fold, 0)), BATCH_SIZE * mean_price(source)
    money = math.ceil(budgets[-1] / batch_price) * batch_price
    order = np.column_stack(simulate(source, fold, policy, learner, BATCH_SIZE, money, fold.rng(1)))
    spends = np.cumsum(learner.table.prices[tuple(order.T)])
    return [tuple(order[fits(spends, budget)].T) for budget in budgets]


def probes_bought(data: Dataset, fold: Fold, policy: Any, budgets: list[float]) -> Purchases:
    train = source_table(data).take(fold.train)
    policy = paper_policy(policy, data) if isinstance(policy, str) else policy
    X, buyer = train.frame().reset_index(drop=True), _learner(data, policy=policy, random_state=fold.seed)
    runs = [learner.purchases_ for learner in buyer.fit_each(X, train.target(), budgets)]
    return [(run["row"].to_numpy(int), X.columns.get_indexer(run["feature"])) for run in runs]


def both_errors(
    buy: Callable[..., Purchases], data: Dataset, fold: Fold, policy: Any, budgets: list[float]
) -> Iterator[dict[str, Any]]:
    """Both classifiers see the bought cells and no others, and cut numeric columns by those alone."""
    train, test = map(source_table(data).take, (fold.train, fold.test))
    for budget, where in zip(budgets, buy(data, fold, policy, budgets), strict=True):
        codes = np.full_like(train.codes, np.nan)
        codes[where] = train.codes[where]
        bounded = _learner(data).start(train.classes[train.labels], train.schema.decode(codes))
        tree = Learner(None, train).fit(codes)(test.codes).argmax(axis=1)
        for name, answers in [("bounded", bounded.predict(test.frame())), ("C4.5", test.classes[tree])]:
            yield _row(fold, budget, answers, test.classes[test.labels]) | {"classifier": name}


def _learner(data: Dataset, **options: Any) -> BudgetedLearner:
    return BudgetedLearner(classifier_budget=protocol_of(data).classifier_budget, costs=data.costs, **options)


def _row(fold: Fold, spend: float, answers: np.ndarray, truth: np.ndarray) -> dict[str, Any]:
    error = float(np.mean(answers != truth))
    return {"repeat": fold.repeat, "fold": fold.fold, "spend": spend, "metric": "error", "value": error}


def compare_case_policies(
    data: Dataset | Iterable[Dataset],
    policies: Iterable[str],
    *,
    known: float,
    folds: int = 4,
    seed: int = 0,
    jobs: int = 1,
    scheduler: str = "",
    cache: bool | str = True,
) -> pd.DataFrame:
    """Test error of each of the named ``CASE_POLICIES``, when a case may have two or three tests.

    All learn from the same share ``known`` of the training cells, on the first ``folds`` of four.
    """
    trials = []
    for one in listed_sets(data):
        for fold in stratified_folds(source_table(one).labels, repeats=1, folds=4, seed=seed)[:folds]:
            trials.append(Trial({"dataset": one.name}, _case_errors, (one, fold, list(policies), known)))
    return run_trials(trials, jobs=jobs, scheduler=scheduler, cache=cache)


def _case_errors(data: Dataset, fold: Fold, policies: list[str], known: float) -> Iterator[dict[str, Any]]:
    train, test = map(source_table(data).take, (fold.train, fold.test))
    X = train.frame().mask(np.random.default_rng(fold.seed).random(train.codes.shape) >= known)
    posterior = BoundedActiveClassifier(0, calibrate=False).fit(X, train.labels).posterior_
    cells, cases = (encode_table(table, posterior.domains) for table in (X, test.frame()))
    with threadpool_limits(1):
        for name, tests in itertools.product(policies, (2, 3)):
            answers = CASE_POLICIES[name](posterior, cases, tests, cells, train.labels, fold.seed)
            yield _row(fold, tests, answers, test.labels) | {"policy": name}
