import numpy as np
import pytest

from afa_lib import RSFL, SampledEU, compare_acquisition, load_dataset
from afa_lib.claims.protocols import _in_table_order, compare_kapoor, compare_melville, first_useful_start
from afa_lib.claims.readings import KAPOOR


def test_the_readings_change_what_they_name(trials_of):
    vote, heart = load_dataset("vote"), load_dataset("heart")
    [ours], [other] = (
        trials_of(compare_melville, vote, ["sampled_eu"], first_folds=1, **reading)
        for reading in ({}, {"batch": "twice as large", "source_blanks": "are a value"})
    )
    assert [(t.arguments[3].batch_size, t.arguments[0].available.all()) for t in (ours, other)] == [
        (10, False),
        (20, True),
    ]
    ranks = _in_table_order(lambda state: [0, np.nan, 0.5, 0], None)
    assert np.array_equal(ranks, [-2, np.nan, -1, -3], equal_nan=True)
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


def test_a_configured_policy_runs_as_given_unless_a_reading_is_asked_for(trials_of):
    policies, iris = ["rsfl", RSFL(ties="random", own_loss=True)], load_dataset("iris")
    for reading, settings in [
        ({}, [("first", False), ("random", True)]),
        ({"equal_scores": "the first pair", "loss": "all features"}, [("first", False)] * 2),
    ]:
        run = [
            trial.arguments[2] for trial in trials_of(compare_kapoor, iris, policies, repeats=1, **reading)
        ]
        assert [(policy.ties, policy.own_loss) for policy in run] == settings
