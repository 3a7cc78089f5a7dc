"""Both classifiers that `afa train` builds, on made-up tables whose truth is known."""

import numpy as np
import pytest

from afa_lib import BoundedActiveClassifier, PartialDataClassifier
from afa_lib.kapoor import Posterior
from afa_lib.kapoor.calibration import donors, held_out_folds, tempered

MODELS = pytest.mark.parametrize(
    "model", [BoundedActiveClassifier(4), PartialDataClassifier(n_estimators=8)], ids=["bounded", "partial"]
)


def four_instruments(rows, seed):
    """They all measure one marker, so naive Bayes counts it four times."""
    rng = np.random.default_rng(seed)
    ill = rng.random(rows) < 0.5
    return rng.normal(1.2 * ill)[:, None] + rng.normal(0, 0.1, (rows, 4)), ill


def overconfidence(model):
    X, ill = four_instruments(3000, 1)
    return model.fit(*four_instruments(600, 0)).predict_proba(X).max(axis=1).mean() - model.score(X, ill)


@MODELS
def test_overlapping_tests_are_not_counted_twice(model):
    assert abs(overconfidence(model)) < 0.04


def test_the_papers_model_is_kept_on_request():
    assert overconfidence(BoundedActiveClassifier(4, calibrate=False)) > 0.1


@MODELS
@pytest.mark.parametrize("shape", [lambda z: z, np.exp], ids=["normal", "skewed"])
def test_a_rare_class_that_a_marker_sets_apart_is_found(model, shape):
    rng, ill = np.random.default_rng(0), np.arange(2600) % 50 == 0
    X = rng.normal(size=(2600, 6))
    X[:, 0] = shape(X[:, 0] + 8 * ill)
    answers = model.fit(X[:600], ill[:600]).predict(X[600:])
    assert answers[ill[600:]].mean() > 0.9 and answers[~ill[600:]].mean() < 0.002


@MODELS
def test_penalties_move_the_answer_to_where_the_stated_odds_match_them(model):
    X, ill = four_instruments(600, 0)
    cautious = type(model)(**model.get_params() | {"loss_matrix": [[0, 4], [1, 0]]}).fit(X, ill)
    assert (cautious.predict(X) == (cautious.predict_proba(X)[:, 1] > 0.2)).all()
    assert ((cautious.predict_proba(X)[:, 1] < 0.5) & cautious.predict(X)).any()


def test_tempering_agrees_with_a_hand_calculation_and_leaves_an_unseen_feature_alone():
    posterior = Posterior.uniform([2, 3], [1, 1]).updated((0, 0), 0, times=8).updated((0, 1), 1, times=8)
    halved = tempered(posterior, 0.5)  # the odds of 9 to 1 become 3 to 1
    assert halved.mean(0) == pytest.approx(np.array([[0.75, 0.25], [0.25, 0.75]]))
    assert halved.unobserved() == {1} and halved.seen() == pytest.approx(posterior.seen())


def test_a_blank_is_filled_only_from_a_known_cell_of_its_class():
    rng = np.random.default_rng(0)
    labels, known = np.arange(30) % 3, rng.random((30, 4)) < 0.4
    known[labels == 2, 3] = False
    rows = donors(known, labels, rng)
    assert (labels[rows] == labels[:, None]).all() and (rows[known] == np.nonzero(known)[0]).all()
    assert np.argwhere(~np.take_along_axis(known, rows, axis=0)).tolist() == [[i, 3] for i in range(2, 30, 3)]


def test_each_row_is_held_out_once_and_a_large_table_stops_early():
    rng = np.random.default_rng(0)
    folds = list(held_out_folds(np.arange(23) % 2, rng))
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(23))
    assert all(sorted([*train, *test]) == list(range(23)) for train, test in folds)
    assert len(list(held_out_folds(np.arange(6000) % 2, rng))) == 1
