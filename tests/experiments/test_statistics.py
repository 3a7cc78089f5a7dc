import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from afa_lib.experiments.statistics import paired_by_spend, paired_test, summarise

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


def test_each_spend_is_tested_alone():
    expected = stats.ttest_rel(*VALUES.reshape(2, 15, 4)).pvalue
    assert np.allclose(paired_by_spend(tidy(VALUES), "new", "old")["p"], expected)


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
    with pytest.raises(ValueError, match="no policy 'nwe'.*'new', 'old'"):
        paired_test(tidy(VALUES), "nwe", "old")
