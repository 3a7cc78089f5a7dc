from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from afa_lib import Dataset, benchmark, load_dataset, summarise
from afa_lib.beyond.benchmark.field import BASELINES, SPENDS, sparse_start, tables_bought
from afa_lib.beyond.methods.partial_data import NaiveBayes
from afa_lib.beyond.methods.value_of_information import Recommended
from afa_lib.datasets.bundled import SPLITS
from afa_lib.experiments.acquisition import source_table
from afa_lib.experiments.folds import stratified_folds
from afa_lib.melville.learners import Learner

ONCE = {"settings": ["equal"], "runs": 1, "cache": False}


@pytest.fixture(scope="module")
def hepatitis():
    source = source_table(load_dataset("hepatitis"))  # nominal and numeric, with blanks and unequal prices
    return source, stratified_folds(source.labels, repeats=1, folds=4, seed=0)[0]


@pytest.mark.parametrize("name", [*BASELINES, "recommended"])
def test_a_policy_keeps_to_the_budget_and_sees_no_unbought_or_test_cell(hepatitis, name):
    source, fold = hepatitis
    policy, classifier = (BASELINES[name], None) if name in BASELINES else (Recommended(), NaiveBayes())

    def bought(source):
        return tables_bought(source, fold, policy, Learner(classifier, sparse_start(source, fold)))

    tables, start = bought(source), sparse_start(source, fold)
    for share, codes in zip(SPENDS, tables, strict=True):
        left = share * start.prices[start.available].sum() - start.prices[~np.isnan(codes)].sum()
        assert -1e-9 <= left < start.prices.max()
    scrambled = np.where(source.available, 0.0, np.nan)
    scrambled[fold.train] = np.where(np.isnan(tables[-1]), scrambled[fold.train], tables[-1])
    np.testing.assert_array_equal(bought(replace(source, codes=scrambled)), tables)


def test_the_start_is_one_cell_in_a_hundred_and_biased_only_when_asked():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(2000, 20)))
    source = source_table(Dataset(X, pd.Series(np.arange(2000) % 2), None))
    fold = stratified_folds(source.labels, repeats=1, folds=4, seed=0)[0]
    for biased, high in [(False, 0.5), (True, 0.9)]:
        codes = sparse_start(source, fold, biased).codes
        assert np.isfinite(codes).sum() == 300 and (codes > 0).sum() / 300 == pytest.approx(high, abs=0.07)


def test_the_frame_crosses_policies_with_learners_and_is_repeatable():
    def last_column(state):
        return state.features

    options = {"datasets": ["iris"], "learners": ["naive_bayes", "c45"]} | ONCE
    results = benchmark(["exp3", last_column], **options)
    assert results.groupby(["policy", "learner", "spend", "metric"]).size().tolist() == [1] * 32
    assert (
        results.query("metric == 'accuracy' and spend == 0.2 and learner == 'naive_bayes'").value.min() > 0.8
    )
    assert len(summarise(results)) == 32, "the statistics keep the learners apart"
    pd.testing.assert_frame_equal(results, benchmark(["exp3", last_column], **options))


def test_a_users_policy_gets_each_learner_as_its_model(capsys):
    def watching(state):
        print(type(state.model).__name__)
        return state.prices

    benchmark(watching, datasets="iris", learners=["c45", "naive_bayes"], **ONCE)
    assert set(capsys.readouterr().out.split()) == {"C45Classifier", "NaiveBayes"}


def test_settings_take_their_folds_and_only_priced_sets_take_real_prices(trials_of):
    trials = trials_of(benchmark, "random", datasets=["iris", "hepatitis"])
    frame = pd.DataFrame(trial.labels | {"fold": trial.arguments[1].fold} for trial in trials)
    folds = frame.groupby(["dataset", "setting"]).fold.agg(set)
    assert folds["iris"].to_dict() == {"equal": {0, 1}, "unequal": {2, 3}, "not_at_random": {0}}
    assert folds["hepatitis", "real"] == {0}


def test_the_test_sets_are_run_only_when_asked_for(trials_of):
    trials = trials_of(benchmark, "random", settings="equal", runs=1)
    assert [trial.labels["dataset"] for trial in trials] == list(SPLITS["dev"])


def test_a_policy_that_is_too_slow_for_a_set_is_marked():
    assert benchmark("sampled_eu", datasets=["splice"], **ONCE).value.isna().all()


@pytest.mark.parametrize(
    "options, message",
    [
        ({"split": "train"}, "dev, test"),
        ({"learners": ["svm"]}, "unknown learner"),
        ({"settings": ["real"], "datasets": ["iris"]}, "none of these sets"),
        ({"policies": ["random", "random"]}, "same name"),
        ({"runs": 0}, "runs"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        benchmark(**options)
