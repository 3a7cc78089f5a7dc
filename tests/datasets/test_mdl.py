from collections import Counter
from math import log2

import numpy as np
import pandas as pd
import pytest

from afa_lib import MDLDiscretizer, load_dataset
from afa_lib.datasets.mdl import cuts_of_coded


def mdl_cuts(values, labels):
    return cuts_of_coded(np.asarray(values, dtype=float), pd.factorize(pd.Series(labels))[0])


def entropy(rows):
    return -sum(n / len(rows) * log2(n / len(rows)) for n in Counter(label for _, label in rows).values())


def textbook_cuts(rows):
    values = sorted({value for value, _ in rows})
    splits = [
        ((a + b) / 2, [r for r in rows if r[0] <= a], [r for r in rows if r[0] > a])
        for a, b in zip(values, values[1:], strict=False)
    ]
    if not splits:
        return []
    cut, left, right = min(splits, key=lambda s: round(sum(len(side) * entropy(side) for side in s[1:]), 9))
    k, k1, k2 = (len({label for _, label in part}) for part in (rows, left, right))
    gain = entropy(rows) - (len(left) * entropy(left) + len(right) * entropy(right)) / len(rows)
    delta = log2(3**k - 2) - (k * entropy(rows) - k1 * entropy(left) - k2 * entropy(right))
    if gain <= (log2(len(rows) - 1) + delta) / len(rows):
        return []
    return [*textbook_cuts(left), cut, *textbook_cuts(right)]


@pytest.mark.parametrize("seed", range(30))
def test_cuts_equal_the_textbook_recursion_in_any_row_order(seed):
    rng = np.random.default_rng(seed)
    labels = rng.integers(rng.integers(2, 5), size=rng.integers(2, 120))
    values = np.round(rng.normal(labels * rng.uniform(0, 8), 2))
    assert mdl_cuts(values, labels) == textbook_cuts(list(zip(values, labels, strict=True)))
    order = rng.permutation(len(labels))
    assert mdl_cuts(values[order], labels[order]) == mdl_cuts(values, labels)


def test_glass_has_the_papers_domain_sizes():
    data = load_dataset("glass2")
    table = MDLDiscretizer().fit_transform(data.X, data.y)
    assert [len(table[name].cat.categories) for name in table] == [3, 1, 2, 2, 1, 2, 3, 1, 1]


def test_unknown_cells_unlabelled_rows_and_nominal_columns():
    X = pd.DataFrame({"size": [0.1] * 8 + [0.2] * 8 + [np.nan, 0.11], "colour": ["red", "blue"] * 9})
    cutter = MDLDiscretizer().fit(X, ["a"] * 8 + ["b"] * 8 + ["a", None])
    assert cutter.cut_points_ == {"size": [0.15]}
    new = cutter.transform(pd.DataFrame({"size": [0.15, 9, None], "colour": ["red", "green", None]}))
    assert list(new["size"][:2]) == ["≤ 0.15", "> 0.15"] and list(new.colour[:2]) == ["red", "green"]
    assert new.iloc[2].isna().all()


def test_nothing_known_means_no_cut():
    assert mdl_cuts([], []) == mdl_cuts([np.nan, np.nan], ["a", "b"]) == []


def test_a_table_without_numbers_passes_through():
    X = pd.DataFrame({"pain": ["mild", "none", "mild"]})
    pd.testing.assert_frame_equal(MDLDiscretizer().fit_transform(X, [0, 1, 0]), X)
