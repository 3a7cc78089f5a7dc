"""Classifiers for tables that are mostly blank. notebooks/beyond/6_recommended_cells shows their worth."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from afa_lib.beyond.methods.blend import Blend
from afa_lib.beyond.methods.shrunk_bayes import ShrunkBayes
from afa_lib.datasets.encoding import Schema, encode_labels, estimator_frame
from afa_lib.datasets.habits import PLAIN, Habits
from afa_lib.datasets.new_cases import flagged, unseen_cells
from afa_lib.datasets.prices import checked_count
from afa_lib.kapoor.losses import checked_loss_matrix
from afa_lib.kapoor.saved import storage


def least_risky(probabilities: np.ndarray, penalties: np.ndarray) -> np.ndarray:
    """Each row's answer of least expected penalty: the first of equals, whatever their last digits."""
    risks = probabilities @ penalties.T
    return np.isclose(risks, risks.min(axis=1, keepdims=True), rtol=1e-11, atol=0).argmax(axis=1)


class _SkippingBlanks(ClassifierMixin, BaseEstimator):
    """What the two classifiers share: reading a table as codes, and Bayes' rule."""

    takes_frames = True  # which spares Algorithm 1 a trial fit to find that out
    model_: ShrunkBayes | Blend
    loss_matrix: Any = None

    def _read(self, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
        """The labelled rows' codes and labels, which columns are nominal, and the number of classes."""
        frame = estimator_frame(self, X, reset=True)
        self.classes_, labels = encode_labels(y, len(frame))
        self.schema_, self.target_ = Schema.of(frame), storage.target_name(y)
        self.penalties_ = checked_loss_matrix(self.loss_matrix, self.classes_.tolist())
        codes = self.schema_.encode(frame)
        return codes[labels >= 0], labels[labels >= 0], self.schema_.sizes > 0, len(self.classes_)

    def _cases(self, X: Any) -> tuple[pd.DataFrame, np.ndarray]:
        """New cases as a frame, and which of its cells hold categories that training never saw."""
        check_is_fitted(self)
        frame = estimator_frame(self, X, reset=False)
        trained_on = np.array([counts.sum() for counts in self.model_.coding.counts])
        return frame, unseen_cells(frame, self.schema_, trained_on)

    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each of ``classes_`` for each row, given the cells that the row has."""
        frame, _ = self._cases(X)
        codes = self.schema_.encode(frame)
        blocks = np.array_split(codes, 1 + len(codes) // 2000)  # so that memory does not grow with the rows
        return softmax(np.vstack([self.model_.log_joint(block) for block in blocks]), axis=1)

    def predict(self, X: Any) -> np.ndarray:
        answers = least_risky(self.predict_proba(X), self.penalties_)
        return self.classes_[answers]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class NaiveBayes(_SkippingBlanks):
    """The baseline: naive Bayes that skips blanks. Each class starts from one value of the pooled column."""

    def fit(self, X: Any, y: Any) -> Self:
        self.model_ = ShrunkBayes(*self._read(X, y), strength=1.0)
        return self


class PartialDataClassifier(storage.Saveable, _SkippingBlanks):
    """A classifier for training tables that are mostly blank, with nominal and numeric columns.

    It starts from naive Bayes, shrinking each feature as far as the data suggest. Where cells are known in
    the same rows, three models add how features go together: a mixture within each class, a linear
    discriminant, and ``n_estimators`` trees on random completions of the table. Their log odds are blended.

    With ``calibrate`` the probabilities are tempered by cross-validation, which takes about four times as
    long and never changes the likeliest class. Entry [i, j] of ``loss_matrix`` is the penalty for answering
    class i when the truth is j, and ``predict`` gives the answer of least expected penalty.

    Category, text and boolean columns are nominal. A blank (NaN) is taken to say nothing about the class, in
    training and in a new row. So does a category that training never saw, which gives a warning; a column
    that is full of them is a ``ValueError``. Rows without a label are left out. docs/benchmark.md gives the
    method and its measured accuracy. Example::

        probabilities = PartialDataClassifier().fit(sparse_X, y).predict_proba(new_X)  # rows × classes
    """

    model_: Blend

    def __init__(
        self,
        *,
        loss_matrix: Any = None,
        calibrate: bool = True,
        n_estimators: int = 32,
        random_state: Any = 0,
    ) -> None:
        self.loss_matrix = loss_matrix
        self.calibrate = calibrate
        self.n_estimators = n_estimators
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        trees, seed = checked_count(self.n_estimators, "n_estimators", least=1), self.random_state
        rng = np.random.default_rng(
            seed if isinstance(seed, np.random.Generator) else check_random_state(seed).randint(2**31 - 1)
        )
        codes, labels, is_nominal, classes = self._read(X, y)
        self.model_ = Blend(codes, labels, is_nominal, classes, trees, rng)
        if self.calibrate:
            self.model_.calibrate(codes, labels, rng)
        return self

    def progress(self, X: Any, available: Any = None) -> pd.DataFrame:
        """``label, probability, next_test`` by row, as for the bounded classifier. It waits for no test."""
        answers = least_risky(probabilities := self.predict_proba(X), self.penalties_)
        stated = probabilities[np.arange(len(answers)), answers]
        columns = {"label": self.classes_[answers], "probability": stated, "next_test": None}
        frame, unseen = self._cases(X)
        return flagged(pd.DataFrame(columns, frame.index), frame, unseen)

    def __str__(self) -> str:
        if not hasattr(self, "model_"):
            return repr(self)
        ranked = sorted(zip(self.model_.forest.importance, map(str, self.schema_.columns), strict=False))
        names = ", ".join(name for _, name in ranked[::-1][:10])
        return f"The classifier uses every test that a case has. From the most telling down: {names}."

    def to_json(self) -> str:
        check_is_fitted(self)
        schema = self.schema_
        features = [
            {"name": name, "values": values, "blank": name in schema.blank}
            | {"habits": schema.habits.get(name, PLAIN).to_json()}
            for name, values in zip(schema.columns, schema.domains, strict=True)
        ]
        about = {"target": self.target_, "classes": self.classes_, "loss_matrix": self.penalties_}
        content = {**about, "features": features, "model": self.model_.to_json()}
        return storage.dumps("partial-data", content, indent=None)

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        with storage.loads("partial-data", text) as saved:
            features = {storage.name_from_json(entry["name"]): entry for entry in saved["features"]}
            model = cls(loss_matrix=saved["loss_matrix"])
            model.target_ = saved.get("target")
            model.schema_ = Schema(
                tuple(features),
                tuple(storage.name_from_json(entry["values"]) for entry in features.values()),
                {name: Habits.from_json(entry["habits"]) for name, entry in features.items()},
                frozenset(name for name, entry in features.items() if entry["blank"]),
            )
            model.classes_ = pd.Series(saved["classes"]).to_numpy()
            model.model_ = Blend.from_json(saved["model"])
            model.penalties_ = checked_loss_matrix(model.loss_matrix, saved["classes"])
            # A trial row records the features' names, and shows whether the saved arrays fit together.
            trial = np.full((1, len(features)), np.nan)
            estimator_frame(model, model.schema_.decode(trial), reset=True)
            try:
                least_risky(model.model_.log_joint(np.nan_to_num(trial)), model.penalties_)
            except ValueError as error:
                raise TypeError(error) from None
            return model
