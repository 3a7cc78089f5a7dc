"""Figures and tables for the experiments in Melville's setting."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from afa_lib.canvas import plain
from afa_lib.companion.plots import plot_curves
from afa_lib.companion.style import label_of, styles_of
from afa_lib.experiments.statistics import paired_test


def joined(frames: Iterable[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(frames, ignore_index=True)


def against(results: pd.DataFrame, baseline: str = "random") -> pd.DataFrame:
    """The paired t-test of every other policy against ``baseline``, on each set."""
    others = [policy for policy in results["policy"].unique() if policy != baseline]
    return joined(paired_test(results, policy, baseline) for policy in others)


def by_start(
    analysis: Callable[..., pd.DataFrame], results: pd.DataFrame, *args: Any, **options: Any
) -> pd.DataFrame:
    """``analysis(results, ...)`` for each value of the column ``start`` alone, as one frame."""
    starts = results.groupby("start", sort=False)
    return joined(analysis(own, *args, **options).assign(start=start) for start, own in starts)


def in_points(tests: pd.DataFrame) -> pd.DataFrame:
    """Paired tests for reading: each gain in points of accuracy, with its corrected interval."""
    shown = tests.assign(policy=tests["policy"].map(label_of), baseline=tests["baseline"].map(label_of))
    columns = {
        "gain (points)": [f"{100 * gain:+.1f}" for gain in tests["difference"]],
        "corrected 95% interval": [f"{100 * t.low:+.1f} to {100 * t.high:+.1f}" for t in tests.itertuples()],
        "corrected p": tests["p_corrected"].map("{:.2g}".format),
        "ordinary p": tests["p"].map("{:.2g}".format),
        "folds": tests["folds"],
    }
    names = [name for name in ("start", "dataset", "policy", "baseline") if name in shown]
    return shown.assign(**columns).set_index(names)[list(columns)]


def outcome(tests: pd.DataFrame, p: str = "p_corrected") -> str:
    """Where a policy is ahead, behind or within noise, and by which test, to follow the words "It is"."""
    clear = tests[p] < 0.05
    groups = {
        "ahead on": clear & (tests["difference"] > 0),
        "behind on": clear & (tests["difference"] < 0),
        "neither clearly ahead nor clearly behind on": ~clear,
    }
    sets = {words: list(tests["dataset"][rows]) for words, rows in groups.items() if rows.any()}
    test = "the corrected 95% interval" if p == "p_corrected" else "the ordinary paired t-test at p < 0.05"
    return ", and ".join(f"{words} {_listed(names)}" for words, names in sets.items()) + f", going by {test}"


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def plot_gains(tests: pd.DataFrame, *, panels: str = "dataset", rows: str = "policy") -> Figure:
    """Gains with corrected 95% intervals: a panel for each of ``panels``, a line for each of ``rows``."""
    names, groups = list(tests[rows].unique()), list(tests.groupby(panels, sort=False))
    size = (min(max(2.4 + 2.1 * len(groups), 6.4), 11), 1.5 + 0.33 * len(names))
    figure = Figure(figsize=size, layout="constrained")
    grid, styles = figure.subplots(1, len(groups), sharey=True, squeeze=False)[0], styles_of(tests["policy"])
    for axes, (title, panel) in zip(grid, groups, strict=True):
        axes.axvline(0, color="0.4", linewidth=1)
        for test in panel.to_dict("records"):
            margin = 100 * (test["high"] - test["difference"])
            style = styles[test["policy"]] | {"linestyle": ""}
            axes.errorbar(100 * test["difference"], names.index(test[rows]), xerr=margin, capsize=3, **style)
        axes.set_title(_name(title))
    grid[0].set(
        yticks=np.arange(len(names)), yticklabels=[_name(n) for n in names], ylim=(len(names) - 0.5, -0.5)
    )
    baselines = ", ".join(map(label_of, tests["baseline"].unique()))
    meaning = "Bars are 95% intervals, corrected for the overlap between folds"
    figure.supxlabel(plain(f"Gain in mean accuracy over {baselines}, in points\n{meaning}"), size=10)
    return figure


def plot_starts(results: pd.DataFrame, starts: pd.DataFrame) -> Figure:
    """Figure 1 from each start, between the floor and the ceiling that ``describe_start`` gives."""
    figure = plot_curves(results, by="start", xlabel="Cost of the cells bought")
    panels = results[["dataset", "start"]].drop_duplicates().merge(starts)
    for axes, panel in zip(figure.axes, panels.to_dict("records"), strict=True):
        known = f"{panel['known_at_start']:.0%} to {panel['known_at_end']:.0%} of cells known"
        leaves = f"{panel['single_leaf']} of {panel['folds']} folds start from a single leaf"
        axes.set_title(f"{_name(panel['dataset'])}, {panel['start']} start ({known})\n{leaves}", size=10)
        for words, level in {"Majority class": "majority", "All cells known": "all_cells"}.items():
            axes.axhline(panel[level], color="black", linestyle=":", linewidth=1)
            side = "top" if level == "majority" else "bottom"
            place = axes.get_yaxis_transform()
            axes.text(0.99, panel[level], words, transform=place, ha="right", va=side, size=8.5)
        axes.margins(y=0.1)
    figure.set_layout_engine("constrained", hspace=0.05)
    return figure


def _name(name: object) -> str:
    return plain(label_of(str(name)).replace("_synthetic", " (synthetic)"))
