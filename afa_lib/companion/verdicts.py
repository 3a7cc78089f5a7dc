"""The scorecard's two pictures: every verdict, and a specification curve for each statement."""

import math
import textwrap

import pandas as pd
from matplotlib.figure import Figure

from afa_lib.canvas import Drawing, plain
from afa_lib.claims.evidence import HOLDS, OUTCOMES, VERDICTS
from afa_lib.claims.judging import CLAIMS, STATEMENTS, deciding_choice
from afa_lib.claims.readings import QUESTIONS

_GREEN, _BLUE, _YELLOW, _RED, _GREY = "#009E73", "#0072B2", "#E69F00", "#D55E00", "#6E6E6E"
_LOOKS = dict(zip(VERDICTS, zip([_GREEN, _BLUE, _YELLOW, _RED, _GREY], "oDsX_", strict=True), strict=True))
_OUTCOME_LOOKS = dict(zip(OUTCOMES, zip([_GREEN, _YELLOW, _RED], "osX", strict=True), strict=True))


def plot_verdicts(statements: pd.DataFrame) -> Figure:
    """A line for each claim, with a mark for each of its statements."""
    figure = Drawing(figsize=(6.8, 0.9 + 0.27 * len(CLAIMS)), layout="constrained")
    axes, names = figure.subplots(), statements["id"]
    lines, letters = names.str[:-1].map(list(CLAIMS).index), names.str[-1].map("abcde".index)
    for verdict, (colour, marker) in _LOOKS.items():
        own = statements["verdict"] == verdict
        axes.scatter(letters[own], lines[own], 75, colour, marker=marker, label=f"{verdict} ({own.sum()})")
    axes.set_xticks(range(5), list("abcde"))
    axes.set_yticks(
        range(len(CLAIMS)), [plain(f"{claim['claim']}  ({name})") for name, claim in CLAIMS.items()]
    )
    axes.set(xlim=(-0.5, 4.5), ylim=(len(CLAIMS) - 0.5, -0.5), title="The claim's statements")
    axes.xaxis.tick_top()
    axes.tick_params(length=0)
    figure.legend(loc="outside lower center", ncols=3)
    return figure


def plot_readings(findings: pd.DataFrame) -> Figure:
    """For each statement that a choice affects, its effect under every reading, from smallest to largest.

    The strip below a curve shows how each reading settles the choice that matters most.
    """
    curves = [(name, own) for name, own in findings.groupby("id", sort=False) if len(own) > 1]
    rows = math.ceil(len(curves) / 2)
    figure = Drawing(figsize=(9, 2.9 * rows + 0.4), layout="constrained")
    grid = figure.add_gridspec(2 * rows, 2, height_ratios=[3, 1] * rows)
    for place, (name, own) in enumerate(curves):
        row, column = 2 * (place // 2), place % 2
        own, axes = (
            own.sort_values("effect", kind="stable", ignore_index=True),
            figure.add_subplot(grid[row, column]),
        )
        for outcome, (colour, marker) in _OUTCOME_LOOKS.items():
            some = own[own["outcome"] == outcome]
            axes.vlines(some.index, some["low"], some["high"], colour, linewidth=1)
            axes.scatter(some.index, some["effect"], 22, colour, marker=marker, label=outcome, zorder=3)
        axes.axhline(0, color="0.3", linewidth=1)
        share = f"holds in {(own['outcome'] == HOLDS).sum()} of {len(own)}"
        title = textwrap.fill(f"{name}. {STATEMENTS[name]['claim']}", 52)
        axes.set_title(plain(f"{title}\n({share} readings)"), size=9.5)
        axes.set_ylabel(textwrap.fill(STATEMENTS[name]["effect"], 20), size=8)
        axes.set(xticks=[], xlim=(-0.8, len(own) - 0.2))
        if choice := deciding_choice(own):
            strip = figure.add_subplot(grid[row + 1, column], sharex=axes)
            strip.scatter(
                own.index,
                own[choice].map(lambda text: textwrap.shorten(text, 22, placeholder=" …")),
                14,
                "0.3",
            )
            strip.set_xlabel(plain(QUESTIONS[choice]), size=8)
            strip.margins(y=0.4)
            strip.tick_params(labelsize=8)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure
