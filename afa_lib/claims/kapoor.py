"""A judge for each of Kapoor & Greiner's statements, under one reading. statements.toml has their rules."""

import math
from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from afa_lib.claims.evidence import Effect, Finding, by_fold, clearly, everywhere, exactly
from afa_lib.claims.protocols import priced
from afa_lib.datasets.bundled import load_dataset
from afa_lib.experiments.budgeted_folds import SHARE
from afa_lib.experiments.paper_settings import describe_features
from afa_lib.kapoor import BoundedActiveClassifier

Reading = Mapping[str, str]

LEVEL_WITH = 1.0  # points of error within which one policy matches another
_PROPOSED = ("rsfl", "biased_robin")


def _errors(results: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    errors = results[results["metric"] == "error"]
    largest = 200 if reading.get("vote_budgets") == "to 200" else math.inf
    return by_fold(errors[errors["spend"] <= largest], "policy", "spend").sort_index(axis=1)


def _shares(results: pd.DataFrame, policy: str) -> pd.DataFrame:
    rows = results[(results["policy"] == policy) & (results["metric"] != "error")]
    return by_fold(rows, "metric").rename(columns=lambda metric: metric.removeprefix(SHARE))


@cache
def _features(name: str) -> pd.DataFrame:
    return describe_features(load_dataset(name)).set_index("feature")


@cache
def _features_used(name: str, idle_tests: str) -> set[Any]:
    """Those of All Data's classifier. One that keeps idle tests always makes three, the first of equals."""
    if idle_tests == "dropped":
        return set(_features(name).query("in_classifier").index)
    data = load_dataset(name)
    posterior = BoundedActiveClassifier(0, calibrate=False).fit(data.X, data.y).posterior_

    def best(joint: np.ndarray, untested: list[Any], tests: int) -> tuple[float, set[Any]]:
        if not tests:
            return joint.sum() - joint.max(), set()
        trees = []
        for feature in untested:
            rest = [other for other in untested if other != feature]
            errors, used = zip(
                *(best(joint * p, rest, tests - 1) for p in posterior.mean(feature).T), strict=True
            )
            trees.append((sum(errors), {feature}.union(*used)))
        return min(trees, key=lambda tree: round(tree[0], 12))

    return best(posterior.class_prior, list(_features(name).query("values > 1").index), 3)[1]


def _counts_outcomes(outcomes: pd.DataFrame, reading: Reading) -> Finding:
    wrong = (outcomes["enumerated"] != outcomes["equation_11"]).sum()
    return exactly(not wrong, wrong)


def _bounds_outcomes(outcomes: pd.DataFrame, reading: Reading) -> Finding:
    ratio = (outcomes["enumerated"] / outcomes["bound"]).min()
    return exactly(ratio >= 1 / (2 * math.sqrt(2 * math.pi)), ratio)


def _merging_is_exact(table: pd.DataFrame, reading: Reading) -> Finding:
    values = (table["error_naive"] - table["error_proposition_2"]).abs()
    largest = max(values.max(), table["largest_action_difference"].max())
    return exactly(largest < 1e-9, largest)


def _merging_saves_time(table: pd.DataFrame, reading: Reading) -> Finding:
    least = (table["seconds_naive"] / table["seconds_proposition_2"]).min()
    return exactly(least >= 2, least)


def _single_valued(name: str, count: int, results: pd.DataFrame, reading: Reading) -> Finding:
    found = (_features(name)["values"] == 1).sum()
    return exactly(found == count, found)


def _one_to_three_values(results: pd.DataFrame, reading: Reading) -> Finding:
    sizes = _features("glass2")["values"]
    return exactly((sizes.min(), sizes.max()) == (1, 3), sizes.max())


def _uses_four(name: str, results: pd.DataFrame, reading: Reading) -> Finding:
    used = _features_used(name, reading["idle_tests"])
    return exactly(len(used) == 4, len(used), ", ".join(sorted(used)))


def _always_beat_round_robin(policies: tuple[str, ...], results: pd.DataFrame, reading: Reading) -> Finding:
    errors = _errors(results, reading)
    gaps = {policy: errors["round_robin"] - errors[policy] for policy in policies}
    return everywhere(Effect.of(f"{p} at {spend:g}", gap[spend]) for p, gap in gaps.items() for spend in gap)


def _buy_what_is_used(results: pd.DataFrame, reading: Reading) -> Finding:
    used, effects = sorted(_features_used("glass2", reading["idle_tests"])), []
    for policy in _PROPOSED:
        shares = _shares(results, policy)
        least, rival = shares.mean()[used].idxmin(), shares.mean().drop(used).idxmax()
        effects.append(Effect.of(f"{policy}: {least} against {rival}", shares[least] - shares[rival]))
    return clearly(effects)


def _fixate(results: pd.DataFrame, reading: Reading) -> Finding:
    two = {p: np.sort(_shares(results, p), axis=1)[:, -2:].sum(axis=1) for p in ("sfl", "greedy")}
    return clearly(Effect.of(policy, pd.Series(share - 90)) for policy, share in two.items())


def _does_badly(policy: str, results: pd.DataFrame, reading: Reading) -> Finding:
    errors = _errors(results, reading)
    return clearly(Effect.of(rival, (errors[policy] - errors[rival]).mean(axis=1)) for rival in _PROPOSED)


def _finds_best_three(results: pd.DataFrame, reading: Reading) -> Finding:
    best = _features("breast").nsmallest(3, "entropy").index
    return clearly([Effect.of("rsfl", _shares(results, "rsfl")[best].sum(axis=1) - 63)])


def _keeps_up(results: pd.DataFrame, reading: Reading) -> Finding:
    errors = _errors(results, reading)
    gap = (errors["round_robin"] - errors["biased_robin"]).loc[:, 50:] + LEVEL_WITH
    return clearly(Effect.of(f"at {spend:g}", gap[spend]) for spend in gap)


def _leads_early(policy: str, results: pd.DataFrame, reading: Reading) -> Finding:
    errors = _errors(results, reading)
    return clearly([Effect.of(policy, (errors["round_robin"] - errors[policy]).loc[:, :30].mean(axis=1))])


def _levels_off(results: pd.DataFrame, reading: Reading) -> Finding:
    curves = _errors(results, reading)["rsfl"]
    before, after = curves.iloc[:, 0] - curves[50], curves[50] - curves.iloc[:, -1]
    return clearly([Effect.of("rsfl", before / 4 - after)])


def _catches_up(results: pd.DataFrame, reading: Reading) -> Finding:
    errors = _errors(results, reading)
    gap = errors["rsfl"] - errors["round_robin"] + LEVEL_WITH
    return clearly([Effect.of(f"at {gap.columns[-1]:g}", gap.iloc[:, -1])])


def _larger_k_helps(results: pd.DataFrame, reading: Reading) -> Finding:
    errors = _errors(results, reading)
    return clearly([Effect.of("K = 12", (errors["rsfl"] - errors["RSFL, K = 12"]).loc[:, 50:].mean(axis=1))])


def _weakest_are_expensive(results: pd.DataFrame, reading: Reading) -> Finding:
    prices = priced(load_dataset("heart"), reading.get("heart_prices", "full prices")).costs
    weakest = prices[_features("heart").nlargest(3, "entropy").index]
    return exactly(weakest.min() > prices.median(), weakest.min() - prices.median(), ", ".join(weakest.index))


def _a_fifth_of_the_money(results: pd.DataFrame, reading: Reading) -> Finding:
    errors = _errors(results, reading)
    return clearly([Effect.of("rsfl at 100", errors["round_robin", 500] - errors["rsfl", 100] + LEVEL_WITH)])


JUDGES: dict[str, Callable[[pd.DataFrame, Reading], Finding]] = {
    "K1a": _counts_outcomes,
    "K1b": _bounds_outcomes,
    "K2a": _merging_is_exact,
    "K2b": _merging_saves_time,
    "K3a": partial(_single_valued, "glass2", 4),
    "K3b": _one_to_three_values,
    "K4a": partial(_always_beat_round_robin, _PROPOSED),
    "K5a": partial(_uses_four, "glass2"),
    "K5b": _buy_what_is_used,
    "K6a": _fixate,
    "K6b": partial(_does_badly, "sfl"),
    "K6c": partial(_does_badly, "greedy"),
    "K7a": partial(_single_valued, "breast", 1),
    "K7b": _finds_best_three,
    "K8a": partial(_always_beat_round_robin, ("biased_robin",)),
    "K9a": partial(_uses_four, "iris"),
    "K9b": partial(_always_beat_round_robin, ("rsfl",)),
    "K9c": _keeps_up,
    "K10a": partial(_leads_early, "rsfl"),
    "K10b": partial(_leads_early, "biased_robin"),
    "K10c": _levels_off,
    "K10d": _catches_up,
    "K10e": _larger_k_helps,
    "K11a": _weakest_are_expensive,
    "K11b": _a_fifth_of_the_money,
    "K11c": partial(_always_beat_round_robin, _PROPOSED),
    "K12a": partial(_always_beat_round_robin, _PROPOSED),
}
