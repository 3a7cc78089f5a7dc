"""Each paper's experiment under any reading of it. With their defaults, they make the published figures."""

import dataclasses
import math
from collections.abc import Iterable
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from afa_lib.claims.readings import KAPOOR, MELVILLE
from afa_lib.datasets.bundled import heart_prices
from afa_lib.datasets.dataset import Dataset
from afa_lib.experiments.acquisition import Policies, compare_acquisition, labelled_policies, schedule_for
from afa_lib.experiments.budgeted import ALL_DATA, compare_budgeted
from afa_lib.experiments.comparison import labelled, listed_sets, settings_of
from afa_lib.experiments.paper_settings import protocol_of, with_blanks_as_values
from afa_lib.experiments.trials import run_in_turn
from afa_lib.kapoor import as_policy
from afa_lib.melville.policies import random
from afa_lib.melville.selection import Policy
from afa_lib.melville.state import CellState


def compare_melville(
    data: Dataset | Iterable[Dataset],
    policies: Policies,
    *,
    start: str = "early",
    equal_scores: str = "random order",
    batch: str = "our batches",
    source_blanks: str = "stay unknown",
    batch_factor: float = 1,
    jobs: int = 1,
    scheduler: str = "",
    cache: bool | str = True,
    **options: Any,
) -> pd.DataFrame:
    """``compare_acquisition``, with its ``options``, under one reading of Melville et al."""
    _check(MELVILLE, start=start, equal_scores=equal_scores, batch=batch, source_blanks=source_blanks)
    named = labelled_policies(policies)
    if equal_scores == "table order":
        named = {label: p if p is random else partial(_in_table_order, p) for label, p in named.items()}
    options |= {"jobs": jobs, "scheduler": scheduler, "cache": cache}
    options["batch_factor"] = batch_factor * (2 if batch == "twice as large" else 1)
    parts = []
    for one in listed_sets(data):
        own: dict[str, Any] = (
            {"initial": first_useful_start(one)} if start == "first useful" else {"start": start}
        )
        if source_blanks == "are a value":
            one = dataclasses.replace(one, X=with_blanks_as_values(one.X, one.X.columns[one.X.isna().any()]))
        parts.append(partial(compare_acquisition, one, named, **own, **options))
    return run_in_turn(parts)


def _in_table_order(policy: Policy, state: CellState) -> np.ndarray:
    """The policy's order, with equal scores in the order of the table's rows."""
    scores = pd.Series(policy(state)).round(13)
    return scores.rank(method="first", ascending=False).mul(-1).to_numpy()


@cache
def first_useful_start(data: Dataset) -> int:
    """The smallest start at which the first tree beats the majority class in most folds of one run.

    It tries ten equal steps from the early start to the later one.
    """

    def accuracy(initial: int) -> np.ndarray:
        curves = compare_acquisition(data, "random", initial=initial, steps=1, repeats=1, cache=False)
        return curves["value"][curves["spend"] == 0].to_numpy()

    early, later = (schedule_for(data, start=start).initial for start in ("early", "later"))
    majority, starts = accuracy(0), np.linspace(early, later, 11).round().astype(int).tolist()
    return next((initial for initial in starts if np.mean(accuracy(initial) > majority) > 0.5), later)


def compare_kapoor(
    data: Dataset | Iterable[Dataset],
    policies: Any,
    *,
    loss: str | None = None,
    equal_scores: str | None = None,
    depth: str = "depth 25",
    k: str | int = "classes × b_C",
    heart_prices: str = "full prices",
    discretise: str | None = None,
    jobs: int = 1,
    scheduler: str = "",
    cache: bool | str = True,
    **options: Any,
) -> pd.DataFrame:
    """``compare_budgeted``, with its ``options``, under one reading of Kapoor & Greiner.

    A choice that is given holds for every policy. Otherwise a name runs as in the figures, and a configured
    policy as it is. ``k`` may also be a number. ``discretise`` is by default "whole" on the paper's own sets,
    as in its figures. On any other table it is "bought", which leaks nothing.
    """
    _check(KAPOOR, loss=loss, equal_scores=equal_scores, depth=depth, heart_prices=heart_prices)
    if isinstance(k, str):
        _check(KAPOOR, k=k)
    options |= {"jobs": jobs, "scheduler": scheduler, "cache": cache}
    # A reading is one of the whole paper, so it may hold settings that none of these policies has.
    given = labelled(policies, repr).values()
    known = set().union(*(settings_of(as_policy(policy)) for policy in given if policy != ALL_DATA))
    parts = []
    for one in listed_sets(data):
        one = priced(one, heart_prices)
        settings: dict[str, Any] = {}
        if equal_scores:
            settings["ties"] = "first" if equal_scores == "the first pair" else "random"
        if loss:
            settings["own_loss"] = loss == "the probed feature"
        if depth == "depth 10":
            settings["depth"] = 10
        case_budget = options.get("classifier_budget") or protocol_of(one).classifier_budget
        if not isinstance(k, str):
            settings["k"] = k
        elif k != "classes × b_C" and one.costs.nunique() > 1:
            at_the_mean_price = max(round(one.y.nunique() * case_budget / one.costs.mean()), 1)
            settings["k"] = 6 if k.startswith("6") else at_the_mean_price
        own = {name: value for name, value in settings.items() if name in known}
        own["discretise"] = discretise or ("whole" if one.kapoor else "bought")
        parts.append(partial(compare_budgeted, one, policies, **own | options))
    return run_in_turn(parts)


def priced(data: Dataset, reading: str) -> Dataset:
    """Heart at either of Turney's price lists, scaled to run from 1 to 7. Any other set stays as it is."""
    if reading == "full prices" or data.name != "heart":
        return data
    turneys = heart_prices()["discounted"]
    return dataclasses.replace(data, costs=(7 * (turneys / turneys.max())).map(math.ceil).astype(float))


def _check(choices: dict[str, list[str]], **chosen: str | None) -> None:
    for name, reading in chosen.items():
        if reading is not None and reading not in choices[name]:
            raise ValueError(f"{name} must be one of {choices[name]}, not {reading!r}")
