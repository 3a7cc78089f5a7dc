"""The model named "shrunk": what a handful of bought values say, when each class borrows from the others.

The paper starts every class from a uniform Dirichlet of its own. Then a class with no values differs from one
with three, and that passes for evidence. Here a class starts from the pooled column, as a prior of some
*strength*, and a numeric column's intervals share one bell curve.
notebooks/beyond/7_recommended_probes explains it.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, ndtr, ndtri

from afa_lib.datasets.prices import fits
from afa_lib.kapoor.limits import search_size
from afa_lib.kapoor.policies import Model
from afa_lib.kapoor.posterior import Posterior

# These constants were chosen on the benchmark's dev sets.
STRENGTHS = np.array([0.3, 1, 3, 10, 40])  # the pooled column's weight, in values, for a binary feature
STRENGTH_PRIOR = np.array([0.05, 0.15, 0.25, 0.25, 0.3])
POOLED_PER_CLASS = 8  # no class counts for more values than this in the pooled column
BELL_WEIGHT = 30  # values; past this many, a numeric column's own counts outweigh its bell curve
MOST_PARTIAL_CASES = 200_000  # the weakest features are left out of a search that would be larger


class Belief(NamedTuple):
    """One feature, given its counts."""

    table: np.ndarray  # P(value | class)
    signal: float  # its χ² with the class, per row


def beliefs_of(posterior: Posterior) -> list[Belief]:
    prior = posterior.class_prior.tobytes()
    return [
        _belief(posterior.parameters(i).tobytes(), prior, domain.cuts is not None)
        for i, domain in enumerate(posterior.domains.values())
    ]


@lru_cache(maxsize=4096)  # a purchase changes only one feature
def _belief(parameters: bytes, class_prior: bytes, is_numeric: bool) -> Belief:
    prior = np.frombuffer(class_prior)
    counts = np.maximum(np.frombuffer(parameters).reshape(len(prior), -1) - 1, 0)
    n, size = counts.sum(axis=1), counts.shape[1]
    pooled = (POOLED_PER_CLASS / (n + POOLED_PER_CLASS)) @ counts + 1 / size
    pooled /= pooled.sum()
    evidence, tables = (_ordered if is_numeric and size > 2 else _unordered)(counts, n, pooled)
    chances = STRENGTH_PRIOR * np.exp(evidence - evidence.max())
    chances /= chances.sum()
    table = np.tensordot(chances, tables, axes=1) if n.any() else tables[0]
    overall = prior @ table
    signal = float(prior @ ((table - overall) ** 2 / overall).sum(axis=1))
    return Belief(table, round(signal, 12))  # so that the processor's last digits break no tie


def _unordered(counts: np.ndarray, n: np.ndarray, pooled: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each strength, the log marginal likelihood of the counts, and the table P(value | class)."""
    freedom = float(((1 - pooled) * np.minimum(4 * len(pooled) * pooled, 1)).sum())
    strengths = STRENGTHS * max(1, (freedom + 1) / 2)
    imaginary = strengths[:, None, None] * pooled
    evidence = (gammaln(imaginary + counts) - gammaln(imaginary)).sum(axis=(1, 2))
    evidence += (gammaln(strengths[:, None]) - gammaln(strengths[:, None] + n)).sum(axis=1)
    return evidence, (counts + imaginary) / (n + strengths[:, None])[..., None]


def _ordered(counts: np.ndarray, n: np.ndarray, pooled: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The same for a normal score whose mean depends on the class: the one-way random-effects model."""
    edges = ndtri(np.r_[0, pooled.cumsum()[:-1], 1])
    scores = -np.diff(np.exp(-(edges**2) / 2)) / np.sqrt(2 * np.pi) / pooled  # each interval's mean
    blur = 1 - pooled @ scores**2  # the variance within the intervals
    strengths, sums = STRENGTHS[:, None], counts @ scores
    residual = (counts @ (scores**2 + blur / 2) - sums**2 / (n + strengths)).sum(axis=1)
    prior_squares = (
        2 * STRENGTHS / (1 + STRENGTHS)
    )  # two imaginary residuals, since noise and signal sum to 1
    noise = (residual + prior_squares) / (n.sum() + 2)
    evidence = (
        0.5 * np.log(strengths / (n + strengths)).sum(axis=1)
        + np.log(prior_squares)
        - (n.sum() / 2 + 1) * np.log(noise)
    )
    spread = np.sqrt(noise[:, None] * (1 + 1 / (n + strengths)))
    bells = np.diff(ndtr((edges - (sums / (n + strengths))[..., None]) / spread[..., None]))
    weights = (BELL_WEIGHT + strengths)[..., None]
    tables = (counts + weights * (0.98 * bells + 0.02 * pooled)) / (n[:, None] + weights)
    return evidence, tables


def shrunk_posterior(counts: Posterior, prices: np.ndarray, classifier_budget: float) -> Posterior:
    """Dirichlets whose means are this model's. A feature that is left out looks the same in every class."""
    beliefs, kept = beliefs_of(counts), list[int]()
    promise = np.array([belief.signal for belief in beliefs]) / np.sqrt(np.where(prices > 0, prices, 1))
    most = MOST_PARTIAL_CASES / max(1, len(counts.classes) // 2)
    for i in np.argsort(-promise, kind="stable")[: np.count_nonzero(promise > 1e-12)].tolist():
        if prices[i] and fits(prices[i], classifier_budget):
            trial = [*kept, i]
            sizes, costs = tuple(counts.sizes[trial].tolist()), tuple(prices[trial].tolist())
            if kept and search_size(sizes, costs, classifier_budget, None) > most:
                break
            kept = trial
    flat = np.array(counts.flat)
    for i, (belief, seen) in enumerate(zip(beliefs, counts.seen(), strict=True)):
        own = flat[:, counts.starts[i] : counts.starts[i] + counts.sizes[i]]
        if i in kept or (not prices[i] and promise[i] > 1e-12):
            own[:] = belief.table * (seen + counts.sizes[i])[:, None]
        elif seen.any():
            own[:] = counts.class_prior @ belief.table * (seen.mean() + counts.sizes[i])
    return counts.with_parameters(flat)


SHRUNK = Model("shrunk", "ranked", shrunk_posterior)
