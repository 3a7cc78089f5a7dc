"""The papers' policies by name. Each is imported on first use, and other rooms may add to the tables."""

import copy
import time
from collections.abc import Callable, Mapping
from pkgutil import resolve_name
from typing import Any

IMPORTED_AT = time.time()  # source that is newer than this may not be the code that is running

CELL_POLICIES = {
    "random": "melville.policies:random",
    "expected_utility": "melville.policies:ExpectedUtility",
    "sampled_eu": "melville.policies:SampledEU",
    "cheapest_first": "melville.policies:cheapest_first",
}
PROBE_POLICIES = {
    "round_robin": "kapoor.robins:RoundRobin",
    "biased_robin": "kapoor.robins:BiasedRobin",
    "greedy": "kapoor.sfl:Greedy",
    "sfl": "kapoor.sfl:SFL",
    "rsfl": "kapoor.sfl:RSFL",
}
MODELS = {"dirichlet": "kapoor.policies:DIRICHLET"}
# The model that BoundedActiveClassifier.fit calibrates. Another room may name a better one.
DEFAULTS = {"model": "dirichlet"}
# What a policy's name meant in the learners that were saved before they named their model.
EARLIER_MEANINGS: dict[str, str] = {}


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
    except TypeError:  # it holds something such as an open file; run_folds warns of that
        return policy


def lazy_names(
    module: str, homes: Mapping[str, str], modules: str = ""
) -> tuple[list[str], Callable, Callable]:
    """``__all__``, ``__getattr__`` and ``__dir__`` for a module that offers the names in ``homes``.

    It offers each of ``modules`` whole, under the last part of its name.
    """
    paths = {name: f"{home}:{name}" for home, names in homes.items() for name in names.split()}
    paths |= {path.rpartition(".")[2]: f"{path}:" for path in modules.split()}

    def look_up(name: str) -> Any:
        if name not in paths:
            raise AttributeError(f"module {module!r} has no attribute {name!r}")
        return found_at(paths[name])

    return list(paths), look_up, lambda: sorted(paths)
