"""Each statement of the two papers, the rule that judges it, and the readings that the papers leave open."""

from afa_lib.claims.judging import STATEMENTS, fits, judge, under
from afa_lib.claims.melville import PAPER_MS
from afa_lib.claims.readings import KAPOOR, MELVILLE, OTHER_SETS, balanced, listed, other_sets

__all__ = [
    "KAPOOR",
    "MELVILLE",
    "OTHER_SETS",
    "PAPER_MS",
    "STATEMENTS",
    "balanced",
    "fits",
    "judge",
    "listed",
    "other_sets",
    "under",
]
