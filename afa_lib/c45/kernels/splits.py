"""Scoring the candidate splits of a node by gain and gain ratio, and choosing among them."""

import math

import numpy as np

from afa_lib.c45.kernels.storage import NONE, TOLERANCE, Data, Work, inlined

MIN_BRANCH = 2.0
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
def score_numeric(data: Data, work: Work, table: int, feature: int, total: float) -> None:
    """The best binary cut. The rows' weights must be those of this node."""
    classes = work.counts.shape[1]
    rows, values, count = data.sorted_rows[feature], data.x[feature], data.known[feature]
    scale = total / work.nodes[0].total
    left, whole = work.scratch[0], work.scratch[1]
    for c in range(classes):
        left[c] = whole[c] = 0.0
    for k in range(count):
        whole[data.labels[rows[k]]] += work.weights[rows[k]] * scale
    known = class_terms = 0.0
    for c in range(classes):
        known += whole[c]
        class_terms += xlogx(whole[c])
    work.gains[table, feature] = NONE
    least = min(max(0.1 * known / classes, MIN_BRANCH), 25.0) - TOLERANCE
    if known < 2 * least:
        return

    bits_before = xlogx(known) - class_terms
    below = best = best_terms = midpoint = 0.0
    cuts = previous = best_at = 0
    for k in range(count):
        weight = work.weights[rows[k]] * scale
        if weight == 0:
            continue
        if below > least and known - below > least and values[rows[previous]] + 1e-5 < values[rows[k]]:
            cuts += 1
            branch_terms = xlogx(below) + xlogx(known - below)
            cell_terms = 0.0
            for c in range(classes):
                cell_terms += xlogx(left[c]) + xlogx(whole[c] - left[c])
            gain = gain_from(bits_before - branch_terms + cell_terms, known, total)
            if gain > best + TOLERANCE:
                best, best_terms, best_at = gain, branch_terms, previous
                midpoint = (values[rows[previous]] + values[rows[k]]) / 2
                if midpoint == values[rows[k]]:  # neighbouring floats have nothing between them
                    midpoint = values[rows[previous]]
        left[data.labels[rows[k]]] += weight
        below += weight
        previous = k
    if cuts == 0:
        return
    best -= math.log(cuts) * BITS / total
    if best < TOLERANCE:
        return
    threshold = values[rows[best_at]]  # a threshold is always a value that the training set has
    for k in range(best_at + 1, count):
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
