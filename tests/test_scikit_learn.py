"""Every estimator keeps to scikit-learn's conventions, with no exemption."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, check_estimator

from afa_lib import (
    BoundedActiveClassifier,
    BudgetedLearner,
    C45Classifier,
    FeatureAcquirer,
    MDLDiscretizer,
    PartialDataClassifier,
    load_dataset,
)

CLASSIFIERS = [
    C45Classifier(),
    BoundedActiveClassifier(),
    BudgetedLearner("round_robin", random_state=0),
    PartialDataClassifier(n_estimators=4),
]
ESTIMATORS = [
    C45Classifier(),
    BoundedActiveClassifier(2),
    BudgetedLearner(),
    MDLDiscretizer(),
    PartialDataClassifier(n_estimators=1),
]


def class_name(estimator):
    return type(estimator).__name__


@pytest.fixture(params=CLASSIFIERS, ids=class_name)
def classifier(request):
    return clone(request.param)


@pytest.fixture
def table():
    """Size alone tells the three classes apart; colour and flag are noise."""
    rng = np.random.default_rng(0)
    group = np.arange(90) % 3
    X = pd.DataFrame(
        {"size": group * 10.0, "colour": rng.choice(["red", "blue"], 90), "flag": rng.random(90) < 0.5},
        index=[f"case {i}" for i in range(90)],
    )
    return X, pd.Series(np.array(["low", "mid", "high"])[group], X.index)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=class_name)
def test_check_estimator(estimator):
    results = check_estimator(estimator, on_fail=None)
    assert len(results) > 30
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}
    check_dataframe_column_names_consistency(class_name(estimator), estimator)


@pytest.mark.parametrize("labels", [["low", "mid", "high"], [9, 2, 4], [9.0, 2.0, 4.0]], ids=str)
@pytest.mark.parametrize("container", [np.array, list, pd.Series, pd.Categorical])
def test_labels_come_back_as_they_were_given(classifier, table, labels, container):
    X, y = table[0], container(labels * 30)
    predicted = classifier.fit(X, y).predict(X)
    assert list(predicted) == list(y)
    assert list(classifier.classes_) == sorted(labels)
    assert list(classifier.classes_[classifier.predict_proba(X).argmax(axis=1)]) == list(y)


def test_frames_arrays_and_lists_agree(classifier, table):
    X, y = table
    expected = classifier.fit(X, y).predict_proba(X)
    for rows in (X.to_numpy(), X.to_numpy().tolist(), X.convert_dtypes()):
        np.testing.assert_allclose(clone(classifier).fit(rows, y).predict_proba(rows), expected)


@pytest.mark.parametrize("dtype", [object, "category"])
def test_unseen_categories_and_blanks(classifier, dtype):
    X = pd.DataFrame({"colour": ["red"] * 20 + ["blue"] * 10}, dtype=dtype)
    classifier.fit(X, ["common"] * 20 + ["rare"] * 10)
    new = pd.DataFrame({"colour": ["blue", "green", None]}, dtype=dtype)
    assert list(classifier.predict(new)) == ["rare", "common", "common"]


def test_pipeline_cross_validation_and_pickle(classifier, table):
    X, y = table
    pipeline = make_pipeline(MDLDiscretizer(), classifier)
    assert cross_val_score(pipeline, X, y, cv=3, error_score="raise").min() == 1
    assert cross_val_score(pipeline, X[["size"]].to_numpy(), y, cv=3, error_score="raise").min() == 1
    copy = pickle.loads(pickle.dumps(pipeline.fit(X, y)))
    np.testing.assert_array_equal(copy.predict_proba(X), pipeline.predict_proba(X))


@pytest.mark.parametrize("name", ["heart", "iris"])
def test_probabilities_line_up_with_scorers_on_bundled_sets(classifier, name):
    data = load_dataset(name)
    assert cross_val_score(classifier, data.X, data.y, cv=2, scoring="roc_auc_ovr").mean() > 0.65


def test_probabilities_line_up_with_scorers_when_classes_are_declared_out_of_order(classifier, table):
    X, y = table
    y = y.astype(pd.CategoricalDtype(["low", "mid", "high"]))
    assert cross_val_score(classifier, X, y, cv=2, scoring="roc_auc_ovr", error_score="raise").min() == 1


@pytest.mark.parametrize(
    ("estimator", "parameter"), [(CLASSIFIERS[1], "budget"), (CLASSIFIERS[2], "classifier_budget")]
)
def test_grid_search_with_costs_by_name(table, estimator, parameter):
    X, y = table
    priced = clone(estimator).set_params(costs={"flag": 1, "size": 2, "colour": 1})
    for columns in (X.columns, X.columns[::-1]):
        pipeline = make_pipeline(MDLDiscretizer(), priced)
        key = f"{class_name(estimator).lower()}__{parameter}"
        search = GridSearchCV(pipeline, {key: [1, 2]}, cv=2, error_score="raise").fit(X[columns], y)
        assert (search.best_params_, search.best_score_) == ({key: 2}, 1)


def test_grid_search_over_c45(table):
    search = GridSearchCV(C45Classifier(), {"laplace": [True, False]}, scoring="neg_log_loss", cv=2)
    assert search.fit(*table).best_params_ == {"laplace": False}  # Pure leaves need no smoothing.


def test_the_acquirer_clones_and_pickles(table):
    X, y = table[0].assign(size=lambda X: X["size"].where(np.arange(90) % 2 == 0)), table[1]
    acquirer = FeatureAcquirer("random", costs={"flag": 1, "size": 2, "colour": 1}, random_state=0)
    for copy in (clone(acquirer), pickle.loads(pickle.dumps(acquirer))):
        pd.testing.assert_frame_equal(copy.ask(X, y), acquirer.ask(X, y))
