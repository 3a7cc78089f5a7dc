import numpy as np
import pytest

from afa_lib import BudgetedLearner, load_dataset
from afa_lib.beyond.methods.shrinkage import beliefs_of
from afa_lib.kapoor import Posterior

START = Posterior.uniform({"x": 2}, [0.5, 0.5])


def test_values_of_one_class_alone_hardly_set_the_classes_apart():
    lopsided = START.updated(("x", 0), 0, times=5)
    assert np.ptp(beliefs_of(lopsided)[0].table[:, 0]) < 0.1 < 0.3 < np.ptp(lopsided.mean("x")[:, 0])


def test_many_values_give_their_frequencies():
    counted = START
    for label, value, times in [(0, 0, 900), (0, 1, 100), (1, 0, 300), (1, 1, 700)]:
        counted = counted.updated(("x", label), value, times=times)
    assert beliefs_of(counted)[0].table == pytest.approx(np.array([[0.9, 0.1], [0.3, 0.7]]), abs=0.005)


def test_a_handful_of_numbers_is_enough_and_survives_saving():
    iris = load_dataset("iris")
    learner = BudgetedLearner("recommended", learning_budget=6, classifier_budget=1, random_state=0)
    X = iris.X[["petal_width"]]
    assert learner.fit(X, iris.y).score(X, iris.y) > 0.7
    assert BudgetedLearner.from_json(learner.to_json()).predict_proba(X) == pytest.approx(
        learner.predict_proba(X)
    )
