"""The landing page's picture: the problem, on ten patients."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from afa_lib.companion import clinic
from afa_lib.companion.style import set_style

_FOR_SALE = "#FFD98A"


def draw(path: Path) -> None:
    """A table with priced blanks, and what it is bought for. It is narrow enough to read on a phone."""
    set_style()
    sheet, figure = clinic.sheet(*clinic.small_table()), Figure(figsize=(4.6, 3.0))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(-0.6, 6.6), ylim=(len(sheet) - 0.3, -1.7))
    axes.set_axis_off()
    for (i, j), value in np.ndenumerate(sheet.to_numpy()):
        is_blank = value == "?"
        fill = _FOR_SALE if is_blank else "white"
        axes.add_patch(Rectangle((j - 0.5, i - 0.5), 1, 1, facecolor=fill, edgecolor="0.75"))
        text = f"${clinic.PRICES[sheet.columns[j]]}" if is_blank else value
        axes.text(j, i, text, ha="center", va="center", weight=700 if is_blank else 400, parse_math=False)
    for j, feature in enumerate(sheet):
        axes.text(j, -1, feature, ha="center", va="center", weight="bold")
    steps = ["Buy a few\nof the blanks", "Train a model\non the table", "Diagnose the\nnext patient"]
    for number, words in enumerate(steps):
        box = {"boxstyle": "round,pad=0.5", "fc": "#E8F1F8" if number else _FOR_SALE, "ec": "0.5"}
        axes.text(5.2, 0.6 + 3.8 * number, words, ha="center", va="center", bbox=box)
        if number:
            arrow = {"arrowstyle": "->", "color": "0.3"}
            axes.annotate("", (5.2, 3.8 * number - 0.6), (5.2, 3.8 * number - 2.0), arrowprops=arrow)
    figure.savefig(path, dpi=200)
