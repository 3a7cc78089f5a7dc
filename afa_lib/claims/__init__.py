"""Each statement of the two papers, the rule that judges it, and the readings that the papers leave open."""

from afa_lib.claims.judging import STATEMENTS, judge, ranked_readings, under
from afa_lib.claims.melville import PAPER_MS
from afa_lib.claims.readings import KAPOOR, MELVILLE, OTHER_SETS, balanced, open_choices, other_sets

__all__ = [
    "KAPOOR",
    "MELVILLE",
    "OTHER_SETS",
    "PAPER_MS",
    "STATEMENTS",
    "balanced",
    "ranked_readings",
    "judge",
    "open_choices",
    "other_sets",
    "under",
]
