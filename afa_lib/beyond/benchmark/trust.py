"""Holding what a job states against what happens, on sets whose hidden cells are known.

notebooks/beyond/2_trust has the measurements themselves.
"""

import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import nnls
from threadpoolctl import threadpool_limits

from afa_lib.beyond.own_table.forecasting import WEIGHTS, Weights, forecast_signs
from afa_lib.beyond.own_table.job import Classifier, Job
from afa_lib.datasets.cells import FileNote
from afa_lib.datasets.dataset import Dataset
from afa_lib.experiments.comparison import listed_sets
from afa_lib.experiments.statistics import t_test
from afa_lib.experiments.trials import Trial, run_trials

__all__ = ["WEIGHTS", "Study", "compare_studies", "fitted_weights", "forecast_signs", "mean_intervals"]

MOST_ROWS = 500
ROUND = 0.025  # the share of a table's cells that one list buys


class Study(NamedTuple):
    """A ``job`` whose table has blanks, that table's hidden values, and new cases."""

    job: Job
    hidden: pd.DataFrame
    new_X: pd.DataFrame
    new_y: pd.Series

    def bought(self, cells: pd.DataFrame) -> "Study":
        """The study once the listed cells are filled in."""
        known = self.job.data.X.notna().to_numpy(copy=True)
        known[self.job.positions(cells)] = True
        return self._replace(job=replace(self.job, data=replace(self.job.data, X=self.hidden.where(known))))

    def trained(self, **options: Any) -> Classifier:
        """The job's classifier, with these options, fitted to the cells that are known."""
        return self.job.model().set_params(**options).fit(self.job.data.X, self.job.data.y)

    def accuracy(self, model: Classifier) -> float:
        """On the new cases."""
        return float(model.score(self.new_X, self.new_y))


def compare_studies(
    data: Dataset | Iterable[Dataset],
    models: Mapping[str, float | None],
    *,
    measure: Callable[[Study], Iterable[dict[str, Any]]],
    known: float,
    rounds: int = 0,
    blanks: str = "at random",
    prices: str = "equal",
    repeats: int = 1,
    seed: int = 0,
    jobs: int = 1,
    scheduler: str = "",
    cache: bool | str = True,
) -> pd.DataFrame:
    """The rows that ``measure`` gives for each set and model, with this share of training cells ``known``.

    ``models`` is {label: the case budget in tests of the mean price, or None for no budget}. Three fifths of
    the rows, but at most 500, are for training. ``prices`` are "equal", or "unequal" from 1 to 30. ``blanks``
    fall "at random", or "among the well": the commonest class then has half of ``known``, others twice.
    Before the measure, ``rounds`` of the job's own lists are bought.
    """
    trials = []
    for one in listed_sets(data):
        for label, tests in models.items():
            for repeat in range(repeats):
                labels = {"dataset": one.name, "policy": label, "repeat": repeat}
                design = one, tests, known, blanks, prices, [seed, repeat, round(1000 * known)]
                trials.append(Trial(labels, _measured, (measure, rounds, *design)))
    return run_trials(trials, jobs=jobs, scheduler=scheduler, cache=cache)


def _measured(measure: Callable[[Study], Any], rounds: int, *design: Any) -> list[dict[str, Any]]:
    study = _study(*design)
    with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=FileNote):
        for _ in range(rounds):
            study = study.bought(study.job.cells(n=round(ROUND * study.hidden.size)))
        return list(measure(study))


def _study(
    data: Dataset, tests: float | None, known: float, blanks: str, prices: str, seed: list[int]
) -> Study:
    rng = np.random.default_rng([*seed, len(data.X), prices == "equal"])
    train, new = np.split(rng.permutation(len(data.X)), [min(MOST_ROWS, len(data.X) * 3 // 5)])
    hidden, costs = data.X.iloc[train], pd.Series(1.0, data.X.columns)
    costs *= {"equal": 1, "unequal": rng.integers(1, 31, len(costs))}[prices]
    y = data.y.iloc[train]
    of_the_well, of_the_others = {"at random": (1, 1), "among the well": (0.5, 2)}[blanks]
    chances = known * np.where(y == y.mode()[0], of_the_well, of_the_others)[:, None]
    sparse = Dataset(hidden.where(rng.random(hidden.shape) < chances), y, costs, available=hidden.notna())
    job = Job(sparse, None if tests is None else tests * costs.mean(), seed=int(rng.integers(2**31)))
    return Study(job, hidden, data.X.iloc[new], data.y.iloc[new])


def mean_intervals(rows: pd.DataFrame, column: str, by: list[str], over: str = "dataset") -> pd.DataFrame:
    """A column's mean, as ``difference``, with its 95% interval. Each value of ``over`` counts once."""
    means = rows.groupby([*by, over], sort=False)[column].mean()
    tests = {key: t_test(values, 0) for key, values in means.groupby(by, sort=False)}
    return pd.DataFrame(tests).T[["difference", "low", "high"]].rename_axis(by).reset_index()


def fitted_weights(trials: pd.DataFrame) -> Weights:
    """The forecast's weights, from rows of ``dataset``, ``forecast_signs`` and the ``true`` gain.

    The gain and its absolute error are fitted by least squares, with no weight below 0. Each pass counts a
    row's error in units of the last pass's scale. The interval's ends are quantiles of the errors in a set
    that was left out of those fits.
    """

    def fitted(rows: pd.DataFrame) -> Weights:
        of_gain, of_scale = rows[["rehearsed", "unlearned"]].to_numpy(), rows[["doubt", "spread"]].to_numpy()
        true, scale = rows.true.to_numpy(), np.ones(len(rows))
        for _ in range(3):
            gain = nnls(of_gain / scale[:, None], true / scale)[0]
            stray = nnls(of_scale / scale[:, None], np.abs(true - of_gain @ gain) / scale)[0]
            scale = of_scale @ stray + 1e-3
        return Weights._make([*gain, *stray, 0, 0])

    strays = []
    for name, rows in trials.groupby("dataset"):
        weights = fitted(trials[trials.dataset != name])
        strays.append((rows.true - weights.gain(rows)) / weights.scale(rows))
    low, high = pd.concat(strays).quantile([0.1, 0.9])
    return fitted(trials)._replace(low=low, high=high)
