import numpy as np
import pytest

from afa_lib import BoundedActiveClassifier
from afa_lib.beyond.augmented import AugmentedModel, best_classifier, learn_augmented
from afa_lib.kapoor import Posterior, TooLargeError


def test_on_a_naive_bayes_joint_it_finds_the_naive_bayes_optimum():
    rng = np.random.default_rng(0)
    posterior = Posterior.uniform([2, 3, 2], [0.4, 0.6]).counted(
        rng.integers(2, size=(9, 3)), np.arange(9) % 2
    )
    joint = np.einsum("y,ya,yb,yc->yabc", posterior.class_prior, *map(posterior.mean, range(3)))
    for tests in range(4):
        expected = BoundedActiveClassifier.from_posterior(posterior, tests).expected_loss_
        error, answers = best_classifier(joint, tests)
        assert [error, 1 - np.take_along_axis(joint, answers[None], 0).sum()] == pytest.approx([expected] * 2)


def test_it_learns_exclusive_or_within_its_budget_and_then_buys_only_that_pair():
    X = np.random.default_rng(0).integers(2, size=(200, 4))
    bought = []

    def oracle(row, feature):
        bought.append((row, feature))
        return X[row, feature]

    answers = learn_augmented(oracle, X[:, 1] ^ X[:, 3], [2] * 4, budget=160, tests=2)
    assert (answers[tuple(X.T)] == X[:, 1] ^ X[:, 3]).all()
    model = AugmentedModel([2] * 4, np.array([0.5, 0.5]), X, X[:, 1] ^ X[:, 3])
    assert model.parents[3] == 1 or model.parents[1] == 3
    assert model.joint.sum() == pytest.approx(1)
    assert len(set(bought)) == len(bought) == 160
    assert np.mean([feature in (1, 3) for _, feature in bought[80:]]) > 0.8


def test_too_large_a_joint_table_is_refused():
    with pytest.raises(TooLargeError, match="fewer features"):
        AugmentedModel([3] * 30, np.array([0.5, 0.5]), np.zeros((2, 30), dtype=int), np.array([0, 1]))
