"""An experiment is a list of trials, whose rows make one tidy frame."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import pandas as pd

from afa_lib.experiments.progress import counting, label_for
from afa_lib.experiments.runs import run_folds
from afa_lib.experiments.statistics import COLUMNS


class Trial(NamedTuple):
    """One piece of work: ``function(*arguments)`` gives rows of the tidy frame, which get these ``labels``.

    A row is a dict, or the tuple (repeat, fold, spend, metric, value).
    """

    labels: dict[str, Any]
    function: Callable[..., Iterable[Any]]
    arguments: tuple[Any, ...]


def run_trials(
    trials: Iterable[Trial], *, jobs: int = 1, scheduler: str = "", cache: bool | str = True
) -> pd.DataFrame:
    """The rows of all the trials. The options are as for ``compare_acquisition``."""
    trials = list(trials)
    if not trials:
        raise ValueError("there is nothing to run")
    label = label_for(str(trial.labels.get("dataset", "")) for trial in trials)
    tasks = [(trial.function, *trial.arguments) for trial in trials]
    found = run_folds(_call, tasks, jobs=jobs, scheduler=scheduler, cache=cache, label=label)
    results = pd.DataFrame(
        trial.labels | (row if isinstance(row, dict) else dict(zip(COLUMNS[2:], row, strict=True)))
        for trial, rows in zip(trials, found, strict=True)
        for row in rows
    )
    return results[[*(c for c in COLUMNS if c in results), *(c for c in results if c not in COLUMNS)]]


def run_in_turn(experiments: Sequence[Callable[[], pd.DataFrame]]) -> pd.DataFrame:
    """The results of several experiments as one frame, under one line of progress."""
    if not experiments:
        raise ValueError("there is nothing to run")
    frames = []
    with counting("", total=len(experiments)) as advance:
        for experiment in experiments:
            frames.append(experiment())
            advance()
    return pd.concat(frames, ignore_index=True).infer_objects()


def _call(function: Callable[..., Iterable[Any]], *arguments: Any) -> list[Any]:
    return list(function(*arguments))
