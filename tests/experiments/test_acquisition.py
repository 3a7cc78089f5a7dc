import dataclasses
import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from afa_lib import (
    C45Classifier,
    Dataset,
    FeatureAcquirer,
    SampledEU,
    compare_acquisition,
    load_dataset,
    paired_test,
)
from afa_lib.experiments.acquisition import schedule_for, simulate, source_table, starting_table
from afa_lib.experiments.folds import stratified_folds
from afa_lib.experiments.selections import watch_selections
from afa_lib.experiments.variations import compare_at_random_prices
from afa_lib.melville.learners import Learner
from afa_lib.own_data.sources import dataset_from

LYMPH = load_dataset("lymph")
SMALL = {"repeats": 1, "folds": 3, "steps": 4, "cache": False}


def test_policies_share_their_start_and_workers_change_nothing():
    results = compare_acquisition(LYMPH, ["random", SampledEU(alpha=10)], **SMALL)
    starts = results[results.spend == 0].pivot(index="fold", columns="policy", values="value")
    assert starts["random"].equals(starts["sampled_eu"])
    assert sorted(set(results.spend)) == [0, 10, 20, 30, 40]
    pd.testing.assert_frame_equal(results, compare_acquisition(LYMPH, jobs=2, **SMALL))


def test_buying_everything_ends_at_the_plain_classifier_and_at_the_price_of_everything():
    vote = dataclasses.replace(load_dataset("vote"), melville=None)  # its blanks are not for sale
    with pytest.warns(UserWarning, match="all that is for sale"):
        results = compare_acquisition(vote, ["random"], initial=0, batch_size=2000, **SMALL)
    folds = stratified_folds(vote.y, repeats=1, folds=3, seed=0)
    for_sale = [vote.X.iloc[f.train].count().sum() for f in folds]
    assert sorted(set(results.spend)) == [0, 2000, 4000, min(for_sale)]
    expected = [
        C45Classifier()
        .fit(vote.X.iloc[f.train], vote.y.iloc[f.train])
        .score(vote.X.iloc[f.test], vote.y.iloc[f.test])
        for f in folds
    ]
    emptied = np.argmin(for_sale)
    assert results[results.fold == emptied].value.iloc[-1] == pytest.approx(expected[emptied])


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


def test_price_lists_differ_but_share_an_axis(trials_of):
    options = {"repeats": 2, "first_folds": 1, "batch_size": 100}
    first, second = (
        t.arguments[0].prices for t in trials_of(compare_at_random_prices, LYMPH, "random", **options)
    )
    assert (first != second).any() and (first.min(), first.max()) == (1, 10)
    spends = compare_at_random_prices(LYMPH, "random", **options).groupby("repeat").spend.agg(list)
    assert spends.tolist() == [[0, 100, 200, 300, 400]] * 2


@pytest.mark.parametrize(
    "change", [{"batch_size": 20}, {"batch_size": 150}, {"batch_factor": 0.5}, {"start": "later"}]
)
def test_the_batch_and_the_start_leave_the_total_spend_alone(change):
    results = compare_acquisition(LYMPH, "random", first_folds=1, **change)
    assert results.spend.max() == 400
    assert results.spend[1] == change.get("batch_size", 10 * change.get("batch_factor", 1))


def test_a_paper_set_keeps_its_share_known_when_cut_and_a_namesake_gets_nothing_of_it():
    car, half = load_dataset("car"), dataset_from("car", row_share=0.5)
    assert half.y.value_counts().tolist() == [605, 192, 35, 33] and half.X.equals(car.X.loc[half.X.index])
    assert schedule_for(half) == replace(schedule_for(car), initial=round(6000 * 865 / 1728))
    named, other = (Dataset(car.X[::20], car.y[::20], car.costs, name) for name in ("car", "mine"))
    both = compare_acquisition([named, other], "random", start="later", first_folds=2, steps=2)
    assert len(both) == 2 * 2 * 3
    assert both.value[both.dataset == "car"].tolist() == both.value[both.dataset == "mine"].tolist()


def test_the_experiment_buys_what_the_public_acquirer_buys():
    source, fold = source_table(LYMPH), stratified_folds(LYMPH.y, repeats=1, folds=3, seed=0)[0]
    table = starting_table(source, fold, 900)
    acquirer = FeatureAcquirer("sampled_eu", random_state=np.random.default_rng([fold.seed, 1]))
    acquirer.acquire(table.frame(), table.target(), lambda row, feature: LYMPH.X.at[row, feature], budget=30)
    simulate(source, fold, SampledEU(), Learner(None, table), 10, 30, fold.rng(1))
    assert acquirer.X_.equals(table.frame()) and len(acquirer.purchases_) == 30


def test_a_policy_with_a_memory_starts_each_fold_afresh():
    class Turning:
        calls = 0

        def __call__(self, state):
            self.calls += 1
            return state.features == self.calls

    def forgetful(state):
        return state.features == 1 + (state.X.count().sum() - 600) // 50

    results = (
        compare_acquisition(LYMPH, [Turning(), forgetful], batch_size=50, **SMALL).groupby("policy").value
    )
    assert results.get_group("Turning").tolist() == results.get_group("forgetful").tolist()


def test_the_corrected_test_survives_a_csv_file():
    results = compare_acquisition(LYMPH, ["random", "recommended"], steps=5, first_folds=3)
    [test] = paired_test(pd.read_csv(io.StringIO(results.to_csv())), "recommended", "random").itertuples()
    assert test.p_corrected == pytest.approx(
        2 * stats.t.sf(abs(test.difference) / test.sem / (1 + 3 / 9) ** 0.5, 2)
    )
