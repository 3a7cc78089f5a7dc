"""One look for every figure: a colour-blind-safe colour, a marker and a label for each policy."""

import itertools
import math
import zlib
from collections.abc import Iterable
from typing import Any

import seaborn as sns

from afa_lib.canvas import PALETTE

# Okabe and Ito's colours, and Paul Tol's where those run out. Each paper's baseline is grey and its
# proposal a blue. Markers and dashes tell the curves apart in black and white.
_POLICIES = {
    "random": ("Random", "#595959", "o", "--"),
    "sampled_eu": ("Sampled EU", "#0072B2", "s", "-"),
    "expected_utility": ("Expected Utility", "#D55E00", "^", "-"),
    "cheapest_first": ("Cheapest first", "#E69F00", "v", "-."),
    "round_robin": ("Round Robin", "#8C8C8C", "h", "--"),
    "biased_robin": ("Biased Robin", "#E69F00", "v", "-"),
    "greedy": ("Greedy", "#AA3377", "X", "-"),
    "sfl": ("SFL", "#D55E00", "^", "-"),
    "rsfl": ("RSFL", "#332288", "p", "-"),
    "rsfl_k12": ("RSFL, K = 12", "#56B4E9", "P", "--"),
    "all_data": ("All Data", "#000000", "", ":"),
    "least_seen": ("Least seen", "#999933", "d", "-."),
    "shortlist": ("Shortlist", "#44AA99", "D", "--"),
    "optimal": ("Optimal", "#000000", "*", "-"),
    "recommended": ("Recommended", "#009E73", "D", "-"),
}
_SPARE_COLOURS = ["#882255", "#56B4E9", "#999933", "#CC6677", "#44AA99", "#AA4499", "#661100", "#DDCC77"]
_SPARE_MARKERS = ["P", "<", ">", "d", "*"]


def set_style() -> None:
    """Make this the look of all later figures."""
    details = {"figure.figsize": (6.4, 3.8), "figure.dpi": 100, "grid.color": "0.92", "legend.frameon": False}
    details |= {
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.edgecolor": "0.4",
        "pdf.fonttype": 42,
    }
    sns.set_theme(context="notebook", style="whitegrid", palette=PALETTE, font_scale=0.9, rc=details)


def label_of(policy: str) -> str:
    """The name to print: the paper's for its policies, otherwise as given."""
    return _POLICIES[policy][0] if policy in _POLICIES else str(policy)


def style_of(policy: str) -> dict[str, str]:
    """``color``, ``marker`` and ``linestyle``, to pass to matplotlib's ``plot``."""
    return _known_style(policy) or _spare_style(zlib.crc32(str(policy).encode()))


def styles_of(policies: Iterable[str]) -> dict[str, dict[str, str]]:
    """:func:`style_of` for the policies of one figure, moving a stranger whose colour is taken."""
    styles: dict[str, dict[str, str]] = {}
    for policy in dict.fromkeys(policies):
        style, taken = style_of(policy), [style["color"] for style in styles.values()]
        if style in styles.values() or (style["color"] in taken and not _known_style(policy)):
            spares = [_spare_style(n) for n in range(len(styles) + len(_SPARE_COLOURS))]
            fresh = (spare for spare in spares if spare["color"] not in taken)
            style = next(itertools.chain(fresh, (s for s in spares if s not in styles.values())), style)
        styles[policy] = style
    return styles


def _known_style(policy: str) -> dict[str, str] | None:
    for name, (label, colour, marker, dashes) in _POLICIES.items():
        if str(policy).lower() in (name, label.lower()):
            return {"color": colour, "marker": marker, "linestyle": dashes}
    return None


def _spare_style(number: int) -> dict[str, str]:
    colour, marker = (
        _SPARE_COLOURS[number % len(_SPARE_COLOURS)],
        _SPARE_MARKERS[number % len(_SPARE_MARKERS)],
    )
    return {"color": colour, "marker": marker, "linestyle": "-"}


def in_points(lead: Any) -> str:
    """A row of ``leads`` in words: the one way in which a notebook states a lead."""
    interval = f" (95% interval {lead.low:z.1f} to {lead.high:z.1f})" if math.isfinite(lead.low) else ""
    return f"{lead.lead:z.1f} points{interval}".replace("-", "−")
