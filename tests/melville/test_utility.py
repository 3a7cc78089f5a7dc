import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from afa_lib import C45Classifier, expected_utilities, load_dataset
from afa_lib.melville import expected_utility as utility
from afa_lib.melville.metrics import METRICS


def masked(name, share, rows=None):
    data = load_dataset(name)
    X = data.X.mask(np.random.default_rng(1).random(data.X.shape) > share).rename(index="r{}".format)
    return X[:rows], data.y.set_axis(X.index)[:rows]


def blanks(X, count):
    cells = np.random.default_rng(0).permutation(np.argwhere(X.isna().to_numpy()))[:count]
    return [(X.index[i], X.columns[j]) for i, j in cells]


def test_equation_1_from_public_parts():
    X, y = masked("lymph", 0.4)
    costs = pd.Series(np.arange(1.0, 19), X.columns)
    everything = blanks(X, 400)
    scores = expected_utilities(X, y, everything, costs=costs)
    checked = [*np.flatnonzero(scores)[:6], *np.flatnonzero(scores == 0)[:2]]
    assert len(checked) == 8
    for k in checked:
        row, feature = everything[k]
        predictors = X.drop(columns=feature).assign(label=y)
        model, expected = C45Classifier().fit(predictors, X[feature]), 0
        for value, p in zip(model.classes_, model.predict_proba(predictors.loc[[row]])[0], strict=True):
            filled = X.copy()
            filled.loc[row, feature] = value
            expected += p * (
                C45Classifier().fit(filled, y).score(X, y) - C45Classifier().fit(X, y).score(X, y)
            )
        assert scores[k] == pytest.approx(expected / costs[feature], abs=1e-12)


@pytest.mark.parametrize("metric", METRICS)
def test_a_metric_by_name_equals_its_function_on_mixed_columns(metric):
    X, y = masked("heart", 0.5)
    fast = expected_utilities(X, y, blanks(X, 40), metric=metric)
    assert fast.any()
    np.testing.assert_allclose(
        fast, expected_utilities(X, y, blanks(X, 40), metric=METRICS[metric]), atol=1e-11
    )


def test_a_learner_that_takes_frames_gets_them():
    X, y = masked("heart", 0.5)
    wrapped = expected_utilities(X, y, blanks(X, 6), learner=make_pipeline(C45Classifier()), metric="log")
    np.testing.assert_allclose(wrapped, expected_utilities(X, y, blanks(X, 6), metric="log"), atol=1e-11)


@pytest.mark.parametrize(
    "learner",
    [
        GaussianNB(),
        CategoricalNB(),
        KNeighborsClassifier(),
        LinearSVC(),
        RandomForestClassifier(3),
        HistGradientBoostingClassifier(max_iter=2),
        make_pipeline(StandardScaler(), LogisticRegression()),
    ],
    ids=lambda learner: type(learner).__name__,
)
def test_any_classifier_gives_repeatable_scores(learner):
    X, y = masked("heart", 0.5, rows=60)
    first, second = (expected_utilities(X, y, blanks(X, 2), learner=learner, metric="gini") for _ in range(2))
    assert np.isfinite(first).all()
    np.testing.assert_array_equal(first, second)


def test_a_large_numeric_table_is_scored_on_its_quartiles(monkeypatch):
    X, y = masked("glass2", 0.5)
    X = X.iloc[:, :4]
    ends = {
        name: column.dropna().sort_values().iloc[np.arange(1, 4) * column.count() // 4 - 1]
        for name, column in X.items()
    }
    quartiles = X.apply(lambda column: pd.cut(column, [-np.inf, *ends[column.name], np.inf]))
    expected = expected_utilities(quartiles, y, blanks(X, 30), metric="log")
    monkeypatch.setattr(utility, "MAX_NUMERIC_CELLS", 10)
    np.testing.assert_allclose(expected_utilities(X, y, blanks(X, 30), metric="log"), expected, atol=1e-12)


@pytest.mark.parametrize(
    ("cell", "message"),
    [((5, "a"), "no row 5"), ((0, "z"), "no feature 'z'"), ((0, "a"), "already known")],
)
def test_bad_cells(cell, message):
    with pytest.raises(ValueError, match=message):
        expected_utilities(pd.DataFrame({"a": [1.0, None]}), [0, 1], [cell])
