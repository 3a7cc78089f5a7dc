"""How much a feature, or a pair of them, says about the class beyond what chance would show.

``x[feature, row]`` holds value codes, -1 where unknown. Evidence is information gain times rows, in nats.
"""

import math

import numpy as np

from afa_lib.jit import kernel


@kernel
def evidence(counts: np.ndarray, log_factorials: np.ndarray) -> float:
    """Rows × (the table's information gain - its mean over all shufflings of the labels)."""
    f, by_class, n = log_factorials, counts.sum(axis=0), counts.sum()
    total = 0.0
    for value in range(len(counts)):
        a = counts[value].sum()
        for label, b in enumerate(by_class):
            if a == 0 or b == 0 or a == n:
                continue
            mean = a * b / n
            if counts[value, label]:
                total += counts[value, label] * math.log(counts[value, label] / mean)
            # Under shuffling a count is hypergeometric, and all but never this far from its mean.
            reach = 6 * math.sqrt(mean) + 6
            margins = f[a] + f[b] + f[n - a] + f[n - b] - f[n]
            for k in range(max(1, a + b - n, int(mean - reach)), min(a, b, int(mean + reach)) + 1):
                chance = math.exp(margins - f[k] - f[a - k] - f[b - k] - f[n - a - b + k])
                total -= chance * k * math.log(k / mean)
    return total


@kernel
def single_evidence(
    x: np.ndarray,
    labels: np.ndarray,
    rows: np.ndarray,
    sizes: np.ndarray,
    classes: int,
    log_factorials: np.ndarray,
) -> np.ndarray:
    """Each feature's evidence on those of ``rows`` that know it."""
    out = np.zeros(len(x))
    for feature in range(len(x)):
        counts = np.zeros((sizes[feature], classes), dtype=np.int64)
        for row in rows:
            if x[feature, row] >= 0:
                counts[x[feature, row], labels[row]] += 1
        out[feature] = evidence(counts, log_factorials)
    return out


@kernel
def pair_gains(
    x: np.ndarray,
    labels: np.ndarray,
    sizes: np.ndarray,
    classes: int,
    log_factorials: np.ndarray,
    prior_rows: float,
) -> np.ndarray:
    """For each feature, half the gain of its best pair, after a toll for having tried every partner."""
    out, toll = np.zeros(len(x)), math.log(len(x))
    for first in range(len(x)):
        rows = np.flatnonzero(x[first] >= 0)
        for second in range(first + 1, len(x)):
            if sizes[first] * sizes[second] > len(rows):  # more cells than rows to fill them
                continue
            counts, both = np.zeros((sizes[first] * sizes[second], classes), dtype=np.int64), 0
            for row in rows:
                if x[second, row] >= 0:
                    counts[x[first, row] * sizes[second] + x[second, row], labels[row]] += 1
                    both += 1
            if both > toll:
                gain = (evidence(counts, log_factorials) - toll) / (both + prior_rows) / 2
                out[first], out[second] = max(out[first], gain), max(out[second], gain)
    return out
