"""Judging every statement from the results that an output folder's manifest lists."""

import tomllib
from pathlib import Path
from typing import Any

import pandas as pd

from afa_lib.claims import kapoor as kapoor_claims
from afa_lib.claims import melville as melville_claims
from afa_lib.claims.evidence import NOT_TESTED, Finding
from afa_lib.runner.manifest import UnusableResult, command_for, read_manifest, read_result

JUDGES = melville_claims.JUDGES | kapoor_claims.JUDGES
CLAIMS: list[dict[str, Any]] = [
    claim
    for paper in ("melville", "kapoor")
    for claim in tomllib.loads((Path(__file__).parents[1] / f"claims/rules/{paper}.toml").read_text("utf-8"))[
        "claim"
    ]
]
STATEMENTS = {statement["id"]: statement for claim in CLAIMS for statement in claim["statement"]}


def evidence_for(name: str) -> list[str]:
    """The paths of a statement's notebook, figures and tables."""
    statement = STATEMENTS[name]
    files = [f"{figure}.png" for figure in statement.get("figures", [])]
    files += [f"{table}.csv{'.gz' if table.endswith('_folds') else ''}" for table in statement["needs"]]
    return [f"notebooks/{statement['notebook']}.ipynb", *(f"figures/{file}" for file in files)]


def judge_statements(folder: Path | str) -> pd.DataFrame:
    """``id, claim, measured, verdict, evidence`` for each statement, from the results in ``folder``."""
    rows = [
        (name, s["claim"], *_judge(s, folder), " ".join(evidence_for(name))) for name, s in STATEMENTS.items()
    ]
    return pd.DataFrame(rows, columns=["id", "claim", "measured", "verdict", "evidence"])


def claims_from(statements: pd.DataFrame) -> pd.DataFrame:
    """``id, claim, paper, measured, verdict``: each claim has the verdict of the statement in its title."""
    titled = statements.set_index("id").loc[[claim["title"] for claim in CLAIMS]].reset_index(drop=True)
    named = titled.assign(id=[claim["id"] for claim in CLAIMS], paper=[claim["paper"] for claim in CLAIMS])
    return named[["id", "claim", "paper", "measured", "verdict"]]


def _judge(statement: dict[str, Any], folder: Path | str) -> Finding:
    listed, tables = read_manifest(folder), []
    enough = ("paper", "quick") if statement.get("exact") else ("paper",)
    for name in statement["needs"]:
        profile = listed[name]["profile"] if name in listed else "paper"
        if profile not in enough:
            advice = command_for(folder, name, profile="paper")
            return Finding(f"The {profile} profile is too small to tell; run `{advice}`", NOT_TESTED)
        try:
            # Giving the real Pima file completes the paper's protocol rather than changing it.
            tables.append(read_result(folder, name, profile=profile, allowed=["pima_file"]))
        except UnusableResult as reason:
            return Finding(str(reason), NOT_TESTED)
    return JUDGES[statement["id"]](*tables)
