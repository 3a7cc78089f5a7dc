import re

import nbformat
import pandas as pd
import pytest

from afa_lib.claims import KAPOOR
from afa_lib.claims.judging import CLAIMS
from afa_lib.companion.scorecard import judge_folder, plot_readings, plot_verdicts, rows_of, tally
from afa_lib.resources import ROOT
from afa_lib.runner import manifest


def save(folder, name, frame, profile="paper", **tweaked):
    entry = {"profile": profile, "tweaked": tweaked, "seed": 0}
    manifest.record(folder, name, {f"{name}.csv": frame.to_csv(index=False).encode()}, entry)


def test_an_empty_folder_tests_nothing_and_says_what_to_run(tmp_path):
    claims, statements, findings = judge_folder(tmp_path)
    assert claims.id.tolist() == [f"M{k}" for k in range(1, 8)] + [f"K{k}" for k in range(1, 14)]
    assert set(claims.verdict) == {"not tested"} and findings.empty
    assert tally(statements)["not tested"].tolist() == [33, 9] and not plot_readings(findings).axes
    assert statements.measured.str.contains(
        r"afa reproduce --profile paper --only (?:melville|kapoor)/"
    ).all()


def test_a_tweaked_edited_or_short_run_is_not_judged(tmp_path):
    def judged():
        return judge_folder(tmp_path)[1].set_index("id").loc["M3a"]

    policies = ["expected_utility", "sampled_eu", "random"]
    times = pd.DataFrame({"dataset": "vote", "policy": policies, "ms": [100, 5, 1]})
    save(tmp_path, "melville_selection_time_regrown", times)
    assert judged().verdict == "reproduced"
    (tmp_path / "melville_selection_time_regrown.csv").write_text("edited")
    assert "checksum" in judged().measured
    (tmp_path / "melville_selection_time_regrown.csv").unlink()
    save(tmp_path, "melville_selection_time_regrown", times, alpha=3)
    assert "alpha=3" in judged().measured
    save(tmp_path, "melville_selection_time_regrown", times, profile="smoke")
    assert judged().verdict == "not tested" and "--profile paper" in judged().measured


@pytest.mark.parametrize(
    ("shares", "verdict", "words"),
    [
        ([35, 62], "not reproduced", "true under 0 of 2 readings.\n- *Likely cause:* Probably the loss"),
        ([35, 75], "depends on a choice", "1 of 2 readings, but not ours.\n- *What decides:* How far does"),
        ([74, 35], "depends on a choice", "1 of 2 readings, including ours."),
        ([74, 75], "reproduced", "true under 2 of 2 readings."),
    ],
)
def test_the_verdict_and_its_row_follow_from_the_saved_measurements(tmp_path, shares, verdict, words):
    saved = pd.DataFrame(
        {"id": "K7b", "depth": ["depth 25", "depth 10"], "ours": shares, "case": "some runs"}
    )
    save(tmp_path, "kapoor_readings", saved.assign(low=saved.ours - 2, high=saved.ours + 2, holds=True))
    claims, statements, findings = judge_folder(tmp_path)
    assert statements.set_index("id").verdict["K7b"] == verdict
    assert claims.set_index("id").verdict["K7"] == "mixed"
    text, ours = rows_of("K7", statements, findings), shares[0]
    assert f"{ours}.0% (95% interval {ours - 2}.0 to {ours + 2}.0), against the paper's 73%" in text
    assert words in text and ("Likely cause" in text) == (verdict == "not reproduced")
    assert len(plot_readings(findings).axes) == (verdict != "reproduced")
    shown = {label.get_text() for label in plot_verdicts(statements).axes[0].texts}
    assert shown >= {*statements.id, *statements.claim}


@pytest.mark.parametrize(
    ("leads", "words"),
    [
        ([-1], "**Not reproduced.** It was judged under one reading only."),
        ([-1, -1, -1, -1, 1, 1], "1 of 3 readings, but not ours. We ran 6, but count only"),
        ([-1, -1, -1, -1, 1, -1], "were known, it would be *not reproduced*."),
        ([1, 1, 1, 1, 1, -1], "were known, it would be *reproduced*."),
        ([1, -1, 1, 1, 1, 1], "5 of 6 readings, including ours.\n"),
    ],
)
def test_a_row_says_what_its_count_rests_on(tmp_path, leads, words):
    readings = pd.MultiIndex.from_product([KAPOOR["equal_scores"], KAPOOR["depth"]])[: len(leads)]
    saved = readings.to_frame(index=False, name=["equal_scores", "depth"])
    save(tmp_path, "kapoor_readings", saved.assign(id="K9b", ours=leads, low=-2, high=2, case="RSFL"))
    assert words in rows_of("K9", *judge_folder(tmp_path)[1:])


def test_true_and_false_differ_by_more_than_colour():
    findings = pd.DataFrame({"id": "K9b", "depth": KAPOOR["depth"], "ours": [1, -1], "holds": [True, False]})
    axes = plot_readings(findings.assign(low=-2, high=2)).axes[0]
    true, false = axes.lines[:2]
    assert true.get_marker() != false.get_marker() and false.get_markerfacecolor() == "white"
    assert axes.collections[0].get_linestyle() != axes.collections[1].get_linestyle()


def headings_of(path):
    cells = nbformat.read(ROOT / path, 4).cells
    prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    return re.findall(r"(?m)^#+ (.+)", prose)


def test_every_row_links_to_a_section_that_exists(tmp_path):
    for link in judge_folder(tmp_path)[1].evidence:
        path, _, anchor = link.partition("#")
        assert anchor in ["", *(heading.replace(" ", "-") for heading in headings_of(path))], link


def test_the_scorecard_has_a_heading_for_every_claim():
    wanted = [f"{name}. {claim}" for name, claim in CLAIMS.items()]
    assert [h for h in headings_of("notebooks/99_scorecard.ipynb") if re.match(r"[MK]\d", h)] == wanted
