import numpy as np
import pandas as pd
import pytest

from afa_lib import MDLDiscretizer, load_dataset
from afa_lib.datasets.bundled import NAMES, heart_prices

# UCI's published shapes, unknown cells and class counts.
PUBLISHED = {
    "car": ((1728, 6), 0, [1210, 384, 69, 65]),
    "audiology": ((226, 69), 317, None),
    "lymph": ((148, 18), 0, [81, 61, 4, 2]),
    "vote": ((435, 16), 392, [267, 168]),
    "glass2": ((163, 9), 0, [87, 76]),
    "breast": ((699, 10), 16, [458, 241]),
    "iris": ((150, 4), 0, [50, 50, 50]),
    "heart": ((303, 13), 6, [164, 139]),
    "diabetes_synthetic": ((768, 8), 0, [500, 268]),
}


@pytest.mark.parametrize("name", NAMES)
def test_a_set_is_as_published(name):
    shape, unknown, classes = PUBLISHED[name]
    data = load_dataset(name)
    assert data.X.shape == shape
    assert data.X.isna().to_numpy().sum() == unknown
    assert isinstance(data.y.dtype, pd.CategoricalDtype) and data.y.notna().all()
    assert classes is None or list(data.y.value_counts()) == classes
    assert list(data.costs.index) == list(data.X.columns)


@pytest.mark.parametrize("name", ["car", "audiology", "lymph", "vote"])
def test_melvilles_sets_are_nominal(name):
    assert (load_dataset(name).X.dtypes == "category").all()


def test_audiology_has_its_rare_classes_and_restored_cells():
    data = load_dataset("audiology")
    counts = data.y.value_counts()
    assert (len(counts), (counts == 1).sum()) == (24, 5)
    assert list(data.X.age_gt_60[[1, 201]]) == ["f", "t"]
    assert len(data.X.dropna()) == 4


def test_declared_order_is_kept():
    assert list(load_dataset("car").X.safety.cat.categories) == ["low", "med", "high"]


def test_heart_prices():
    assert list(load_dataset("heart").costs) == [1, 1, 1, 1, 1, 1, 2, 7, 6, 6, 6, 7, 7]
    prices = heart_prices()
    assert list(prices.loc["chol"]) == [7.27, "A", 5.17, 1]
    alone = prices[prices.group.isna()]
    assert np.array_equal(alone.cost, alone.discounted)


def test_the_stand_in_has_the_structure_that_the_paper_describes():
    data = load_dataset("diabetes_synthetic")
    cuts = MDLDiscretizer().fit(data.X, data.y).cut_points_
    assert [data.costs[name] for name in cuts if not cuts[name]] == [1, 1]
    assert data.costs[data.X.corrwith(data.y.cat.codes).abs().idxmax()] == 4
    assert sorted(data.costs) == [1, 1, 1, 1, 1, 1, 4, 5]


def test_an_unknown_name_lists_the_sets():
    with pytest.raises(ValueError, match="'votes'.*lymph, vote"):
        load_dataset("votes")
