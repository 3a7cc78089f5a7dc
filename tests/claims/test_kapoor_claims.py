"""Each judge, on made-up results that pass, that fail, and that do one under each tie rule."""

import numpy as np
import pandas as pd
import pytest

from afa_lib.claims.evidence import DEPENDS, NOT_REPRODUCED, NOT_TESTED, REPRODUCED
from afa_lib.claims.kapoor import JUDGES

SPENDS = [10, 30, 50, 100, 500]
LOW, HIGH = 0.2, 0.4


def folds(dataset, **curves):
    """Ten folds around each curve, with noise that averages to nothing. Round Robin's error is 0.3."""
    rows = []
    for number, (policy, curve) in enumerate(({"round_robin": 0.3} | curves).items()):
        for spend, mean in zip(SPENDS, np.broadcast_to(curve, 5), strict=True):
            noise = 0.01 * number * np.linspace(-1, 1, 10)
            rows += [(dataset, policy, n // 5, n % 5, spend, "error", mean + e) for n, e in enumerate(noise)]
    return pd.DataFrame(rows, columns=["dataset", "policy", "repeat", "fold", "spend", "metric", "value"])


def features(dataset, values=(2,) * 6, used=4, cost=1):
    """The features a, b, c and so on, from the most informative to the least."""
    order = np.arange(len(values))
    columns = {"values": values, "entropy": order, "in_classifier": order < used, "cost": cost}
    return pd.DataFrame({"dataset": dataset, "feature": list("abcdefghij"[: len(values)])} | columns)


def shares(dataset, **spent):
    rows = [
        (dataset, policy, feature, share, sum(sorted(parts)[-2:]))
        for policy, parts in ({"round_robin": [1 / 6] * 6} | spent).items()
        for feature, share in zip("abcdef", parts, strict=True)
    ]
    return pd.DataFrame(rows, columns=["dataset", "policy", "feature", "share", "top_two"])


def table1(**changes):
    usual = {"error_naive": 0.4, "error_proposition_2": 0.4, "largest_action_difference": 0}
    usual |= {"seconds_naive": 4, "seconds_proposition_2": 2, "states_naive": 9, "states_proposition_2": 3}
    return pd.DataFrame([usual, usual | changes])


def outcomes(**changes):
    usual = {"enumerated": 10, "equation_11": 10, "bound": 50}
    return pd.DataFrame([usual, usual | changes])


def both_beat(dataset):
    rivals = [(LOW, LOW), (0.3, LOW), (LOW, HIGH), ([0.1, 0.1, 0.1, 0.1, 0.35], LOW)]
    return [folds(dataset, rsfl=rsfl, biased_robin=biased) for rsfl, biased in rivals]


def trails(policy):
    rivals = [(HIGH, LOW), (LOW, LOW), (HIGH, HIGH)]
    return [folds("glass2", rsfl=LOW, biased_robin=biased, **{policy: own}) for own, biased in rivals]


def curves(dataset, policy, *shapes, **others):
    return [folds(dataset, **{policy: shape}, **others) for shape in shapes]


GOOD, ASTRAY, NARROW = [0.3, 0.2, 0.2, 0.2, 0.1, 0], [0.2, 0.2, 0.2, 0.1, 0.3, 0], [0.5, 0.45, 0.05, 0, 0, 0]
EARLY = [LOW, LOW, HIGH, HIGH, HIGH], [0.3, 0.3, LOW, LOW, LOW], [0.1, 0.35, LOW, LOW, LOW]
# For each statement, a table that passes and then tables that fail.
NO_CHOICE = {
    "K1a": [outcomes(), outcomes(equation_11=11)],
    "K1b": [outcomes(), outcomes(bound=51)],
    "K2a": [table1(), table1(error_naive=0.41), table1(largest_action_difference=1e-3)],
    "K2b": [table1(), table1(seconds_proposition_2=2.1)],
    "K3a": [features("glass2", [1] * n + [2] * (9 - n)) for n in (4, 3, 5)],
    "K3b": [features("glass2", sizes) for sizes in ([1, 2, 3], [1, 2, 4], [2, 2, 3])],
    "K5a": [features("glass2", used=n) for n in (4, 3, 5)],
    "K7a": [features("breast", sizes) for sizes in ([1] + [2] * 9, [2] * 10, [1] + [2] * 8)],
    "K8a": curves("breast", "biased_robin", [LOW, LOW, LOW, LOW, 0.301], 0.3, [0.1, 0.1, 0.1, 0.1, 0.35]),
    "K9a": [features("iris", [3] * 4, used=n) for n in (4, 3)],
    "K9c": curves("iris", "biased_robin", [HIGH, HIGH, 0.3, 0.301, 0.3], [LOW, LOW, HIGH, LOW, LOW]),
    "K10b": curves("vote", "biased_robin", *EARLY),
    "K11a": [features("heart", cost=cost) for cost in ([1, 1, 1, 7, 7, 7], [7, 7, 1, 1, 7, 7])],
}
BY_TIE_RULE = {
    "K4a": both_beat("glass2"),
    "K5b": [
        shares("glass2", rsfl=r, biased_robin=b) for r, b in [(GOOD, GOOD), (ASTRAY, GOOD), (GOOD, ASTRAY)]
    ],
    "K6a": [shares("glass2", sfl=s, greedy=g) for s, g in [(NARROW, NARROW), (GOOD, NARROW), (NARROW, GOOD)]],
    "K6b": trails("sfl"),
    "K6c": trails("greedy"),
    "K7b": [shares("breast", rsfl=parts) for parts in (GOOD, ASTRAY)],
    "K9b": curves("iris", "rsfl", LOW, 0.3, [0.35, 0.1, 0.1, 0.1, 0.1]),
    "K10a": curves("vote", "rsfl", *EARLY),
    "K10c": curves("vote", "rsfl", [0.4, 0.3, 0.2, 0.2, 0.16], [0.4, 0.3, 0.2, 0.2, 0.14]),
    "K10d": curves("vote", "rsfl", [LOW, LOW, LOW, LOW, 0.299], [HIGH, HIGH, HIGH, HIGH, LOW]),
    "K10e": curves("vote", "RSFL, K = 12", [HIGH, HIGH, LOW, LOW, LOW], [LOW, LOW, 0.3, 0.3, 0.3], rsfl=0.3),
    "K11b": curves(
        "heart", "rsfl", [HIGH] * 3 + [LOW] * 2, [HIGH] * 3 + [0.3, LOW], round_robin=[HIGH] * 4 + [LOW]
    ),
    "K11c": both_beat("heart"),
    "K12a": both_beat("pima"),
}
ALSO_NEEDS = {"K5b": [features("glass2")], "K7b": [features("breast")]}


def verdict(statement, first, random):
    table = pd.concat([first.assign(ties="first"), random.assign(ties="random")], ignore_index=True)
    return JUDGES[statement](*ALSO_NEEDS.get(statement, []), table).verdict


@pytest.mark.parametrize("statement", JUDGES)
def test_a_judge_passes_and_fails_what_it_should(statement):
    passing, *failing = (NO_CHOICE | BY_TIE_RULE)[statement]
    assert verdict(statement, passing, passing) == REPRODUCED
    assert {verdict(statement, table, table) for table in failing} == {NOT_REPRODUCED}


@pytest.mark.parametrize("statement", BY_TIE_RULE)
def test_holding_under_one_tie_rule_only_depends_on_a_choice(statement):
    passing, failing, *_ = BY_TIE_RULE[statement]
    assert verdict(statement, passing, failing) == verdict(statement, failing, passing) == DEPENDS


def test_the_stand_in_never_speaks_for_pima():
    passing = both_beat("diabetes_synthetic")[0]
    assert verdict("K12a", passing, passing) == NOT_TESTED
