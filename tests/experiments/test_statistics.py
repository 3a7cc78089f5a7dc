import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from afa_lib.experiments.statistics import cost_to_reach, leads, paired_test, summarise

VALUES = np.random.default_rng(0).random((2, 3, 5, 4))  # policy, repeat, fold, spend


def tidy(values):
    rows = [
        ("toy", ["new", "old"][p], r, f, 10 * s, "error", values[p, r, f, s])
        for p, r, f, s in itertools.product(*map(range, values.shape))
    ]
    return pd.DataFrame(rows, columns=["dataset", "policy", "repeat", "fold", "spend", "metric", "value"])


def test_summary_is_the_mean_and_standard_error_over_folds():
    summary = summarise(tidy(VALUES))
    assert list(summary) == ["dataset", "policy", "spend", "metric", "mean", "sem", "folds"]
    by_fold = VALUES.reshape(2, 15, 4)
    assert np.allclose(summary["mean"], by_fold.mean(axis=1).ravel())
    assert np.allclose(summary["sem"], stats.sem(by_fold, axis=1).ravel())
    assert set(summary["folds"]) == {15}


def test_paired_test_agrees_with_scipy_and_with_nadeau_and_bengio_whatever_the_row_order():
    [row] = paired_test(tidy(VALUES).sample(frac=1, random_state=0), "new", "old").itertuples()
    new, old = VALUES.mean(axis=3).reshape(2, 15)
    corrected_t = (new - old).mean() / np.sqrt((1 / 15 + 1 / 4) * (new - old).var(ddof=1))
    assert row.difference == pytest.approx((new - old).mean())
    assert row.p == pytest.approx(stats.ttest_rel(new, old).pvalue)
    assert row.p_corrected == pytest.approx(2 * stats.t.sf(abs(corrected_t), 14))
    assert (row.low, row.high) == pytest.approx(
        stats.t.interval(0.95, 14, row.difference, row.difference / corrected_t)
    )


def test_each_spend_is_tested_alone():
    expected = stats.ttest_rel(*VALUES.reshape(2, 15, 4)).pvalue
    assert np.allclose(paired_test(tidy(VALUES), "new", "old", each_spend=True)["p"], expected)


def test_only_what_both_policies_reached_is_compared():
    results = tidy(VALUES).query("policy == 'old' or (repeat == 0 and spend < 20)")
    [row] = paired_test(results, "new", "old").itertuples()
    assert row.folds == 5
    assert row.difference == pytest.approx((VALUES[0] - VALUES[1])[0, :, :2].mean())


@pytest.mark.filterwarnings("error")
def test_identical_policies_do_not_differ_and_one_fold_cannot_tell():
    assert paired_test(tidy(VALUES[[0, 0]]), "new", "old")["p"].item() == 1
    assert np.isnan(paired_test(tidy(VALUES[:, :1, :1]), "new", "old")["p"].item())


def test_an_unknown_policy_is_named_beside_the_known():
    with pytest.raises(ValueError, match="needs the policy 'nwe'.*'new', 'old'"):
        paired_test(tidy(VALUES), "nwe", "old")


@pytest.mark.parametrize("metric", ["accuracy", "error"])
def test_the_cost_of_a_target_is_read_off_the_mean_curve(metric):
    accuracies = np.array([[0.5, 0.8, 0.7, 0.9], [0.5, 0.5, 0.6, 0.7]])[:, None, None] + np.zeros(
        (2, 3, 5, 4)
    )
    accuracies[:, :, :2] += np.array([0.05, -0.05])[:, None]
    results, targets = tidy(accuracies).assign(metric=metric), np.array([0.4, 0.65, 0.85])
    if metric == "error":
        results["value"], targets = 1 - results["value"], 1 - targets
    costs = cost_to_reach(results, targets, baseline="old")
    assert costs.cost.tolist() == pytest.approx([0, 0, 5, 25, 27.5, np.nan], nan_ok=True)
    assert costs.saving.tolist() == pytest.approx([0, 0, 20, 0, 2.5, np.nan], nan_ok=True)
    halfway = cost_to_reach(results, baseline="old").iloc[2:4]
    assert halfway.cost.tolist() == pytest.approx([10 / 3, 20])


def test_a_savings_interval_is_the_corrected_one_where_cost_is_linear_in_accuracy():
    values = np.zeros((2, 3, 5, 4)) + np.arange(4) / 10  # a point of accuracy for each unit of spend
    values[0] += 0.05 + VALUES[0, :, :, :1] / 50
    results = tidy(values).assign(metric="accuracy")
    saving, gain = (
        cost_to_reach(results, 0.2, baseline="old").iloc[0],
        paired_test(results, "new", "old").iloc[0],
    )
    assert saving.saving == pytest.approx(100 * gain.difference)
    assert saving.high - saving.low == pytest.approx(100 * (gain.high - gain.low), rel=0.05)


def straight_lines(folds=5, **curves):
    """For each policy, (its spends, the spend that raises accuracy by 1 from 0.5)."""
    rows = [
        ("d", policy, 0, fold, spend, "accuracy", 0.5 + spend / per)
        for policy, (spends, per) in curves.items()
        for fold in range(folds)
        for spend in spends
    ]
    return pd.DataFrame(rows, columns=["dataset", "policy", "repeat", "fold", "spend", "metric", "value"])


def saving_of(frame, target=0.7):
    return cost_to_reach(frame, target, baseline="slow").set_index("policy").saving["fast"]


def test_a_saving_is_right_on_unequal_grids_and_with_a_point_missing():
    unequal = straight_lines(fast=([0, 15, 30], 100), slow=([0, 20, 40, 60], 200))
    assert saving_of(unequal) == pytest.approx(40 - 20)
    even = straight_lines(fast=([0, 20, 40, 60], 100), slow=([0, 20, 40, 60], 200))
    assert saving_of(even.drop(index=1)) == pytest.approx(20)
    with pytest.raises(ValueError, match="different spends"):
        paired_test(unequal, "fast", "slow")


def test_a_curve_that_stops_short_has_no_saving():
    assert np.isnan(saving_of(straight_lines(fast=([0, 10], 100), slow=([0, 20, 40, 60], 200))))


def test_means_are_over_the_folds_that_the_policies_share():
    frame = straight_lines(a=([0, 10], 100), b=([0, 10], 100)).eval("value = value + fold / 100")
    means = summarise(frame.query("policy == 'a' or fold < 2"))
    assert list(means["mean"]) == pytest.approx([0.505, 0.605] * 2) and set(means.folds) == {2}
    with pytest.raises(ValueError, match="no fold was run by every policy"):
        summarise(frame[(frame.policy == "a") == (frame.fold < 2)])


def test_a_lead_needs_to_know_which_way_is_better():
    results, gap = tidy(VALUES), 100 * (VALUES[0] - VALUES[1]).mean()
    for metric, options, expected in [
        ("Accuracy", {}, gap),
        ("Error", {}, -gap),
        ("F1", {"better": "higher"}, gap),
    ]:
        assert leads(results.assign(metric=metric), "old", **options).lead.item() == pytest.approx(expected)
    for statistic in (lambda rows: leads(rows, "old"), cost_to_reach):
        with pytest.raises(ValueError, match="'F1'.*better="):
            statistic(results.assign(metric="F1"))


def test_targets_may_come_by_set_and_one_that_is_out_of_reach_has_no_saving():
    results = pd.concat([tidy(VALUES), tidy(VALUES + 1).assign(dataset="hard")])
    costs = cost_to_reach(results, pd.Series({"toy": 0.9, "hard": 0.8}), baseline="old")
    assert costs.target.tolist() == [0.9, 0.9, 0.8, 0.8]
    assert costs[["saving", "low", "high"]].isna().all(axis=1).tolist() == [False, False, True, True]
    with pytest.raises(ValueError, match="no mean curve reaches the target 90"):
        cost_to_reach(results.assign(metric="accuracy"), 90, baseline="old")
    with pytest.raises(ValueError, match="no target for 'hard'"):
        cost_to_reach(results, {"toy": 0.9})
