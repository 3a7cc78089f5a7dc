"""The policies and models by name. Each is imported on first use, so any room may look here."""

import copy
from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any

CELL_POLICIES = {
    "random": "melville.policies:random",
    "expected_utility": "melville.policies:ExpectedUtility",
    "sampled_eu": "melville.policies:SampledEU",
    "cheapest_first": "melville.policies:cheapest_first",
    "recommended": "beyond.methods.value_of_information:Recommended",
}
PROBE_POLICIES = {
    "round_robin": "kapoor.robins:RoundRobin",
    "biased_robin": "kapoor.robins:BiasedRobin",
    "greedy": "kapoor.sfl:Greedy",
    "sfl": "kapoor.sfl:SFL",
    "rsfl": "kapoor.sfl:RSFL",
    "recommended": "beyond.methods.shortlist:ShrunkShortlist",
    "shortlist": "beyond.methods.shortlist:Shortlist",
    "least_seen": "experiments.least_seen:LeastSeen",
}
MODELS = {"dirichlet": "kapoor.policies:DIRICHLET", "shrunk": "beyond.methods.shrinkage:SHRUNK"}
# What a policy's name meant in the learners that were saved before they named their model.
EARLIER_MEANINGS = {"recommended": "shortlist"}


def found_at(path: str) -> Any:
    """What ``room.module:name`` names within afa_lib."""
    return resolve_name(f"afa_lib.{path}")


def policy_from(policy: Any, paths: Mapping[str, str]) -> Any:
    """A name in ``paths``, a configured policy or a plain function, as a function of the state."""
    if isinstance(policy, str) and policy in paths:
        named = found_at(paths[policy])
        return named() if isinstance(named, type) else named
    if isinstance(policy, type):
        raise ValueError(f"policy must be an instance, such as {policy.__name__}(), not the class")
    if not callable(policy):
        raise ValueError(f"unknown policy {policy!r}: use one of {', '.join(paths)}, or a function")
    return policy


def afresh(policy: Any) -> Any:
    """A copy, so that a policy with a memory starts every run alike, whichever process makes it."""
    try:
        return copy.deepcopy(policy)
    except TypeError:  # it holds something such as an open file
        return policy
