"""What only the notebooks beyond the papers use."""

from afa_lib.beyond.benchmark.field import BASELINES, smallest_sets
from afa_lib.beyond.benchmark.head_to_head import compare_case_policies, compare_papers
from afa_lib.beyond.benchmark.standings import leads_over_sets, standings
from afa_lib.beyond.benchmark.timings import time_refits
from afa_lib.beyond.methods.shortlist import ShrunkShortlist
from afa_lib.beyond.methods.shrinkage import beliefs_of
from afa_lib.beyond.methods.shrunk_bayes import STRENGTHS, ShrunkBayes
from afa_lib.beyond.methods.tree_sketch import TreeSketch
from afa_lib.beyond.methods.value_of_information import free_parameters

__all__ = [
    "BASELINES", "STRENGTHS", "ShrunkBayes", "ShrunkShortlist", "TreeSketch", "beliefs_of",
    "compare_case_policies", "compare_papers", "free_parameters", "leads_over_sets",
    "smallest_sets", "standings", "time_refits",
]  # fmt: skip
