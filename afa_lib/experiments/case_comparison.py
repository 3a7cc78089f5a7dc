"""The bounded active classifier against other ways to choose a case's tests, from the same training cells."""

from collections.abc import Iterable
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from afa_lib.beyond.case_baselines import fixed_subset, greedy_information, optimal_tree
from afa_lib.datasets.dataset import Dataset
from afa_lib.datasets.encoding import encode_labels
from afa_lib.experiments.folds import Fold, stratified_folds
from afa_lib.experiments.runs import run_folds
from afa_lib.kapoor import BoundedActiveClassifier
from afa_lib.kapoor.bounded_classifier import encode_table
from afa_lib.kapoor.plan import Plan


def compare_case_policies(
    sets: Iterable[Dataset],
    *,
    known: Iterable[float] = (0.05, 1),
    tests: Iterable[int] = (2, 3),
    folds: int = 4,
    seed: int = 0,
    **execution: Any,
) -> pd.DataFrame:
    """``dataset, fold, known, tests, method, accuracy`` on the first ``folds`` of four, at equal prices.

    ``known`` is the share of the training cells. The optimal tree is left out unless pystreed is installed.
    """
    names, tasks = [], []
    for data in sets:
        for fold in stratified_folds(data.y, repeats=1, folds=4, seed=seed)[:folds]:
            for share in known:
                names.append({"dataset": data.name, "fold": fold.fold, "known": share})
                tasks.append((data.X, data.y, fold, share, tuple(tests), bool(find_spec("pystreed"))))
    found = run_folds(_accuracies, tasks, label="classifiers", **execution)
    return pd.DataFrame(name | row for name, rows in zip(names, found, strict=True) for row in rows)


def _accuracies(
    X: pd.DataFrame, y: pd.Series, fold: Fold, share: float, budgets: tuple[int, ...], with_tree: bool
) -> list[dict[str, Any]]:
    labels, train = encode_labels(y, len(y))[1], X.iloc[fold.train]
    train = train.mask(np.random.default_rng(fold.seed).random(train.shape) >= share)
    posterior = BoundedActiveClassifier(0, calibrate=False).fit(train, labels[fold.train]).posterior_
    codes, rows = encode_table(X.iloc[fold.test], posterior.domains), []
    cells = {"train": encode_table(train, posterior.domains), "labels": labels[fold.train]}
    with threadpool_limits(1):
        for tests in budgets:
            answers = {
                "Bounded classifier": Plan(posterior, tests, None).answers(codes),
                "Greedy information gain": greedy_information(posterior, codes, tests),
                "Best fixed subset": fixed_subset(posterior, codes, tests),
            }
            if with_tree:
                answers["Optimal tree"] = optimal_tree(posterior, codes, tests, **cells, seed=fold.seed)
            for method, given in answers.items():
                accuracy = float(np.mean(given == labels[fold.test]))
                rows.append({"tests": tests, "method": method, "accuracy": accuracy})
    return rows
