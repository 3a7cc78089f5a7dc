import json

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

from afa_lib import RSFL, BoundedActiveClassifier, BudgetedLearner
from afa_lib.kapoor import SFL, BiasedRobin, Greedy, TooLargeError, conditional_entropy, depth1_loss

POLICIES = ["round_robin", "biased_robin", "greedy", "sfl", "rsfl", "recommended"]

COSTS = {"colour": 0.1, "size": 0.3, "word": 0.2, "free": 0, "dear": 9}


def least_known(state):
    return min(state.probes, key=state.posterior.observations)


def table(seed=0, rows=60):
    rng = np.random.default_rng(seed)
    y = np.resize(["ill", "well", "well"], rows)
    signal = (y == "ill") ^ (rng.random(rows) < 0.1)
    columns = {
        "colour": pd.Categorical(np.where(signal, "red", "blue"), ["red", "green", "blue"]),
        "size": rng.normal(2 * (y == "ill")),
        "word": rng.choice([f"u{seed}", f"v{seed}"], rows),
        "free": rng.random(rows) < 0.5,
        "dear": rng.normal(size=rows),
    }
    X = pd.DataFrame(columns, index=[f"r{i}" for i in range(rows)])
    X.iloc[::7, :3] = np.nan
    return X, y


def learner(policy, scale=1, **options):
    costs = {feature: cost * scale for feature, cost in COSTS.items()}
    settings = {"learning_budget": 6 * scale, "classifier_budget": 0.4 * scale, "random_state": 3} | options
    return BudgetedLearner(policy, costs=costs, **settings)


@pytest.mark.parametrize(
    "policy",
    [*POLICIES, RSFL(k=2, tau=0.1, own_loss=True), least_known],
    ids=lambda p: getattr(p, "__name__", str(p)),
)
def test_the_contract_that_every_policy_keeps(policy):
    X, y = table()
    fitted = learner(policy).fit(X, y)
    bought, cells = fitted.purchases_, ["row", "feature"]

    assert 5.7 < bought.cost.sum() <= 6 + 1e-9 and fitted.spent_ == pytest.approx(bought.cost.sum())
    assert fitted.classifier_.spend(X).max() <= 0.4 + 1e-9
    assert not bought.duplicated(cells).any()
    assert all(
        X.at[p.row, p.feature] == p.value and y[int(p.row[1:])] == p.label for p in bought.itertuples()
    )
    assert bought.feature[: len(X)].eq("free").all()

    # Neither the currency nor a cell that it never bought makes any difference.
    assert learner(policy, scale=100).fit(X, y).purchases_[cells].equals(bought[cells])
    scrambled = table(seed=1)[0]
    for purchase in bought.itertuples():
        scrambled.at[purchase.row, purchase.feature] = purchase.value
    again = learner(policy).fit(scrambled, y)
    assert again.purchases_.equals(bought)
    assert (again.predict_proba(X) == fitted.predict_proba(X)).all()


@pytest.mark.parametrize("policy", [*POLICIES, least_known], ids=lambda p: getattr(p, "__name__", str(p)))
def test_saving_and_resuming_at_every_step_changes_nothing(policy, tmp_path):
    domains = {"colour": ["red", "blue"], "size": "numeric", "word": "nominal", "free": 2, "dear": [0.5]}
    results = []
    for resume in (False, True):
        rng = np.random.default_rng(0)
        current = learner(policy, domains=domains, learning_budget=2.5).start({"ill": 3, "well": 5})
        while (probe := current.ask()) is not None:
            if resume:
                current.save(tmp_path / "state.json")
                current = BudgetedLearner.load(
                    tmp_path / "state.json", policy=policy if callable(policy) else None
                )
            choices = {
                "colour": ["red", "blue", None],
                "size": [0.5, 1.5, 7.0],
                "word": "abc",
                "free": [0, 1],
            }
            current.tell(choices[probe.feature][rng.integers(len(choices[probe.feature]))])
        results.append((current.purchases_.to_dict(), current.classifier_.to_json()))
    assert results[0] == results[1]


def test_ask_and_tell_lose_nothing_to_a_mistake():
    asking = BudgetedLearner(learning_budget=2, domains={"a": ["u", "v"]})
    with pytest.raises(ValueError, match="start"):
        asking.ask()
    with pytest.raises(ValueError, match="ask"):
        asking.start([2, 4, 9]).tell("u")
    probe = asking.ask()
    with pytest.raises(ValueError, match="'w' is not a value of 'a'"):
        asking.tell("w")
    assert (asking.ask(), asking.spent_) == (probe, 0)
    assert asking.tell(None).spent_ == 0 and asking.ask() != probe
    assert asking.tell("v").posterior_.alpha.sum() == 7


def test_start_takes_the_known_cells_free_and_asks_only_for_blanks():
    X, y = table()
    asking, asked = learner("round_robin", learning_budget=1000).start(y, X), []
    assert (len(asking.purchases_), asking.spent_) == (X.notna().sum().sum(), 0)
    while (probe := asking.ask()) is not None:
        asked.append(probe.feature)
        asking.tell(X[probe.feature].dropna().iloc[0])
    assert pd.Series(asked).value_counts().to_dict() == {"colour": 9, "size": 9, "word": 9}


def test_with_money_for_everything_it_learns_what_all_data_does():
    X, y = table()
    options = {"domains": {"size": [0, 1], "dear": {"cuts": [0]}}}
    everything = BoundedActiveClassifier(2, calibrate=False, **options).fit(X, y)
    fitted = BudgetedLearner("biased_robin", learning_budget=np.inf, classifier_budget=2, **options).fit(X, y)
    assert (fitted.posterior_.alpha == everything.posterior_.alpha).all()
    assert BudgetedLearner.from_json(fitted.to_json()).ask().feature in ("colour", "size", "word")


def test_too_large_a_classifier_is_refused_before_anything_is_bought():
    with pytest.raises(TooLargeError, match="lookahead"):
        BudgetedLearner(classifier_budget=20, domains=dict.fromkeys(range(50), 3)).start([0, 1])


def test_grid_search_over_policies():
    X, y = table()
    search = GridSearchCV(learner("rsfl"), {"policy": ["round_robin", RSFL(k=2)]}, cv=2, error_score="raise")
    assert search.fit(X, y).best_score_ > 0.75


def test_a_policys_settings_are_nested_parameters():
    X, y = table()
    original = learner(given := RSFL(k=2))
    assert clone(original).set_params(policy__depth=1).policy == RSFL(k=2, depth=1) and given.depth is None
    assert original.get_params()["policy__k"] == 2 and "policy__k" not in original.get_params(deep=False)
    assert original.set_params(policy="sfl", policy__ties="first").policy == SFL(ties="first")
    search = GridSearchCV(learner("rsfl"), {"policy__k": [1, 4]}, cv=2, error_score="raise").fit(X, y)
    assert search.best_estimator_.policy == RSFL(k=search.best_params_["policy__k"])
    for policy in ("greedy", least_known):
        with pytest.raises(ValueError, match="no setting 'depth'"):
            learner(policy).set_params(policy__depth=3)


def test_every_fit_begins_from_the_policy_as_it_was_given():
    class InTurn:
        turn = 0

        def __call__(self, state):
            self.turn += 1
            return state.probes[self.turn % len(state.probes)]

    fitted = learner(policy := InTurn(), learning_budget=1)
    assert fitted.fit(*table()).purchases_.equals(fitted.fit(*table()).purchases_) and policy.turn == 0


def test_a_built_in_loss_is_saved_and_a_users_must_be_given_again():
    def saved(policy):
        return learner(policy, learning_budget=0.5).fit(*table()).to_json()

    for policy in (
        SFL(loss=conditional_entropy),
        Greedy(loss=conditional_entropy),
        BiasedRobin(loss=depth1_loss),
    ):
        assert BudgetedLearner.from_json(saved(policy)).policy == policy
    text = saved(own := Greedy(loss=lambda posterior: posterior.flat.sum()))
    with pytest.raises(ValueError, match="pass it as policy="):
        BudgetedLearner.from_json(text)
    assert BudgetedLearner.from_json(text, policy=own).to_json() == text
    earlier = json.loads(text) | {
        "policy": {"name": "greedy", "depth": 0, "ties": "first", "own_loss": False}
    }
    assert BudgetedLearner.from_json(json.dumps(earlier)).policy == Greedy(ties="first")


def test_the_first_value_says_whether_a_blank_column_is_numeric():
    for first, cuts in [("red", None), (2.5, (2.5,))]:
        asking = BudgetedLearner().start([0, 1], pd.DataFrame({"a": [np.nan, np.nan]}))
        asking.ask()
        assert asking.tell(first).posterior_.domains["a"].cuts == cuts


def test_a_saved_study_is_replaced_only_by_one_that_goes_on_from_it(tmp_path):
    def study(*values):
        current = BudgetedLearner("round_robin", domains={"size": "numeric"}, random_state=0)
        current.start({"ill": 3, "well": 3})
        for value in values:
            current.ask()
            current.tell(value)
        return current

    for values in ([1.5], [1.5], [1.5, 2.5]):
        study(*values).save(path := tmp_path / "study.json")
    for values in ([], [1.5], [7.0, 8.0, 9.0]):
        with pytest.raises(FileExistsError, match="overwrite=True"):
            study(*values).save(path)
    assert BudgetedLearner.load(path).purchases_.value.tolist() == [1.5, 2.5]
    study().save(path, overwrite=True)
    assert BudgetedLearner.load(path).purchases_.empty
