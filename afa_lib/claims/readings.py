"""What each paper leaves open, and the sets that neither used. readings.toml lists them."""

import itertools
import tomllib
from pathlib import Path
from typing import Any

from afa_lib.datasets.bundled import load_dataset
from afa_lib.datasets.dataset import Dataset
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


def kapoor_grid(data: Dataset, varied: list[str]) -> dict[str, list[str]]:
    """The choices that need a run, for ``sweep``. Those not ``varied``, or idle on ``data``, stay ours."""
    idle = [] if data.name == "heart" else ["k", "heart_prices"]
    return {
        choice: KAPOOR[choice] if choice in varied and choice not in idle else KAPOOR[choice][:1]
        for choice in ["loss", "equal_scores", "depth", "k", "heart_prices"]
    }


def other_sets(seed: int = 0) -> list[Dataset]:
    """The sets that neither paper used, at equal prices, each cut to about the same number of rows."""
    shares = {name: min(1, OTHER_SETS["rows"] / len(load_dataset(name).y)) for name in OTHER_SETS["names"]}
    return [dataset_from(name, prices="equal", row_share=share, seed=seed) for name, share in shares.items()]
