"""An experiment is a list of trials, and a sweep is the trials of one experiment under many settings."""

import functools
import inspect
import itertools
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import pandas as pd

from afa_lib.experiments.runs import run_folds
from afa_lib.experiments.statistics import COLUMNS, RESERVED

Grid = Mapping[str, Iterable[Any]]

_EXECUTION = ("jobs", "scheduler", "cache")


class Trial(NamedTuple):
    """One piece of work: ``function(*arguments)`` gives rows of the tidy frame, which get these ``labels``.

    A row is a dict, or the tuple (repeat, fold, spend, metric, value).
    """

    labels: dict[str, Any]
    function: Callable[..., Iterable[Any]]
    arguments: tuple[Any, ...]


def experiment(trials: Callable[..., Iterable[Trial]]) -> Any:
    """Make a ``compare_*`` function of one that yields trials, which stays at hand as its ``.trials``.

    The new function also takes ``jobs``, ``scheduler`` and ``cache``, and returns the tidy frame.
    """

    @functools.wraps(trials)
    def compare(*arguments: Any, **options: Any) -> pd.DataFrame:
        execution = {name: options.pop(name) for name in _EXECUTION if name in options}
        return _run(list(trials(*arguments, **options)), execution)

    own, shared = inspect.signature(trials), inspect.signature(run_folds).parameters
    parameters = [*own.parameters.values(), *(shared[name] for name in _EXECUTION)]
    parameters.sort(key=lambda parameter: parameter.kind)
    vars(compare).update(trials=trials, __signature__=inspect.Signature(parameters))
    return compare


def sweep(compare: Any, data: Any, policies: Any, over: Grid | Iterable[Grid], **fixed: Any) -> pd.DataFrame:
    """Run ``compare(data, policies, **fixed)`` under every combination of the values in ``over``.

    compare : ``compare_acquisition``, ``compare_budgeted``, or another function made by ``experiment``.
    over : {name: values}. A name is an option of ``compare``, or a setting of a policy, such as ``alpha``.
        The values are a list, or {label: value} if they are not plain numbers or text. A list of such
        mappings runs one after the other, for a part of a grid.

    Every condition gets the same folds, and gives what its plain run gives. Returns one tidy frame, with a
    column for each name. A name that the statistics use themselves, such as ``metric``, gets the column
    ``metric_setting``. Example::

        sweep(compare_budgeted, iris, ["round_robin", "rsfl"], over={"classifier_budget": [1, 2, 3]})
    """
    if not hasattr(compare, "trials"):
        raise ValueError(f"sweep needs a function such as compare_budgeted, not {compare!r}")
    execution = {name: fixed.pop(name) for name in _EXECUTION if name in fixed}
    trials = [
        trial._replace(labels=trial.labels | labels)
        for grid in ([over] if isinstance(over, Mapping) else over)
        for labels, options in _combinations(grid, fixed)
        for trial in compare.trials(data, policies, **fixed, **options)
    ]
    return _run(trials, execution)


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


def _run(trials: list[Trial], execution: Mapping[str, Any]) -> pd.DataFrame:
    if not trials:
        raise ValueError("there is nothing to run")
    names = list(dict.fromkeys(str(trial.labels.get("dataset", "")) for trial in trials))
    label = ", ".join(names) if len(names) <= 4 else f"{len(names)} sets"
    found = run_folds(_call, [(t.function, *t.arguments) for t in trials], label=label, **execution)
    results = pd.DataFrame(
        trial.labels | (row if isinstance(row, dict) else dict(zip(COLUMNS[2:], row, strict=True)))
        for trial, rows in zip(trials, found, strict=True)
        for row in rows
    )
    return results[[*(c for c in COLUMNS if c in results), *(c for c in results if c not in COLUMNS)]]


def _call(function: Callable[..., Iterable[Any]], *arguments: Any) -> list[Any]:
    return list(function(*arguments))
