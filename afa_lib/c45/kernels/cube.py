"""A node's counts without visiting its rows, for a long table of a few nominal features, such as car.

The cube holds the weight of each class for each pattern, in which a feature is *anything* (place 0), one of
its values, or unknown (the last place). A row reaches a node if at each split above it has the branch's
value, or has none and goes at the branch's share. So a count at depth d is a sum of 2^d entries.
"""

import math

import numpy as np

from afa_lib.c45.kernels.storage import NONE, Data, Work, inlined


@inlined
def count_row(data: Data, work: Work, row: int, weight: float) -> None:
    """Add ``weight`` to every pattern that the row fits."""
    places, terms = work.term_places, 1
    places[0] = data.labels[row]
    for feature in range(len(data.strides)):
        value = data.x[feature, row]
        step = data.strides[feature] * (1 + (data.sizes[feature] if math.isnan(value) else int(value)))
        for k in range(terms):
            places[terms + k] = places[k] + step
        terms *= 2
    for k in range(terms):
        work.cube[places[k]] += int(weight)


@inlined
def four_counts(work: Work, terms: int, step: int) -> tuple[float, float, float, float]:
    """The counts of four adjacent classes, which a processor sums nearly as fast as one."""
    cube, first, second, third, fourth = work.cube, 0.0, 0.0, 0.0, 0.0
    for k in range(np.uint64(terms)):
        share, at = work.term_shares[k], work.term_places[k] + np.uint64(step)
        first, second = first + share * cube[at], second + share * cube[at + np.uint64(1)]
        third, fourth = third + share * cube[at + np.uint64(2)], fourth + share * cube[at + np.uint64(3)]
    return first, second, third, fourth


@inlined
def look_up_table(data: Data, work: Work, depth: int) -> None:
    """Fill the table of the frame's node, for the features that may still split it."""
    places, shares, terms = work.term_places, work.term_shares, 1
    places[0], shares[0] = 0, 1.0
    for level in range(depth):
        frame = work.frames[level]
        stride = data.strides[frame.feature]
        share = work.nodes[frame.first + frame.branch].total / work.nodes[frame.node].total
        for k in range(terms):
            places[terms + k], shares[terms + k] = places[k] + stride * (1 + frame.width), shares[k] * share
            places[k] += stride * (1 + frame.branch)
        terms *= 2
    table, classes = work.nodes[work.frames[depth].node].table, work.counts.shape[1]
    for feature in range(len(data.sizes)):
        for value in range(data.sizes[feature] if work.gains[table, feature] != NONE else 0):
            for c in range(0, classes, 4):
                counts = four_counts(work, terms, data.strides[feature] * (1 + value) + c)
                for k in range(min(4, classes - c)):
                    work.tables[table, data.offsets[feature] + value * classes + c + k] = counts[k]
