"""The list, the forecast and the stated error all serve the job's own classifier."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from afa_lib import BoundedActiveClassifier, Dataset, PartialDataClassifier, load_dataset
from afa_lib.beyond.own_table.assessment import assessed
from afa_lib.beyond.own_table.forecasting import forecast_in_words, forecast_up_to
from afa_lib.beyond.own_table.job import Job, load_classifier

BOTH = pytest.mark.parametrize("case_budget", [None, 2])


def patients(lifts, known=1.0, rows=300, share=0.5, costs=1.0, **more):
    """Each test is ``lift`` standard deviations higher in the ill."""
    rng, ill = np.random.default_rng(0), np.arange(rows) < share * rows
    X = pd.DataFrame({name: rng.normal(lift * ill) for name, lift in lifts.items()})
    y = pd.Series(np.where(ill, "ill", "well"))
    return Dataset(X.where(rng.random(X.shape) < known), y, pd.Series(costs, X.columns), **more)


def penalties(miss):
    return pd.DataFrame({"well": {"well": 0, "ill": 1}, "ill": {"well": miss, "ill": 0}})


def test_the_money_goes_to_the_tests_that_a_case_will_have():
    data = patients({"good": 2, "weak": 0.7, "also weak": 0.7, "dear": 3}, 0.15, costs=[1, 1, 1, 2.0])
    anything, bounded = (Job(data, budget).cells(budget=100).feature.value_counts() for budget in (None, 1))
    assert anything["dear"] > 5 and "dear" not in bounded and bounded["good"] > 1.3 * anything["good"]
    assert Job(data, 0.5).cells().empty
    assert "within the case budget" in forecast_in_words(forecast_up_to(Job(data, 0.5), 9), Job(data, 0.5))


@BOTH
def test_a_class_that_is_costly_to_miss_gets_more_of_the_list(case_budget):
    data = patients({"a": 1, "b": 1}, 0.1)
    lists = (Job(replace(data, loss_matrix=m), case_budget).cells(n=80) for m in (None, penalties(10)))
    even, cautious = ((data.y[picks.row] == "ill").mean() for picks in lists)
    assert cautious > even + 0.15


@pytest.mark.parametrize("policy", ["recommended", "random", "cheapest_first"])
@pytest.mark.parametrize("budget", [0, 10, 11, 100, 10_000])
def test_a_row_pays_a_shared_fee_once_and_the_budget_holds(policy, budget):
    fees = {("a", "b", "c"): 10}
    data = patients(dict.fromkeys("abcd", 1), 0.2, rows=40, costs=[11, 10, 12, 3.0], shared_costs=fees)
    picks = Job(data).cells(budget=budget, policy=policy)
    drawn = picks[picks.feature != "d"]
    bill = data.costs[picks.feature].sum() - 10 * (len(drawn) - drawn.row.nunique())
    assert picks.cost.sum() == bill <= budget and not picks.duplicated(["row", "feature"]).any()
    assert (
        len(picks) == data.X.isna().sum().sum()
        if budget == 10_000
        else policy != "recommended" or bill > budget - 3
    )


def test_tests_that_share_a_fee_are_bought_together():
    data = patients(dict.fromkeys("abcd", 1), 0.1, costs=[11, 11, 11, 6.0])
    apart, shared = (
        Job(replace(data, shared_costs=s)).cells(budget=300) for s in (None, {("a", "b", "c"): 10})
    )
    drawn = shared[shared.feature != "d"]
    assert len(drawn) > 2.5 * drawn.row.nunique() and len(shared) > 1.5 * len(apart)
    job = Job(replace(data, shared_costs={("a", "b", "c"): 10}))
    assert forecast_up_to(job, 300).gain.iloc[-1] > forecast_up_to(Job(data), 300).gain.iloc[-1]
    assert forecast_up_to(job, 1e9).spend.iloc[-1] == job.cells().cost.sum()


@BOTH
def test_the_forecast_is_in_the_unit_of_the_penalties(case_budget):
    data = patients({"a": 1, "b": 1}, 0.05)
    jobs = [Job(replace(data, loss_matrix=penalties(4) * unit), case_budget) for unit in (1, 64)]
    small, large = (forecast_up_to(job, 100) for job in jobs)
    assert small.gain.iloc[-1] > 0 and np.allclose(small.iloc[:, 1:] * 64, large.iloc[:, 1:])
    assert "mean penalty" in forecast_in_words(small, jobs[0])


def test_the_forecast_says_that_it_speaks_of_accuracy_alone():
    solved = patients({"a": 1, "b": 1}, 0.3)
    job = Job(replace(solved, X=solved.X.assign(b=solved.y)))
    words = forecast_in_words(forecast_up_to(job, 500), job)
    assert "about 0.0 points" in words and "accuracy alone" in words and "worth" not in words


@BOTH
@pytest.mark.parametrize("well_tested", [0, 0.1])
def test_blanks_that_tell_the_class_do_not_lower_the_stated_error(case_budget, well_tested):
    data = patients({"a": 0, "b": 0}, rows=400, share=0.45)
    data.X.loc[(data.y == "well") & (np.random.default_rng(1).random(400) >= well_tested)] = np.nan
    found = assessed(Job(data, case_budget))
    assert found.low < 0.45 and found.high > 0.5 and found.error > 0.35
    assert "often blank: of each, the class well has" in str(found)


@BOTH
def test_the_stated_error_is_that_of_cases_whose_tests_are_done(case_budget):
    found = assessed(Job(patients({"a": 4, "b": 0}, 0.3, rows=500), case_budget))
    assert (
        found.low < 0.023 < found.high and found.error < 0.08
    )  # Φ(-2); the blank rows alone would err on 35%
    assert found.confusion.sum(axis=1).tolist() == [250, 250] and found.majority_error == 0.5
    assert found.recall.mean() == pytest.approx(1 - found.error) and 1 <= found.mean_spend <= 2


@BOTH
def test_blanking_overlapping_tests_does_not_lower_the_stated_error(case_budget):
    rng, ill, errors = np.random.default_rng(0), np.arange(600) < 300, []
    for _ in range(
        3
    ):  # six copies of one marker can do no better than Φ(-1), and independent ones far better
        X = pd.DataFrame(rng.normal(2 * ill)[:, None] + rng.normal(0, 0.05, (600, 6)))
        data = Dataset(X.where(rng.random(X.shape) < 0.35), pd.Series(ill), pd.Series(1.0, X.columns))
        errors.append(assessed(Job(data, case_budget and 4)).error)
    assert np.mean(errors) == pytest.approx(0.159, abs=0.03)


def test_the_interval_holds_the_error_of_a_table_with_few_values():
    held = []
    for seed in range(12):
        rng, ill = np.random.default_rng(seed), np.arange(2300) % 2 == 0
        X = pd.DataFrame(rng.normal(ill[:, None] * [1.5, 1, 0]))
        sparse = X[:300].where(rng.random((300, 3)) < 0.05)
        job = Job(Dataset(sparse, pd.Series(ill[:300]), pd.Series(1.0, X.columns)), case_budget=2)
        stated, model = assessed(job), job.model().fit(sparse, ill[:300])
        held.append(stated.low <= 1 - model.score(X[300:], ill[300:]) <= stated.high)
    assert sum(held) >= 11


def test_the_intervals_of_a_full_table_agree_with_a_hand_calculation():
    found = assessed(Job(patients({"a": 2}, rows=350), case_budget=1))
    trials, missed = 350 / 3.5, 1 - found.recall["ill"]
    ends = stats.beta.interval(0.95, found.error * trials + 0.5, (1 - found.error) * trials + 0.5)
    assert (found.low, found.high) == pytest.approx((ends[0] - 0.005, ends[1] + 0.005), abs=0.005)
    fewest, most = stats.beta.interval(0.95, missed * trials / 4 + 0.5, (1 - missed) * trials / 4 + 0.5)
    low, high = found.recall_interval.loc["ill"]
    assert (low, high) == pytest.approx((1 - most - 0.005, 1 - fewest + 0.005), abs=0.005)
    assert (
        f"{1 - missed:.0%}   {low:.0%} to {high:.0%}" in str(found) and str(found).count("95% interval") == 2
    )


def test_the_stated_spend_is_that_of_the_tree_of_all_the_rows():
    data = patients({"a": 1, "b": 0.9, "c": 0.8}, rows=60, costs=[1, 2, 3.0])
    job = Job(data, case_budget=4)
    assert assessed(job).mean_spend == pytest.approx(job.model().fit(data.X, data.y).spend(data.X).mean())


def test_the_mean_penalty_and_spend_agree_with_a_hand_calculation():
    data = patients({"a": 0, "b": 0}, rows=100, share=0.2, costs=5.0, shared_costs={("a", "b"): 4})
    found = assessed(Job(replace(data, loss_matrix=penalties(1000))))
    assert found.recall.tolist() == [1, 0] and found.mean_spend == 6
    assert "Mean penalty: 0.8. The best answer without any test: 0.8." in str(found)


@BOTH
def test_many_classes_fit_on_a_screen_even_with_a_class_of_one_row(case_budget):
    data = load_dataset("audiology")
    data = replace(data, X=data.X.iloc[:, :4], costs=data.costs[:4], loss_matrix=1 - np.eye(24))
    assert len(str(assessed(Job(data, case_budget))).splitlines()) < 20


@pytest.mark.parametrize(
    ("case_budget", "kind"), [(None, PartialDataClassifier), (1, BoundedActiveClassifier)]
)
def test_either_classifier_loads(case_budget, kind, tmp_path):
    data = patients({"a": 2}, rows=20)
    Job(data, case_budget).model().fit(data.X, data.y).save(tmp_path / "model.json")
    assert type(load_classifier(tmp_path / "model.json")) is kind
