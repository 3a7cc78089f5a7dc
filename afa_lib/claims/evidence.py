"""The one standard of evidence by which both papers' statements are judged.

A statement is turned into effects that are above zero if it is true. Their intervals take the folds for
independent, because the papers speak of these very rows: the question is whether another seed would agree.
"""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import pandas as pd
from scipy import stats

OUTCOMES = HOLDS, UNCLEAR, FAILS = "holds", "unclear", "fails"  # under one reading
VERDICTS = REPRODUCED, DEPENDS, INCONCLUSIVE, NOT_REPRODUCED, NOT_TESTED = (
    "reproduced",
    "depends on a choice",
    "inconclusive",
    "not reproduced",
    "not tested",
)
MIXED = "mixed"  # a claim whose statements have different verdicts
# The p-value below which a statement fails. Another seed often undoes a result that only just passes 0.05.
SURELY = 0.005


class Effect(NamedTuple):
    """A mean over ``count`` folds, with its standard error."""

    case: str  # such as the set, policy or budget
    size: float
    sem: float
    count: int  # type: ignore[assignment]

    @classmethod
    def of(cls, case: Any, values: pd.Series) -> "Effect":
        return cls(str(case), values.mean(), values.sem(), values.count())

    def margin(self, level: float = 0.05) -> float:
        return self.sem * stats.t.ppf(1 - level / 2, self.count - 1)


class Finding(NamedTuple):
    """A statement under one reading, by the case that comes nearest to failing it."""

    outcome: str
    effect: float
    low: float = math.nan
    high: float = math.nan
    case: str = ""


def exactly(holds: Any, effect: float, case: str = "") -> Finding:
    """For a statement in which chance has no part."""
    return Finding(HOLDS if holds else FAILS, float(effect), case=case)


def clearly(effects: Iterable[Effect]) -> Finding:
    """It holds if every 95% interval lies above zero, and fails if an effect is ``SURELY`` below it.

    Among many cases one may lie below by chance, so that level is shared among them (Bonferroni).
    """
    effects = list(effects)
    weakest = min(effects, key=lambda effect: effect.size / max(effect.sem, 1e-12))
    low, high = weakest.size - weakest.margin(), weakest.size + weakest.margin()
    fails = weakest.size + weakest.margin(SURELY / len(effects)) < 0
    return Finding(HOLDS if low > 0 else FAILS if fails else UNCLEAR, weakest.size, low, high, weakest.case)


def everywhere(effects: Iterable[Effect]) -> Finding:
    """As :func:`clearly`, for a sentence about the means alone: it holds if they are all above zero."""
    finding = clearly(effects)
    return finding._replace(outcome=HOLDS) if finding.effect > 1e-9 else finding


def verdict_from(outcomes: Iterable[str]) -> str:
    """A statement's verdict from its outcome under each reading, of which our figures' own comes first."""
    outcomes = list(outcomes)
    if set(outcomes) == {FAILS}:
        return NOT_REPRODUCED
    if HOLDS in outcomes and FAILS in outcomes:
        return DEPENDS
    return REPRODUCED if outcomes[0] == HOLDS and outcomes.count(HOLDS) > len(outcomes) / 2 else INCONCLUSIVE


def by_fold(results: pd.DataFrame, *columns: str) -> pd.DataFrame:
    """The values in percentage points, with a row for each fold and a column for each of ``columns``."""
    return 100 * results.pivot_table("value", ["repeat", "fold"], list(columns), sort=False)
