import numpy as np
import pytest

from afa_lib.experiments.folds import stratified_folds

LABELS = np.array(["a"] * 30 + ["b"] * 15 + ["rare"])


@pytest.mark.filterwarnings("error")
def test_each_run_tests_every_row_once_and_keeps_the_class_shares():
    folds = stratified_folds(LABELS, repeats=3, folds=5, seed=1)
    for repeat in range(3):
        assert sorted(np.concatenate([f.test for f in folds if f.repeat == repeat])) == list(range(46))
    for fold in folds:
        assert sorted([*fold.train, *fold.test]) == list(range(46))
        assert [(LABELS[fold.test] == label).sum() for label in "ab"] == [6, 3]


def test_fewer_repeats_are_the_first_folds_of_the_same_runs():
    few, many = (stratified_folds(LABELS, repeats=repeats, folds=5, seed=1) for repeats in (1, 4))
    assert [(list(f.test), f.seed) for f in few] == [(list(f.test), f.seed) for f in many[:5]]


def test_seeds_and_runs_share_nothing():
    folds = [fold for seed in range(4) for fold in stratified_folds(LABELS, repeats=4, folds=5, seed=seed)]
    assert len({fold.seed for fold in folds}) == len({tuple(fold.test) for fold in folds}) == 80


def test_classes_all_smaller_than_the_number_of_folds():
    assert [len(f.test) for f in stratified_folds(list("aabbcc"), repeats=1, folds=3, seed=0)] == [2, 2, 2]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"repeats": 0}, "repeats"),
        ({"folds": 1}, "folds"),
        ({"seed": -1}, "seed"),
        ({"folds": 47}, "too few"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        stratified_folds(LABELS, **{"repeats": 1, "folds": 5, "seed": 0} | options)
