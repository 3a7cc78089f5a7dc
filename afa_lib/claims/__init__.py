"""Each statement of the two papers, the rule that judges it, and the readings that the papers leave open."""

from afa_lib.claims.judging import STATEMENTS, judge
from afa_lib.claims.readings import KAPOOR, MELVILLE, OTHER_SETS, open_choices, other_sets, run_grid

__all__ = [
    "KAPOOR",
    "MELVILLE",
    "OTHER_SETS",
    "STATEMENTS",
    "judge",
    "open_choices",
    "other_sets",
    "run_grid",
]
