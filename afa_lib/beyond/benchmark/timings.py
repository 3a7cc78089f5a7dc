"""The time of a C4.5 refit: CPU time on one core, once the code is warm."""

import timeit
from collections.abc import Iterable
from functools import partial

import numpy as np
import pandas as pd

from afa_lib.datasets.dataset import Dataset
from afa_lib.experiments.acquisition import schedule_for, source_table, starting_table
from afa_lib.experiments.clock import cpu_seconds
from afa_lib.experiments.folds import stratified_folds
from afa_lib.melville.expected_utility import expected_utilities, hypotheticals


def time_refits(sets: Iterable[Dataset], *, cells: int, seed: int) -> pd.DataFrame:
    """Microseconds for each hypothetical value, at the first and last size of each set's curve.

    The time is that of a whole call of ``expected_utilities`` on ``cells`` random cells of the first fold,
    from the frame to the scores, value models included. It is the best of three calls.
    """
    rng, rows = np.random.default_rng(seed), []
    for data in sets:
        source, plan = source_table(data), schedule_for(data)
        fold = stratified_folds(source.labels, repeats=1, folds=10, seed=seed)[0]
        for known in (plan.initial, plan.initial + plan.batch_size * plan.steps):
            table = starting_table(source, fold, known)
            i, j = rng.permutation(np.transpose(table.queries()))[:cells].T
            score = partial(expected_utilities, table.frame(), table.target(), table.describe(i, j))
            seconds = min(timeit.repeat(score, timer=cpu_seconds, repeat=3, number=1))
            values = len(hypotheticals(table, i, j)[1])
            rows.append({"dataset": data.name, "known": known, "ours_us": 1e6 * seconds / values})
    return pd.DataFrame(rows)
