"""The one type that a bundled set and a user's file both become."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """A labelled table with a price for each feature.

    In ``X`` a nominal column is a pandas category and an unknown cell is NaN. ``costs`` is indexed by
    column name. ``available``, shaped like ``X``, is False where a cell is marked as impossible to get.
    """

    X: pd.DataFrame
    y: pd.Series
    costs: pd.Series
    name: str = "data"
    available: pd.DataFrame | None = None

    def __repr__(self) -> str:
        rows, features = self.X.shape
        unknown = int(self.X.isna().to_numpy().sum())
        return (
            f"Dataset({self.name!r}: {rows} rows, {features} features, "
            f"{self.y.nunique()} classes, {unknown} unknown cells)"
        )
