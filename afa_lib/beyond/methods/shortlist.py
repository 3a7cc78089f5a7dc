"""A policy for probes: keep one classifier's worth of promising features, and learn those well.

It is not in the paper. notebooks/beyond/7_recommended_probes explains it and says how it was tuned.
"""

import math
from dataclasses import dataclass

import numpy as np

from afa_lib.datasets.prices import ROUNDING, checked_budget, fits
from afa_lib.kapoor.ledger import ProbeState
from afa_lib.kapoor.posterior import Probe

# Jeffreys' prior. It expects sharper features than Dir(1, ..., 1) does, so first results count for more.
PSEUDO_COUNT = 0.5


@dataclass(frozen=True, kw_only=True)
class Shortlist:
    """Rank features by promise per unit of cost, shortlist the best, and buy where values are scarcest.

    optimism : the weight of what a feature might still turn out to tell, beside what it tells already.
    shortlist : how many classifier budgets the shortlisted features may cost.
    """

    optimism: float = 1.0
    shortlist: float = 1.0
    name = "shortlist"

    def __post_init__(self) -> None:
        checked_budget(self.optimism, "optimism")
        checked_budget(self.shortlist, "shortlist")

    def promise(self, state: ProbeState) -> np.ndarray:
        """For each feature, the χ² between it and the class that we may hope for with the money left.

        That is its χ² now, plus the part of the Dirichlets' variance that this money could resolve.
        """
        posterior, weights = state.posterior, _class_weights(state)[:, None]
        alpha = posterior.flat - (1 - PSEUDO_COUNT)
        mass = posterior.by_feature(alpha)[:, posterior.owners]
        table = alpha / mass
        overall = (weights * table).sum(axis=0)
        prices = np.array([price or math.inf for price in state.costs.values()])
        purchases = (min(state.remaining, 1e100) / prices)[posterior.owners]
        resolved = table * (1 - table) / (mass + 1) * purchases / (purchases + mass)
        gain = (table - overall) ** 2 + self.optimism * (1 - weights) * resolved
        return posterior.by_feature((weights * gain / overall).sum(axis=0))

    def __call__(self, state: ProbeState) -> Probe:
        posterior, prices = state.posterior, np.array(list(state.costs.values()))
        on_offer = np.flatnonzero(state.offered.any(axis=1))
        usable = on_offer[fits(prices[on_offer], state.classifier_budget) & (posterior.sizes[on_offer] > 1)]
        if not len(usable):
            return min(state.probes, key=lambda probe: state.costs[probe.feature])
        # A trace of noise breaks ties at random, and the same way in any currency.
        noise = 1 + 1e-6 * state.rng.random((len(usable), len(posterior.classes) + 1))
        worth = (self.promise(state)[usable] + 1e-12) / prices[usable] * noise[:, -1]

        ranked = np.argsort(-worth)
        cost_before = prices[usable[ranked]].cumsum() - prices[usable[ranked]]
        room = self.shortlist * state.classifier_budget * (1 - ROUNDING)
        best = ranked[: max(1, np.count_nonzero(cost_before < room))]

        features = usable[best]
        seen = posterior.seen()[features]
        need = (worth[best] / prices[features])[:, None] * _class_weights(state) / (seen + 1)
        i, y = divmod(np.where(state.offered[features], need * noise[best, :-1], -1).argmax(), seen.shape[1])
        return Probe(posterior.features[features[i]], posterior.classes[y])


@dataclass(frozen=True, kw_only=True)
class ShrunkShortlist(Shortlist):
    """The policy named "recommended": the same purchases, and a classifier from shrinkage.py's model."""

    name = "recommended"
    model = "shrunk"


def _class_weights(state: ProbeState) -> np.ndarray:
    """The class prior, tilted toward the classes that are costly to miss."""
    weights = state.posterior.class_prior * state.loss_matrix.sum(axis=0)
    return weights / total if (total := weights.sum()) else state.posterior.class_prior
