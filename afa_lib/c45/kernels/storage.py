"""The arrays that the kernels work in, and the two ways to compile one."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from afa_lib.jit import kernel

TOLERANCE = 1e-6  # J48 compares numbers to this precision
NONE = -1  # no feature (so a leaf), no table, or no valid split


def _record(fields: list[tuple[str, str]]) -> np.dtype:
    """With fields that are attributes in Python too, as they are in numba."""
    return np.dtype((np.record, np.dtype(fields, align=True)), align=True)


# A node keeps both the split that it was grown with and the one that pruning left, because a refit
# repairs the grown tree while a prediction reads the pruned one. A node's children are adjacent.
NODE = _record(
    [
        ("total", "f8"),  # weight of its rows
        ("errors", "f8"),  # training errors, were it a leaf
        ("grown_errors", "f8"),  # training errors of its unpruned subtree
        ("estimate", "f8"),  # pessimistic errors of its pruned subtree
        ("tested", "i8"),  # bit (feature mod 63) is set for each test in its pruned subtree
        ("grown_threshold", "f8"),
        ("threshold", "f8"),
        ("grown_feature", "i4"),
        ("grown_first", "i4"),
        ("feature", "i4"),
        ("first", "i4"),
        ("table", "i4"),  # its row of Work.tables; NONE if it is too light or too pure to split
        ("index", "i4"),
    ]
)

# One level of a walk down the tree. A cached numba function must not recurse, hence an explicit stack.
FRAME = _record(
    [
        ("threshold", "f8"),
        ("row_weight", "f8"),  # in a refit, the weight here of the row with the hypothetical value
        *[(name, "i8") for name in ("node", "task", "feature", "first", "width", "branch")],
        *[(name, "i8") for name in ("start", "end", "copied_from", "tables_used")],
        *[(name, "?") for name in ("gathered", "reweighted", "changed", "was_leaf")],
    ]
)

# Another thread may read how many refits are ``done``, and set ``stop``.
USED = _record(
    [(name, "i8") for name in ("nodes", "tables", "undo", "levels", "keep_tables", "done", "stop")]
)


class Data(NamedTuple):
    """A training set, indexed by column and by row so that unknown cells cost nothing."""

    x: np.ndarray  # [feature, row], NaN where unknown
    labels: np.ndarray  # [row]
    sizes: np.ndarray  # [feature] number of values, 0 if numeric
    offsets: np.ndarray  # [feature] where its value-by-class counts start in a table
    averaged: np.ndarray  # [feature] whether its gain counts towards the average gain
    known: np.ndarray  # [feature] number of known cells
    known_bits: np.ndarray  # [feature, word] a bit for each row, set if the cell is known
    sorted_rows: np.ndarray  # [feature, k] a numeric feature's known rows, by rising value
    row_known: np.ndarray  # [row] number of known nominal cells
    row_slots: np.ndarray  # [row, k] where each is counted in a table
    strides: np.ndarray  # [feature] its step in Work.cube; empty if there is no cube


class Work(NamedTuple):
    """The tree, and the scratch space for walking it."""

    used: np.ndarray  # one USED record
    nodes: np.ndarray
    counts: np.ndarray  # [node, class]
    tables: np.ndarray  # [table, slot] weight of each (nominal feature, value, class) at a node
    gains: np.ndarray  # [table, feature], NONE where the split is not valid
    ratios: np.ndarray  # [table, feature]
    thresholds: np.ndarray  # [table, feature]
    frames: np.ndarray
    weights: np.ndarray  # [row] relative weights, see routing.py
    present: np.ndarray  # [depth, word] a bit for each row, set if it reaches the node at that depth
    stack_rows: np.ndarray  # for each open frame, the rows whose value of its feature is known
    stack_weights: np.ndarray
    stack_branches: np.ndarray
    undo: np.ndarray  # nodes as they were before a refit changed them
    scratch: np.ndarray  # [3, class]
    column_places: np.ndarray  # for the rows of a numeric column at a node: their places in sorted_rows,
    column_weights: np.ndarray  # their weights,
    column_cuts: np.ndarray  # and whether a cut may come before each
    defaults: np.ndarray  # [node, class] the prediction for a row with no known value
    probabilities: np.ndarray  # [row, class]
    cube: np.ndarray  # see cube.py
    term_places: np.ndarray  # the entries of the cube that one count sums,
    term_shares: np.ndarray  # and the factor of each


class OutOfRoom(Exception):
    """One of Work's arrays is full. The argument names which, and the caller retries with more."""


# Kernels never allocate, so reference counting can be switched off.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_INNER: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True}
inlined: Callable[..., Any] = njit(forceinline=True, **_INNER)
called: Callable[..., Any] = njit(**_INNER)


def entry(function: Callable[..., Any]) -> Any:
    """Compile a kernel that Python calls.

    numba's cache notices edits to a function's own file only, so its name carries a digest of them all.
    """
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    function.__qualname__ += "_" + hashlib.sha256(sources).hexdigest()[:8]
    return kernel(**_OPTIONS)(function)
