"""The learner's accounts: what has been bought, what may still be, and what a policy is shown.

A ledger never holds the table. Values reach it only by being paid for, so no policy can see a hidden one.
"""

import copy
from collections.abc import Callable, Mapping
from itertools import compress, product
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from afa_lib.datasets.prices import checked_budget, feature_prices, fits
from afa_lib.kapoor.losses import checked_loss_matrix
from afa_lib.kapoor.posterior import Posterior, Probe, read_only


class Purchase(NamedTuple):
    feature: Any
    label: Any
    value: Any
    cost: float


class ProbeState(NamedTuple):
    """All that a policy may know. A policy is a function of this that returns one of ``probes``."""

    probes: tuple[Probe, ...]  # affordable and with a row left, by feature and then by class
    posterior: Posterior
    costs: Mapping[Any, float]  # by feature
    remaining: float
    history: tuple[Purchase, ...]  # the paid purchases, oldest first
    rng: np.random.Generator
    previous: Posterior  # the posterior before the last purchase
    offered: np.ndarray  # ``probes`` as a [feature, class] mask
    classifier_budget: float
    loss_matrix: np.ndarray


Policy = Callable[[ProbeState], tuple[Any, Any]]


class Ledger:
    """Section 2's loop, a step at a time: ``probe = ledger.choose(policy)``, ``ledger.record(probe, value)``.

    ``rows[feature, class]`` is how many more values of each pair there are to buy; None is no end of them.
    """

    def __init__(
        self,
        posterior: Posterior,
        learning_budget: float,
        classifier_budget: float,
        *,
        costs: Any = None,
        rows: Any = None,
        loss_matrix: Any = None,
        seed: Any = None,
    ) -> None:
        self.posterior = self.previous = posterior
        self.budget = checked_budget(learning_budget, "learning_budget")
        self.classifier_budget = checked_budget(classifier_budget, "classifier_budget")
        self.prices = feature_prices(costs, posterior.features)
        self.costs = dict(zip(posterior.features, self.prices.tolist(), strict=True))
        self.loss_matrix = checked_loss_matrix(loss_matrix, posterior.classes)
        self.rng = np.random.default_rng(seed)
        self.spent = 0.0
        self.history: tuple[Purchase, ...] = ()
        self._pairs = [Probe(*pair) for pair in product(posterior.features, posterior.classes)]
        self.restock(np.inf if rows is None else rows)

    def restock(self, rows: Any) -> None:
        self.rows = np.full((len(self.prices), len(self.loss_matrix)), rows, dtype=float)
        self._list_offers()

    def _list_offers(self) -> None:
        offered = (self.rows > 0) & fits(self.spent + self.prices, self.budget)[:, None]
        prices = self.prices[offered.nonzero()[0]].tolist()
        if 0 in prices:
            offered, prices = offered & (self.prices == 0)[:, None], []
        self.offered, self._dearest = read_only(offered), max(prices, default=0.0)
        self.probes = tuple(compress(self._pairs, offered.ravel().tolist()))

    @property
    def remaining(self) -> float:
        return max(0.0, self.budget - self.spent)

    def state(self) -> ProbeState:
        return ProbeState(
            self.probes,
            self.posterior,
            MappingProxyType(self.costs),
            self.remaining,
            self.history,
            self.rng,
            self.previous,
            self.offered,
            self.classifier_budget,
            self.loss_matrix,
        )

    def choose(self, policy: Policy) -> Probe | None:
        """The next probe, or None when nothing is on offer. Free ones come first, whatever the policy."""
        if self._dearest == 0:
            return self.probes[0] if self.probes else None
        choice = policy(self.state())
        try:
            return self.probes[self.probes.index(tuple(choice))]
        except (TypeError, ValueError):
            raise ValueError(
                f"a policy must return one of state.probes, such as {tuple(self.probes[0])}, not {choice!r}"
            ) from None

    def record(self, probe: tuple[Any, Any], value: Any, *, posterior: Posterior | None = None) -> None:
        """Pay for ``value`` and learn from it. ``posterior`` replaces Eq. 4 if a domain has moved."""
        if not self.offered[self.posterior.positions(probe)]:
            raise ValueError(f"{tuple(probe)} is not on offer: it is too expensive, or has no rows left")
        after = self.posterior.updated(probe, value) if posterior is None else posterior
        self.previous, self.posterior = self.posterior, after
        if cost := self.costs[probe[0]]:
            self.spent += cost
            self.history += (Purchase(probe[0], probe[1], value, cost),)
        self.skip(probe)

    def skip(self, probe: tuple[Any, Any]) -> None:
        """Use up one row of this pair, at no charge."""
        pair = self.posterior.feature_index[probe[0]], self.posterior.class_index[probe[1]]
        self.rows[pair] = left = self.rows.item(pair) - 1
        if left <= 0 or not fits(self.spent + self._dearest, self.budget):
            self._list_offers()

    def fork(self, budget: float) -> "Ledger":
        """An independent copy, with the same random numbers to come, and another total budget."""
        twin = copy.copy(self)
        twin.budget = budget
        twin.rng = np.random.default_rng(0)
        twin.rng.bit_generator.state = self.rng.bit_generator.state
        twin.restock(self.rows)
        return twin
