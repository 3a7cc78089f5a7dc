"""Comparing policies over many sets, each of which counts once (Demšar 2006)."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from scipy import stats

from afa_lib.experiments.statistics import conditions_of, groups_of, of_metric, t_test

OURS = ("recommended", "partial_data")


def leads_over_sets(results: pd.DataFrame, policy: str, *, pooled: Collection[str] = ()) -> pd.DataFrame:
    """The lead of ``policy`` over each other ``baseline`` by the first metric, in points, for each condition.

    A set's score is its mean over the folds, the spends and the ``pooled`` conditions. ``low`` to ``high`` is
    the 95% t interval over the sets, ``worst`` the smallest lead on any, and ``p`` is Wilcoxon's.
    """
    chosen, rows = of_metric(results), []
    scale = 100 if chosen["metric"].iloc[0] == "accuracy" else -100
    for names, own in groups_of(chosen, [name for name in conditions_of(chosen) if name not in pooled]):
        scores = scale * own.pivot_table("value", "dataset", "policy", sort=False)
        if policy not in scores:
            raise ValueError(f"this comparison needs {policy!r}, but the results have only {list(scores)}")
        for rival in scores.columns.drop(policy):
            rows.append({"policy": policy, "baseline": rival} | names | _lead(scores[policy] - scores[rival]))
    return pd.DataFrame(rows)


def _lead(differences: pd.Series) -> dict[str, float]:
    differences = differences.dropna().round(10)
    test = t_test(differences, 0)
    counts = {"wins": (differences > 0).sum(), "losses": (differences < 0).sum(), "sets": len(differences)}
    p = stats.wilcoxon(differences).pvalue if differences.any() else 1.0
    interval = {"lead": test["difference"], "low": test["low"], "high": test["high"]}
    return interval | counts | {"worst": differences.min(), "p": p}


def holm(p_values: pd.Series) -> pd.Series:
    """Holm's correction of a family of p-values."""
    ordered = p_values.sort_values()
    return (ordered * np.arange(len(ordered), 0, -1)).cummax().clip(upper=1).reindex(p_values.index)


def standings(results: pd.DataFrame) -> pd.DataFrame:
    """From ``benchmark``'s frame: each policy with its best learner, and how it fares against the first row.

    All the settings in ``results`` are averaged. The first row is "recommended" with our classifier, or else
    the most accurate. ``lead``, ``wins``, ``ties`` and ``losses`` are those of each row's own policy. One
    that was ``too_slow`` for some sets is compared on the rest, and has no mean.
    """
    by_set = results.pivot_table("value", "dataset", ["metric", "policy", "learner"], sort=False)
    scores, losses = 100 * by_set["accuracy"], by_set["log_loss"]
    first = OURS if OURS in scores else scores.mean(skipna=False).idxmax()
    best = scores.mean().groupby(level="policy", sort=False).idxmax().to_dict() | {first[0]: first}
    ranks = scores[list(best.values())].dropna(axis=1).round(10).rank(axis=1, ascending=False)
    means = {"accuracy": scores, "log_loss": losses, "mean_rank": ranks}
    table = pd.DataFrame(
        {"policy": method[0], "learner": method[1], "too_slow": scores[method].isna().sum()}
        | {name: values.mean(skipna=False).get(method, np.nan) for name, values in means.items()}
        | _lead(scores[method] - scores[first])
        for method in best.values()
    )
    table.insert(list(table).index("losses"), "ties", table["sets"] - table["wins"] - table["losses"])
    table["reference"] = table["policy"] == first[0]
    table["p_holm"] = holm(table["p"][~table["reference"]])
    return table.sort_values(["reference", "lead"], ascending=False, ignore_index=True)
