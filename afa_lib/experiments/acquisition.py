"""The protocol of Melville et al., section 3: learning curves over cross-validation folds."""

import math
import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from afa_lib.acquisition.learners import Learner
from afa_lib.acquisition.names import name_of, policy_from
from afa_lib.acquisition.selection import Batch, Policy, select
from afa_lib.acquisition.table import Table
from afa_lib.datasets.dataset import Dataset
from afa_lib.datasets.prices import checked_count, fits
from afa_lib.experiments.folds import Fold, stratified_folds
from afa_lib.experiments.runs import run_folds

Policies = Iterable[str | Policy] | Mapping[str, str | Policy]


@dataclass(frozen=True)
class Schedule:
    """How many cells are given at the start, and how many batches of what size are bought."""

    initial: int
    batch_size: int
    steps: int


# The paper asks only for a start that beats the majority class. These are early such starts, found in
# pilot runs and then fixed.
SCHEDULES = {
    ("car", 1728, 6): Schedule(6000, 25, 20),
    ("audiology", 226, 69): Schedule(1500, 50, 20),
    ("lymph", 148, 18): Schedule(600, 10, 40),
    ("vote", 435, 16): Schedule(900, 10, 30),
}


def schedule_for(
    data: Dataset, *, initial: int | None = None, batch_size: int | None = None, steps: int | None = None
) -> Schedule:
    """The set's own schedule, with any changes. Others start at a fifth of their cells and buy a fifth."""
    fifth = int(data.X[data.y.notna().to_numpy()].notna().to_numpy().sum() * 0.9 / 5)
    usual = SCHEDULES.get((data.name, len(data.X), data.X.shape[1]), Schedule(fifth, max(fifth // 20, 1), 20))
    return Schedule(
        checked_count(usual.initial if initial is None else initial, "initial"),
        checked_count(usual.batch_size if batch_size is None else batch_size, "batch_size", least=1),
        checked_count(usual.steps if steps is None else steps, "steps", least=1),
    )


def compare_acquisition(
    data: Dataset,
    policies: Policies = ("random", "sampled_eu"),
    *,
    initial: int | None = None,
    batch_size: int | None = None,
    steps: int | None = None,
    learner: Any = None,
    costs: Any = None,
    repeats: int = 10,
    folds: int = 10,
    first_folds: int | None = None,
    seed: int = 0,
    jobs: int = 1,
    scheduler: str = "",
    cache: bool = True,
) -> pd.DataFrame:
    """Test accuracy against spend: a frame of dataset, policy, repeat, fold, spend, metric, value.

    Every policy gets the same folds and the same ``initial`` random cells. The budget is ``steps`` batches
    at the mean price, and accuracy is measured on unmasked test rows after each such batch's worth of spend.
    ``costs`` replaces ``data.costs``. ``first_folds`` stops after that many of the ``repeats`` × ``folds``.
    """
    named = labelled_policies(policies)
    schedule = schedule_for(data, initial=initial, batch_size=batch_size, steps=steps)
    source = source_table(data, costs)
    splits = stratified_folds(source.labels, repeats=repeats, folds=folds, seed=seed)[:first_folds]
    cases = [(label, fold) for label in named for fold in splits]
    curves = run_folds(
        learning_curve,
        [(source, fold, named[label], schedule, learner) for label, fold in cases],
        code=["afa_lib.acquisition"],
        jobs=jobs,
        scheduler=scheduler,
        cache=cache,
        label=data.name,
    )
    rows = [
        (data.name, label, fold.repeat, fold.fold, spend, "accuracy", accuracy)
        for (label, fold), curve in zip(cases, curves, strict=True)
        for spend, accuracy in zip(checkpoints(source, schedule), curve, strict=True)
    ]
    results = pd.DataFrame(rows, columns=["dataset", "policy", "repeat", "fold", "spend", "metric", "value"])
    results.attrs["folds_per_run"] = folds  # the corrected t-test needs it when only the first folds were run
    return results


def labelled_policies(policies: Policies) -> dict[str, Policy]:
    if isinstance(policies, Mapping):
        named = {label: policy_from(policy) for label, policy in policies.items()}
    else:
        listed = [
            policy_from(p)
            for p in ([policies] if isinstance(policies, str) or callable(policies) else policies)
        ]
        named = {name_of(policy): policy for policy in listed}
        if len(named) < len(listed):
            raise ValueError("two policies have the same name; pass a dict of {label: policy}")
    if not named:
        raise ValueError("there are no policies to compare")
    return named


def source_table(data: Dataset, costs: Any = None) -> Table:
    """The labelled rows with all their values. Only those that the source knows are for sale."""
    whole = Table.of(data.X, data.y, data.costs if costs is None else costs)
    whole = replace(whole, available=~np.isnan(whole.codes))
    if not np.isfinite(whole.prices[whole.available]).all() or (whole.prices[whole.available] < 0).any():
        raise ValueError(
            "every known cell needs a finite cost of at least 0, since any may be hidden and bought"
        )
    return whole.take(np.flatnonzero(whole.labels >= 0))


def checkpoints(source: Table, schedule: Schedule) -> np.ndarray:
    """The spends at which a curve is measured."""
    return np.arange(schedule.steps + 1) * schedule.batch_size * source.prices[source.available].mean()


def starting_table(source: Table, fold: Fold, initial: int) -> Table:
    """The fold's training rows, with all but ``initial`` random cells hidden."""
    train = source.take(fold.train)
    known = np.flatnonzero(train.available)
    if initial > len(known):
        raise ValueError(f"initial is {initial}, but the training rows have only {len(known)} known cells")
    train.codes.flat[np.random.default_rng([fold.seed, 0]).permutation(known)[initial:]] = np.nan
    return train


def purchases(
    source: Table, fold: Fold, policy: Policy, schedule: Schedule, learner: Learner
) -> Iterator[tuple[Batch, float]]:
    """Algorithm 1 on the learner's table, which it fills in: each batch, and the CPU seconds to select it."""
    table, rng = learner.table, np.random.default_rng([fold.seed, 1])
    budget, spent = checkpoints(source, schedule)[-1], 0.0
    while True:
        started = time.process_time()
        batch = select(policy, learner, schedule.batch_size, rng, budget=budget, spent=spent)
        if not len(batch.rows):
            return
        yield batch, time.process_time() - started
        table.codes[batch.rows, batch.features] = source.codes[fold.train[batch.rows], batch.features]
        spent += math.fsum(table.prices[batch.rows, batch.features])


def learning_curve(
    source: Table, fold: Fold, policy: Policy, schedule: Schedule, classifier: Any
) -> list[float]:
    """One fold's test accuracy at each checkpoint, from the purchases that fit within it."""
    table = starting_table(source, fold, schedule.initial)
    learner, start = Learner(classifier, table), table.codes.copy()
    bought = [
        cell
        for batch, _ in purchases(source, fold, policy, schedule, learner)
        for cell in zip(*batch[:2], strict=True)
    ]
    rows, features = np.array(bought, dtype=np.int64).reshape(-1, 2).T
    spends, curve = np.cumsum(table.prices[rows, features]), []
    for checkpoint in checkpoints(source, schedule):
        paid = fits(spends, checkpoint)
        start[rows[paid], features[paid]] = table.codes[rows[paid], features[paid]]
        predicted = learner.fit(start)(source.codes[fold.test]).argmax(axis=1)
        curve.append(float(np.mean(predicted == source.labels[fold.test])))
    return curve
