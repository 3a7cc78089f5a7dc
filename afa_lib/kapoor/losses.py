"""Section 3.6: two quick measures of how good a posterior is, and the loss matrix."""

import math
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from afa_lib.kapoor.posterior import Posterior, read_only


def checked_loss_matrix(loss_matrix: Any, classes: Sequence[Hashable] | np.ndarray) -> np.ndarray:
    """The paper's L: entry [i, j] is the penalty for answering class i when the truth is class j.

    None is 0/1 loss. A frame is read by its labels, anything else in the order of ``classes``.
    """
    if loss_matrix is None:
        return read_only(1 - np.eye(len(classes)))
    wanted = (
        f"a row (the answer) and a column (the truth) for each of the classes {pd.Index(classes).tolist()}"
    )
    try:
        if isinstance(loss_matrix, pd.DataFrame):
            loss_matrix = loss_matrix.reindex(index=list(classes), columns=list(classes))
        matrix = np.array(loss_matrix, dtype=float, order="C")
    except (TypeError, ValueError):
        raise ValueError(f"loss_matrix must be a table of numbers, with {wanted}") from None
    if matrix.shape != (len(classes),) * 2 or np.isnan(matrix).any():
        raise ValueError(f"loss_matrix must have {wanted}")
    if np.isinf(matrix).any() or (matrix < 0).any():
        raise ValueError("the penalties in loss_matrix must be finite and at least 0")
    return read_only(matrix)


def conditional_entropy(posterior: Posterior, feature: Hashable) -> float:
    """Eq. 9: the bits of doubt about the class that are left once ``feature`` is known."""
    joint = posterior.class_prior[:, None] * posterior.mean(feature)
    return -sum(p * math.log2(p / sum(column)) for column in joint.T.tolist() for p in column if p > 0)


def depth1_loss(posterior: Posterior, feature: Hashable | None = None, *, loss_matrix: Any = None) -> float:
    """Eq. 10: the expected loss of the best classifier that makes one test, or of testing ``feature``."""
    penalties = checked_loss_matrix(loss_matrix, posterior.classes)
    joint = posterior.class_prior[:, None] * posterior.flat_means()
    losses = posterior.by_feature((penalties @ joint).min(axis=0))
    return float(losses.min() if feature is None else losses[posterior.position(feature)])
