import numpy as np
import pandas as pd
import pytest

from afa_lib import C45Classifier, expected_utilities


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


def test_a_class_is_chosen_without_laplaces_correction():
    """For a blank, the shares are 11 to 10; the correction takes more from the small, pure leaves."""
    signal = pd.DataFrame({"signal": [*"aabbccdd", *"e" * 13]})
    tree = C45Classifier().fit(signal, ["yes"] * 8 + ["no"] * 10 + ["yes"] * 3)
    blank = pd.DataFrame({"signal": [None]})
    assert tree.predict(blank).tolist() == ["yes"] and tree.predict_proba(blank)[0, 0] > 0.5


@pytest.mark.parametrize("unit", [1e-5, 1e-9, 1e-30])
def test_a_column_in_tiny_units_gives_the_same_tree(unit):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 2)).round(2)
    y = X[:, 0] + rng.normal(size=60) / 2 > 0
    X[rng.random(X.shape) < 0.3] = np.nan
    plain, tiny = C45Classifier().fit(X, y), C45Classifier().fit(X * unit, y)
    np.testing.assert_allclose(tiny.predict_proba(X * unit), plain.predict_proba(X))
    cuts = [float(tree.export_text().split()[2].rstrip(":")) for tree in (plain, tiny)]
    assert cuts[1] / unit == pytest.approx(cuts[0])
    cells = np.argwhere(np.isnan(X)).tolist()
    scores = [expected_utilities(table, y, cells, metric="log") for table in (X, X * unit)]
    assert scores[0].any()
    np.testing.assert_allclose(*scores, atol=1e-12)
