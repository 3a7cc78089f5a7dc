import re

import pandas as pd

from afa_lib.companion.scorecard import judge_folder
from afa_lib.resources import ROOT
from afa_lib.runner import manifest


def save(folder, name, frame, profile="paper", **tweaked):
    entry = {"profile": profile, "tweaked": tweaked, "seed": 0}
    manifest.record(folder, name, {f"{name}.csv": frame.to_csv(index=False).encode()}, entry)


def test_an_empty_folder_tests_nothing_and_says_what_to_run(tmp_path):
    claims, statements, findings = judge_folder(tmp_path)
    assert claims.id.tolist() == [f"M{k}" for k in range(1, 8)] + [f"K{k}" for k in range(1, 13)]
    assert set(claims.verdict) == {"not tested"} and findings.empty
    assert statements.measured.str.contains(
        r"afa reproduce --profile paper --only (?:melville|kapoor)/"
    ).all()


def test_a_tweaked_edited_or_short_run_is_not_judged(tmp_path):
    def judged():
        return judge_folder(tmp_path)[1].set_index("id").loc["M3a"]

    times = pd.read_csv(ROOT / "figures/melville_selection_time.csv").assign(ms=[100, 5, 1])
    save(tmp_path, "melville_selection_time", times)
    assert judged().verdict == "reproduced"
    (tmp_path / "melville_selection_time.csv").write_text("edited")
    assert "checksum" in judged().measured
    save(tmp_path, "melville_selection_time", times, alpha=3)
    assert "alpha=3" in judged().measured
    save(tmp_path, "melville_selection_time", times, profile="smoke")
    assert judged().verdict == "not tested" and "--profile paper" in judged().measured


def test_the_committed_verdicts_follow_from_the_committed_results_and_the_readme_counts_them():
    claims, parts, _ = judge_folder(ROOT / "figures")
    for name, table in {"claims": claims, "claims_parts": parts}.items():
        assert pd.read_csv(ROOT / "figures" / f"{name}.csv").equals(table)
    for claim in claims.itertuples():
        own = set(parts.verdict[parts.id.str[:-1] == claim.id])
        assert own == {claim.verdict} or (len(own) > 1 and claim.verdict == "mixed")
    assert [path for paths in parts.evidence for path in paths.split() if not (ROOT / path).is_file()] == []
    readme = " ".join((ROOT / "README.md").read_text("utf-8").split())
    for verdict, count in parts.verdict.value_counts().items():
        assert re.search(rf"\b{count} (are |is )?{verdict.replace('depends', 'depends?')}", readme), verdict
