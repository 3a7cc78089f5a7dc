"""The verdict on every statement, from the results that an output folder's manifest lists."""

from functools import cache, partial
from pathlib import Path
from typing import Any

import pandas as pd

from afa_lib.claims.evidence import DEPENDS, NOT_REPRODUCED, VERDICTS, Measurement, verdict_from
from afa_lib.claims.judging import CHOICES, CLAIMS, STATEMENTS, as_counted, decided, deciding_choices, judge
from afa_lib.claims.readings import ADDED, QUESTIONS
from afa_lib.companion.verdicts import KINDS, plot_readings, plot_verdicts
from afa_lib.resources import PUBLISHED
from afa_lib.runner.manifest import UnusableResult, command_for, read_manifest, read_result

__all__ = ["QUESTIONS", "by_reading", "judge_folder", "plot_readings", "plot_verdicts", "rows_of", "tally"]

_NO_FINDINGS = pd.DataFrame(columns=["id", *CHOICES, *Measurement._fields, "holds"])


def judge_folder(folder: Path | str | None = None) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The claims, their statements, and each statement's finding under each reading.

    ``folder`` holds a run's figures and tables. None means the published ones.
    """
    rows, tables, read = [], [], cache(partial(_saved, folder or PUBLISHED))
    for name, statement in STATEMENTS.items():
        saved = read(statement["table"], statement.get("fact", False))
        if isinstance(saved, str):
            rows.append(_row(name, _NO_FINDINGS, saved))
            continue
        own = decided(saved[saved["id"] == name]) if "id" in saved else judge(saved, name)
        if own.empty:
            rows.append(_row(name, _NO_FINDINGS, f"We have no result on `{statement.get('dataset', name)}`."))
        else:
            rows.append(_row(name, own, _measured(name, own)))
            tables.append(own)
    statements = pd.DataFrame(rows)
    findings = pd.concat(tables or [_NO_FINDINGS], ignore_index=True).reindex(columns=_NO_FINDINGS.columns)
    return _claims_from(statements), statements, findings


def _saved(folder: Path | str, table: str, quick_will_do: bool) -> pd.DataFrame | str:
    """A table that is fit to judge the papers by, or else why it is not."""
    profile = read_manifest(folder).get(table, {}).get("profile", "paper")
    if profile == "paper" or (profile == "quick" and quick_will_do):
        try:
            # Giving the real Pima file completes the paper's protocol rather than changing it.
            return read_result(folder, table, profile=profile, allowed=["pima_file"])
        except UnusableResult as reason:
            return str(reason)
    return f"The {profile} profile is too small to tell; run `{command_for(folder, table, profile='paper')}`"


def _row(name: str, findings: pd.DataFrame, measured: str) -> dict[str, Any]:
    statement, verdict = STATEMENTS[name], verdict_from(findings["holds"])
    notebook, _, heading = statement["evidence"].partition("#")
    return {
        "id": name,
        "claim": statement["claim"],
        "kind": "fact" if statement.get("fact") else "experiment",
        "paper": statement["paper"],
        "measured": measured,
        "rule": statement["rule"],
        "holds": as_counted(findings)["holds"].sum(),
        "readings": len(as_counted(findings)),
        "deciding_choice": " ".join(QUESTIONS[choice] for choice in deciding_choices(findings)),
        "verdict": verdict,
        "cause": statement.get("cause", "") if verdict == NOT_REPRODUCED else "",
        "evidence": f"notebooks/{notebook}.ipynb#{heading.replace(' ', '-')}".removesuffix("#"),
    }


def _written(value: float, unit: str) -> str:
    form = "z.3g" if not unit else "z.1f" if abs(value) >= 0.05 else "z.2f"
    return format(value, form).replace("-", "−")


def _with_interval(finding: Any) -> str:
    unit = STATEMENTS[finding.id].get("unit", "")
    ours, low, high = (_written(value, unit) for value in (finding.ours, finding.low, finding.high))
    return f"{ours}{unit}" + (f" (95% interval {low} to {high})" if pd.notna(finding.low) else "")


def _measured(name: str, findings: pd.DataFrame) -> str:
    """Our number under the reading of our figures, which comes first, and its range over all readings."""
    first, unit = findings.iloc[0], STATEMENTS[name].get("unit", "")
    text = STATEMENTS[name]["ours"].format(number=_with_interval(first), case=first.case)
    smallest, largest = _written(findings["ours"].min(), unit), _written(findings["ours"].max(), unit)
    if smallest != largest:
        text += f" Over all the readings, our number runs from {smallest} to {largest}{unit}."
    return text


def _claims_from(statements: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for name, own in statements.groupby(statements["id"].str[:-1], sort=False):
        paper, measured = " ".join(own["paper"].unique()), " ".join(own["id"] + ": " + own["measured"])
        verdict = own["verdict"].iloc[0] if own["verdict"].nunique() == 1 else "mixed"
        rows.append((name, CLAIMS[name], paper, measured, verdict))
    return pd.DataFrame(rows, columns=["id", "claim", "paper", "measured", "verdict"])


def tally(statements: pd.DataFrame) -> pd.DataFrame:
    """How many statements of each kind have each verdict."""
    counts = pd.crosstab(statements["kind"].map(KINDS), statements["verdict"])
    return counts.reindex(KINDS.values(), columns=VERDICTS, fill_value=0).rename_axis(
        index=None, columns=None
    )


def rows_of(claim: str, statements: pd.DataFrame, findings: pd.DataFrame) -> str:
    """Markdown for each statement of a claim: the paper's words, our number, the rule and the verdict."""
    blocks = []
    for row in statements[statements["id"].str[:-1] == claim].itertuples():
        lines = {
            "The paper": row.paper,
            "We find": f"{row.measured} [See the evidence]({row.evidence.removeprefix('notebooks/')}).",
            "The rule": row.rule,
            "Verdict": f"**{row.verdict.capitalize()}.**{_count(row, findings[findings['id'] == row.id])}",
            "What decides": row.deciding_choice,
            "Likely cause": row.cause,
        }
        blocks.append(f"**{row.id}. {row.claim}.**")
        blocks.append("\n".join(f"- *{label}:* {text}" for label, text in lines.items() if text))
    return "\n\n".join(blocks)


def _count(row: Any, findings: pd.DataFrame) -> str:
    """Under how many readings a statement is true, and what that count rests on."""
    if row.readings < 2:
        return " It was judged under one reading only." if row.readings else ""
    text = f" It is true under {row.holds} of {row.readings} readings"
    if row.verdict != DEPENDS:
        return f"{text}."
    text += f", {'including' if findings['holds'].iloc[0] else 'but not'} ours."
    if row.readings < len(findings):
        text += f" We ran {len(findings)}, but count only the choices that ever change its truth."
    earlier = verdict_from(findings["holds"][~findings[list(ADDED)].isin(ADDED.values()).any(axis=1)])
    if earlier != DEPENDS:
        text += f" Without the readings that we added after the results were known, it would be *{earlier}*."
    return text


def by_reading(findings: pd.DataFrame, name: str) -> pd.DataFrame:
    """A table to show: what we find for the statement ``name`` under each reading, and whether it is true."""
    statement, rows = STATEMENTS[name], {}
    choices = [choice for choice in statement.get("choices", []) if choice in findings]
    for row in findings[findings["id"] == name].itertuples():
        found = statement["ours"].format(number=_with_interval(row), case=row.case)
        rows[", ".join(getattr(row, choice) for choice in choices)] = (str(row.holds).lower(), found)
    return pd.DataFrame.from_dict(rows, "index", columns=[f"{name} is", "We find"])
