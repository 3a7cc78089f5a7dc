"""Prices and budgets: checking them, and deciding what fits."""

import math
from collections.abc import Hashable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

# Three tests at 0.1 must fit a budget of 0.3, which floating point alone denies. The slack is relative,
# so that it means the same in any currency.
ROUNDING = 1e-12


def fits(total: Any, budget: float) -> Any:
    """Whether a total spend (or each of an array of them) keeps within ``budget``."""
    return total <= budget * (1 + ROUNDING)


def checked_budget(budget: Any, name: str = "budget") -> float:
    """``budget`` as a float, or an error that says what is wrong with it."""
    if isinstance(budget, bool) or not isinstance(budget, Real) or math.isnan(budget) or budget < 0:
        raise ValueError(f"{name} must be a number of at least 0, not {budget!r}")
    return float(budget)


def checked_count(count: Any, name: str, *, least: int = 0) -> int:
    """``count`` as an int, or an error that says what is wrong with it."""
    if isinstance(count, bool) or not isinstance(count, Integral) or int(count) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {count!r}")
    return int(count)


def feature_prices(costs: Any, columns: Sequence[Hashable] | pd.Index) -> np.ndarray:
    """One price for each column, from None (all 1), a number, a mapping by name, or a list in order."""
    if costs is None:
        return np.ones(len(columns))
    if isinstance(costs, Mapping | pd.Series):
        if unpriced := [column for column in columns if column not in costs]:
            raise ValueError(f"costs has no price for {unpriced}; it names {list(costs.keys())}")
        costs = [costs[column] for column in columns]
    elif np.ndim(costs) == 0:
        costs = [costs] * len(columns)
    if np.shape(costs) != (len(columns),):
        raise ValueError(f"costs needs a price for each of {len(columns)} features, not {np.shape(costs)}")
    for column, price in zip(columns, costs, strict=True):
        if not isinstance(price, Real) or not math.isfinite(price) or price < 0:
            raise ValueError(f"the cost of {column!r} must be a finite number of at least 0, not {price}")
    return np.array(costs, dtype=float)


def shared_fees(
    shared_costs: Any, features: Sequence[Hashable], prices: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each feature's group (-1 for none), and the part of its price that the group pays only once."""
    groups, fees = np.full(len(prices), -1), np.zeros(len(prices))
    if shared_costs is None:
        return groups, fees
    if not isinstance(shared_costs, Mapping) or not all(isinstance(key, tuple) for key in shared_costs):
        raise ValueError("shared_costs must map a tuple of features to the part of the price that they share")
    for group, (members, amount) in enumerate(shared_costs.items()):
        for feature in members:
            if feature not in features:
                raise ValueError(f"there is no feature {feature!r}; the features are {list(features)}")
            if groups[i := features.index(feature)] >= 0:
                raise ValueError(f"{feature!r} is in more than one group of shared_costs")
            if not isinstance(amount, Real) or not (float(amount) >= 0 and fits(amount, prices[i])):
                raise ValueError(f"{feature!r} costs {prices[i]:g}, so it cannot share a cost of {amount!r}")
            groups[i], fees[i] = group, min(float(amount), prices[i])
    return groups, fees
