"""Filling the blanks of held-out rows, so that they can stand in for new cases. This is not in the paper.

A new case has the tests that it is asked for, and a blank says nothing about its class. Tests that overlap
must still overlap after the filling, or naive Bayes would be marked on rows made to its own assumption.

So we use a Gaussian copula. Behind each cell lies a standard normal *score*, which says how high the value is
for its class, and a row's scores depend on a few common factors. A blank's score is drawn given the rest of
its row. The blank then gets the held-out value at that quantile, so that no value comes from a training row.
"""

import numpy as np
from scipy.special import ndtr, ndtri
from scipy.stats import rankdata

# These constants were chosen on made-up tables.
FACTORS, SWEEPS = 3, 40
FIRST_NOISE = 0.03  # the sampler starts from tests that all but repeat each other, and the data part them
NOISE_PRIOR, LOADING_PRIOR = 0.01, 2.0  # a variance, with the weight of two values; a precision
MOST_ROWS, LAST_SWEEPS = 1000, 5  # only the last sweeps go over all the rows of a larger table


def drawn_scores(
    values: np.ndarray, is_nominal: np.ndarray, labels: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """A score for each cell of ``values``, which holds numbers, categories' positions, and NaN for a blank.

    This is a Gibbs sampler for the factor model, in which a known cell only confines its score to a range.
    """
    known = ~np.isnan(values)
    if known.all():
        return np.zeros(values.shape)
    shares = _shares_below(values, is_nominal, labels)
    scores, ranges = ndtri(shares.mean(axis=0)), ndtri(shares)
    sample, noise = rng.permutation(len(values))[:MOST_ROWS], np.full(values.shape[1], FIRST_NOISE)
    signs = np.where(_main_axis(scores[sample]).round(9) < 0, -1, 1)
    loadings = np.outer(signs * np.sqrt(1 - noise), np.eye(FACTORS)[0])
    for rows, sweeps in (sample, SWEEPS - LAST_SWEEPS), (np.arange(len(values)), LAST_SWEEPS):
        own, seen = scores[rows], known[rows]
        i, j = np.nonzero(seen)
        limits = ranges[:, rows[i], j]
        for _ in range(sweeps):
            factors = _drawn_coefficients(own, weights := seen / noise, loadings, 1, rng)
            own[i, j] = _drawn_within(limits, (factors @ loadings.T)[i, j], np.sqrt(noise)[j], rng)
            loadings = _drawn_coefficients(own.T, weights.T, factors, LOADING_PRIOR, rng)
            squares = (seen * (own - factors @ loadings.T) ** 2).sum(axis=0)
            noise = (squares + 2 * NOISE_PRIOR) / rng.chisquare(seen.sum(axis=0) + 2)
            variances = (loadings**2).sum(axis=1) + noise  # which must be 1
            loadings, noise = loadings / np.sqrt(variances)[:, None], noise / variances
        scores[rows] = own
    return np.where(known, scores, rng.normal(factors @ loadings.T, np.sqrt(noise)))


def _drawn_within(
    limits: np.ndarray, centre: np.ndarray, spread: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Normal draws, each between its two limits."""
    low, high = ndtr((limits - centre) / spread)
    shares = np.clip(low + (high - low) * rng.random(len(low)), 1e-9, 1 - 1e-9)
    return np.clip(centre + spread * ndtri(shares), *limits)


def _drawn_coefficients(
    targets: np.ndarray, weights: np.ndarray, inputs: np.ndarray, prior: float, rng: np.random.Generator
) -> np.ndarray:
    """For each row of ``targets``, a posterior draw of its coefficients in a weighted ridge regression."""
    products = (inputs[:, :, None] * inputs[:, None]).reshape(len(inputs), -1)
    precisions = (weights @ products).reshape(-1, FACTORS, FACTORS) + prior * np.eye(FACTORS)
    jitter = np.linalg.cholesky(precisions) @ rng.standard_normal((len(targets), FACTORS, 1))
    return np.linalg.solve(precisions, (weights * targets @ inputs)[..., None] + jitter)[..., 0]


def _shares_below(values: np.ndarray, is_nominal: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The shares of a cell's class that lie below its value, and not above it. A blank has 0 and 1."""
    values, shares = values.copy(), np.empty((2, *values.shape))
    for j in np.flatnonzero(is_nominal):
        if (known := ~np.isnan(values[:, j])).any():
            values[known, j] = _ranked_by_class(values[known, j].astype(int), labels[known])
    for label in np.unique(labels):
        own = values[labels == label]
        blank, count = np.isnan(own), np.maximum((~np.isnan(own)).sum(axis=0), 1)
        first, last = (rankdata(np.where(blank, np.inf, own), end, axis=0) for end in ("min", "max"))
        shares[:, labels == label] = np.where(blank, 0, (first - 1) / count), np.where(blank, 1, last / count)
    return shares


def _ranked_by_class(codes: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Categories have no order, so they are ranked by the class that they point to: there overlap matters."""
    counts = np.full((codes.max() + 1, labels.max() + 1), 1e-9)
    np.add.at(counts, (codes, labels), 1)
    sizes = counts.sum(axis=1, keepdims=True)
    leanings = counts / sizes - counts.sum(axis=0) / counts.sum()
    places = leanings @ _main_axis(leanings * np.sqrt(sizes))
    return rankdata(places.round(8), "ordinal")[codes]  # rounded, so that the last digits decide no tie


def _main_axis(points: np.ndarray) -> np.ndarray:
    """The first singular vector, by power iteration. An SVD would leave its sign to the processor."""
    axis = np.sqrt(np.arange(points.shape[1]) + 2.0)
    for _ in range(20):
        axis = points @ axis @ points
        axis /= np.linalg.norm(axis) + 1e-9
    return axis


def filled(values: np.ndarray, known: np.ndarray, scores: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """``values``, in which each blank has the known value of its group and column at its score's quantile."""
    values = values.copy()
    for group in np.unique(groups):
        own = np.flatnonzero(groups == group)
        order = np.argsort(np.where(known[own], scores[own], np.inf), axis=0, kind="stable")
        places = (ndtr(scores[own]) * known[own].sum(axis=0) * (1 - 1e-9)).astype(int)
        ascending = np.take_along_axis(values[own], order, axis=0)
        values[own] = np.where(known[own], values[own], np.take_along_axis(ascending, places, axis=0))
    return values
