"""Choices for A in Eq. 2. Each takes the rows' class positions and probabilities; higher is better.

With C4.5, a *name* such as ``metric="accuracy"`` runs a compiled twin, in c45/kernels/predict.py, which does
not see an edit made here. To run your edit or your own measure, pass the *function*, as in
``SampledEU(metric=accuracy)``. Every tree is then grown afresh, which is slower.
"""

from collections.abc import Callable

import numpy as np

Metric = Callable[[np.ndarray, np.ndarray], float]


def _log2(probabilities: np.ndarray) -> np.ndarray:
    return np.log2(np.maximum(probabilities, 1e-12))


def accuracy(labels: np.ndarray, probabilities: np.ndarray) -> float:
    """One minus the 0/1 loss: the paper's choice. To run an edit, pass ``metric=accuracy``, unquoted."""
    return float(np.mean(probabilities.argmax(axis=1) == labels))


def entropy(labels: np.ndarray, probabilities: np.ndarray) -> float:
    """Minus the mean entropy of the predictions, in bits."""
    return float(np.mean((probabilities * _log2(probabilities)).sum(axis=1)))


def gini(labels: np.ndarray, probabilities: np.ndarray) -> float:
    """Minus the mean Gini index of the predictions."""
    return float(np.mean((probabilities**2).sum(axis=1) - 1))


def log(labels: np.ndarray, probabilities: np.ndarray) -> float:
    """The mean log probability of the true class, in bits; its change is the log gain."""
    return float(np.mean(_log2(probabilities[np.arange(len(labels)), labels])))


METRICS: dict[str, Metric] = {metric.__name__: metric for metric in (accuracy, entropy, gini, log)}


def metric_from(metric: str | Metric) -> Metric:
    if callable(metric):
        return metric
    if metric not in METRICS:
        raise ValueError(f"unknown metric {metric!r}: use one of {', '.join(METRICS)}, or a function")
    return METRICS[metric]
