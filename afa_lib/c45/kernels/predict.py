"""Class probabilities: row by row for new cases, and column by column for the training set.

The four measures here are the compiled twins of melville/metrics.py, and stand aside if that is edited.
"""

import math

import numpy as np

from afa_lib.c45.kernels.routing import branch_of, gather, next_branch, open_frame, weigh_rows
from afa_lib.c45.kernels.storage import NONE, TOLERANCE, Data, Work, called, entry, inlined

ACCURACY, ENTROPY, GINI, LOG = 0, 1, 2, 3
TIE = 1e-11  # probabilities this close differ only by the order of their sums
SMALLEST = 1e-12  # keeps the logarithm of an unsmoothed leaf finite


@inlined
def add_leaf(counts: np.ndarray, total: float, laplace: float, weight: float, out: np.ndarray) -> None:
    scale = weight / (total + laplace * len(out))
    for c in range(len(out)):
        out[c] += scale * (counts[c] + laplace)


@entry
def predict_rows(
    nodes: np.ndarray,
    counts: np.ndarray,
    sizes: np.ndarray,
    x: np.ndarray,
    laplace: float,
    pending: np.ndarray,
    weights: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add each row's probabilities to ``out``. ``pending`` and ``weights`` have room for every node."""
    for row in range(len(x)):
        pending[0], weights[0], waiting = 0, 1.0, 1
        while waiting:
            waiting -= 1
            node, weight = nodes[pending[waiting]], weights[waiting]
            if node.feature != NONE:
                value, size = x[row, node.feature], sizes[node.feature]
                if math.isnan(value):
                    for child in range(node.first, node.first + (size if size else 2)):
                        if nodes[child].total >= TOLERANCE:
                            pending[waiting], weights[waiting] = (
                                child,
                                weight * nodes[child].total / node.total,
                            )
                            waiting += 1
                    continue
                child = node.first + branch_of(value, size, node.threshold)
                if nodes[child].total >= TOLERANCE:  # an empty leaf borrows its parent's counts
                    pending[waiting] = child
                    waiting += 1
                    continue
            add_leaf(counts[node.index], node.total, laplace, weight, out[row])


@inlined
def add_corrections(data: Data, work: Work, depth: int, laplace: float) -> None:
    """Find the node's default, and move the rows that know its feature from that to their branch's."""
    frame, defaults = work.frames[depth], work.defaults
    node, own = work.nodes[frame.node], defaults[frame.node]
    classes = len(own)
    for c in range(classes):
        own[c] = 0.0
    for index in range(frame.first, frame.first + frame.width):
        child, default = work.nodes[index], defaults[index]
        empty = child.total < TOLERANCE
        if child.feature == NONE:
            for c in range(classes):
                default[c] = 0.0
            source = node if empty else child
            add_leaf(work.counts[source.index], source.total, laplace, 1.0, default)
        if not empty:
            for c in range(classes):
                own[c] += default[c] * (child.total / node.total)
    scale, branches = node.total / work.nodes[0].total, defaults[frame.first :]
    for k in range(np.uint64(frame.start), np.uint64(frame.end)):
        row, branch, weight = work.stack_rows[k], work.stack_branches[k], work.stack_weights[k] * scale
        for c in range(classes):
            work.probabilities[row, c] += weight * (branches[branch, c] - own[c])


@inlined
def predict_training_rows(data: Data, work: Work, laplace: float) -> None:
    """A row's probabilities are then the root's default plus its row of ``work.probabilities``."""
    root, flat = work.nodes[0], work.probabilities
    for row in range(len(flat)):
        for c in range(flat.shape[1]):
            flat[row, c] = 0.0
    if root.feature == NONE:
        for c in range(flat.shape[1]):
            work.defaults[0, c] = 0.0
        add_leaf(work.counts[0], root.total, laplace, 1.0, work.defaults[0])
        return
    depth, arriving = 0, 0
    while depth >= 0:
        frame = work.frames[depth]
        if arriving != NONE:
            node, frame.node = work.nodes[arriving], arriving
            open_frame(data, work, depth, node.feature, node.threshold, node.first)
            weigh_rows(data, work, depth)
            gather(data, work, depth)
            arriving = NONE
        if not next_branch(work, depth):
            add_corrections(data, work, depth, laplace)
            depth -= 1
        elif work.nodes[frame.first + frame.branch].feature != NONE:
            arriving = frame.first + frame.branch
            depth += 1


@called
def training_score(data: Data, work: Work, metric: int, laplace: float) -> float:
    """The pruned tree's mean score on the labelled training rows; higher is better."""
    predict_training_rows(data, work, 0.0 if metric == ACCURACY else laplace)
    default, corrections, score = work.defaults[0], work.probabilities, 0.0
    for row in range(len(corrections)):
        label, copies, gained = data.labels[row], work.weights[row], 0.0
        each = 1 / max(copies, 1.0)  # a row that stands for several collected the corrections of them all
        truth = default[label] + each * corrections[row, label]
        if metric == ACCURACY:
            right = True
            for c in range(len(default)):  # the first class wins a tie
                right &= default[c] + each * corrections[row, c] < truth + (
                    -TOLERANCE if c < label else TOLERANCE
                )
            gained = 1.0 if right else 0.0
        elif metric == LOG:
            gained = math.log2(max(truth, SMALLEST))
        else:
            for c in range(len(default)):
                p = max(default[c] + each * corrections[row, c], 0.0)
                gained += p * (p - 1 if metric == GINI else math.log2(max(p, SMALLEST)))
        score += gained * copies
    return score / work.nodes[0].total
