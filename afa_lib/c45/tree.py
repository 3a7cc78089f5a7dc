"""C4.5 on integer codes, as plain functions: fit a tree, predict, and score one-cell refits exactly."""

from dataclasses import dataclass

import numpy as np

from afa_lib.c45.kernels import predict
from afa_lib.c45.kernels.fitting import fit_and_refit
from afa_lib.c45.kernels.storage import FRAME, NODE, USED, Data, OutOfRoom, Work

COMPILED_METRICS = {
    "accuracy": predict.ACCURACY,
    "entropy": predict.ENTROPY,
    "gini": predict.GINI,
    "log": predict.LOG,
}
MAX_TABLE_BYTES = 1_500_000_000


@dataclass(frozen=True, eq=False)
class Tree:
    """A pruned tree with its root at node 0. ``feature`` is -1 at a leaf; children start at ``first``."""

    nodes: np.ndarray
    counts: np.ndarray
    sizes: np.ndarray
    laplace: bool

    def predict_proba(self, codes: np.ndarray) -> np.ndarray:
        out = np.zeros((len(codes), self.counts.shape[1]))
        pending, weights = np.empty(len(self.nodes), dtype=np.int64), np.empty(len(self.nodes))
        codes = np.ascontiguousarray(codes, dtype=float)
        predict.predict_rows(
            self.nodes, self.counts, self.sizes, codes, float(self.laplace), pending, weights, out
        )
        top = out.max(axis=1, keepdims=True)
        return np.where(out > top - predict.TIE, top, out)  # so that argmax gives a tie to the first class


def fit_tree(
    codes: np.ndarray, labels: np.ndarray, sizes: np.ndarray, classes: int, *, laplace: bool = True
) -> Tree:
    """Fit C4.5 with J48's defaults. ``sizes`` is 0 for a numeric column; a label of -1 is unknown."""
    none = np.empty(0, dtype=np.int64)
    work, _ = _run(codes, labels, sizes, classes, none, none, np.empty(0), "accuracy", laplace)
    count = work.used[0]["nodes"]
    return Tree(work.nodes[:count].copy(), work.counts[:count].copy(), sizes, laplace)


def refit_changes(
    codes: np.ndarray,
    labels: np.ndarray,
    sizes: np.ndarray,
    classes: int,
    rows: np.ndarray,
    features: np.ndarray,
    values: np.ndarray,
    *,
    metric: str = "accuracy",
    laplace: bool = True,
) -> np.ndarray:
    """A(F, F[row, feature] = value) - A(F), the numerator of Eq. 2, as a refit from scratch would give it.

    Each cell must be unknown and in a labelled row. A numeric value must already occur in its column: a
    new one could move thresholds in parts of the tree that the row never reaches.
    """
    if not np.isnan(codes[rows, features]).all() or (labels[rows] < 0).any():
        raise ValueError("only an unknown cell of a labelled row can be given a hypothetical value")
    # Identical rows give identical answers, and in a mostly blank table there are many.
    whole_rows = np.ascontiguousarray(np.column_stack([np.nan_to_num(codes, nan=np.inf), labels]))
    _, twin = np.unique(whole_rows.view(f"V{8 * whole_rows.shape[1]}").ravel(), return_inverse=True)
    distinct_values, value_codes = np.unique(values, return_inverse=True)
    keys = (features * len(distinct_values) + value_codes) * len(codes) + twin[rows]
    _, first, repeats = np.unique(keys, return_index=True, return_inverse=True)
    cells = rows[first].astype(np.int64), features[first].astype(np.int64), values[first].astype(float)
    return _run(codes, labels, sizes, classes, *cells, metric, laplace)[1][repeats]


def _run(
    codes: np.ndarray,
    labels: np.ndarray,
    sizes: np.ndarray,
    classes: int,
    rows: np.ndarray,
    features: np.ndarray,
    values: np.ndarray,
    metric: str,
    laplace: bool,
) -> tuple[Work, np.ndarray]:
    # Gain favours a feature with very many values, so such features stay out of the average gain.
    averaged = sizes < 0.3 * len(codes) - 1e-6
    if not averaged.any():
        averaged[:] = True
    if sizes.all():  # unlabelled rows matter only to where a numeric threshold lands
        rows = (np.cumsum(labels >= 0) - 1)[rows]
        codes, labels = codes[labels >= 0], labels[labels >= 0]
    count = len(codes)
    room = {
        "nodes": 4 * count + 64,
        "tables": count // 2 + 16 if len(rows) else 64,
        "frames": 64,
        "stack": 8 * count,
    }
    while True:
        data = _index(codes, labels, sizes, classes, averaged)
        work, changes = _workspace(labels, sizes, classes, room), np.zeros(len(rows))
        try:
            fit_and_refit(
                data, work, rows, features, values, COMPILED_METRICS[metric], float(laplace), changes
            )
        except OutOfRoom as full:
            room[full.args[0]] *= 3
        else:
            return work, changes


def _index(
    codes: np.ndarray, labels: np.ndarray, sizes: np.ndarray, classes: int, averaged: np.ndarray
) -> Data:
    x = np.array(codes.T, dtype=float, order="C")
    order = np.argsort(x, axis=1, kind="stable")
    return Data(
        x=x,
        labels=np.maximum(labels, 0).astype(np.uint32),
        sizes=np.array(sizes, dtype=np.int64),
        offsets=(np.cumsum(sizes, dtype=np.int64) - sizes) * classes,
        averaged=averaged,
        known=(~np.isnan(x)).sum(axis=1, dtype=np.int64),
        column_rows=order.astype(np.uint32),
        column_values=np.take_along_axis(x, order, axis=1),
        row_known=np.zeros(len(codes), dtype=np.uint32),
        row_slots=np.empty(codes.shape, dtype=np.uint32),
    )


def _workspace(labels: np.ndarray, sizes: np.ndarray, classes: int, room: dict[str, int]) -> Work:
    slots = max(int(sizes.sum()) * classes, 1)
    if 8 * slots * room["tables"] > MAX_TABLE_BYTES:
        raise ValueError(
            f"C4.5 would need {8e-9 * slots * room['tables']:.1f} GB to count {sizes.sum()} nominal values by "
            f"{classes} classes (the limit is {MAX_TABLE_BYTES / 1e9} GB); drop id or free-text columns"
        )
    tables, gains = np.empty((room["tables"], slots)), np.empty((room["tables"], len(sizes)))
    counts = np.empty((room["nodes"], classes))
    tables[0] = gains[0] = counts[0] = 0
    return Work(
        used=np.zeros(1, dtype=USED),
        nodes=np.zeros(room["nodes"], dtype=NODE),
        counts=counts,
        tables=tables,
        gains=gains,
        ratios=np.zeros_like(gains),
        thresholds=np.zeros_like(gains),
        frames=np.zeros(room["frames"], dtype=FRAME),
        weights=(labels >= 0).astype(float),
        stack_rows=np.empty(room["stack"], dtype=np.uint32),
        stack_weights=np.empty(room["stack"]),
        stack_branches=np.empty(room["stack"], dtype=np.uint32),
        undo=np.empty(room["nodes"], dtype=NODE),
        scratch=np.empty((2, classes)),
        defaults=np.empty_like(counts),
        probabilities=np.empty((len(labels), classes)),
    )
