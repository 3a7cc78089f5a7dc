"""Lines 3 to 5 of Algorithm 1: score the queries, and take the best that the budget allows."""

import math
import warnings
from collections import Counter
from collections.abc import Callable
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from afa_lib.datasets.prices import fits
from afa_lib.melville.learners import Learner
from afa_lib.melville.queries import Batch, Purse, Queries
from afa_lib.melville.state import CellState
from afa_lib.melville.table import Table

Policy = Callable[[CellState], Any]
FIRST_SAMPLE = 5  # cells of a wholly blank column that are bought before any score is believed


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


def state_of(learner: Learner, queries: Queries, batch_size: int, random_state: Any) -> CellState:
    """What the policy is shown. Free cells are taken whatever it thinks, so they are no candidates."""
    if isinstance(random_state, Integral):
        # Asking again after filling cells in must not replay the same sample.
        random_state = [int(random_state), int(np.isnan(learner.table.codes).sum())]
    paid = queries[queries.prices > 0]
    return CellState(learner, paid.rows, paid.features, batch_size, np.random.default_rng(random_state))


def score_queries(policy: Policy, state: CellState, queries: Queries) -> np.ndarray:
    """The policy's score for each query, and inf for a free one. It is not asked if those fill the batch."""
    scores, paid = np.full(len(queries), np.inf), queries.prices > 0
    if paid.any() and state.batch_size > (~paid).sum():
        scores[paid] = _scores(policy, state)
    return scores


def best_queries(
    scores: np.ndarray, state: CellState, queries: Queries, purse: Purse, sample_blank_columns: bool
) -> Batch:
    """A batch that the purse can pay for: free cells, then a sample of blank columns (NaN), then by score."""
    features, paid = queries.features, queries.prices > 0
    shuffled = state.rng.permutation(len(queries))  # so that equal scores come in random order
    order = shuffled[np.argsort(-_rounded(scores)[shuffled], kind="stable")]

    scores[np.flatnonzero(paid)[state.fillers]] = 0
    turn = np.where(paid, FIRST_SAMPLE, -1)
    if sample_blank_columns:
        for sample in _first_samples(state.table, features, shuffled[paid[shuffled]]):
            turn[sample], scores[sample] = np.arange(len(sample)), np.nan
    order = order[np.argsort(turn[order], kind="stable")]
    taken = _within_budget(order, queries.prices, state.batch_size, purse.spent, purse.budget)
    by_chance = _by_chance(taken, scores, features) & paid[taken]
    return Batch(queries.rows[taken], features[taken], scores[taken], by_chance)


def _first_samples(table: Table, features: np.ndarray, queries: np.ndarray) -> list[np.ndarray]:
    """For each wholly blank column, its first few of ``queries``."""
    blank = np.flatnonzero(np.isnan(table.codes[table.labels >= 0]).all(axis=0))
    return [queries[features[queries] == feature][:FIRST_SAMPLE] for feature in blank]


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
    for feature in np.unique(features[taken]):
        by_chance |= (features[taken] == feature) & np.isin(ranks[taken], ranks[left & (features != feature)])
    return by_chance


def _scores(policy: Policy, state: CellState) -> np.ndarray:
    answer, name = policy(state), getattr(policy, "__name__", policy)
    if np.shape(answer) != state.rows.shape:
        raise ValueError(
            f"policy {name} must return one score for each of the {len(state.rows)} rows of "
            f"state.candidates, but returned {type(answer).__name__} of shape {np.shape(answer)}"
        )
    if isinstance(answer, pd.Series):
        answer = _in_order_of(state.candidates, answer, name)
    try:
        scores = np.asarray(answer, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"policy {name} must return numbers: {error}") from None
    if np.isnan(scores).all():
        warnings.warn(f"policy {name} scored every cell NaN, so the cells are bought at random", stacklevel=2)
    return scores


def _in_order_of(candidates: pd.DataFrame, scores: pd.Series, name: Any) -> pd.Series:
    """Sorting or grouping reorders a Series, so its labels decide which cell each score is for."""
    labels, named = scores.index.tolist(), [candidates["row"].tolist(), candidates["feature"].tolist()]
    if labels in named:  # looked up by each candidate's row or feature
        return scores
    for given, own in [
        (labels, list(zip(*named, strict=True))),
        (scores.index.get_level_values(-1).tolist(), candidates.index.tolist()),
    ]:
        position = {label: at for at, label in enumerate(given)}
        if position.keys() == set(own):
            return scores.iloc[[position[label] for label in own]]
    if Counter(labels) in map(Counter, named):
        raise ValueError(f"policy {name} returned its scores in another order than that of state.candidates")
    return scores


def _rounded(scores: np.ndarray) -> np.ndarray:
    """Scores to 11 digits, so that neither rounding error nor the currency decides a tie."""
    mantissas, exponents = np.frexp(scores)
    return np.ldexp(np.round(mantissas * 2.0**36), exponents - 36)
