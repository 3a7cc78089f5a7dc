"""Section 3.6: two quick measures of how good a posterior is, and the loss matrix.

What stands here is what the policies run. Inside Eq. 6 a kernel stands in for both losses, but only while
they are as released (fast_paths.py). So an edit here takes effect, at the speed of Python.

To try a loss beside the paper's, pass it to a policy, as in ``SFL(loss=my_loss)``. Lower is better, and it
takes one of two forms.

- ``my_loss(posterior)`` scores all the Dirichlets, as Eq. 8 says.
- ``my_loss(posterior, feature)`` scores one feature's, as Eq. 9 does. SFL takes the least over the features,
  as in Eq. 10.

One that also has the argument ``loss_matrix=None`` is given the learner's.
"""

import inspect
import math
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from afa_lib.kapoor.posterior import Posterior, read_only

Loss = Callable[..., float]
BUILT_IN = ("conditional_entropy", "depth1_loss")


def conditional_entropy(posterior: Posterior, feature: Hashable) -> float:
    """Eq. 9: the bits of doubt about the class that are left once ``feature`` is known.

    It is Biased Robin's loss. Example: ``SFL(loss=conditional_entropy)``
    """
    joint = posterior.class_prior[:, None] * posterior.mean(feature)
    return -sum(p * math.log2(p / sum(column)) for column in joint.T.tolist() for p in column if p > 0)


def depth1_loss(posterior: Posterior, feature: Hashable | None = None, *, loss_matrix: Any = None) -> float:
    """Eq. 10: the expected loss of the best classifier that makes one test, or of testing ``feature``.

    It is the loss of Greedy, SFL and RSFL. To run another, edit this one, or pass ``SFL(loss=my_loss)``.
    """
    penalties = checked_loss_matrix(loss_matrix, posterior.classes)
    joint = posterior.class_prior[:, None] * posterior.flat_means()
    losses = posterior.by_feature((penalties @ joint).min(axis=0))
    return float(losses.min() if feature is None else losses[posterior.position(feature)])


def built_in_name(loss: Loss) -> str | None:
    """The name of Eq. 9 or Eq. 10, or None for a user's loss."""
    return {id(conditional_entropy): "conditional_entropy", id(depth1_loss): "depth1_loss"}.get(id(loss))


def check_loss(loss: Any) -> None:
    if loss is not None and not callable(loss):
        raise ValueError(f"loss must be a function, such as conditional_entropy, not {loss!r}")


def _number(value: Any) -> float:
    if not isinstance(value, float | Real) or not math.isfinite(value):  # NaN would have it choose blindly
        raise ValueError(f"a loss must return one finite number, not {value!r}")
    return float(value)


def loss_after(
    loss: Loss, posterior: Posterior, feature: Hashable, penalties: np.ndarray, own_loss: bool
) -> Callable[[Posterior], float]:
    """Eq. 8 for beliefs that differ from ``posterior`` in ``feature`` alone, from either form of ``loss``."""
    arguments = inspect.signature(loss).parameters
    required = [a for a in arguments.values() if a.default is a.empty and a.kind < a.VAR_POSITIONAL]
    if "loss_matrix" in arguments and arguments["loss_matrix"].default is None:
        loss = partial(loss, loss_matrix=penalties)
    if len(required) < 2 and not (own_loss and "feature" in arguments):
        return lambda beliefs: _number(loss(beliefs))
    others = () if own_loss else (other for other in posterior.features if other != feature)
    rival = min((_number(loss(posterior, other)) for other in others), default=math.inf)
    return lambda beliefs: min(_number(loss(beliefs, feature)), rival)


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
