import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from afa_lib import C45Classifier, FeatureAcquirer, SampledEU, expected_utilities, load_dataset
from afa_lib.names import CELL_POLICIES as POLICIES

HEART = load_dataset("heart")
WHOLE, Y = HEART.X[:120].rename(index="p{}".format), HEART.y[:120].to_numpy()
X = WHOLE.mask(np.random.default_rng(0).random(WHOLE.shape) < 0.6)


def oracle(row, feature):
    return WHOLE.at[row, feature]


def cells(frame):
    return list(zip(frame.row, frame.feature, strict=True))


@pytest.mark.parametrize("policy", POLICIES)
def test_the_contract_of_every_policy(policy):
    costs, labels = HEART.costs / 10, Y.astype(object)
    labels[:20] = None
    available = pd.DataFrame(True, X.index, X.columns).assign(thal=False)

    def ask(scale):
        acquirer = FeatureAcquirer(policy, costs=costs * scale, random_state=3)
        return acquirer.ask(X, labels, n=12, budget=1.7 * scale, available=available)

    picks = ask(1)
    assert list(picks.columns) == ["row", "feature", "cost", "score", "tie_break"]
    assert 0 < len(set(cells(picks))) == len(picks) <= 12
    assert picks.cost.sum() <= 1.7 + 1e-12
    assert picks.cost.tolist() == costs[picks.feature].tolist()
    assert all(pd.isna(X.at[cell]) for cell in cells(picks))
    assert "thal" not in set(picks.feature) and not set(picks.row) & set(X.index[:20])
    assert cells(ask(1)) == cells(ask(100)) == cells(picks)


@pytest.mark.parametrize("policy", POLICIES)
def test_every_policy_starts_from_a_blank_table_and_finishes_it(policy):
    blank = pd.DataFrame(np.nan, X.index[:15], ["age", "cp", "sex"])
    done = FeatureAcquirer(policy, random_state=0).acquire(blank, Y[:15], oracle)
    assert done.X_.astype(object).equals(WHOLE.loc[blank.index, blank.columns].astype(object))
    assert blank.isna().all().all()


def test_exhaustive_eu_takes_the_highest_scores_and_flags_ties():
    few, y = X[:40], Y[:40]
    everything = [(X.index[i], X.columns[j]) for i, j in np.argwhere(few.isna().to_numpy())]
    picks = FeatureAcquirer("expected_utility", random_state=0).ask(few, y, n=len(everything))
    np.testing.assert_allclose(picks.score, np.sort(expected_utilities(few, y, everything))[::-1])
    assert picks.tie_break.tolist() == (picks.score == 0).tolist()
    assert 0 < picks.tie_break.sum() < len(picks)


def test_sampled_eu_scores_alpha_times_the_batch():
    scored = []

    def counting(state):
        scores = SampledEU(alpha=3)(state)
        scored.append(np.isfinite(scores).sum())
        return scores

    FeatureAcquirer(counting).ask(X, Y, n=7)
    assert scored == [21]


def test_a_plain_function_sees_only_what_is_known():
    def dearest_first(state):
        assert state.X.isna().equals(X.isna())
        assert len(state.model.predict(state.X)) == len(state.y)
        return state.candidates.cost

    assert set(FeatureAcquirer(dearest_first, costs=HEART.costs).ask(X, Y).cost) == {7}


def test_free_cells_then_blank_columns_come_first():
    table = X.assign(chol=np.nan, age=WHOLE.age.mask(np.arange(120) < 2))
    picks = FeatureAcquirer(costs=HEART.costs.to_dict() | {"age": 0}).ask(table, Y, n=9)
    assert picks.feature[:7].tolist() == ["age"] * 2 + ["chol"] * 5
    assert picks.tie_break[:7].tolist() == [False] * 2 + [True] * 5


def test_a_price_for_each_cell_goes_by_label():
    prices = pd.DataFrame(5.0, X.index, X.columns).where(X.isna())
    row = X.index[X.chol.isna()][3]
    prices.loc[row, "chol"] = 1
    assert cells(FeatureAcquirer(costs=prices.iloc[::-1, ::-1]).ask(X, Y, budget=4)) == [(row, "chol")]


def test_exhaustive_eu_refuses_a_large_table():
    rng = np.random.default_rng(0)
    large = pd.DataFrame(rng.choice([0, 1, np.nan], (10_000, 50)))
    with pytest.raises(ValueError, match="over the limit .* recommended"):
        FeatureAcquirer("expected_utility").ask(large, rng.integers(2, size=10_000))


def test_labels_in_another_order_are_refused_but_an_array_goes_by_position():
    y = pd.Series(Y, np.arange(120)[::-1])
    with pytest.raises(ValueError, match="different orders"):
        FeatureAcquirer().ask(X.reset_index(drop=True), y)
    ages = WHOLE[["age"]].to_numpy()
    done = FeatureAcquirer().acquire(ages, y, oracle)
    np.testing.assert_array_equal(
        done.model_.predict_proba(ages), C45Classifier().fit(ages, Y).predict_proba(ages)
    )


def test_tenths_add_up():
    assert len(FeatureAcquirer("random", costs=0.1).ask(X, Y, budget=0.3)) == 3
    assert FeatureAcquirer(costs=0.1).ask(X, Y, budget=0.05).empty


@pytest.mark.parametrize(
    ("rule", "bought"),
    [({"count": 13}, 13), ({"budget": 25}, 12), ({"stop": lambda so_far: len(so_far.purchases_) > 6}, 10)],
)
def test_stopping(rule, bought):
    done = FeatureAcquirer(costs=2, random_state=0).acquire(X, Y, oracle, batch_size=5, **rule)
    assert len(done.purchases_) == bought == done.X_.count().sum() - X.count().sum()
    assert done.purchases_.value.tolist() == [oracle(*cell) for cell in cells(done.purchases_)]


def test_an_oracle_that_fails_loses_nothing():
    answers = iter([None, *[True] * 3])

    def failing(row, feature):
        return next(answers) and oracle(row, feature)

    acquirer = FeatureAcquirer("random", random_state=0)
    with pytest.raises(StopIteration):
        acquirer.acquire(X, Y, failing)
    assert len(acquirer.purchases_) == 3 == acquirer.X_.count().sum() - X.count().sum()


@pytest.mark.parametrize(
    ("options", "asked", "message"),
    [
        ({"policy": "best"}, {}, "use one of random"),
        ({"policy": lambda state: [1]}, {}, "one score for each"),
        ({"costs": {"age": 1}}, {}, "no price for"),
        ({"costs": -1}, {}, "at least 0"),
        ({}, {"budget": -1}, "budget must"),
        ({}, {"n": 2.5}, "whole number"),
        ({}, {"available": [True]}, "shape"),
    ],
)
def test_bad_input_is_named(options, asked, message):
    with pytest.raises(ValueError, match=message):
        FeatureAcquirer(**options).ask(X, Y, **asked)


REORDERED = {
    "sorted": lambda cells: -cells.sort_values("cost", ascending=False).cost,
    "grouped": lambda cells: cells.groupby("feature").cost.apply(lambda costs: -costs),
    "by row and feature": lambda cells: -cells.set_index(["row", "feature"]).cost.sort_values(),
    "looked up by row": lambda cells: -cells.set_index("row").cost,
}
# One blank a row, so that the rows' labels could be taken for the candidates'.
DIAGONAL = pd.DataFrame(np.where(np.eye(4), np.nan, np.arange(4.0)), [2, 0, 3, 1], list("dcba"))


@pytest.mark.parametrize("how", REORDERED)
def test_a_series_of_scores_is_matched_by_its_labels(how):
    acquirer = FeatureAcquirer(lambda state: REORDERED[how](state.candidates), costs=[2, 4, 1, 3])
    assert acquirer.ask(DIAGONAL, [0, 1, 0, 1], n=4).cost.tolist() == [1, 2, 3, 4]


def test_scores_that_cannot_be_matched_are_refused_and_scores_that_say_nothing_give_a_warning():
    with pytest.raises(ValueError, match="another order"):
        FeatureAcquirer(lambda state: state.candidates.set_index("feature").cost.sort_index()).ask(
            DIAGONAL, [0, 1, 0, 1]
        )
    with pytest.warns(UserWarning, match="every cell NaN"):
        FeatureAcquirer(lambda state: state.candidates.cost * np.nan).ask(DIAGONAL, [0, 1, 0, 1])


def test_a_learner_that_refuses_a_blank_column_still_buys_it():
    table = X[["age", "chol"]].assign(scan=np.nan)
    learner = HistGradientBoostingClassifier(max_iter=2)
    acquirer = FeatureAcquirer("random", learner=learner, random_state=0)
    acquirer.acquire(table, Y, lambda row, feature: 1.5, batch_size=2, count=2)
    assert list(acquirer.purchases_.feature) == ["scan", "scan"]


@pytest.mark.parametrize("dtype", [object, "string", "category", "int64", "bool", "boolean"])
def test_a_pipeline_finds_its_columns_by_the_users_types(dtype):
    tell_tale = pd.Series(Y, X.index).eq("present")
    column = (tell_tale.astype(str) if dtype in (object, "string") else tell_tale).astype(dtype)
    by_type = make_column_transformer((OneHotEncoder(), make_column_selector(dtype_include=dtype)))
    acquirer = FeatureAcquirer("random", learner=make_pipeline(by_type, LogisticRegression()))
    acquirer.acquire(X[["chol"]].assign(sign=column), Y, oracle, count=1)
    assert acquirer.model_.score(acquirer.X_, Y) == 1


def test_a_category_with_no_rows_is_no_class():
    y = pd.Categorical(Y, ["absent", "moved away", "present"])
    assert C45Classifier().fit(X, y).classes_.tolist() == ["absent", "present"]


def test_a_pipeline_that_imputes_only_the_column_with_blanks_is_used_as_it_stands():
    rng = np.random.default_rng(0)
    full, y = pd.DataFrame(rng.normal(size=(20, 2)), columns=["marker", "weight"]), np.arange(20) % 2
    columns = make_column_transformer((SimpleImputer(), ["marker"]), ("passthrough", ["weight"]))
    learner = make_pipeline(columns, LogisticRegression())
    X = full.assign(marker=full.marker.mask(full.index < 2))
    acquirer = FeatureAcquirer(learner=learner).acquire(X, y, lambda *cell: full.at[cell], batch_size=1)
    assert acquirer.model_.predict_proba(full) == pytest.approx(learner.fit(full, y).predict_proba(full))


def test_acquire_begins_from_the_policy_as_it_was_given():
    class InTurn:
        turn = 0

        def __call__(self, state):
            self.turn += 1
            return (state.features == self.turn).astype(float)

    acquirer = FeatureAcquirer(InTurn())
    for _ in range(2):
        bought = acquirer.acquire(X, Y, oracle, batch_size=1, count=2).purchases_
        assert bought.feature.tolist() == X.columns[1:3].tolist()


def test_a_named_policys_settings_are_nested_parameters():
    assert FeatureAcquirer().set_params(policy__alpha=3).policy == SampledEU(alpha=3)


def test_cheapest_first_finishes_a_column_before_the_next_of_its_price():
    table = pd.DataFrame(np.nan, range(4), ["dear", "first", "second"])
    picks = FeatureAcquirer("cheapest_first", costs=[2, 1, 1]).ask(table, [0, 1, 0, 1], n=9)
    assert picks.feature.tolist() == ["first"] * 4 + ["second"] * 4 + ["dear"]
