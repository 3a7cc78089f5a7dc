"""Policies by name."""

from afa_lib.acquisition.policies import ExpectedUtility, SampledEU, cheapest_first, random
from afa_lib.acquisition.recommended import Recommended
from afa_lib.acquisition.selection import Policy

POLICIES: dict[str, Policy] = {
    "random": random,
    "expected_utility": ExpectedUtility(),
    "sampled_eu": SampledEU(),
    "cheapest_first": cheapest_first,
    "recommended": Recommended(),
}


def policy_from(policy: str | Policy) -> Policy:
    if isinstance(policy, type):
        raise TypeError(f"policy must be an instance, such as {policy.__name__}(), not the class")
    if callable(policy):
        return policy
    if policy not in POLICIES:
        raise ValueError(f"unknown policy {policy!r}: use one of {', '.join(POLICIES)}, or a function")
    return POLICIES[policy]


def name_of(policy: str | Policy) -> str:
    """What results call a policy."""
    known = (name for name, named in POLICIES.items() if policy in (name, named))
    return next(known, getattr(policy, "__name__", str(policy)))
