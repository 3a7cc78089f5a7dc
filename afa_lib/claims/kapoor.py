"""Our number for each of Kapoor & Greiner's statements, under one reading. statements.toml has the rules."""

import math
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from afa_lib.claims.evidence import Measurement, Reading, by_fold, least, mean_of, ratio_of
from afa_lib.datasets.bundled import load_dataset
from afa_lib.experiments.budgeted_folds import SHARE, TOP_PAIR
from afa_lib.experiments.paper_settings import describe_features, priced
from afa_lib.kapoor import BoundedActiveClassifier

_LARGER_K = "RSFL, K = 12"
_NAMES = {"rsfl": "RSFL", "biased_robin": "Biased Robin", "sfl": "SFL", "greedy": "Greedy"}
_NAMES |= {"round_robin": "Round Robin", _LARGER_K: _LARGER_K}
_PROPOSED = ("rsfl", "biased_robin")


def _errors(results: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    errors = results[results["metric"] == "error"]
    smallest = 0 if reading.get("early_fall") == "from no purchases" else 1
    largest = 200 if reading.get("vote_budgets") == "to 200" else math.inf
    return by_fold(errors[errors["spend"].between(smallest, largest)], "policy", "spend").sort_index(axis=1)


def _shares(results: pd.DataFrame, policy: str) -> pd.DataFrame:
    rows = results[(results["policy"] == policy) & results["metric"].str.startswith(SHARE)]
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


def _miscounts(outcomes: pd.DataFrame, reading: Reading) -> Measurement:
    return Measurement((outcomes["enumerated"] != outcomes["equation_11"]).sum(), case=str(len(outcomes)))


def _least_ratio_to_bound(outcomes: pd.DataFrame, reading: Reading) -> Measurement:
    return Measurement((outcomes["enumerated"] / outcomes["bound"]).min())


def _change_by_merging(table: pd.DataFrame, reading: Reading) -> Measurement:
    values = (table["error_naive"] - table["error_proposition_2"]).abs()
    return Measurement(max(values.max(), table["largest_action_difference"].max()))


def _least_speed_up(table: pd.DataFrame, reading: Reading) -> Measurement:
    return Measurement((table["seconds_naive"] / table["seconds_proposition_2"]).min())


def _single_valued(name: str, results: pd.DataFrame, reading: Reading) -> Measurement:
    found = _features(name).query("values == 1").index
    return Measurement(len(found), case=", ".join(found))


def _largest_domain(results: pd.DataFrame, reading: Reading) -> Measurement:
    sizes = _features("glass2")["values"]
    return Measurement(sizes.max(), case=str(sizes.min()))


def _number_used(name: str, results: pd.DataFrame, reading: Reading) -> Measurement:
    used = _features_used(name, reading["idle_tests"])
    return Measurement(len(used), case=", ".join(sorted(used)))


def _least_lead(
    policies: tuple[str, ...], results: pd.DataFrame, reading: Reading, *, budgets: slice = slice(None)
) -> Measurement:
    """The smallest lead over Round Robin of any of these policies, at any of these budgets."""
    errors = _errors(results, reading)
    return least(
        mean_of(lead, f"{_NAMES[policy]} at a budget of {spend:g}")
        for policy in policies
        for spend, lead in (errors["round_robin"] - errors[policy]).loc[:, budgets].items()
    )


def _narrowest_gap_in_shares(results: pd.DataFrame, reading: Reading) -> Measurement:
    used, gaps = sorted(_features_used("glass2", "dropped")), []
    for policy in _PROPOSED:
        shares = _shares(results, policy)
        inside, outside = shares.mean()[used].idxmin(), shares.mean().drop(used).idxmax()
        case = f"{_NAMES[policy]}'s share for {inside}, less its share for {outside}"
        gaps.append(mean_of(shares[inside] - shares[outside], case))
    return least(gaps)


def _share_in_two(results: pd.DataFrame, reading: Reading) -> Measurement:
    two = {p: np.sort(_shares(results, p), axis=1)[:, -2:].sum(axis=1) for p in ("sfl", "greedy")}
    return least(mean_of(pd.Series(share), _NAMES[policy]) for policy, share in two.items())


def _lead_over(policy: str, results: pd.DataFrame, reading: Reading) -> Measurement:
    return least(_mean_lead(proposed, policy, slice(None), results, reading) for proposed in _PROPOSED)


def _share_of_best_three(results: pd.DataFrame, reading: Reading) -> Measurement:
    shares = _shares(results, "rsfl")[_features("breast").nsmallest(3, "entropy").index]
    together = shares.sum(axis=1)
    return mean_of(together, f"{(together >= 73 - 1e-9).mean():.0%} of single runs")


def _mean_lead(
    policy: str, rival: str, budgets: slice, results: pd.DataFrame, reading: Reading
) -> Measurement:
    errors = _errors(results, reading)
    return mean_of((errors[rival] - errors[policy]).loc[:, budgets].mean(axis=1), _NAMES[policy])


def _late_fall(results: pd.DataFrame, reading: Reading) -> Measurement:
    """The fall in error after a budget of 50, in per cent of the fall before it."""
    curves = _errors(results, reading)["rsfl"]
    first = 0 if reading["early_fall"] == "from no purchases" else 10
    before, after = curves[first] - curves[50], curves[50] - curves.iloc[:, -1]
    case = f"{before.mean():z.1f} points up to a budget of 50 and {after.mean():z.1f} after it"
    return ratio_of(100 * after, before, case)


def _last_lead(policy: str, rivals: list[str], results: pd.DataFrame, reading: Reading) -> Measurement:
    """The policy's smallest lead over any of its rivals, at the largest budget."""
    errors = _errors(results, reading)
    last = errors[policy].columns[-1]
    return least(
        mean_of(errors[rival, last] - errors[policy, last], f"{_NAMES[rival]} at a budget of {last:g}")
        for rival in rivals
    )


def _runs_on_one_pair(results: pd.DataFrame, reading: Reading) -> Measurement:
    shares = by_fold(results[results["metric"] == TOP_PAIR], "policy", "spend").sort_index(axis=1)
    return mean_of(100 * (shares["sfl"].loc[:, 50:100] > 50).mean(axis=1))


def _expensive_among_weakest(results: pd.DataFrame, reading: Reading) -> Measurement:
    prices = priced(load_dataset("heart"), reading.get("heart_prices", "full prices")).costs
    weakest = prices[_features("heart").nlargest(3, "entropy").index]
    case = ", ".join(f"{feature} costs {price:g}" for feature, price in weakest.items())
    return Measurement((weakest > prices.median()).sum(), case=case)


def _lead_with_a_fifth(results: pd.DataFrame, reading: Reading) -> Measurement:
    errors = _errors(results, reading)
    theirs, ours = errors["round_robin", 500], errors["rsfl", 100]
    return mean_of(theirs - ours, f"{ours.mean():.1f}% at 100 and Round Robin's {theirs.mean():.1f}% at 500")


MEASURES: dict[str, Callable[[pd.DataFrame, Reading], Measurement]] = {
    "K1a": _miscounts,
    "K1b": _least_ratio_to_bound,
    "K2a": _change_by_merging,
    "K2b": _least_speed_up,
    "K3a": partial(_single_valued, "glass2"),
    "K3b": _largest_domain,
    "K4a": partial(_least_lead, _PROPOSED),
    "K5a": partial(_number_used, "glass2"),
    "K5b": _narrowest_gap_in_shares,
    "K6a": _share_in_two,
    "K6b": partial(_lead_over, "sfl"),
    "K6c": partial(_lead_over, "greedy"),
    "K7a": partial(_single_valued, "breast"),
    "K7b": _share_of_best_three,
    "K8a": partial(_least_lead, ("biased_robin",)),
    "K9a": partial(_number_used, "iris"),
    "K9b": partial(_least_lead, ("rsfl",)),
    "K9c": partial(_least_lead, ("biased_robin",), budgets=slice(50, None)),
    "K9d": partial(_least_lead, ("biased_robin",), budgets=slice(49)),
    "K10a": partial(_mean_lead, "rsfl", "round_robin", slice(30)),
    "K10b": partial(_mean_lead, "biased_robin", "round_robin", slice(30)),
    "K10c": _late_fall,
    "K10d": partial(_last_lead, "round_robin", ["rsfl"]),
    "K10e": partial(_mean_lead, _LARGER_K, "rsfl", slice(50, None)),
    "K10f": partial(_last_lead, "biased_robin", ["round_robin", "rsfl"]),
    "K11a": _expensive_among_weakest,
    "K11b": _lead_with_a_fifth,
    "K11c": partial(_least_lead, _PROPOSED),
    "K12a": partial(_least_lead, _PROPOSED),
    "K13a": _runs_on_one_pair,
    "K13b": partial(_mean_lead, "rsfl", _LARGER_K, slice(48)),
}
