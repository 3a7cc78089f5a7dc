"""The tree sketch, which is the recommended policy for C4.5."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mutual_info_score

from afa_lib import FeatureAcquirer
from afa_lib.beyond.methods.tree_sketch import PRIOR_ROWS, TreeSketch


def coins(rows=400, features=8):
    return pd.DataFrame(np.random.default_rng(0).integers(2, size=(rows, features))).add_prefix("x")


def blanked(X, share=0.4):
    return X.mask(np.random.default_rng(1).random(X.shape) > share)


def asked(policy, X, y, n=10, **options):
    return FeatureAcquirer(policy, random_state=0, **options).ask(X, y, n=n)


@pytest.mark.parametrize("values", ["aaabbb", "aaaabb", "aacbbc", "aaaabc"])
def test_the_gain_beyond_chance_against_every_shuffling(values):
    values, labels = list(values), [0, 0, 0, 1, 1, 2]
    chance = np.mean([mutual_info_score(values, order) for order in set(permutations(labels))])
    expected = (mutual_info_score(values, labels) - chance) * 6 / (6 + PRIOR_ROWS)
    picks = asked(TreeSketch(depth=1, optimism=0), pd.DataFrame({"x": [*values, None]}), [*labels, 0], n=1)
    assert expected > 0 and picks.score[0] == pytest.approx(expected, abs=1e-12)


def test_it_buys_the_informative_column_and_not_a_serial_number():
    X = coins().assign(serial=[f"n{k}" for k in range(400)])
    picks = asked("recommended", blanked(X), X.x5 & (X.x1 | X.x2 | X.x3))
    assert set(picks.feature) == {"x5"} and not picks.tie_break.any()


def test_it_skips_a_copy_and_the_rows_that_are_settled():
    X = coins().assign(copy=lambda t: t.x0)
    picks = asked("recommended", blanked(X).assign(x0=X.x0), X.x0 & (X.x6 | X.x7), n=30)
    assert set(picks.feature) <= {"x6", "x7"} and X.x0[picks.row].all()


def test_it_finds_features_that_matter_only_jointly():
    X = coins(features=30)
    assert set(asked("recommended", blanked(X), X.x11 ^ X.x23).feature) <= {"x11", "x23"}
    assert not set(asked(TreeSketch(pairs=False), blanked(X), X.x11 ^ X.x23).feature) <= {"x11", "x23"}


def test_of_two_equal_columns_it_buys_the_cheaper():
    X = coins(features=1).assign(copy=lambda t: t.x0)
    assert set(asked("recommended", blanked(X), X.x0, costs={"x0": 5, "copy": 1}).feature) == {"copy"}
