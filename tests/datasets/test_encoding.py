import numpy as np
import pandas as pd
import polars as pl
import pytest

from afa_lib import BudgetedLearner, FeatureAcquirer, MDLDiscretizer
from afa_lib.datasets.encoding import as_frame, encode_labels, obtainable_cells


@pytest.mark.parametrize("values", [[1.5, 2.5], [1, 2], ["u", "v"], [True, False]])
def test_a_masked_cell_or_label_is_a_blank(values):
    X = as_frame(np.ma.array([values, values], mask=[[0, 1], [0, 0]]))
    assert X.isna().to_numpy().tolist() == [[False, True], [False, False]] and X.iloc[1].tolist() == values
    y = np.ma.array(values * 2, mask=[1, 0, 0, 0])
    classes, labels = encode_labels(y * 2 if values[0] == 1.5 else y, 4)
    assert len(classes) == 2 and (labels < 0).tolist() == [True, False, False, False]


def test_a_masked_answer_costs_nothing():
    source, y = np.ma.masked_equal(np.arange(8.0).reshape(4, 2), 0), [0, 1, 0, 1]
    X = np.ma.masked_equal(source, 3)
    bought = FeatureAcquirer("random").acquire(list(X), y, lambda *cell: source[cell]).purchases_
    assert bought.value.tolist() == [3]
    study = BudgetedLearner().start(y, X)
    assert study.ask() and study.tell(np.ma.masked).spent_ == 0


def test_available_is_matched_by_whatever_labels_it_has():
    X = pd.DataFrame({"a": [np.nan, np.nan, "!"], "b": np.nan}, index=[7, 8, 9])
    columns = {"b": [True, False, True], "a": [False, True, True]}
    shuffled = pd.DataFrame(columns, X.index).iloc[::-1]
    for available in (shuffled, pl.DataFrame(columns), columns, [[0, 1], [1, 0], [1, 1]]):
        assert obtainable_cells(X, available).tolist() == [[False, True], [True, False], [False, True]]
    with pytest.raises(ValueError, match="available has no column 'a'"):
        obtainable_cells(X, shuffled[["b"]])


@pytest.mark.parametrize("kind", [pl.DataFrame, pl.LazyFrame, dict])
def test_the_discretizer_keeps_the_names_of_any_frame(kind):
    columns, y = {"size": [1.0] * 9 + [5.0] * 9}, [0] * 9 + [1] * 9
    cut = MDLDiscretizer().fit_transform(kind(columns), y)
    assert cut["size"].tolist() == ["≤ 3"] * 9 + ["> 3"] * 9
