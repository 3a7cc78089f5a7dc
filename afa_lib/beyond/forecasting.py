"""Is more money worth spending? notebooks/beyond/2_trust checks these answers on the benchmark's sets."""

from typing import Any

import numpy as np
import pandas as pd

from afa_lib.beyond.partial_data import PartialDataClassifier
from afa_lib.beyond.rehearsal import held_out_error, rehearsed_errors
from afa_lib.beyond.shrunk_bayes import ShrunkBayes
from afa_lib.beyond.value_of_information import value_of_information
from afa_lib.datasets.dataset import Dataset
from afa_lib.datasets.prices import checked_budget, fits
from afa_lib.melville.learners import Learner
from afa_lib.melville.queries import Batch
from afa_lib.melville.selection import select_batch
from afa_lib.melville.table import Table

# Least squares on the benchmark's dev sets, two copies with shuffled labels, and one made-up table.
GAIN_WEIGHTS = (0.38, 0.084)  # of the rehearsed gain, and of the error that more values might yet remove
SCALE_WEIGHTS = (0.042, 0.58)  # of the two signs of how far the truth may stray
QUANTILES = (-1.35, 2.03)  # 10% and 90% of (truth - forecast) / scale, leaving out one set at a time
NEGLIGIBLE = 0.005  # a gain of half a point


def forecast(
    X: Any, y: Any, budgets: Any, costs: Any = None, *, available: Any = None, random_state: Any = 0
) -> pd.DataFrame:
    """What each further spend should add to the accuracy of ``PartialDataClassifier`` on new, whole rows.

    The money goes to the cells that the policy "recommended" lists. ``costs`` and ``available`` are as for
    ``FeatureAcquirer``. Returns ``spend, gain, low, high``, where a gain of 0.03 is three points, and
    ``low`` to ``high`` is an 80% interval. Example: ``forecast(X, y, [100, 500], prices)``
    """
    spends = np.array([checked_budget(b, "a budget") for b in np.ravel(np.array(budgets, object))])
    if not len(spends):
        raise ValueError("budgets must hold at least one amount")
    return forecast_for(Table.of(X, y, costs, available), spends, np.random.default_rng(random_state))


def forecast_for(table: Table, spends: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
    table = table.take(np.flatnonzero(table.labels >= 0))
    bayes = ShrunkBayes(table.codes, table.labels, table.schema.sizes > 0, len(table.classes))
    queue, start = _queue(table, rng), ~np.isnan(table.codes)
    bills, known = table.prices[queue.rows, queue.features].cumsum(), start.sum() + len(table.classes)
    doublings = np.log2(1 + np.array([fits(bills, spend).sum() for spend in spends]) / known)

    # Rehearsed at fixed counts, so that one spend's forecast does not depend on which others are asked for.
    counts = np.ceil(max(start.sum(), 8) * np.array([0, 0.4, 1.5, 6, np.inf]))
    counts = np.unique(np.minimum(counts, len(bills))).astype(int)
    masks = [start.copy() for _ in counts]
    for mask, count in zip(masks, counts, strict=True):
        mask[queue.rows[:count], queue.features[:count]] = True
    errors, steps = rehearsed_errors(bayes, masks, rng), np.log2(1 + counts / known)
    gains = errors[:, :1] - errors
    rehearsed = np.interp(doublings, steps, np.maximum.accumulate(gains.mean(axis=0)))
    spread = np.std([np.interp(doublings, steps, world) for world in gains], axis=0)

    # The rehearsal is of naive Bayes, and misses what the whole classifier learns about features together.
    room = doublings * min(held_out_error(bayes, rng), 1 - bayes.class_prior.max())
    unlearned = room / np.sqrt(1 + start.sum() / bayes.known.size / 10)
    gain, scale = np.dot(GAIN_WEIGHTS, [rehearsed, unlearned]), np.dot(SCALE_WEIGHTS, [np.sqrt(room), spread])
    low, high = (gain + quantile * scale for quantile in QUANTILES)
    most = 1 - 1 / len(table.classes)  # from guessing to being always right
    return (
        pd.DataFrame({"gain": gain, "low": low, "high": high})
        .clip(-most, most)
        .assign(spend=spends)[["spend", "gain", "low", "high"]]
    )


def _queue(table: Table, rng: np.random.Generator) -> Batch:
    """Every cell that is for sale, in the order of buying."""
    return select_batch(value_of_information, Learner(PartialDataClassifier(), table), table.codes.size, rng)


def forecast_cells(data: Dataset, budget: float, seed: int) -> pd.DataFrame:
    """The cells that the forecast with this seed spends ``budget`` on: ``row, feature, cost``."""
    table = Table.of(data.X, data.y, data.costs, data.available)
    table = table.take(np.flatnonzero(table.labels >= 0))
    queue = _queue(table, np.random.default_rng(seed))
    cells = table.describe(queue.rows, queue.features)
    return cells[fits(cells.cost.cumsum().to_numpy(), budget)]


def price_of_the_rest(data: Dataset) -> float:
    return float(data.for_sale() @ data.costs)


def spends_up_to(budget: float, data: Dataset) -> np.ndarray:
    """Twenty steps up to ``budget``, or up to the price of every blank if that is less."""
    return np.linspace(0, min(checked_budget(budget), price_of_the_rest(data)), 21)


def forecast_in_words(gains: pd.DataFrame, data: Dataset) -> str:
    """The last row of a forecast, and what to make of it."""
    spend, gain, low, high = gains.iloc[-1]
    if not data.for_sale().any():
        return "There is nothing left to buy: no labelled row has a blank cell that can be had."
    if gain == low == high == 0 and not fits(data.costs[data.for_sale() > 0].min(), spend):
        return f"Spending {spend:.12g} buys no cell."
    fills = ", which fills every blank," if fits(price_of_the_rest(data), spend) else ""
    if gain < NEGLIGIBLE:
        advice = "That is probably not worth buying."
    elif low > 0:
        advice = f"A gain is likely, at about {float(f'{spend / (100 * gain):.2g}'):.12g} a point."
    else:
        advice = "It may also gain nothing, so spend a part first, and forecast again."
    return (
        f"Spending {spend:.12g} more{fills} should add about {100 * gain:.1f} points of accuracy "
        f"(80% interval {100 * low:+.1f} to {100 * high:+.1f}). {advice}"
    )


def advice_on(data: Dataset, *, seed: int = 0) -> str:
    """What to do with a list of cells: fill it in, or keep the money if even every blank would add little."""
    price = price_of_the_rest(data)
    gain = forecast(data.X, data.y, [price], data.costs, available=data.available, random_state=seed).gain[0]
    if price and gain < NEGLIGIBLE:
        return (
            f"Buying is probably not worth it: even filling every blank, for {price:.12g}, should add only "
            f"{100 * gain:.1f} points of accuracy. `afa forecast` has the details."
        )
    return "Fill them in, write ! where a value cannot be had, and run this again."
