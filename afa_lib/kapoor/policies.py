"""What all policies for probes share. Each is a function of a ``ProbeState``, and ours keep no memory."""

import math
from bisect import bisect
from collections.abc import Callable
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from afa_lib.fast_paths import FastPath
from afa_lib.kapoor.ledger import Policy, ProbeState
from afa_lib.kapoor.posterior import Posterior
from afa_lib.names import MODELS, PROBE_POLICIES, found_at, policy_from

# An edited policy may look at the budget in a way that its ``horizon`` does not tell.
_HORIZONS = FastPath(
    {
        "kapoor.robins:RoundRobin.__call__": "73081c11",
        "kapoor.robins:BiasedRobin.__call__": "3bb968b8",
        "kapoor.robins:BiasedRobin.last_change": "94b8af30",
        "kapoor.sfl:SFL.__call__": "e6d6155e",
        "kapoor.sfl:SFL.scores": "e0a12139",
        "kapoor.sfl:SFL.ranking": "565d814c",
        "kapoor.sfl:RSFL.__call__": "fa1b0cf3",
        "kapoor.sfl:RSFL.k_for": "38ce3d00",
        "kapoor.sfl:RSFL.probabilities": "d2073164",
    },
    "Each learning budget now gets a run of its own. To make it quick, use fewer budgets.",
)


class Model(NamedTuple):
    """How bought values become the beliefs that the classifier is planned from."""

    name: str
    numeric_kind: str  # how a numeric column is cut: see ``learned_domain``
    beliefs: Callable[[Posterior, np.ndarray, float], Posterior]  # of the counts, the prices and b_C


def _as_counted(counts: Posterior, prices: np.ndarray, classifier_budget: float) -> Posterior:
    return counts


DIRICHLET = Model("dirichlet", "numeric", _as_counted)


def as_policy(policy: Any) -> Policy:
    """A name, a configured policy or a plain function, as a function of the state."""
    return policy_from(policy, PROBE_POLICIES)


def is_named(policy: Policy) -> bool:
    """Whether this is one of the library's policies, in any configuration, and not a subclass of one."""
    return type(policy) in map(found_at, PROBE_POLICIES.values())


def drawn(weights: list[float], rng: np.random.Generator) -> int:
    """A position, at random in proportion to its weight. ``rng.choice`` takes ten times as long."""
    cumulative = list(accumulate(weights))
    return bisect(cumulative, rng.random() * cumulative[-1])


def horizon_of(policy: Any, state: ProbeState) -> float:
    """A policy chooses alike under any budget while this much remains, so experiments can share a prefix."""
    is_known = is_named(policy) and hasattr(policy, "horizon")  # a subclass may choose differently
    return policy.horizon(state) if is_known and _HORIZONS.is_valid() else math.inf


def model_for(policy: Any, name: str | None) -> Model:
    """The model that was asked for, or else the policy's own."""
    if name is not None and name not in MODELS:
        raise ValueError(f"model must be {' or '.join(map(repr, MODELS))}, not {name!r}")
    return found_at(MODELS[name or getattr(policy if is_named(policy) else None, "model", "dirichlet")])
