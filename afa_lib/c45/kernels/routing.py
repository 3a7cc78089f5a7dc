"""Sending weighted rows down a split, at a cost that depends on the known cells only.

A row with an unknown value enters every branch at that branch's share of the weight. Instead of scaling
all those rows down, the few known ones are scaled up (or to 0), so that at any node

    true weight = work.weights[row] * node.total / root.total.

Weights are brought up to date only when something reads them: ``used.levels`` frames are applied.
"""

import numpy as np

from afa_lib.c45.kernels.splits import MIN_BRANCH
from afa_lib.c45.kernels.storage import NONE, TOLERANCE, Data, OutOfRoom, Work, inlined
from afa_lib.jit import trailing_zeros

ONE = np.uint64(1)


@inlined
def branch_of(value: float, size: int, threshold: float) -> int:
    return int(value) if size else int(value - threshold >= TOLERANCE)


@inlined
def open_frame(data: Data, work: Work, depth: int, feature: int, threshold: float, first: int) -> None:
    """Set the split whose branches the frame is about to visit."""
    if depth + 2 >= len(work.frames):
        raise OutOfRoom("frames")
    frame = work.frames[depth]
    frame.feature, frame.threshold, frame.first = feature, threshold, first
    frame.width = data.sizes[feature] if data.sizes[feature] else 2
    frame.branch = -1
    frame.gathered = frame.reweighted = False


@inlined
def gather(data: Data, work: Work, depth: int) -> None:
    """List the rows at this frame's node whose value of its feature is known."""
    frame = work.frames[depth]
    feature, threshold = frame.feature, frame.threshold
    frame.start = work.frames[depth - 1].end if depth else 0
    if frame.start + data.known[feature] >= len(work.stack_rows):
        raise OutOfRoom("stack")
    values, size = data.x[feature], data.sizes[feature]
    present, known = work.present[depth], data.known_bits[feature]
    at = np.uint64(frame.start)
    for word in range(len(present)):
        bits = present[word] & known[word]
        while bits:
            row = np.uint64(64 * word) + trailing_zeros(bits)
            bits &= bits - ONE
            work.stack_rows[at] = row
            work.stack_weights[at] = work.weights[row]
            work.stack_branches[at] = branch_of(values[row], size, threshold)
            at += ONE
    frame.end, frame.gathered = at, True


@inlined
def weigh_rows(data: Data, work: Work, depth: int) -> None:
    """Make ``work.weights`` those of the node at ``depth``."""
    used = work.used[0]
    for level in range(used.levels, depth):
        frame = work.frames[level]
        if not frame.gathered:
            gather(data, work, level)
        branch = frame.branch
        # Looked up, since multiplying by `follows` compiles to a jump that the processor cannot predict.
        factors = work.scratch[:, 0]
        factors[0], factors[1] = 0.0, work.nodes[frame.node].total / work.nodes[frame.first + branch].total
        above, below, known = work.present[level], work.present[level + 1], data.known_bits[frame.feature]
        for word in range(len(below)):
            below[word] = above[word] & ~known[word]
        for k in range(np.uint64(frame.start), np.uint64(frame.end)):
            row, follows = work.stack_rows[k], work.stack_branches[k] == branch
            work.weights[row] = work.stack_weights[k] * factors[np.uint64(follows)]
            below[np.uint64(row >> 6)] |= np.uint64(follows) << np.uint64(row & 63)
        frame.reweighted = True
    used.levels = depth


@inlined
def next_branch(work: Work, depth: int) -> bool:
    """Move on to the frame's next branch. After the last, give its rows their weights back."""
    frame, used = work.frames[depth], work.used[0]
    used.levels = min(used.levels, depth)
    frame.branch += 1
    if frame.branch < frame.width:
        return True
    if frame.reweighted:
        for k in range(np.uint64(frame.start), np.uint64(frame.end)):
            work.weights[work.stack_rows[k]] = work.stack_weights[k]
        frame.reweighted = False
    return False


@inlined
def make_leaf(work: Work, index: int) -> None:
    """Turn a row of ``work.counts`` into a node."""
    total = most = 0.0
    for c in range(work.counts.shape[1]):
        total += work.counts[index, c]
        most = max(most, work.counts[index, c])
    node = work.nodes[index]
    node.total, node.index, node.tested = total, index, 0
    node.errors = node.grown_errors = total - most
    node.feature = node.grown_feature = node.table = NONE


@inlined
def make_children(data: Data, work: Work, depth: int, table: int) -> None:
    """Give the frame's split new leaves, with the class counts that its rows bring or ``table`` holds."""
    frame, used, counts = work.frames[depth], work.used[0], work.counts
    first, last, classes = used.nodes, used.nodes + frame.width, counts.shape[1]
    if last > len(work.nodes):
        raise OutOfRoom("nodes")
    frame.first, used.nodes = first, last
    own, counted = counts[first:last], table != NONE and data.sizes[frame.feature] > 0
    for child in range(len(own)):
        for c in range(classes):
            cell = work.tables[table, data.offsets[frame.feature] + child * classes + c] if counted else 0.0
            own[child, c] = cell if cell > 1e-14 * work.nodes[0].total else 0.0  # less is rounding
    if not counted:
        weigh_rows(data, work, depth)
        gather(data, work, depth)
        scale = work.nodes[frame.node].total / work.nodes[0].total
        for k in range(np.uint64(frame.start), np.uint64(frame.end)):
            own[work.stack_branches[k], data.labels[work.stack_rows[k]]] += work.stack_weights[k] * scale
    unknown, known = work.scratch[0], 0.0
    for c in range(classes):
        weight = 0.0
        for child in range(len(own)):
            weight += own[child, c]
        known += weight
        rest = counts[frame.node, c] - weight
        unknown[c] = rest if rest > 1e-12 * weight else 0.0  # what the subtraction leaves of an exact 0
    for child in range(len(own)):
        share = 0.0
        for c in range(classes):
            share += own[child, c]
        share /= known
        if share > TOLERANCE:
            for c in range(classes):
                own[child, c] += share * unknown[c]
        make_leaf(work, first + child)


@inlined
def may_split(work: Work, index: int) -> bool:
    node = work.nodes[index]
    return node.total > 2 * MIN_BRANCH - TOLERANCE and node.errors >= TOLERANCE


@inlined
def live_slots(data: Data, work: Work, depth: int, feature: int) -> tuple[np.uint64, np.uint64, int]:
    """The next run of slots that the frame's children need, from ``feature`` on, and the feature after it.

    Weights only fall on the way down, so a nominal split that is not valid here never will be. Only a tree
    that is to be repaired needs such a feature's counts, since a new cell could make the split valid.
    """
    frame, features = work.frames[depth], len(data.sizes)
    if work.used[0].keep_tables or work.tables.shape[1] <= 256:  # in a short table, skipping doesn't pay
        return np.uint64(0), np.uint64(work.tables.shape[1]), features
    gains = work.gains[work.nodes[frame.node].table]
    while feature < features and (gains[feature] == NONE or feature == frame.feature):
        feature += 1
    first = last = data.offsets[feature] if feature < features else 0
    while feature < features and gains[feature] != NONE and feature != frame.feature:
        last += data.sizes[feature] * work.counts.shape[1]
        feature += 1
    return np.uint64(first), np.uint64(last), feature


@inlined
def make_tables(data: Data, work: Work, depth: int) -> None:
    """Count tables for the new children: their known rows, plus their share of the parent's other rows."""
    frame, used, tables = work.frames[depth], work.used[0], work.tables
    parent, children, start = work.nodes[frame.node], work.nodes[frame.first :], used.tables
    for branch in range(frame.width):
        if may_split(work, frame.first + branch):
            if used.tables + 1 >= len(tables):
                raise OutOfRoom("tables")
            children[branch].table = used.tables
            inherited, gains = work.gains[parent.table], work.gains[used.tables]
            for feature in range(len(gains)):
                gains[feature] = inherited[feature]
            gains[frame.feature] = NONE
            used.tables += 1
    end, feature = used.tables, 0
    if start == end or len(data.strides):  # with a cube, each child looks up its own
        return
    if not frame.gathered:
        weigh_rows(data, work, depth)
        gather(data, work, depth)
    while feature < len(data.sizes):
        first, last, feature = live_slots(data, work, depth, feature)
        for table in range(start, end + 1):
            cells = tables[table]
            for slot in range(first, last):
                cells[slot] = 0.0
    scale = parent.total / work.nodes[0].total
    for k in range(np.uint64(frame.start), np.uint64(frame.end)):
        row, table = work.stack_rows[k], children[work.stack_branches[k]].table
        target, weight = np.uint64(end if table == NONE else table), work.stack_weights[k] * scale
        for cell in range(data.row_known[row]):
            tables[target, data.row_slots[row, cell]] += weight
    rest, whole, feature = tables[end], tables[parent.table], 0
    while feature < len(data.sizes):
        first, last, feature = live_slots(data, work, depth, feature)
        for slot in range(first, last):
            rest[slot] = whole[slot] - rest[slot]
        for table in range(start, end):
            cells = tables[table]
            for slot in range(first, last):
                rest[slot] -= cells[slot]
        for branch in range(frame.width):
            child = children[branch]
            if child.table != NONE:
                cells, share = tables[child.table], child.total / parent.total
                for slot in range(first, last):
                    cells[slot] += share * rest[slot]
