"""Our number for each of Melville et al.'s statements, under one reading. statements.toml has the rules."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from afa_lib.claims.evidence import Measurement, Reading, by_fold, least, mean_of, ratio_of
from afa_lib.experiments.statistics import cost_to_reach


def _gaps(results: pd.DataFrame, policy: str, baseline: str) -> Iterator[tuple[str, pd.DataFrame]]:
    """For each set, the policy's lead with a row for each fold and a column for each spend."""
    for name, rows in results.groupby("dataset", sort=False):
        curves = by_fold(rows, "policy", "spend")
        yield str(name), curves[policy] - curves[baseline]


def _leads(results: pd.DataFrame, policy: str, baseline: str, pairing: str = "folds") -> list[Measurement]:
    gaps = _gaps(results, policy, baseline)
    return [mean_of(gap.mean(axis=int(pairing == "folds")), name) for name, gap in gaps]


def _least_significant_lead(results: pd.DataFrame, reading: Reading) -> Measurement:
    return min(_leads(results, "sampled_eu", "random", reading["pairing"]), key=lambda lead: lead.low)


def _least_saving(results: pd.DataFrame, reading: Reading) -> Measurement:
    savings = cost_to_reach(results, baseline="random").set_index("policy").loc[["sampled_eu"]]
    return least(
        Measurement(s.saving, s.low_uncorrected, s.high_uncorrected, f"{s.target:.1%} on {s.dataset}")
        for s in savings.itertuples()
    )


def _least_lead_at_any_point(results: pd.DataFrame, reading: Reading) -> Measurement:
    gaps = _gaps(results[results["spend"] > 0], "sampled_eu", "random")
    return least(mean_of(gap[spend], f"{name} after {spend:g} cells") for name, gap in gaps for spend in gap)


def _least_ratio_of_times(times: pd.DataFrame, reading: Reading) -> Measurement:
    ms = times.groupby("policy")["ms"].mean()
    exhaustive, sampled, random = ms["expected_utility"], ms["sampled_eu"], ms["random"]
    case = f"{exhaustive:,.0f}, {sampled:,.0f} and {random:.1f} ms"
    return Measurement(min(exhaustive / sampled, sampled / random), case=case)


def _speed_up(times: pd.DataFrame, reading: Reading) -> Measurement:
    ms = times.assign(batch=times.groupby("policy").cumcount()).pivot_table("ms", "batch", "policy")
    return ratio_of(ms["expected_utility"], ms["sampled_eu"])


def _lead_of_exhaustive(results: pd.DataFrame, reading: Reading) -> Measurement:
    return _leads(results, "expected_utility", "sampled_eu", reading["pairing"])[0]


def _least_slowing(times: pd.DataFrame, reading: Reading) -> Measurement:
    ms = times.pivot_table("ms", "alpha", "dataset")
    return Measurement((ms / ms.shift()).min(axis=None))


def _lead_of_largest_alpha(results: pd.DataFrame, reading: Reading) -> Measurement:
    alphas = results["alpha"]
    return least(_leads(results.assign(policy=alphas), alphas.max(), alphas.min()))


def _lead_of_entropy(results: pd.DataFrame, reading: Reading) -> Measurement:
    return least(_leads(results.assign(policy=results["metric_setting"]), "log", "accuracy"))


def _least_lead(results: pd.DataFrame, reading: Reading) -> Measurement:
    return least(_leads(results, "sampled_eu", "random"))


def _least_gain_in_consistency(results: pd.DataFrame, reading: Reading) -> Measurement:
    """Cheapest first's standard deviation between price lists, less Sampled EU's, by the jackknife."""

    def excess(gains: pd.DataFrame) -> float:
        return gains["cheapest_first"].std() - gains["sampled_eu"].std()

    cases = []
    for name, rows in results.groupby("dataset", sort=False):
        means = by_fold(rows, "policy").groupby("repeat").mean()
        gains = means.sub(means["random"], axis=0)
        without_one = np.array([excess(gains.drop(repeat)) for repeat in gains.index])
        pseudovalues = excess(gains) + (len(gains) - 1) * (without_one.mean() - without_one)
        cases.append(mean_of(pd.Series(pseudovalues), str(name)))
    return least(cases)


MEASURES: dict[str, Callable[[pd.DataFrame, Reading], Measurement]] = {
    "M1a": _least_significant_lead,
    "M1b": _least_saving,
    "M2a": _least_lead_at_any_point,
    "M3a": _least_ratio_of_times,
    "M3b": _speed_up,
    "M4a": _lead_of_exhaustive,
    "M5a": _least_slowing,
    "M5b": _lead_of_largest_alpha,
    "M6a": _lead_of_entropy,
    "M7a": _least_lead,
    "M7b": _least_gain_in_consistency,
}
