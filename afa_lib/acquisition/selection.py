"""Steps 4 and 5 of Algorithm 1: score the queries, and take the best that the budget allows."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from afa_lib.acquisition.learners import Learner
from afa_lib.acquisition.state import State
from afa_lib.datasets.prices import fits

Policy = Callable[[State], Any]
FIRST_SAMPLE = 5  # cells of a wholly blank column that are bought before any score is believed


class Batch(NamedTuple):
    rows: np.ndarray
    features: np.ndarray
    scores: np.ndarray
    tie_breaks: np.ndarray


def select(
    policy: Policy,
    learner: Learner,
    count: int,
    rng: np.random.Generator,
    *,
    budget: float = math.inf,
    spent: float = 0.0,
    sample_blank_columns: bool = False,
) -> Batch:
    """Up to ``count`` queries, best first: free cells (score inf), blank columns (NaN), then by score."""
    table = learner.table
    rows, features = table.queries()
    affordable = np.flatnonzero(fits(spent + table.prices[rows, features], budget))
    rows, features = rows[affordable], features[affordable]
    prices = table.prices[rows, features]
    paid = prices > 0
    scores = np.full(len(rows), np.inf)
    if paid.any() and count > (~paid).sum():
        scores[paid] = _scores(policy, State(learner, rows[paid], features[paid], count, rng))

    ranks = _rounded(scores)
    shuffled = rng.permutation(len(rows))
    order = shuffled[np.argsort(-ranks[shuffled], kind="stable")]
    turn = np.where(paid, FIRST_SAMPLE, -1)
    if sample_blank_columns:
        for feature in np.flatnonzero(np.isnan(table.codes[table.labels >= 0]).all(axis=0)):
            sample = shuffled[paid[shuffled] & (features[shuffled] == feature)][:FIRST_SAMPLE]
            turn[sample], scores[sample], ranks[sample] = np.arange(len(sample)), np.nan, np.nan
    order = order[np.argsort(turn[order], kind="stable")]

    taken: list[int] = []
    cheapest = prices.min(initial=math.inf)
    for query in order:
        if len(taken) == count or not fits(spent + cheapest, budget):
            break
        if fits(spent + prices[query], budget):
            taken.append(query)
            spent += prices[query]
    # A pick is only a tie-break if its score says nothing, or another feature's cell was left at that score.
    by_chance = ~(np.abs(ranks[taken]) > 0)
    left = np.isin(ranks, ranks[taken])
    left[taken] = False
    for feature in np.unique(features[taken]):
        by_chance |= (features[taken] == feature) & np.isin(ranks[taken], ranks[left & (features != feature)])
    return Batch(rows[taken], features[taken], scores[taken], by_chance & paid[taken])


def _scores(policy: Policy, state: State) -> np.ndarray:
    answer, name = policy(state), getattr(policy, "__name__", policy)
    if np.shape(answer) != state.rows.shape:
        raise ValueError(
            f"policy {name} must return one score for each of the {len(state.rows)} rows of "
            f"state.candidates, but returned {type(answer).__name__} of shape {np.shape(answer)}"
        )
    try:
        return np.asarray(answer, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"policy {name} must return numbers: {error}") from None


def _rounded(scores: np.ndarray) -> np.ndarray:
    """Scores to 11 digits, so that neither rounding error nor the currency decides a tie."""
    mantissas, exponents = np.frexp(scores)
    return np.ldexp(np.round(mantissas * 2.0**36), exponents - 36)
