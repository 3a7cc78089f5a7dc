import numpy as np
import pandas as pd
import pytest
from scipy import stats

from afa_lib import FeatureAcquirer, expected_utilities
from afa_lib.beyond.benchmark.later_methods import (
    CompletionVariance,
    EvenSpending,
    Exp3,
    LogGainEU,
    ParameterInformation,
)


@pytest.fixture
def full():
    rng = np.random.default_rng(0)
    y = np.arange(400) % 2
    X = pd.DataFrame(
        {
            "signal": y ^ (rng.random(400) < 0.05),
            "a": rng.integers(2, size=400),
            "b": rng.integers(2, size=400),
        }
    )
    return X.astype("category"), y


def bought(policy, X, y, count, **options):
    sparse = X.where(np.random.default_rng(1).random(X.shape) < 0.03)
    acquirer = FeatureAcquirer(policy, random_state=0, **options)
    return acquirer.acquire(sparse, y, lambda row, feature: X.at[row, feature], batch_size=30, count=count)


def test_even_spending_levels_the_money(full):
    known = bought(EvenSpending(exponent=1), *full, 300, costs=[1, 2, 4]).X_.notna().groupby(full[1]).sum()
    assert np.ptp(((known + 1) * [1, 2, 4]).to_numpy()) <= 4


def test_the_bandit_learns_which_arm_pays(full):
    purchases = bought(Exp3(exploration=0.3), *full, 210).purchases_
    assert (purchases[purchases.batch > 3].feature == "signal").mean() > 0.6


def test_parameter_information_is_the_entropy_that_knowing_the_parameter_would_remove():
    X = pd.DataFrame({"a": ["x", "x", "x", "y", None, "y"]})
    score = FeatureAcquirer(ParameterInformation(prior=1)).ask(X, [0, 0, 0, 0, 0, 1], n=1).score[0]
    expected = stats.bernoulli.entropy(4 / 6) - stats.beta(4, 2).expect(stats.bernoulli.entropy)
    assert score == pytest.approx(expected)


def test_log_gain_is_eq_1_where_the_two_value_models_agree():
    X = pd.DataFrame({"a": ["x"] * 8 + ["y"] + ["y"] * 8 + ["x", None]})
    y = [0] * 9 + [1] * 10  # a tree for `a` splits on the class, and so is naive Bayes
    score = FeatureAcquirer(LogGainEU()).ask(X, y, n=1).score[0]
    assert score != 0 and score == pytest.approx(expected_utilities(X, y, [(18, "a")], metric="log")[0])


def test_completion_variance_passes_over_a_column_that_completes_itself(full):
    X, y = full
    assert "flat" not in set(bought(CompletionVariance(rank=2), X.assign(flat="x"), y, 90).purchases_.feature)
