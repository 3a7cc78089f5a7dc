"""The small pictures of the section notebooks, so that their cells hold ideas and not plotting."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator
from scipy import stats

from afa_lib.canvas import PALETTE, Drawing, plain
from afa_lib.companion.style import label_of, style_of
from afa_lib.kapoor import Posterior

MARKERS = "osD^v"


def canvas(width: float, height: float) -> Figure:
    return Drawing(figsize=(width, height), layout="constrained")


def lines(frame: pd.DataFrame, *, xlabel: str, ylabel: str, log: str = "") -> Figure:
    """One line a column, against the index. ``log`` names the logarithmic axes: "x", "y" or "xy"."""
    figure = canvas(7.2 if frame.shape[1] > 1 else 5.6, 3.1)
    axes = figure.subplots()
    for number, name in enumerate(frame):
        style = {"color": PALETTE[number % len(PALETTE)], "marker": MARKERS[number % len(MARKERS)]}
        style = style if label_of(name) == str(name) else style_of(name)
        (line,) = axes.plot(frame[name].dropna(), label=plain(label_of(name)), markersize=4, linewidth=1.5)
        line.set(**style, markevery=max(1, len(frame) // 15))
    if pd.api.types.is_integer_dtype(frame.index):
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    axes.set(xlabel=plain(xlabel), ylabel=plain(ylabel), **{f"{axis}scale": "log" for axis in log})
    if frame.shape[1] > 1:
        figure.legend(loc="outside right center")
    return figure


def bars(values: pd.Series, *, xlabel: str, form: str = "{:.3g}") -> Figure:
    """One labelled bar an entry, the first at the top."""
    figure = canvas(6.0, 0.7 + 0.26 * len(values))
    axes = figure.subplots()
    names = [
        ", ".join(map(str, name)) if isinstance(name, tuple) else label_of(name) for name in values.index
    ]
    axes.bar_label(axes.barh(list(map(plain, names)), values.to_numpy()), fmt=form, padding=3, size=9)
    axes.set(xlabel=plain(xlabel), ylim=(len(values) - 0.4, -0.6))
    axes.margins(x=0.12)
    axes.grid(axis="y", visible=False)
    return figure


def beliefs(curves: Mapping[str, Sequence[float]], *, xlabel: str) -> Figure:
    """The densities of two-valued Dirichlets, over the probability of their first value."""
    figure = canvas(6.4, 2.8)
    axes, grid = figure.subplots(), np.linspace(0, 1, 201)
    for name, parameters in curves.items():
        axes.plot(grid, stats.beta.pdf(grid, *parameters), label=plain(name))
    axes.set(xlabel=plain(xlabel), ylabel="Density", xlim=(0, 1), ylim=(0, None))
    figure.legend(loc="outside right center")
    return figure


def draw_beliefs(axes: Axes, posterior: Posterior, feature: str, truth: Mapping[Any, float]) -> None:
    """One yes/no feature's Dirichlet in each class, with the true chance of "yes" dotted."""
    grid = np.linspace(0, 1, 101)
    for label, colour in zip(posterior.classes, PALETTE, strict=False):
        no, yes = posterior.dirichlet((feature, label))
        axes.fill_between(grid, stats.beta.pdf(grid, yes, no), color=colour, alpha=0.4, label=label)
        axes.axvline(truth[label], color=colour, linestyle=":")
    axes.set(xlabel="P(yes | class)", xlim=(0, 1), ylim=(0, max(3, axes.get_ylim()[1])), yticks=[])
    axes.set_xticks([0, 0.5, 1], ["0", "0.5", "1"])
    axes.grid(visible=False)


def _box(axes: Axes, x: float, y: float, text: str, fill: str = "#E8F1F8") -> Text:
    box = {"boxstyle": "round,pad=0.3", "fc": fill, "ec": PALETTE[0]}
    return axes.text(x, y, text, ha="center", va="center", size=11, bbox=box, zorder=4)


def _arrow(axes: Axes, start: Text, end: Text, label: str) -> None:
    ends = {"patchA": start.get_bbox_patch(), "patchB": end.get_bbox_patch()}
    arrow = {"arrowstyle": "->", "color": "0.35", **ends}
    axes.annotate("", end.get_position(), start.get_position(), arrowprops=arrow, zorder=5)
    x, y = np.mean([start.get_position(), end.get_position()], axis=0)
    backing = {"fc": "white", "ec": "none", "pad": 1}
    axes.text(x, y, label.replace(" ", "\n"), ha="center", va="center", size=11, bbox=backing, zorder=6)


def branching(tree: Any) -> Figure:
    """A tree from left to right. A leaf is text, and any other node is (text, {arrow's label: subtree})."""
    figure = canvas(1, 1)
    axes, depths = figure.subplots(), []

    def place(node: Any, depth: int) -> Text:
        if isinstance(node, str):
            depths.append(depth)
            return _box(axes, depth, len(depths) - 1, node, fill="white")
        children = {label: place(child, depth + 1) for label, child in node[1].items()}
        box = _box(axes, depth, float(np.mean([c.get_position()[1] for c in children.values()])), node[0])
        for label, child in children.items():
            _arrow(axes, box, child, label)
        return box

    place(tree, 0)
    figure.set_size_inches(1.8 * (max(depths) + 1), 0.85 * len(depths))
    axes.set(xlim=(-0.3, max(depths) + 0.3), ylim=(len(depths) - 0.5, -0.5))
    axes.set_axis_off()
    return figure


def settings() -> Figure:
    """What one purchase looks like in active learning, instance completion, AFA and classification."""
    holed = np.ones((7, 5), dtype=int)  # 0 is unknown, 1 is known and 2 is just bought
    holed[:, :4] = (np.arange(28).reshape(7, 4) * 5) % 7 < 3
    label, row, cell, case = np.ones_like(holed), holed.copy(), holed.copy(), np.ones_like(holed)
    label[2:, 4], label[3, 4] = 0, 2
    row[3, holed[3] == 0] = 2
    cell[3, holed[3].argmin()] = 2
    case[-1] = [0, 2, 0, 0, 0]
    titles = ["Active learning", "Instance completion", "This paper", "Testing a new case"]
    figure, colours = canvas(8.4, 2.5), ListedColormap(["white", "0.8", PALETTE[0]])
    for axes, title, grid in zip(figure.subplots(1, 4), titles, (label, row, cell, case), strict=True):
        axes.pcolormesh(grid[::-1], cmap=colours, vmin=0, vmax=2, edgecolors="0.55", lw=0.4)
        axes.set(xticks=[], yticks=[], title=title, xlabel="4 features and the class")
        axes.spines[:].set_visible(True)
    return figure
