"""Sections 3.4 and 3.5: Single Feature Lookahead (Eq. 6), Greedy, and Randomized SFL (Eq. 7).

notebooks/kapoor/3c_heuristics builds them slowly. The sum in Eq. 6 is in lookahead.py.
"""

import math
from dataclasses import dataclass, field
from itertools import accumulate
from numbers import Integral, Real

import numpy as np

from afa_lib.datasets.prices import checked_budget, fits
from afa_lib.kapoor.ledger import ProbeState
from afa_lib.kapoor.lookahead import DEFAULT_PURCHASES, default_depth, equation_6, purchases_within
from afa_lib.kapoor.losses import Loss, check_loss
from afa_lib.kapoor.policies import drawn
from afa_lib.kapoor.posterior import Probe


@dataclass(frozen=True, kw_only=True)
class SFL:
    """Section 3.4: buy once from the pair that would leave the least loss if it got the next ``depth``.

    depth : d, in money. None is 25 purchases of the cheapest feature, or as many as can be enumerated.
    ties : which of equal scores wins: "first", "last" or "random". None is random, unless a protocol sets it.
    loss : ``loss(posterior)``, or ``loss(posterior, feature)``, whose least over the features counts. None is
        Eq. 10, ``depth1_loss``. That and ``conditional_entropy`` are compiled. Your own is called for every
        outcome of every lookahead, so try it at a small depth first.
    own_loss : score the probed feature's own loss instead of the least over all features.

    Called with a state, it returns a probe. Reference: Kapoor & Greiner 2005, Eq. 6.
    Example: ``BudgetedLearner(SFL(depth=10, loss=conditional_entropy))``
    """

    depth: float | None = None
    ties: str | None = None
    loss: Loss | None = None
    own_loss: bool = False
    name = "sfl"

    def __post_init__(self) -> None:
        check_loss(self.loss)
        if self.depth is not None:
            checked_budget(self.depth, "depth")
        if self.ties not in (None, "first", "last", "random"):
            raise ValueError(f"ties must be 'first', 'last' or 'random', not {self.ties!r}")

    def horizon(self, state: ProbeState) -> float:
        cheapest = min((price for price in state.costs.values() if price), default=0.0)
        return DEFAULT_PURCHASES * cheapest if self.depth is None else self.depth

    def scores(self, state: ProbeState) -> np.ndarray:
        """Eq. 6 for each of ``state.probes``."""
        posterior = state.posterior
        problem = tuple(posterior.sizes.tolist()), len(posterior.classes), tuple(state.costs.values())
        depth = default_depth(*problem) if self.depth is None else self.depth
        purchases = purchases_within(*problem, min(depth, state.remaining))
        scores = equation_6(posterior, purchases, self.loss, state.loss_matrix, bool(self.own_loss))
        return scores[state.offered]

    def ranking(self, state: ProbeState, scores: np.ndarray) -> np.ndarray:
        """The positions of the probes, best first."""
        # Scores that are equal on paper can differ in their last bits.
        scale = max(state.loss_matrix.flat) if self.loss is None else np.abs(scores).max()
        rounded = np.rint(scores * (1e11 / float(scale or 1)))
        if self.ties == "first":
            return rounded.argsort(kind="stable")
        if self.ties == "last":
            return (-rounded).argsort(kind="stable")[::-1]
        return np.lexsort((state.rng.random(len(scores)), rounded))

    def __call__(self, state: ProbeState) -> Probe:
        return state.probes[self.ranking(state, self.scores(state))[0]]


@dataclass(frozen=True, kw_only=True)
class Greedy(SFL):
    """Section 3.4: buy the pair whose next value is expected to leave the least loss.

    It is ``SFL`` with a lookahead of one purchase, and has its ``ties``, ``loss`` and ``own_loss``. One value
    seldom changes Eq. 10, so the rule for ties makes most of its choices.

    Called with a state, it returns a probe. Example: ``BudgetedLearner(Greedy(loss=conditional_entropy))``
    """

    depth: float | None = field(default=0, init=False, repr=False)
    name = "greedy"


@dataclass(frozen=True, kw_only=True)
class RSFL(SFL):
    """Section 3.5: draw one of SFL's ``k`` best pairs by Eq. 7, at temperature ``tau``.

    k : None is the number of classes times the most tests that the classifier can afford, which is the
        paper's classes × b_C at unit costs.
    depth, ties, loss, own_loss : as for ``SFL``.

    Called with a state, it returns a probe. Example: ``BudgetedLearner(RSFL(k=12))``
    """

    k: int | None = None
    tau: float = 1.0
    name = "rsfl"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.k is not None and (not isinstance(self.k, Integral) or self.k < 1):
            raise ValueError(f"k must be a whole number of at least 1, not {self.k!r}")
        if not isinstance(self.tau, Real) or not self.tau > 0:
            raise ValueError(f"tau must be a number above 0, not {self.tau!r}")

    def k_for(self, state: ProbeState) -> int:
        return self.k or len(state.posterior.classes) * max(1, affordable_tests(state))

    def probabilities(self, state: ProbeState) -> np.ndarray:
        """Eq. 7 for each of ``state.probes``: 0 outside the best ``k``."""
        scores = self.scores(state)
        best = self.ranking(state, scores)[: self.k_for(state)]
        losses, weights = scores[best].tolist(), np.zeros(len(scores))
        least = min(losses)
        weights[best] = top = [math.exp((least - loss) / self.tau) for loss in losses]
        return weights / sum(top)

    def __call__(self, state: ProbeState) -> Probe:
        return state.probes[drawn(self.probabilities(state).tolist(), state.rng)]


def affordable_tests(state: ProbeState) -> int:
    """The most paid tests that the classifier could make on one case."""
    totals = accumulate(sorted(price for price in state.costs.values() if price))
    return sum(fits(total, state.classifier_budget) for total in totals)
