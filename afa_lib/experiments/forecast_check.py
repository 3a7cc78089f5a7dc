"""Holding the forecast against what buying really gains, on sets whose hidden cells are known."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from afa_lib.beyond.forecasting import forecast_for
from afa_lib.beyond.partial_data import PartialDataClassifier
from afa_lib.beyond.value_of_information import value_of_information
from afa_lib.datasets.dataset import Dataset
from afa_lib.experiments.acquisition import simulate, source_table, starting_table
from afa_lib.experiments.folds import Fold, stratified_folds
from afa_lib.experiments.runs import run_folds
from afa_lib.melville.learners import Learner
from afa_lib.melville.table import Table

STARTS = (0.02, 0.07, 0.25)  # shares of the training cells that are known when the forecast is made
MORE = (0.5, 1.5, 3.0)  # further spends, as multiples of what those cells cost


def check_forecasts(
    sets: Iterable[Dataset], *, starts: Iterable[float] = STARTS, seed: int = 0, **execution: Any
) -> pd.DataFrame:
    """A row for each set, fold, start and spend, with the forecast and the ``true`` gain on held-out rows.

    Of three folds, the first has equal prices and the second has prices from 1 to 30.
    """
    labels, tasks = [], []
    for data in sets:
        for fold in stratified_folds(source_table(data).labels, repeats=1, folds=3, seed=seed)[:2]:
            prices = (
                np.random.default_rng([fold.seed, 2]).integers(1, 31, data.X.shape[1]) if fold.fold else 1
            )
            for start in starts:
                labels.append(
                    {"dataset": data.name, "prices": "unequal" if fold.fold else "equal", "start": start}
                )
                tasks.append((source_table(data, prices), fold, start))
    trials = run_folds(forecast_and_buy, tasks, label="forecasts", **execution)
    frames = [trial.assign(**label)[[*label, *trial]] for label, trial in zip(labels, trials, strict=True)]
    return pd.concat(frames, ignore_index=True)


def forecast_and_buy(source: Table, fold: Fold, start: float) -> pd.DataFrame:
    table = starting_table(source, fold, math.ceil(start * source.available[fold.train].sum()))
    learner, rng = Learner(PartialDataClassifier(), table), np.random.default_rng([fold.seed, 1])
    paid = float(table.prices[~np.isnan(table.codes)].sum())

    def accuracy() -> float:
        return float(
            np.mean(
                learner.fit(table.codes)(source.codes[fold.test]).argmax(axis=1) == source.labels[fold.test]
            )
        )

    with threadpool_limits(1):
        spends = paid * np.array(MORE)
        foreseen = forecast_for(replace(table, codes=table.codes.copy()), spends, rng)
        before, gains = accuracy(), []
        for spend in spends:
            left = max(paid + spend - table.prices[~np.isnan(table.codes)].sum(), 0)
            cells = max(math.ceil(left / table.prices.mean() / 2), 1)
            simulate(source, fold, value_of_information, learner, cells, left, rng)
            gains.append(accuracy() - before)
    return foreseen.assign(more=MORE, true=gains)
