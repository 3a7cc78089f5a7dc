"""The benchmark of policies that buy cells, crossed with learners. docs/benchmark.md gives the protocol."""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer
from threadpoolctl import threadpool_limits

from afa_lib.beyond.benchmark import later_methods
from afa_lib.beyond.methods.partial_data import NaiveBayes, PartialDataClassifier
from afa_lib.beyond.methods.tree_sketch import TreeSketch
from afa_lib.c45 import C45Classifier
from afa_lib.datasets.bundled import SPLITS, load_dataset
from afa_lib.datasets.dataset import Dataset
from afa_lib.datasets.prices import checked_count
from afa_lib.experiments.acquisition import Policies, labelled_policies, simulate, source_table
from afa_lib.experiments.comparison import labelled, listed_sets
from afa_lib.experiments.folds import Fold, stratified_folds
from afa_lib.experiments.trials import Trial, run_trials
from afa_lib.melville.learners import Learner
from afa_lib.melville.policies import ExpectedUtility, SampledEU, random
from afa_lib.melville.state import CellState, Policy
from afa_lib.melville.table import Table
from afa_lib.names import CELL_POLICIES, afresh


class _TakingFrames(Pipeline):
    takes_frames = True  # which spares Algorithm 1 a trial fit to find that out


def _as_codes(frame: pd.DataFrame) -> np.ndarray:
    """Categories as their positions, and blanks as they are. A wholly blank column has nothing to bin."""
    codes = np.column_stack([getattr(column.array, "codes", column) for _, column in frame.items()])
    blank = frame.isna().to_numpy()
    return np.where(blank.all(axis=0), 0, np.where(blank, np.nan, codes))


def _by_price(state: CellState) -> np.ndarray:
    """Cheapest first, with equal prices in random order. Column by column, it would be a weaker rival."""
    return -state.prices


_STUMPS = HistGradientBoostingClassifier(max_iter=40, learning_rate=0.3, max_depth=1, min_samples_leaf=2)
# The settings of the baselines and of the learners were chosen on the dev sets.
BASELINES: dict[str, Policy] = {
    "random": random,
    "cheapest_first": _by_price,
    "even_spending": later_methods.EvenSpending(),
    "sampled_eu": SampledEU(alpha=2),
    "tree_sketch": TreeSketch(),
    "log_gain_eu": later_methods.LogGainEU(alpha=2),
    "exp3": later_methods.Exp3(),
    "afasmc": later_methods.CompletionVariance(),
    "icebreaker": later_methods.ParameterInformation(),
}
LEARNERS = {
    "c45": C45Classifier(),
    "naive_bayes": NaiveBayes(),
    "boosting": _TakingFrames([("codes", FunctionTransformer(_as_codes)), ("stumps", _STUMPS)]),
    "partial_data": PartialDataClassifier(calibrate=False),  # calibration is slow, and changes no label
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
    split: str = "dev",
    datasets: Iterable[str | Dataset] | None = None,
    learners: Iterable[str] | Mapping[str, Any] = tuple(LEARNERS),
    settings: Iterable[str] = SETTINGS,
    runs: int = 2,
    seed: int = 0,
    jobs: int = 1,
    scheduler: str = "",
    cache: bool | str = True,
) -> pd.DataFrame:
    """Test accuracy and log loss of each policy with each learner, at 2, 5, 10 and 20% of a table's price.

    policies : names, functions or {label: policy}; by default the nine baselines and "recommended".
    split, datasets : the twelve "dev" or "test" sets, or else these sets. Tune on "dev" only.
    learners : some of "c45", "naive_bayes", "boosting" and "partial_data", or {label: classifier}.
    settings : some of "equal" prices, "unequal" ones from 1 to 30, a start that is "not_at_random", and
        the set's "real" prices, if they differ from each other.
    runs : the folds of four-fold cross-validation for each set at equal prices, and again at unequal ones.
        The other two settings take half as many.
    jobs, scheduler, cache : as for ``compare_acquisition``.

    Returns the tidy frame, with the conditions ``setting`` and ``learner``. ``spend`` is a share of the
    price, and ``value`` is NaN where a policy is too slow for a set. Example::

        results = benchmark(["random", my_policy], learners=["naive_bayes"])
    """
    policies = [*BASELINES, "recommended"] if policies is None else policies
    given = labelled(policies, CELL_POLICIES)
    named = labelled_policies({k: BASELINES.get(p, p) if isinstance(p, str) else p for k, p in given.items()})
    if not (isinstance(learners, Mapping) and learners):
        learners = {name: LEARNERS[name] for name in _chosen(learners, LEARNERS, "learner")}
    settings, runs = _chosen(settings, SETTINGS, "setting"), checked_count(runs, "runs", least=1)
    of_split = smallest_sets(split)
    sets = of_split if datasets is None else [datasets] if isinstance(datasets, str) else datasets
    sets = listed_sets(load_dataset(one) if isinstance(one, str) else one for one in sets)
    if settings == ["real"] and all(data.costs.nunique() == 1 for data in sets):
        raise ValueError('none of these sets has the unequal prices that the setting "real" needs')
    trials = []
    for data, setting in itertools.product(sets, settings):
        for fold, source in _priced_folds(data, setting, runs, seed):
            for label, policy in named.items():
                labels = {"dataset": data.name, "policy": label, "setting": setting, "folds_per_run": FOLDS}
                # At equal prices these two are one policy, whose folds need only one run.
                policy = random if policy is _by_price and setting == "equal" else policy
                arguments = source, fold, setting == "not_at_random", policy, learners
                trials.append(Trial(labels, _scores, arguments))
    return run_trials(trials, jobs=jobs, scheduler=scheduler, cache=cache)


def smallest_sets(split: str, count: int | None = None) -> list[str]:
    """The ``count`` sets of a split that have the fewest cells; for None, all of them in their own order."""
    names = list(SPLITS[_chosen(split, SPLITS, "split")[0]])
    return names if count is None else sorted(names, key=lambda name: load_dataset(name).X.size)[:count]


def _chosen(names: Iterable[str], known: Iterable[str], kind: str) -> list[str]:
    names = [names] if isinstance(names, str) else list(dict.fromkeys(names))
    if not names or not set(names) <= set(known):
        raise ValueError(f"unknown {kind} in {names}: choose from {', '.join(known)}")
    return names


def _priced_folds(data: Dataset, setting: str, runs: int, seed: int) -> Iterator[tuple[Fold, Table]]:
    """A setting's folds, with the priced table. The two price settings start from opposite halves."""
    if setting == "real" and data.costs.nunique() == 1:
        return
    source = source_table(data, None if setting == "real" else 1)
    folds = stratified_folds(source.labels, repeats=math.ceil((runs + 2) / FOLDS), folds=FOLDS, seed=seed)
    if setting == "unequal":
        for fold in folds[2 : 2 + runs]:
            yield fold, source_table(data, fold.rng(2).integers(1, 31, data.X.shape[1]))
    else:
        yield from ((fold, source) for fold in folds[: runs if setting == "equal" else math.ceil(runs / 2)])


def sparse_start(source: Table, fold: Fold, not_at_random: bool = False) -> Table:
    """The training rows with 1% of their cells known.

    With ``not_at_random``, a value above its column's mean (or mean code) is nine times as likely to be
    known, as when a test was ordered because a high result was suspected.
    """
    table = source.take(fold.train)
    values = np.nan_to_num(table.codes)
    high = table.codes > values.sum(axis=0) / np.maximum(table.available.sum(axis=0), 1)
    waits = fold.rng(0).exponential(size=values.shape) / (1 + 8 * high * not_at_random)
    order = np.argsort(np.where(table.available, waits, np.inf), axis=None)
    table.codes.flat[order[math.ceil(START * table.available.sum()) :]] = np.nan
    return table


def tables_bought(source: Table, fold: Fold, policy: Policy, learner: Learner) -> list[np.ndarray]:
    """Algorithm 1 on the learner's table, which it fills in: the known cells at each of ``SPENDS``."""
    table, rng, policy, tables = learner.table, fold.rng(1), afresh(policy), []
    prices = table.prices[table.available]
    for share in ROUNDS:
        budget = max(share * prices.sum() - table.prices[~np.isnan(table.codes)].sum(), 0)
        cells = max(math.ceil(budget / prices.mean()), 1)
        simulate(source, fold, policy, learner, cells, budget, rng)
        if share in SPENDS:
            tables.append(table.codes.copy())
    return tables


def _scores(
    source: Table, fold: Fold, not_at_random: bool, policy: Policy, classifiers: Mapping[str, Any]
) -> Iterator[dict[str, Any]]:
    """One fold's accuracy and log loss, for each learner and spend.

    A baseline, or any policy of Eq. 1, buys once, with C4.5 as its model, and every learner gets those cells.
    Any other policy buys afresh for each learner.
    """
    start, test = sparse_start(source, fold, not_at_random), source.take(fold.test)
    refits = isinstance(policy, ExpectedUtility)
    too_slow = refits and source.codes.size > MOST_CELLS_FOR_EQ1
    once, tables = refits or policy in BASELINES.values(), list[np.ndarray]()
    with threadpool_limits(1):  # the folds are what runs in parallel
        for name, classifier in classifiers.items():
            if not too_slow and not (once and tables):
                buyer = Learner(None if once else classifier, replace(start, codes=start.codes.copy()))
                tables = tables_bought(source, fold, policy, buyer)
            learner, row = Learner(classifier, start), {"repeat": fold.repeat, "fold": fold.fold}
            for spend, codes in itertools.zip_longest(SPENDS, tables):
                found = (np.nan, np.nan) if too_slow else _measured(learner.fit(codes)(test.codes), test)
                for metric, value in zip(["accuracy", "log_loss"], found, strict=True):
                    yield row | {"spend": spend, "metric": metric, "value": value, "learner": name}


def _measured(probabilities: np.ndarray, test: Table) -> tuple[float, float]:
    of_truth = np.maximum(probabilities[np.arange(len(test.labels)), test.labels], LEAST_PROBABILITY)
    return np.mean(probabilities.round(10).argmax(axis=1) == test.labels), -np.log(of_truth).mean()
