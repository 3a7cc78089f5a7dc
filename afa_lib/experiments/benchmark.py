"""The benchmark of policies that buy cells, crossed with learners. docs/benchmark.md gives the protocol."""

import copy
import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from threadpoolctl import threadpool_limits

from afa_lib.beyond.later_methods import (
    CompletionVariance,
    EvenSpending,
    Exp3,
    LogGainEU,
    ParameterInformation,
)
from afa_lib.beyond.partial_data import NaiveBayes, PartialDataClassifier
from afa_lib.beyond.tree_sketch import TreeSketch
from afa_lib.c45 import C45Classifier
from afa_lib.datasets.bundled import SPLITS, load_dataset
from afa_lib.datasets.dataset import Dataset
from afa_lib.datasets.encoding import Schema
from afa_lib.datasets.prices import checked_count
from afa_lib.experiments.acquisition import Policies, labelled_policies, simulate, source_table
from afa_lib.experiments.comparison import listed_sets
from afa_lib.experiments.folds import Fold, stratified_folds
from afa_lib.experiments.runs import run_folds
from afa_lib.melville.learners import Learner
from afa_lib.melville.policies import ExpectedUtility, SampledEU, cheapest_first, random
from afa_lib.melville.selection import Policy
from afa_lib.melville.table import Table


def _as_codes(frame: pd.DataFrame) -> np.ndarray:
    """Categories as their positions, and blanks as they are. A wholly blank column has nothing to bin."""
    codes = Schema.of(frame).encode(frame)
    return np.where(np.isnan(codes).all(axis=0), 0, codes)


# The settings of the baselines and of the learners were chosen on the dev sets.
BASELINES: dict[str, Policy] = {
    "random": random,
    "cheapest_first": cheapest_first,
    "even_spending": EvenSpending(),
    "sampled_eu": SampledEU(alpha=2),
    "tree_sketch": TreeSketch(),
    "log_gain_eu": LogGainEU(alpha=2),
    "exp3": Exp3(),
    "afasmc": CompletionVariance(),
    "icebreaker": ParameterInformation(),
}
LEARNERS = {
    "c45": C45Classifier(),
    "naive_bayes": NaiveBayes(),
    "boosting": make_pipeline(
        FunctionTransformer(_as_codes),
        HistGradientBoostingClassifier(max_iter=40, learning_rate=0.3, max_depth=1, min_samples_leaf=2),
    ),
    "partial_data": PartialDataClassifier(),
}
PRICE_SETTINGS = ("equal", "unequal")  # the headline figures average over these two
SETTINGS = (*PRICE_SETTINGS, "not_at_random", "real")
START = 0.01  # the share of the cells that is known before any purchase
SPENDS = (0.02, 0.05, 0.1, 0.2)  # shares of the table's price, the start included
ROUNDS = (0.015, 0.02, 0.027, 0.035, 0.05, 0.07, 0.1, 0.14, 0.2)  # no batch reaches past the next of these
FOLDS = 4
MOST_CELLS_FOR_EQ1 = 25_000  # a policy that refits for each candidate is too slow for a larger table
LEAST_PROBABILITY = 1e-6  # so that one confident mistake does not make the log loss infinite


def benchmark(
    policies: Policies | None = None,
    *,
    split: str = "test",
    datasets: Iterable[str | Dataset] | None = None,
    learners: Iterable[str] | Mapping[str, Any] = tuple(LEARNERS),
    settings: Iterable[str] = SETTINGS,
    runs: int = 2,
    seed: int = 0,
    jobs: int = 1,
    scheduler: str = "",
    cache: bool = True,
) -> pd.DataFrame:
    """Test accuracy and log loss of each policy with each learner, at 2, 5, 10 and 20% of a table's price.

    policies : names, functions or {label: policy}; by default the nine baselines and "recommended".
    split, datasets : the twelve "dev" or "test" sets, or else these sets. Tune on "dev" only.
    learners : some of "c45", "naive_bayes", "boosting" and "partial_data", or {label: classifier}.
    settings : some of "equal" prices, "unequal" ones from 1 to 30, a start that is "not_at_random", and
        the set's "real" prices, if they differ from each other.
    runs : the folds of four-fold cross-validation for each set at equal prices, and again at unequal ones.
        The other two settings take half as many.

    Returns a frame of ``dataset, policy, learner, setting, repeat, fold, spend, metric, value``, where
    ``spend`` is a share of the price. ``value`` is NaN where a policy is too slow for a set. Example::

        results = benchmark(["random", my_policy], split="dev", learners=["naive_bayes"])
    """
    named, classifiers = _policies(policies), _learners(learners)
    settings = _chosen(settings, SETTINGS, "setting")
    _chosen(split, SPLITS, "split")
    checked_count(runs, "runs", least=1)
    given = SPLITS[split] if datasets is None else [datasets] if isinstance(datasets, str) else datasets
    labels, tasks = [], []
    for data in listed_sets(load_dataset(one) if isinstance(one, str) else one for one in given):
        for setting, fold, source in _trials(data, settings, runs, seed):
            for label, policy in named.items():
                labels.append((data.name, label, setting, fold))
                tasks.append((source, fold, setting == "not_at_random", policy, classifiers))
    if not tasks:
        raise ValueError(f"none of these sets takes the settings {settings}")
    scores = run_folds(
        scored_purchases,
        tasks,
        jobs=jobs,
        scheduler=scheduler,
        cache=cache,
        label="benchmark",
    )
    rows = [
        (name, label, learner, setting, fold.repeat, fold.fold, spend, metric, value)
        for (name, label, setting, fold), by_learner in zip(labels, scores, strict=True)
        for learner, curve in zip(classifiers, by_learner, strict=True)
        for spend, point in zip(SPENDS, curve, strict=True)
        for metric, value in zip(["accuracy", "log_loss"], point, strict=True)
    ]
    columns = ["dataset", "policy", "learner", "setting", "repeat", "fold", "spend", "metric", "value"]
    return pd.DataFrame(rows, columns=columns).assign(folds_per_run=FOLDS)


def _chosen(names: Iterable[str], known: Iterable[str], kind: str) -> list[str]:
    names = [names] if isinstance(names, str) else list(dict.fromkeys(names))
    if not names or not set(names) <= set(known):
        raise ValueError(f"unknown {kind} in {names}: choose from {', '.join(known)}")
    return names


def _policies(policies: Any) -> dict[str, Policy]:
    def found(policy: Any) -> Any:
        return BASELINES.get(policy, policy) if isinstance(policy, str) else policy

    if not isinstance(policies, Mapping):
        policies = [*BASELINES, "recommended"] if policies is None else policies
        listed = [policies] if isinstance(policies, str) or callable(policies) else list(policies)
        pairs = [(p, p) if isinstance(p, str) else labelled_policies(p).popitem() for p in listed]
        if len(policies := dict(pairs)) < len(pairs):
            raise ValueError(f"two policies have the same name in {[p[0] for p in pairs]}; pass a dict")
    return labelled_policies({label: found(policy) for label, policy in policies.items()})


def _learners(learners: Iterable[str] | Mapping[str, Any]) -> dict[str, Any]:
    if isinstance(learners, Mapping) and learners:
        return dict(learners)
    return {name: LEARNERS[name] for name in _chosen(learners, LEARNERS, "learner")}


def _trials(data: Dataset, settings: list[str], runs: int, seed: int) -> Iterable[tuple[str, Fold, Table]]:
    """Each setting's folds, with the priced table. The two price settings start from opposite halves."""
    equal = source_table(data, 1)
    folds = stratified_folds(equal.labels, repeats=math.ceil((runs + 2) / FOLDS), folds=FOLDS, seed=seed)
    for setting in settings:
        for fold in folds[2 * (setting == "unequal") :][
            : runs if setting in PRICE_SETTINGS else math.ceil(runs / 2)
        ]:
            if setting == "unequal":
                prices = np.random.default_rng([fold.seed, 2]).integers(1, 31, data.X.shape[1])
                yield setting, fold, source_table(data, prices)
            elif setting != "real":
                yield setting, fold, equal
            elif data.costs.nunique() > 1:
                yield setting, fold, source_table(data)


def sparse_start(source: Table, fold: Fold, not_at_random: bool = False) -> Table:
    """The training rows with 1% of their cells known.

    With ``not_at_random``, a value above its column's mean (or mean code) is nine times as likely to be
    known, as when a test was ordered because a high result was suspected.
    """
    table = source.take(fold.train)
    values = np.nan_to_num(table.codes)
    high = table.codes > values.sum(axis=0) / np.maximum(table.available.sum(axis=0), 1)
    waits = np.random.default_rng([fold.seed, 0]).exponential(size=values.shape) / (
        1 + 8 * high * not_at_random
    )
    order = np.argsort(np.where(table.available, waits, np.inf), axis=None)
    table.codes.flat[order[math.ceil(START * table.available.sum()) :]] = np.nan
    return table


def tables_bought(source: Table, fold: Fold, policy: Policy, learner: Learner) -> list[np.ndarray]:
    """Algorithm 1 on the learner's table, which it fills in: the known cells at each of ``SPENDS``."""
    table, rng, tables = learner.table, np.random.default_rng([fold.seed, 1]), []
    prices = table.prices[table.available]
    policy = copy.deepcopy(policy)  # so that one with a memory starts afresh

    for share in ROUNDS:
        budget = max(share * prices.sum() - table.prices[~np.isnan(table.codes)].sum(), 0)
        cells = max(math.ceil(budget / prices.mean()), 1)
        simulate(source, fold, policy, learner, cells, budget, rng)
        if share in SPENDS:
            tables.append(table.codes.copy())
    return tables


def scored_purchases(
    source: Table, fold: Fold, not_at_random: bool, policy: Policy, classifiers: Mapping[str, Any]
) -> np.ndarray:
    """One fold's accuracy and log loss, shaped learners × spends × 2.

    A baseline, or any policy of Eq. 1, buys once, with C4.5 as its model, and every learner gets those cells.
    Any other policy buys afresh for each learner.
    """
    scores = np.full((len(classifiers), len(SPENDS), 2), np.nan)
    refits = isinstance(policy, ExpectedUtility)
    if refits and source.codes.size > MOST_CELLS_FOR_EQ1:
        return scores
    start, truth = sparse_start(source, fold, not_at_random), source.labels[fold.test]

    def learner_of(classifier: Any) -> Learner:
        return Learner(classifier, replace(start, codes=start.codes.copy()))

    with threadpool_limits(1):  # the folds are what runs in parallel
        once = refits or policy in BASELINES.values()
        shared = tables_bought(source, fold, policy, learner_of(None)) if once else []
        for curve, classifier in zip(scores, classifiers.values(), strict=True):
            learner = learner_of(classifier)
            for point, codes in zip(
                curve, shared or tables_bought(source, fold, policy, learner), strict=True
            ):
                probabilities = learner.fit(codes)(source.codes[fold.test])
                of_truth = np.maximum(probabilities[np.arange(len(truth)), truth], LEAST_PROBABILITY)
                point[:] = np.mean(probabilities.argmax(axis=1) == truth), -np.log(of_truth).mean()
    return scores
