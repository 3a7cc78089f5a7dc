import numpy as np
import pandas as pd
import pytest

from afa_lib import C45Classifier


@pytest.fixture
def tree():
    """Six rows say yes and four say no, as their signal does; two more yes rows have no signal."""
    signal = pd.Categorical(["a"] * 6 + ["b"] * 4 + [None] * 2, categories=["a", "b", "unseen"])
    return C45Classifier().fit(pd.DataFrame({"signal": signal}), ["yes"] * 6 + ["no"] * 4 + ["yes"] * 2)


def test_unknown_rows_are_shared_among_the_branches(tree):
    assert tree.export_text().splitlines() == [
        "signal = a: yes (7.20/0.00)",
        "signal = b: no (4.80/0.80)",
        "signal = unseen: yes (0.00/0.00)",
    ]


def test_probabilities_by_hand(tree):
    a, b = 8.2 / 9.2, 1.8 / 6.8
    cases = pd.DataFrame({"signal": ["a", "b", None, "never declared", "unseen"]})
    mixed = 0.6 * a + 0.4 * b
    np.testing.assert_allclose(tree.predict_proba(cases)[:, 1], [a, b, mixed, mixed, 9 / 14])


def test_a_threshold_is_a_training_value():
    tree = C45Classifier(laplace=False).fit([[1], [2], [3], [10], [11], [12]], [2, 2, 2, 9, 9, 9])
    assert tree.predict([[3], [4]]).tolist() == [2, 9]


def test_the_first_class_wins_a_tie():
    assert C45Classifier().fit([[0], [0]], ["b", "a"]).predict([[0]]).tolist() == ["a"]
