"""The papers' data sets, read from the plain files that ``data/README.md`` describes."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from afa_lib.datasets.dataset import Dataset
from afa_lib.resources import DATA

NAMES = ("car", "audiology", "lymph", "vote", "glass2", "breast", "iris", "heart", "diabetes_synthetic")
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


def load_dataset(name: str) -> Dataset:
    """One of the papers' sets, with the prices that their experiments use (1 unless they say otherwise)."""
    if name not in NAMES:
        raise ValueError(f"there is no bundled data set {name!r}; choose from {', '.join(NAMES)}")
    domains = json.loads((DATA / "domains.json").read_text())[name]
    table = pd.read_csv(DATA / f"{name}.csv", dtype=str, keep_default_na=False, na_values=[""])
    table = table.astype({c: pd.CategoricalDtype(domains[c]) if c in domains else float for c in table})
    X, y = table.iloc[:, :-1].copy(), table.iloc[:, -1].copy()
    if name == "heart":
        costs = heart_prices()["scaled"]
    elif name == "diabetes_synthetic":
        costs = pd.read_csv(DATA / "diabetes_synthetic_costs.csv", index_col="feature")["cost"]
    else:
        costs = pd.Series(1, index=X.columns)
    return Dataset(X, y, costs.astype(float).rename("cost").rename_axis("feature"), name)


def heart_prices() -> pd.DataFrame:
    """Turney's prices by feature: ``cost``, ``group`` (NaN if none), ``discounted`` and ``scaled``.

    ``discounted`` is the price after another test of the same group; ``scaled`` is the experiments' 1 to 7.
    """
    return pd.read_csv(DATA / "heart_costs.csv", index_col="feature")


def dataset_from(name_or_path: str | Path, target: str = "", costs: str | Path = "") -> Dataset:
    """A bundled set by its name, or else a user's file: ``target`` and ``costs`` apply to a file only."""
    from afa_lib.datasets.files import read_table

    if name_or_path in NAMES:
        return load_dataset(str(name_or_path))
    if not Path(name_or_path).expanduser().exists():
        raise ValueError(f"{str(name_or_path)!r} is neither a file nor one of {', '.join(NAMES)}")
    if not target:
        raise ValueError(f"set `target` to the name of the class column of {name_or_path}")
    return read_table(name_or_path, target=target, costs=costs or None)


def load_pima_layout(path: str | Path) -> Dataset:
    """A reader's own file in the Pima set's layout: eight numeric columns and the class, header optional."""
    from afa_lib.datasets.grids import read_grids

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
    return Dataset(X, table["outcome"].astype("category"), pd.Series(PIMA_LAYOUT_COSTS, name="cost"), "pima")
