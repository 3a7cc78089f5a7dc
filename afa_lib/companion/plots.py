"""The three figures that the experiments share: learning curves, intervals, and where the money went."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.ticker import LogLocator, NullLocator
from scipy import stats

from afa_lib.canvas import PALETTE, Drawing, plain
from afa_lib.companion.style import label_of, styles_of
from afa_lib.experiments.statistics import conditions_of, groups_of, of_metric, summarise

_MARKERS_PER_CURVE = 10
_NARROWEST_PANEL, _SMALL_PRINT_BELOW = 2.2, 5  # inches
_BOTH_INTERVALS = "95% intervals: thick for these rows, thin for a new sample of the same size."


def plot_curves(
    results: pd.DataFrame,
    *,
    xlabel: str = "Spend",
    ylabel: str | None = None,
    titles: Mapping[Any, str] | None = None,
    columns: int | None = None,
    log_spend: bool = False,
    figsize: tuple[float, float] | None = None,
) -> Figure:
    """Learning curves as a ``Figure``, with a panel for each set and condition and a curve for each policy.

    results : an experiment's tidy frame, or :func:`summarise`'s. Of several metrics, the first is drawn.
    ylabel : by default the metric's name.
    titles : the words to print for a set, a policy or a condition's value.
    columns : the panels in a row. By default a set's conditions stand side by side.
    log_spend : put the spend on a logarithmic scale, which spreads out the small budgets.
    figsize : the width and height in inches, such as (3.3, 4) for one column of a paper.

    The means are over the folds that a panel's policies share. A band is the mean's 95% interval with the
    folds taken for independent. It shows the noise of resampling these rows, and is no test: compare two
    policies with :func:`paired_test`.

    Example: ``plot_curves(compare_budgeted(load_dataset("iris"), repeats=2)).savefig("iris.png")``
    """
    if results.empty:
        raise ValueError("there are no results to plot")
    results = of_metric(results) if "metric" in results else results.assign(metric="mean")
    summary, metric = summarise(results) if "value" in results else results, results["metric"].iloc[0]
    ylabel = ylabel or (f"Test {metric}" if metric in ("accuracy", "error") else metric)
    varied = [name for name in conditions_of(summary) if summary[name].nunique(dropna=False) > 1]
    sets = list(summary["dataset"].unique())
    panels = sorted(groups_of(summary, ["dataset", *varied]), key=lambda p: sets.index(p[0]["dataset"]))
    across = math.ceil(len(panels) / len(sets)) if varied else len(sets)
    widest = max(int(figsize[0] / _NARROWEST_PANEL), 1) if figsize else 3
    columns = columns or min(2 if across == 4 else across, 3, widest)
    rows = math.ceil(len(panels) / columns)
    size = figsize or ({1: 6.4, 2: 9.0}.get(columns, 11), 2.9 * rows + 0.9)
    figure = Drawing(figsize=size, layout="constrained")
    styles, lines, first = styles_of(summary["policy"]), {}, dict[Any, Axes]()
    for place, (names, panel) in enumerate(panels, start=1):
        axes = figure.add_subplot(rows, columns, place, sharey=first.get(names["dataset"]))
        first.setdefault(names["dataset"], axes)
        for policy, curve in panel.groupby("policy", sort=False, observed=True):
            lines[policy] = _draw_curve(axes, curve.sort_values("spend"), styles[policy])
        axes.set(title=_title(names, titles), xlabel=plain(xlabel), ylabel=plain(ylabel))
        if log_spend:
            axes.set_xscale("log")
            axes.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_locator=NullLocator())
            axes.xaxis.set_major_formatter("{x:g}")
    if size[0] < _SMALL_PRINT_BELOW:
        for text in figure.findobj(Text):
            text.set_fontsize(8)
    labels = {_title({"policy": policy}, titles): line for policy, line in lines.items()}
    _add_legend(figure, labels, _bands(summary))
    return figure


def _bands(summary: pd.DataFrame) -> str:
    if not summary["sem"].gt(0).any():
        return ""
    counts = summary["folds"].agg(["min", "max"]).unique() if "folds" in summary else ["the"]
    return f"Bands are 95% intervals of the mean over {' to '.join(map(str, counts))} folds."


def _add_legend(figure: Figure, lines: Mapping[str, Line2D], title: str) -> None:
    """Below the panels, in as few rows as fit the figure's width."""
    width = figure.get_figwidth()
    size, letters = 8 if width < _SMALL_PRINT_BELOW else None, int(12 * width)
    labels, title = [textwrap.fill(label, letters) for label in lines], textwrap.fill(title, letters + 12)
    for rows in range(1, len(labels) + 1):
        legend = figure.legend(
            list(lines.values()), labels, loc="outside lower center", ncols=math.ceil(len(labels) / rows),
            fontsize=size, title=title, title_fontsize=7 if size else 8.5, frameon=False,
        )  # fmt: skip
        if rows == len(labels) or legend.get_window_extent().width <= figure.bbox.width:
            return
        legend.remove()


def plot_intervals(
    table: pd.DataFrame,
    *,
    rows: str | Sequence[str] = "policy",
    panels: str | Sequence[str] = (),
    value: str = "lead",
    xlabel: str = "Lead in percentage points",
    titles: Mapping[Any, str] | None = None,
    sharex: bool = True,
) -> Figure:
    """A dot for each ``value``, on a line from ``low`` to ``high``, as :func:`leads` gives them.

    ``rows`` and ``panels`` name the columns that label the lines and the panels. If the table also has
    ``low_uncorrected`` and ``high_uncorrected``, that interval is drawn thick.
    """
    rows, panels = ([names] if isinstance(names, str) else list(names) for names in (rows, panels))
    if table.duplicated([*rows, *panels]).any():
        raise ValueError(f"{[*rows, *panels]} do not tell the table's rows apart; name a further column")
    table = table.assign(line=[_title(names, titles) for names in table[rows].to_dict("records")])
    lines, groups = list(table["line"].unique()), list(groups_of(table, panels))
    columns = math.ceil(len(groups) / math.ceil(len(groups) / 5))
    levels = math.ceil(len(groups) / columns)
    size = (max(2.4 + 1.6 * columns, 6.4), 0.7 + levels * (0.6 + 0.27 * len(lines)))
    figure = Drawing(figsize=size, layout="constrained")
    grid = figure.subplots(levels, columns, sharex=sharex, sharey=True, squeeze=False).ravel()
    for axes, (names, panel) in zip(grid, groups, strict=False):
        places = panel["line"].map(lines.index)
        axes.axvline(0, color="0.3", linewidth=1)
        axes.hlines(places, panel["low"], panel["high"], PALETTE[0], linewidth=1.2)
        if "low_uncorrected" in panel:
            axes.hlines(places, panel["low_uncorrected"], panel["high_uncorrected"], PALETTE[5], linewidth=6)
        axes.plot(panel[value], places, "o", color=PALETTE[0], markersize=4.5)
        axes.set_title(_title(names, titles))
    for axes in grid[len(groups) :]:
        axes.set_axis_off()
    grid[0].set(yticks=range(len(lines)), yticklabels=lines, ylim=(len(lines) - 0.5, -0.5))
    meaning = _BOTH_INTERVALS if "low_uncorrected" in table else "Lines are 95% intervals."
    figure.supxlabel(f"{plain(xlabel)}\n{meaning}", size=9.5)
    return figure


def plot_shares(shares: pd.DataFrame, *, titles: Mapping[Any, str] | None = None) -> Figure:
    """The percentage of each policy's spend that went on each feature.

    ``shares`` is what :func:`spending` gives. A policy has a row for each of its conditions.
    """
    names = shares.drop(columns=["dataset", "feature", "share", "top_two"], errors="ignore")
    shares = shares.assign(policy=[_title(row, titles) for row in names.to_dict("records")])
    tables = {
        dataset: panel.pivot_table("share", "policy", "feature", fill_value=0, sort=False, observed=True)
        for dataset, panel in shares.groupby("dataset", sort=False, observed=True)
    }
    if not tables:
        raise ValueError("there are no shares to plot")
    heights = [0.3 * len(t) + 0.7 + 0.045 * max(len(str(f)) for f in t.columns) for t in tables.values()]
    width = max(6.4, 2.8 + 0.42 * max(table.shape[1] for table in tables.values()))
    figure = Drawing(figsize=(min(width, 24), sum(heights) + 0.3), layout="constrained")
    grid = figure.subplots(len(tables), squeeze=False, height_ratios=[len(t) for t in tables.values()])
    for axes, (dataset, table) in zip(grid[:, 0], tables.items(), strict=True):
        percent = 100 * table.rename(columns=plain)
        sns.heatmap(
            percent, ax=axes, vmin=0, vmax=50, cmap="Blues", cbar=False, linewidths=1,
            annot=table.shape[1] <= 50, fmt=".0f", annot_kws={"size": 9}, xticklabels=True, yticklabels=True,
        )  # fmt: skip
        axes.set(
            title=f"{_title({'dataset': dataset}, titles)}: share of the spend (%)",
            xlabel="Feature",
            ylabel="Policy",
        )
        axes.set_xticklabels(percent.columns, rotation=35, ha="right", rotation_mode="anchor")
        axes.tick_params(axis="y", rotation=0)
    return figure


def _draw_curve(axes: Axes, curve: pd.DataFrame, style: dict[str, str]) -> Line2D:
    spend, mean = curve["spend"].to_numpy(float), curve["mean"].to_numpy(float)
    quantile = stats.t.ppf(0.975, curve["folds"] - 1) if "folds" in curve else stats.norm.ppf(0.975)
    margin = quantile * curve["sem"].to_numpy(float)
    band = np.array([mean - margin, mean + margin])
    if (
        "metric" in curve
        and curve["metric"].iloc[0] in ("accuracy", "error")
        and 0 <= min(mean) <= max(mean) <= 1
    ):
        band = band.clip(0, 1)  # over few folds, the t interval runs past what a rate can be
    axes.fill_between(spend, band[0], band[1], color=style["color"], alpha=0.14, linewidth=0)
    spacing = max(1, len(curve) // _MARKERS_PER_CURVE)
    (line,) = axes.plot(spend, mean, linewidth=1.5, markersize=4.5, markevery=spacing)
    line.set(**style)
    return line


def _title(names: Mapping[str, Any], titles: Mapping[Any, str] | None) -> str:
    """Text speaks for itself, and any other value gets its column's name: "iris, alpha = 5"."""

    def words(column: str, value: Any) -> str:
        if not isinstance(value, str):
            return f"{column} = {value:g}" if isinstance(value, float) else f"{column} = {value}"
        return (titles or {}).get(value) or label_of(value).replace("_synthetic", " (synthetic)")

    return plain(", ".join(words(*pair) for pair in names.items() if not pd.isna(pair[1])))
