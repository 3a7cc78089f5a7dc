"""Learning when feature values cost money. docs/api.md describes these names, and docs/layout.md the code."""

from importlib import import_module
from importlib.util import find_spec

from afa_lib.names import lazy_names

if find_spec("afa_lib.beyond"):  # it adds its policies' names, and the papers' methods work without it
    import_module("afa_lib.beyond")

# Names load on first use, so that `afa --help` does not wait for numba and scikit-learn.
__all__, __getattr__, __dir__ = lazy_names(
    __name__,
    {
        "datasets.dataset": "Dataset",
        "datasets.bundled": "load_dataset",
        "datasets.mdl": "MDLDiscretizer",
        "c45": "C45Classifier",
        "melville": "expected_utilities FeatureAcquirer ExpectedUtility SampledEU",
        "kapoor": "BoundedActiveClassifier BudgetedLearner optimal_policy SFL RSFL",
        "beyond.partial_data": "PartialDataClassifier",
        "beyond.job": "Job load_classifier",
        "beyond.assessment": "assessed",
        "beyond.forecasting": "forecast",
        "own_data.reading": "read_table",
        "experiments.acquisition": "compare_acquisition",
        "experiments.budgeted": "compare_budgeted",
        "experiments.sweeps": "sweep",
        "beyond.benchmark": "benchmark",
        "experiments.statistics": "summarise paired_test cost_to_reach",
        "companion.plots": "plot_curves",
    },
)
