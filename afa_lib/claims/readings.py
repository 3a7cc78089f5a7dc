"""Each paper's experiment under any reading of what it leaves open. readings.toml lists the readings."""

import dataclasses
import itertools
import math
import tomllib
from collections.abc import Iterable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from afa_lib.datasets.bundled import heart_prices, load_dataset
from afa_lib.datasets.dataset import Dataset
from afa_lib.experiments.acquisition import compare_acquisition, labelled_policies, schedule_for
from afa_lib.experiments.budgeted import ALL_DATA, compare_budgeted
from afa_lib.experiments.comparison import labelled, listed_sets, settings_of
from afa_lib.experiments.paper_settings import protocol_of, with_blanks_as_values
from afa_lib.experiments.sweeps import Trial, experiment
from afa_lib.kapoor import as_policy
from afa_lib.melville.policies import random
from afa_lib.melville.selection import Policy
from afa_lib.melville.state import CellState
from afa_lib.own_data.sources import dataset_from

_LISTED = tomllib.loads(Path(__file__).with_name("readings.toml").read_text("utf-8"))
MELVILLE, KAPOOR = (
    {name: choice["readings"] for name, choice in _LISTED[paper].items()} for paper in ("melville", "kapoor")
)
QUESTIONS = {name: choice["question"] for name, choice in (_LISTED["melville"] | _LISTED["kapoor"]).items()}
OTHER_SETS: dict[str, Any] = _LISTED["other_sets"]


def open_choices(paper: str) -> str:
    """What the paper leaves open, as a Markdown list: each question, its readings, and the sentence."""
    return "\n".join(
        f"{number}. **{choice['question']}** {' or '.join(f'`{one}`' for one in choice['readings'])}. "
        f"{choice['sentence']}"
        for number, choice in enumerate(_LISTED[paper].values(), start=1)
    )


def balanced(choices: dict[str, list[str]]) -> list[dict[str, list[str]]]:
    """Half of the grid, for ``sweep``, in which every reading of a choice is equally common.

    A combination is kept if the positions of its readings have an even sum, so ours is the first.
    """
    return [
        {name: [reading] for name, (_, reading) in zip(choices, chosen, strict=True)}
        for chosen in itertools.product(*map(enumerate, choices.values()))
        if sum(position for position, _ in chosen) % 2 == 0
    ]


def other_sets(seed: int = 0) -> list[Dataset]:
    """The sets that neither paper used, at equal prices, each cut to about the same number of rows."""
    shares = {name: min(1, OTHER_SETS["rows"] / len(load_dataset(name).y)) for name in OTHER_SETS["names"]}
    return [dataset_from(name, prices="equal", row_share=share, seed=seed) for name, share in shares.items()]


@experiment
def compare_melville(
    data: Dataset | Iterable[Dataset],
    policies: Any,
    *,
    start: str = "early",
    equal_scores: str = "random order",
    batch: str = "our batches",
    source_blanks: str = "stay unknown",
    batch_factor: float = 1,
    **options: Any,
) -> Iterator[Trial]:
    """``compare_acquisition`` under one reading of Melville et al."""
    _check(MELVILLE, start=start, equal_scores=equal_scores, batch=batch, source_blanks=source_blanks)
    named = labelled_policies(policies)
    if equal_scores == "table order":
        named = {label: p if p is random else partial(_in_table_order, p) for label, p in named.items()}
    options["batch_factor"] = batch_factor * (2 if batch == "twice as large" else 1)
    for one in listed_sets(data):
        own = {"initial": first_useful_start(one)} if start == "first useful" else {"start": start}
        if source_blanks == "are a value":
            one = dataclasses.replace(one, X=with_blanks_as_values(one.X, one.X.columns[one.X.isna().any()]))
        yield from compare_acquisition.trials(one, named, **own, **options)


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


@experiment
def compare_kapoor(
    data: Dataset | Iterable[Dataset],
    policies: Any,
    *,
    loss: str = "all features",
    equal_scores: str = "the first pair",
    depth: str = "depth 25",
    k: str = "classes × b_C",
    heart_prices: str = "full prices",
    **options: Any,
) -> Iterator[Trial]:
    """``compare_budgeted`` under one reading of Kapoor & Greiner, with its whole-set cuts."""
    _check(KAPOOR, loss=loss, equal_scores=equal_scores, depth=depth, k=k, heart_prices=heart_prices)
    for one in listed_sets(data):
        one = priced(one, heart_prices)
        settings: dict[str, Any] = {"ties": "first" if equal_scores == "the first pair" else "random"}
        settings |= {"own_loss": loss == "the probed feature"} | (
            {"depth": 10} if depth == "depth 10" else {}
        )
        case_budget = options.get("classifier_budget") or protocol_of(one).classifier_budget
        if k != "classes × b_C" and one.costs.nunique() > 1:
            at_the_mean_price = max(round(one.y.nunique() * case_budget / one.costs.mean()), 1)
            settings["k"] = 6 if k.startswith("6") else at_the_mean_price
        # A reading is one of the whole paper, so it may hold settings that none of these policies has.
        named = labelled(policies, str).values()
        known = set().union(*(settings_of(as_policy(policy)) for policy in named if policy != ALL_DATA))
        own = {name: value for name, value in settings.items() if name in known}
        yield from compare_budgeted.trials(one, policies, **{"discretise": "whole"} | own | options)


def priced(data: Dataset, reading: str) -> Dataset:
    """Heart at either of Turney's price lists, scaled to run from 1 to 7. Any other set stays as it is."""
    if reading == "full prices" or data.name != "heart":
        return data
    turneys = heart_prices()["discounted"]
    return dataclasses.replace(data, costs=(7 * (turneys / turneys.max())).map(math.ceil).astype(float))


def _check(choices: dict[str, list[str]], **chosen: str) -> None:
    for name, reading in chosen.items():
        if reading not in choices[name]:
            raise ValueError(f"{name} must be one of {choices[name]}, not {reading!r}")
