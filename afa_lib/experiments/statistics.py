"""Means, paired tests and the cost of reaching a target, from the tidy frame that the experiments return.

That frame has the columns ``dataset, policy, repeat, fold, spend, metric, value``. Any other column names a
condition, and no statistic pools two conditions.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

COLUMNS = ["dataset", "policy", "repeat", "fold", "spend", "metric", "value"]
_SUMMARY = ["mean", "sem", "folds"]
RESERVED = {*COLUMNS, *_SUMMARY, "baseline", "target", "cost", "difference", "lead", "low", "high", "p"}

_FOLD = ["repeat", "fold"]
_RESAMPLES = 2000
_BETTER = {"accuracy": "higher", "error": "lower", "log_loss": "lower"}


def conditions_of(results: pd.DataFrame) -> list[str]:
    """The columns that name a condition. Raises an error if rows repeat with nothing to tell them apart."""
    # folds_per_run only records the size of a cross-validation that was cut short.
    not_conditions = {*COLUMNS, "folds_per_run", *([] if "value" in results else _SUMMARY)}
    not_conditions |= {"Unnamed: 0"}  # what pandas calls the row numbers that it wrote into a CSV file
    conditions = [column for column in results if column not in not_conditions]
    names = [column for column in COLUMNS[:-1] if column in results] + conditions
    if (repeated := results.duplicated(names)).any():
        example = ", ".join(f"{name} {value}" for name, value in results[repeated].iloc[0][names].items())
        raise ValueError(
            f"the results have more than one row for {example}. If you joined two runs, add a column that "
            "names each, as in results.assign(alpha=5), or use sweep"
        )
    return conditions


def groups_of(frame: pd.DataFrame, columns: list[str]) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
    """Each group in order of appearance, with its values by column. A blank is a value like any other."""
    if not columns:
        yield {}, frame
        return
    for key, rows in frame.groupby(columns, sort=False, observed=True, dropna=False):
        yield dict(zip(columns, key, strict=True)), rows


def on_shared_folds(results: pd.DataFrame) -> pd.DataFrame:
    """Only the folds that all the policies of a set and condition have, so that their means can be compared.

    A fold also goes from a single point, if a policy that has a curve there lacks it.
    """
    results = results[results["value"].notna()]
    panel = ["dataset", "metric", *conditions_of(results)]

    def policies_in(rows: pd.DataFrame, columns: list[str]) -> np.ndarray:
        groups = rows.groupby(columns, sort=False, observed=True, dropna=False)
        return groups["policy"].transform("nunique").to_numpy()

    shared = results[policies_in(results, [*panel, *_FOLD]) == policies_in(results, panel)]
    if len(shared[panel].drop_duplicates()) < len(results[panel].drop_duplicates()):
        raise ValueError("no fold was run by every policy of a set: give them the same repeats and folds")
    return shared[policies_in(shared, [*panel, "spend", *_FOLD]) == policies_in(shared, [*panel, "spend"])]


def summarise(results: pd.DataFrame) -> pd.DataFrame:
    """Each point of each curve: ``dataset, policy, spend, metric``, the conditions, and ``mean, sem, folds``.

    The means are over the folds that a set's policies share. ``sem`` takes these for independent, so it
    describes these rows and not a new sample. To compare two policies, use :func:`paired_test`.

    Example: ``summarise(compare_budgeted(iris, repeats=2))``
    """
    names = ["dataset", "policy", "spend", "metric", *conditions_of(results)]
    points = on_shared_folds(results).groupby(names, sort=False, observed=True, dropna=False)
    return points["value"].agg(mean="mean", sem="sem", folds="count").reset_index()


def paired_test(
    results: pd.DataFrame,
    policy: Any,
    baseline: Any,
    *,
    metric: str | None = None,
    between: str = "policy",
    each_spend: bool = False,
) -> pd.DataFrame:
    """For each set and condition, the paired t-test of ``policy - baseline`` over the folds' curve means.

    Only the folds and spends that both reached are compared, and curves whose spends interleave are refused.
    ``metric`` defaults to the first in ``results``.
    ``between`` names another column whose two values are to be compared, such as a swept ``alpha``.
    ``each_spend`` tests every point of the curves apart.

    Returns ``dataset, policy, baseline``, the conditions, and ``difference, sem, p, p_corrected, folds, low,
    high``. ``sem`` and the two-sided ``p`` take the folds for independent, as Melville et al. do.
    ``p_corrected`` and the 95% interval from ``low`` to ``high`` allow for the overlap of training sets
    (Nadeau and Bengio 2003). Example: ``paired_test(results, "sampled_eu", "random")``
    """
    chosen = of_metric(results, metric)
    apart = [name for name in ["dataset", "policy", *conditions_of(chosen)] if name != between]
    ours, theirs = (_rows_with(chosen, between, value) for value in (policy, baseline))
    for _, both in groups_of(pd.concat([ours, theirs]), apart):
        _check_spends(*(set(both["spend"][both[between] == value]) for value in (policy, baseline)))
    paired_on = [*apart, *_FOLD, "spend"]
    pairs = ours.merge(theirs[[*paired_on, "value"]], on=paired_on, suffixes=("", "_baseline"))
    if pairs.empty:
        advice = "; to join a run to the published folds, use beside_published" * ("origin" in paired_on)
        raise ValueError(
            f"{policy!r} and {baseline!r} have no rows with the same {', '.join(paired_on)}{advice}"
        )
    pairs["difference"], rows = pairs["value"] - pairs["value_baseline"], []
    for names, group in groups_of(pairs, apart + ["spend"] * each_spend):
        differences = group.groupby(_FOLD)["difference"].mean().dropna()
        named = {"dataset": names["dataset"], between: policy, "baseline": baseline} | names
        rows.append(named | t_test(differences, _overlap(group)))
    return pd.DataFrame(rows)


def _check_spends(ours: set[float], theirs: set[float]) -> None:
    """One curve may be shorter or finer. If each has points between the other's, few or none would pair."""
    if (
        ours
        and theirs
        and all(
            any(min(other) < spend < max(other) for spend in one - other)
            for one, other in [(ours, theirs), (theirs, ours)]
        )
    ):
        raise ValueError(
            f"the two curves were measured at different spends, {sorted(ours)} and {sorted(theirs)}; "
            "run both with the same budgets or batches, or use cost_to_reach"
        )


def leads(
    results: pd.DataFrame, baseline: Any, *, between: str = "policy", better: str = "", **options: Any
) -> pd.DataFrame:
    """:func:`paired_test` of every other policy against ``baseline``, in percentage points.

    ``lead`` replaces ``difference``, and is above 0 where a policy is better: a higher accuracy, or a lower
    error or log loss. For any other metric, ``better`` must say "higher" or "lower". ``low`` to ``high`` is
    the corrected interval. ``low_uncorrected`` to ``high_uncorrected`` takes the folds for independent.
    """
    chosen = of_metric(results, options.pop("metric", None))
    others = [value for value in chosen[between].unique() if value != baseline]
    if not others:
        raise ValueError(f"the results need another {between} to compare with {baseline!r}")
    tests = pd.concat(
        [paired_test(chosen, other, baseline, between=between, **options) for other in others],
        ignore_index=True,
    )
    lead, sem = 100 * _sign(chosen, better) * tests["difference"], 100 * tests["sem"]
    wide, narrow = 100 * (tests["high"] - tests["difference"]), sem * stats.t.ppf(0.975, tests["folds"] - 1)
    return tests.rename(columns={"difference": "lead"}).assign(
        lead=lead,
        sem=sem,
        low=lead - wide,
        high=lead + wide,
        low_uncorrected=lead - narrow,
        high_uncorrected=lead + narrow,
    )


def with_mean_of_sets(table: pd.DataFrame) -> pd.DataFrame:
    """The rows of :func:`leads`, and for each policy their mean with the t-test over the sets."""
    means = []
    for names, rows in groups_of(table, ["policy", "baseline"]):
        test = t_test(rows["lead"], 0)
        means.append(names | {"dataset": "Mean of the sets", "lead": test.pop("difference")} | test)
    return pd.concat([table, pd.DataFrame(means)], ignore_index=True)


def cost_to_reach(
    results: pd.DataFrame,
    target: Any = None,
    *,
    baseline: str | None = None,
    metric: str | None = None,
    better: str = "",
) -> pd.DataFrame:
    """The spend at which each policy's mean curve first reaches a target: the claim of Melville's abstract.

    ``target`` is a value, a list of values, or either by set. By default it is a quarter, a half and three
    quarters of the way from the start to the end of ``baseline``'s curve (or of the first policy's).
    ``better`` is as for :func:`leads`. Curves are straight between their points, which may differ from
    policy to policy. Only the folds that the policies share are used.

    Returns ``dataset``, the conditions, and ``policy, target, cost, folds``. ``cost`` is NaN if that curve
    never reaches the target, and it is an error if none reaches any. With a ``baseline``, ``saving`` is its
    cost less the policy's, where never counts as the largest spend. It is NaN if both curves fall short, or
    if the one that does also ends first. The 95% interval from ``low`` to ``high`` resamples the folds, and
    is widened for their overlap; ``low_uncorrected`` and ``high_uncorrected`` are not.

    Example: ``cost_to_reach(results, 0.9, baseline="random")``
    """
    chosen, rows = on_shared_folds(of_metric(results, metric)), []
    sign = _sign(chosen, better)
    for names, own in groups_of(chosen, ["dataset", *conditions_of(chosen)]):
        curves = {policy: sign * _by_fold(curve) for policy, curve in own.groupby("policy", sort=False)}
        reference = curves[_rows_with(own, "policy", baseline or own["policy"].iloc[0])["policy"].iloc[0]]
        first, last = sign * reference.mean().iloc[[0, -1]]
        wanted = _target_for(names["dataset"], target)
        for level in np.atleast_1d(np.linspace(first, last, 5)[1:4] if wanted is None else wanted):
            for policy, curve in curves.items():
                cost = _first_reached(curve.columns, curve.mean().to_numpy()[None], sign * level)[0]
                row = names | {"policy": policy, "target": level, "cost": cost, "folds": len(curve)}
                rows.append(
                    row | (_saving(curve, reference, sign * level, _overlap(own)) if baseline else {})
                )
    table = pd.DataFrame(rows)
    if table["cost"].isna().all():
        low, high = chosen["value"].agg(["min", "max"])
        raise ValueError(f"no mean curve reaches the target {target}; the values are {low:.3g} to {high:.3g}")
    return table


def _target_for(dataset: str, target: Any) -> Any:
    """One set's targets. A Series that is indexed by names, and not by numbers, gives them by set."""
    if isinstance(target, pd.Series) and not pd.api.types.is_numeric_dtype(target.index):
        target = target.to_dict()
    if isinstance(target, Mapping) and dataset not in target:
        raise ValueError(f"there is no target for {dataset!r}, only for {list(target)}")
    return target[dataset] if isinstance(target, Mapping) else target


def _by_fold(curve: pd.DataFrame) -> pd.DataFrame:
    """A row for each fold and a column for each spend that every fold got as far as."""
    table = curve.pivot_table("value", _FOLD, "spend")
    return table.T.interpolate("index", limit_area="inside").T.dropna(axis=1)


def _first_reached(spends: Any, curves: np.ndarray, level: float) -> np.ndarray:
    spends, reached = np.asarray(spends, dtype=float), curves >= level - 1e-12
    after, each = reached.argmax(axis=1), np.arange(len(curves))
    before = np.maximum(after - 1, 0)
    rise = np.maximum(curves[each, after] - curves[each, before], 1e-300)
    part = np.minimum(np.maximum(level - curves[each, before], 0), rise) / rise
    return np.where(reached.any(axis=1), spends[before] + part * (spends[after] - spends[before]), np.nan)


def _saving(curve: pd.DataFrame, reference: pd.DataFrame, level: float, overlap: float) -> dict[str, float]:
    n, largest = len(curve), max(curve.columns[-1], reference.columns[-1])

    def cost(one: pd.DataFrame, weights: np.ndarray) -> np.ndarray:
        return _first_reached(one.columns, weights @ one.to_numpy(), level)

    def saved(weights: np.ndarray) -> np.ndarray:
        theirs, ours = (np.nan_to_num(cost(one, weights), nan=largest) for one in (reference, curve))
        return theirs - ours

    even = np.full((1, n), 1 / n)
    short = [one for one in (reference, curve) if np.isnan(cost(one, even)[0])]
    unknown = len(short) == 2 or any(one.columns[-1] < largest for one in short)
    saving = np.nan if unknown else saved(even)[0]
    resampled = saved(np.random.default_rng(0).multinomial(n, even[0], _RESAMPLES) / n)
    margin = stats.t.ppf(0.975, n - 1) * resampled.std() * np.sqrt(n / max(n - 1, 1))
    wide = margin * np.sqrt(1 + n * overlap)
    ends = {"low": -wide, "high": wide, "low_uncorrected": -margin, "high_uncorrected": margin}
    return {"saving": saving} | {end: saving + offset for end, offset in ends.items()}


def _sign(results: pd.DataFrame, better: str) -> int:
    """1 if more of the metric is better, and -1 if less is."""
    metric = results["metric"].iloc[0]
    better = better or _BETTER.get(str(metric).lower(), "")
    if better not in ("higher", "lower"):
        raise ValueError(f"say which way the metric {metric!r} improves, with better='higher' or 'lower'")
    return 1 if better == "higher" else -1


def of_metric(results: pd.DataFrame, metric: str | None = None) -> pd.DataFrame:
    """The rows of one metric, by default the first."""
    return _rows_with(results, "metric", results["metric"].iloc[0] if metric is None else metric)


def _rows_with(results: pd.DataFrame, column: str, value: Any) -> pd.DataFrame:
    rows = results[results[column] == value]
    if rows.empty:
        raise ValueError(
            f"this needs the {column} {value!r}, but there is only {results[column].unique().tolist()}"
        )
    return rows


def _overlap(results: pd.DataFrame) -> float:
    """The ratio of test rows to training rows in one set's cross-validation."""
    recorded = results["folds_per_run"].max() if "folds_per_run" in results else 0
    return 1 / (np.nanmax([recorded, results["fold"].nunique(), 2]) - 1)


def t_test(differences: pd.Series, test_to_train: float) -> dict[str, float]:
    """A row of :func:`paired_test` from each fold's difference. ``test_to_train`` is 1/9 for ten folds."""
    n, mean, sem = len(differences), differences.mean(), differences.sem()

    def p_value(error: float) -> float:
        if n < 2:
            return np.nan
        if error < 1e-12:  # the same difference in every fold
            return float(abs(mean) < 1e-12)
        return float(2 * stats.t.sf(abs(mean) / error, n - 1))

    corrected = sem * np.sqrt(1 + n * test_to_train)
    margin = corrected * stats.t.ppf(0.975, n - 1)
    test = {"difference": mean, "sem": sem, "p": p_value(sem), "p_corrected": p_value(corrected), "folds": n}
    return test | {"low": mean - margin, "high": mean + margin}
