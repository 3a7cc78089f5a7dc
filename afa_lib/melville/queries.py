"""What Algorithm 1 keeps track of: the queries Q, a batch S, and the money."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from afa_lib.datasets.prices import fits
from afa_lib.melville.table import Table


class Batch(NamedTuple):
    """S: the chosen cells by position, best first."""

    rows: np.ndarray
    features: np.ndarray
    scores: np.ndarray
    tie_breaks: np.ndarray


class Purse(NamedTuple):
    """A budget, and the prices paid from it."""

    budget: float
    paid: tuple[float, ...] = ()

    @property
    def cells(self) -> int:
        return len(self.paid)

    @property
    def spent(self) -> float:
        return math.fsum(self.paid)

    def after(self, batch: Batch, table: Table) -> "Purse":
        """The purse once it has paid for the batch, but for blank cells that ``table`` no longer offers."""
        cells = batch.rows, batch.features
        charged = ~np.isnan(table.codes[cells]) | table.available[cells]
        return Purse(self.budget, (*self.paid, *table.prices[cells][charged].tolist()))


@dataclass(frozen=True, eq=False)
class Queries:
    """Q: cells by position, in the table's order, with their prices."""

    rows: np.ndarray
    features: np.ndarray
    prices: np.ndarray

    @classmethod
    def of(cls, table: Table) -> "Queries":
        return cls(*(cells := table.queries()), table.prices[cells])

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, kept: np.ndarray) -> "Queries":
        return Queries(self.rows[kept], self.features[kept], self.prices[kept])

    def within(self, purse: Purse) -> "Queries":
        return self[fits(purse.spent + self.prices, purse.budget)]

    def without(self, batch: Batch) -> "Queries":
        width = self.features.max() + 1
        return self[~np.isin(self.rows * width + self.features, batch.rows * width + batch.features)]
