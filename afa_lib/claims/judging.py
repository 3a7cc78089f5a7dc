"""Applying the statements' rules under every reading, and asking which reading explains most."""

import itertools
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from afa_lib.claims import kapoor, melville
from afa_lib.claims.evidence import Measurement
from afa_lib.claims.readings import KAPOOR, MELVILLE
from afa_lib.experiments.statistics import groups_of

STATEMENTS: dict[str, Any] = tomllib.loads(Path(__file__).with_name("statements.toml").read_text("utf-8"))
CLAIMS: dict[str, str] = STATEMENTS.pop("claims")
CHOICES = list(MELVILLE | KAPOOR)
MEASURES = melville.MEASURES | kapoor.MEASURES
_NEED_NO_RUN = (
    "pairing",
    "vote_budgets",
    "early_fall",
    "idle_tests",
)  # these only change how the results are read


def judge(results: pd.DataFrame, *names: str) -> pd.DataFrame:
    """The findings on these claims or statements: a row for each statement and each reading that affects it.

    ``results`` has a column for each choice that was swept. A statement about another set is left out.
    Returns ``id``, the choices, our number ``ours`` with its interval ``low`` to ``high``, the ``case`` in
    which it was measured, and whether the statement ``holds``.
    """
    findings = pd.DataFrame(
        {"id": name} | reading | _measure(name, rows, reading)._asdict()
        for name, statement in STATEMENTS.items()
        if {name, name[:-1]} & set(names)
        for reading, rows in _by_reading(results, statement, MELVILLE if name.startswith("M") else KAPOOR)
    )
    columns = ["id", *(choice for choice in CHOICES if choice in {*findings, *results}), *Measurement._fields]
    return decided(findings.reindex(columns=columns))


def decided(findings: pd.DataFrame) -> pd.DataFrame:
    """The findings, with ``holds`` worked out from their numbers by each statement's ``true_if``."""
    # Two equal mean errors can differ in their last bits, and a tie is no lead.
    numbers = findings[["ours", "low", "high"]].astype(float).round(9)
    holds = np.zeros(len(findings), bool)
    for name in findings["id"].unique():
        holds |= (findings["id"] == name).to_numpy() & numbers.eval(STATEMENTS[name]["true_if"]).to_numpy()
    return findings.assign(holds=holds)


def _measure(name: str, results: pd.DataFrame, reading: dict[str, str]) -> Measurement:
    try:
        return MEASURES[name](results, reading)
    except KeyError as missing:
        raise ValueError(f"statement {name} needs results for {missing}, and these have none") from None


def _by_reading(
    results: pd.DataFrame, statement: dict[str, Any], choices: dict[str, list[str]]
) -> Iterator[tuple[dict[str, str], pd.DataFrame]]:
    swept, matter = [choice for choice in choices if choice in results], statement.get("choices", [])
    settled = {"dataset": statement["dataset"]} if "dataset" in statement else {}
    settled |= {choice: choices[choice][0] for choice in swept if choice not in matter}
    for column, value in settled.items():
        results = results[results[column] == value]
    if results.empty:
        return
    unswept = {choice: choices[choice] for choice in matter if choice in _NEED_NO_RUN}
    for run, rows in groups_of(results, [choice for choice in swept if choice in matter]):
        for answers in itertools.product(*unswept.values()):
            yield run | dict(zip(unswept, answers, strict=True)), rows.drop(columns=swept)


def choices_in(findings: pd.DataFrame) -> list[str]:
    """The choices under which one statement was judged."""
    return [choice for choice in CHOICES if choice in findings and findings[choice].notna().any()]


def as_counted(findings: pd.DataFrame) -> pd.DataFrame:
    """One statement's findings. If some choices turn it from true to false, the others do not count."""
    choices = choices_in(findings)
    if findings["holds"].nunique() < 2:
        return findings
    for choice in list(choices):
        others = [other for other in choices if other != choice]
        if others and findings.groupby(others)["holds"].nunique().max() == 1:
            choices = others
    return findings.drop_duplicates(choices)


def deciding_choices(findings: pd.DataFrame, column: str = "holds") -> list[str]:
    """The choice, or the equal choices, between whose answers one statement's ``column`` differs most."""
    means = {choice: findings.groupby(choice)[column].mean() for choice in choices_in(findings)}
    spreads = {choice: round(mean.max() - mean.min(), 9) for choice, mean in means.items()}
    return [choice for choice, spread in spreads.items() if 0 < spread == max(spreads.values())]
