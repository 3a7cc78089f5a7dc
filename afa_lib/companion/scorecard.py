"""The verdict on every statement, from the results that an output folder's manifest lists."""

from pathlib import Path

import pandas as pd

from afa_lib.claims.evidence import HOLDS, MIXED, NOT_TESTED, OUTCOMES, Finding, verdict_from
from afa_lib.claims.judging import CHOICES, CLAIMS, STATEMENTS, deciding_choice, judge
from afa_lib.runner.catalogue import bundled_notebooks
from afa_lib.runner.manifest import UnusableResult, command_for, read_manifest, read_result


def judge_folder(folder: Path | str) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The claims, their statements, and each statement's finding under each reading."""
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
    findings = pd.concat(tables or [pd.DataFrame()], ignore_index=True)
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
        raise UnusableResult(f"No result is about the set {STATEMENTS[name]['dataset']}.")
    return findings


def _in_brief(findings: pd.DataFrame) -> str:
    first, counts = findings.iloc[0], findings["outcome"].value_counts()
    interval = f" ({first.low:z.1f} to {first.high:z.1f})" if pd.notna(first.low) else ""
    size = f"{first.effect:z.1f}" if interval else f"{first.effect:.3g}"
    text = f"Effect {size}{interval}."
    if len(findings) > 1:
        others = "".join(f", {outcome} in {counts[outcome]}" for outcome in OUTCOMES[1:] if outcome in counts)
        text += f" Of {len(findings)} readings it holds in {counts.get(HOLDS, 0)}{others}."
    choice = deciding_choice(findings)
    return text.replace(", unclear", ", is unclear") + (
        f" The choice of {choice} matters most." if choice else ""
    )


def _claims_from(statements: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for name, own in statements.groupby(statements["id"].str[:-1], sort=False):
        measured = "; ".join(own["id"] + ": " + own["verdict"])
        verdict = own["verdict"].iloc[0] if own["verdict"].nunique() == 1 else MIXED
        rows.append((name, CLAIMS[name]["claim"], CLAIMS[name]["paper"], measured, verdict))
    return pd.DataFrame(rows, columns=["id", "claim", "paper", "measured", "verdict"])
