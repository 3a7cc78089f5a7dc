"""Each judge of Melville's statements on made-up results, and the numbers that Figure 1 is drawn between."""

import tomllib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier

from afa_lib import C45Classifier, compare_acquisition, cost_to_reach, load_dataset, paired_test
from afa_lib.claims import melville as melville_claims
from afa_lib.claims.evidence import DEPENDS, NOT_REPRODUCED, REPRODUCED
from afa_lib.claims.melville import JUDGES
from afa_lib.companion.acquisition_results import by_start, in_points, outcome, plot_gains
from afa_lib.experiments.folds import stratified_folds
from afa_lib.experiments.variations import compare_over_prices, compare_spreads, describe_start

SPENDS = np.arange(0, 50, 10)
NOISE = np.tile([0.001, -0.001], 10)  # by fold; its mean is 0 in each repeat


def curves(policy, gain, dataset="a", noise=NOISE):
    """Ten runs of two folds that rise by 2 points a batch, plus ``gain`` (by fold, spend or both)."""
    values = 0.6 + SPENDS / 500 + gain + noise[:, None]
    folds = np.repeat(np.arange(20), len(SPENDS))
    names = {"dataset": dataset, "policy": policy, "repeat": folds // 2, "fold": folds % 2}
    return pd.DataFrame(names | {"spend": np.tile(SPENDS, 20), "metric": "accuracy", "value": values.ravel()})


def duel(*gains, policy="sampled_eu", baseline="random"):
    """A set for each gain."""
    frames = [curves(policy, gain, f"set{n}") for n, gain in enumerate(gains)]
    return pd.concat(frames + [curves(baseline, 0, f"set{n}", -NOISE) for n in range(len(gains))])


def starts(early, later):
    return pd.concat([early.assign(start="early"), later.assign(start="later")])


def verdict(statement, *tables):
    return JUDGES[statement](*tables).verdict


def test_every_statement_has_a_judge():
    rules = Path(melville_claims.__file__).with_name("rules") / "melville.toml"
    claims = tomllib.loads(rules.read_text("utf-8"))["claim"]
    assert [statement["id"] for claim in claims for statement in claim["statement"]] == list(JUDGES)


@pytest.mark.parametrize("statement", ["M1a", "M1b", "M2a"])
@pytest.mark.parametrize(
    ("early", "later", "expected"),
    [
        (0.01, 0.01, REPRODUCED),
        (0.01, 0.0001, DEPENDS),
        (-0.01, 0.01, DEPENDS),
        (0.0001, -0.01, NOT_REPRODUCED),
    ],
)
def test_figure_1_must_hold_on_every_set_from_both_starts(statement, early, later, expected):
    results = starts(duel(0.01, early), duel(0.01, later))
    table = by_start(cost_to_reach, results, baseline="random") if statement == "M1b" else results
    finding = JUDGES[statement](table)
    assert finding.verdict == expected
    assert ("known at the start" in finding.measured) == (expected == DEPENDS)


def test_one_target_that_clearly_costs_more_sinks_the_abstracts_claim():
    slow_at_first = duel(np.array([0, -0.01, 0.01, 0.01, 0.01]))
    reached = by_start(cost_to_reach, starts(slow_at_first, slow_at_first), baseline="random")
    assert verdict("M1b", reached) == NOT_REPRODUCED


@pytest.mark.parametrize(("dip", "expected"), [(-0.0001, REPRODUCED), (-0.005, NOT_REPRODUCED)])
def test_a_dip_at_one_point_counts_only_beyond_noise(dip, expected):
    results = duel(np.array([0, dip, 0.02, 0.02, 0.02]))
    assert verdict("M2a", starts(results, results)) == expected


@pytest.mark.parametrize(
    ("ms", "order", "ratio"),
    [
        ([600, 10, 1], REPRODUCED, REPRODUCED),
        ([200, 10, 1], REPRODUCED, NOT_REPRODUCED),  # although the refits are in the paper's ratio
        ([2000, 10, 1], REPRODUCED, NOT_REPRODUCED),
        ([600, 10, 11], NOT_REPRODUCED, REPRODUCED),
    ],
)
def test_times_are_compared_with_times(ms, order, ratio):
    times = pd.DataFrame({"policy": list(melville_claims.PAPER_MS), "ms": ms, "refits": [5700, 100, 0]})
    assert (verdict("M3a", times), verdict("M3b", times)) == (order, ratio)


@pytest.mark.parametrize(
    ("gain", "expected"), [(0.0001, REPRODUCED), (-0.01, REPRODUCED), (0.01, NOT_REPRODUCED)]
)
def test_sampling_may_tie_with_exhaustive_eu_or_beat_it(gain, expected):
    early = duel(gain, policy="expected_utility", baseline="sampled_eu")
    assert verdict("M4a", starts(early, duel(0.05))) == expected


@pytest.mark.parametrize(
    ("ms", "gain", "expected"), [([1, 9, 3], 0.01, REPRODUCED), ([1, 9, 10], 0.0001, NOT_REPRODUCED)]
)
def test_alpha_costs_time_and_buys_accuracy(ms, gain, expected):
    sweep = pd.DataFrame(
        {"dataset": "a", "policy": ["α = 1", "α = 30", "α = 4"], "alpha": [1, 30, 4], "ms": ms}
    )
    assert verdict("M5a", sweep) == expected
    assert verdict("M5b", sweep, duel(0.01, gain, policy="α = 30", baseline="α = 1")) == expected


@pytest.mark.parametrize(
    ("gains", "expected"),
    [((0.01, 0, 0), REPRODUCED), ((0.01, 0.01, -0.01), REPRODUCED), ((0.01, 0.01, 0), NOT_REPRODUCED)],
)
def test_entropy_needs_two_wins_and_no_loss(gains, expected):
    assert verdict("M6a", duel(*gains, policy="entropy", baseline="0/1 loss")) == expected


@pytest.mark.parametrize(("gain", "expected"), [(0.01, REPRODUCED), (0.0001, NOT_REPRODUCED)])
def test_unequal_prices_need_a_win_on_every_set(gain, expected):
    assert verdict("M7a", duel(0.01, gain)) == expected


def priced(own_spread, rival_spread):
    """Gains by price list that are uncorrelated, and have standard deviations in the given ratio."""
    own, rival = (np.repeat(wave(np.arange(10) * np.pi / 5), 2)[:, None] for wave in (np.sin, np.cos))
    gains = {"random": 0, "sampled_eu": own_spread * own, "cheapest_first": rival_spread * rival}
    return pd.concat(curves(policy, gain) for policy, gain in gains.items())


@pytest.mark.parametrize(
    ("own", "expected"), [(0.01, REPRODUCED), (0.045, NOT_REPRODUCED), (0.25, NOT_REPRODUCED)]
)
def test_consistency_is_a_spread_that_is_clearly_smaller(own, expected):
    assert verdict("M7b", priced(own, 0.05)) == expected


def test_the_test_of_spreads_matches_the_textbook_formula():
    # t = (F - 1) sqrt(n - 2) / (2 sqrt(F (1 - r²))) is 2.1213 for F = 4, r = 0 and n = 10, on 8 degrees.
    assert compare_spreads(priced(0.02, 0.01), "sampled_eu", "cheapest_first").p[0] == pytest.approx(
        0.0667, abs=1e-4
    )


def test_gains_are_shown_with_the_corrected_interval():
    tests = paired_test(duel(0.002, 0.05), "sampled_eu", "random")
    assert outcome(tests, "p").startswith("ahead on set0 and set1, going by the ordinary")
    assert outcome(tests) == (
        "ahead on set1, and neither clearly ahead nor clearly behind on set0, "
        "going by the corrected 95% interval"
    )
    assert in_points(tests)["corrected 95% interval"].iloc[0] == "-0.2 to +0.6"
    bar = plot_gains(tests).axes[0].collections[0].get_segments()[0][:, 0]
    assert bar == pytest.approx(100 * tests.loc[0, ["low", "high"]].to_numpy(float))


def test_a_start_is_described_as_plain_classifiers_see_it():
    lymph, seen = load_dataset("lymph"), []

    def spy(state):
        seen.append("\n" not in C45Classifier().fit(state.X, lymph.y[state.X.index]).export_text())
        return state.candidates.cost

    compare_acquisition(lymph, [spy], start="later", steps=1, first_folds=7, cache=False)
    described = describe_start(lymph, "later", first_folds=7)
    assert 0 < described["single_leaf"] == sum(seen) < 7
    folds = stratified_folds(lymph.y, repeats=1, folds=10, seed=0)[:7]
    for name, model in {"majority": DummyClassifier(), "all_cells": C45Classifier()}.items():
        scores = [
            model.fit(lymph.X.iloc[f.train], lymph.y.iloc[f.train]).score(
                lymph.X.iloc[f.test], lymph.y.iloc[f.test]
            )
            for f in folds
        ]
        assert described[name] == pytest.approx(np.mean(scores))


def test_a_readers_own_prices_are_used_and_a_batch_size_keeps_the_axis():
    lymph, seen = load_dataset("lymph"), set()

    def spy(state):
        seen.update(state.candidates.cost)
        return state.candidates.cost

    own = replace(lymph, costs=pd.Series([20.0, 30.0] * 9, lymph.X.columns))
    results = compare_over_prices(
        own, [spy], price_lists=2, own_prices=True, first_folds=1, batch_size=200, cache=False
    )
    assert seen == {20, 30} and set(results.spend) == {0, 200, 400}
