"""Sections 3.2 to 3.5: the paper's heuristics for spending the learning budget.

Each is a function of a ``State`` and keeps no memory of its own. ``horizon`` says that a policy chooses
alike under any budget while at least that much of it remains, which lets experiments share a prefix.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from afa_lib.budgeted.ledger import Policy, State
from afa_lib.budgeted.lookahead import DEFAULT_PURCHASES, default_depth, purchases_within, run_kernel
from afa_lib.budgeted.losses import conditional_entropy
from afa_lib.budgeted.posterior import Probe
from afa_lib.budgeted.recommended import Recommended
from afa_lib.datasets.prices import checked_budget, fits


def _random_class(state: State, allowed: Any) -> int:
    """The class of a row drawn at random from the ``allowed`` classes."""
    weights = (np.maximum(state.posterior.class_prior, 1e-300) * allowed).cumsum()
    return int(weights.searchsorted(state.rng.random() * weights[-1], side="right"))


@dataclass(frozen=True)
class RoundRobin:
    """Section 3.2: draw a row at random, buy all of its features, and draw another."""

    name = "round_robin"

    def horizon(self, state: State) -> float:
        return 0.0

    def __call__(self, state: State) -> Probe:
        features, classes = state.posterior.features, state.posterior.classes
        if state.history:
            last, y = state.posterior.positions(state.history[-1][:2])
            for i in range(last + 1, len(features)):
                if state.offered[i, y]:
                    return Probe(features[i], classes[y])
        y = _random_class(state, state.offered.any(axis=0))
        return Probe(features[state.offered[:, y].argmax()], classes[y])


@dataclass(frozen=True)
class BiasedRobin:
    """Section 3.3: stay with a feature while each purchase lowers its Eq. 9, then move to the next."""

    name = "biased_robin"

    def horizon(self, state: State) -> float:
        return 0.0

    def __call__(self, state: State) -> Probe:
        features, i = state.posterior.features, 0
        if state.history:
            last = state.history[-1].feature
            fell = (
                conditional_entropy(state.posterior, last) < conditional_entropy(state.previous, last) - 1e-12
            )
            i = (state.posterior.position(last) + (not fell)) % len(features)
        while not state.offered[i].any():
            i = (i + 1) % len(features)
        return Probe(features[i], state.posterior.classes[_random_class(state, state.offered[i])])


@dataclass(frozen=True, kw_only=True)
class SFL:
    """Section 3.4: buy once from the pair that would leave the least loss if it got the next ``depth``.

    depth : d, in money. None is 25 purchases of the cheapest feature, or as many as can be enumerated.
    ties : "random", or "first" as in the paper's figures.
    own_loss : score the probed feature's own loss instead of Eq. 10's minimum over all features.
    """

    depth: float | None = None
    ties: str = "random"
    own_loss: bool = False
    name = "sfl"

    def __post_init__(self) -> None:
        if self.depth is not None:
            checked_budget(self.depth, "depth")
        if self.ties not in ("first", "random"):
            raise ValueError(f"ties must be 'first' or 'random', not {self.ties!r}")

    def horizon(self, state: State) -> float:
        cheapest = min((price for price in state.costs.values() if price), default=0.0)
        return DEFAULT_PURCHASES * cheapest if self.depth is None else self.depth

    def scores(self, state: State) -> np.ndarray:
        """Eq. 6 for each of ``state.probes``."""
        posterior = state.posterior
        problem = tuple(posterior.sizes.tolist()), len(posterior.classes), tuple(state.costs.values())
        depth = default_depth(*problem) if self.depth is None else self.depth
        purchases = purchases_within(*problem, min(depth, state.remaining))
        return run_kernel(posterior, purchases, state.loss_matrix, bool(self.own_loss))[state.offered]

    def ranking(self, state: State, scores: np.ndarray) -> np.ndarray:
        """The positions of the probes, best first."""
        # Scores that are equal on paper can differ in their last bits.
        rounded = np.rint(scores * (1e11 / (state.loss_matrix.max() or 1)))
        if self.ties == "first":
            return rounded.argsort(kind="stable")
        return np.lexsort((state.rng.random(len(scores)), rounded))

    def __call__(self, state: State) -> Probe:
        return state.probes[self.ranking(state, self.scores(state))[0]]


@dataclass(frozen=True, kw_only=True)
class Greedy(SFL):
    """Section 3.4: SFL that looks one purchase ahead."""

    depth: float | None = 0
    name = "greedy"


@dataclass(frozen=True, kw_only=True)
class RSFL(SFL):
    """Section 3.5: draw one of SFL's ``k`` best pairs by Eq. 7, at temperature ``tau``.

    k : None is the number of classes times the most tests that the classifier can afford, which is the
        paper's classes × b_C at unit costs.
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

    def probabilities(self, state: State) -> np.ndarray:
        """Eq. 7 for each of ``state.probes``: 0 outside the best ``k``."""
        k = self.k or len(state.posterior.classes) * max(1, affordable_tests(state))
        scores = self.scores(state)
        best = self.ranking(state, scores)[:k]
        top = scores[best]
        weights = np.zeros(len(scores))
        weights[best] = np.exp((top.min() - top) / self.tau)
        return weights / weights.sum()

    def __call__(self, state: State) -> Probe:
        cumulative = self.probabilities(state).cumsum()
        return state.probes[cumulative.searchsorted(state.rng.random() * cumulative[-1], side="right")]


def affordable_tests(state: State) -> int:
    """The most paid tests that the classifier could make on one case."""
    totals = np.cumsum(sorted(price for price in state.costs.values() if price))
    return int(fits(totals, state.classifier_budget).sum())


POLICIES: dict[str, Callable[..., Policy]] = {
    policy.name: policy for policy in (RoundRobin, BiasedRobin, Greedy, SFL, RSFL, Recommended)
}


def as_policy(policy: Any) -> Policy:
    """A name, a configured policy or a plain function, as a function of the state."""
    if isinstance(policy, str) and policy in POLICIES:
        return POLICIES[policy]()
    if isinstance(policy, type):
        raise ValueError(f"policy must be an instance, such as {policy.__name__}(), not the class")
    if not callable(policy):
        raise ValueError(f"policy must be one of {list(POLICIES)} or a function of the state, not {policy!r}")
    return policy


def horizon_of(policy: Policy, state: State) -> float:
    """The policy's horizon, where a plain function may look at all that remains."""
    # A subclass may choose differently, so it has to state a horizon of its own.
    stated = type(policy) in POLICIES.values() or "horizon" in vars(type(policy))
    return policy.horizon(state) if stated else math.inf  # type: ignore[attr-defined]
