"""Probabilities that can be believed. This is not in the paper; docs/results.md has the measurements.

Naive Bayes counts overlapping tests twice, and the search picks the tests that happen to look best. So the
evidence of every test is tempered by one exponent, which is chosen on held-out rows. The result is naive
Bayes again, so the search and the loss matrix both work with the tempered probabilities.
"""

from collections.abc import Callable, Iterator

import numpy as np
from scipy import sparse
from scipy.special import log_softmax

from afa_lib.kapoor.calibration.filling import drawn_scores, filled
from afa_lib.kapoor.plan import ANSWER, Plan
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


def surprise(scores: np.ndarray, labels: np.ndarray) -> float:
    """The summed log loss of scores that are log probabilities but for a constant in each row."""
    return -np.maximum(log_softmax(scores, axis=1)[np.arange(len(labels)), labels], -MOST_SURPRISE).sum()


def best_exponent(surprises: np.ndarray) -> float:
    """Of ``EXPONENTS``, the least surprised. It stays near 1 where the rows say little."""
    return float(EXPONENTS[np.argmin(surprises + 2 * np.log(EXPONENTS) ** 2)])


def tempered(posterior: Posterior, exponent: float) -> Posterior:
    """Dirichlets of the same weight, with P(value | class) ∝ P(value) × (their ratio) ** ``exponent``."""
    means = posterior.flat_means()
    flat = means * (means / (posterior.class_prior @ means)) ** (exponent - 1)
    flat *= (posterior.by_feature(posterior.flat) / posterior.by_feature(flat))[:, posterior.owners]
    tells = posterior.by_feature((means != means[0]).any(axis=0) * 1) > 0
    return posterior.with_parameters(np.where(tells[posterior.owners], flat, posterior.flat))


def calibrated(
    plan_from: Callable[[np.ndarray], tuple[Plan, np.ndarray]],
    values: np.ndarray,
    is_nominal: np.ndarray,
    labels: np.ndarray,
) -> Posterior:
    """The tempered model of all rows. ``plan_from(rows)`` learns from some, and gives the codes of all.

    ``values`` is the table before any cuts, from which the overlap of the tests is learned.
    """
    whole, known = plan_from(np.arange(len(labels)))[0], ~np.isnan(values)
    rng, surprises = np.random.default_rng(0), np.where(EXPONENTS <= 1, 0, np.inf)  # never sharper
    scores = drawn_scores(values, is_nominal, labels, rng)
    for train, test in held_out_folds(labels, rng) if whole.test_at(whole.root) != ANSWER else ():
        plan, codes = plan_from(train)
        cases = filled(codes[test], known[test], scores[test], labels[test])
        rows, features = np.nonzero(plan.tests_done(cases))
        slots = plan.posterior.starts[features] + cases[rows, features]
        results = sparse.csr_array(
            (np.ones(len(rows)), (rows, slots)), shape=(len(test), plan.tables.shape[1])
        )
        prior = np.log(plan.posterior.class_prior + 1e-300)
        for k, exponent in enumerate(EXPONENTS[EXPONENTS <= 1]):
            evidence = results @ np.log(tempered(plan.posterior, exponent).flat_means()).T
            surprises[k] += surprise(prior + evidence, labels[test])
    return tempered(whole.posterior, best_exponent(surprises))
