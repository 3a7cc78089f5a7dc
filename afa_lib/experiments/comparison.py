"""What the two papers' protocols share: their arguments, the policies' labels, and the frame of results."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from afa_lib.datasets.dataset import Dataset

COLUMNS = ["dataset", "policy", "repeat", "fold", "spend", "metric", "value"]


def listed_sets(data: Dataset | Iterable[Dataset]) -> list[Dataset]:
    sets = list(data) if isinstance(data, Iterable) else [data]
    if not sets or not all(isinstance(one, Dataset) for one in sets):
        raise ValueError("data must be a Dataset or a list of them, from load_dataset or read_table")
    if len({one.name for one in sets}) < len(sets):
        raise ValueError(f"the sets need different names, not {[one.name for one in sets]}")
    return sets


def labelled(policies: Any, label_of: Callable[[Any], str]) -> dict[str, Any]:
    """One policy, a list or a mapping, as {label: policy}. ``label_of`` labels a configured policy."""
    if isinstance(policies, Mapping):
        pairs = list(policies.items())
    else:
        listed = [policies] if isinstance(policies, str) or callable(policies) else policies
        pairs = [
            (p if isinstance(p, str) else getattr(p, "__name__", None) or label_of(p), p) for p in listed
        ]
    if not pairs:
        raise ValueError("there are no policies to compare")
    if len(dict(pairs)) < len(pairs):
        raise ValueError(
            f"two policies have the same name in {[p[0] for p in pairs]}; pass {{label: policy}}"
        )
    return dict(pairs)
