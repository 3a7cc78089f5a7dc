"""What Kapoor & Greiner's figures do with a set: its budgets, its prices, its blanks and its intervals."""

import dataclasses
import math
from typing import Any

import numpy as np
import pandas as pd

from afa_lib.datasets.bundled import heart_prices
from afa_lib.datasets.dataset import Dataset, KapoorSettings
from afa_lib.datasets.prices import feature_prices
from afa_lib.experiments.comparison import meaning_of
from afa_lib.kapoor import BoundedActiveClassifier, conditional_entropy


def protocol_of(data: Dataset) -> KapoorSettings:
    """The paper's settings, if the set has them. Otherwise 10 to 200 tests to learn from, and 3 a case."""
    prices = feature_prices(data.costs, data.X.columns)
    typical = float(np.median(prices[prices > 0])) if prices.any() else 1.0
    budgets = tuple(count * typical for count in (10, 25, 50, 100, 200))
    return data.kapoor or KapoorSettings(budgets, budgets, 3 * typical)


def priced(data: Dataset, reading: str) -> Dataset:
    """Heart at either of Turney's price lists, scaled to run from 1 to 7. Any other set stays as it is."""
    discounted = meaning_of(reading, "heart_prices", {"full prices": False, "prices within a group": True})
    if not discounted or data.name != "heart":
        return data
    turneys = heart_prices()["discounted"]
    return dataclasses.replace(data, costs=(7 * (turneys / turneys.max())).map(math.ceil).astype(float))


def with_abstentions(data: Dataset) -> pd.DataFrame:
    """The table as the paper's figures see it: in vote, any answer may be an abstention."""
    return with_blanks_as_values(
        data.X, data.X.columns if data.kapoor and data.kapoor.blank_is_a_value else []
    )


def with_blanks_as_values(X: pd.DataFrame, columns: Any) -> pd.DataFrame:
    """The table, with "?" as one more value of each category column among ``columns``."""
    X = X.copy()
    for name in X[columns].select_dtypes("category"):
        if "?" not in X[name].cat.categories:
            X[name] = X[name].cat.add_categories("?").fillna("?")
    return X


def describe_features(data: Dataset, *, classifier_budget: float | None = None) -> pd.DataFrame:
    """For each feature: its cost, its number of values, Eq. 9, and whether All Data's classifier uses it."""
    budget = protocol_of(data).classifier_budget if classifier_budget is None else classifier_budget
    classifier = BoundedActiveClassifier(budget, costs=data.costs, calibrate=False)
    classifier.fit(with_abstentions(data), data.y)
    nodes, posterior = [classifier.tree()], classifier.posterior_
    for node in nodes:
        nodes += node.branches.values()
    used = {node.test for node in nodes}
    rows = [
        (data.name, feature, cost, size, conditional_entropy(posterior, feature), feature in used)
        for feature, cost, size in zip(
            posterior.features, classifier.plan_.prices, posterior.sizes, strict=True
        )
    ]
    return pd.DataFrame(rows, columns=["dataset", "feature", "cost", "values", "entropy", "in_classifier"])
