"""C4.5's error-based pruning of one node: make it a leaf, raise its heaviest branch, or keep it."""

import math
from statistics import NormalDist

import numpy as np

from afa_lib.c45.kernels.routing import make_children, next_branch, open_frame
from afa_lib.c45.kernels.storage import NONE, TOLERANCE, Data, Work, inlined

CONFIDENCE = 0.25
Z = NormalDist().inv_cdf(1 - CONFIDENCE)
LOG_CONFIDENCE = math.log(CONFIDENCE)
MARGIN = 0.1 + TOLERANCE  # the simpler tree wins unless it is this much worse


@inlined
def pessimistic_errors(weight: float, errors: float) -> float:
    """An upper confidence bound on a leaf's errors."""
    if weight < TOLERANCE:
        return 0.0
    whole = max(errors, 1.0)
    if whole + 0.5 >= weight:
        extra = max(weight - whole, 0.0)
    else:
        rate = (whole + 0.5) / weight
        spread = Z * math.sqrt(rate * (1 - rate) / weight + Z * Z / (4 * weight * weight))
        extra = weight * (rate + Z * Z / (2 * weight) + spread) / (1 + Z * Z / weight) - whole
    if errors < 1:  # the normal approximation fails here: blend with the exact bound for no errors
        flawless = weight * (1 - math.exp(LOG_CONFIDENCE / weight))
        extra = flawless + errors * (extra - flawless)
    return errors + extra


@inlined
def heaviest_child(work: Work, depth: int) -> int:
    frame = work.frames[depth]
    winner, most = frame.first, 0.0
    for child in range(frame.first, frame.first + frame.width):
        if work.nodes[child].total > most - TOLERANCE:
            winner, most = child, work.nodes[child].total
    return winner


@inlined
def recount(data: Data, work: Work, top: int, source: int) -> float:
    """Send all rows of the frame's node through a copy of ``source``'s pruned subtree; its estimated errors.

    The frame is left holding the copy's first split.
    """
    depth, estimate = top, 0.0
    while True:
        if source != NONE:
            original = work.nodes[source]
            open_frame(data, work, depth, original.feature, original.threshold, NONE)
            make_children(data, work, depth, np.int32(NONE))
            frame = work.frames[depth]
            frame.copied_from = original.first
            if depth > top:
                copy = work.nodes[frame.node]
                copy.feature, copy.threshold, copy.first = frame.feature, frame.threshold, frame.first
            source = NONE
        frame = work.frames[depth]
        if next_branch(work, depth):
            child = work.nodes[frame.first + frame.branch]
            if work.nodes[frame.copied_from + frame.branch].feature == NONE:
                child.estimate = pessimistic_errors(child.total, child.errors)
                estimate += child.estimate
            else:
                source = frame.copied_from + frame.branch
                depth += 1
                work.frames[depth].node = child.index
        elif depth == top:
            return estimate
        else:
            depth -= 1


@inlined
def prune(data: Data, work: Work, depth: int, collapsed: bool) -> bool:
    """Settle the frame's node, whose children are pruned. True if a raised branch needs pruning again."""
    frame, used = work.frames[depth], work.used[0]
    node = work.nodes[frame.node]
    as_leaf = pessimistic_errors(node.total, node.errors)
    node.feature, node.estimate, node.tested = NONE, as_leaf, 0
    if collapsed:
        return False
    feature, threshold, first = frame.feature, frame.threshold, frame.first
    as_tree, tested = 0.0, 1 << (feature % 63)
    for child in range(first, first + frame.width):
        as_tree += work.nodes[child].estimate
        tested |= work.nodes[child].tested
    heaviest, nodes_before = heaviest_child(work, depth), used.nodes
    as_branch = as_leaf if work.nodes[heaviest].feature == NONE else recount(data, work, depth, heaviest)
    stays_leaf = as_leaf < min(as_tree, as_branch) + MARGIN
    if not stays_leaf and as_branch < as_tree + MARGIN:
        frame.branch = -1
        return True
    used.nodes = nodes_before
    if not stays_leaf:
        node.feature, node.threshold, node.first = feature, threshold, first
        node.estimate, node.tested = as_tree, tested
    return False
