"""What only the notebooks beyond the papers use."""

from afa_lib.names import lazy_names

__all__, __getattr__, __dir__ = lazy_names(
    __name__,
    {
        "beyond.augmented": "learn_augmented",
        "beyond.shortlist": "ShrunkShortlist",
        "beyond.shrinkage": "beliefs_of",
        "beyond.shrunk_bayes": "ShrunkBayes STRENGTHS",
        "beyond.tree_sketch": "TreeSketch",
        "beyond.value_of_information": "free_parameters",
        "beyond.benchmark": "BASELINES smallest_sets",
        "beyond.benchmark_statistics": "leads_over_sets standings",
        "beyond.head_to_head": "compare_case_policies compare_papers",
        "beyond.timings": "time_refits",
    },
)
