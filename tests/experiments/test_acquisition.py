from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from afa_lib import C45Classifier, SampledEU, compare_acquisition, compare_budgeted, load_dataset
from afa_lib.experiments.folds import stratified_folds
from afa_lib.experiments.head_to_head import compare_papers
from afa_lib.experiments.selections import watch_selections
from afa_lib.experiments.variations import compare_over_prices, gains_by_price_list, random_prices

LYMPH = load_dataset("lymph")
SMALL = {"repeats": 1, "folds": 3, "steps": 4, "cache": False}


def test_policies_share_their_start_and_workers_change_nothing():
    results = compare_acquisition(LYMPH, ["random", SampledEU(alpha=10)], **SMALL)
    starts = results[results.spend == 0].pivot(index="fold", columns="policy", values="value")
    assert starts["random"].equals(starts["sampled_eu"])
    assert sorted(set(results.spend)) == [0, 10, 20, 30, 40]
    pd.testing.assert_frame_equal(results, compare_acquisition(LYMPH, jobs=2, **SMALL))


def test_buying_everything_ends_at_the_plain_classifier():
    vote = load_dataset("vote")  # it has cells that the source lacks
    results = compare_acquisition(vote, ["random"], initial=0, batch_size=2000, **SMALL)
    expected = [
        C45Classifier()
        .fit(vote.X.iloc[f.train], vote.y.iloc[f.train])
        .score(vote.X.iloc[f.test], vote.y.iloc[f.test])
        for f in stratified_folds(vote.y, repeats=1, folds=3, seed=0)
    ]
    assert results[results.spend == 8000].value.tolist() == pytest.approx(expected)


def test_a_policy_sees_no_test_row_and_no_hidden_cell_and_keeps_to_the_budget():
    costs, seen = pd.Series(np.arange(1.0, 19), LYMPH.X.columns), []

    def spy(state):
        seen.append(state.X)
        return state.candidates.cost

    compare_acquisition(replace(LYMPH, costs=costs), [spy], first_folds=1, **SMALL)
    assert list(seen[0].index) == list(stratified_folds(LYMPH.y, repeats=1, folds=3, seed=0)[0].train)
    assert seen[0].count().sum() == 600
    assert 0 < (seen[-1].count() - seen[0].count()) @ costs <= 40 * costs.mean()


def test_refits_are_counted():
    watched = watch_selections(load_dataset("vote"), ["random", "sampled_eu"], first_folds=1, steps=2)
    assert watched.refits.tolist() == [0, 0, 200, 200]


def test_price_lists_differ_but_share_an_axis():
    results = compare_over_prices(
        LYMPH, ["random", "cheapest_first"], price_lists=2, first_folds=2, steps=3, cache=False
    )
    assert set(results.spend) == {0, 10, 20, 30}
    assert not random_prices(LYMPH, 0, 0).equals(random_prices(LYMPH, 0, 1))
    means = results[results.repeat == 1].groupby("policy").value.mean()
    assert gains_by_price_list(results).gain.iloc[1] == pytest.approx(means.cheapest_first - means.random)


def test_head_to_head_meets_kapoors_protocol_where_they_overlap():
    iris, options = load_dataset("iris"), {"budgets": [20], "repeats": 1, "cache": False}
    ours = compare_papers(iris, **options).query("metric == 'bounded' and policy == 'rsfl'")
    assert ours.value.tolist() == pytest.approx(compare_budgeted(iris, ["rsfl"], **options).value.tolist())
