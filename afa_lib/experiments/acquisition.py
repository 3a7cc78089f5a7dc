"""The protocol of Melville et al., section 3: learning curves over cross-validation folds."""

import functools
import itertools
import math
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from afa_lib.datasets.dataset import Dataset, MelvilleSettings
from afa_lib.datasets.prices import checked_count, fits
from afa_lib.experiments.comparison import check_settings, labelled, listed_sets, meaning_of, with_settings
from afa_lib.experiments.folds import Fold, stratified_folds
from afa_lib.experiments.paper_settings import with_blanks_as_values
from afa_lib.experiments.progress import counting
from afa_lib.experiments.trials import Trial, run_trials
from afa_lib.melville.algorithm1 import algorithm1
from afa_lib.melville.learners import Learner
from afa_lib.melville.policies import warn_if_slow
from afa_lib.melville.queries import Batch
from afa_lib.melville.selection import Policy
from afa_lib.melville.table import Table
from afa_lib.names import CELL_POLICIES, afresh, policy_from

Policies = Iterable[str | Policy] | Mapping[str, str | Policy]


@dataclass(frozen=True)
class Schedule:
    """The cells given at the start, and the batches bought. The last may be short, to end at ``cells``."""

    initial: int
    batch_size: int
    steps: int
    cells: int

    @property
    def checkpoints(self) -> np.ndarray:
        """The numbers of cells bought at which a curve is measured."""
        return np.minimum(np.arange(self.steps + 1) * self.batch_size, self.cells)


def schedule_for(
    data: Dataset,
    *,
    start: str = "early",
    initial: int | None = None,
    batch_size: int | None = None,
    batch_factor: float = 1,
    steps: int | None = None,
) -> Schedule:
    """The set's own schedule, with the changes that :func:`compare_acquisition` describes."""
    if start not in ("early", "later"):
        raise ValueError(f"start must be 'early' or 'later', not {start!r}")
    if not batch_factor > 0:
        raise ValueError(f"batch_factor must be above 0, not {batch_factor!r}")
    fifth = int(data.X[data.y.notna().to_numpy()].notna().to_numpy().sum() * 0.9 / 5)
    own = data.melville or MelvilleSettings(fifth, 2 * fifth, max(fifth // 20, 1), 20, data.X.size)
    share = data.X.size / own.table_cells  # a part of a paper's set starts with the same share known
    if initial is None:
        initial = round(share * (own.early_start if start == "early" else own.later_start))
    batch = checked_count(own.batch_size if batch_size is None else batch_size, "batch_size", least=1)
    cells = own.steps * own.batch_size if steps is None else checked_count(steps, "steps", least=1) * batch
    batch = max(round(batch * batch_factor), 1)
    return Schedule(checked_count(initial, "initial"), batch, math.ceil(cells / batch), cells)


def compare_acquisition(
    data: Dataset | Iterable[Dataset],
    policies: Policies = ("random", "sampled_eu"),
    *,
    start: str = "early",
    initial: int | None = None,
    batch_size: int | None = None,
    batch_factor: float = 1,
    steps: int | None = None,
    learner: Any = None,
    costs: Any = None,
    repeats: int = 10,
    folds: int = 10,
    first_folds: int | None = None,
    seed: int = 0,
    jobs: int = 1,
    scheduler: str = "",
    cache: bool | str = True,
    **settings: Any,
) -> pd.DataFrame:
    """Test accuracy against spend on one set or several, by the protocol of Melville et al. 2005, section 3.

    Every policy gets the same folds and initial cells. Accuracy is measured on unmasked test rows after each
    batch's worth of spend at the mean price, and no further than there are cells for sale. On the paper's
    sets a cell that the source lacks is sold too, and stays blank once paid for, as in Melville's program.

    start, initial : the set's "early" or "later" start, or a number of random cells. A set that is not the
        paper's starts with a fifth or two fifths of its cells, and buys another fifth in 20 batches.
    batch_size, batch_factor : cells a batch, and a multiplier for it. Neither changes the total spend.
    steps : buy this many batches of ``batch_size`` instead of the set's own total.
    learner, costs : "naive_bayes", "logistic" or any classifier for C4.5, and prices for ``data.costs``.
    first_folds : stop after this many of the ``repeats`` × ``folds``.
    settings : such as ``alpha=5``, for every policy that has a setting of that name.
    jobs, scheduler : worker processes (-1: every core), or the address of a Dask cluster.
    cache : keep the folds of the library's own code. A version, such as "v2", keeps those of yours too.

    Returns a frame of ``dataset, policy, repeat, fold, spend, metric, value``. If ``first_folds`` cuts the
    first run short, ``folds_per_run`` records ``folds`` for the corrected t-test. Example::

        results = compare_acquisition(load_dataset("lymph"), ["random", SampledEU(alpha=5)], repeats=1)
    """
    named = labelled_policies(policies, settings)
    count = folds * repeats if first_folds is None else checked_count(first_folds, "first_folds", least=1)
    cut_short = {"folds_per_run": folds} if count < folds else {}
    trials = []
    for one in listed_sets(data):
        schedule = schedule_for(
            one, start=start, initial=initial, batch_size=batch_size, batch_factor=batch_factor, steps=steps
        )
        source = protocol_table(one, costs)
        splits = stratified_folds(source.labels, repeats=repeats, folds=folds, seed=seed)[:count]
        spends = _spends_on_offer(source, splits, schedule, one.name)
        first = Learner(learner, starting_table(source, splits[0], schedule.initial))
        warn_if_slow(named.values(), first, schedule.batch_size, schedule.steps * len(splits), one.name)
        for (label, policy), fold in itertools.product(named.items(), splits):
            labels = {"dataset": one.name, "policy": label} | cut_short
            trials.append(Trial(labels, learning_curve, (source, fold, policy, schedule, spends, learner)))
    return run_trials(trials, jobs=jobs, scheduler=scheduler, cache=cache)


def compare_melville(
    data: Dataset | Iterable[Dataset],
    policies: Policies,
    *,
    start: str = "early",
    batch: str = "our batches",
    source_blanks: str = "stay unknown",
    batch_factor: float = 1,
    **options: Any,
) -> pd.DataFrame:
    """``compare_acquisition``, with its ``options``, under one reading of the paper. Ours makes Figure 1."""
    meaning_of(start, "start", dict.fromkeys(["early", "first useful", "later"]))
    batch_factor *= meaning_of(batch, "batch", {"our batches": 1, "twice as large": 2})
    filled = meaning_of(source_blanks, "source_blanks", {"stay unknown": False, "are a value": True})
    sets, named, results = listed_sets(data), labelled(policies, CELL_POLICIES, options), []
    with counting("", total=len(sets)) as advance:
        for one in sets:
            own = {"initial": first_useful_start(one)} if start == "first useful" else {"start": start}
            if filled:
                one = replace(one, X=with_blanks_as_values(one.X, one.X.columns[one.X.isna().any()]))
            results.append(compare_acquisition(one, named, batch_factor=batch_factor, **own | options))
            advance()
    return pd.concat(results, ignore_index=True)


@functools.cache
def first_useful_start(data: Dataset) -> int:
    """The smallest start at which the first tree beats the majority class in most folds of one run.

    It tries ten equal steps from the early start to the later one.
    """

    def accuracy(initial: int) -> np.ndarray:
        curves = compare_acquisition(data, "random", initial=initial, steps=1, repeats=1, cache=False)
        return curves["value"][curves["spend"] == 0].to_numpy()

    early, later = (schedule_for(data, start=start).initial for start in ("early", "later"))
    majority, starts = accuracy(0), np.linspace(early, later, 11).round().astype(int).tolist()
    return next((initial for initial in starts if np.mean(accuracy(initial) > majority) > 0.5), later)


def labelled_policies(policies: Policies, settings: Mapping[str, Any] | None = None) -> dict[str, Policy]:
    """{label: policy}, each with those of ``settings`` that it has."""
    settings = settings or {}
    given = labelled(policies, CELL_POLICIES, settings)
    named = {label: policy_from(policy, CELL_POLICIES) for label, policy in given.items()}
    check_settings(settings, named.values())
    return {label: with_settings(policy, settings) for label, policy in named.items()}


def source_table(data: Dataset, costs: Any = None) -> Table:
    """The labelled rows with all their values. Only those that the source knows are for sale."""
    whole = Table.of(data.X, data.y, data.costs if costs is None else costs)
    whole = replace(whole, available=~np.isnan(whole.codes))
    if not np.isfinite(whole.prices[whole.available]).all() or (whole.prices[whole.available] < 0).any():
        raise ValueError(
            "every known cell needs a finite cost of at least 0, since any may be hidden and bought"
        )
    return whole.take(np.flatnonzero(whole.labels >= 0))


def protocol_table(data: Dataset, costs: Any = None) -> Table:
    """:func:`source_table`, but that on the paper's sets the cells which the source lacks are sold too."""
    source = source_table(data, costs)
    return replace(source, available=np.isfinite(source.prices)) if data.melville else source


def starting_table(source: Table, fold: Fold, initial: int) -> Table:
    """The fold's training rows, with all but ``initial`` random cells hidden."""
    train = source.take(fold.train)
    known = np.flatnonzero(~np.isnan(train.codes))
    if initial > len(known):
        raise ValueError(f"initial is {initial}, but the training rows have only {len(known)} known cells")
    train.codes.flat[fold.rng(0).permutation(known)[initial:]] = np.nan
    return train


def mean_price(source: Table) -> float:
    return float(source.prices[source.available].mean())


def _spends_on_offer(source: Table, splits: list[Fold], schedule: Schedule, name: str) -> np.ndarray:
    """The spends at which the curves are measured, ending where the first fold runs out of cells to buy."""
    spends = schedule.checkpoints * mean_price(source)
    starts = (starting_table(source, fold, schedule.initial) for fold in splits)
    for_sale = min(math.fsum(table.prices[table.queries()]) for table in starts)
    if not fits(spends[-1], for_sale):
        warnings.warn(
            f"on {name} the curves end at {for_sale:g}, which is all that is for sale", stacklevel=3
        )
    return np.unique(np.minimum(spends, for_sale))


def simulate(
    source: Table,
    fold: Fold,
    policy: Policy,
    learner: Learner,
    batch_size: int,
    budget: float,
    rng: np.random.Generator,
    watch: Callable[[Batch], None] = lambda batch: None,
) -> tuple[np.ndarray, np.ndarray]:
    """Algorithm 1 with ``source`` as the oracle. Fills the learner's table; returns the cells in order."""
    bought = [np.empty((2, 0), dtype=np.int64)]

    def buy(batch: Batch) -> Learner:
        watch(batch)
        learner.table.codes[batch.rows, batch.features] = source.codes[fold.train[batch.rows], batch.features]
        bought.append(np.array(batch[:2]))
        return learner

    algorithm1(learner, policy, buy, batch_size=batch_size, budget=budget, random_state=rng)
    rows, features = np.hstack(bought)
    return rows, features


def learning_curve(
    source: Table, fold: Fold, policy: Policy, schedule: Schedule, spends: np.ndarray, classifier: Any
) -> Iterator[tuple[int, int, float, str, float]]:
    """One fold's test accuracy at each of ``spends``, from the purchases that fit within it."""
    table = starting_table(source, fold, schedule.initial)
    learner, known = Learner(classifier, table), table.codes.copy()
    rows, features = simulate(
        source, fold, afresh(policy), learner, schedule.batch_size, spends[-1], fold.rng(1)
    )
    totals = np.cumsum(table.prices[rows, features])
    for spend in spends:
        paid = fits(totals, spend)
        known[rows[paid], features[paid]] = table.codes[rows[paid], features[paid]]
        predicted = learner.fit(known)(source.codes[fold.test]).argmax(axis=1)
        yield fold.repeat, fold.fold, spend, "accuracy", float(np.mean(predicted == source.labels[fold.test]))
