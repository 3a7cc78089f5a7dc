"""A model reads a new case as its training table was read, whatever the spelling, type or source."""

import json
import warnings
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

from afa_lib import (
    BoundedActiveClassifier,
    BudgetedLearner,
    C45Classifier,
    FeatureAcquirer,
    PartialDataClassifier,
    read_table,
)

pytestmark = pytest.mark.filterwarnings("error::afa_lib.datasets.cells.FileNote")
MODELS = {
    "c45": C45Classifier,
    "partial_data": lambda: PartialDataClassifier(n_estimators=2),
    "bounded": lambda: BoundedActiveClassifier(1),
    "learner": lambda: BudgetedLearner(
        "round_robin", learning_budget=60, classifier_budget=1, random_state=0
    ),
}
each_model = pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
ILL = np.arange(40) >= 20
FEVER = pd.DataFrame({"fever": np.where(ILL, "yes", "no")})


@pytest.fixture
def unseen_values():
    warnings.filterwarnings("ignore", "Training never saw")


@each_model
def test_spelling_does_not_change_the_class(model):
    cases = pd.DataFrame({"fever": ["Yes", "yes ", "NO", "\u00a0no"]})
    assert model().fit(FEVER, ILL).predict(cases).tolist() == [True, True, False, False]


@each_model
def test_an_unseen_value_gives_one_warning_that_names_it(model):
    fitted = model().fit(FEVER, ILL)
    with warnings.catch_warnings(record=True, action="always") as notes:
        fitted.predict(pd.DataFrame({"fever": ["perhaps", "perhaps", "yes", "!"]}))
    assert len(notes) == 1 and "'perhaps' in 'fever'" in str(notes[0].message)


@each_model
@pytest.mark.parametrize(
    ("values", "nudge"),
    [
        (pd.Series(map(Decimal, range(40))), Decimal("-0.1")),
        (pd.Series(pd.to_timedelta(range(40), "D")), pd.Timedelta("-1h")),
        (pd.Series(pd.date_range("2020-01-01", periods=40)), pd.Timedelta("-1h")),
    ],
    ids=["decimals", "durations", "dates"],
)
def test_decimals_durations_and_dates_are_ordered(model, values, nudge):
    assert model().fit(values.to_frame("x"), ILL).score((values + nudge).to_frame("x"), ILL) >= 0.95


@each_model
def test_polars_columns_go_by_name(model):
    X = pl.DataFrame({"up": np.arange(40.0), "down": -np.arange(40.0)})
    fitted = model().fit(X, ILL)
    assert fitted.score(pd.DataFrame(X.to_dict(as_series=False)), ILL) >= 0.95
    try:
        assert fitted.score(X.select("down", "up"), ILL) >= 0.95
    except ValueError as refusal:
        assert "order" in str(refusal)


@each_model
def test_a_column_that_was_wholly_blank_never_stops_a_prediction(model):
    fitted = model().fit(FEVER.assign(scan=np.nan), ILL)
    assert fitted.predict(pd.DataFrame({"fever": ["yes", "no"], "scan": ["dark", 3]})).tolist() == [
        True,
        False,
    ]


def test_a_test_that_cannot_be_had_is_free_and_brings_the_next():
    X = FEVER.assign(blood=np.where(np.arange(40) >= 24, "high", "low"))
    model = BoundedActiveClassifier(10, costs={"fever": 10, "blood": 6}).fit(X, ILL)
    decision = model.classify({"fever": "!", "blood": "high"}.get)
    assert (decision.label, decision.spend) == (True, 6)


def test_a_saved_classifier_keeps_the_tables_units_codes_and_decimal_mark(tmp_path):
    rows = "".join(f"{60 + i},5 kg;{'ill' if ill else 'well'}\n" for i, ill in enumerate(ILL))
    (tmp_path / "t.csv").write_text(f"weight;y\n{rows}-999;ill\n")
    data = read_table(tmp_path / "t.csv", "y", missing=-999)
    model = BoundedActiveClassifier.from_json(BoundedActiveClassifier(1).fit(data.X, data.y).to_json())
    (tmp_path / "new.csv").write_text("id;Weight\nA;95,250\nB;61 kg\nC;-999\n")
    cases = read_table(tmp_path / "new.csv", like=model)
    assert cases.X.weight.fillna(0).to_dict() == {"A": 95.25, "B": 61, "C": 0}
    assert model.progress(cases.X)[["label", "next_test"]].to_numpy().tolist() == [
        ["ill", None],
        ["well", None],
        [None, "weight"],
    ]
    assert model.decide({"weight": "95,5 kg"}).label == "ill"
    with pytest.raises(ValueError, match="is in kg"):
        model.decide({"weight": "200 lb"})


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.usefixtures("unseen_values")
def test_a_column_in_other_words_is_refused(name):
    fitted = MODELS[name]().fit(FEVER, ILL)
    for words in (["Y", "N"], ["Y", "N", "Y", "N", "yes", None], [0, 1]):
        with pytest.raises(ValueError, match="'fever' holds .* knows only 'no', 'yes'"):
            fitted.predict(pd.DataFrame({"fever": words}))
    assert len(fitted.predict(pd.DataFrame({"fever": ["perhaps", "slight", "yes", "no", "no"]}))) == 5


@each_model
@pytest.mark.usefixtures("unseen_values")
def test_a_column_whose_values_never_repeat_does_not_stop_a_cross_validation(model):
    X = FEVER.assign(name=[f"patient {k}" for k in range(40)])
    assert len(model().fit(X[::2], ILL[::2]).predict(X[1::2])) == 20


@pytest.mark.parametrize("name", ["partial_data", "bounded"])
def test_an_unseen_value_is_flagged_in_its_own_row(name):
    fitted, cases = MODELS[name]().fit(FEVER, ILL), pd.DataFrame({"fever": ["yes", "slight", None, "!"]})
    with pytest.warns(UserWarning, match="never saw"):
        assert fitted.progress(cases).unseen.fillna("").tolist() == ["", "fever: slight", "", ""]
    assert "unseen" not in fitted.progress(cases.drop(1))


def test_available_is_matched_by_its_labels_and_a_masked_cell_is_blank():
    X = pd.DataFrame({"best": 1.0 * ILL, "next": 1.0 * (np.arange(40) >= 24)})
    model, cases = BoundedActiveClassifier(1).fit(X, ILL), pd.DataFrame(np.nan, ["p", "q"], X.columns)
    available = pd.DataFrame({"next": [True, True], "best": [False, True]}, ["q", "p"])
    assert model.progress(cases, available).next_test.to_dict() == {"p": "best", "q": "next"}
    masked = np.ma.array([[0.0, 1.0]], mask=[[True, False]])
    assert BoundedActiveClassifier(1).fit(X.to_numpy(), ILL).tests_done(masked).tolist() == [[False, True]]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.usefixtures("unseen_values")
def test_the_ways_to_follow_one_case_agree(seed):
    """With tests done off the path, tests that cannot be done, and results that training never saw."""
    rng = np.random.default_rng(seed)
    y, costs = rng.random(200) < 0.5, pd.Series(rng.integers(0, 4, 5), list("abcde"))
    X = pd.DataFrame({name: np.where(y ^ (rng.random(200) < 0.25), "high", "low") for name in costs.index})
    model = BoundedActiveClassifier(5, costs=costs).fit(X, y)
    for _ in range(15):
        results = dict(zip(X, rng.choice(["high", "low", "odd", "!"], 5).tolist(), strict=True))
        known = {name: result for name, result in results.items() if rng.random() < 0.4}
        while True:
            case = pd.DataFrame([known], columns=X.columns)
            state = model.progress(case).iloc[0]
            assert state.next_test == model.next_test(known)
            if state.next_test is None:
                break
            known[state.next_test] = results[state.next_test]
        decision, done = model.classify(results.get), model.tests_done(case)[0]
        assert state.spend == model.spend(case)[0] == costs[done].sum() == decision.spend <= 5
        assert state.label == model.predict(case)[0] == decision.label


def test_a_printed_threshold_agrees_with_predict():
    X = pd.DataFrame({"turnover": 1234561.0 + np.arange(40)})
    model = C45Classifier().fit(X, ILL)
    threshold = float(model.export_text().split("<= ")[1].split(":")[0])
    assert (X.turnover > threshold).tolist() == model.predict(X).tolist()


def test_buying_keeps_a_nullable_column_numeric():
    X = pd.DataFrame({"a": pd.array([1, None, 3, None], dtype="Int64")})
    assert FeatureAcquirer("random").acquire(X, [0, 1] * 2, lambda *cell: 2).X_.a.dtype == "Int64"


@pytest.mark.parametrize(
    "damage",
    [
        lambda saved: saved.update(policy="rsfl"),
        lambda saved: saved.update(rows_left=None),
        lambda saved: saved.update(pending=["nothing", True]),
        lambda saved: saved["random_numbers"]["state"].update(state=-1),
        lambda saved: saved["purchases"][0].update(cost=-100),
        lambda saved: saved["features"][0]["alpha"][0].__setitem__(0, float("inf")),
    ],
)
def test_a_damaged_file_gives_a_value_error(damage):
    learner = BudgetedLearner(domains={"fever": ["no", "yes"]}).start(ILL)
    learner.ask()
    damage(saved := json.loads(learner.tell("yes").to_json()))
    with pytest.raises(ValueError, match="damaged|not valid JSON|no feature"):
        BudgetedLearner.from_json(json.dumps(saved))
