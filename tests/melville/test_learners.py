"""Eq. 1 with a base learner other than C4.5."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier

from afa_lib import SampledEU, expected_utilities, load_dataset
from afa_lib.melville import metrics, policies
from afa_lib.melville.learners import Learner
from afa_lib.melville.naive_bayes import NaiveBayesClassifier
from afa_lib.melville.table import Table

HEART = load_dataset("heart")
X, Y = HEART.X[:40].mask(np.random.default_rng(0).random((40, 13)) < 0.5), HEART.y[:40]
BLANKS = [(i, X.columns[j]) for i, j in np.argwhere(X.isna().to_numpy())]


def test_naive_bayes_by_hand():
    table = pd.DataFrame({"cough": ["yes", "yes", None, "no", None], "swab": ["a", "b", "c", None, "a"]})
    model = NaiveBayesClassifier().fit(table, ["ill", "ill", "ill", "well", "well"])
    joint = np.array([[4 * 3 / 4 * 2 / 6, 3 * 1 / 3 * 2 / 4], [4 * 1 / 4, 3 * 2 / 3]])
    cases = pd.DataFrame({"cough": ["yes", "no"], "swab": ["a", None]})
    np.testing.assert_allclose(model.predict_proba(cases), joint / joint.sum(axis=1, keepdims=True))


@pytest.mark.parametrize("metric", ["accuracy", "log"])
def test_one_row_answers_for_its_class(metric):
    quick, plain = (
        expected_utilities(X, Y, BLANKS, learner="naive_bayes", metric=given)
        for given in (metric, metrics.METRICS[metric])
    )
    assert quick.any()
    np.testing.assert_array_equal(quick, plain)


def test_the_value_model_is_the_base_learner():
    learner, row = NaiveBayesClassifier(), X.index[X.cp.isna()][0]

    def score(training):
        return metrics.log(Y.cat.codes.to_numpy(), clone(learner).fit(training, Y).predict_proba(X))

    predictors = X.drop(columns="cp").assign(label=Y)
    model, expected = clone(learner).fit(predictors, X.cp), 0
    for value, chance in zip(model.classes_, model.predict_proba(predictors)[row], strict=True):
        filled = X.copy()
        filled.loc[row, "cp"] = value
        expected += chance * (score(filled) - score(X))
    found = expected_utilities(X, Y, [(row, "cp")], learner="naive_bayes", metric="log")
    assert expected != 0 and found[0] == pytest.approx(expected, abs=1e-12)


def test_a_column_with_one_known_value_is_still_scored():
    table = pd.DataFrame({"swab": pd.Categorical(["yes", None, None, None], ["no", "yes"])})
    scores = expected_utilities(table, [1, 1, 0, 0], [(1, "swab")], learner="logistic", metric="log")
    assert np.isfinite(scores).all() and scores.any()


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(TypeError, match="c45, naive_bayes, logistic, not 'bayes'"):
        expected_utilities(X, Y, BLANKS, learner="bayes")


@pytest.mark.filterwarnings("error")
def test_only_a_learner_with_no_quick_way_is_announced():
    def announce(learner):
        policies.warn_if_slow([SampledEU()], Learner(learner, Table.of(X, Y)), 10, 10**7, "heart")

    announce("c45")
    announce("naive_bayes")
    with pytest.warns(UserWarning, match="On heart, Eq. 1 needs .* hours"):
        announce(RandomForestClassifier(2))
