"""Melville's protocol at unequal prices, which the paper leaves to a longer version."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from afa_lib.datasets.dataset import Dataset
from afa_lib.experiments.acquisition import Policies, compare_acquisition, mean_price, protocol_table
from afa_lib.experiments.comparison import listed_sets
from afa_lib.experiments.trials import run_in_turn


def compare_at_random_prices(
    data: Dataset | Iterable[Dataset],
    policies: Policies,
    *,
    repeats: int = 10,
    seed: int = 0,
    jobs: int = 1,
    scheduler: str = "",
    cache: bool | str = True,
    **options: Any,
) -> pd.DataFrame:
    """:func:`compare_acquisition` with a new price list in each repeat: 1 to 10 for each feature.

    ``spend`` is in cells of the list's mean price, so that the repeats share an axis. ``first_folds`` counts
    within each repeat.
    """
    options |= {"repeats": 1, "jobs": jobs, "scheduler": scheduler, "cache": cache}

    def one_repeat(one: Dataset, repeat: int) -> pd.DataFrame:
        prices = np.random.default_rng([seed, repeat]).integers(1, 11, one.X.shape[1]).astype(float)
        curves = compare_acquisition(one, policies, costs=prices, seed=1000 * seed + repeat, **options)
        cells = curves["spend"] / mean_price(protocol_table(one, prices))
        return curves.assign(repeat=repeat, spend=cells.round(6))

    return run_in_turn([partial(one_repeat, one, r) for one in listed_sets(data) for r in range(repeats)])
