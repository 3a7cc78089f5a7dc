"""What is measured for a statement, and the one rule that turns true and false into a verdict."""

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import pandas as pd
from scipy import stats

Reading = Mapping[str, str]  # an answer to each choice

VERDICTS = REPRODUCED, DEPENDS, NOT_REPRODUCED, NOT_TESTED = (
    "reproduced",
    "depends on a choice",
    "not reproduced",
    "not tested",
)


class Measurement(NamedTuple):
    """Our number for a statement under one reading, with its 95% interval if chance has a part in it."""

    ours: float
    low: float = math.nan
    high: float = math.nan
    case: str = ""  # where it was measured, such as the set, policy or budget


def mean_of(values: pd.Series, case: str = "") -> Measurement:
    """The mean, with the ordinary t interval: the papers speak of these very rows, not of a new sample."""
    mean, margin = values.mean(), values.sem() * stats.t.ppf(0.975, values.count() - 1)
    return Measurement(mean, mean - margin, mean + margin, case)


def ratio_of(above: pd.Series, below: pd.Series, case: str = "") -> Measurement:
    """The ratio of two paired means, with its interval by the delta method."""
    scale = max(below.mean(), 1e-9)  # against nothing, any amount is too large
    ratio = above.mean() / scale
    noise = (above - ratio * below) / scale
    return mean_of(ratio + noise - noise.mean(), case)


def least(cases: Iterable[Measurement]) -> Measurement:
    """The smallest, by which a sentence about every case stands or falls."""
    return min(cases, key=lambda measurement: measurement.ours)


def verdict_from(holds: pd.Series) -> str:
    """A statement's verdict, from whether it is true under each reading."""
    if holds.empty:
        return NOT_TESTED
    return REPRODUCED if holds.all() else DEPENDS if holds.any() else NOT_REPRODUCED


def by_fold(results: pd.DataFrame, *columns: str) -> pd.DataFrame:
    """The values in percentage points, with a row for each fold and a column for each of ``columns``."""
    return 100 * results.pivot_table("value", ["repeat", "fold"], list(columns), sort=False)
