"""What a policy is shown, and what it must answer."""

import warnings
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from afa_lib.melville.learners import Learner
from afa_lib.melville.table import Table


@dataclass(frozen=True, eq=False)
class CellState:
    """One step of Algorithm 1. A policy maps it to a score for each of ``candidates``.

    The highest scores are bought, equal ones in random order, and NaN ("not considered") last.
    """

    learner: Learner
    rows: np.ndarray  # the candidates, by position
    features: np.ndarray
    batch_size: int  # b
    rng: np.random.Generator

    @property
    def table(self) -> Table:
        return self.learner.table

    @property
    def prices(self) -> np.ndarray:
        return self.table.prices[self.rows, self.features]

    @cached_property
    def fillers(self) -> np.ndarray:
        """A policy may set this where it ranks a cell only to fill the batch. That score is reported as 0."""
        return np.zeros(len(self.rows), dtype=bool)

    @cached_property
    def candidates(self) -> pd.DataFrame:
        """The queries Q that the budget allows: row, feature, cost."""
        return self.table.describe(self.rows, self.features)

    @cached_property
    def X(self) -> pd.DataFrame:
        """F, with the cells known so far."""
        return self.table.frame()

    @cached_property
    def y(self) -> pd.Series:
        return self.table.target()

    @cached_property
    def model(self) -> Any:
        """M, fitted on ``X`` and ``y``."""
        return self.learner.model(self.table.codes)


Policy = Callable[[CellState], Any]


def checked_scores(policy: Policy, state: CellState) -> np.ndarray:
    """The policy's answer, as a number for each candidate in order."""
    answer, name = policy(state), getattr(policy, "__name__", policy)
    if np.shape(answer) != state.rows.shape:
        raise ValueError(
            f"policy {name} must return one score for each of the {len(state.rows)} rows of "
            f"state.candidates, but returned {type(answer).__name__} of shape {np.shape(answer)}"
        )
    if isinstance(answer, pd.Series):
        answer = _in_order_of(state.candidates, answer, name)
    try:
        scores = np.asarray(answer, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"policy {name} must return numbers: {error}") from None
    if np.isnan(scores).all():
        warnings.warn(f"policy {name} scored every cell NaN, so the cells are bought at random", stacklevel=2)
    return scores


def _in_order_of(candidates: pd.DataFrame, scores: pd.Series, name: Any) -> pd.Series:
    """Sorting or grouping reorders a Series, so its labels decide which cell each score is for."""
    labels, named = scores.index.tolist(), [candidates["row"].tolist(), candidates["feature"].tolist()]
    if labels in named:  # looked up by each candidate's row or feature
        return scores
    for given, own in [
        (labels, list(zip(*named, strict=True))),
        (scores.index.get_level_values(-1).tolist(), candidates.index.tolist()),
    ]:
        position = {label: at for at, label in enumerate(given)}
        if position.keys() == set(own):
            return scores.iloc[[position[label] for label in own]]
    if Counter(labels) in map(Counter, named):
        raise ValueError(f"policy {name} returned its scores in another order than that of state.candidates")
    return scores
