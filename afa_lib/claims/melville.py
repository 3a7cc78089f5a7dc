"""A judge for each of Melville et al.'s statements, under one reading. statements.toml has their rules."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np
import pandas as pd
from scipy import stats

from afa_lib.claims.evidence import (
    FAILS,
    HOLDS,
    UNCLEAR,
    Effect,
    Finding,
    by_fold,
    clearly,
    everywhere,
    exactly,
)
from afa_lib.experiments.statistics import cost_to_reach

Reading = Mapping[str, str]

PAPER_MS = {"expected_utility": 3.77e5, "sampled_eu": 6.64e3, "random": 3.8}


def _gaps(results: pd.DataFrame, policy: str, baseline: str) -> Iterator[tuple[str, pd.DataFrame]]:
    """For each set, the policy's lead with a row for each fold and a column for each spend."""
    for name, rows in results.groupby("dataset", sort=False):
        curves = by_fold(rows, "policy", "spend")
        yield str(name), curves[policy] - curves[baseline]


def _leads(results: pd.DataFrame, policy: str, baseline: str, pairing: str = "folds") -> list[Effect]:
    gaps = _gaps(results, policy, baseline)
    return [Effect.of(name, gap.mean(axis=int(pairing == "folds"))) for name, gap in gaps]


def _over_the_sets(leads: list[Effect]) -> list[Effect]:
    """The mean lead, for a sentence that does not speak of every set."""
    sem = np.linalg.norm([lead.sem for lead in leads]) / len(leads)
    size, folds = np.mean([lead.size for lead in leads]), sum(lead.count for lead in leads)
    return [Effect("mean of the sets", float(size), float(sem), folds)]


def _significantly_better(results: pd.DataFrame, reading: Reading) -> Finding:
    return clearly(_leads(results, "sampled_eu", "random", reading["pairing"]))


def _costs_less(results: pd.DataFrame, reading: Reading) -> Finding:
    savings = cost_to_reach(results, baseline="random").query("policy == 'sampled_eu'")
    percent = 100 / results.groupby("dataset")["spend"].max()
    return everywhere(
        Effect(
            f"{row.dataset}, accuracy {row.target:.1%}",
            row.saving * percent[row.dataset],
            (row.high_uncorrected - row.saving) / stats.t.ppf(0.975, row.folds - 1) * percent[row.dataset],
            row.folds,
        )
        for row in savings.itertuples()
    )


def _always_ahead(results: pd.DataFrame, reading: Reading) -> Finding:
    gaps = _gaps(results[results["spend"] > 0], "sampled_eu", "random")
    return everywhere(Effect.of(f"{name} at {spend:g}", gap[spend]) for name, gap in gaps for spend in gap)


def _times_in_order(times: pd.DataFrame, reading: Reading) -> Finding:
    exhaustive, sampled, random = times.set_index("policy")["ms"][list(PAPER_MS)]
    return exactly(exhaustive > sampled > random, min(exhaustive / sampled, sampled / random))


def _same_saving(times: pd.DataFrame, reading: Reading) -> Finding:
    refits = times.set_index("policy")["refits"]
    ours, theirs = (work["expected_utility"] / work["sampled_eu"] for work in (refits, PAPER_MS))
    return exactly(0.5 <= ours / theirs <= 2, ours)


def _no_significant_loss(results: pd.DataFrame, reading: Reading) -> Finding:
    [lead] = _leads(results, "sampled_eu", "expected_utility", reading["pairing"])
    finding = clearly([lead])
    return finding._replace(outcome=HOLDS) if finding.high >= 0 else finding


def _alpha_takes_time(times: pd.DataFrame, reading: Reading) -> Finding:
    ms = times.pivot_table("ms", "alpha", "dataset")
    least = (ms / ms.shift()).min(axis=None)
    return exactly(least > 1, least)


def _alpha_buys_accuracy(results: pd.DataFrame, reading: Reading) -> Finding:
    alphas = results["alpha"]
    return clearly(_over_the_sets(_leads(results.assign(policy=alphas), alphas.max(), alphas.min())))


def _entropy_is_no_better(results: pd.DataFrame, reading: Reading) -> Finding:
    lead = clearly(_leads(results.assign(policy=results["metric_setting"]), "entropy", "accuracy"))
    outcome = FAILS if lead.outcome == HOLDS else HOLDS if lead.effect <= 0 else UNCLEAR
    return Finding(outcome, -lead.effect, -lead.high, -lead.low, lead.case)


def _wins_at_unequal_prices(results: pd.DataFrame, reading: Reading) -> Finding:
    return clearly(_over_the_sets(_leads(results, "sampled_eu", "random")))


def _is_more_consistent(results: pd.DataFrame, reading: Reading) -> Finding:
    """Cheapest first's standard deviation between price lists, less Sampled EU's, with a jackknife error."""

    def excess(gains: pd.DataFrame) -> float:
        return gains["cheapest_first"].std() - gains["sampled_eu"].std()

    effects = []
    for name, rows in results.groupby("dataset", sort=False):
        means = by_fold(rows, "policy").groupby("repeat").mean()
        gains = means.sub(means["random"], axis=0)
        without_one = [excess(gains.drop(repeat)) for repeat in gains.index]
        effects.append(
            Effect(str(name), excess(gains), np.std(without_one) * (len(gains) - 1) ** 0.5, len(gains))
        )
    return everywhere(effects)


JUDGES: dict[str, Callable[[pd.DataFrame, Reading], Finding]] = {
    "M1a": _significantly_better,
    "M1b": _costs_less,
    "M2a": _always_ahead,
    "M3a": _times_in_order,
    "M3b": _same_saving,
    "M4a": _no_significant_loss,
    "M5a": _alpha_takes_time,
    "M5b": _alpha_buys_accuracy,
    "M6a": _entropy_is_no_better,
    "M7a": _wins_at_unequal_prices,
    "M7b": _is_more_consistent,
}
