"""What a policy is shown."""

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
