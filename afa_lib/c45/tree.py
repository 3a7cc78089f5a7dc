"""C4.5 on integer codes, as plain functions: fit a tree, predict, and score one-cell refits exactly."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from afa_lib.c45.kernels import predict
from afa_lib.c45.kernels.fitting import fit_and_refit
from afa_lib.c45.kernels.storage import FRAME, NODE, TOLERANCE, USED, Data, OutOfRoom, Work
from afa_lib.c45.waiting import run_watched
from afa_lib.jit import sooner

COMPILED_METRICS = {
    "accuracy": predict.ACCURACY,
    "entropy": predict.ENTROPY,
    "gini": predict.GINI,
    "log": predict.LOG,
}
MAX_TABLE_BYTES = 1_500_000_000
TINY_SPREAD = 1e-3  # between the quartiles of a column's distinct values
LONG_WORK = 10**7  # cells × refits, from which a call may take a second


@dataclass(frozen=True, eq=False)
class PrunedTree:
    """A pruned tree with its root at node 0. ``feature`` is -1 at a leaf; children start at ``first``."""

    nodes: np.ndarray
    counts: np.ndarray
    sizes: np.ndarray
    scales: np.ndarray  # what each feature is multiplied by before it meets a threshold
    laplace: bool

    def predict_proba(self, codes: np.ndarray) -> np.ndarray:
        out = np.zeros((len(codes), self.counts.shape[1]))
        pending, weights = np.empty(len(self.nodes), dtype=np.int64), np.empty(len(self.nodes))
        codes = np.ascontiguousarray(codes * self.scales)
        sooner(predict.predict_rows, microseconds=50 * len(codes) * len(self.nodes))(
            self.nodes, self.counts, self.sizes, codes, float(self.laplace), pending, weights, out
        )
        top = out.max(axis=1, keepdims=True)
        return np.where(out > top - predict.TIE, top, out)  # so that argmax gives a tie to the first class

    def predict(self, codes: np.ndarray) -> np.ndarray:
        """Each row's class. J48 chooses it without Laplace's correction, and gives a tie to the first."""
        shares = replace(self, laplace=False).predict_proba(codes)
        return (shares > shares.max(axis=1, keepdims=True) - TOLERANCE).argmax(axis=1)


class CodedTable(NamedTuple):
    """A training set. ``codes`` is NaN where unknown, a label is -1 if unknown, a size is 0 if numeric."""

    codes: np.ndarray
    labels: np.ndarray
    sizes: np.ndarray
    classes: int


def fit_tree(table: CodedTable, *, laplace: bool = True) -> PrunedTree:
    """Fit C4.5 with J48's defaults."""
    none, scales = np.empty(0, dtype=np.int64), _scales(table)
    table = table._replace(codes=table.codes * scales)
    work, _ = _run(table, (table.labels >= 0).astype(float), none, none, np.empty(0), "accuracy", laplace)
    count = work.used[0]["nodes"]
    return PrunedTree(work.nodes[:count].copy(), work.counts[:count].copy(), table.sizes, scales, laplace)


def refit_changes(
    table: CodedTable,
    rows: np.ndarray,
    features: np.ndarray,
    values: np.ndarray,
    *,
    metric: str = "accuracy",
    laplace: bool = True,
) -> np.ndarray:
    """The numerator of Eq. 2 for each cell and value, as a refit from scratch would give it.

    Each cell must be unknown and in a labelled row. A numeric value must already occur in its column: a
    new one could move thresholds in parts of the tree that the row never reaches.
    """
    scales = _scales(table)
    table, values = table._replace(codes=table.codes * scales), values * scales[features]
    codes, labels = table.codes, table.labels
    if not np.isnan(codes[rows, features]).all() or (labels[rows] < 0).any():
        raise ValueError("only an unknown cell of a labelled row can be given a hypothetical value")
    # A mostly blank table has many identical rows. The first of each kind answers the queries of them all,
    # and the others become one heavier row.
    whole_rows = np.ascontiguousarray(np.column_stack([np.where(np.isnan(codes), np.inf, codes), labels]))
    as_bytes = whole_rows.view(f"V{8 * whole_rows.shape[1]}").ravel()
    _, firsts, kinds = np.unique(as_bytes, return_index=True, return_inverse=True)
    rows, groups = firsts[kinds[rows]], 2 * kinds
    groups[rows] += 1
    _, leaders, copies = np.unique(groups, return_index=True, return_counts=True)
    weights = np.bincount(leaders, copies * (labels[leaders] >= 0), minlength=len(codes))

    distinct_values, value_codes = np.unique(values, return_inverse=True)
    keys = (features * len(distinct_values) + value_codes) * len(codes) + rows
    _, asked, answers = np.unique(keys, return_index=True, return_inverse=True)
    if codes.size * len(asked) > LONG_WORK:  # so that the first refits foretell the time of them all
        order = np.random.default_rng(0).permutation(len(asked))
        asked, answers = asked[order], np.argsort(order)[answers]
    cells = rows[asked], features[asked].astype(np.int64), values[asked].astype(float)
    return _run(table, weights, *cells, metric, laplace)[1][answers]


def _scales(table: CodedTable) -> np.ndarray:
    """J48 takes numbers within 1e-5 for equal, so a column in tiny units is enlarged by a power of two."""
    scales = np.ones(len(table.sizes))
    for feature in np.flatnonzero(table.sizes == 0):
        column = table.codes[:, feature]
        values = np.unique(column[~np.isnan(column)])
        quarter = len(values) // 4
        if len(values) > 1 and (spread := values[-1 - quarter] - values[quarter]) < TINY_SPREAD:
            scales[feature] = 2 ** -np.floor(np.log2(spread))
    return scales


def _run(
    table: CodedTable,
    weights: np.ndarray,
    rows: np.ndarray,
    features: np.ndarray,
    values: np.ndarray,
    metric: str,
    laplace: bool,
) -> tuple[Work, np.ndarray]:
    # Gain favours a feature with very many values, so such features stay out of the average gain.
    averaged = table.sizes < 0.3 * len(weights) - 1e-6
    if not averaged.any():
        averaged[:] = True
    if table.sizes.all():  # rows without weight matter only to where a numeric threshold lands
        kept = weights > 0
        table = table._replace(codes=table.codes[kept], labels=table.labels[kept])
        rows, weights = (np.cumsum(kept, dtype=np.int64) - 1)[rows], weights[kept]
    count = int(weights.sum())
    tables = count // 4 + 64 if len(rows) else 64
    room = {"nodes": 3 * count + 64, "tables": tables, "frames": 64, "stack": 8 * len(weights)}
    axes = _cube_axes(table, len(rows))
    while True:
        data, work = _index(table, averaged, axes), _workspace(table, weights, room, axes)
        changes = np.zeros(len(rows))
        kernel = sooner(fit_and_refit, microseconds=30 * table.codes.size * (4 + len(rows)))
        arguments = (data, work, rows, features, values, COMPILED_METRICS[metric], float(laplace), changes)
        try:
            if table.codes.size * (50 + len(rows)) > LONG_WORK:
                run_watched(kernel, arguments, work.used, len(rows))
            else:
                kernel(*arguments)
        except OutOfRoom as full:
            room[full.args[0]] *= 3
        else:
            return work, changes


def _cube_axes(table: CodedTable, refits: int) -> np.ndarray:
    """The lengths of the axes of kernels/cube.py, the class first. It alone, where no cube would pay."""
    axes = np.append(table.classes, table.sizes + 2)
    pays = refits and table.sizes.all() and np.log2(axes).sum() < 18 and len(table.codes) > 2 ** len(axes)
    return axes if pays else axes[:1]


def _bits(flags: np.ndarray) -> np.ndarray:
    """Flags along the last axis, 64 to a word."""
    padded = np.zeros((*flags.shape[:-1], -(-flags.shape[-1] // 64) * 64), dtype=bool)
    padded[..., : flags.shape[-1]] = flags
    return np.packbits(padded, axis=-1, bitorder="little").view("<u8")


def _index(table: CodedTable, averaged: np.ndarray, axes: np.ndarray) -> Data:
    codes, labels, sizes, classes = table
    x = np.array(codes.T, dtype=float, order="C")
    known, sorted_rows = ~np.isnan(x), np.empty(x.shape, dtype=np.uint32)
    sorted_rows[sizes == 0] = np.argsort(x[sizes == 0], axis=1, kind="stable")
    return Data(
        x=x,
        labels=np.maximum(labels, 0).astype(np.uint32),
        sizes=np.array(sizes, dtype=np.int64),
        offsets=(np.cumsum(sizes, dtype=np.int64) - sizes) * classes,
        averaged=averaged,
        known=known.sum(axis=1, dtype=np.int64),
        known_bits=_bits(known),
        sorted_rows=sorted_rows,
        row_known=np.zeros(len(codes), dtype=np.uint32),
        row_slots=np.empty(codes.shape, dtype=np.uint32),
        strides=axes.cumprod(dtype=np.int64)[:-1],
    )


def _workspace(table: CodedTable, weights: np.ndarray, room: dict[str, int], axes: np.ndarray) -> Work:
    _, labels, sizes, classes = table
    slots = max(int(sizes.sum()) * classes, 1)
    if 8 * slots * room["tables"] > MAX_TABLE_BYTES:
        raise ValueError(
            f"C4.5 needs {8e-9 * slots * room['tables']:.1f} GB to count {sizes.sum()} nominal values by "
            f"{classes} classes (the limit is {MAX_TABLE_BYTES / 1e9} GB); drop id or free-text columns"
        )
    tables, gains = np.zeros((room["tables"], slots)), np.empty((room["tables"], len(sizes)))
    counts = np.empty((room["nodes"], classes))
    gains[0] = counts[0] = 0
    return Work(
        used=np.zeros(1, dtype=USED),
        nodes=np.zeros(room["nodes"], dtype=NODE),
        counts=counts,
        tables=tables,
        gains=gains,
        ratios=np.zeros_like(gains),
        thresholds=np.zeros_like(gains),
        frames=np.zeros(room["frames"], dtype=FRAME),
        weights=weights.copy(),
        present=np.tile(_bits(weights > 0), (room["frames"], 1)),
        stack_rows=np.empty(room["stack"], dtype=np.uint32),
        stack_weights=np.empty(room["stack"]),
        stack_branches=np.empty(room["stack"], dtype=np.uint32),
        undo=np.empty(room["nodes"], dtype=NODE),
        scratch=np.empty((3, classes)),
        column_places=np.empty(len(labels), dtype=np.uint32),
        column_weights=np.empty(len(labels)),
        column_cuts=np.empty(len(labels), dtype=bool),
        defaults=np.empty_like(counts),
        probabilities=np.empty((len(labels), classes)),
        cube=np.zeros(axes.prod() + 3, dtype=np.int32),  # it is read four entries at a time
        term_places=np.empty(2 ** len(axes), dtype=np.uint32),
        term_shares=np.empty(2 ** len(axes)),
    )
