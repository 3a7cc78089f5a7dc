"""The scorecard's two pictures: every verdict, and a specification curve for each statement.

Both fit the text of an A4 page at about their own size, so that their labels stay legible in print.
"""

import math
import textwrap
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from afa_lib.canvas import Drawing, plain
from afa_lib.claims.evidence import VERDICTS
from afa_lib.claims.judging import STATEMENTS, deciding_choices
from afa_lib.claims.readings import QUESTIONS

KINDS = {"experiment": "Experiments", "fact": "Mathematics, and facts about the data"}
_LOOKS = dict(
    zip(VERDICTS, zip(["#009E73", "#0072B2", "#D55E00", "#6E6E6E"], "oDX_", strict=True), strict=True)
)
_TRUE_OR_FALSE: dict[bool, Any] = {
    True: ("#005A41", "solid", {"marker": "o", "markersize": 4}),
    False: ("#D55E00", "dotted", {"marker": "v", "markersize": 4.5, "markerfacecolor": "white"}),
}


def plot_verdicts(statements: pd.DataFrame) -> Figure:
    """A row for each statement, with its verdict. The experiments stand apart from the rest."""
    figure = Drawing(figsize=(6.6, 0.195 * (len(statements) + 4)), layout="constrained")
    axes, line = figure.subplots(), 0.0
    for kind, title in KINDS.items():
        axes.text(0, line, title, size=10, weight="bold", va="center")
        for row in statements[statements["kind"] == kind].itertuples():
            line += 1
            colour, marker = _LOOKS[row.verdict]
            count = f": {row.holds} of {row.readings}" if row.readings else ""
            words = row.verdict.removesuffix(" on a choice") + count
            axes.plot(0.765, line, marker, color=colour, markersize=6)
            for place, text in [(0, row.id), (0.065, plain(row.claim)), (0.785, words)]:
                axes.text(place, line, text, size=8.5, va="center")
            axes.axhline(line + 0.5, color="0.92", linewidth=0.6)
        line += 1.7
    key = "M is Melville et al., K is Kapoor & Greiner. “7 of 12” means true under 7 of 12 settings tried."
    axes.text(0, line - 0.4, key, size=8.5)
    axes.set(xlim=(0, 1), ylim=(line, -0.6))
    axes.set_axis_off()
    return figure


def plot_readings(findings: pd.DataFrame) -> Figure:
    """A panel for each experiment's statement that is false under some of its several readings."""
    curves = [
        (name, own)
        for name, own in findings.groupby("id", sort=False)
        if len(own) > 1 and "measure" in STATEMENTS[name] and not own["holds"].all()
    ]
    if not curves:
        figure = Drawing(figsize=(6.6, 0.4))
        figure.text(0, 0.5, "In these results, no statement is false under one of several readings.")
        return figure
    rows = math.ceil(len(curves) / 2)
    figure = Drawing(figsize=(6.8, 1.74 * rows + 0.3), layout="constrained")
    for place, (name, own) in enumerate(curves, start=1):
        _draw_curve(axes := figure.add_subplot(rows, 2, place), name, own)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=3, fontsize=8.5)
    return figure


def _draw_curve(axes: Axes, name: str, findings: pd.DataFrame) -> None:
    """Our number under each reading, sorted within each answer to the choice that matters most."""
    statement = STATEMENTS[name]
    choice = (deciding_choices(findings) or deciding_choices(findings, "ours") or statement["choices"])[0]
    bands, answers = findings[choice].factorize()
    numbers = findings.groupby(choice)["ours"]
    findings = findings.assign(x=bands + numbers.rank(method="first") / (numbers.transform("size") + 1))
    for holds, (colour, line, mark) in _TRUE_OR_FALSE.items():
        some = findings[findings["holds"] == holds]
        axes.vlines(some["x"], some["low"], some["high"], colour, line, linewidth=0.8)
        axes.plot(some["x"], some["ours"], color=colour, linestyle="", label=str(holds).lower(), **mark)
    threshold = float(statement["true_if"].split()[-1])
    axes.axhline(threshold, color="0.2", linewidth=0.9, label="the rule's threshold")
    for edge in range(1, len(answers)):
        axes.axvline(edge, color="0.7", linewidth=0.8, linestyle=":")
    labels = [textwrap.fill(answer, 42 // len(answers)) for answer in answers]
    axes.set_xticks([band + 0.5 for band in range(len(answers))], labels)
    axes.set_title(plain(textwrap.fill(f"{name}. {statement['claim']}", 44)), size=8.5, weight="bold")
    axes.set_xlabel(plain(textwrap.fill(QUESTIONS[choice], 52)), size=8, style="italic")
    axes.set_ylabel(textwrap.fill(statement["measure"], 16), size=8)
    axes.set_xlim(0, len(answers))
    axes.tick_params(labelsize=8, pad=0)
    axes.grid(axis="x", visible=False)
