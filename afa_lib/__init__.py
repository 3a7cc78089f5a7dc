"""Learning when feature values cost money. Only the names in ``__all__`` are promised to stay."""

from importlib import import_module
from typing import Any

# Names load on first use, so that `afa --help` does not wait for numba and scikit-learn.
_HOMES = {
    "Dataset": "datasets.dataset",
    "load_dataset": "datasets.bundled",
    "read_table": "datasets.files",
    "MDLDiscretizer": "datasets.mdl",
    "C45Classifier": "c45",
    "expected_utilities": "acquisition",
    "FeatureAcquirer": "acquisition",
    "ExpectedUtility": "acquisition",
    "SampledEU": "acquisition",
    "BoundedActiveClassifier": "budgeted",
    "BudgetedLearner": "budgeted",
    "optimal_policy": "budgeted",
    "SFL": "budgeted",
    "RSFL": "budgeted",
    "compare_acquisition": "experiments.acquisition",
    "compare_budgeted": "experiments.budgeted",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'afa_lib' has no attribute {name!r}")
    return getattr(import_module(f"afa_lib.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
