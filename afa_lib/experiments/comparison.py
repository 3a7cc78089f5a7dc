"""What the two papers' protocols share: their sets, and the policies with their labels and settings."""

import dataclasses
import inspect
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

from afa_lib.datasets.dataset import Dataset
from afa_lib.names import found_at
from afa_lib.nested import fields_of


def listed_sets(data: Dataset | Iterable[Dataset]) -> list[Dataset]:
    sets = list(data) if isinstance(data, Iterable) else [data]
    if not sets or not all(isinstance(one, Dataset) for one in sets):
        raise ValueError("data must be a Dataset or a list of them, from load_dataset or read_table")
    if len({one.name for one in sets}) < len(sets):
        raise ValueError(f"the sets need different names, not {[one.name for one in sets]}")
    return sets


def labelled(policies: Any, names: Mapping[str, str], replaced: Iterable[str] = ()) -> dict[str, Any]:
    """One policy, a list or a mapping, as {label: policy}.

    A label shows the settings that the user gave, but for those that are about to be ``replaced``. A policy
    of the library's without any has its name in ``names``.
    """

    def label(policy: Any) -> str:
        if isinstance(policy, str) or hasattr(policy, "__name__"):
            return getattr(policy, "__name__", policy)
        kind = type(policy)
        given = [
            f"{name}={getattr(value, '__name__', repr(value))}"
            for name, value in fields_of(policy).items()
            if name not in replaced and repr(value) != repr(getattr(kind, name, dataclasses.MISSING))
        ]
        if given:
            return f"{kind.__name__}({', '.join(given)})"
        return next((name for name, path in names.items() if found_at(path) is kind), kind.__name__)

    if isinstance(policies, Mapping):
        pairs = list(policies.items())
    else:
        listed = [policies] if isinstance(policies, str) or callable(policies) else policies
        pairs = [(label(policy), policy) for policy in listed]
    if not pairs:
        raise ValueError("there are no policies to compare")
    if len(dict(pairs)) < len(pairs):
        raise ValueError(
            f"two policies have the same name in {[p[0] for p in pairs]}; pass {{label: policy}}"
        )
    return dict(pairs)


def settings_of(policy: Any) -> set[str]:
    """What can be set on a policy: a dataclass's fields, or a function's arguments after the state."""
    if dataclasses.is_dataclass(policy):
        return set(fields_of(policy))
    return set(list(inspect.signature(policy).parameters)[1:]) if callable(policy) else set()


def with_settings(policy: Any, settings: Mapping[str, Any]) -> Any:
    """The policy with those of ``settings`` that it has."""
    own = {name: value for name, value in settings.items() if name in settings_of(policy)}
    if not own:
        return policy
    return dataclasses.replace(policy, **own) if dataclasses.is_dataclass(policy) else partial(policy, **own)  # type: ignore


def check_settings(settings: Iterable[str], policies: Iterable[Any]) -> None:
    """Refuse a name that is neither an option of the experiment nor a setting of any of its policies."""
    known = set().union(*map(settings_of, policies))
    for name in set(settings) - known:
        raise ValueError(
            f"{name!r} is no option of this experiment, and no setting of its policies "
            f"(they have {', '.join(sorted(known)) or 'none'})"
        )


def meaning_of(reading: Any, choice: str, meanings: Mapping[Any, Any]) -> Any:
    """What a ``reading`` of one of a paper's open choices comes to in code."""
    if reading not in meanings:
        raise ValueError(f"{choice} must be one of {[one for one in meanings if one]}, not {reading!r}")
    return meanings[reading]
