"""Eq. 6, compiled: every outcome of a run of purchases, with its Dirichlet-multinomial probability.

Both an outcome's probability (a product) and the probed feature's loss (a sum) split into one term for
each value, so the terms are tabulated once and an outcome costs a few operations.
"""

import math

import numpy as np

from afa_lib.jit import kernel


@kernel
def _expected_drop(weight: np.ndarray, term: np.ndarray, size: int, draws: int, ceiling: float) -> float:
    """E[max(0, ceiling - loss)] over the ways to share ``draws`` among ``size`` >= 2 values.

    A value drawn n times multiplies the probability by ``weight[value, n]`` and adds ``term[value, n]``,
    which never falls as n grows, to the loss.
    """
    counts = np.zeros(size, np.int64)
    left, last, total = draws, size - 2, 0.0
    while True:
        chance, margin = 1.0, ceiling
        for v in range(last):
            chance *= weight[v, counts[v]]
            margin -= term[v, counts[v]]
        if margin > term[last, 0] + term[last + 1, 0]:
            drop = 0.0
            for n in range(left + 1):
                gain = max(0.0, margin - term[last, n] - term[last + 1, left - n])
                drop += weight[last, n] * weight[last + 1, left - n] * gain
            total += chance * drop
        # Turn an odometer over all but the last two values, which share what is left.
        v = 0
        while v < last and left == 0:
            left += counts[v]
            counts[v] = 0
            v += 1
        if v == last:
            return total
        counts[v] += 1
        left -= 1


@kernel
def expected_losses(
    alpha: np.ndarray,
    sizes: np.ndarray,
    prior: np.ndarray,
    penalties: np.ndarray,
    purchases: np.ndarray,
    own_loss: bool,
) -> np.ndarray:
    """Eq. 6 for each (feature, class), after ``purchases[feature]`` purchases of it; NaN where that is 0."""
    features, classes, widest = alpha.shape
    share = np.zeros((features, classes))  # 1 / the sum of each Dirichlet's parameters
    now = np.zeros(features)
    most, worst = 0, 0.0
    for f in range(features):
        most = max(most, purchases[f])
        for y in range(classes):
            mass = 0.0
            for v in range(sizes[f]):
                mass += alpha[f, y, v]
            share[f, y] = 1 / mass
        for v in range(sizes[f]):
            least = np.inf
            for answer in range(classes):
                risk = 0.0
                for y in range(classes):
                    risk += penalties[answer, y] * prior[y] * alpha[f, y, v] * share[f, y]
                    worst = max(worst, penalties[answer, y])
                least = min(least, risk)
            now[f] += least

    scores = np.zeros((features, classes))
    weight, term = np.zeros((widest, most + 1)), np.zeros((widest, most + 1))
    for f in range(features):
        draws = purchases[f]
        # Eq. 10 takes the best feature, so the loss can never rise above the best of the others.
        ceiling = worst
        for other in range(0 if own_loss else features):
            if other != f:
                ceiling = min(ceiling, now[other])
        for y in range(classes):
            if draws == 0 or sizes[f] == 1:
                scores[f, y] = min(ceiling, now[f]) if draws else np.nan
                continue
            mass = 1 / share[f, y]
            # The normalising constant is spread over the draws, which keeps the weights from overflowing.
            scale = math.exp(
                (math.lgamma(draws + 1.0) + math.lgamma(mass) - math.lgamma(mass + draws)) / draws
            )
            for v in range(sizes[f]):
                weight[v, 0] = 1.0
                for n in range(draws):
                    weight[v, n + 1] = weight[v, n] * (scale * (alpha[f, y, v] + n) / (n + 1))
                for answer in range(classes):
                    rest = 0.0
                    for z in range(classes):
                        if z != y:
                            rest += penalties[answer, z] * prior[z] * alpha[f, z, v] * share[f, z]
                    slope = penalties[answer, y] * prior[y] / (mass + draws)
                    for n in range(draws + 1):
                        risk = rest + slope * (alpha[f, y, v] + n)
                        term[v, n] = min(term[v, n], risk) if answer else risk
            scores[f, y] = ceiling - _expected_drop(weight, term, sizes[f], draws, ceiling)
    return scores
