import numpy as np
import pandas as pd
import pytest
from scipy import stats

from afa_lib.beyond.benchmark.standings import holm, leads_over_sets, standings

LEADS = np.array([1, 2, 3, 4, 5, -0.5])


@pytest.fixture
def results():
    """On six sets, ours leads random cells with naive Bayes by LEADS. `slow` ran on the first two only."""
    offsets = {
        ("recommended", "partial_data"): LEADS,
        ("random", "naive_bayes"): np.zeros(6),
        ("random", "c45"): np.full(6, -10),
        ("slow", "c45"): np.array([-1, -1, *[np.nan] * 4]),
    }
    rows = [
        (f"set {i}", *method, setting, spend, metric, (60 + 100 * spend + offset[i] + shift) / 100)
        for method, offset in offsets.items()
        for i in range(6)
        for setting, shift in [("equal", -2), ("unequal", 2)]
        for spend in (0.05, 0.1)
        for metric in ("accuracy", "log_loss")
    ]
    return pd.DataFrame(rows, columns=["dataset", "policy", "learner", "setting", "spend", "metric", "value"])


def test_standings_compare_with_each_policys_best_learner_over_sets(results):
    table = standings(results).set_index("policy")
    random, interval = table.loc["random"], stats.ttest_1samp(-LEADS, 0).confidence_interval()
    assert table.index[0] == "recommended" and random.learner == "naive_bayes"
    assert [random.accuracy, random.lead, random.low, random.high] == pytest.approx(
        [67.5, -LEADS.mean(), *interval]
    )
    assert [random.wins, random.losses, random.worst, random.mean_rank] == pytest.approx([1, 5, -5, 11 / 6])
    assert [random.p, random.p_holm] == pytest.approx([4 / 64, 8 / 64])
    assert list(table.loc["slow", ["too_slow", "sets", "lead"]]) == [4, 2, -2.5]
    assert table.loc["slow", ["accuracy", "log_loss", "mean_rank"]].isna().all()


def test_a_set_with_equal_scores_is_a_tie_and_the_best_rival_comes_second(results):
    ours = results[results.policy == "recommended"]
    twin = ours.assign(policy="twin", value=ours.value + 0.06 * (ours.dataset == "set 0"))
    second = standings(pd.concat([results, twin])).loc[1]
    assert second.policy == "twin"
    assert [second.lead, second.wins, second.ties, second.losses] == pytest.approx([1, 1, 5, 0])


def test_a_missing_policy_is_named(results):
    with pytest.raises(ValueError, match="needs 'mine'"):
        leads_over_sets(results, "mine")


def test_without_our_method_the_best_is_the_reference(results):
    assert standings(results[results.policy != "recommended"]).policy[0] == "random"


def test_holm_by_hand():
    assert list(holm(pd.Series([0.04, 0.01, 0.03, 0.9]))) == pytest.approx([0.09, 0.04, 0.09, 0.9])


def test_leads_over_sets_pool_only_the_conditions_that_are_named(results):
    results = results.assign(policy=results.policy + " " + results.learner).drop(columns="learner")
    apart = leads_over_sets(results, "recommended partial_data")
    assert list(apart.setting) == ["equal"] * 3 + ["unequal"] * 3
    pooled = leads_over_sets(results, "recommended partial_data", pooled=["setting"]).set_index("baseline")
    expected = [LEADS.mean(), *stats.ttest_1samp(LEADS, 0).confidence_interval()]
    assert list(pooled.loc["random naive_bayes", ["lead", "low", "high"]]) == pytest.approx(expected)
    errors = results.query("metric == 'accuracy'").assign(metric="error", value=lambda rows: 1 - rows.value)
    assert list(leads_over_sets(errors, "recommended partial_data").lead) == pytest.approx(list(apart.lead))
