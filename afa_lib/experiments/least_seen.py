"""A control for Kapoor & Greiner's figures: a policy that never looks at what a purchase showed."""

from dataclasses import dataclass

import numpy as np

from afa_lib.kapoor.ledger import ProbeState
from afa_lib.kapoor.posterior import Probe


@dataclass(frozen=True)
class LeastSeen:
    """Buy the pair with the fewest values so far, skipping constant features. Ties are broken at random."""

    name = "least_seen"

    def horizon(self, state: ProbeState) -> float:
        return 0.0

    def __call__(self, state: ProbeState) -> Probe:
        sizes = np.broadcast_to(state.posterior.sizes[:, None], state.offered.shape)[state.offered]
        seen = state.posterior.seen()[state.offered]
        return state.probes[np.lexsort((state.rng.random(len(seen)), seen, sizes == 1))[0]]
