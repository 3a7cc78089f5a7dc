"""The rules, on made-up results whose effects are known."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from afa_lib import load_dataset
from afa_lib.claims import KAPOOR, judge, other_sets, run_grid
from afa_lib.claims.evidence import verdict_from
from afa_lib.claims.judging import MEASURES, STATEMENTS, as_counted, deciding_choices
from afa_lib.datasets.bundled import ALL_NAMES, NAMES
from afa_lib.experiments.budgeted_folds import TOP_PAIR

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


@pytest.mark.parametrize(
    ("holds", "verdict"),
    [
        ([True, True], "reproduced"),
        ([True] * 9 + [False], "depends on a choice"),
        ([False] * 9 + [True], "depends on a choice"),
        ([False, False], "not reproduced"),
        ([], "not tested"),
    ],
)
def test_verdicts(holds, verdict):
    assert verdict_from(pd.Series(holds, dtype=bool)) == verdict


def accuracies(dataset="vote", **curves):
    return made_up(dataset, curves, [0, 10, 20, 30], "accuracy")


def on_two_sets(first, second):
    return pd.concat(
        [accuracies("car", random=50, sampled_eu=first), accuracies(random=50, sampled_eu=second)]
    )


def on_vote(**curves):
    """Before any purchase, every policy has an error of 50."""
    spends = [10, 30, 50, 200, 500]
    return pd.concat([made_up("vote", dict.fromkeys(curves, 50), [0]), made_up("vote", curves, spends)])


def times(*ms):
    return pd.DataFrame({"dataset": "vote", "policy": ["expected_utility", "sampled_eu", "random"], "ms": ms})


RANDOM = [50, 60, 70, 80]
USED = dict.fromkeys(["RI", "Al", "Ca", "Mg"], 20)
BEST = ["uniformity_of_cell_size", "uniformity_of_cell_shape", "bare_nuclei"]


# Each case gives our number, worked out by hand, and whether the statement holds, under each reading.
@pytest.mark.parametrize(
    ("name", "results", "expected"),
    [
        ("M1a", accuracies(random=RANDOM, sampled_eu=[50, 60, 70, 88]), [(2, True), (2, False)]),
        ("M1a", on_two_sets(60, 50.4), [(0.4, False), (0.4, True)]),
        ("M1b", accuracies(random=RANDOM, sampled_eu=[50, 65, 75, 85]), [(2.5, True)]),
        ("M1b", accuracies(random=RANDOM, sampled_eu=[50, 55, 75, 85]), [(-3.75, False)]),
        ("M2a", accuracies(random=RANDOM, sampled_eu=[50, 60.1, 70.1, 80.1]), [(0.1, True)]),
        ("M2a", accuracies(random=RANDOM, sampled_eu=[50, 59.9, 79, 89]), [(-0.1, False)]),
        ("M2a", accuracies(random=RANDOM, sampled_eu=[50, 60, 79, 89]), [(0, False)]),
        ("M3a", times(100, 2, 4), [(0.5, False)]),
        ("M3b", times(570, 10, 1), [(57, True)]),
        ("M3b", times(200, 10, 1), [(20, False)]),
        ("M4a", accuracies(sampled_eu=RANDOM, expected_utility=[50, 60, 70, 81]), [(0.25, True)] * 2),
        (
            "M4a",
            accuracies(sampled_eu=RANDOM, expected_utility=[50, 60, 70, 82.4]),
            [(0.6, False), (0.6, True)],
        ),
        ("M7a", on_two_sets(60, 50.1), [(0.1, True)]),
        ("M7a", on_two_sets(60, 49.9), [(-0.1, False)]),
        ("K5b", shares("glass2", rsfl=USED | {"K": 19}, biased_robin=USED), [(1, True)]),
        ("K5b", shares("glass2", rsfl=USED, biased_robin=USED | {"Mg": 18, "K": 22}), [(-4, False)]),
        ("K6a", shares("glass2", sfl={"RI": 60, "K": 35}, greedy={"Na": 100}), [(95, True)]),
        ("K6a", shares("glass2", sfl={"RI": 60, "K": 20, "Al": 20}, greedy={"Na": 100}), [(80, False)]),
        ("K6b", made_up("glass2", {"sfl": 30, "rsfl": 25, "biased_robin": 33}, [10]), [(-3, False)]),
        ("K6c", made_up("glass2", {"greedy": 30, "rsfl": 25, "biased_robin": 29.9}, [10]), [(0.1, True)]),
        ("K7b", shares("breast", rsfl=dict(zip(BEST, [20, 21, 32], strict=True))), [(73, True)]),
        ("K7b", shares("breast", rsfl=dict.fromkeys(BEST, 24)), [(72, False)]),
        ("K9b", made_up("iris", {"round_robin": 9, "rsfl": [2, 9.1]}, [10, 20]), [(-0.1, False)]),
        ("K9c", made_up("iris", {"round_robin": 9, "biased_robin": [20, 9.2]}, [10, 50]), [(-0.2, True)]),
        ("K9d", made_up("iris", {"round_robin": 9, "biased_robin": [12, 20]}, [10, 50]), [(-3, True)]),
        ("K9d", made_up("iris", {"round_robin": 9, "biased_robin": [9.5, 20]}, [10, 50]), [(-0.5, False)]),
        ("K10f", on_vote(round_robin=[9, 9, 9, 9, 4], rsfl=7, biased_robin=5), [(2, True), (-1, False)]),
        (
            "K13a",
            made_up("glass2", {"sfl": [90, 60, 50, 40, 90]}, [10, 50, 75, 100, 200], TOP_PAIR),
            [(33.333333, False)],
        ),
        ("K13a", made_up("glass2", {"sfl": [60, 40]}, [50, 100], TOP_PAIR), [(50, True)]),
        ("K13b", on_vote(rsfl=9, **{"RSFL, K = 12": [12, 8, 1, 1, 1]}), [(1, True)]),
        ("K10a", on_vote(round_robin=20, rsfl=[15, 17, 40, 40, 40]), [(4, True)]),
        ("K10c", on_vote(rsfl=[30, 20, 10, 8, 2]), [(10, True), (5, True), (40, False), (20, True)]),
        ("K10d", on_vote(rsfl=7, round_robin=[30, 30, 20, 7.5, 7]), [(-0.5, False), (0, True)]),
        ("K10e", on_vote(rsfl=9, **{"RSFL, K = 12": [20, 20, 8, 8, 20]}), [(1, True), (-3, False)]),
        ("K11b", made_up("heart", {"round_robin": [40, 30], "rsfl": [29.8, 20]}, [100, 500]), [(0.2, True)]),
        (
            "K11b",
            made_up("heart", {"round_robin": [40, 30], "rsfl": [30.2, 20]}, [100, 500]),
            [(-0.2, False)],
        ),
        ("K12a", made_up("diabetes_synthetic", {"round_robin": 30, "rsfl": 20}, [25]), []),
    ],
)
def test_a_rule_asks_what_its_sentence_says(name, results, expected):
    findings = judge(results, name)
    assert list(zip(findings.ours.round(6), findings.holds, strict=True)) == expected


def test_the_interval_is_the_ordinary_t_tests():
    finding = judge(on_two_sets(60, 52), "M7a").iloc[0]
    assert finding.case == "vote"
    assert (finding.low, finding.high) == pytest.approx(
        stats.ttest_1samp(2 + 100 * NOISE, 0).confidence_interval()
    )


def test_the_interval_of_the_later_fall_agrees_with_the_bootstrap():
    results, rng = on_vote(rsfl=[30, 20, 10, 5, 5]), np.random.default_rng(0)
    results["value"] += rng.normal(0, 0.02, len(results))
    curves = results.pivot_table("value", ["repeat", "fold"], "spend")
    before, after = (curves[10] - curves[50]).to_numpy(), (curves[50] - curves[200]).to_numpy()
    draws = rng.integers(20, size=(4000, 20))
    ratios = 100 * after[draws].mean(axis=1) / before[draws].mean(axis=1)
    finding = judge(results, "K10c").iloc[0]
    assert (finding.low, finding.high) == pytest.approx(np.percentile(ratios, [2.5, 97.5]), abs=1)
    assert not judge(on_vote(rsfl=[10, 10, 12, 8, 8]), "K10c").holds[::2].any()  # no early fall at all


def test_the_rules_on_alpha_entropy_and_consistency():
    def holds(results, name):
        return judge(results, name).holds.item()

    for second, ahead_on_both in [(51, True), (49, False)]:
        two = on_two_sets(60, second)
        alpha = two.policy.map({"random": 1, "sampled_eu": 30})
        assert holds(two.assign(policy="sampled_eu", alpha=alpha), "M5b") == ahead_on_both
        measure = two.policy.map({"random": "accuracy", "sampled_eu": "log"})
        assert holds(two.assign(metric_setting=measure), "M6a") != ahead_on_both
    for erratic in ["cheapest_first", "sampled_eu"]:
        priced = accuracies(random=RANDOM, sampled_eu=RANDOM, cheapest_first=RANDOM)
        priced["value"] += (priced.policy == erratic) * priced.repeat / 10
        assert holds(priced, "M7b") == (erratic == "cheapest_first")


def test_a_missing_policy_is_named():
    with pytest.raises(ValueError, match="K6b needs results for 'biased_robin'"):
        judge(made_up("glass2", {"sfl": 30, "rsfl": 25}, [10]), "K6b")


def test_only_the_choices_that_matter_are_readings():
    results = pd.concat(
        made_up("glass2", {"sfl": error, "rsfl": 25, "biased_robin": 25}, [10], loss=loss, depth=depth)
        for loss, error in zip(KAPOOR["loss"], [20, 30], strict=True)
        for depth in KAPOOR["depth"]
    )
    findings = judge(results, "K6b", "K3")
    assert findings.id.tolist() == ["K3a", "K3b", *["K6b"] * 4]
    assert deciding_choices(findings[findings.id == "K6b"]) == ["loss"]


def test_a_choice_that_never_changes_the_truth_is_not_counted():
    def heart(rsfl_at_depth_10):
        robin = dict(zip(KAPOOR["heart_prices"], [25, 35], strict=True))
        rsfl = dict(zip(KAPOOR["depth"], [20, rsfl_at_depth_10], strict=True))
        results = pd.concat(
            made_up("heart", curves, [100], loss=loss, depth=depth, heart_prices=prices)
            for loss, depth, prices in itertools.product(KAPOOR["loss"], rsfl, robin)
            for curves in [{"round_robin": 30, "rsfl": rsfl[depth], "biased_robin": robin[prices]}]
        )
        return as_counted(judge(results, "K11c")).holds.tolist()

    assert heart(22) == [True, False]
    assert heart(31) == [True, False, False, False]


def test_the_speed_up_is_a_ratio_of_means_with_an_interval_over_the_batches():
    finding = judge(pd.concat([times(400, 10, 1), times(1100, 20, 1), times(1500, 30, 1)]), "M3b").iloc[0]
    margin = stats.t.ppf(0.975, 2) * stats.sem([-100 / 20, 100 / 20, 0])  # each batch's excess over 50 times
    assert (finding.ours, finding.low, finding.high) == pytest.approx((50, 50 - margin, 50 + margin))


def test_every_statement_is_measured():
    assert MEASURES.keys() == STATEMENTS.keys()


def test_a_grid_makes_each_distinct_run_once_and_starts_with_our_reading():
    calls = []

    def compare(data, policies, **reading):
        calls.append(reading)
        return made_up(data, {policies: len(calls)}, [10])

    grid = {choice: KAPOOR[choice] for choice in ("loss", "equal_scores", "depth")}
    results = run_grid(compare, "iris", "greedy", grid, ["loss", "equal_scores"])
    values = results.groupby(list(grid), sort=False).value
    assert len(calls) == 6 and values.size().tolist() == [20] * 12
    assert (100 * values.mean()).round().tolist() == [1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6]


def test_the_other_sets_follow_their_rule():
    wanted = {name for name in set(ALL_NAMES) - set(NAMES) if load_dataset(name).X.shape[1] <= 25}
    sets = other_sets()
    assert {data.name for data in sets} == wanted and all(
        len(d.y) < 310 and d.costs.eq(1).all() for d in sets
    )
