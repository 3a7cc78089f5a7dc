"""Repeated stratified cross-validation, with a seed for each fold."""

import warnings
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold, StratifiedKFold


class Fold(NamedTuple):
    """One split: the positions of its training and test rows, and a seed for all that is random in it."""

    repeat: int
    fold: int
    train: np.ndarray
    test: np.ndarray
    seed: int

    def rng(self, stream: int) -> np.random.Generator:
        """Random numbers for one purpose: 0 for the starting cells, 1 for the policy, 2 for prices."""
        return np.random.default_rng([self.seed, stream])


def stratified_folds(labels: Any, *, repeats: int, folds: int, seed: int) -> list[Fold]:
    """``repeats`` runs of ``folds``-fold cross-validation, stratified as far as rare classes allow.

    A run depends only on ``seed`` and its number, so fewer repeats give the first folds of the same runs.
    """
    for name, value, least in [("repeats", repeats, 1), ("folds", folds, 2), ("seed", seed, 0)]:
        if isinstance(value, bool) or not isinstance(value, Integral) or value < least:
            raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}")
    codes = pd.factorize(np.asarray(labels), use_na_sentinel=False)[0]
    if len(codes) < folds:
        raise ValueError(f"{len(codes)} rows are too few for {folds} folds")
    splitter = StratifiedKFold if np.bincount(codes).max() >= folds else KFold
    splits = []
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class|The number of unique classes")
        for repeat in range(repeats):
            run = splitter(folds, shuffle=True, random_state=_derived_seed(seed, repeat))
            for fold, (train, test) in enumerate(run.split(codes, codes)):
                splits.append(Fold(repeat, fold, train, test, _derived_seed(seed, repeat, fold)))
    return splits


def _derived_seed(seed: int, *position: int) -> int:
    return int(np.random.SeedSequence(seed, spawn_key=position).generate_state(1)[0])
