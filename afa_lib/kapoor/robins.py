"""Sections 3.2 and 3.3: Round Robin and Biased Robin. notebooks/kapoor/3c_heuristics builds them slowly."""

from dataclasses import dataclass
from typing import Any

from afa_lib.kapoor import losses
from afa_lib.kapoor.ledger import ProbeState
from afa_lib.kapoor.policies import drawn
from afa_lib.kapoor.posterior import Probe


def _random_class(state: ProbeState, allowed: Any) -> int:
    """The class of a row drawn at random from the ``allowed`` classes."""
    shares = zip(state.posterior.class_prior.tolist(), allowed.tolist(), strict=True)
    return drawn([max(share, 1e-300) * is_allowed for share, is_allowed in shares], state.rng)


@dataclass(frozen=True)
class RoundRobin:
    """Section 3.2: draw a row at random, buy all of its features, and draw another."""

    name = "round_robin"

    def horizon(self, state: ProbeState) -> float:
        return 0.0

    def __call__(self, state: ProbeState) -> Probe:
        features, classes = state.posterior.features, state.posterior.classes
        if state.history:
            last, y = state.posterior.positions(state.history[-1][:2])
            for i in range(last + 1, len(features)):
                if state.offered[i, y]:
                    return Probe(features[i], classes[y])
        y = _random_class(state, state.offered.any(axis=0))
        return Probe(features[state.offered[:, y].argmax()], classes[y])


@dataclass(frozen=True, kw_only=True)
class BiasedRobin:
    """Section 3.3: stay with a feature while each purchase lowers its loss, then move to the next.

    Each purchase is made on a row drawn at random.

    loss : ``loss(posterior, feature)``, or ``loss(posterior)``. None is Eq. 9, ``conditional_entropy``.

    Called with a state, it returns a probe. Example: ``BudgetedLearner(BiasedRobin(loss=depth1_loss))``
    """

    loss: losses.Loss | None = None
    name = "biased_robin"

    def __post_init__(self) -> None:
        losses.check_loss(self.loss)

    def horizon(self, state: ProbeState) -> float:
        return 0.0

    def last_change(self, state: ProbeState) -> list[float]:
        """The loss of the feature that was bought last, before that purchase and after it."""
        last, both = state.history[-1].feature, (state.previous, state.posterior)
        if self.loss is None:
            return [losses.conditional_entropy(beliefs, last) for beliefs in both]
        loss_of = losses.loss_after(self.loss, state.posterior, last, state.loss_matrix, own_loss=True)
        return [loss_of(beliefs) for beliefs in both]

    def __call__(self, state: ProbeState) -> Probe:
        features, i = state.posterior.features, 0
        if state.history:
            before, after = self.last_change(state)
            fell = after < before - 1e-12
            i = (state.posterior.position(state.history[-1].feature) + (not fell)) % len(features)
        while not any(state.offered[i]):
            i = (i + 1) % len(features)
        return Probe(features[i], state.posterior.classes[_random_class(state, state.offered[i])])
