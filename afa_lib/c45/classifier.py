"""C4.5 as a scikit-learn classifier."""

from collections.abc import Callable, Iterator
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from afa_lib.c45.tree import CodedTable, PrunedTree, fit_tree
from afa_lib.datasets.encoding import Schema, encode_labels, estimator_frame
from afa_lib.datasets.habits import PLAIN
from afa_lib.datasets.new_cases import unseen_cells
from afa_lib.datasets.times import written


class CodedClassifier(ClassifierMixin, BaseEstimator):
    """scikit-learn's interface to a learner of codes. Algorithm 1 calls ``learn`` without it."""

    learn: Callable[..., Any]  # from a CodedTable to a model whose predict and predict_proba take codes

    def fit(self, X: Any, y: Any) -> Self:
        frame = estimator_frame(self, X, reset=True)
        self.classes_, labels = encode_labels(y, len(frame))
        self.schema_ = Schema.of(frame)
        codes = self.schema_.encode(frame)
        self.known_ = (~np.isnan(codes)).sum(axis=0)
        self.model_ = self.learn(CodedTable(codes, labels, self.schema_.sizes, len(self.classes_)))
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        codes = self._codes(X)
        return self.model_.predict_proba(codes)

    def predict(self, X: Any) -> np.ndarray:
        codes = self._codes(X)
        return self.classes_[self.model_.predict(codes)]

    def _codes(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        frame = estimator_frame(self, X, reset=False)
        unseen_cells(frame, self.schema_, self.known_)  # which refuses a column of strange categories
        return self.schema_.encode(frame)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class C45Classifier(CodedClassifier):
    """Quinlan's C4.5, with the default settings of Weka's J48: the learner of Melville et al.

    Category, text and boolean columns get a branch for each value, numeric ones a threshold. A row with an
    unknown value (NaN, or a category never declared in training) goes down every branch, in fractions.
    ``laplace`` adds one to each class count of a leaf when it gives probabilities. As in J48, ``predict``
    ignores it, so for a row with unknown values it may not name the class of highest probability.

    Reference: Quinlan 1993. Example: ``print(C45Classifier().fit(X, y).export_text())``
    """

    def __init__(self, *, laplace: bool = True) -> None:
        self.laplace = laplace

    def learn(self, table: CodedTable) -> PrunedTree:
        return fit_tree(table, laplace=self.laplace)

    def export_text(self) -> str:
        """The pruned tree, a line for each branch. A leaf shows its class and (weight/errors)."""
        check_is_fitted(self)
        return "\n".join(self._lines(0, "")) or self._leaf(0, 0)

    def _lines(self, index: int, indent: str) -> Iterator[str]:
        node = self.model_.nodes[index]
        if node["feature"] < 0:
            return
        name, domain = self.schema_.columns[node["feature"]], self.schema_.domains[node["feature"]]
        threshold = node["threshold"] / self.model_.scales[node["feature"]]
        cut = "" if domain else written(threshold, self.schema_.habits.get(name, PLAIN).kind)
        tests = [f"= {value}" for value in domain] if domain else [f"<= {cut}", f"> {cut}"]
        for child, test in enumerate(tests, start=node["first"]):
            is_leaf = self.model_.nodes[child]["feature"] < 0
            yield f"{indent}{name} {test}" + (f": {self._leaf(child, index)}" if is_leaf else "")
            yield from self._lines(child, indent + "|   ")

    def _leaf(self, index: int, parent: int) -> str:
        node = self.model_.nodes[index]
        best = self.model_.counts[index if node["total"] else parent].argmax()
        return f"{self.classes_[best]} ({node['total']:.2f}/{node['errors']:.2f})"
