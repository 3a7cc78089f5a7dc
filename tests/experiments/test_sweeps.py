import inspect

import pandas as pd
import pytest

from afa_lib import (
    RSFL,
    SampledEU,
    compare_acquisition,
    compare_budgeted,
    cost_to_reach,
    load_dataset,
    paired_test,
    plot_curves,
    summarise,
    sweep,
)
from afa_lib.experiments import progress
from afa_lib.experiments.statistics import leads

IRIS, LYMPH = load_dataset("iris"), load_dataset("lymph")
SMALL = {"budgets": [6, 12], "repeats": 1, "folds": 3}


def rows_of(results, **condition):
    own = results[(results[list(condition)] == pd.Series(condition)).all(axis=1)]
    return own.drop(columns=list(condition)).reset_index(drop=True)


def test_every_condition_equals_its_plain_run_on_any_number_of_workers():
    over = {"classifier_budget": [1, 3], "k": [1, 4]}
    results = sweep(compare_budgeted, IRIS, ["round_robin", "rsfl"], over=over, jobs=2, cache=False, **SMALL)
    for b_c in (1, 3):
        for k in (1, 4):
            policies = {"round_robin": "round_robin", "rsfl": RSFL(depth=25, ties="first", k=k)}
            plain = compare_budgeted(IRIS, policies, classifier_budget=b_c, **SMALL)
            pd.testing.assert_frame_equal(rows_of(results, classifier_budget=b_c, k=k), plain)


def test_a_sweep_has_one_line_and_runs_each_distinct_fold_once_and_a_wider_sweep_resumes():
    lines = []
    progress.listen(lambda line, ended: ended and lines.append(line))
    for depths in ([2, 3], [2, 3, 4]):
        sweep(compare_budgeted, IRIS, ["round_robin", "greedy", "sfl"], over={"depth": depths}, **SMALL)
    assert lines == ["iris: 100% done (33% from the cache)", "iris: 100% done (88% from the cache)"]


def test_a_cell_policys_settings_and_a_functions_arguments_are_swept():
    def column(state, position=0):
        return state.features == position

    options = {"first_folds": 2, "steps": 3, "start": "later"}
    over = {"metric": ["entropy"], "alpha": [2], "position": [1, 2]}
    results = sweep(compare_acquisition, LYMPH, [SampledEU(alpha=5), column], over=over, **options)
    policies = {"sampled_eu": SampledEU(alpha=2, metric="entropy"), "column": lambda state: column(state, 2)}
    plain = compare_acquisition(LYMPH, policies, **options)
    pd.testing.assert_frame_equal(rows_of(results, metric_setting="entropy", alpha=2, position=2), plain)


def test_values_that_are_not_plain_get_labels_and_none_is_a_condition():
    over = [{"loss_matrix": {"even": None}, "lookahead": [None, 1]}, {"costs": [[1, 2, 1, 1]]}]
    summary = summarise(sweep(compare_budgeted, IRIS, ["round_robin"], over=over, **SMALL))
    assert len(summary) == 6 and summary.costs.iloc[-1] == "[1, 2, 1, 1]" and set(summary.folds) == {3}


@pytest.mark.parametrize(
    ("over", "message"),
    [
        ({"alpha": [1]}, "'alpha' is no option.*depth, k"),
        ({"k": [0, 2]}, "k must be"),
        ({"k": 3}, "must be a list"),
        ({"k": []}, "at least one"),
        ({"k": [3, 3]}, "no repeats"),
        ({"repeats": [2]}, "both swept and fixed"),
        ({"jobs": [2]}, "changes no result"),
    ],
)
def test_a_wrong_sweep_is_refused_before_any_fold_runs(over, message, fold_cache):
    with pytest.raises(ValueError, match=message):
        sweep(compare_budgeted, IRIS, ["rsfl"], over=over, **SMALL)
    assert not fold_cache.exists()


def test_help_shows_the_options_that_every_experiment_shares():
    assert {"budgets", "jobs", "scheduler", "cache"} <= set(inspect.signature(compare_budgeted).parameters)


@pytest.fixture(scope="module")
def two_conditions():
    return sweep(compare_budgeted, IRIS, ["round_robin", "sfl"], over={"classifier_budget": [1, 3]}, **SMALL)


ANALYSES = [
    summarise,
    lambda results: paired_test(results, "sfl", "round_robin"),
    lambda results: cost_to_reach(results, baseline="round_robin"),
    lambda results: leads(results, "round_robin"),
]


@pytest.mark.parametrize("analyse", ANALYSES)
def test_a_statistic_of_two_conditions_is_that_of_each_alone(two_conditions, analyse):
    for b_c in (1, 3):
        alone = analyse(rows_of(two_conditions, classifier_budget=b_c))
        pd.testing.assert_frame_equal(rows_of(analyse(two_conditions), classifier_budget=b_c), alone)


@pytest.mark.parametrize("analyse", [*ANALYSES, plot_curves])
def test_rows_that_nothing_tells_apart_are_an_error(two_conditions, analyse):
    with pytest.raises(ValueError, match="more than one row for dataset iris, policy round_robin"):
        analyse(two_conditions.drop(columns="classifier_budget"))


def test_a_lead_between_conditions_is_in_points_and_positive_for_less_error(two_conditions):
    means = two_conditions.groupby(["policy", "classifier_budget"], sort=False).value.mean().unstack()
    found = leads(two_conditions, 1, between="classifier_budget")
    assert found.lead.tolist() == pytest.approx((100 * (means[1] - means[3])).tolist())
    assert (found.low <= found.low_uncorrected).all() and (found.low_uncorrected <= found.lead).all()
