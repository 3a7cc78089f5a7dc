"""Melville's protocol at unequal prices, which the paper leaves to a longer version."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from afa_lib.datasets.dataset import Dataset
from afa_lib.experiments.acquisition import Policies, compare_acquisition, learning_curve, mean_price
from afa_lib.experiments.comparison import listed_sets
from afa_lib.experiments.sweeps import Trial, experiment
from afa_lib.melville.table import Table


@experiment
def compare_at_random_prices(
    data: Dataset | Iterable[Dataset], policies: Policies, *, repeats: int = 10, seed: int = 0, **options: Any
) -> Iterator[Trial]:
    """:func:`compare_acquisition` with a new price list in each repeat: 1 to 10 for each feature.

    ``spend`` is in cells of the list's mean price, so that the repeats share an axis. ``first_folds`` counts
    within each repeat.
    """
    for one in listed_sets(data):
        for repeat in range(repeats):
            prices = np.random.default_rng([seed, repeat]).integers(1, 11, one.X.shape[1]).astype(float)
            own = {"costs": prices, "repeats": 1, "seed": 1000 * seed + repeat}
            for trial in compare_acquisition.trials(one, policies, **own, **options):
                yield Trial(trial.labels, _curve_in_cells, (repeat, *trial.arguments))


def _curve_in_cells(repeat: int, source: Table, *rest: Any) -> Iterator[tuple[Any, ...]]:
    for _, fold, spend, metric, value in learning_curve(source, *rest):
        yield repeat, fold, round(spend / mean_price(source), 6), metric, value
