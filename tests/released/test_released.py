"""The documented examples of each release still run, and the files that it saved still open.

Each folder beside this file holds what that commit documented, saved and answered. Never edit it.
"""

import json
from pathlib import Path

import pytest

from afa_lib import BoundedActiveClassifier, BudgetedLearner, load_classifier, load_dataset
from afa_lib.runner.manifest import read_result

HEART = load_dataset("heart")
CASES = HEART.X.iloc[::10]


@pytest.fixture(params=["332c67c", "8f12b64", "76b9c61", "a082adc"])
def release(request):
    return Path(__file__).with_name(request.param)


@pytest.fixture
def answers(release):
    return json.loads((release / "answers.json").read_bytes())


@pytest.mark.parametrize("page", ["api.md", "own-data.md"])
def test_its_documented_examples_run(release, page, run_examples):
    run_examples(release / page)


def test_its_saved_classifier_gives_the_same_answers(release, answers):
    classifier, answers = BoundedActiveClassifier.load(release / "classifier.json"), answers["classifier"]
    assert classifier.predict(CASES).tolist() == answers["labels"]
    assert classifier.predict_proba(CASES)[:, 1] == pytest.approx(answers["probabilities"])
    assert classifier.spend(CASES).tolist() == answers["spend"]


def test_its_half_finished_learner_goes_on_as_it_would_have(release, answers):
    learner, answers = BudgetedLearner.load(release / "learner.json"), answers["learner"]
    assert 0 < learner.spent_ == answers["spent_when_saved"] < learner.learning_budget
    while (probe := learner.ask()) is not None:
        learner.tell(HEART.X[probe.feature][HEART.y == probe.label].dropna().iloc[len(learner.purchases_)])
    assert learner.purchases_.feature.tolist() == answers["features"]
    assert learner.predict(CASES).tolist() == answers["labels"]
    if "probabilities" in answers:
        assert learner.predict_proba(CASES)[:, 1] == pytest.approx(answers["probabilities"])


def test_its_manifest_still_vouches_for_its_tables(release):
    outcomes = read_result(release / "figures", "kapoor_outcomes", profile="paper")
    assert outcomes.enumerated.tolist()[:3] == [4, 10, 20]  # Eq. 11 with four counts


@pytest.mark.parametrize("commit", ["76b9c61", "a082adc"])
def test_a_saved_partial_data_classifier_gives_the_same_answers(commit):
    release = Path(__file__).with_name(commit)
    classifier, cases = load_classifier(release / "partial.json"), CASES.iloc[:, :6]
    answers = json.loads((release / "answers.json").read_bytes())["partial"]
    assert classifier.predict(cases).tolist() == answers["labels"]
    assert classifier.predict_proba(cases)[:, 1] == pytest.approx(answers["probabilities"])
