"""Naive Bayes, a second base learner that is quick enough for Eq. 1."""

import numpy as np
from scipy.special import softmax

from afa_lib.c45.classifier import CodedClassifier
from afa_lib.c45.tree import CodedTable
from afa_lib.datasets.numeric import AsNumbers, binned, quantile_cuts


class Counts:
    """How often each value is known in each class, plus one. A number counts by its quantile bin."""

    def __init__(self, table: CodedTable) -> None:
        codes, labels, sizes, classes = table
        self.cuts = {j: quantile_cuts(codes[:, j], AsNumbers.BINS) for j in np.flatnonzero(sizes == 0)}
        widths = sizes.copy()
        widths[sizes == 0] = [len(cuts) + 1 for cuts in self.cuts.values()]
        starts, self.features = np.cumsum(widths) - widths, np.repeat(np.arange(len(widths)), widths)
        self.values = np.arange(widths.sum()) - starts[self.features]
        members = (labels == np.arange(classes)[:, None]).astype(float)
        counts = members @ self._indicators(codes) + 1
        self.log_likelihoods = np.log(counts / np.add.reduceat(counts, starts, axis=1)[:, self.features])
        self.log_prior = np.log(members.sum(axis=1) + 1)

    def _indicators(self, codes: np.ndarray) -> np.ndarray:
        """A 0/1 column for each value of each feature. An unknown value has no 1, and so is skipped."""
        codes = codes.copy()
        for feature, cuts in self.cuts.items():
            codes[:, feature] = binned(codes[:, feature], cuts)
        return (codes[:, self.features] == self.values).astype(float)

    def predict_proba(self, codes: np.ndarray) -> np.ndarray:
        scores = self._indicators(codes) @ self.log_likelihoods.T + self.log_prior
        return softmax(scores.round(11), axis=1)  # so that the order of a sum decides no tie

    def predict(self, codes: np.ndarray) -> np.ndarray:
        return self.predict_proba(codes).argmax(axis=1)


class NaiveBayesClassifier(CodedClassifier):
    """The learner "naive_bayes": Laplace's correction on every count, and unknown values skipped."""

    def learn(self, table: CodedTable) -> Counts:
        return Counts(table)
