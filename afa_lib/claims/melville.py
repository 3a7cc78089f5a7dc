"""The judges of Melville's statements. Their rules are in rules/melville.toml."""

from collections.abc import Callable
from functools import partial

import pandas as pd

from afa_lib.claims.evidence import (
    LEVEL,
    Finding,
    Outcome,
    beats,
    beats_throughout,
    found,
    leads,
    leads_in_words,
    under_each,
)
from afa_lib.experiments.variations import compare_spreads

PAPER_MS = {"expected_utility": 3.77e5, "sampled_eu": 6.64e3, "random": 3.8}
_STARTS = {"early": "From the early starts", "later": "From the later starts"}


def _from_each_start(judge: Callable[..., Outcome], table: pd.DataFrame) -> Finding:
    return under_each("how many cells are known at the start", _STARTS, "start", judge, table)


def _against_random(judge: Callable[..., Outcome], results: pd.DataFrame) -> Finding:
    return _from_each_start(partial(judge, policy="sampled_eu", baseline="random"), results)


def _costs_less(reached: pd.DataFrame) -> Outcome:
    savings = reached[reached["policy"] == "sampled_eu"]
    middle = savings.groupby("dataset", sort=False).nth(1)
    worse = (savings["high_uncorrected"] < 0).sum()
    each = ", ".join(
        f"{t.dataset} {t.saving:+.0f} cells (ordinary interval {t.low_uncorrected:+.0f} to "
        f"{t.high_uncorrected:+.0f}; corrected interval {t.low:+.0f} to {t.high:+.0f})"
        for t in middle.itertuples()
    )
    return bool((middle["low_uncorrected"] > 0).all() and not worse), (
        f"the saving at the middle target is {each}; it pays less at {(savings['saving'] > 0).sum()} of "
        f"{len(savings)} targets, and more by more than noise at {worse}"
    )


def _times_in_order(times: pd.DataFrame) -> Finding:
    exhaustive, sampled, random = times.set_index("policy")["ms"][list(PAPER_MS)]
    return found(
        exhaustive > sampled > random,
        f"A selection takes {exhaustive:.3g} ms for exhaustive EU, {sampled:.3g} ms for Sampled EU and "
        f"{random:.2g} ms for Random.",
    )


def _same_speed_up(times: pd.DataFrame) -> Finding:
    costs = times.set_index("policy")[["ms", "refits"]]
    ours = costs.loc["expected_utility"] / costs.loc["sampled_eu"]
    theirs = PAPER_MS["expected_utility"] / PAPER_MS["sampled_eu"]
    return found(
        0.5 <= ours["ms"] / theirs <= 2,
        f"Sampling is {ours['ms']:.0f} times as fast here, and {theirs:.0f} times in the paper. It needs "
        f"{ours['refits']:.0f} times fewer refits, but our learner repairs a tree instead of regrowing it.",
    )


def _sampling_loses_nothing(results: pd.DataFrame) -> Finding:
    ahead, text = beats(results[results["start"] == "early"], "expected_utility", "sampled_eu")
    return found(not ahead, f"From the early start, exhaustive EU's lead over Sampled EU is {text}.")


def _alpha_takes_time(sweep: pd.DataFrame) -> Finding:
    times = sweep.pivot_table("ms", "alpha", "dataset")
    each = ", and ".join(f"from {ms.iloc[0]:.1f} to {ms.iloc[-1]:.1f} ms on {n}" for n, ms in times.items())
    return found(
        bool((times.diff().iloc[1:] > 0).to_numpy().all()),
        f"As α goes from {times.index[0]:g} to {times.index[-1]:g}, a selection goes {each}.",
    )


def _alpha_buys_accuracy(sweep: pd.DataFrame, results: pd.DataFrame) -> Finding:
    smallest, largest = sweep.sort_values("alpha")["policy"].iloc[[0, -1]]
    holds, text = beats(results, largest, smallest)
    return found(holds, f"From the early starts, the lead of {largest} over {smallest} is {text}.")


def _entropy_is_no_better(results: pd.DataFrame) -> Finding:
    tests = leads(results, "entropy", "0/1 loss")
    clear = tests["lead"][tests["p"] < LEVEL]
    return found(
        len(clear) < 2 or bool((clear < 0).any()),
        f"From the early starts, entropy's lead over 0/1 loss is {leads_in_words(tests)}.",
    )


def _wins_at_unequal_prices(results: pd.DataFrame) -> Finding:
    holds, text = beats(results, "sampled_eu", "random")
    return found(holds, f"From the early starts, Sampled EU's lead over Random is {text}.")


def _is_more_consistent(results: pd.DataFrame) -> Finding:
    spreads = compare_spreads(results, "sampled_eu", "cheapest_first")
    each = ", ".join(
        f"{t.dataset} {100 * t.spread:.1f} against {100 * t.rival_spread:.1f} (p = {t.p:.2g})"
        for t in spreads.itertuples()
    )
    return found(
        bool(((spreads["spread"] < spreads["rival_spread"]) & (spreads["p"] < LEVEL)).all()),
        "The standard deviation of the gain between price lists, in points, for Sampled EU against "
        f"cheapest first: {each}.",
    )


JUDGES: dict[str, Callable[..., Finding]] = {
    "M1a": partial(_against_random, beats),
    "M1b": partial(_from_each_start, _costs_less),
    "M2a": partial(_against_random, beats_throughout),
    "M3a": _times_in_order,
    "M3b": _same_speed_up,
    "M4a": _sampling_loses_nothing,
    "M5a": _alpha_takes_time,
    "M5b": _alpha_buys_accuracy,
    "M6a": _entropy_is_no_better,
    "M7a": _wins_at_unequal_prices,
    "M7b": _is_more_consistent,
}
