"""The values that a learner has bought: how each is read, and the domains that they suggest.

The paper knows every feature's values in advance. A real learner has to find them, and its cuts, as it buys.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from afa_lib.datasets.encoding import unmasked
from afa_lib.datasets.times import time_kind
from afa_lib.kapoor.ledger import Purchase
from afa_lib.kapoor.posterior import Posterior, Probe
from afa_lib.kapoor.tables.domains import UNKNOWN, Domain, as_number, cuts_are_due

NOTHING = object()  # not None, which a declared domain may list


@dataclass
class Bought:
    """Every value taken, free ones included."""

    kinds: dict[Hashable, str]  # "numeric" or "nominal", for each feature whose domain is to be learned
    numeric_kind: str  # how a numeric one is cut: see ``learned_domain``
    log: list[tuple[Any, Purchase]] = field(default_factory=list)  # in order, each with its row
    by_feature: dict[Hashable, list[Purchase]] = field(default_factory=dict)

    def copy(self) -> "Bought":
        by_feature = {feature: list(purchases) for feature, purchases in self.by_feature.items()}
        return Bought(dict(self.kinds), self.numeric_kind, list(self.log), by_feature)

    def of(self, feature: Hashable) -> list[Purchase]:
        return self.by_feature.setdefault(feature, [])

    def note(self, row: Any, purchase: Purchase) -> None:
        self.log.append((row, purchase))
        self.of(purchase.feature).append(purchase)

    def recounted(self, posterior: Posterior, feature: Hashable, news: Sequence[Purchase] = ()) -> Posterior:
        """The posterior with all of this feature's values counted afresh, in the domain that they suggest."""
        bought, kind = [*self.of(feature), *news], self.kinds.get(feature)
        labels = [posterior.class_index[purchase.label] for purchase in bought]
        kind = self.numeric_kind if kind == "numeric" else kind
        return posterior.relearned(feature, kind, [purchase.value for purchase in bought], labels)

    def with_latest_cuts(self, posterior: Posterior) -> Posterior:
        for feature, kind in self.kinds.items():
            if kind == "numeric" and not cuts_are_due(len(self.of(feature))):
                posterior = self.recounted(posterior, feature)
        return posterior

    def _is_untyped(self, feature: Hashable) -> bool:
        """A wholly blank column looks numeric, so its first value decides."""
        return self.kinds.get(feature) == "numeric" and not self.of(feature)

    def as_told(self, value: Any, feature: Hashable, domain: Domain) -> Any:
        """A person's answer in its usual spelling, or NOTHING if it says that the value cannot be had."""
        value = unmasked(value)
        if self._is_untyped(feature):  # "-" may be a negative test
            return NOTHING if domain.habits.may_be_blank(value) and str(value) != "-" else value
        if (code := domain.code(value, feature)) == UNKNOWN:
            return NOTHING
        return domain.values[code] if domain.cuts is None and code >= 0 else value

    def read(self, value: Any, probe: Probe, posterior: Posterior) -> tuple[Any, Posterior | None]:
        """The value in its feature's type and, if it moves the domain, the posterior that has counted it."""
        value = value.item() if isinstance(value, (np.number, np.bool_)) and not time_kind(value) else value
        if probe.feature not in self.kinds:  # its domain is declared
            return value, None
        feature, domain = probe.feature, posterior.domains[probe.feature]
        if self._is_untyped(feature) and not isinstance(value, int | float):
            if (habits := domain.habits.begun_by(value)) is None:
                self.kinds[feature] = "nominal"
            else:
                domain, counts = domain.read_by(habits), posterior.parameters(posterior.position(feature))
                posterior = posterior.with_domain(feature, domain, counts)
        if self.kinds[feature] == "numeric":
            value = value if isinstance(value, int | float) else as_number(value, feature, domain.habits)
            moves = cuts_are_due(len(self.of(feature)) + 1)
        else:
            moves = domain.cuts is not None or value not in domain.values
        return value, self.recounted(posterior, feature, [Purchase(*probe, value, 0.0)]) if moves else None
