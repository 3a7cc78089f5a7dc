import gzip
import json
import os
import re
from pathlib import Path
from types import SimpleNamespace

import nbformat
import pandas as pd
import pytest
from matplotlib.figure import Figure
from nbformat.v4 import new_code_cell, new_notebook

from afa_lib.companion import kernel, saving, session
from afa_lib.experiments import progress
from afa_lib.resources import PUBLISHED, ROOT
from afa_lib.runner import catalogue, identity, places
from afa_lib.runner.manifest import read_manifest, read_result

CELL = 'profile = "quick"\nseed = 0\nout_dir = ""\nalphas = [1]\n'


@pytest.fixture
def start(tmp_path, monkeypatch):
    (tmp_path / "published.json").write_text(json.dumps({"toy": [*CELL.splitlines(), "newer = 3"]}))
    monkeypatch.setattr(catalogue, "PUBLISHED_PARAMETERS", tmp_path / "published.json")

    def start(*, cells=(), **given):
        """As under papermill, which sets ``given`` in a cell of its own. ``cells`` ran before all that."""
        given = {"out_dir": str(tmp_path / "out")} | given
        injected = "# Parameters\n" + "".join(f"{name} = {value!r}\n" for name, value in given.items())
        namespace = {"In": ["", *cells, CELL, injected, "run = start()"]}
        exec("\n".join(namespace["In"][:-1]), namespace)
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


def test_parameters_are_what_the_cell_and_papermill_set_and_no_other_global(start):
    run, _ = start(mine=[3], cells=["data_dir = 'elsewhere'\nfrom functools import cache"])
    assert run.tweaked == {"mine": [3]} and run.execution["cache"] is True


START = 'run = start("toy", globals())'


def write_notebook(path, *cells):
    path.parent.mkdir(parents=True, exist_ok=True)
    first = new_code_cell(cells[0], metadata={"tags": ["parameters"]})
    nbformat.write(new_notebook(cells=[first, *map(new_code_cell, cells[1:])]), path)


def run_cells(*cells):
    namespace = {"In": list(cells)}
    exec("\n".join(cell for cell in cells if cell != START), namespace)
    return session.start("toy", namespace)


@pytest.fixture
def working_copy(start, tmp_path, monkeypatch):
    """With a notebook, its duplicate, and a driver of notebooks. The current folder is the notebook's."""
    write_notebook(tmp_path / "00_start_here.ipynb", "")
    for name in ("toy", "toy-Copy1"):
        write_notebook(tmp_path / f"{name}.ipynb", CELL, START)
    write_notebook(tmp_path / "driver.ipynb", "papermill.execute_notebook('toy.ipynb', None)")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_a_second_run_all_reads_the_parameters_as_they_are_now(working_copy, monkeypatch):
    write_notebook(working_copy / "toy.ipynb", edited := f"{CELL}mine = 0.5", START)
    monkeypatch.setenv("JPY_SESSION_NAME", str(working_copy / "toy.ipynb"))
    run = run_cells(f"{CELL}gone = 1", START, "results = [1]\njobs = ['a', 'b']", edited, START)
    assert run.tweaked == {"mine": 0.5} and run.execution["jobs"] == 1


def test_a_later_cell_that_sets_the_profile_changes_nothing_else(working_copy):
    run = run_cells(CELL.replace("seed = 0", "seed = 1017"), "profile = 'smoke'", START)
    assert (run.profile, run.seed, run.tweaked) == ("smoke", 1017, {})


@pytest.mark.parametrize(
    ("session_name", "command", "owner"),
    [
        ("toy-Copy1.ipynb", "", "toy-Copy1"),
        ("driver.ipynb", "", "toy"),
        ("Toy (Colab).ipynb", "", "toy"),
        ("toy-jvsc-0f3a.ipynb", "", "toy"),
        (".", "", "toy"),
        ("", "papermill toy-Copy1.ipynb toy.ipynb", "toy-Copy1"),
        ("driver.ipynb", "papermill toy-Copy1.ipynb done.ipynb", "toy-Copy1"),
        ("", "papermill {folder}/toy.ipynb done.ipynb --cwd {folder}", "toy"),
        ("", "papermill {folder}/toy-Copy1.ipynb done.ipynb --cwd {folder}", "toy-Copy1"),
        ("", "jupyter-nbconvert --execute --output toy-Copy1.ipynb toy.ipynb", "toy"),
        ("", "jupyter-lab 00_start_here.ipynb", "toy"),
    ],
)
def test_a_file_names_the_outputs_only_if_it_holds_the_call_of_start(
    working_copy, monkeypatch, session_name, command, owner
):
    parent = SimpleNamespace(cmdline=command.format(folder=working_copy.name).split, cwd=os.getcwd)
    monkeypatch.setattr(identity.psutil, "Process", lambda pid: parent)
    monkeypatch.setenv("JPY_SESSION_NAME", session_name)
    assert run_cells(CELL, START).owner == owner


def test_code_that_the_original_lacks_keeps_its_outputs_apart_when_no_file_is_known(working_copy):
    for cells in ([CELL, START], [CELL, START, "mine = 1"]):
        run_cells(*cells).save_table(pd.DataFrame({"cells": [len(cells)]}), "toy")
    runs = working_copy / "runs/quick"
    assert list(read_result(runs / "figures", "toy").cells) == [2]
    assert list(read_result(runs / "copies/toy-changed/figures", "toy").cells) == [3]


def test_a_read_only_folder_sends_the_outputs_home_and_a_named_one_is_refused_at_once(
    working_copy, start, monkeypatch
):
    (home := working_copy / "home").mkdir()
    monkeypatch.setattr(Path, "home", lambda: home)
    monkeypatch.setattr(os, "access", lambda path, mode: path.is_relative_to(home))
    assert run_cells(CELL, START).folder == home / "afa-results/runs/quick"
    with pytest.raises(ValueError, match="cannot write to .*out_dir"):
        start()


def test_a_short_or_changed_run_is_given_the_published_evidence(start):
    mine = pd.DataFrame({"holds": [False]})
    for short in (start()[0], start(profile="paper", alphas=[2])[0]):
        evidence = short.save_evidence(mine, "kapoor_readings")
        assert evidence.equals(read_result(PUBLISHED, "kapoor_readings"))
        assert read_result(short.figures, "kapoor_readings", allowed=["alphas"]).equals(mine)
    assert start(profile="paper")[0].save_evidence(mine, "kapoor_readings").equals(mine)


def test_the_cache_may_name_a_version(start):
    assert [start(cache=given)[0].execution["cache"] for given in ("v2", "false")] == ["v2", False]


def test_a_copy_from_before_a_parameter_was_added_is_no_tweak(start):
    run, _ = start(alphas=[1.0])
    assert run.tweaked == {} and not run.under_afa


def test_a_notebook_cannot_name_the_checkout(start):
    with pytest.raises(ValueError, match="would alter the published results"):
        start(profile="paper", out_dir=str(ROOT))


def test_a_progress_line_that_windows_refuses_is_dropped(tmp_path, monkeypatch):
    def refuse(*paths):
        raise PermissionError(13, "Access is denied")

    monkeypatch.setenv(places.HANDOVER_VARIABLE, str(tmp_path))
    progress.listen(kernel._show_progress)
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


def test_the_published_picture_stands_beside_a_readers_own(start, monkeypatch):
    shown = []
    monkeypatch.setattr(saving, "display", lambda output, **_: shown.append(output))
    monkeypatch.setattr(os.path, "relpath", None)  # which raises between two of Windows' drives
    run, _ = start()
    for name in ("kapoor_figure1", "mine"):
        run.save_figure(Figure(figsize=(1, 1)), name, pd.DataFrame({"a": [1]}))
    assert re.findall(r'<img [^>]*alt="([^"]+)"', shown[0]["text/html"]) == ["The published run", "Your run"]
    assert shown[0]["image/png"] in shown[0]["text/html"].partition("Your run")[2]  # for LaTeX
    assert shown[1].data.startswith(b"\x89PNG")


def test_a_run_says_whether_its_folds_are_the_published_ones(start, capsys):
    run, _ = start()
    folds = read_result(PUBLISHED, "kapoor_figure1_folds").query("repeat < 2")
    run.save_folds(folds, "kapoor_figure1_folds")
    assert "Your 10 folds equal the first 10 of the published run" in capsys.readouterr().out
    run.save_folds(folds.assign(value=0.5), "kapoor_figure1_folds")
    assert capsys.readouterr().out.startswith("Other results, as changed code would give")


def test_a_table_that_someone_edited_is_not_replaced(start):
    run, _ = start()
    run.save_table(pd.DataFrame({"a": [1]}), "toy")
    (run.figures / "toy.csv").write_text("my corrections")
    with pytest.raises(ValueError, match="toy.csv is not as a run left it"):
        run.save_table(pd.DataFrame({"a": [2]}), "toy")
    assert (run.figures / "toy.csv").read_text() == "my corrections"
