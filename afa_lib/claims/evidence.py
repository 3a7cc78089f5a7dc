"""The one standard of evidence by which both papers' statements are judged.

rules/*.toml gives each claim's statements and their rules. A statement's judge is a function of the tables
that it ``needs``, and returns a ``Finding``.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import pandas as pd

from afa_lib.experiments.statistics import paired_by_spend, paired_test

VERDICTS = REPRODUCED, DEPENDS, NOT_REPRODUCED, NOT_TESTED = (
    "reproduced",
    "depends on a choice",
    "not reproduced",
    "not tested",
)
LEVEL = 0.05

Outcome = tuple[bool, str]  # whether a statement holds under one choice, and what was measured


class Finding(NamedTuple):
    measured: str
    verdict: str


def found(holds: bool, measured: str) -> Finding:
    """The finding for a statement that no open choice can affect."""
    return Finding(measured, REPRODUCED if holds else NOT_REPRODUCED)


def under_each(
    choice: str, options: Mapping[str, str], column: str, judge: Callable[..., Outcome], *tables: pd.DataFrame
) -> Finding:
    """Judge a statement under each way of settling ``choice``, which the paper leaves open.

    ``options`` maps a value of the tables' ``column`` to the words for it, such as "With random ties".
    """
    outcomes = {
        words: judge(*(table[table[column] == value] if column in table else table for table in tables))
        for value, words in options.items()
    }
    measured = " ".join(
        f"{words} it {'holds' if holds else 'fails'}: {text}." for words, (holds, text) in outcomes.items()
    )
    holding = {bool(holds) for holds, _ in outcomes.values()}
    if len(holding) > 1:
        return Finding(f"It depends on {choice}. {measured}", DEPENDS)
    return found(holding.pop(), measured)


def leads(results: pd.DataFrame, policy: str, baseline: str, *, by_spend: bool = False) -> pd.DataFrame:
    """The paired tests, with ``lead``: the difference, signed so that above 0 is better for ``policy``."""
    tests = (paired_by_spend if by_spend else paired_test)(results, policy, baseline)
    sign = 1 if results["metric"].iloc[0] == "accuracy" else -1
    lead, margin = sign * tests["difference"], (tests["high"] - tests["low"]) / 2
    return tests.assign(lead=lead, low=lead - margin, high=lead + margin)


def leads_in_words(tests: pd.DataFrame) -> str:
    """Each set's lead in points, with the paper's test and the interval that allows for overlapping folds."""
    return ", ".join(
        f"{t.dataset} {100 * t.lead:+.1f} points (p = {t.p:.2g}; corrected interval {100 * t.low:+.1f} to "
        f"{100 * t.high:+.1f})"
        for t in tests.itertuples()
    )


def beats(results: pd.DataFrame, policy: str, baseline: str) -> Outcome:
    """On every set, the curve's mean is better at p < 0.05 by the ordinary paired t-test."""
    tests = leads(results, policy, baseline)
    return bool(((tests["lead"] > 0) & (tests["p"] < LEVEL)).all()), leads_in_words(tests)


def beats_throughout(results: pd.DataFrame, policy: str, baseline: str) -> Outcome:
    """It :func:`beats` the baseline, and at no spend is it behind by more than noise (the same test)."""
    holds, text = beats(results, policy, baseline)
    points = leads(results[results["spend"] > 0], policy, baseline, by_spend=True)
    behind = ((points["lead"] < 0) & (points["p"] < LEVEL)).sum()
    ahead = f"ahead at {(points['lead'] > 0).sum()} of the {len(points)} levels of spending"
    return holds and not behind, f"{text}; {ahead}, and behind by more than noise at {behind}"
