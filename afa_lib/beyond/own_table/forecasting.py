"""What would more money gain? notebooks/beyond/2_trust fits the weights here, and checks the answers."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from afa_lib.beyond.own_table.job import Job
from afa_lib.beyond.own_table.rehearsal import Rehearsal
from afa_lib.datasets.dataset import Dataset
from afa_lib.datasets.encoding import as_frame
from afa_lib.datasets.prices import checked_budget, fits


class Weights(NamedTuple):
    """From :func:`forecast_signs` to a gain with its 80% interval."""

    rehearsed: float  # these two make the gain
    unlearned: float
    doubt: float  # these two make the scale on which the truth strays from it
    spread: float
    low: float  # the 10% and 90% points of (truth - gain) / scale
    high: float

    def gain(self, signs: pd.DataFrame) -> pd.Series:
        return self.rehearsed * signs.rehearsed + self.unlearned * signs.unlearned

    def scale(self, signs: pd.DataFrame) -> pd.Series:
        return self.doubt * signs.doubt + self.spread * signs.spread

    def applied(self, signs: pd.DataFrame) -> pd.DataFrame:
        gain, scale = self.gain(signs), self.scale(signs)
        return pd.DataFrame({"gain": gain, "low": gain + self.low * scale, "high": gain + self.high * scale})


# What beyond/benchmark/trust.py's fitted_weights gives on the benchmark's dev sets.
WEIGHTS = {
    "partial_data": Weights(0.453, 0.047, 0.024, 0.957, -1.621, 1.865),
    "bounded": Weights(0.358, 0.039, 0.038, 0.603, -1.642, 2.766),
}


def forecast(
    X: Any,
    y: Any,
    budgets: Any,
    costs: Any = None,
    *,
    available: Any = None,
    case_budget: float | None = None,
    loss_matrix: Any = None,
    shared_costs: Any = None,
    random_state: Any = 0,
) -> pd.DataFrame:
    """What each further spend should add to a classifier's accuracy on new cases whose tests can be done.

    The classifier is ``PartialDataClassifier`` or, given a ``case_budget``, ``BoundedActiveClassifier``. The
    money goes to the cells that the policy "recommended" lists for it. ``costs`` and ``available`` are as for
    ``FeatureAcquirer``. Returns ``spend, gain, low, high``, where a gain of 0.03 is three points, and
    ``low`` to ``high`` is an 80% interval. With a ``loss_matrix`` the gain is the fall in a case's mean
    penalty. Example: ``forecast(X, y, [100, 500], prices)``
    """
    spends = np.array([checked_budget(b, "a budget") for b in np.ravel(np.array(budgets, object))])
    if not len(spends):
        raise ValueError("budgets must hold at least one amount")
    data = Dataset(
        as_frame(X), y, costs, available=available, loss_matrix=loss_matrix, shared_costs=shared_costs
    )
    return forecast_at(Job(data, case_budget, seed=random_state), spends)


def forecast_up_to(job: Job, budget: float) -> pd.DataFrame:
    """The forecast in twenty steps up to ``budget``, or up to the price of every blank if that is less."""
    return forecast_at(job, np.linspace(0, min(checked_budget(budget), _price_of_the_rest(job)), 21))


def forecast_at(job: Job, spends: np.ndarray) -> pd.DataFrame:
    weights, most = WEIGHTS["partial_data" if job.case_budget is None else "bounded"], _blind_loss(job)
    gains = weights.applied(forecast_signs(job, spends)).clip(-most, most)
    return gains.assign(spend=spends)[["spend", "gain", "low", "high"]]


def forecast_signs(job: Job, spends: np.ndarray) -> pd.DataFrame:
    """For each spend, the two signs of its gain and the two of how far the truth may stray from it."""
    rehearsal, queue = Rehearsal(job), job.cells()
    bought = np.array([fits(queue.cost.to_numpy().cumsum(), spend).sum() for spend in spends])
    doublings = rehearsal.doublings(bought)

    # Rehearsed at fixed counts, so that one spend's forecast does not depend on which others are asked for.
    counts = np.ceil(max(rehearsal.bayes.known.sum(), 8) * np.array([0, 0.4, 1.5, 6, np.inf]))
    counts = np.unique(np.minimum(counts, len(queue))).astype(int)
    losses, steps = rehearsal.losses_after(*job.positions(queue), counts), rehearsal.doublings(counts)
    gains = losses[:, :1] - losses

    # The rehearsal is of naive Bayes, and misses what a classifier learns about features together.
    room = doublings * min(rehearsal.held_out_loss(), _blind_loss(job))
    unit = _blind_loss(job) / (1 - rehearsal.bayes.class_prior.max())  # the penalty of a typical error
    return pd.DataFrame(
        {
            "rehearsed": np.interp(doublings, steps, np.maximum.accumulate(gains.mean(axis=0))),
            "unlearned": room / np.sqrt(1 + rehearsal.bayes.known.mean() / 10),
            "doubt": np.sqrt(room * unit),
            "spread": np.std([np.interp(doublings, steps, world) for world in gains], axis=0),
        }
    )


def _blind_loss(job: Job) -> float:
    """The mean penalty of the best answer that needs no test."""
    sizes = np.bincount(job.table.labels[job.table.labels >= 0], minlength=len(job.penalties))
    return float((job.penalties.to_numpy() @ sizes).min() / sizes.sum())


def _price_of_the_rest(job: Job) -> float:
    return float(job.price_of(*job.table.queries()).sum())


def forecast_in_words(gains: pd.DataFrame, job: Job) -> str:
    """The last row of a forecast. Whether that gain is worth its price is for the user to say."""
    spend, gain, low, high = gains.iloc[-1]
    if not len(prices := job.table.prices[job.table.queries()]):
        usable = "" if job.case_budget is None else ", of a test within the case budget"
        return f"There is nothing left to buy: no labelled row has a blank cell that can be had{usable}."
    if not fits(prices.min(), spend):
        return f"Spending {spend:.12g} buys no cell."
    fills = ", which fills every useful blank," if fits(_price_of_the_rest(job), spend) else ""
    if job.data.loss_matrix is not None:
        effect = f"lower a case's mean penalty by about {gain:.2g} (80% interval {low:+.2g} to {high:+.2g})"
        return f"Spending {spend:.12g} more{fills} should {effect}."
    return (
        f"Spending {spend:.12g} more{fills} should add about {100 * gain:.1f} points of accuracy "
        f"(80% interval {100 * low:+.1f} to {100 * high:+.1f}). This speaks of accuracy alone: "
        "the recall of one class may change far more."
    )
