"""The data that a notebook's parameters name: a bundled set or a user's file, with any one variation."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from afa_lib.datasets.bundled import ALL_NAMES, DIABETES_SETTINGS, NAMES, load_dataset
from afa_lib.datasets.dataset import Dataset
from afa_lib.own_data.grids import read_grids
from afa_lib.own_data.reading import read_prices, read_table

PIMA_LAYOUT_COSTS = {
    "pregnancies": 1.0,
    "glucose": 4.0,
    "blood_pressure": 1.0,
    "skin_fold": 1.0,
    "insulin": 5.0,
    "bmi": 1.0,
    "pedigree": 1.0,
    "age": 1.0,
}


def dataset_from(
    name_or_path: str | Path,
    target: str = "",
    costs: str | Path = "",
    *,
    prices: str | Path = "",
    row_share: float = 1.0,
    seed: int = 0,
) -> Dataset:
    """A bundled set by its name, or else a user's file, to which alone ``target`` and ``costs`` apply.

    ``prices`` replaces the set's own: "equal" makes them all 1, and anything else is a price list's path.
    ``row_share`` keeps that share of each class's rows, drawn with ``seed``.
    """
    if name_or_path in NAMES or (name_or_path in ALL_NAMES and not Path(name_or_path).is_file()):
        data = load_dataset(str(name_or_path))
    elif not Path(name_or_path).expanduser().exists():
        raise ValueError(f"{str(name_or_path)!r} is neither a file nor one of {', '.join(ALL_NAMES)}")
    elif not target:
        raise ValueError(f"set `target` to the name of the class column of {name_or_path}")
    else:
        data = read_table(name_or_path, target=target, costs=costs or None)
    if prices:
        data = replace(data, costs=read_prices(None if prices == "equal" else prices, list(data.X), None))
    if not 0 < row_share <= 1:
        raise ValueError(f"row_share must be above 0 and at most 1, not {row_share!r}")
    if row_share == 1:
        return data
    by_class = pd.Series(np.random.default_rng(seed).random(len(data.y))).groupby(data.y.to_numpy())
    kept = (by_class.rank() - 1 < row_share * by_class.transform("size")).to_numpy()
    available = None if data.available is None else data.available[kept]
    return replace(data, X=data.X[kept], y=data.y[kept], available=available)


def load_pima_layout(path: str | Path) -> Dataset:
    """A reader's own file in the Pima set's layout: eight numeric columns and the class, header optional."""
    rows = list(read_grids(path)[0].rows.values())
    if any(len(row) != len(PIMA_LAYOUT_COSTS) + 1 for row in rows):
        raise ValueError(f"{path} must have nine columns: {', '.join(PIMA_LAYOUT_COSTS)} and the class")
    table = pd.DataFrame(rows, columns=[*PIMA_LAYOUT_COSTS, "outcome"]).replace(["", "?", "NA"], np.nan)
    if pd.to_numeric(table.iloc[0, :-1], errors="coerce").isna().all():
        table = table.iloc[1:].reset_index(drop=True)
    try:
        X = table.iloc[:, :-1].astype(float)
    except ValueError as error:
        raise ValueError(f"the first eight columns of {path} must be numbers: {error}") from None
    costs = pd.Series(PIMA_LAYOUT_COSTS, name="cost")
    return Dataset(X, table["outcome"].astype("category"), costs, "pima", kapoor=DIABETES_SETTINGS)
