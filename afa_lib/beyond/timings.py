"""The time of a C4.5 refit beside Weka's: CPU time on one core, once both are warm."""

import timeit
from collections.abc import Iterable
from functools import partial

import numpy as np
import pandas as pd

from afa_lib.c45 import weka
from afa_lib.c45.tree import fit_tree, refit_changes
from afa_lib.datasets.dataset import Dataset
from afa_lib.experiments.acquisition import schedule_for, source_table, starting_table
from afa_lib.experiments.clock import cpu_seconds
from afa_lib.experiments.folds import stratified_folds
from afa_lib.melville.expected_utility import expected_utilities, hypotheticals


def time_refits(sets: Iterable[Dataset], *, folds: int, cells: int, values: int, seed: int) -> pd.DataFrame:
    """Microseconds for each hypothetical value, at the first and last size of each set's curve.

    Our time is that of a whole call of ``expected_utilities`` on ``cells`` random cells, from the frame to
    the scores, value models included. Weka's is that of a refit and its training accuracy, over ``values``
    of the same values. Each is the best of several passes. ``same`` is the share of those values for which
    Weka's training accuracy equals ours. Weka's columns are blank if it is absent, or ``values`` is 0.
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
                took = 1e6 * min(timeit.repeat(score, timer=cpu_seconds, repeat=3, number=1)) / len(possible)
                rows.append({"dataset": data.name, "known": known, "ours_us": took})

                some = rng.permutation(len(queries))[:values]
                sample = i[queries[some]], j[queries[some]], possible[some]
                predicted = fit_tree(table.coded).predict_proba(table.codes).argmax(axis=1)
                answers.append(np.mean(predicted == table.labels) + refit_changes(table.coded, *sample))
                problems.append((table.coded, np.column_stack(sample)))
    frame = pd.DataFrame(rows).assign(weka_us=np.nan, same=np.nan)
    if values and not weka.why_unavailable():
        theirs = weka.j48_refits(problems)
        frame["weka_us"] = [1e6 * took / len(scores) for scores, took in theirs]
        frame["same"] = [np.isclose(a, b, rtol=0).mean() for a, (b, _) in zip(answers, theirs, strict=True)]
    means = frame.groupby(["dataset", "known"], sort=False).mean().reset_index()
    return means.assign(speedup=means["weka_us"] / means["ours_us"])
