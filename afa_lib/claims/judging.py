"""Applying the statements' rules under every reading, and asking which reading explains most."""

import itertools
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from afa_lib.claims import kapoor, melville
from afa_lib.claims.evidence import FAILS, HOLDS, OUTCOMES, UNCLEAR, Finding
from afa_lib.claims.readings import KAPOOR, MELVILLE
from afa_lib.experiments.statistics import groups_of

_WRITTEN = tomllib.loads(Path(__file__).with_name("statements.toml").read_text("utf-8"))
CLAIMS: dict[str, dict[str, Any]] = {name: entry for name, entry in _WRITTEN.items() if name[-1].isdigit()}
STATEMENTS: dict[str, dict[str, Any]] = {name: s for name, s in _WRITTEN.items() if name not in CLAIMS}
CHOICES = list(MELVILLE | KAPOOR)
JUDGES = melville.JUDGES | kapoor.JUDGES
_NEED_NO_RUN = ("pairing", "vote_budgets", "idle_tests")  # these only change how the results are read


def judge(results: pd.DataFrame, *names: str) -> pd.DataFrame:
    """The findings on these claims or statements: a row for each statement and each reading that affects it.

    ``results`` has a column for each choice that was swept. A statement about another set is left out.
    """
    findings = pd.DataFrame(
        {"id": name} | reading | JUDGES[name](rows, reading)._asdict()
        for name, statement in STATEMENTS.items()
        if {name, name[:-1]} & set(names)
        for reading, rows in _by_reading(results, statement, MELVILLE if name.startswith("M") else KAPOOR)
    )
    return findings.reindex(columns=["id", *(c for c in CHOICES if c in findings), *Finding._fields])


def _by_reading(
    results: pd.DataFrame, statement: dict[str, Any], choices: dict[str, list[str]]
) -> Iterator[tuple[dict[str, str], pd.DataFrame]]:
    swept, matter = [choice for choice in choices if choice in results], statement.get("choices", [])
    settled = {choice: choices[choice][0] for choice in swept if choice not in matter}
    settled |= {"dataset": statement["dataset"]} if "dataset" in statement else {}
    for column, value in settled.items():
        results = results[results[column] == value]
    if results.empty:
        return
    for run, rows in groups_of(results, [choice for choice in swept if choice in matter]):
        for other in _grid({choice: choices[choice] for choice in matter if choice in _NEED_NO_RUN}):
            yield run | other, rows.drop(columns=swept)


def _grid(choices: dict[str, list[str]]) -> list[dict[str, str]]:
    return [dict(zip(choices, chosen, strict=True)) for chosen in itertools.product(*choices.values())]


def deciding_choice(findings: pd.DataFrame) -> str | None:
    """The choice whose readings differ most in one statement's outcome; None if the outcome never changes."""
    score = findings["outcome"].map({HOLDS: 1, UNCLEAR: 0.5, FAILS: 0})
    means = {c: score.groupby(findings[c]).mean() for c in CHOICES if c in findings.dropna(axis=1)}
    spreads = {choice: mean.max() - mean.min() for choice, mean in means.items()}
    return max(spreads, key=lambda choice: spreads[choice]) if any(spreads.values()) else None


def under(findings: pd.DataFrame, reading: dict[str, str]) -> pd.DataFrame:
    """Each statement's finding under one reading of all the choices."""
    agrees = [findings[c].isna() | (findings[c] == value) for c, value in reading.items() if c in findings]
    return findings[pd.concat(agrees, axis=1).all(axis=1)].set_index("id")


def ranked_readings(findings: pd.DataFrame) -> pd.DataFrame:
    """Every reading of Kapoor & Greiner, best first, with how many statements hold, are unclear and fail."""
    grid = _grid({choice: readings for choice, readings in KAPOOR.items() if choice in findings})
    counts = (under(findings, reading)["outcome"].value_counts() for reading in grid)
    table = pd.DataFrame(grid).join(pd.DataFrame([{o: n.get(o, 0) for o in OUTCOMES} for n in counts]))
    return table.sort_values([HOLDS, FAILS], ascending=[False, True], kind="stable")
