"""The one type that a bundled set and a user's file both become."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class MelvilleSettings:
    """Figure 1 on one set: the cells given at the early and the later start, and the batches bought."""

    early_start: int
    later_start: int
    batch_size: int
    steps: int
    table_cells: int  # the size of the table that these were chosen for


@dataclass(frozen=True)
class KapoorSettings:
    """Figures 1 to 3 on one set: the learning budgets b_L, five of them for side experiments, and b_C."""

    budgets: tuple[float, ...]
    five_budgets: tuple[float, ...]
    classifier_budget: float
    blank_is_a_value: bool = False  # as an abstention is in a vote


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """A labelled table with a price for each feature.

    In ``X`` a nominal column is a pandas category and an unknown cell is NaN. ``costs`` is indexed by
    column name. ``available``, shaped like ``X``, is False where a cell is marked as impossible to get.
    A set from a paper's figures carries their settings in ``melville`` or ``kapoor``, and keeps them through
    ``dataclasses.replace``. The ``name`` is only a label.

    ``read_table`` also fills in ``columns``, the role and type that it gave each column of the file, and from
    the user's lists ``shared_costs`` and ``loss_matrix``, in the form that the classifiers take.

    Example: ``Dataset(X, y, costs=pd.Series(1.0, X.columns), name="mine")``
    """

    X: pd.DataFrame
    y: pd.Series
    costs: pd.Series
    name: str = "data"
    available: pd.DataFrame | None = None
    melville: MelvilleSettings | None = None
    kapoor: KapoorSettings | None = None
    shared_costs: dict[tuple[str, ...], float] | None = None
    loss_matrix: pd.DataFrame | None = None
    columns: pd.DataFrame | None = None

    def for_sale(self) -> pd.Series:
        """For each feature, the number of blank cells that can be bought and learned from."""
        blank = self.X.isna() if self.available is None else self.X.isna() & self.available
        return blank[self.y.notna().to_numpy()].sum()

    def __repr__(self) -> str:
        rows, features = self.X.shape
        classes, blanks = self.y.nunique(), self.X.isna().to_numpy().sum()
        sizes = f"{rows} rows, {features} features, {classes} classes, {blanks} unknown cells"
        return f"Dataset({self.name!r}: {sizes})"
