"""Timings for the speed notebook: CPU time on one core, once the kernels are loaded."""

import tracemalloc
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from afa_lib.c45 import weka
from afa_lib.c45.tree import fit_tree, refit_changes
from afa_lib.datasets.dataset import Dataset
from afa_lib.experiments.acquisition import schedule_for, source_table, starting_table
from afa_lib.experiments.clock import cpu_seconds
from afa_lib.experiments.folds import stratified_folds
from afa_lib.melville import FeatureAcquirer
from afa_lib.melville.expected_utility import expected_utilities, hypotheticals


def seconds(work: Callable[[], Any], runs: int = 3) -> float:
    """The median CPU time of ``runs`` calls."""
    times = []
    for _ in range(runs):
        started = cpu_seconds()
        work()
        times.append(cpu_seconds() - started)
    return float(np.median(times))


def peak_megabytes(work: Callable[[], Any]) -> float:
    """The most that one call allocates, arrays included."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def time_refits(
    sets: Iterable[Dataset], *, folds: int, values: int, seed: int, with_weka: bool, cells: int = 1000
) -> pd.DataFrame:
    """Microseconds for each hypothetical value, at the first and last size of each set's curve.

    Our time is that of a whole call of ``expected_utilities`` on ``cells`` random cells, from the frame to
    the scores, value models included. Weka's is that of a refit and its training accuracy, over ``values``
    of the same values. ``same`` is the share of those for which Weka's training accuracy equals ours.
    """
    rng, rows, problems, answers = np.random.default_rng(seed), [], [], []
    for data in sets:
        source, plan = source_table(data), schedule_for(data)
        for known in (plan.initial, plan.initial + plan.batch_size * plan.steps):
            for fold in stratified_folds(source.labels, repeats=1, folds=10, seed=seed)[:folds]:
                table = starting_table(source, fold, known)
                i, j = rng.permutation(np.transpose(table.queries()))[:cells].T
                queries, possible = hypotheticals(table, i, j)
                score = partial(expected_utilities, table.frame(), table.target(), table.describe(i, j))
                took = 1e6 * seconds(score) / len(possible)
                rows.append({"dataset": data.name, "known": known, "ours_us": took})

                some = rng.permutation(len(queries))[:values]
                sample = i[queries[some]], j[queries[some]], possible[some]
                predicted = fit_tree(table.coded).predict_proba(table.codes).argmax(axis=1)
                answers.append(np.mean(predicted == table.labels) + refit_changes(table.coded, *sample))
                problems.append((table.coded, np.column_stack(sample)))
    frame = pd.DataFrame(rows).assign(weka_us=np.nan, same=np.nan)
    if with_weka:
        theirs = weka.j48_refits(problems)
        frame["weka_us"] = [1e6 * took / len(scores) for scores, took in theirs]
        frame["same"] = [np.isclose(a, b, rtol=0).mean() for a, (b, _) in zip(answers, theirs, strict=True)]
    means = frame.groupby(["dataset", "known"], sort=False).mean().reset_index()
    return means.assign(speedup=means["weka_us"] / means["ours_us"])


def time_growth(data: Dataset, *, tables: int, seed: int) -> dict[str, Any]:
    """A Sampled EU selection on the set and on ten copies of its rows, masked afresh to the same share."""
    share = schedule_for(data).initial / (0.9 * data.X.size)
    found: dict[str, Any] = {"dataset": data.name}
    for copies in (1, 10):
        X, y = (pd.concat([part] * copies, ignore_index=True) for part in (data.X, data.y))
        masks = np.random.default_rng(seed).random((tables, *X.shape)) > share
        asks = [partial(FeatureAcquirer(random_state=seed).ask, X.mask(mask), y) for mask in masks]
        found[f"mb_{copies}"] = peak_megabytes(asks[0])
        found[f"ms_{copies}"] = 1000 * np.mean([seconds(ask, runs=1) for ask in asks])
    return found | {
        "time_ratio": found["ms_10"] / found["ms_1"],
        "memory_ratio": found["mb_10"] / found["mb_1"],
    }
