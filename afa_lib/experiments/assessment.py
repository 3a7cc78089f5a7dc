"""What to expect of a bounded classifier, by cross-validation on a user's own table."""

import warnings
from typing import NamedTuple

import numpy as np
from scipy.stats import binomtest
from sklearn.base import clone

from afa_lib.datasets.cells import FileNote
from afa_lib.datasets.dataset import Dataset
from afa_lib.datasets.encoding import encode_labels
from afa_lib.kapoor import BoundedActiveClassifier

FOLDS = 5


class Assessment(NamedTuple):
    """Printed, it says all this in words."""

    error: float
    low: float  # Wilson's 95% interval
    high: float
    majority_error: float
    mean_spend: float
    incomplete: float  # the share of rows that lacked a test which the classifier asked for

    def __str__(self) -> str:
        text = (
            f"Cross-validated error: {self.error:.1%} (95% interval {self.low:.0%} to {self.high:.0%}). "
            f"Always answering the commonest class: {self.majority_error:.1%}.\n"
            f"Mean spend on a case: {self.mean_spend:.2f}."
        )
        if self.incomplete:
            text += (
                f"\n{self.incomplete:.0%} of the rows lacked a test that it asked for, and did without. "
                "A new case that can have every test will tend to cost more, and its error may differ."
            )
        return text


def assessed(classifier: BoundedActiveClassifier, data: Dataset, *, seed: int = 0) -> Assessment:
    """Five-fold cross-validation on the labelled rows, with the cuts learned afresh in each fold."""
    X, y = data.X[data.y.notna().to_numpy()], data.y.dropna()
    labels = encode_labels(y, len(y))[1]
    # Dealt out class by class, which works however rare a class is.
    order = np.lexsort((np.random.default_rng(seed).random(len(y)), labels))
    wrong, spent, incomplete = 0, 0.0, 0
    for test in (order[fold::FOLDS] for fold in range(min(FOLDS, len(y)))):
        train, cases = np.setdiff1d(order, test), X.iloc[test]
        model = clone(classifier).fit(X.iloc[train], y.iloc[train])
        with warnings.catch_warnings(action="ignore", category=FileNote):  # about values new to this fold
            wrong += int((model.predict(cases) != y.iloc[test].to_numpy()).sum())
            spent += float(model.spend(cases).sum())
            incomplete += int(model.progress(cases).next_test.notna().sum())
    low, high = binomtest(wrong, len(y)).proportion_ci(method="wilson")
    majority_error = 1 - np.bincount(labels).max() / len(y)
    return Assessment(wrong / len(y), low, high, majority_error, spent / len(y), incomplete / len(y))
