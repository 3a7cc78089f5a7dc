"""The base learner L of Algorithm 1: C4.5, naive Bayes, or any scikit-learn classifier."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import CategoricalNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler

from afa_lib.c45 import C45Classifier
from afa_lib.datasets.numeric import AsNumbers
from afa_lib.melville.naive_bayes import NaiveBayesClassifier
from afa_lib.melville.table import Table

LEARNERS = {
    "c45": C45Classifier(),
    "naive_bayes": NaiveBayesClassifier(),
    "logistic": make_pipeline(MinMaxScaler(), LogisticRegression()),
}


class Learner:
    """Fits a classifier, or one that ``LEARNERS`` names, to versions of one table."""

    def __init__(self, classifier: Any, table: Table) -> None:
        self.table, self.given = table, "c45" if classifier is None else classifier
        self.classifier = LEARNERS.get(self.given, self.given) if isinstance(self.given, str) else self.given
        self.is_c45 = type(self.classifier) is C45Classifier
        self.is_naive_bayes = type(self.classifier) is NaiveBayesClassifier
        self._takes_codes = self.is_c45 or self.is_naive_bayes
        self._frame: Callable[[np.ndarray], pd.DataFrame] = table.schema.decode
        if not self._takes_codes:
            self.classifier = _adapted(self.classifier, table)
            first = self.classifier[0] if isinstance(self.classifier, Pipeline) else self.classifier
            if not (isinstance(first, AsNumbers) or getattr(first, "takes_frames", False)):
                self._frame = table.as_given

    def model(self, codes: np.ndarray, rows: np.ndarray | None = None) -> Any:
        """M = L(T), as a fitted scikit-learn classifier that takes frames like the user's."""
        table, rows = self.table, np.arange(len(codes)) if rows is None else rows
        if self._takes_codes:
            return clone(self.classifier).fit(table.schema.decode(codes[rows]), table.target().iloc[rows])
        rows = rows[table.labels[rows] >= 0]
        known, y = codes[rows], table.classes[table.labels[rows]]
        try:
            return clone(self.classifier).fit(self._frame(known), y)
        except ValueError:
            blank = np.isnan(known).all(axis=0) & [domain != () for domain in table.schema.domains]
            if not blank.any():
                raise
        # Some learners that take blanks refuse a column of nothing else. A constant teaches them as little.
        return clone(self.classifier).fit(self._frame(np.where(blank, 0, known)), y)

    def fit(
        self, codes: np.ndarray, rows: np.ndarray | None = None, *, decisive: bool = False
    ) -> Callable[[np.ndarray], np.ndarray]:
        """M = L(T) on all or some rows, as a function from codes to a probability for each class.

        A ``decisive`` model gives all of it to the class that its ``predict`` names.
        """
        table = self.table
        if self._takes_codes:
            some = slice(None) if rows is None else rows
            coded = table.coded._replace(codes=codes[some], labels=table.labels[some])
            own, certain = self.classifier.learn(coded), np.eye(len(table.classes))
            return (lambda cases: certain[own.predict(cases)]) if decisive else own.predict_proba
        model = self.model(codes, rows)

        def probabilities(cases: np.ndarray) -> np.ndarray:
            frame = self._frame(cases)
            if decisive or not hasattr(model, "predict_proba"):
                return (np.asarray(model.predict(frame))[:, None] == table.classes).astype(float)
            out = np.zeros((len(cases), len(table.classes)))
            out[:, pd.Index(table.classes).get_indexer(model.classes_)] = model.predict_proba(frame)
            return out

        return probabilities


def _adapted(classifier: Any, table: Table) -> Any:
    """A repeatable copy, behind an encoder unless it takes categories and blanks as they are."""
    if isinstance(classifier, type) or not (hasattr(classifier, "fit") and hasattr(classifier, "predict")):
        raise TypeError(
            f"learner must be a scikit-learn classifier, such as GaussianNB(), or one of the names "
            f"{', '.join(LEARNERS)}, not {classifier!r}"
        )
    classifier = clone(classifier)
    # Unseeded, two fits of the same table would differ, and Eq. 2 would take that for a utility.
    unseeded = [k for k, v in classifier.get_params().items() if k.endswith("random_state") and v is None]
    classifier.set_params(**dict.fromkeys(unseeded, 0))
    if isinstance(classifier, CategoricalNB):
        classifier.set_params(
            min_categories=[len(d) + 1 if d else AsNumbers.BINS + 1 for d in table.schema.domains]
        )
        return Pipeline([("numbers", AsNumbers(ordinal=True)), ("learner", classifier)])
    if getattr(classifier, "takes_frames", False) or _can_fit(classifier, table, table.as_given):
        return classifier
    encoded = Pipeline([("numbers", AsNumbers()), ("learner", classifier)])
    # A pipeline that picks its columns by name cannot stand behind the encoder.
    if isinstance(classifier, Pipeline) and not _can_fit(encoded, table, table.schema.decode):
        return classifier
    return encoded


def _can_fit(classifier: Any, table: Table, frame_of: Callable[[np.ndarray], pd.DataFrame]) -> bool:
    """Whether it takes a blank and a value in each column with blanks, or in a full table in any column."""
    labelled = table.labels >= 0
    trial = table.codes[labelled].copy()
    has_blanks = np.isnan(trial).any(axis=0)
    trial[0, has_blanks if has_blanks.any() else [n not in table.dtypes for n in table.schema.columns]] = (
        np.nan
    )
    trial[1] = [np.nan if domain == () else 0 for domain in table.schema.domains]
    frame = frame_of(trial)
    try:
        with warnings.catch_warnings(action="ignore"):
            clone(classifier).fit(frame, table.classes[table.labels[labelled]]).predict(frame)
    except (ValueError, TypeError, LookupError):
        return False
    return True
