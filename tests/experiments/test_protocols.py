import dataclasses

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier

from afa_lib import (
    RSFL,
    Greedy,
    SampledEU,
    beside_published,
    compare_acquisition,
    compare_budgeted,
    depth1_loss,
    load_dataset,
    paired_test,
    published,
)
from afa_lib.claims.readings import KAPOOR
from afa_lib.experiments.acquisition import compare_melville, first_useful_start
from afa_lib.experiments.budgeted import compare_kapoor
from afa_lib.experiments.folds import stratified_folds


def test_the_readings_change_what_they_name(trials_of):
    vote, heart = load_dataset("vote"), load_dataset("heart")
    [ours], [other] = (
        trials_of(compare_melville, vote, ["sampled_eu"], first_folds=1, **reading)
        for reading in ({}, {"batch": "twice as large", "source_blanks": "are a value"})
    )
    assert [(t.arguments[3].batch_size, np.isnan(t.arguments[0].codes).any()) for t in (ours, other)] == [
        (10, True),
        (20, False),
    ]
    trials = (trials_of(compare_kapoor, heart, ["rsfl"], k=k, repeats=1)[0] for k in [*KAPOOR["k"], 12])
    assert [trial.arguments[2].k for trial in trials] == [2 * 7, round(2 * 7 / (47 / 13)), 6, 12]
    with pytest.raises(ValueError, match="loss must be one of"):
        compare_kapoor(heart, ["rsfl"], loss="own")


def test_the_first_useful_start_beats_the_majority_class_in_most_folds():
    lymph = load_dataset("lymph")
    first, blank = (
        compare_acquisition(lymph, "random", initial=cells, steps=1, repeats=1).query("spend == 0").value
        for cells in (first_useful_start(lymph), 0)
    )
    assert (first > blank).sum() > 5


def test_only_the_papers_own_sets_are_cut_on_all_their_rows(trials_of):
    sets = [load_dataset("iris"), load_dataset("bupa")]
    for given, cuts in [(None, ["whole", "bought"]), ("whole", ["whole", "whole"])]:
        trials = trials_of(compare_kapoor, sets, ["rsfl"], repeats=1, discretise=given)
        assert [trial.arguments[5] for trial in trials] == cuts


@pytest.mark.parametrize(
    ("compare", "configured", "label", "size"),
    [
        (compare_kapoor, RSFL(depth=25, k=2), "RSFL(depth=25, k=2)", {"repeats": 1}),
        (compare_melville, SampledEU(), "sampled_eu", {"first_folds": 1}),
        (compare_melville, SampledEU(alpha=5), "SampledEU(alpha=5)", {"first_folds": 1}),
    ],
)
def test_a_protocol_takes_functions_configured_policies_and_labels(
    compare, configured, label, size, trials_of
):
    def mine(state): ...

    for policies, labels in [
        ([mine, configured], ["mine", label]),
        ({"a": mine, "b": configured}, ["a", "b"]),
    ]:
        trials = trials_of(compare, load_dataset("vote"), policies, **size)
        assert [trial.labels["policy"] for trial in trials] == labels


def test_the_protocol_fills_in_what_the_user_left_unset_unless_a_reading_is_asked_for(trials_of):
    policies = ["rsfl", RSFL(tau=2), RSFL(ties="random", own_loss=True, depth=3)]
    for reading, settings in [
        ({}, [("first", False, 25), ("first", False, 25), ("random", True, 3)]),
        (
            {"equal_scores": "the last pair", "loss": "all features"},
            [("last", False, d) for d in (25, 25, 3)],
        ),
    ]:
        trials = trials_of(compare_kapoor, load_dataset("iris"), policies, repeats=1, **reading)
        run = [trial.arguments[2] for trial in trials]
        assert [(policy.ties, policy.own_loss, policy.depth) for policy in run] == settings
        assert {policy.k for policy in run} == {3 * 3}


def test_the_papers_own_loss_given_by_hand_is_the_papers_greedy():
    mine = [Greedy(loss=depth1_loss)]
    results = beside_published("kapoor_figure2", mine, repeats=1, datasets="iris", jobs=1)
    assert paired_test(results, "Greedy(loss=depth1_loss)", "greedy").difference.item() == 0


def test_a_run_joined_to_the_published_folds_by_hand_is_refused():
    mine = compare_budgeted(load_dataset("iris"), {"mine": "round_robin"}, repeats=1)
    with pytest.raises(ValueError, match="beside_published"):
        paired_test(pd.concat([published("kapoor_figure2"), mine]), "mine", "round_robin")


def test_another_learner_is_never_held_against_the_published_trees():
    options = {"repeats": 1, "datasets": "lymph", "learner": DummyClassifier(), "jobs": 1}
    results = beside_published("melville_figure1", {"mine": "random"}, **options)
    assert list(results.learner.unique()) == ["c45", "DummyClassifier()"]
    with pytest.raises(ValueError, match="learner"):
        paired_test(results, "mine", "random")
    with pytest.raises(ValueError, match="only melville_figure1"):
        beside_published("kapoor_figure2", ["rsfl"], learner=DummyClassifier())


def test_a_cell_that_the_source_lacks_is_paid_for_once_on_the_papers_sets_alone():
    vote, asked = load_dataset("vote"), []

    def first_columns(state):
        asked.append(len(state.rows))
        return -state.features

    for data in (vote, dataclasses.replace(vote, melville=None)):
        compare_acquisition(data, first_columns, initial=900, batch_size=200, steps=3, first_folds=1)
    train = vote.X.iloc[stratified_folds(vote.y, repeats=1, folds=10, seed=0)[0].train]
    assert asked == [
        cells - 900 - paid for cells in (train.size, train.count().sum()) for paid in (0, 200, 400)
    ]
