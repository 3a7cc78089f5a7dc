"""`afa run` as a user meets it: a real process, a real kernel, and a small notebook of the test's own."""

import os
import signal
import subprocess
import sys
import time
from itertools import islice

import nbformat
import psutil
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from afa_lib.runner.manifest import read_manifest, read_result
from afa_lib.runner.parameters import parse_parameters
from afa_lib.runner.sweeping import plan_sweep

# A test run in the background inherits an ignored Ctrl-C.
AFA = (
    "import signal, afa_lib.cli; signal.signal(signal.SIGINT, signal.default_int_handler); afa_lib.cli.main()"
)
PARAMETERS = """
profile = "quick"
seed = 0
out_dir = ""
jobs = 1
cache = "v1"
sizes = [1]
name = "beyond_toy"
pair = (1, 2)
"""
CELLS = [
    """
import os, pathlib, sys, time, warnings
import matplotlib.pyplot as plt
import pandas as pd
from afa_lib.companion.session import start
from afa_lib.companion.widgets import explore
from afa_lib.experiments.runs import run_folds
run = start("toy", globals())
if os.path.exists("beside.py"):
    import beside
""",
    """
def fold(number, seed):
    if os.path.exists("mistake") and number == 4:
        pd.Series([1]).loc["nothing"]
    if os.path.exists("slow"):
        warnings.warn("this will be slow")
    while number >= 3 and os.path.exists("hold"):
        time.sleep(0.05)
    with pathlib.Path("calls").open("a") as log:
        print(number, file=log)
    return number + seed

values = run_folds(fold, [(number, seed) for number in range(6)], **run.execution)
run.save_table(pd.DataFrame({"value": values}), name)
""",
    """
assert not os.path.exists("broken"), "the toy broke"
if os.path.exists("leave"):
    sys.exit()
print("noise", file=sys.stderr)
print(sizes, run.figures, sys.prefix == os.environ["EXPECTED_PREFIX"])
""",
    'explore(lambda size: [plt.figure(figsize=(1, 1)), f"size is {size}"], size=[4, 5])',
]


@pytest.fixture
def launch(tmp_path):
    cells = [new_code_cell(PARAMETERS, metadata={"tags": ["parameters"]}), *map(new_code_cell, CELLS)]
    kernel = {"name": "someone-elses", "display_name": "Theirs", "language": "python"}
    nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": kernel}), tmp_path / "toy.ipynb")
    started = []

    def launch(*words, notebook="toy.ipynb"):
        command = [sys.executable, "-P", "-c", AFA, "run", notebook, "--out", "out", *words]
        started.append(
            subprocess.Popen(
                command,
                cwd=tmp_path,
                env=os.environ | {"EXPECTED_PREFIX": sys.prefix},
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
            )
        )
        return started[-1]

    yield launch
    for process in started:
        process.kill()


def finish(process, status=0):
    printed = process.communicate(timeout=300)[0]
    assert process.returncode == status, printed
    return printed


def wait_until(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def has_ended(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_the_stored_notebook_is_clean_and_a_later_failure_leaves_all_as_it_was(launch, tmp_path):
    (tmp_path / "afa_lib").mkdir()
    (tmp_path / "afa_lib/__init__.py").write_text("raise ImportError('a stray copy of the library')")
    (tmp_path / "beside.py").touch()
    finish(launch("-p", "sizes", "[5,6]", "-p", "pair", "3,4"))
    text = (tmp_path / "out/notebooks/toy.ipynb").read_text()
    for unwanted in ["injected", "papermill", "widget-", "iopub", '"stderr"', str(tmp_path)]:
        assert unwanted not in text
    cells = nbformat.reads(text, 4).cells
    assert [cell.execution_count for cell in cells] == [1, 2, 3, 4, 5]
    declared = {name: parameter.default for name, parameter in parse_parameters(cells[0].source).items()}
    assert (declared["sizes"], declared["pair"], declared["out_dir"]) == ([5, 6], (3, 4), "")
    assert cells[1].outputs[0].text.startswith("Profile: quick")
    assert [output.text for output in cells[3].outputs] == ["[5, 6] ./figures True\n"]
    settings, picture, words = (output.data for output in cells[4].outputs)
    assert (
        "size = 4" in settings["text/plain"] and picture["image/png"] and words["text/plain"] == "size is 4"
    )

    def outputs():
        return {
            p: p.read_bytes() for name in ("figures", "notebooks") for p in tmp_path.glob(f"out/{name}/*")
        }

    before = outputs()
    (tmp_path / "broken").touch()
    printed = finish(launch("-p", "seed", "9"), status=1)
    assert "toy failed in cell 4: AssertionError: the toy broke" in printed and "Traceback" not in printed
    assert 'os.path.exists("broken")' in printed and "noise" not in printed
    assert outputs() == before and len(before) == 4  # with the manifest, and the record of the notebook
    failed = tmp_path / "out/failed/toy.ipynb"
    assert '"traceback"' in failed.read_text()

    failed.write_text("an hour of my own work")
    assert "toy-2.ipynb" in finish(launch(), status=1)
    (tmp_path / "broken").unlink()
    finish(launch())
    assert [path.read_text() for path in failed.parent.glob("*.ipynb")] == ["an hour of my own work"]


def test_a_run_replaces_its_own_untouched_notebook_and_no_other(launch, tmp_path):
    stored = tmp_path / "out/notebooks/toy.ipynb"
    finish(launch())
    finish(launch("-p", "seed", "1"))
    stored.write_text(edited := stored.read_text().replace("the toy broke", "my notes"))
    printed = finish(launch(), status=1)
    assert "may hold someone's work" in printed and "Running" not in printed and stored.read_text() == edited
    finish(launch("--overwrite"))
    assert "my notes" not in stored.read_text()


def test_two_files_of_one_name_keep_their_outputs_apart(launch, tmp_path):
    (tmp_path / "bob").mkdir()
    (tmp_path / "bob/toy.ipynb").write_bytes((tmp_path / "toy.ipynb").read_bytes())
    finish(launch())
    finish(launch("-p", "seed", "10", notebook="bob/toy.ipynb"))
    assert read_result(tmp_path / "out/figures", "beyond_toy").value[0] == 0
    assert read_result(tmp_path / "out/copies/bob/toy/figures", "beyond_toy").value[0] == 10
    assert len(list(tmp_path.glob("out/notebooks/**/toy.ipynb"))) == 2


def test_a_mistake_on_a_worker_shows_the_readers_own_frames(launch, tmp_path):
    (tmp_path / "mistake").touch()
    printed = finish(launch("--jobs", "2"), status=1)
    assert "KeyError: 'nothing'" in printed and "Warning" not in printed
    cells = nbformat.read(tmp_path / "out/failed/toy.ipynb", 4).cells
    [error] = [output for cell in cells for output in cell.get("outputs", []) if "traceback" in output]
    text = "\n".join(error.traceback)
    assert "fold" in text and "afa_lib" not in text and "site-packages" not in text
    assert len(text.splitlines()) < 30


def test_a_workers_warning_reaches_the_terminal_once_and_before_its_fold_ends(launch, tmp_path):
    (tmp_path / "slow").touch()
    (tmp_path / "hold").touch()
    source = tmp_path / "toy.ipynb"
    source.write_text(source.read_text().replace("number >= 3", "number >= 0"))
    process = launch("--jobs", "2")
    assert any("UserWarning: this will be slow" in line for line in islice(process.stdout, 10))
    (tmp_path / "hold").unlink()
    assert "slow" not in finish(process)


def test_sys_exit_is_a_failure(launch, tmp_path):
    (tmp_path / "leave").touch()
    assert "failed in cell 4: it called sys.exit()" in finish(launch(), status=1)
    assert not (tmp_path / "out/figures").exists()


def test_a_table_that_cannot_be_replaced_is_named_and_nothing_is_stored(launch, tmp_path):
    (tmp_path / "out/figures/beyond_toy.csv").mkdir(parents=True)  # as stubborn as a file open in Excel
    printed = finish(launch(), status=1)
    assert "[1/1]" in printed and "beyond_toy.csv" in printed and "Traceback" not in printed
    assert [path for path in tmp_path.glob("out/[fn]*/*") if path.is_file()] == []


@pytest.mark.parametrize(("ctrl_c", "jobs"), [(False, "2"), (True, "1")])
def test_a_stopped_run_leaves_no_process_and_goes_on_where_it_stopped(launch, tmp_path, ctrl_c, jobs):
    if ctrl_c and os.name == "nt":
        pytest.skip("Windows can send Ctrl-C only to a whole console")
    (tmp_path / "hold").touch()
    process = launch("--jobs", jobs)
    wait_until(lambda: len(list(tmp_path.glob("out/.cache/*/output.pkl"))) == 3)
    helpers = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(signal.SIGINT) if ctrl_c else process.kill()
    assert "Traceback" not in process.communicate(timeout=300)[0]
    assert process.returncode == 130 or not ctrl_c
    wait_until(lambda: all(map(has_ended, helpers)))
    (tmp_path / "hold").unlink()
    finish(launch("--jobs", "1"))
    assert sorted((tmp_path / "calls").read_text().split()) == list("012345")
    assert list(read_result(tmp_path / "out/figures", "beyond_toy")["value"]) == list(range(6))


def test_two_runs_at_once_share_a_cache_and_a_manifest(launch, tmp_path):
    for process in [launch("-p", "name", "first"), launch("-p", "name", "second")]:
        finish(process)
    figures = tmp_path / "out/figures"
    assert list(read_manifest(figures)) == ["first", "second"]
    for name in ["first", "second"]:
        assert list(read_result(figures, name, allowed=["name"])["value"]) == list(range(6))


def test_a_sweep_keeps_each_run_apart_and_joins_their_tables(launch, tmp_path):
    finish(launch("--over", "seed", "0,10", "--over", "sizes", "[1,2]"))
    assert sorted(path.name for path in tmp_path.glob("out/*=*")) == ["seed=0,sizes=1+2", "seed=10,sizes=1+2"]
    lines = (tmp_path / "out/beyond_toy.csv").read_text().splitlines()
    assert lines == ["seed,sizes,value", *(f"{seed},1+2,{seed + n}" for seed in (0, 10) for n in range(6))]
    (tmp_path / "out/beyond_toy.csv").write_text("my own table")
    assert "someone's work" in finish(launch("--over", "seed", "0"), status=1)
    assert (tmp_path / "out/beyond_toy.csv").read_text() == "my own table"


@pytest.mark.parametrize(
    ("over", "message"),
    [
        ({"alpah": "2,5"}, "did you mean alpha"),
        ({"alpha": "2,five"}, "must be a number"),
        ({"alpha": "2,0"}, "at least 1"),
        ({"alpha": "2,2.0"}, "twice"),
        ({"alpha": ""}, "needs values"),
        ({"datasets": "vote,nowhere"}, "neither a file"),
        ({"jobs": "1,2"}, "changes no result"),
    ],
)
def test_a_wrong_sweep_is_refused_before_anything_runs(tmp_path, over, message):
    with pytest.raises(ValueError, match=message):
        plan_sweep("melville/3a_figure1", over, {}, {}, tmp_path / "out")
    assert list(tmp_path.iterdir()) == []
