"""One experiment under many settings."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any

import pandas as pd

from afa_lib.experiments.statistics import RESERVED
from afa_lib.experiments.trials import run_in_turn

Grid = Mapping[str, Iterable[Any]]

_EXECUTION = ("jobs", "scheduler", "cache")


def sweep(
    compare: Callable[..., pd.DataFrame], data: Any, policies: Any, over: Grid | Iterable[Grid], **fixed: Any
) -> pd.DataFrame:
    """Run ``compare(data, policies, **fixed)`` under every combination of the values in ``over``.

    compare : ``compare_acquisition``, ``compare_budgeted``, or any function that returns a tidy frame.
    over : {name: values}. A name is an option of ``compare``, or a setting of a policy, such as ``alpha``.
        The values are a list, or {label: value} if they are not plain numbers or text. A list of such
        mappings runs one after the other, for a part of a grid.

    Every condition gets the same folds, and gives what its plain run gives. Returns one tidy frame, with a
    column for each name. A name that the statistics use themselves, such as ``metric``, gets the column
    ``metric_setting``. Example::

        sweep(compare_budgeted, iris, ["round_robin", "rsfl"], over={"classifier_budget": [1, 2, 3]})
    """
    if not callable(compare):
        raise ValueError(f"sweep needs a function such as compare_budgeted, not {compare!r}")
    data, policies = (list(given) if isinstance(given, Iterator) else given for given in (data, policies))

    def under(labels: dict[str, Any], options: dict[str, Any]) -> pd.DataFrame:
        return compare(data, policies, **fixed, **options).assign(**labels)

    grids = [over] if isinstance(over, Mapping) else over
    return run_in_turn([partial(under, *chosen) for grid in grids for chosen in _combinations(grid, fixed)])


def column_for(name: str) -> str:
    """The column that holds a swept setting."""
    return f"{name}_setting" if name in RESERVED else name


def _combinations(grid: Grid, fixed: Mapping[str, Any]) -> Iterable[tuple[dict[str, Any], dict[str, Any]]]:
    """For each combination, its labels by column and its values by name."""
    for name in grid:
        if name in fixed:
            raise ValueError(f"{name} is both swept and fixed")
        if name in _EXECUTION:
            raise ValueError(f"{name} changes no result, so it cannot be swept")
    for chosen in itertools.product(*(_levels(name, values).items() for name, values in grid.items())):
        pairs = dict(zip(grid, chosen, strict=True)).items()
        yield {column_for(name): label for name, (label, _) in pairs}, {name: v for name, (_, v) in pairs}


def _levels(name: str, values: Any) -> Mapping[Any, Any]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise ValueError(f"over[{name!r}] must be a list of values, not {values!r}")
    given: Any = values if isinstance(values, Mapping) else list(values)
    levels = given
    if isinstance(given, list):
        levels = {v if pd.api.types.is_scalar(v) else getattr(v, "__name__", str(v)): v for v in given}
    if not 0 < len(levels) == len(given):
        raise ValueError(f"over[{name!r}] needs at least one value and no repeats, not {given!r}")
    return levels
