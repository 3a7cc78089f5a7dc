"""Eq. 6 for Eqs. 9 and 10, compiled. Read ``enumerated`` in lookahead.py first: this is its fast path.

Both an outcome's probability (a product) and the probed feature's loss (a sum) split into one part for each
value. One that is drawn n times multiplies the first by ``weight[value, n]``, and adds ``term[value, n]``,
which never falls as n grows, to the second. These are tabulated once, so an outcome costs a few operations.

``next_probes``, at the end, repeats it for a run of purchases. It is the fast path of the policies in sfl.py.
"""

import math
from typing import Any

import numpy as np

from afa_lib.jit import kernel

MOST_AT_ONCE = 100  # purchases in one call, since Python answers Ctrl-C only between calls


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

    ``alpha`` is ``Posterior.flat``. The loss is Eq. 9 if ``entropy``, and otherwise Eq. 10.
    """
    mass, joint = _joint(alpha, starts, sizes, prior)
    risks, now = _risks(joint, penalties), np.zeros(len(sizes))
    for f in range(len(sizes)):
        for slot in range(starts[f], starts[f] + sizes[f]):
            now[f] += _bits(joint[slot], 0, joint[slot, 0]) if entropy else min(risks[slot])
    ceilings = _ceilings(now, math.log2(len(prior)) if entropy else max(penalties.ravel()), own_loss)

    scores = np.empty((len(sizes), len(prior)))
    weight, term = np.empty((max(sizes), max(purchases) + 1)), np.empty((max(sizes), max(purchases) + 1))
    for f in range(len(sizes)):
        size, draws, ceiling = sizes[f], purchases[f], ceilings[f]
        for y in range(len(prior)):
            if draws == 0 or size == 1:
                scores[f, y] = min(ceiling, now[f]) if draws else np.nan
                continue
            own, total = alpha[y, starts[f] : starts[f] + size], mass[f, y] + draws
            if entropy:
                for v in range(size):
                    for n in range(draws + 1):
                        term[v, n] = _bits(joint[starts[f] + v], y, prior[y] * (own[v] + n) / total)
            else:
                _tabulate_risks(term, own, draws, total, y, prior[y], starts[f], joint, risks, penalties)
            scores[f, y] = ceiling
            if _least_loss(term, size, draws) < ceiling * (1 + 1e-9):
                _tabulate_weights(weight, own, draws, mass[f, y])
                scores[f, y] -= _expected_drop(weight, term, size, draws, ceiling)
    return scores


@kernel
def _joint(alpha: np.ndarray, starts: np.ndarray, sizes: np.ndarray, prior: np.ndarray) -> tuple[Any, Any]:
    """Each Dirichlet's sum as [feature, class], and P(value, class) as [slot, class]."""
    mass, joint = np.zeros((len(sizes), len(prior))), np.empty((alpha.shape[1], len(prior)))
    for f in range(len(sizes)):
        for y in range(len(prior)):
            for slot in range(starts[f], starts[f] + sizes[f]):
                mass[f, y] += alpha[y, slot]
            for slot in range(starts[f], starts[f] + sizes[f]):
                joint[slot, y] = prior[y] * alpha[y, slot] / mass[f, y]
    return mass, joint


@kernel
def _risks(joint: np.ndarray, penalties: np.ndarray) -> np.ndarray:
    """What each answer to a value adds to Eq. 10, as [slot, answer]."""
    risks, classes, uniform = np.zeros(joint.shape), len(penalties), True
    for answer in range(classes):
        for y in range(classes):
            uniform &= penalties[answer, y] == (0.0 if answer == y else penalties[0, -1])
    for slot in range(len(joint)):
        total = sum(joint[slot])
        for answer in range(classes):
            if uniform:  # one penalty for every mistake saves the loop
                risks[slot, answer] = penalties[0, -1] * (total - joint[slot, answer])
            for y in range(0 if uniform else classes):
                risks[slot, answer] += penalties[answer, y] * joint[slot, y]
    return risks


@kernel
def _ceilings(now: np.ndarray, worst: float, own_loss: bool) -> list[float]:
    """Eq. 10 takes the best feature, so probing one can never leave more loss than the best of the others."""
    lowest, runner_up = worst, worst
    for f in range(0 if own_loss else len(now)):
        lowest, runner_up = min(lowest, now[f]), min(runner_up, max(lowest, now[f]))
    return [runner_up if loss == lowest else lowest for loss in now]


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
def _tabulate_risks(
    term: np.ndarray,
    own: np.ndarray,
    draws: int,
    total: float,
    y: int,
    share: float,
    start: int,
    joint: np.ndarray,
    risks: np.ndarray,
    penalties: np.ndarray,
) -> None:
    """Each value's term of Eq. 10, as class y's Dirichlet grows. An answer's risk is a line in n."""
    for v in range(len(own)):
        seen, last_rest, last_slope = own[v], np.inf, np.inf
        for answer in range(len(penalties)):
            rest = risks[start + v, answer] - penalties[answer, y] * joint[start + v, y]
            slope = penalties[answer, y] * share / total
            if rest < last_rest or slope < last_slope:  # or it lies above the last line that counted
                last_rest, last_slope = rest, slope
                for n in range(draws + 1):
                    risk = rest + slope * (seen + n)
                    term[v, n] = min(term[v, n], risk) if answer else risk


@kernel
def _least_loss(term: np.ndarray, size: int, draws: int) -> float:
    """Both losses are concave, so the best outcome has one value in every draw."""
    undrawn, rise = 0.0, np.inf
    for v in range(size):
        undrawn, rise = undrawn + term[v, 0], min(rise, term[v, draws] - term[v, 0])
    return undrawn + rise


@kernel
def _tabulate_weights(weight: np.ndarray, own: np.ndarray, draws: int, mass: float) -> None:
    """The Dirichlet-multinomial's factors. Its constant is spread over the draws, so that none overflows."""
    scale = math.exp((math.lgamma(draws + 1.0) + math.lgamma(mass) - math.lgamma(mass + draws)) / draws)
    for v in range(len(own)):
        product = 1.0
        for n in range(draws + 1):
            weight[v, n] = product
            product *= scale * (own[v] + n) / (n + 1)


@kernel
def _expected_drop(weight: np.ndarray, term: np.ndarray, size: int, draws: int, ceiling: float) -> float:
    """E[max(0, ceiling - loss)] over the ways to share ``draws`` among ``size`` >= 2 values."""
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
def next_probes(
    lookahead: tuple[Any, ...],
    choice: tuple[Any, ...],
    shelf: tuple[Any, ...],
    money: tuple[Any, ...],
    rng: np.random.Generator,
) -> np.ndarray:
    """The next purchases, as flat [feature, class] positions. foresight.py packs the arguments."""
    alpha, starts, sizes, prior, penalties, own_loss, entropy = lookahead
    depth, scale, ties, k, tau = choice
    codes, left = shelf
    prices, spent, budget, most, end, sight = money
    probes, count = np.zeros(MOST_AT_ONCE, np.int64), 0
    offered, purchases = np.zeros(len(left), np.int64), np.zeros(len(sizes), np.int64)
    while end - spent > sight and count < MOST_AT_ONCE:
        offers, reach = 0, min(depth, max(0.0, budget - spent))
        for probe in range(len(left)):
            offered[offers] = probe
            offers += left[probe] > 0 and spent + prices[probe // len(prior)] <= most
        if offers == 0:
            break
        for f in range(len(sizes)):
            purchases[f] = max(1, int(reach / prices[f] * (1 + 1e-9))) if prices[f] else 0
        scores = expected_losses(alpha, starts, sizes, prior, penalties, purchases, own_loss, entropy).ravel()
        for position in range(offers):
            scores[position] = scores[offered[position]]
        probe = probes[count] = offered[_chosen(scores[:offers], scale, ties, k, tau, rng)]
        f, y, count = probe // len(prior), probe % len(prior), count + 1
        left[probe] -= 1
        if codes[probe, left[probe]] < 0:  # the learner will refuse this value
            break
        alpha[y, starts[f] + codes[probe, left[probe]]] += 1
        spent += prices[f]
    return probes[:count]


@kernel
def _chosen(scores: np.ndarray, scale: float, ties: int, k: int, tau: float, rng: np.random.Generator) -> int:
    """The position of the least score or, given a ``k``, Eq. 7's draw from the least ``k``."""
    rounded, turns, weights = np.zeros(len(scores)), np.zeros(len(scores)), np.zeros(len(scores))
    for p in range(0 if scale else len(scores)):
        scale = max(scale, abs(scores[p]))
    for p in range(len(scores)):
        rounded[p] = np.rint(scores[p] * (1e11 / (scale or 1.0)))
        turns[p] = ties * p if ties else rng.random()
    best, least, total = np.zeros(min(max(k, 1), len(scores)), np.int64), np.inf, 0.0
    for rank in range(len(best)):
        for p in range(len(scores)):
            if (rounded[p], turns[p]) < (rounded[best[rank]], turns[best[rank]]):
                best[rank] = p
        rounded[best[rank]], least = np.inf, min(least, scores[best[rank]])
    if k == 0:
        return best[0]
    for place in best:
        weights[place] = math.exp((least - scores[place]) / tau)
        total += weights[place]
    for p in range(len(scores)):
        weights[p] = weights[p] / total + (weights[p - 1] if p else 0.0)
    point, drawn = rng.random() * weights[-1], 0
    while weights[drawn] <= point:
        drawn += 1
    return drawn
