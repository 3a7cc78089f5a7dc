import functools
import gzip
import json
import os

import pandas as pd
import pytest
from matplotlib.figure import Figure

from afa_lib.companion import session
from afa_lib.experiments import progress
from afa_lib.runner import catalogue, places
from afa_lib.runner.manifest import read_manifest, read_result

CELL = 'profile = "quick"\nseed = 0\nout_dir = ""\nalphas = [1]\n'


@pytest.fixture
def start(tmp_path, monkeypatch):
    (tmp_path / "published.json").write_text(json.dumps({"toy": [*CELL.splitlines(), "newer = 3"]}))
    monkeypatch.setattr(catalogue, "PUBLISHED_PARAMETERS", tmp_path / "published.json")

    def start(**given):
        namespace = {"profile": "quick", "seed": 0, "out_dir": str(tmp_path / "out"), "alphas": [1]} | given
        return session.start("toy", namespace), namespace

    return start


def test_papermills_text_is_parsed_and_the_first_output_names_the_profile(start, capsys):
    run, namespace = start(alphas="[5,6]", profile="smoke", seed=4)
    assert namespace["alphas"] == [5, 6]
    assert run.tweaked == {"alphas": [5, 6]}
    assert capsys.readouterr().out.startswith("Profile: smoke")


def test_a_misspelt_parameter_that_papermill_only_warns_about_is_refused(start):
    with pytest.raises(ValueError, match="unknown parameter 'alpha' .did you mean alphas"):
        start(alpha=3)


def test_an_added_parameter_is_a_tweak_but_what_a_run_left_behind_is_not(start):
    run, _ = start(In=[""], mine=[3], pd=pd, pi=3.14)
    assert run.tweaked == {"mine": [3]}
    again, _ = start(run=run, mine=[4], alpha=3, results="of the last Run All")
    assert again.tweaked == {"mine": [4]}


def test_a_copy_from_before_a_parameter_was_added_is_no_tweak(start):
    run, _ = start(alphas=[1.0])
    assert run.tweaked == {} and not run.under_afa


def test_a_conclusion_is_shown_only_beside_the_published_result_and_must_fit_it(start, monkeypatch):
    shown = []
    monkeypatch.setattr(session, "say", shown.append)
    for given in [
        {"profile": "paper"},
        {},
        {"profile": "paper", "seed": 1},
        {"profile": "paper", "alphas": [2]},
    ]:
        start(**given)[0].conclude(lambda: "It wins.")
    assert [text == "It wins." for text in shown] == [True, False, False, False]
    with pytest.raises(ValueError, match="no longer bears out"):
        start(profile="paper")[0].conclude("It wins.", given=lambda: [True, False])


def test_a_global_that_is_no_parameter_is_left_alone(start):
    assert start(cache=functools.cache)[0].execution["cache"] is True


def test_a_notebook_cannot_name_the_checkout(start):
    with pytest.raises(ValueError, match="would alter the published results"):
        start(profile="paper", out_dir=session.ROOT)


def test_a_progress_line_that_windows_refuses_is_dropped(tmp_path, monkeypatch):
    def refuse(*paths):
        raise PermissionError(13, "Access is denied")

    monkeypatch.setenv(places.HANDOVER_VARIABLE, str(tmp_path))
    progress.listen(session._progress_listener())
    progress.report("1/2 folds", False)
    monkeypatch.setattr(os, "replace", refuse)
    progress.report("2/2 folds", False)
    assert (tmp_path / "progress").read_text() == "1/2 folds"


def test_folds_are_packed_without_the_time_or_the_system(start):
    run, _ = start()
    folds = pd.DataFrame({"fold": [0, 1], "value": [0.25, 0.5]}, [7, 3])
    run.save_folds(folds, "toy_folds")
    packed = (run.figures / "toy_folds.csv.gz").read_bytes()
    assert packed[3:8] == bytes(5) and packed[9] == 255  # RFC 1952: no name, no time, an unknown system
    assert gzip.decompress(packed) == b"fold,value\n0,0.25\n1,0.5\n"
    assert read_result(run.figures, "toy_folds").equals(folds.reset_index(drop=True))


@pytest.mark.parametrize(("profile", "stamps"), [("quick", 1), ("paper", 0)])
def test_a_figure_is_saved_with_its_table_identically_each_time(start, profile, stamps):
    run, _ = start(profile=profile)
    entries = []
    for _ in range(2):
        figure = Figure(figsize=(1, 1))
        run.save_figure(figure, "beyond_toy", pd.DataFrame({"ms": [0.1]}), timings=["ms"])
        entries.append(read_manifest(run.figures)["beyond_toy"])
    assert sum(profile in text.get_text() for text in figure.texts) == stamps
    assert entries[0] == entries[1]
    assert sorted(entries[0]["files"]) == ["beyond_toy.csv", "beyond_toy.pdf", "beyond_toy.png"]
    assert (entries[0]["profile"], entries[0]["timings"]) == (profile, ["ms"])


def test_a_table_keeps_its_row_labels_and_a_users_text_stays_text(start):
    run, _ = start()
    columns = {"@text": ["=1+1", "-2+3", "'tis"], "value": [-1.5, 2, 0]}
    run.save_table(pd.DataFrame(columns, pd.Index(["+a", "b", "c"], name="=set")), "beyond_toy")
    lines = (run.figures / "beyond_toy.csv").read_text().splitlines()
    assert lines == ["'=set,'@text,value", "'+a,'=1+1,-1.5", "b,'-2+3,2", "c,'tis,0"]
    assert read_result(run.figures, "beyond_toy").to_dict("list") == {"=set": ["+a", "b", "c"]} | columns


def test_prices_are_not_formulas(monkeypatch):
    shown = []
    monkeypatch.setattr(session, "display", shown.append)
    session.say(r"From $10 to \$25, $b_C = 3$ and `$x`.")
    assert shown[0].data.count(r"<span>\$</span>") == 2
    assert shown[0].data.endswith(" $b_C = 3$ and `$x`.")
