"""Scoring the candidate splits of a node by gain and gain ratio, and choosing among them.

This is the only copy of these formulas, so an edit here is compiled and runs.
"""

import math

import numpy as np

from afa_lib.c45.kernels.storage import NONE, TOLERANCE, Data, Work, inlined
from afa_lib.fast_paths import FastPath

MIN_BRANCH = 2.0  # the least weight in two of a split's branches
BITS = 1 / math.log(2)


@inlined
def xlogx(x: float) -> float:
    return x * math.log(x) * BITS if x >= TOLERANCE else 0.0


@inlined
def gain_from(saved_bits: float, known: float, total: float) -> float:
    """Information gain on the known rows, times their share of the node."""
    discounted = saved_bits * known / total
    return discounted / known if abs(discounted) >= TOLERANCE else 0.0


@inlined
def ratio_from(gain: float, branch_terms: float, known: float, total: float) -> float:
    """Gain over split information, in which the unknown rows are one more branch."""
    split_bits = xlogx(total) - branch_terms - xlogx(total - known)
    return gain * total / split_bits if abs(split_bits) >= TOLERANCE else 0.0


@inlined
def score_nominal(data: Data, work: Work, table: int, feature: int, total: float) -> None:
    classes = work.counts.shape[1]
    size = data.sizes[feature]
    cells = work.tables[table, data.offsets[feature] :]
    heavy = 0
    for value in range(size):
        weight = 0.0
        for c in range(classes):
            weight += cells[np.uint64(value * classes + c)]
        heavy += weight > MIN_BRANCH - TOLERANCE
    if heavy < 2:
        work.gains[table, feature] = NONE
        return
    known = branch_terms = cell_terms = class_terms = 0.0
    for value in range(size):
        weight = 0.0
        for c in range(classes):
            cell = cells[np.uint64(value * classes + c)]
            weight += cell
            cell_terms += xlogx(cell)
        known += weight
        branch_terms += xlogx(weight)
    for c in range(classes):
        weight = 0.0
        for value in range(size):
            weight += cells[np.uint64(value * classes + c)]
        class_terms += xlogx(weight)
    gain = gain_from(xlogx(known) - class_terms - branch_terms + cell_terms, known, total)
    work.gains[table, feature] = gain
    work.ratios[table, feature] = ratio_from(gain, branch_terms, known, total)


@inlined
def weigh_column(data: Data, work: Work, feature: int, total: float) -> int:
    """List the known rows that reach this node, by rising value, and sum their classes. Returns how many."""
    rows, scale, present = data.sorted_rows[feature], total / work.nodes[0].total, np.uint64(0)
    for k in range(np.uint64(data.known[feature])):
        weight = work.weights[rows[k]] * scale
        work.column_places[present], work.column_weights[present] = k, weight
        present += np.uint64(weight != 0)  # no jump, which the processor could not predict
    whole = work.scratch[1]
    for c in range(len(whole)):
        whole[c] = 0.0
    for k in range(present):
        whole[data.labels[rows[work.column_places[k]]]] += work.column_weights[k]
    return int(present)


@inlined
def score_numeric(data: Data, work: Work, table: int, feature: int, total: float) -> None:
    """The best binary cut. The rows' weights must be those of this node."""
    rows, values, count = data.sorted_rows[feature], data.x[feature], data.known[feature]
    present, places, weights = (
        weigh_column(data, work, feature, total),
        work.column_places,
        work.column_weights,
    )
    left, whole, inverse = work.scratch[0], work.scratch[1], work.scratch[2]
    classes, known = len(whole), 0.0
    for c in range(classes):
        known += whole[c]
        left[c], inverse[c] = 0.0, 1 / whole[c] if whole[c] > 1e-200 else 0.0
    work.gains[table, feature] = NONE
    least = min(max(0.1 * known / classes, MIN_BRANCH), 25.0) - TOLERANCE
    if known < 2 * least:
        return
    below, lower, cuts = 0.0, 0.0, 0
    for k in range(np.uint64(present)):
        value = values[rows[places[k]]]
        work.column_cuts[k] = (below > least) & (known - below > least) & (lower + 1e-5 < value)
        cuts, below, lower = cuts + int(work.column_cuts[k]), below + weights[k], value
    if cuts == 0:
        return

    class_terms, penalty = 0.0, math.log(cuts) * BITS / total
    for c in range(classes):
        class_terms += xlogx(whole[c])
    bits_before = xlogx(known) - class_terms
    if bits_before / total < penalty - SLACK:
        return
    below = best = best_terms = midpoint = 0.0
    previous = best_at = np.uint32(0)
    for k in range(np.uint64(present)):
        # Information is at most χ², which needs no logarithm. Few cuts could beat the best and the penalty.
        chi_square = 0.0
        for c in range(classes):
            excess = left[c] * known - whole[c] * below
            chi_square += excess * excess * inverse[c]
        needed = (max(best, penalty) - SLACK) * total * below * (known - below)
        if work.column_cuts[k] & (BITS * chi_square >= needed):
            branch_terms = xlogx(below) + xlogx(known - below)
            cell_terms = 0.0
            for c in range(classes):
                cell_terms += xlogx(left[c]) + xlogx(whole[c] - left[c])
            gain = gain_from(bits_before - branch_terms + cell_terms, known, total)
            if gain > best + TOLERANCE:
                best, best_terms, best_at = gain, branch_terms, previous
                midpoint = (values[rows[previous]] + values[rows[places[k]]]) / 2
                if midpoint == values[rows[places[k]]]:  # neighbouring floats have nothing between them
                    midpoint = values[rows[previous]]
        previous = places[k]
        left[data.labels[rows[previous]]] += weights[k]
        below += weights[k]
    best -= penalty
    if best < TOLERANCE:
        return
    threshold = values[rows[best_at]]  # a threshold is always a value that the training set has
    for k in range(int(best_at) + 1, count):
        if values[rows[k]] - midpoint >= TOLERANCE:
            break
        if values[rows[k]] - threshold > TOLERANCE:
            threshold = values[rows[k]]
    work.gains[table, feature] = best
    work.ratios[table, feature] = ratio_from(best, best_terms, known, total)
    work.thresholds[table, feature] = threshold


@inlined
def best_feature(data: Data, work: Work, table: int) -> int:
    """The highest gain ratio among the splits of at least average gain; NONE if there is none."""
    gains, ratios = work.gains[table], work.ratios[table]
    summed, valid = 0.0, 0
    for feature in range(len(gains)):
        counted = (gains[feature] != NONE) & data.averaged[feature]
        summed += gains[feature] if counted else 0.0
        valid += counted
    winner, best = NONE, 0.0
    if valid:
        floor = summed / valid - 1e-3
        for feature in range(len(gains)):
            if (gains[feature] >= floor) & (ratios[feature] > best + TOLERANCE):
                winner, best = feature, ratios[feature]
    return winner


_BOUND = FastPath(
    {
        "c45.kernels.splits:xlogx": "395c9227",
        "c45.kernels.splits:gain_from": "8b047fcb",
        "c45.kernels.splits:score_numeric": "f866112a",
    },
    "C4.5 now scores every cut of a numeric column, which is slower.",
)
# Bits of gain. A bound that misses by less is not trusted, since xlogx drops tiny weights.
SLACK = 1e-3 if _BOUND.is_valid() else math.inf
