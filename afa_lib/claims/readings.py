"""What each paper leaves open, and the sets that neither used. readings.toml lists them."""

import itertools
import tomllib
from pathlib import Path
from typing import Any

import pandas as pd

from afa_lib.datasets.bundled import load_dataset
from afa_lib.datasets.dataset import Dataset
from afa_lib.experiments.sweeps import sweep
from afa_lib.own_data.sources import dataset_from

_LISTED = tomllib.loads(Path(__file__).with_name("readings.toml").read_text("utf-8"))
MELVILLE, KAPOOR = (
    {name: choice["readings"] for name, choice in _LISTED[paper].items()} for paper in ("melville", "kapoor")
)
QUESTIONS = {name: choice["question"] for name, choice in (_LISTED["melville"] | _LISTED["kapoor"]).items()}
ADDED = {name: choice["added"] for name, choice in _LISTED["kapoor"].items() if "added" in choice}
OTHER_SETS: dict[str, Any] = _LISTED["other_sets"]


def open_choices(paper: str) -> str:
    """What the paper leaves open, as a Markdown list: each question, its readings, and the sentence."""
    return "\n".join(
        f"{number}. **{choice['question']}** {' or '.join(f'`{one}`' for one in choice['readings'])}. "
        + choice["sentence"]
        + (f" *We added `{choice['added']}` after the results were known.*" if "added" in choice else "")
        for number, choice in enumerate(_LISTED[paper].values(), start=1)
    )


def run_grid(
    compare: Any, data: Dataset, policies: Any, grid: dict[str, list[str]], felt: list[str], **fixed: Any
) -> pd.DataFrame:
    """``sweep`` over ``grid``, where the policies feel only the choices in ``felt``.

    Each distinct run is made once, and its rows stand for every answer to the other choices.
    """
    results = sweep(compare, data, policies, {choice: grid[choice] for choice in felt}, **fixed)
    readings = pd.DataFrame(itertools.product(*grid.values()), columns=list(grid))
    return readings.merge(results)[[*results.columns.drop(felt), *grid]]


def other_sets(seed: int = 0) -> list[Dataset]:
    """The sets that neither paper used, at equal prices, each cut to about the same number of rows."""
    shares = {name: min(1, OTHER_SETS["rows"] / len(load_dataset(name).y)) for name in OTHER_SETS["names"]}
    return [dataset_from(name, prices="equal", row_share=share, seed=seed) for name, share in shares.items()]
