"""A bounded active classifier drawn as a tree, from left to right so that names have room."""

from collections.abc import Mapping
from typing import Any

from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

from afa_lib.canvas import PALETTE, Drawing, plain
from afa_lib.kapoor.posterior import Posterior
from afa_lib.kapoor.showing.tree import Tree

CHARACTER, ROW = 0.072, 0.27  # inches, for 9-point text
PATH_COLOUR = "#D55E00"


def _leaves(tree: Tree) -> int:
    return sum(map(_leaves, tree.branches.values())) or 1


def _short(name: Any) -> str:
    text = " ".join(str(name).split())
    return text if len(text) <= 32 else text[:31] + "…"


def _caption(tree: Tree) -> str:
    if tree.test is None:
        return f"{_short(tree.label)} {tree.probability:.0%}, spent {tree.spend:g}"
    return _short(tree.test) + ("?" if tree.branches else "? …")


def draw_tree(root: Tree, posterior: Posterior, budget: float, known: Mapping[Any, Any] | None) -> Figure:
    """Tests in white, answers in their class's colour, and the path of ``known`` in orange."""
    taken = {}
    for feature, value in () if known is None else known.items():
        domain = posterior.domains[posterior.features[posterior.position(feature)]]
        if (code := domain.code(value, feature)) >= 0:
            taken[feature] = domain.values[code]

    # Each level starts after the longest test before it and the longest result that leads to it.
    starts, forks, level, width = [0.1], [], [root], 0.0
    while level:
        width = max(width, starts[-1] + CHARACTER * max(len(_caption(tree)) for tree in level))
        tests = [tree for tree in level if tree.branches]
        forks.append(starts[-1] + CHARACTER * max((len(_caption(tree)) for tree in tests), default=0) + 0.2)
        results = [len(_short(value)) for tree in tests for value in tree.branches]
        starts.append(forks[-1] + CHARACTER * max(results, default=0) + 0.25)
        level = [branch for tree in tests for branch in tree.branches.values()]

    rows = _leaves(root)
    figure = Drawing(figsize=(max(width + 0.3, 4.6), ROW * (rows + 1.5)))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, figure.get_figwidth()), ylim=(rows - 0.3, -1.8))
    axes.set_axis_off()

    def place(tree: Tree, depth: int, top: int, on_path: bool) -> float:
        """Draw a subtree whose first leaf is in row ``top``, and give the height of its root."""
        heights = []
        for value, branch in tree.branches.items():
            followed = on_path and tree.test in taken and taken[tree.test] == value
            heights.append((place(branch, depth + 1, top, followed), value, followed))
            top += _leaves(branch)
        middle = (heights[0][0] + heights[-1][0]) / 2 if heights else top
        for height, value, followed in heights:
            across = [starts[depth], forks[depth], forks[depth], starts[depth + 1]]
            line = {"color": PATH_COLOUR, "lw": 2, "zorder": 2} if followed else {"color": "0.6", "lw": 0.9}
            axes.plot(across, [middle, middle, height, height], **{"zorder": 1, **line})  # type: ignore
            axes.text(forks[depth] + 0.06, height - 0.08, plain(_short(value)), size=8, va="bottom")
        colour = PALETTE[posterior.class_index[tree.label] % len(PALETTE)]
        fill = "white" if tree.test is not None else tuple(0.72 + 0.28 * part for part in to_rgb(colour))
        box = {"boxstyle": "round,pad=0.25", "fc": fill, "ec": PATH_COLOUR if on_path else "0.45"}
        box["lw"] = 2 if on_path else 0.7  # type: ignore[assignment]
        axes.text(starts[depth], middle, plain(_caption(tree)), size=9, va="center", bbox=box, zorder=3)
        return middle

    place(root, 0, 0, known is not None)
    title = f"Budget {budget:g} a case. A leaf gives the class, its probability and the spend."
    axes.text(0.05, -1.2, title, size=8, color="0.35", va="center")
    return figure
