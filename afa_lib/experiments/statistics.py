"""Means, standard errors and paired t-tests, from the tidy frame that the experiments return.

That frame has the columns ``dataset, policy, repeat, fold, spend, metric, value``.
"""

import numpy as np
import pandas as pd
from scipy import stats

_FOLD = ["repeat", "fold"]


def summarise(results: pd.DataFrame) -> pd.DataFrame:
    """Each point of each curve: ``dataset, policy, spend, metric, mean, sem, folds``."""
    points = results.groupby(["dataset", "policy", "spend", "metric"], sort=False, observed=True)
    return points["value"].agg(mean="mean", sem="sem", folds="count").reset_index()


def paired_test(
    results: pd.DataFrame, policy: str, baseline: str, *, metric: str | None = None
) -> pd.DataFrame:
    """For each set, the two-sided paired t-test of ``policy - baseline`` over the folds' curve means.

    Only the folds and spends that both policies reached are compared. ``p_corrected`` allows for the
    overlap of training sets (Nadeau and Bengio 2003). ``metric`` defaults to the first in ``results``.
    """
    return _tests(results, policy, baseline, metric, by=["dataset"])


def paired_by_spend(
    results: pd.DataFrame, policy: str, baseline: str, *, metric: str | None = None
) -> pd.DataFrame:
    """:func:`paired_test` at each spend."""
    return _tests(results, policy, baseline, metric, by=["dataset", "spend"])


def _tests(
    results: pd.DataFrame, policy: str, baseline: str, metric: str | None, by: list[str]
) -> pd.DataFrame:
    chosen = _rows_with(results, "metric", results["metric"].iloc[0] if metric is None else metric)
    pairs = _rows_with(chosen, "policy", policy).merge(
        _rows_with(chosen, "policy", baseline), on=["dataset", *_FOLD, "spend"], suffixes=("", "_baseline")
    )
    if pairs.empty:
        raise ValueError(f"{policy!r} and {baseline!r} have no fold and spend in common")
    pairs["difference"] = pairs["value"] - pairs["value_baseline"]
    folds_per_run = results.groupby("dataset", observed=True)["fold"].nunique()
    rows = []
    for key, group in pairs.groupby(by, sort=False, observed=True):
        differences = group.groupby(_FOLD)["difference"].mean().dropna()
        rows.append(
            {"dataset": key[0], "policy": policy, "baseline": baseline}
            | dict(zip(by, key, strict=True))
            | _t_test(differences, results.attrs.get("folds_per_run", folds_per_run[key[0]]))
        )
    return pd.DataFrame(rows)


def _rows_with(results: pd.DataFrame, column: str, value: str) -> pd.DataFrame:
    rows = results[results[column] == value]
    if rows.empty:
        raise ValueError(f"the results have no {column} {value!r}, only {list(results[column].unique())}")
    return rows


def _t_test(differences: pd.Series, folds_per_run: int) -> dict[str, float]:
    n, mean, sem = len(differences), differences.mean(), differences.sem()
    test_to_train = 1 / max(folds_per_run - 1, 1)

    def p_value(error: float) -> float:
        if n < 2:
            return np.nan
        if error < 1e-12:  # the same difference in every fold
            return float(abs(mean) < 1e-12)
        return float(2 * stats.t.sf(abs(mean) / error, n - 1))

    corrected = sem * np.sqrt(1 + n * test_to_train)
    return {"difference": mean, "sem": sem, "p": p_value(sem), "p_corrected": p_value(corrected), "folds": n}
