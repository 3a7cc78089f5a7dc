"""The entry point: fit a tree, then score it under each hypothetical cell in turn."""

import math

import numpy as np

from afa_lib.c45.kernels.cube import count_row
from afa_lib.c45.kernels.predict import training_score
from afa_lib.c45.kernels.routing import make_leaf, may_split
from afa_lib.c45.kernels.storage import NONE, Data, Work, entry, inlined
from afa_lib.c45.kernels.walk import walk


@inlined
def add_slot(data: Data, work: Work, row: int, feature: int) -> int:
    slot = data.offsets[feature] + int(data.x[feature, row]) * work.counts.shape[1] + data.labels[row]
    data.row_slots[row, data.row_known[row]] = slot
    data.row_known[row] += 1
    return int(slot)


@inlined
def make_root(data: Data, work: Work) -> None:
    for row in range(len(data.labels)):
        if work.weights[row]:
            work.counts[0, data.labels[row]] += work.weights[row]
            count_row(data, work, row, work.weights[row])
            for feature in range(len(data.sizes)):
                if data.sizes[feature] and not math.isnan(data.x[feature, row]):
                    work.tables[0, add_slot(data, work, row, feature)] += work.weights[row]
    make_leaf(work, 0)
    work.nodes[0].table = 0
    work.used[0].nodes = work.used[0].tables = 1


@inlined
def set_cell(data: Data, work: Work, row: int, feature: int, value: float) -> None:
    """Turn an unknown cell into a known one, or the reverse."""
    count_row(data, work, row, -1.0)
    data.x[feature, row] = value
    count_row(data, work, row, 1.0)
    data.known[feature] += -1 if math.isnan(value) else 1
    data.known_bits[feature, row >> 6] ^= np.uint64(1) << np.uint64(row & 63)


@inlined
def fill_cell(data: Data, work: Work, row: int, feature: int, value: float) -> int:
    """Make an unknown cell known. For a numeric one, returns its place in the sorted column."""
    rows, at = data.sorted_rows[feature], data.known[feature]
    set_cell(data, work, row, feature, value)
    if data.sizes[feature]:
        return add_slot(data, work, row, feature)
    while at and data.x[feature, rows[at - 1]] > value:
        rows[at] = rows[at - 1]
        at -= 1
    rows[at] = row
    return int(at)


@inlined
def clear_cell(data: Data, work: Work, row: int, feature: int, at: int) -> None:
    set_cell(data, work, row, feature, math.nan)
    if data.sizes[feature]:
        data.row_known[row] -= 1
        return
    for k in range(at, data.known[feature]):
        data.sorted_rows[feature, k] = data.sorted_rows[feature, k + 1]


@entry
def fit_and_refit(
    data: Data,
    work: Work,
    rows: np.ndarray,
    features: np.ndarray,
    values: np.ndarray,
    metric: int,
    laplace: float,
    changes: np.ndarray,
) -> None:
    """Leave the fitted tree in ``work``, and in ``changes`` what each cell would add to its score."""
    make_root(data, work)
    if not may_split(work, 0):
        return
    # As NumPy scalars, because numba would compile the walk again for each literal.
    used, nothing = work.used[0], np.int64(NONE)
    walk(data, work, nothing, nothing, len(rows) > 0)
    before = training_score(data, work, metric, laplace) if len(rows) and not used.stop else 0.0
    nodes = used.nodes
    for k in range(len(rows)):
        if used.stop:
            return
        used.done = k
        at = fill_cell(data, work, rows[k], features[k], values[k])
        changed = walk(data, work, rows[k], features[k], np.bool_(False))
        clear_cell(data, work, rows[k], features[k], at)  # only the training sees the value
        if changed:
            changes[k] = training_score(data, work, metric, laplace) - before
        while used.undo:
            used.undo -= 1
            work.nodes[work.undo[used.undo].index] = work.undo[used.undo]
        used.nodes = nodes
