"""Lines 3 to 5 of Algorithm 1: score the queries, and take the best that the budget allows.

The first three functions are those lines. The rest is for what the paper does not meet: free cells, blank
columns, a budget and ties.
"""

import math
from numbers import Integral
from typing import Any

import numpy as np

from afa_lib.datasets.prices import fits
from afa_lib.melville.learners import Learner
from afa_lib.melville.queries import Batch, Purse, Queries
from afa_lib.melville.state import CellState, Policy, checked_scores

FIRST_SAMPLE = 5  # cells of a wholly blank column that are bought before any score is believed


def state_of(learner: Learner, queries: Queries, batch_size: int, random_state: Any) -> CellState:
    """Line 3: what the policy is shown. Free cells are taken whatever it thinks, so are no candidates."""
    if isinstance(random_state, Integral):
        # Asking again after filling cells in must not replay the same sample.
        random_state = [int(random_state), int(np.isnan(learner.table.codes).sum())]
    paid = queries[queries.prices > 0]
    return CellState(learner, paid.rows, paid.features, batch_size, np.random.default_rng(random_state))


def score_queries(policy: Policy, state: CellState, queries: Queries) -> np.ndarray:
    """Line 4: each query's score, or inf if it is free. The policy is not asked if those fill the batch."""
    scores, paid = np.full(len(queries), np.inf), queries.prices > 0
    if paid.any() and state.batch_size > (~paid).sum():
        scores[paid] = checked_scores(policy, state)
    return scores


def best_queries(
    scores: np.ndarray, state: CellState, queries: Queries, purse: Purse, sample_blank_columns: bool
) -> Batch:
    """Line 5: the b queries of highest score that the purse can pay for."""
    shuffled = state.rng.permutation(len(queries))  # so that equal scores come in random order
    order = shuffled[np.argsort(-_rounded(scores)[shuffled], kind="stable")]
    order, scores = _exceptions_first(order, shuffled, scores, state, queries, sample_blank_columns)
    taken = _within_budget(order, queries.prices, state.batch_size, purse.spent, purse.budget)
    by_chance = _by_chance(taken, scores, queries.features) & (queries.prices[taken] > 0)
    return Batch(queries.rows[taken], queries.features[taken], scores[taken], by_chance)


def select_batch(
    policy: Policy,
    learner: Learner,
    count: int,
    random_state: Any,
    *,
    budget: float = math.inf,
    sample_blank_columns: bool = False,
) -> Batch:
    """Algorithm 1 as far as its first batch, which is listed and not bought."""
    queries = Queries.of(learner.table).within(purse := Purse(budget))
    state = state_of(learner, queries, count, random_state)
    return best_queries(score_queries(policy, state, queries), state, queries, purse, sample_blank_columns)


def _exceptions_first(
    order: np.ndarray,
    shuffled: np.ndarray,
    scores: np.ndarray,
    state: CellState,
    queries: Queries,
    sample_blank_columns: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """Free cells, then a few of each wholly blank column (scored NaN), then the rest of ``order``."""
    table, paid = state.table, queries.prices > 0
    scores[np.flatnonzero(paid)[state.fillers]] = 0
    if paid.all() and not sample_blank_columns:
        return order, scores
    turn, shuffled = np.where(paid, FIRST_SAMPLE, -1), shuffled[paid[shuffled]]
    for feature in np.flatnonzero(
        np.isnan(table.codes[table.labels >= 0]).all(axis=0) & sample_blank_columns
    ):
        sample = shuffled[queries.features[shuffled] == feature][:FIRST_SAMPLE]
        turn[sample], scores[sample] = np.arange(len(sample)), np.nan
    return order[np.argsort(turn[order], kind="stable")], scores


def _within_budget(
    order: np.ndarray, prices: np.ndarray, count: int, spent: float, budget: float
) -> list[int]:
    """The first ``count`` queries of ``order``, passing over any that the money left cannot pay for."""
    bills = np.cumsum(np.r_[spent, prices[order[:count]]])
    unbroken = np.count_nonzero(fits(bills[1:], budget))  # nothing is passed over before this
    taken, spent = order[:unbroken].tolist(), bills[unbroken]
    cheapest = prices.min(initial=math.inf)
    for query in order[unbroken:]:
        if len(taken) == count or not fits(spent + cheapest, budget):
            break
        if fits(spent + prices[query], budget):
            taken.append(query)
            spent += prices[query]
    return taken


def _by_chance(taken: list[int], scores: np.ndarray, features: np.ndarray) -> np.ndarray:
    """A pick is a tie-break if its score says nothing, or another feature's cell was left at that score."""
    ranks = _rounded(scores)
    by_chance = ~(np.abs(ranks[taken]) > 0)
    left = np.isin(ranks, ranks[taken])
    left[taken] = False
    for rank in np.unique(ranks[left]):
        rivals = np.unique(features[left & (ranks == rank)])
        by_chance |= (ranks[taken] == rank) & ((features[taken] != rivals[0]) | (len(rivals) > 1))
    return by_chance


def _rounded(scores: np.ndarray) -> np.ndarray:
    """Scores to 11 digits, so that neither rounding error nor the currency decides a tie."""
    mantissas, exponents = np.frexp(scores)
    return np.ldexp(np.round(mantissas * 2.0**36), exponents - 36)
