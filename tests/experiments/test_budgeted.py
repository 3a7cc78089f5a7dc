import dataclasses

import numpy as np
import pytest

from afa_lib import RSFL, SFL, BudgetedLearner, Dataset, MDLDiscretizer, compare_budgeted, load_dataset
from afa_lib.experiments.budgeted import paper_policy, spending
from afa_lib.experiments.folds import stratified_folds
from afa_lib.experiments.paper_settings import protocol_of, with_abstentions
from afa_lib.names import PROBE_POLICIES as POLICIES
from afa_lib.own_data.sources import dataset_from, load_pima_layout

ONCE = {"repeats": 1, "folds": 2, "cache": False}


def prepared(data):
    return dataclasses.replace(data, X=MDLDiscretizer().fit_transform(with_abstentions(data), data.y))


def hasty(state):
    return state.probes[int(state.remaining) % len(state.probes)]


@pytest.mark.parametrize("policy", [*POLICIES, hasty], ids=lambda p: getattr(p, "__name__", str(p)))
@pytest.mark.parametrize("free", [False, True])
def test_shared_prefixes_equal_a_separate_learner_for_each_budget(policy, free):
    data = prepared(load_dataset("heart"))
    if free:
        data = dataclasses.replace(data, costs=(data.costs / 10).where(data.costs.index != "sex", 0))
    budgets, limit = ([0.5, 3.3, 6], 0.7) if free else ([5, 33, 60], 7)
    results = compare_budgeted(data, [policy], budgets=budgets, classifier_budget=limit, **ONCE)
    chosen = paper_policy(policy, data, classifier_budget=limit) if isinstance(policy, str) else policy
    expected = []
    for fold in stratified_folds(data.y, repeats=1, folds=2, seed=0):
        for budget in budgets:
            options = {"learning_budget": budget, "classifier_budget": limit, "random_state": fold.seed}
            learner = BudgetedLearner(chosen, costs=data.costs, **options)
            learner.fit(data.X.iloc[fold.train], data.y.iloc[fold.train])
            expected.append(1 - learner.score(data.X.iloc[fold.test], data.y.iloc[fold.test]))
    assert results.value.tolist() == pytest.approx(expected)


@pytest.mark.parametrize("policy", ["round_robin", "biased_robin", "rsfl", "recommended", "least_seen"])
def test_cuts_from_bought_values_are_those_of_a_real_learner_which_no_unbought_cell_can_sway(policy):
    heart = load_dataset("heart")  # numbers, categories and blanks; here with text and a free number too
    data = Dataset(heart.X.astype({"cp": object}), heart.y, heart.costs.where(heart.costs.index != "age", 0))
    results = compare_budgeted(data, [policy], budgets=[20, 70], classifier_budget=3, **ONCE)
    rng, expected = np.random.default_rng(0), []
    for fold in stratified_folds(data.y, repeats=1, folds=2, seed=0):
        X, y = data.X.iloc[fold.train], data.y.iloc[fold.train]
        for budget in (20, 70):
            learner = BudgetedLearner(
                policy, learning_budget=budget, costs=data.costs, random_state=fold.seed
            )
            bought, scrambled = learner.fit(X, y).purchases_, X.copy()
            for feature in X:
                hidden = X[feature].dropna().index.difference(bought.row[bought.feature == feature])
                scrambled.loc[hidden, feature] = rng.permutation(X.loc[hidden, feature].to_numpy(copy=True))
            assert not scrambled.equals(X) and learner.fit(scrambled, y).purchases_.equals(bought)
            expected.append(1 - learner.score(data.X.iloc[fold.test], data.y.iloc[fold.test]))
    assert results.value.tolist() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("options", "sizes"), [({}, [2] * 9), ({"discretise": "whole"}, [3, 1, 2, 2, 1, 2, 3, 1, 1])]
)
def test_what_the_domain_sizes_give_away_before_any_purchase(options, sizes):
    seen = []

    def spy(state):
        seen.append(state.posterior.sizes.tolist())
        return state.probes[0]

    compare_budgeted(load_dataset("glass2"), [spy], budgets=[1], **options, **ONCE)
    assert seen == [sizes] * 2


def test_the_papers_settings_go_with_its_set_whatever_its_prices_or_name():
    heart, equal = load_dataset("heart"), dataset_from("heart", prices="equal")
    assert equal.costs.eq(1).all() and protocol_of(equal) == protocol_of(heart)
    for data in (heart, equal, dataclasses.replace(heart, name="mine")):
        assert paper_policy("rsfl", data) == RSFL(depth=25, k=14, ties="first")
    assert paper_policy("rsfl", Dataset(heart.X, heart.y, heart.costs, "heart")) == RSFL()
    with pytest.warns(UserWarning, match="set classifier_budget"):
        compare_budgeted(dataclasses.replace(heart, costs=100 * heart.costs), "all_data", **ONCE)
    assert prepared(load_dataset("vote")).X.nunique().eq(3).all()


def test_a_users_own_vote_is_treated_like_any_other_table():
    vote = load_dataset("vote")
    X = vote.X.apply(lambda column: column.cat.rename_categories({"n": "no", "y": "yes"}))
    sets = [Dataset(X, vote.y, vote.costs, name) for name in ("vote", "mine")]
    errors = compare_budgeted(sets, "all_data", **ONCE).groupby("dataset").value.mean()
    assert errors["vote"] == errors["mine"] < 0.1


def test_one_label_means_one_setting():
    iris, options = load_dataset("iris"), {"budgets": [12], **ONCE}
    results = compare_budgeted(iris, [SFL(), SFL(ties="random"), SFL(depth=25)], **options)
    assert list(results.policy.unique()) == ["sfl", "SFL(ties='random')", "SFL(depth=25)"]
    for label, ties in [("sfl", None), ("SFL(ties='random')", "random"), ("SFL(depth=25)", None)]:
        named = compare_budgeted(iris, ["sfl"], ties=ties, **options)
        assert named.value.tolist() == results.value[results.policy == label].tolist()


def test_the_control_spreads_its_money_evenly_over_the_features_that_vary():
    results = compare_budgeted(
        load_dataset("glass2"), "least_seen", budgets=[20], discretise="whole", shares=True, **ONCE
    )
    assert spending(results).share.tolist() == pytest.approx([0.2, 0, 0.2, 0.2, 0, 0.2, 0.2, 0, 0])


def test_a_policy_with_a_memory_starts_each_fold_and_budget_afresh():
    class Cycle:
        calls = -1

        def __call__(self, state):
            self.calls += 1
            return state.probes[self.calls % 5]

    def forgetful(state):
        return state.probes[len(state.history) % 5]

    results = compare_budgeted(load_dataset("iris"), [Cycle(), forgetful], budgets=[3, 7], **ONCE)
    assert (
        results.value[results.policy == "Cycle"].tolist() == results.value[results.policy != "Cycle"].tolist()
    )


def test_another_set_gives_the_same_errors_in_any_currency():
    iris = load_dataset("iris")
    mine = [Dataset(iris.X, iris.y, iris.costs * [1, 2, 3, 4] * rate) for rate in (0.1, 10)]
    cheap, dear = (compare_budgeted(data, ["rsfl", "all_data"], **ONCE) for data in mine)
    assert cheap.value.equals(dear.value) and np.allclose(cheap.spend * 100, dear.spend)


def test_shares_and_shuffled_columns():
    def first(state):
        return state.probes[0]

    options = {"budgets": [8], "repeats": 6, "folds": 2, "shares": True, "cache": False}
    shares = spending(compare_budgeted(load_dataset("iris"), ["round_robin", first], **options))
    assert shares.share.tolist() == [0.25] * 4 + [1, 0, 0, 0]
    shuffled = spending(compare_budgeted(load_dataset("iris"), [first], shuffle_columns=True, **options))
    assert shuffled.share.max() < 1 and shuffled.top_two.eq(1).all()


def test_cutting_on_all_rows_flatters_all_data_on_glass():
    glass, options = load_dataset("glass2"), {"repeats": 2, "cache": False}
    whole, honest = (
        compare_budgeted(glass, "all_data", discretise=d, **options) for d in ("whole", "per_fold")
    )
    assert whole.value.mean() < honest.value.mean()


@pytest.mark.parametrize(
    ("policies", "options", "message"),
    [
        (["rsfl", "rsfl"], {}, "label"),
        (["rsf"], {}, "one of"),
        (["rsfl"], {"ties": "middle"}, "ties"),
        (["rsfl"], {"budgets": [-1]}, "budget"),
    ],
)
def test_bad_requests_name_their_cause(policies, options, message):
    with pytest.raises(ValueError, match=message):
        compare_budgeted(load_dataset("iris"), policies, **options)


def test_made_up_rows_in_the_pima_layout_get_figure_3s_protocol(tmp_path):
    rows = np.random.default_rng(0).integers(100, size=(60, 9))
    rows[:, -1] = rows[:, 1] > 50
    np.savetxt(tmp_path / "made_up.csv", rows, fmt="%d", delimiter=",")
    data = load_pima_layout(tmp_path / "made_up.csv")
    results = compare_budgeted(data, ["rsfl"], **ONCE)
    assert (protocol_of(data).classifier_budget, results.spend.max()) == (5, 500)
    assert results.value[results.spend == 500].eq(0).all()


def test_a_users_table_may_have_its_own_index_blank_labels_and_a_blank_column():
    iris = load_dataset("iris")
    X = iris.X.assign(later=np.nan).set_axis([f"plant {i}" for i in range(150)])
    y = iris.y.where(iris.y.index % 10 > 0).set_axis(X.index)
    mine = Dataset(X, y, iris.costs.reindex(X.columns, fill_value=1))
    results = compare_budgeted(mine, ["recommended", "all_data"], **ONCE)
    assert results.value[results.spend == 200].max() < 0.2


def test_the_first_folds_are_those_of_the_whole_run():
    iris, options = load_dataset("iris"), {"budgets": [6], "repeats": 2, "folds": 3}
    whole, two, four = (compare_budgeted(iris, ["rsfl"], first_folds=n, **options) for n in (None, 2, 4))
    assert four.equals(whole[:4]) and two.equals(whole[:2].assign(folds_per_run=3))
