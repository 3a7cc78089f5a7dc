"""Probabilities that can be believed. This is not in the paper; docs/results.md has the measurements.

Naive Bayes counts overlapping tests twice, and the search picks the tests that happen to look best, while
shrinkage can understate a test of many categories. So all the evidence is tempered, up or down, by one
exponent, which is chosen on held-out rows. The result is naive Bayes again, so the search and the loss matrix
both work with the tempered probabilities.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import log_softmax

from afa_lib.kapoor.calibration.filling import drawn_scores, filled
from afa_lib.kapoor.plan import Plan
from afa_lib.kapoor.posterior import Posterior

# These constants were chosen on the benchmark's dev sets.
EXPONENTS = 2.0 ** (np.arange(-24, 13) / 8)
FOLDS = 5
MOST_SURPRISE = 8  # nats; so that one wrong label, or a class that training lacked, decides nothing


def held_out_folds(
    labels: np.ndarray, rng: np.random.Generator, enough: float = 1000
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Training and held-out rows, until ``enough`` were held out. It works however rare a class is."""
    order = np.lexsort((rng.random(len(labels)), labels))
    for fold in range(min(FOLDS, len(labels)) if len(labels) > 1 else 0):
        if fold * len(labels) / FOLDS < enough:
            yield np.setdiff1d(order, order[fold::FOLDS]), order[fold::FOLDS]


def surprise(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each exponent's summed log loss, from log probabilities [exponent, row, class] but for a constant."""
    of_the_truth = log_softmax(scores, axis=2)[:, np.arange(len(labels)), labels]
    return -np.maximum(of_the_truth, -MOST_SURPRISE).sum(axis=1)


def best_exponent(surprises: np.ndarray) -> float:
    """Of ``EXPONENTS``, the least surprised. It stays near 1 where the rows say little."""
    return float(EXPONENTS[np.argmin(surprises + 2 * np.log(EXPONENTS) ** 2)])


def _tempered_means(posterior: Posterior, exponents: Any) -> np.ndarray:
    """P(value | class) ∝ P(value) × (their ratio) ** exponent, as [..., class, slot] for each exponent."""
    means = posterior.flat_means()
    odds = means * (means / (posterior.class_prior @ means)) ** (np.asarray(exponents)[..., None, None] - 1)
    return odds / posterior.by_feature(odds)[..., posterior.owners]


def tempered(posterior: Posterior, exponent: float) -> Posterior:
    """Dirichlets of the same weight, with their means tempered."""
    means = posterior.flat_means()
    flat = _tempered_means(posterior, exponent) * posterior.by_feature(posterior.flat)[:, posterior.owners]
    tells = posterior.by_feature((means != means[0]).any(axis=0) * 1) > 0
    return posterior.with_parameters(np.where(tells[posterior.owners], flat, posterior.flat))


def chosen_exponent(
    plan_from: Callable[[np.ndarray], tuple[Plan, np.ndarray]],
    values: np.ndarray,
    is_nominal: np.ndarray,
    labels: np.ndarray,
) -> float:
    """The best for held-out rows. ``plan_from(rows)`` learns from some rows, and gives the codes of all.

    ``values`` is the table before any cuts, from which the overlap of the tests is learned.
    """
    rng, surprises = np.random.default_rng(0), np.zeros(len(EXPONENTS))
    scores, known = drawn_scores(values, is_nominal, labels, rng), ~np.isnan(values)
    for train, test in held_out_folds(labels, rng):
        plan, codes = plan_from(train)
        cases = filled(codes[test], known[test], scores[test], labels[test])
        rows, features = np.nonzero(plan.tests_done(cases))
        slots = plan.posterior.starts[features] + cases[rows, features]
        results = sparse.csr_array((np.ones(len(rows)), (rows, slots)), (len(test), plan.tables.shape[1]))
        evidence = np.array([results @ np.log(one).T for one in _tempered_means(plan.posterior, EXPONENTS)])
        surprises += surprise(np.log(plan.posterior.class_prior + 1e-300) + evidence, labels[test])
    return best_exponent(surprises)
