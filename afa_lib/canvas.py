"""What every picture shares, the core's drawing of a classifier included."""

import io
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

PALETTE = ["#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#6E6E6E", "#882255"]


class Drawing(Figure):
    """A figure that a notebook shows once, whether or not pyplot has been loaded."""

    def savefig(self, *arguments: Any, **options: Any) -> None:
        """Save with TrueType fonts, since many journals refuse matplotlib's usual Type 3."""
        with rc_context({"pdf.fonttype": 42, "ps.fonttype": 42}):
            super().savefig(*arguments, **options)

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.savefig(picture, format="png", bbox_inches="tight")
        return picture.getvalue()


def plain(text: object) -> str:
    """``text`` as matplotlib prints it literally: two dollar signs would otherwise start a formula."""
    return str(text).replace("\\$", "$").replace("$", "\\$")
