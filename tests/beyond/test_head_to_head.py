from dataclasses import replace

import numpy as np
import pytest

from afa_lib import BoundedActiveClassifier, compare_budgeted, load_dataset
from afa_lib.beyond.benchmark.head_to_head import (
    both_errors,
    cells_bought,
    compare_case_policies,
    compare_papers,
    probes_bought,
)
from afa_lib.experiments.folds import stratified_folds

GLASS, IRIS = load_dataset("glass2"), load_dataset("iris")
FOLD = stratified_folds(GLASS.y, repeats=1, folds=5, seed=0)[0]


@pytest.mark.parametrize(
    "buy, policy",
    [(cells_bought, name) for name in ["random", "sampled_eu", "recommended"]]
    + [(probes_bought, name) for name in ["round_robin", "biased_robin", "rsfl", "recommended"]],
)
def test_unbought_cells_change_neither_the_purchases_nor_the_errors(buy, policy):
    run = FOLD, policy, [30]
    [(rows, features)] = buy(GLASS, *run)
    assert len(set(zip(rows, features, strict=True))) == 30
    unbought = np.zeros(GLASS.X.shape, dtype=bool)
    unbought[FOLD.train] = True
    unbought[FOLD.train[rows], features] = False
    noise = np.random.default_rng(0).normal(0, 100, GLASS.X.shape)
    scrambled = replace(GLASS, X=GLASS.X.mask(unbought, noise))
    np.testing.assert_array_equal(buy(scrambled, *run), [(rows, features)])
    assert list(both_errors(buy, scrambled, *run)) == list(both_errors(buy, GLASS, *run))


def test_it_meets_kapoors_protocol_where_they_overlap():
    policies = {name: name for name in ["biased_robin", "rsfl"]}
    ours = compare_papers(IRIS, {}, policies, shares=[0.03, 0.06], first_folds=5, cache=False)
    theirs = compare_budgeted(IRIS, policies, budgets=[6, 12], repeats=1, cache=False)
    assert ours.query("classifier == 'bounded'").value.tolist() == pytest.approx(theirs.value.tolist())


def test_with_every_cell_known_the_exact_case_policy_is_the_papers_classifier():
    results = compare_case_policies(GLASS, ["Bounded classifier"], known=1, folds=1, cache=False)
    _, _, train, test, _ = stratified_folds(GLASS.y, repeats=1, folds=4, seed=0)[0]
    for tests, error in zip(results.spend, results.value, strict=True):
        model = BoundedActiveClassifier(tests, calibrate=False).fit(GLASS.X.iloc[train], GLASS.y.iloc[train])
        assert error == pytest.approx(1 - model.score(GLASS.X.iloc[test], GLASS.y.iloc[test]))
