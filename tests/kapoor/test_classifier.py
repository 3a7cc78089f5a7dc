import itertools
import json
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.naive_bayes import CategoricalNB

from afa_lib import BoundedActiveClassifier, load_dataset
from afa_lib.kapoor import Posterior, TooLargeError
from afa_lib.kapoor.limits import search_size


def random_posterior(rng, sizes, classes):
    posterior = Posterior.uniform(sizes, rng.dirichlet(np.full(classes, 5.0)))
    codes = np.column_stack([rng.integers(size, size=12) for size in sizes])
    return posterior.counted(codes, rng.integers(classes, size=12))


def brute_force(posterior, joint, done, price_of, budget, penalties):
    """Every order of every affordable test, with nothing remembered."""
    best = (penalties @ joint).min()
    for f in posterior.features:
        if f not in done and price_of(done | {f}) <= budget + 1e-9:
            branches = (joint * column for column in posterior.mean(f).T)
            best = min(
                best,
                sum(brute_force(posterior, b, done | {f}, price_of, budget, penalties) for b in branches),
            )
    return best


def all_cases(posterior):
    cases = np.array(list(itertools.product(*map(range, posterior.sizes))))
    joint = np.prod([posterior.mean(f).T[cases[:, f]] for f in posterior.features], axis=0)
    return cases, joint * posterior.class_prior


@pytest.mark.parametrize("seed", range(40))
def test_equals_brute_force_and_its_tree_achieves_that_loss_within_budget(seed):
    rng = np.random.default_rng(seed)
    classes = rng.integers(2, 4)
    posterior = random_posterior(rng, rng.integers(1, 4, size=4).tolist(), classes)
    costs, budget = rng.choice([0, 0.1, 0.2, 0.3, 0.45], size=4), rng.choice([0, 0.3, 0.5, 0.6, 2])
    penalties = (1 - np.eye(classes)) * (rng.uniform(1, 5, (classes, classes)) if seed % 2 else 1)
    shared = min(costs[0], costs[2]) * rng.choice([0, 0.5, 1])

    def price_of(tests):
        return costs[list(tests)].sum() - shared * ({0, 2} <= tests)

    options = {"costs": costs, "loss_matrix": penalties, "shared_costs": {(0, 2): shared}}
    best = brute_force(posterior, posterior.class_prior, frozenset(), price_of, budget, penalties)
    cases, joint = all_cases(posterior)
    for lookahead in (None, 1, 4):
        classifier = BoundedActiveClassifier.from_posterior(posterior, budget, lookahead=lookahead, **options)
        achieved = (penalties[classifier.predict(cases)] * joint).sum()
        assert classifier.expected_loss_ == pytest.approx(achieved, abs=1e-10)
        assert achieved >= best - 1e-10 if lookahead == 1 else achieved == pytest.approx(best, abs=1e-10)
        decisions = [classifier.classify(case.__getitem__) for case in cases]
        assert [d.label for d in decisions] == classifier.predict(cases).tolist()
        assert classifier.spend(cases) == pytest.approx([price_of(set(d.results)) for d in decisions])
        assert classifier.spend(cases).max() <= budget + 1e-9


def test_with_every_test_affordable_it_is_naive_bayes():
    rng = np.random.default_rng(0)
    X, y = rng.integers(3, size=(80, 4)), rng.choice([2, 4, 9], size=80)
    ours = BoundedActiveClassifier(4, calibrate=False).fit(pd.DataFrame(X).astype("category"), y)
    assert (ours.predict(X) == CategoricalNB().fit(X, y).predict(X)).all()


@pytest.fixture(scope="module")
def vote():
    data = load_dataset("vote")
    return data, BoundedActiveClassifier(3, calibrate=False).fit(data.X, data.y)


def test_an_unknown_value_is_free_and_gives_the_best_plan_without_that_feature(vote):
    data, classifier = vote
    first = classifier.next_test()
    without = BoundedActiveClassifier(3, calibrate=False).fit(data.X.drop(columns=first), data.y)
    blanked = data.X.assign(**{first: np.nan})
    assert np.allclose(classifier.predict_proba(blanked), without.predict_proba(data.X.drop(columns=first)))
    assert classifier.spend(blanked).max() == 3
    assert classifier.next_test({first: None}) == without.next_test()


def test_an_unseen_category_is_paid_for_and_teaches_nothing(vote):
    _, classifier = vote
    decision = classifier.decide({classifier.next_test(): "abstained"})
    assert (decision.spend, decision.probability) == (1, classifier.decide().probability)


def test_it_does_not_pay_for_a_test_that_cannot_change_the_answer():
    posterior = Posterior.uniform({"weak": 2, "strong": 2}, {"a": 1, "b": 1}).updated(("weak", "a"), 0)
    posterior = posterior.updated(("strong", "a"), 0, times=50).updated(("strong", "b"), 1, times=50)
    decision = BoundedActiveClassifier.from_posterior(posterior, 2).classify(lambda feature: 1)
    assert (decision.label, decision.results) == ("b", {"strong": 1})
    assert decision.probability == pytest.approx(51 / 52)


def test_a_labelled_loss_matrix_is_read_by_name_with_answers_in_rows():
    posterior = Posterior.uniform([2], {"ill": 0.2, "well": 0.8})
    penalties = pd.DataFrame({"well": {"well": 0, "ill": 1}, "ill": {"well": 10, "ill": 0}})
    classifier = BoundedActiveClassifier.from_posterior(posterior, loss_matrix=penalties)
    assert (classifier.decide().label, classifier.expected_loss_) == ("ill", pytest.approx(0.8))


def test_too_large_a_search_is_refused_and_the_lookahead_that_it_names_works():
    posterior = random_posterior(np.random.default_rng(0), [3] * 40, 2)
    with pytest.raises(TooLargeError, match=r"about \d.*limit is 20,000,000.*lookahead=2"):
        BoundedActiveClassifier.from_posterior(posterior, 10)
    limited = BoundedActiveClassifier.from_posterior(posterior, 10, lookahead=2)
    assert 2 < limited.spend(np.random.default_rng(1).integers(3, size=(30, 40))).max() <= 10


def test_many_free_tests_do_not_enlarge_the_search():
    posterior = random_posterior(np.random.default_rng(0), [3] * 40, 2)
    classifier = BoundedActiveClassifier.from_posterior(posterior, 2, costs=[0] * 36 + [1] * 4)
    assert classifier.spend(np.zeros((1, 40), dtype=int))[0] <= 2


def test_the_search_size_is_the_number_of_partial_cases():
    assert search_size((3,) * 16, (1.0,) * 16, 3, None) == 1 + 16 * 3 + 120 * 9 + 560 * 27


def test_json_and_pickle_keep_every_answer(tmp_path):
    heart = load_dataset("heart")
    options = {
        "costs": heart.costs,
        "shared_costs": {("thalach", "thal"): 6},
        "loss_matrix": [[0, 3], [1, 0]],
    }
    classifier = BoundedActiveClassifier(9, **options).fit(heart.X, heart.y)
    classifier.save(tmp_path / "model.json")
    for copy in (
        BoundedActiveClassifier.load(tmp_path / "model.json"),
        pickle.loads(pickle.dumps(classifier)),
    ):
        assert (copy.predict_proba(heart.X) == classifier.predict_proba(heart.X)).all()
        assert str(copy) == str(classifier)


@pytest.mark.parametrize(
    ("change", "message"),
    [({"version": 2}, "version 2"), ({"format": "x"}, "not a saved"), ({"features": [{}]}, "damaged")],
)
def test_a_foreign_or_damaged_file_is_named_as_such(vote, change, message):
    with pytest.raises(ValueError, match=message):
        BoundedActiveClassifier.from_json(json.dumps(json.loads(vote[1].to_json()) | change))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"budget": -1}, "budget"),
        ({"costs": {"a": 1}}, "no price"),
        ({"loss_matrix": [[0, 1]]}, "loss_matrix"),
        ({"lookahead": 0}, "lookahead"),
        ({"shared_costs": {("a", "b"): 2}}, "cannot share"),
        ({"domains": {"c": [1]}}, "X lacks"),
        ({"domains": {"b": ["u"]}}, "does not list"),
    ],
)
def test_bad_options_name_their_cause(options, message):
    with pytest.raises(ValueError, match=message):
        BoundedActiveClassifier(**options).fit(pd.DataFrame({"a": [1.0, 2], "b": ["u", "v"]}), [0, 1])


def test_it_prints_and_draws_users_text_as_text(tmp_path):
    X = pd.DataFrame({r"$\nonsense$": ["$1 to $2", "<b>"] * 5})
    classifier = BoundedActiveClassifier(1, calibrate=False).fit(X, ["no", "yes"] * 5)
    assert str(classifier).splitlines() == [
        r"test $\nonsense$",
        "  $1 to $2: answer no (86%, spent 1)",
        "  <b>: answer yes (86%, spent 1)",
    ]
    figure = classifier.draw(known={r"$\nonsense$": "<b>"})
    figure.savefig(tmp_path / "tree.png")  # would raise if the name were read as a formula
    assert sorted(line.get_linewidth() for line in figure.axes[0].lines) == [0.9, 2]
