"""The rules, on made-up results whose effects are known."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from afa_lib import load_dataset
from afa_lib.claims import KAPOOR, MELVILLE, balanced, judge, other_sets, ranked_readings
from afa_lib.claims.evidence import Effect, clearly, everywhere, verdict_from
from afa_lib.claims.judging import JUDGES, STATEMENTS, deciding_choice
from afa_lib.datasets.bundled import ALL_NAMES, NAMES

NOISE = np.tile([0.01, -0.01], 10)  # so that a difference from the first policy has a standard error of 0.23


def made_up(dataset, curves, spends, metric="error", **reading):
    """Twenty folds in which each policy follows its curve, given in points."""
    rows = [
        (dataset, policy, fold // 5, fold % 5, spend, metric, value / 100 + noise * bool(number))
        for number, (policy, curve) in enumerate(curves.items())
        for fold, noise in enumerate(NOISE)
        for spend, value in zip(spends, np.broadcast_to(curve, len(spends)), strict=True)
    ]
    columns = ["dataset", "policy", "repeat", "fold", "spend", "metric", "value"]
    return pd.DataFrame(rows, columns=columns).assign(**reading)


def shares(dataset, **policies):
    parts = [
        made_up(dataset, {policy: share}, [200], f"share of {feature}")
        for policy, own in policies.items()
        for feature, share in (dict.fromkeys(load_dataset(dataset).X, 0) | own).items()
    ]
    return pd.concat(parts)


def outcomes(results, name):
    return judge(results, name).outcome.tolist()


@pytest.mark.parametrize(
    ("sizes", "clear", "in_the_mean"),
    [
        ([3, 5], "holds", "holds"),
        ([1, 5], "unclear", "holds"),
        ([-1, 5], "unclear", "unclear"),
        ([-2.5, 5], "unclear", "unclear"),  # another seed could undo it
        ([-3.3, 5], "fails", "fails"),
        ([-3.3, *[5] * 20], "unclear", "unclear"),  # one among many is behind by chance
    ],
)
def test_the_standard(sizes, clear, in_the_mean):
    effects = [Effect("", size, 1, 100) for size in sizes]
    assert (clearly(effects).outcome, everywhere(effects).outcome) == (clear, in_the_mean)
    assert clearly(effects)[2:4] == pytest.approx(stats.t.interval(0.95, 99, sizes[0]))


@pytest.mark.parametrize(
    ("under_each", "verdict"),
    [
        ("holds holds unclear", "reproduced"),
        ("holds unclear", "inconclusive"),
        ("unclear holds holds", "inconclusive"),
        ("fails fails unclear", "inconclusive"),
        ("fails fails holds", "depends on a choice"),
        ("fails fails", "not reproduced"),
    ],
)
def test_verdicts(under_each, verdict):
    assert verdict_from(under_each.split()) == verdict


def accuracies(**curves):
    return made_up("vote", curves, [0, 10, 20, 30], "accuracy")


RANDOM = [50, 60, 70, 80]
VOTE = [10, 30, 50, 200, 500]


@pytest.mark.parametrize(
    ("name", "results", "expected"),
    [
        ("M1a", accuracies(random=RANDOM, sampled_eu=[50, 60, 70, 88]), ["holds", "unclear"]),
        ("M1b", accuracies(random=RANDOM, sampled_eu=[50, 65, 75, 85]), ["holds"]),
        ("M1b", accuracies(random=RANDOM, sampled_eu=[50, 55, 75, 85]), ["fails"]),
        ("M2a", accuracies(random=RANDOM, sampled_eu=[50, 60.1, 70.1, 80.1]), ["holds"]),
        ("M2a", accuracies(random=RANDOM, sampled_eu=[50, 58, 79, 89]), ["fails"]),
        ("M4a", accuracies(sampled_eu=RANDOM, expected_utility=[50, 60, 70, 81]), ["holds", "holds"]),
        ("M4a", accuracies(sampled_eu=RANDOM, expected_utility=[50, 60, 70, 82.4]), ["unclear", "holds"]),
        ("M4a", accuracies(sampled_eu=RANDOM, expected_utility=[53, 63, 73, 84]), ["fails", "fails"]),
        ("M7a", accuracies(random=RANDOM, sampled_eu=[50, 62, 72, 82]), ["holds"]),
        ("K6b", made_up("glass2", {"sfl": 30, "rsfl": 25, "biased_robin": 33}, [10]), ["fails"]),
        ("K6c", made_up("glass2", {"greedy": 30, "rsfl": 25, "biased_robin": 28}, [10]), ["holds"]),
        ("K6a", shares("glass2", sfl={"RI": 60, "K": 35}, greedy={"Na": 100}), ["holds"]),
        ("K6a", shares("glass2", sfl={"RI": 60, "K": 20, "Al": 20}, greedy={"Na": 100}), ["fails"]),
        ("K9b", made_up("iris", {"round_robin": 9, "rsfl": [2, 10]}, [10, 20]), ["fails"]),
        ("K9c", made_up("iris", {"round_robin": 9, "biased_robin": [20, 9.2]}, [10, 50]), ["holds"]),
        ("K10a", made_up("vote", {"round_robin": 20, "rsfl": [15, 15, 40, 40, 40]}, VOTE), ["holds"]),
        ("K10c", made_up("vote", {"rsfl": [30, 20, 10, 8, 2]}, VOTE), ["holds", "fails"]),
        ("K10d", made_up("vote", {"rsfl": 7, "round_robin": [30, 30, 20, 10, 6]}, VOTE), ["fails", "holds"]),
        ("K10e", made_up("vote", {"rsfl": 9, "RSFL, K = 12": [20, 20, 8, 8, 20]}, VOTE), ["holds", "fails"]),
        ("K11b", made_up("heart", {"round_robin": [40, 30], "rsfl": [30.2, 20]}, [100, 500]), ["holds"]),
        ("K11b", made_up("heart", {"round_robin": [40, 30], "rsfl": [33, 20]}, [100, 500]), ["fails"]),
        ("K12a", made_up("diabetes_synthetic", {"round_robin": 30, "rsfl": 20}, [25]), []),
    ],
)
def test_a_rule_asks_what_its_sentence_says(name, results, expected):
    assert outcomes(results, name) == expected


def test_the_rules_on_alpha_entropy_and_consistency():
    two = accuracies(a=RANDOM, b=[52, 62, 72, 82])
    swept = two.assign(policy="sampled_eu", alpha=two.policy.map({"a": 1, "b": 30}))
    assert outcomes(swept, "M5b") == ["holds"]
    for better, outcome in [("a", "holds"), ("b", "fails")]:
        measure = np.where(two.policy == better, "entropy", "accuracy")
        assert outcomes(two.assign(metric_setting=measure), "M6a") == [outcome]
    priced = accuracies(random=RANDOM, sampled_eu=RANDOM, cheapest_first=RANDOM)
    priced["value"] += (priced.policy == "cheapest_first") * priced.repeat / 10
    assert outcomes(priced, "M7b") == ["holds"]


def test_only_the_choices_that_matter_are_readings_and_the_best_fit_counts_statements():
    results = pd.concat(
        made_up("glass2", {"sfl": error, "rsfl": 25, "biased_robin": 25}, [10], loss=loss, depth=depth)
        for loss, error in zip(KAPOOR["loss"], [20, 30], strict=True)
        for depth in KAPOOR["depth"]
    )
    findings = judge(results, "K6b", "K3")
    assert findings.id.tolist() == ["K3a", "K3b", *["K6b"] * 4]
    assert deciding_choice(findings[findings.id == "K6b"]) == "loss"
    assert ranked_readings(findings).drop(columns="depth")[::2].to_numpy().tolist() == [
        ["the probed feature", 3, 0, 0],
        ["all features", 2, 0, 1],
    ]


def test_every_statement_has_a_judge():
    assert JUDGES.keys() == STATEMENTS.keys()


def test_the_fraction_of_the_grid_is_balanced_and_starts_with_our_reading():
    choices = {name: MELVILLE[name] for name in ("start", "equal_scores", "batch")}
    design = pd.DataFrame(balanced(choices)).map(lambda one: one[0])
    assert design.iloc[0].tolist() == [readings[0] for readings in choices.values()]
    assert [design[name].value_counts().tolist() for name in choices] == [[2, 2, 2], [3, 3], [3, 3]]


def test_the_other_sets_follow_their_rule():
    wanted = {name for name in set(ALL_NAMES) - set(NAMES) if load_dataset(name).X.shape[1] <= 25}
    sets = other_sets()
    assert {data.name for data in sets} == wanted and all(
        len(d.y) < 310 and d.costs.eq(1).all() for d in sets
    )
