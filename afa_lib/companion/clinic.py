"""The made-up clinic that the section notebooks use as their running example.

Its patients come from a naive Bayes model, so the truth that a learner is after is known exactly.
"""

import itertools
from typing import Any

import numpy as np
import pandas as pd

from afa_lib.kapoor import BoundedActiveClassifier, Ledger, Posterior, as_policy

VALUES = ["no", "yes"]
SHARES = {"cold": 0.6, "flu": 0.4}
PRICES = {"aches": 1, "fever": 1, "swab": 3, "tall": 1}
CHANCE_OF_YES = {
    "aches": {"cold": 0.3, "flu": 0.9},
    "fever": {"cold": 0.2, "flu": 0.8},
    "swab": {"cold": 0.1, "flu": 0.9},
    "tall": {"cold": 0.5, "flu": 0.5},
}
_SMALL_TABLE = """
    aches fever swab  class
    no    no    ?     cold
    no    no    no    cold
    yes   no    no    cold
    ?     no    no    cold
    no    no    no    cold
    no    ?     no    cold
    ?     ?     yes   flu
    ?     yes   yes   flu
    yes   yes   yes   flu
    ?     ?     no    flu
"""


def truth() -> pd.DataFrame:
    """Each test's price and its chance of "yes" in each class."""
    chances = pd.DataFrame(CHANCE_OF_YES).T.rename(columns=lambda label: f"P(yes | {label})")
    return chances.assign(price=PRICES)


def measure(feature: str, label: str, rng: np.random.Generator) -> str:
    """One test on a new patient of this class."""
    return VALUES[int(rng.random() < CHANCE_OF_YES[feature][label])]


def patients(count: int, seed: Any) -> tuple[pd.DataFrame, pd.Series]:
    """Complete records, with the classes in their true shares."""
    rng, colds = np.random.default_rng(seed), round(count * SHARES["cold"])
    y = pd.Series(["cold"] * colds + ["flu"] * (count - colds), name="class")
    X = pd.DataFrame({feature: [measure(feature, label, rng) for label in y] for feature in PRICES})
    return X.astype(pd.CategoricalDtype(VALUES)), y


def small_table() -> tuple[pd.DataFrame, pd.Series]:
    """Ten records with blanks, picked so that Melville et al.'s Eq. 1 has every kind of cell to score."""
    header, *rows = (line.split() for line in _SMALL_TABLE.strip().splitlines())
    frame = pd.DataFrame(rows, columns=header)
    X = frame.iloc[:, :-1]
    return X.where(X != "?").astype(pd.CategoricalDtype(VALUES)), frame.iloc[:, -1]


def sheet(X: pd.DataFrame, y: pd.Series) -> pd.DataFrame:
    """Records for showing, with ? for an unknown value."""
    return X.astype(object).fillna("?").join(y)


def _possible_patients() -> tuple[pd.DataFrame, pd.DataFrame]:
    """Every possible record, and its true probability together with each class."""
    records = pd.DataFrame(itertools.product(VALUES, repeat=len(PRICES)), columns=list(PRICES))
    said_yes, joint = records.to_numpy() == "yes", {}
    for label, share in SHARES.items():
        yes = np.array([CHANCE_OF_YES[feature][label] for feature in PRICES])
        joint[label] = share * np.where(said_yes, yes, 1 - yes).prod(axis=1)
    return records, pd.DataFrame(joint)


_RECORDS, _JOINT = _possible_patients()


def true_error(classifier: Any) -> float:
    """A fitted classifier's exact error on future patients."""
    answers = np.array(classifier.predict(_RECORDS), dtype=object)
    return float(_JOINT.to_numpy()[np.not_equal.outer(answers, list(SHARES))].sum())


def report_card(classifier: BoundedActiveClassifier) -> str:
    """What a classifier thinks of itself, beside the truth."""
    expected = f"expects an error of {classifier.expected_loss_:.3f}"
    actual = f"its true error is {true_error(classifier):.3f}"
    return f"The best ${classifier.budget:g} classifier {expected}; {actual}."


def prior() -> Posterior:
    """What Kapoor & Greiner's learner believes before it has bought anything."""
    return Posterior.uniform(dict.fromkeys(PRICES, VALUES), SHARES)


def informed() -> Posterior:
    """Beliefs whose means are the truth."""
    blank = prior()
    yes = np.array([[CHANCE_OF_YES[feature][label] for label in SHARES] for feature in PRICES])
    return Posterior(blank.domains, blank.classes, blank.class_prior, 1000 * np.stack([1 - yes, yes], axis=2))


def shop(
    policy: Any,
    budget: float,
    *,
    classifier_budget: float = 2,
    seed: int = 0,
    purchases: int | None = None,
    prices: Any = None,
) -> Ledger:
    """The ledger once ``policy`` has spent ``budget`` at the clinic, or has made its first ``purchases``."""
    ledger, choose = (
        Ledger(prior(), budget, classifier_budget, costs=prices or PRICES, seed=seed),
        as_policy(policy),
    )
    # One queue of patients for each probe, so that policies that make the same probe see the same values.
    pairs = itertools.product(PRICES, SHARES)
    queues = {pair: np.random.default_rng([seed, number]) for number, pair in enumerate(pairs, start=1)}
    while len(ledger.history) != purchases and (probe := ledger.choose(choose)) is not None:
        ledger.record(probe, measure(probe.feature, probe.label, queues[probe]))
    return ledger
