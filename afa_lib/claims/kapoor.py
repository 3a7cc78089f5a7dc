"""A judge for each of Kapoor & Greiner's statements. rules/kapoor.toml gives their rules in words."""

import math
from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import pandas as pd

from afa_lib.claims import evidence as claims
from afa_lib.claims.evidence import LEVEL, NOT_TESTED, Finding, Outcome, found, leads, leads_in_words
from afa_lib.companion.style import label_of

Judge = Callable[..., Finding]
Table: TypeAlias = pd.DataFrame

_PROPOSED = ("rsfl", "biased_robin")
_TIE_RULES = {"first": "With ties to the first pair", "random": "With random ties"}


def _on(dataset: str, judge: Callable[..., Outcome], *, ties_matter: bool = True) -> Judge:
    """``judge`` on one set's rows, under each tie rule unless its policies have no scores to tie."""

    def finding(*tables: Table) -> Finding:
        own = [table[table["dataset"] == dataset] for table in tables]
        if ties_matter:
            return claims.under_each("the tie rule", _TIE_RULES, "ties", judge, *own)
        holds, text = judge(*(table[table["ties"] == "first"] if "ties" in table else table for table in own))
        return found(holds, f"{text[0].upper()}{text[1:]}.")

    return finding


def _all(outcomes: list[Outcome]) -> Outcome:
    return all(holds for holds, _ in outcomes), "; ".join(text for _, text in outcomes)


def _lead(policy: str, baseline: str, outcome: Outcome) -> Outcome:
    dataset, _, size = outcome[1].partition(" ")
    return outcome[0], f"on {dataset}, the lead of {label_of(policy)} over {label_of(baseline)} is {size}"


def _beat_round_robin(
    folds: Table, policies: tuple[str, ...] = _PROPOSED, up_to: float = math.inf
) -> Outcome:
    folds = folds[folds["spend"] <= up_to]
    return _all([_lead(p, "round_robin", claims.beats_throughout(folds, p, "round_robin")) for p in policies])


def _keeps_up(folds: Table, policy: str, baseline: str) -> Outcome:
    """At no budget is ``policy`` behind by more than noise."""
    points = leads(folds, policy, baseline, by_spend=True)
    behind = ((points["lead"] < 0) & (points["p"] < LEVEL)).sum()
    count = f", and it is behind by more than noise at {behind} of {len(points)} budgets" * (len(points) > 1)
    return _lead(policy, baseline, (not behind, leads_in_words(leads(folds, policy, baseline)) + count))


def _of(shares: Table, policy: str) -> Table:
    return shares[shares["policy"] == policy].set_index("feature")


def _counts_outcomes(outcomes: Table) -> Finding:
    equal = outcomes["enumerated"] == outcomes["equation_11"]
    return found(equal.all(), f"Eq. 11 gives the exact count in {equal.sum()} of {len(equal)} cases.")


def _bounds_outcomes(outcomes: Table) -> Finding:
    ratio, constant = (outcomes["enumerated"] / outcomes["bound"]).min(), 1 / (2 * math.sqrt(2 * math.pi))
    text = f"The count is at least {ratio:.2f} times the bound, and the proof needs {constant:.2f}."
    return found(ratio >= constant, text)


def _merging_is_exact(table: Table) -> Finding:
    value = (table["error_naive"] - table["error_proposition_2"]).abs()
    same = (value < 1e-9) & (table["largest_action_difference"] < 1e-9)
    return found(same.all(), f"The values and the actions agree in {same.sum()} of {len(same)} rows.")


def _merging_saves_time(table: Table) -> Finding:
    halved = table["seconds_naive"] >= 2 * table["seconds_proposition_2"]
    fewer = table["states_naive"] / table["states_proposition_2"]
    states = f"with {fewer.min():.0f} to {fewer.max():.0f} times fewer states"
    return found(
        halved.all(), f"The time is at least halved in {halved.sum()} of {len(table)} rows, {states}."
    )


def _single_valued(features: Table, count: int, of: int) -> Outcome:
    constant = (features["values"] == 1).sum()
    return (constant, len(features)) == (
        count,
        of,
    ), f"the number of single-valued features is {constant}, out of {len(features)}"


def _one_to_three_values(features: Table) -> Outcome:
    sizes = features["values"]
    return (sizes.min(), sizes.max()) == (1, 3), f"the domain sizes are {', '.join(map(str, sizes))}"


def _uses_four(features: Table) -> Outcome:
    used = features.loc[features["in_classifier"], "feature"]
    return len(
        used
    ) == 4, f"the classifier uses {len(used)} of the {len(features)} features: {', '.join(used)}"


def _buy_what_is_used(features: Table, shares: Table) -> Outcome:
    used = features.loc[features["in_classifier"], "feature"]
    top = {label_of(policy): _of(shares, policy)["share"].nlargest(4).index for policy in _PROPOSED}
    bought = [
        (set(four) == set(used), f"{who} spends most on {', '.join(four)}") for who, four in top.items()
    ]
    return _all([(True, f"the classifier uses {', '.join(used)}"), *bought])


def _fixate(shares: Table) -> Outcome:
    two = {label_of(policy): _of(shares, policy)["top_two"].iloc[0] for policy in ("sfl", "greedy")}
    return _all(
        [(part >= 0.9, f"{who} puts {part:.0%} of a run into two features") for who, part in two.items()]
    )


def _does_badly(folds: Table, policy: str) -> Outcome:
    return _all([_lead(rival, policy, claims.beats(folds, rival, policy)) for rival in _PROPOSED])


def _finds_best_three(features: Table, shares: Table) -> Outcome:
    best = features.nsmallest(3, "entropy")["feature"]
    rsfl, even = (_of(shares, policy)["share"][best].sum() for policy in ("rsfl", "round_robin"))
    return rsfl >= 0.63, f"the best three get {rsfl:.0%} of RSFL's money and {even:.0%} of Round Robin's"


def _levels_off(folds: Table) -> Outcome:
    curve = 100 * folds[folds["policy"] == "rsfl"].groupby("spend")["value"].mean()
    early, late = curve.iloc[0] - curve.loc[50], curve.loc[50] - curve.iloc[-1]
    return late <= early / 4, f"RSFL's error falls by {early:.1f} points up to 50, and by {late:.1f} after it"


def _larger_k_helps(folds: Table) -> Outcome:
    return _lead("K = 12", "K = 6", claims.beats(folds.query("spend >= 50"), "RSFL, K = 12", "rsfl"))


def _weakest_are_expensive(features: Table) -> Outcome:
    weakest, prices = features.nlargest(3, "entropy")["cost"], features["cost"]
    text = f"the three weakest features cost {', '.join(f'{cost:g}' for cost in weakest)}"
    return (weakest > prices.median()).all(), f"{text}, and the most expensive costs {prices.max():g}"


def _a_fifth_of_the_money(folds: Table) -> Outcome:
    at = folds["policy"].map(label_of) + " at " + folds["spend"].map("{:g}".format)
    return _keeps_up(folds.assign(policy=at, spend=0), "RSFL at 100", "Round Robin at 500")


def _pima(folds: Table) -> Finding:
    if (folds["dataset"] == "pima").any():
        return _on("pima", _beat_round_robin)(folds)
    return Finding("Pima was withdrawn and is not used. Its synthetic stand-in cannot test this.", NOT_TESTED)


_on_either = partial(_on, ties_matter=False)
JUDGES: dict[str, Judge] = {
    "K1a": _counts_outcomes,
    "K1b": _bounds_outcomes,
    "K2a": _merging_is_exact,
    "K2b": _merging_saves_time,
    "K3a": _on_either("glass2", partial(_single_valued, count=4, of=9)),
    "K3b": _on_either("glass2", _one_to_three_values),
    "K4a": _on("glass2", _beat_round_robin),
    "K5a": _on_either("glass2", _uses_four),
    "K5b": _on("glass2", _buy_what_is_used),
    "K6a": _on("glass2", _fixate),
    "K6b": _on("glass2", partial(_does_badly, policy="sfl")),
    "K6c": _on("glass2", partial(_does_badly, policy="greedy")),
    "K7a": _on_either("breast", partial(_single_valued, count=1, of=10)),
    "K7b": _on("breast", _finds_best_three),
    "K8a": _on_either("breast", partial(_beat_round_robin, policies=("biased_robin",))),
    "K9a": _on_either("iris", _uses_four),
    "K9b": _on("iris", partial(_beat_round_robin, policies=("rsfl",))),
    "K9c": _on_either("iris", lambda f: _keeps_up(f.query("spend >= 50"), "biased_robin", "round_robin")),
    "K10a": _on("vote", partial(_beat_round_robin, policies=("rsfl",), up_to=30)),
    "K10b": _on_either("vote", partial(_beat_round_robin, policies=("biased_robin",), up_to=30)),
    "K10c": _on("vote", _levels_off),
    "K10d": _on("vote", lambda f: _keeps_up(f[f["spend"] == f["spend"].max()], "round_robin", "rsfl")),
    "K10e": _on("vote", _larger_k_helps),
    "K11a": _on_either("heart", _weakest_are_expensive),
    "K11b": _on("heart", _a_fifth_of_the_money),
    "K11c": _on("heart", _beat_round_robin),
    "K12a": _pima,
}
