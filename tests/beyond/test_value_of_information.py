import numpy as np
import pandas as pd
import pytest

from afa_lib import FeatureAcquirer, PartialDataClassifier, load_dataset
from afa_lib.beyond.methods.tree_sketch import TreeSketch
from afa_lib.beyond.methods.value_of_information import known_by_then, value_of_information


def ask(X, y, n=40, policy="recommended", **options):
    return FeatureAcquirer(policy, learner=PartialDataClassifier(), random_state=0, **options).ask(X, y, n=n)


@pytest.fixture
def table():
    """`signal` and its copy follow the class, and the six other columns are noise. A fifth is known."""
    rng = np.random.default_rng(0)
    y = np.arange(300) % 3
    X = pd.DataFrame(rng.normal(size=(300, 6))).add_prefix("noise").assign(signal=y + rng.normal(size=300))
    X = X.where(rng.random(X.shape) < 0.2)
    return X.assign(copy=X.signal), y


def test_recommended_follows_the_learner():
    vote = load_dataset("vote")
    X = vote.X.where(np.random.default_rng(0).random(vote.X.shape) < 0.1)
    with_c45 = [FeatureAcquirer(p, random_state=0).ask(X, vote.y) for p in ("recommended", TreeSketch())]
    pd.testing.assert_frame_equal(*with_c45)
    ours = ask(X, vote.y, 10)
    pd.testing.assert_frame_equal(ours, ask(X, vote.y, 10, value_of_information))
    assert set(ours.feature) != set(with_c45[0].feature)


def test_it_buys_signal_and_the_cheaper_copy(table):
    assert ask(*table).feature.isin(["signal", "copy"]).mean() > 0.7
    assert "signal" not in set(ask(*table, costs=[1] * 6 + [30, 1]).feature)


def test_a_batch_is_spread_over_the_classes(table):
    assert np.bincount(table[1][ask(*table, 60).row]).min() >= 10


def test_the_currency_changes_only_the_unit(table):
    dollars, cents = (ask(*table, costs=unit * np.arange(1, 9)) for unit in (1, 100))
    pd.testing.assert_frame_equal(dollars[["row", "feature"]], cents[["row", "feature"]])
    assert dollars.score.to_numpy() == pytest.approx(100 * cents.score)


@pytest.mark.parametrize("kind", [float, "category"])
def test_a_constant_column_is_left_alone(table, kind):
    X, y = table
    assert "flat" not in set(ask(X.assign(flat=(X.noise0 * 0).astype(kind)), y, 100).feature)


def test_cells_of_one_feature_and_class_queue_cheapest_first():
    X, counted = pd.DataFrame({"a": [1, np.nan, np.nan, np.nan, np.nan]}), []
    costs = np.array([[1], [3], [2], [1], [9]])
    ask(
        X, [0, 0, 0, 1, 1], 1, lambda state: counted.extend(known_by_then(state)) or state.prices, costs=costs
    )
    assert counted == [2, 1, 0, 1]
