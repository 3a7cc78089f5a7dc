"""Choices for A in Eq. 2. Each takes the rows' class positions and probabilities; higher is better.

An edit here runs, as does a function of your own in ``SampledEU(metric=...)``. Both are slower, since every
tree is then grown afresh.
"""

from collections.abc import Callable

import numpy as np

Metric = Callable[[np.ndarray, np.ndarray], float]


def accuracy(labels: np.ndarray, probabilities: np.ndarray) -> float:
    """One minus the 0/1 loss: the paper's choice. Eq. 2 hands it a 1 for the class that is predicted."""
    return float(np.mean(probabilities.argmax(axis=1) == labels))


def entropy(labels: np.ndarray, probabilities: np.ndarray) -> float:
    """Minus the mean entropy of the predictions, in bits."""
    return float(np.mean((probabilities * np.log2(np.maximum(probabilities, 1e-12))).sum(axis=1)))


def gini(labels: np.ndarray, probabilities: np.ndarray) -> float:
    """Minus the mean Gini index of the predictions."""
    return float(np.mean((probabilities**2).sum(axis=1) - 1))


def log(labels: np.ndarray, probabilities: np.ndarray) -> float:
    """The mean log probability of the true class, in bits: what the paper calls "entropy"."""
    return float(np.mean(np.log2(np.maximum(probabilities[np.arange(len(labels)), labels], 1e-12))))


METRICS: dict[str, Metric] = {metric.__name__: metric for metric in (accuracy, entropy, gini, log)}


def metric_from(metric: str | Metric) -> Metric:
    if callable(metric):
        return metric
    if metric not in METRICS:
        raise ValueError(f"unknown metric {metric!r}: use one of {', '.join(METRICS)}, or a function")
    return globals()[metric]  # as it stands now, should a notebook have replaced it
