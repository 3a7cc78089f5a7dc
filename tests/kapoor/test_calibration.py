"""Both classifiers that `afa train` builds, on made-up tables whose truth is known."""

import numpy as np
import pandas as pd
import pytest

from afa_lib import BoundedActiveClassifier, PartialDataClassifier
from afa_lib.kapoor import Posterior
from afa_lib.kapoor.calibration.filling import drawn_scores, filled
from afa_lib.kapoor.calibration.tempering import held_out_folds, tempered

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


def test_tests_of_many_categories_are_not_understated():
    rng, gaps = np.random.default_rng(0), []
    for _ in range(6):
        chances, ill = rng.dirichlet(np.full(30, 0.7), (2, 2)), np.arange(1200) % 2 == 0
        columns = [np.where(ill, *(rng.choice(30, 1200, p=p) for p in by_class)) for by_class in chances]
        X = pd.DataFrame(np.transpose(columns)).astype("category")
        model = BoundedActiveClassifier(2).fit(X[:200].where(rng.random((200, 2)) < 0.4), ill[:200])
        gaps.append(model.predict_proba(X[200:]).max(axis=1).mean() - model.score(X[200:], ill[200:]))
    assert abs(np.mean(gaps)) < 0.08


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


def test_a_blank_is_filled_only_from_a_known_cell_of_its_group():
    rng, rows = np.random.default_rng(0), np.repeat(np.arange(30)[:, None], 4, axis=1)
    groups, known = np.arange(30) % 3, rng.random((30, 4)) < 0.4
    known[groups == 2, 3] = False
    donors = filled(rows, known, rng.normal(size=(30, 4)), groups)
    assert (groups[donors] == groups[:, None]).all() and (donors[known] == rows[known]).all()
    still_blank = ~np.take_along_axis(known, donors, axis=0)
    assert np.argwhere(still_blank).tolist() == [[i, 3] for i in range(2, 30, 3)]


@pytest.mark.parametrize("nominal", [False, True])
def test_filling_keeps_the_overlap_that_there_is_and_adds_none(nominal):
    X, ill = four_instruments(1500, 0)
    rng, labels = np.random.default_rng(1), ill.astype(int)
    X[:, 1], X[:, 3] = -X[:, 1], rng.normal(1.2 * ill)
    grades = np.column_stack([np.digitize(column, np.quantile(column, [0.3, 0.7])) for column in X.T])
    X, known = grades if nominal else X, rng.random(X.shape) < 0.35
    names = np.array([1, 2, 0])[grades] if nominal else X  # in an order that means nothing
    scores = drawn_scores(np.where(known, names, np.nan), np.full(4, nominal), labels, rng)
    true, found = (np.corrcoef(table[ill].T) for table in (X, filled(X, known, scores, labels)))
    assert found == pytest.approx(true, abs=0.15) and true[0, 1] < -0.85


def test_overlap_is_seen_through_the_blanks():
    (X, ill), (new_X, new_ill) = four_instruments(600, 0), four_instruments(3000, 1)
    model = BoundedActiveClassifier(4).fit(
        np.where(np.random.default_rng(2).random(X.shape) < 0.4, X, np.nan), ill
    )
    assert abs(model.predict_proba(new_X).max(axis=1).mean() - model.score(new_X, new_ill)) < 0.04


def test_each_row_is_held_out_once_and_a_large_table_stops_early():
    rng = np.random.default_rng(0)
    folds = list(held_out_folds(np.arange(23) % 2, rng))
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(23))
    assert all(sorted([*train, *test]) == list(range(23)) for train, test in folds)
    assert len(list(held_out_folds(np.arange(6000) % 2, rng))) == 1
