"""The data that a notebook's parameters name: a bundled set or a user's file, with any one variation."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from afa_lib.datasets.bundled import ALL_NAMES, DIABETES_SETTINGS, NAMES, load_dataset
from afa_lib.datasets.cells import BLANKS, parse_number
from afa_lib.datasets.dataset import Dataset
from afa_lib.datasets.encoding import numbers_of
from afa_lib.own_data.grids import errors_naming, read_grids
from afa_lib.own_data.price_lists import price_series, read_prices
from afa_lib.own_data.reading import read_table

_PIMA_COLUMNS = ("pregnancies", "glucose", "blood_pressure", "skin_fold", "insulin", "bmi", "pedigree", "age")
PIMA_LAYOUT_COSTS = dict.fromkeys(_PIMA_COLUMNS, 1.0) | {"glucose": 4.0, "insulin": 5.0}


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
        source = None if prices == "equal" else prices
        listed, fees = read_prices(source, list(data.X))
        data = replace(data, costs=price_series(source, listed, list(data.X)), shared_costs=fees)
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
    if not any(map(parse_number, rows[0][:-1])):
        del rows[0]
    table = pd.DataFrame(rows, columns=[*PIMA_LAYOUT_COSTS, "outcome"])
    with errors_naming(path):
        X = pd.DataFrame({name: numbers_of(table[name]) for name in PIMA_LAYOUT_COSTS})
    y = table.outcome.mask(table.outcome.isin(BLANKS)).astype("category")
    costs = pd.Series(PIMA_LAYOUT_COSTS, name="cost")
    return Dataset(X, y, costs, "pima", kapoor=DIABETES_SETTINGS)
