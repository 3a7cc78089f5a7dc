"""One depth-first walk that grows, collapses and prunes a tree, or repairs it for one new cell.

A repair visits the nodes that the cell's row reaches and rescores only the cell's feature. It regrows
where the winning split changes or is that feature, and prunes again wherever the result could differ.
"""

import math

from afa_lib.c45.kernels.cube import look_up_table
from afa_lib.c45.kernels.pruning import heaviest_child, pessimistic_errors, prune
from afa_lib.c45.kernels.routing import (
    branch_of,
    make_children,
    make_tables,
    next_branch,
    open_frame,
    weigh_rows,
)
from afa_lib.c45.kernels.splits import best_feature, score_nominal, score_numeric
from afa_lib.c45.kernels.storage import NONE, Data, Work, called, inlined

GROW, REPAIR, PRUNE_AGAIN = 0, 1, 2


@inlined
def remember(work: Work, index: int) -> None:
    used = work.used[0]
    work.undo[used.undo] = work.nodes[index]
    used.undo += 1


@inlined
def collapses(grown_errors: float, leaf_errors: float) -> bool:
    return grown_errors >= leaf_errors - 1e-3


@inlined
def enter(data: Data, work: Work, depth: int, row: int, new_feature: int) -> bool:
    """Choose the split of the frame's node. False if there is nothing below it to visit."""
    frame = work.frames[depth]
    node = work.nodes[frame.node]
    table, repairing = node.table, frame.task == REPAIR
    gains, ratios, thresholds = work.gains[table], work.ratios[table], work.thresholds[table]
    slot, cell, gain, ratio, threshold = 0, 0.0, 0.0, 0.0, 0.0
    first, last = (new_feature, new_feature + 1) if repairing else (0, len(gains))
    if repairing:
        gain, ratio, threshold = gains[first], ratios[first], thresholds[first]
        nominal = data.sizes[first] > 0
        slot = data.row_slots[row, data.row_known[row] - 1] if nominal else 0
        cell = work.tables[table, slot]
        work.tables[table, slot] += frame.row_weight if nominal else 0.0
    elif len(data.strides):
        look_up_table(data, work, depth)
    for feature in range(first, last):
        if data.sizes[feature] == 0:
            weigh_rows(data, work, depth)
            score_numeric(data, work, table, feature, node.total)
        elif repairing or gains[feature] != NONE:
            score_nominal(data, work, table, feature, node.total)

    descend = False
    if not (repairing and data.sizes[first] and gains[first] == NONE):  # or it is invalid below too
        winner = best_feature(data, work, table)
        descend = winner != NONE
        if repairing and winner == node.grown_feature and winner != new_feature:
            if descend:
                open_frame(data, work, depth, winner, node.grown_threshold, node.grown_first)
        else:
            if repairing:
                remember(work, frame.node)
            frame.task, frame.changed, node.grown_feature = GROW, True, winner
            if descend:
                open_frame(data, work, depth, winner, thresholds[winner], NONE)
                make_children(data, work, depth, table)
                make_tables(data, work, depth)
                node.grown_threshold, node.grown_first = frame.threshold, frame.first
            else:
                node.feature, node.tested, node.grown_errors = NONE, 0, node.errors
                node.estimate = pessimistic_errors(node.total, node.errors)
    if repairing:
        work.tables[table, slot] = cell
        gains[first], ratios[first], thresholds[first] = gain, ratio, threshold
    return descend


@inlined
def leave(data: Data, work: Work, depth: int, new_feature: int) -> bool:
    """Collapse or prune the frame's node. True if its branches must be visited once more."""
    frame = work.frames[depth]
    node = work.nodes[frame.node]
    collapsed = False
    if frame.task != PRUNE_AGAIN:
        errors = 0.0
        for child in range(frame.first, frame.first + frame.width):
            errors += work.nodes[child].grown_errors
        collapsed = collapses(errors, node.errors)
        if frame.task == REPAIR:
            # Raising sends the row through the heaviest branch even if it does not belong there.
            rerouted = work.nodes[heaviest_child(work, depth)].tested >> (new_feature % 63) & 1
            frame.changed |= rerouted == 1 or collapsed != collapses(node.grown_errors, node.errors)
            if not frame.changed and errors == node.grown_errors:
                return False
            remember(work, frame.node)
        node.grown_errors = errors
        if not frame.changed:
            return False
    if prune(data, work, depth, collapsed):
        frame.task = PRUNE_AGAIN
        return True
    return False


@inlined
def push_child(data: Data, work: Work, depth: int, row: int) -> bool:
    """Prepare a frame for the current branch. False if that branch needs no visit."""
    frame, below = work.frames[depth], work.frames[depth + 1]
    child = work.nodes[frame.first + frame.branch]
    if frame.task == PRUNE_AGAIN:
        if child.feature == NONE:
            return False
    elif child.table == NONE:
        if frame.task == GROW:
            child.estimate = pessimistic_errors(child.total, child.errors)
        return False
    elif frame.task == REPAIR:
        value = data.x[frame.feature, row]
        below.row_weight = frame.row_weight
        if math.isnan(value):
            below.row_weight *= child.total / work.nodes[frame.node].total
        elif branch_of(value, data.sizes[frame.feature], frame.threshold) != frame.branch:
            return False
    below.node, below.task = child.index, frame.task
    return True


@called
def walk(data: Data, work: Work, row: int, new_feature: int, keep_tables: bool) -> bool:
    """Grow the tree from its root, or (given a row) repair it. False if the pruned tree is as it was."""
    used, root = work.used[0], work.frames[0]
    root.node, root.task, root.row_weight = 0, GROW if row == NONE else REPAIR, 1.0
    depth, arriving, used.keep_tables = 0, True, keep_tables
    while not used.stop:
        frame = work.frames[depth]
        node = work.nodes[frame.node]
        finished = False
        if arriving:
            frame.tables_used, frame.changed, frame.was_leaf = used.tables, False, node.feature == NONE
            if frame.task == PRUNE_AGAIN:
                open_frame(data, work, depth, node.feature, node.threshold, node.first)
            else:
                finished = not enter(data, work, depth, row, new_feature)
            arriving = False
        elif next_branch(work, depth):
            arriving = push_child(data, work, depth, row)
            depth += arriving
        else:
            finished = not leave(data, work, depth, new_feature)
        if finished:
            if not keep_tables:
                used.tables = frame.tables_used
            changed = frame.changed and not (frame.was_leaf and node.feature == NONE)
            if depth == 0:
                return changed
            depth -= 1
            work.frames[depth].changed |= changed
    return False
