"""The bundled data sets, read from the plain files that ``data/README.md`` describes."""

import json

import pandas as pd

from afa_lib.datasets.dataset import Dataset, KapoorSettings, MelvilleSettings
from afa_lib.resources import DATA

NAMES = ("car", "audiology", "lymph", "vote", "glass2", "breast", "iris", "heart", "diabetes_synthetic")
# The benchmark's sets. A method is tuned on the first twelve, and judged on the others.
SPLITS = {
    "dev": (*NAMES[:8], "soybean", "ionosphere", "credit-g", "hepatitis"),
    "test": (
        *("bupa", "hypothyroid", "splice", "contraceptive", "mammographic", "nursery"),
        *("chess", "mushroom", "sonar", "spambase", "satimage", "segment"),
    ),
}
ALL_NAMES = tuple(dict.fromkeys([*NAMES, *SPLITS["dev"], *SPLITS["test"]]))

# Melville et al. give no sizes. Ours were found in pilot runs and then fixed: see docs/choices.md.
_MELVILLE = {
    "car": MelvilleSettings(6000, 7000, 25, 20, 1728 * 6),
    "audiology": MelvilleSettings(1500, 3000, 50, 20, 226 * 69),
    "lymph": MelvilleSettings(600, 1000, 10, 40, 148 * 18),
    "vote": MelvilleSettings(900, 1200, 10, 30, 435 * 16),
}
_EQUAL_COSTS = (10, 20, 25, 30, 40, 50, 75, 100, 125, 150, 175, 200), (10, 25, 50, 100, 200)
_UNEQUAL_COSTS = (25, 50, 75, *range(100, 501, 50)), (25, 50, 100, 200, 500)
DIABETES_SETTINGS = KapoorSettings(*_UNEQUAL_COSTS, 5)
_KAPOOR = {
    **dict.fromkeys(["glass2", "breast", "iris"], KapoorSettings(*_EQUAL_COSTS, 3)),
    "vote": KapoorSettings(*_EQUAL_COSTS, 3, blank_is_a_value=True),
    "heart": KapoorSettings(*_UNEQUAL_COSTS, 7),
    "diabetes_synthetic": DIABETES_SETTINGS,
}


def load_dataset(name: str) -> Dataset:
    """A set of the papers or of the benchmark, as a ``Dataset`` with the prices and settings used on it.

    data/README.md gives each set's source and credit. Example: ``heart = load_dataset("heart")``
    """
    if name not in ALL_NAMES:
        raise ValueError(f"there is no bundled data set {name!r}; choose from {', '.join(ALL_NAMES)}")
    folder = DATA if name in NAMES else DATA / "benchmark"
    domains = json.loads((folder / "domains.json").read_text())[name]
    table = pd.read_csv(folder / f"{name}.csv", dtype=str, keep_default_na=False, na_values=[""])
    table = table.astype({c: pd.CategoricalDtype(domains[c]) if c in domains else float for c in table})
    X, y = table.iloc[:, :-1].copy(), table.iloc[:, -1].copy()
    if name == "heart":
        costs = heart_prices()["scaled"]
    elif (folder / f"{name}_costs.csv").exists():
        costs = pd.read_csv(folder / f"{name}_costs.csv", index_col="feature")["cost"]
    else:
        costs = pd.Series(1, index=X.columns)
    costs = costs.astype(float).rename("cost").rename_axis("feature")
    return Dataset(X, y, costs, name, melville=_MELVILLE.get(name), kapoor=_KAPOOR.get(name))


def heart_prices() -> pd.DataFrame:
    """Turney's prices by feature: ``cost``, ``group`` (NaN if none), ``discounted`` and ``scaled``.

    ``discounted`` is the price after another test of the same group; ``scaled`` is the experiments' 1 to 7.
    """
    return pd.read_csv(DATA / "heart_costs.csv", index_col="feature")
