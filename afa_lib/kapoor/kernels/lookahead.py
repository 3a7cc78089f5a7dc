"""Eq. 6 for Eqs. 9 and 10, compiled. Read ``enumerated`` in lookahead.py first: this is its fast twin.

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
def _bits(joint: np.ndarray, y: int, own: float) -> float:
    """One value's term of Eq. 9, from P(class, value), with ``own`` in the place of class y's."""
    total, bits = 0.0, 0.0
    for label in range(len(joint)):
        p = own if label == y else joint[label]
        if p > 0:
            total, bits = total + p, bits - p * math.log2(p)
    return bits + total * math.log2(total)


@kernel
def expected_losses(
    alpha: np.ndarray,
    starts: np.ndarray,
    sizes: np.ndarray,
    prior: np.ndarray,
    penalties: np.ndarray,
    purchases: np.ndarray,
    own_loss: bool,
    entropy: bool,
) -> np.ndarray:
    """Eq. 6 for each (feature, class), after ``purchases[feature]`` purchases of it; NaN where that is 0.

    ``alpha[class, starts[feature] + value]`` holds the Dirichlets' parameters. The loss is Eq. 9 if
    ``entropy``, and otherwise Eq. 10.
    """
    features, (classes, slots) = len(sizes), alpha.shape
    # With one penalty for every mistake, only the two likeliest classes matter, which saves a loop.
    worst, uniform = 0.0, True
    for answer in range(classes):
        for y in range(classes):
            worst = max(worst, penalties[answer, y])
            uniform &= penalties[answer, y] == (0.0 if answer == y else penalties[0, classes - 1])
    worst = math.log2(classes) if entropy else worst
    mass, joint = np.zeros((features, classes)), np.zeros((slots, classes))
    risks = np.zeros((slots, classes))  # of each answer, given the value
    best, second = np.zeros(slots, np.int64), np.zeros(slots, np.int64)
    now, most, widest = np.zeros(features), 0, 0
    for f in range(features):
        most, widest = max(most, purchases[f]), max(widest, sizes[f])
        for y in range(classes):
            for slot in range(starts[f], starts[f] + sizes[f]):
                mass[f, y] += alpha[y, slot]
        for slot in range(starts[f], starts[f] + sizes[f]):
            total = 0.0
            for y in range(classes):
                joint[slot, y] = prior[y] * alpha[y, slot] / mass[f, y]
                total += joint[slot, y]
            second[slot] = classes - 1
            for answer in range(classes):
                if uniform:
                    risks[slot, answer] = worst * (total - joint[slot, answer])
                for y in range(0 if uniform else classes):
                    risks[slot, answer] += penalties[answer, y] * joint[slot, y]
                if risks[slot, answer] < risks[slot, best[slot]]:
                    best[slot], second[slot] = answer, best[slot]
                elif answer == 1 or (answer and risks[slot, answer] < risks[slot, second[slot]]):
                    second[slot] = answer
            now[f] += _bits(joint[slot], 0, joint[slot, 0]) if entropy else risks[slot, best[slot]]

    # Eq. 10 takes the best feature, so the loss can never rise above the best of the others.
    leader, lowest, runner_up = -1, worst, worst
    for f in range(0 if own_loss else features):
        if now[f] < lowest:
            leader, lowest, runner_up = f, now[f], lowest
        else:
            runner_up = min(runner_up, now[f])

    scores = np.zeros((features, classes))
    weight, term = np.zeros((widest, most + 1)), np.zeros((widest, most + 1))
    for f in range(features):
        draws, ceiling = purchases[f], runner_up if f == leader else lowest
        for y in range(classes):
            if draws == 0 or sizes[f] == 1:
                scores[f, y] = min(ceiling, now[f]) if draws else np.nan
                continue
            # The normalising constant is spread over the draws, which keeps the weights from overflowing.
            own = mass[f, y]
            scale = math.exp((math.lgamma(draws + 1.0) + math.lgamma(own) - math.lgamma(own + draws)) / draws)
            for v in range(sizes[f]):
                slot, weight[v, 0] = starts[f] + v, 1.0
                for n in range(draws):
                    weight[v, n + 1] = weight[v, n] * (scale * (alpha[y, slot] + n) / (n + 1))
                if entropy:
                    for n in range(draws + 1):
                        term[v, n] = _bits(joint[slot], y, prior[y] * (alpha[y, slot] + n) / (own + draws))
                    continue
                rival = second[slot] if best[slot] == y else best[slot]
                for k in range(2 if uniform else classes):
                    answer = (rival if k else y) if uniform else k
                    rest = risks[slot, answer] - penalties[answer, y] * joint[slot, y]
                    slope = penalties[answer, y] * prior[y] / (own + draws)
                    for n in range(draws + 1):
                        risk = rest + slope * (alpha[y, slot] + n)
                        term[v, n] = min(term[v, n], risk) if k else risk
            scores[f, y] = ceiling - _expected_drop(weight, term, sizes[f], draws, ceiling)
    return scores
