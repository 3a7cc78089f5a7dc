"""The verdict on every statement, from the results that an output folder's manifest lists."""

from pathlib import Path

import pandas as pd

from afa_lib.claims.evidence import MIXED, NOT_TESTED, OUTCOMES, Finding, verdict_from
from afa_lib.claims.judging import CHOICES, CLAIMS, STATEMENTS, judge
from afa_lib.companion.verdicts import plot_readings, plot_verdicts
from afa_lib.resources import PUBLISHED
from afa_lib.runner.catalogue import bundled_notebooks
from afa_lib.runner.manifest import UnusableResult, command_for, read_manifest, read_result

__all__ = ["judge_folder", "plot_readings", "plot_verdicts", "reasons"]


def judge_folder(folder: Path | str | None = None) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The claims, their statements, and each statement's finding under each reading.

    ``folder`` holds a run's figures and tables. None means the published ones.
    """
    folder = folder or PUBLISHED
    makers = {output: notebook.name for notebook in bundled_notebooks() for output in notebook.outputs}
    rows, tables = [], []
    for name, statement in STATEMENTS.items():
        try:
            tables.append(own := _findings(name, folder))
            measured, verdict = _in_brief(own), verdict_from(own["outcome"])
        except UnusableResult as reason:
            measured, verdict = str(reason), NOT_TESTED
        table = statement["table"]
        evidence = f"notebooks/{makers[table]}.ipynb figures/{table}.csv{'.gz' * table.endswith('_folds')}"
        rows.append((name, statement["claim"], measured, verdict, evidence))
    statements = pd.DataFrame(rows, columns=["id", "claim", "measured", "verdict", "evidence"])
    findings = pd.concat(tables or [pd.DataFrame({"id": pd.Series(dtype=str)})], ignore_index=True)
    return _claims_from(statements), statements, findings.reindex(columns=["id", *CHOICES, *Finding._fields])


def _findings(name: str, folder: Path | str) -> pd.DataFrame:
    table = STATEMENTS[name]["table"]
    profile = read_manifest(folder).get(table, {}).get("profile", "paper")
    if profile not in (("paper", "quick") if STATEMENTS[name].get("exact") else ("paper",)):
        advice = command_for(folder, table, profile="paper")
        raise UnusableResult(f"The {profile} profile is too small to tell; run `{advice}`")
    # Giving the real Pima file completes the paper's protocol rather than changing it.
    saved = read_result(folder, table, profile=profile, allowed=["pima_file"])
    findings = saved[saved["id"] == name] if "outcome" in saved else judge(saved, name)
    if findings.empty:
        raise UnusableResult(f"We have no result on the set `{STATEMENTS[name]['dataset']}`.")
    return findings


def _in_brief(findings: pd.DataFrame) -> str:
    """The effect under our own reading, and how the statement fares under all of them."""
    first, counts = findings.iloc[0], findings["outcome"].value_counts()
    size = f"{first.effect:.3g}"
    if pd.notna(first.low):
        size = f"{first.effect:z.1f} ({first.low:z.1f} to {first.high:z.1f})"
    text = (
        f"{_sentence(STATEMENTS[first.id]['effect'])}: {size.replace('-', '−') if 'e' not in size else size}."
    )
    if len(findings) > 1:
        verbs = dict(zip(OUTCOMES, ["holds", "is unclear", "fails"], strict=True))
        fares = ", ".join(
            f"{verb} in {counts[outcome]}" for outcome, verb in verbs.items() if outcome in counts
        )
        text += f" Of {len(findings)} readings it {fares}."
    return text


def _sentence(text: str) -> str:
    return text[0].upper() + text[1:]


def reasons(statements: pd.DataFrame) -> str:
    """Markdown with a section for each claim: every statement's verdict, rule and finding."""
    blocks = []
    for name, own in statements.groupby(statements["id"].str[:-1], sort=False):
        notebook = own["evidence"].iloc[0].split()[0].removeprefix("notebooks/")
        blocks.append(
            f"### {name}. {CLAIMS[name]['claim']}\n\n{CLAIMS[name]['paper']}. [Our runs]({notebook})."
        )
        blocks += [
            f"- **{row.id}, {row.verdict}.** {row.claim}. *Rule:* {STATEMENTS[row.id]['rule']} {row.measured}"
            for row in own.itertuples()
        ]
    return "\n\n".join(blocks)


def _claims_from(statements: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for name, own in statements.groupby(statements["id"].str[:-1], sort=False):
        measured = "; ".join(own["id"] + ": " + own["verdict"])
        verdict = own["verdict"].iloc[0] if own["verdict"].nunique() == 1 else MIXED
        rows.append((name, CLAIMS[name]["claim"], CLAIMS[name]["paper"], measured, verdict))
    return pd.DataFrame(rows, columns=["id", "claim", "paper", "measured", "verdict"])
