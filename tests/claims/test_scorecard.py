import numpy as np
import pandas as pd
import pytest

from afa_lib.claims.evidence import VERDICTS, beats, beats_throughout, under_each
from afa_lib.companion.scorecard import CLAIMS, JUDGES, STATEMENTS, claims_from, judge_statements
from afa_lib.resources import ROOT
from afa_lib.runner import manifest


def save(folder, name, frame, profile="paper", **tweaked):
    entry = {"profile": profile, "tweaked": tweaked, "seed": 0}
    manifest.record(folder, name, {f"{name}.csv": frame.to_csv(index=False).encode()}, entry)


def made_up(leads, metric="accuracy"):
    """Twenty folds in which "new" leads "old" by these amounts at each spend, give or take 0.02."""
    sign = 1 if metric == "accuracy" else -1
    rows = [
        ("toy", policy, fold // 5, fold % 5, spend, metric, 0.5 + sign * (lead + noise) * (policy == "new"))
        for policy in ("new", "old")
        for fold, noise in enumerate(np.tile([0.02, -0.02], 10))
        for spend, lead in enumerate(leads, start=1)
    ]
    return pd.DataFrame(rows, columns=["dataset", "policy", "repeat", "fold", "spend", "metric", "value"])


@pytest.mark.parametrize("metric", ["accuracy", "error"])
@pytest.mark.parametrize(
    ("leads", "on_average", "throughout"),
    [
        ([0.05, 0.05], True, True),
        ([0.1, -0.001], True, True),
        ([0.1, -0.03], True, False),
        ([0.001, 0.001], False, False),
        ([-0.05, -0.05], False, False),
    ],
)
def test_the_standard(leads, on_average, throughout, metric):
    results = made_up(leads, metric)
    assert [rule(results, "new", "old")[0] for rule in (beats, beats_throughout)] == [on_average, throughout]
    stated = float(beats(results, "new", "old")[1].split()[1])
    assert stated == pytest.approx(100 * np.mean(leads), abs=0.06)


@pytest.mark.parametrize(
    ("leads", "verdict"),
    [((0.1, 0.1), "reproduced"), ((0.1, 0), "depends on a choice"), ((0, -0.1), "not reproduced")],
)
def test_a_verdict_that_depends_on_a_choice_names_it(leads, verdict):
    results = pd.concat(made_up([lead]).assign(ties=ties) for lead, ties in zip(leads, "ab", strict=True))
    finding = under_each(
        "the tie rule", {"a": "So", "b": "Or"}, "ties", lambda r: beats(r, "new", "old"), results
    )
    assert finding.verdict == verdict
    assert ("depends on the tie rule" in finding.measured) == (verdict == "depends on a choice")


def test_an_empty_folder_tests_nothing_and_says_what_to_run(tmp_path):
    claims = claims_from(judge_statements(tmp_path))
    assert claims.id.tolist() == [f"M{k}" for k in range(1, 8)] + [f"K{k}" for k in range(1, 13)]
    assert set(claims.verdict) == {"not tested"} and JUDGES.keys() == STATEMENTS.keys()
    assert claims.measured.str.contains(r"afa reproduce --profile paper --only (?:melville|kapoor)/").all()


def test_a_tweaked_edited_or_short_run_is_not_judged(tmp_path):
    def judged():
        return judge_statements(tmp_path).set_index("id").loc["M3a"]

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
    claims, parts = (pd.read_csv(ROOT / "figures" / f"{name}.csv") for name in ("claims", "claims_parts"))
    assert judge_statements(ROOT / "figures").verdict.tolist() == parts.verdict.tolist()
    assert claims.verdict.tolist() == parts.set_index("id").verdict[[c["title"] for c in CLAIMS]].tolist()
    assert [path for paths in parts.evidence for path in paths.split() if not (ROOT / path).is_file()] == []
    counts = [(claims.verdict == verdict).sum() for verdict in VERDICTS]
    summary = "{} are reproduced, {} depend on a choice, {} are not reproduced and {} is not tested"
    assert summary.format(*counts) in " ".join((ROOT / "README.md").read_text("utf-8").split())
