import itertools
import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import softmax
from sklearn.tree import ExtraTreeClassifier

from afa_lib import PartialDataClassifier, load_dataset
from afa_lib.beyond.methods.dependence import LatentMixture
from afa_lib.beyond.methods.partial_data import NaiveBayes
from afa_lib.beyond.methods.shrunk_bayes import STRENGTHS, ShrunkBayes


def blanked(X, known, seed=0):
    return X.where(np.random.default_rng(seed).random(X.shape) < known)


def test_naive_bayes_agrees_with_a_hand_calculation():
    X = pd.DataFrame({"cough": ["yes", "yes", "no", None, "no", None]})
    model = NaiveBayes().fit(X, ["ill", "ill", "well", "well", "well", "ill"])
    pooled = (2 * 8 / 10 + 0.5 / 3) / (4 * 8 / 10 + 0.5)  # of "yes"; the third slot is for unseen values
    ill, well = (2 + pooled) / 3, pooled / 3
    assert model.predict_proba(X)[[0, 3], 0] == pytest.approx([ill / (ill + well), 0.5])


def test_the_evidence_for_a_prior_is_the_dirichlet_multinomials():
    counts = np.array([[5, 1, 0], [2, 4, 0]])
    codes = np.repeat([0.0, 1, 0, 1], counts[:, :2].ravel())[:, None]
    bayes = ShrunkBayes(codes, np.repeat([0, 1], 6), np.array([True]), 2)
    expected = [
        stats.dirichlet_multinomial.logpmf(counts, strength * bayes.pooled, 6).sum() for strength in STRENGTHS
    ]
    assert softmax(bayes._nominal(counts)[:, 0]) == pytest.approx(softmax(expected))


@pytest.mark.parametrize("nominal", [True, False])
def test_a_useless_feature_gets_a_strong_prior_and_a_useful_one_a_weak_prior(nominal):
    rng = np.random.default_rng(0)
    labels = np.arange(400) % 4
    codes = rng.normal(size=(400, 2)) + np.outer(labels, [1.5, 0])
    bayes = ShrunkBayes(codes.round() if nominal else codes, labels, np.full(2, nominal), 4)
    useful, useless = np.exp(np.log(STRENGTHS) @ bayes.strength_posterior)
    assert useful < 2 and useless > 20
    assert bayes.information()[0] > 0.3 > 0.02 > bayes.information()[1]


def test_the_mixture_sums_over_a_blank_and_draws_only_blanks():
    rng = np.random.default_rng(0)
    codes = np.where(rng.random((200, 3)) < 0.6, rng.integers(2, size=(200, 3)), np.nan)
    bayes = ShrunkBayes(codes, np.arange(200) % 2, np.ones(3, dtype=bool), 2)
    mixture = type("OneStart", (LatentMixture,), {"STARTS": 1})(bayes, rng)
    every = bayes.coding.recode(np.array([[1.0, a, b] for a, b in itertools.product(range(3), repeat=2)]))
    partial = bayes.coding.recode(np.array([[1, np.nan, np.nan]]))
    assert np.exp(mixture.log_likelihoods(bayes.coding.statistics(every))).sum(axis=0) == pytest.approx(
        np.exp(mixture.log_likelihoods(bayes.coding.statistics(partial)))[0]
    )
    filled, known = mixture.completed(np.arange(200), rng), ~np.isnan(codes)
    assert (filled[known] == bayes.cells[known]).all()
    assert (bayes.coding.owners[filled.astype(int)] == np.arange(3)).all()


@pytest.mark.parametrize("kind", ["category", float])
def test_it_learns_what_naive_bayes_cannot(kind):
    bits = pd.DataFrame(np.random.default_rng(0).integers(2, size=(600, 5)))
    X, y = bits.astype(kind), bits[0] ^ bits[1]
    sparse = blanked(X[:400], 0.6)
    assert NaiveBayes().fit(sparse, y[:400]).score(X[400:], y[400:]) < 0.8
    assert PartialDataClassifier().fit(sparse, y[:400]).score(X[400:], y[400:]) > 0.95


@pytest.fixture(scope="module")
def heart():
    data = load_dataset("heart")
    return data, PartialDataClassifier().fit(blanked(data.X[::2], 0.15), data.y[::2])


@pytest.mark.parametrize("known", [1, 0.4])
def test_its_confidence_is_near_its_accuracy(heart, known):
    data, model = heart
    cases = blanked(data.X[1::2], known, seed=1)
    accuracy = model.score(cases, data.y[1::2])
    assert accuracy > 0.65 and abs(model.predict_proba(cases).max(axis=1).mean() - accuracy) < 0.1


def test_a_rows_answer_depends_on_no_other_row_and_an_empty_row_gets_the_prior(heart):
    data, model = heart
    cases = blanked(data.X[:6], 0.5)
    alone = np.vstack([model.predict_proba(cases[i : i + 1]) for i in range(6)])
    assert model.predict_proba(cases) == pytest.approx(alone)
    shares = data.y[::2].value_counts(normalize=True, sort=False)
    assert model.predict_proba(blanked(data.X[:1], 0))[0] == pytest.approx(shares, abs=0.001)


def test_neither_units_nor_declared_values_change_anything(heart):
    data, model = heart
    other = data.X.assign(chol=data.X.chol * 1024, cp=data.X.cp.cat.add_categories(["never seen"]))
    refitted = PartialDataClassifier().fit(blanked(other[::2], 0.15), data.y[::2])
    assert refitted.predict_proba(other) == pytest.approx(model.predict_proba(data.X))


@pytest.mark.filterwarnings("error", "ignore:Training never saw")
@pytest.mark.parametrize("known", [0, 0.03, 1])
@pytest.mark.parametrize("columns", [["id", "same"], ["huge", "constant"], ["id", "huge", "blank"]])
def test_awkward_tables_give_probabilities(known, columns):
    rows = np.arange(60)
    X = pd.DataFrame(
        {"id": rows.astype(str), "same": "x", "huge": 10.0**rows, "constant": 3.0, "blank": np.nan}
    )
    y = pd.Categorical([None, "rare", *rows[2:] % 7], categories=[*range(7), "rare", "absent"]).map(
        str, "ignore"
    )
    probabilities = (
        PartialDataClassifier(n_estimators=2).fit(blanked(X[columns], known), y).predict_proba(X[columns])
    )
    assert probabilities.shape == (60, 8) and (probabilities > 0).all()
    assert probabilities.sum(axis=1) == pytest.approx(1)


def test_calibration_keeps_the_likeliest_class(heart):
    data, model = heart
    plain = PartialDataClassifier(calibrate=False).fit(blanked(data.X[::2], 0.15), data.y[::2])
    assert (plain.predict(data.X) == model.predict(data.X)).all()
    assert plain.predict_proba(data.X).max(axis=1).mean() > model.predict_proba(data.X).max(axis=1).mean()


def test_the_forest_sends_a_row_where_scikit_learns_trees_do(monkeypatch):
    grown = []
    fit = ExtraTreeClassifier.fit
    monkeypatch.setattr(ExtraTreeClassifier, "fit", lambda *a, **k: grown.append(fit(*a, **k)) or grown[-1])
    iris = load_dataset("iris")
    blend = PartialDataClassifier(n_estimators=3, calibrate=False).fit(iris.X, iris.y).model_
    cells = blend.coding.recode(iris.X.to_numpy())
    votes = np.mean([tree.predict_proba(cells) for tree in grown], axis=0)
    assert blend.forest.log_likelihoods(cells) == pytest.approx(np.log((votes + 0.002) * 3 + 0.02))


@pytest.mark.parametrize("columns", [slice(None), ["cp"], ["age"], ["blank"]], ids=str)
def test_a_saved_model_gives_the_same_answers(columns, tmp_path):
    data = load_dataset("heart")
    X, y = data.X.assign(blank=np.nan).loc[:, columns], data.y.astype(str).mask(data.X.age > 69, "old")
    model = PartialDataClassifier(n_estimators=2, loss_matrix=[[0, 1, 9], [1, 0, 1], [1, 1, 0]])
    model.fit(blanked(X, 0.7), y).save(tmp_path / "model.json")
    copy, cases = PartialDataClassifier.load(tmp_path / "model.json"), blanked(X, 0.8, seed=1)
    assert (copy.predict_proba(cases) == model.predict_proba(cases)).all()
    assert copy.progress(cases).equals(model.progress(cases)) and str(copy) == str(model)
    assert copy.progress(cases).label.tolist() == model.predict(cases).tolist()


@pytest.mark.parametrize(
    "damage",
    [
        lambda saved: saved["model"].pop("forest"),
        lambda saved: saved["features"].pop(),
        lambda saved: saved["model"]["mixture"].update(weights=[1, 2]),
        lambda saved: saved["model"]["forest"].update(splits=[[0, 0]]),
    ],
)
def test_a_damaged_file_is_named_as_such(heart, damage):
    damage(saved := json.loads(heart[1].to_json()))
    with pytest.raises(ValueError, match="damaged"):
        PartialDataClassifier.from_json(json.dumps(saved))


def test_many_classes_by_many_categories_take_about_the_room_of_their_counts():
    rng = np.random.default_rng(0)
    X, y = pd.DataFrame({"code": rng.integers(900, size=3000).astype(str)}), np.arange(3000) % 100
    model = PartialDataClassifier(n_estimators=1, calibrate=False).fit(X, y)
    assert model.model_.mixture.weights.size <= 100 * 901
