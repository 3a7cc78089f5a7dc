import importlib
import os
import socket
import subprocess
import sys
import threading

import joblib
import numpy as np
import pytest

from afa_lib.experiments import cache, progress
from afa_lib.experiments.runs import run_folds

CELL = """
import os, pathlib
import numpy as np

def fold(seed, log):
    with pathlib.Path(log).open("a") as file:
        print(os.getpid(), file=file)
    return SCALE * np.random.default_rng(seed).random()
"""
EXPECTED = [np.random.default_rng(seed).random() for seed in range(6)]
ON_LOOPBACK = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}


@pytest.fixture
def run(tmp_path):
    """Runs a function defined as in a notebook. Returns its results, and the process of each real call."""

    def run(scale=1, **options):
        namespace, log = {"__name__": "__main__", "SCALE": scale}, tmp_path / "calls"
        exec(CELL, namespace)
        log.write_text("")
        tasks = [(seed, str(log)) for seed in range(6)]
        results = run_folds(namespace["fold"], tasks, **{"cache": "v1"} | options)
        return results, [int(line) for line in log.read_text().split()]

    return run


def test_a_second_run_computes_nothing(run):
    assert run() == (EXPECTED, [os.getpid()] * 6)
    assert run() == (EXPECTED, [])


def test_an_edited_policy_never_gets_a_stale_result(run):
    run()
    assert run(scale=2)[0] == [2 * value for value in EXPECTED]


def test_a_users_code_is_kept_only_under_a_version(run, fold_cache):
    assert len(run(cache=True)[1]) == 6 and not fold_cache.exists()
    assert [len(run(cache=version)[1]) for version in ("v1", "v2", "v1")] == [6, 6, 0]


def test_without_the_cache_everything_is_computed_and_nothing_kept(run, fold_cache):
    run(cache=False)
    assert not fold_cache.exists()
    run()
    assert len(run(cache=False)[1]) == 6


def test_damaged_entries_are_recomputed(run, fold_cache):
    run()
    empty, cut, flipped, swapped, whole, _ = fold_cache.glob("*/*.pkl")
    empty.write_bytes(b"")
    cut.write_bytes(cut.read_bytes()[:-3])
    content = bytearray(flipped.read_bytes())
    content[-30] ^= 1
    flipped.write_bytes(content)
    swapped.write_bytes(whole.read_bytes())
    assert run() == (EXPECTED, [os.getpid()] * 4)


def test_a_cache_that_cannot_be_written_costs_a_warning_only(run, tmp_path):
    (tmp_path / "file").touch()
    cache.use_folder(tmp_path / "file" / "cache")
    with pytest.warns(UserWarning, match="cannot be kept"):
        assert run()[0] == EXPECTED


def test_a_full_disk_costs_a_warning_only(run, monkeypatch):
    def write_half(item, file, **options):
        file.write(item[:20])
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as full, pytest.warns(Warning, match="No space left"):
        full.setattr("joblib.numpy_pickle.dump", write_half)
        assert run()[0] == EXPECTED
    assert run() == (EXPECTED, [os.getpid()] * 6)


def test_a_task_that_cannot_be_pickled_runs_here_and_is_not_kept(fold_cache):
    with pytest.warns(UserWarning, match="this process alone"):
        assert run_folds(bool, [(threading.Lock(),)] * 2, jobs=2) == [True, True]
    assert not fold_cache.exists()


MODULE = """
import functools

@functools.cache
def helper():
    return {0}

class Policy:
    def __call__(self):
        import {1}
        return helper(), {1}.helper()
"""


@pytest.fixture(params=["joblib", "dask"])
def workers(request, tmp_path, monkeypatch):
    """Options for two workers that outlive a batch, and can import a module from ``tmp_path``."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # a .pyc cannot tell two edits within a second apart
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    if request.param == "joblib":
        joblib.externals.loky.get_reusable_executor().shutdown()
        yield {"jobs": 2}
    else:
        distributed = pytest.importorskip("distributed")
        with distributed.LocalCluster(n_workers=1, processes=True, **ON_LOOPBACK) as cluster:
            yield {"scheduler": cluster.scheduler_address}


def test_workers_run_the_code_as_it_is_now(workers, tmp_path, monkeypatch):
    for edition in (1, 2):
        (tmp_path / f"{tmp_path.name}.py").write_text(MODULE.format(edition, tmp_path.name))
        policy = importlib.reload(importlib.import_module(tmp_path.name)).Policy()
        assert run_folds(policy, [()] * 4, **workers) == [(edition, edition)] * 4

    def strength():
        from afa_lib.beyond.methods.shrinkage import BELL_WEIGHT

        return BELL_WEIGHT

    monkeypatch.setattr("afa_lib.beyond.methods.shrinkage.BELL_WEIGHT", 7)
    with pytest.warns(UserWarning, match="this process alone"):
        assert run_folds(strength, [(), ()], **workers) == [7, 7]


def test_two_workers_give_the_same_results(run):
    results, processes = run(jobs=2)
    assert results == EXPECTED
    assert len(processes) == 6 and os.getpid() not in processes


def test_a_dask_cluster_gives_the_same_results_and_fills_the_same_cache(run):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(n_workers=2, processes=True, **ON_LOOPBACK) as cluster:
        results, processes = run(scheduler=cluster.scheduler_address)
        assert set(processes) <= {nanny.pid for nanny in cluster.workers.values()}
        with pytest.raises(ZeroDivisionError):
            run_folds(divmod, [(1, 0)], scheduler=cluster.scheduler_address)
    assert results == EXPECTED and len(processes) == 6
    assert run() == (EXPECTED, [])


@pytest.mark.parametrize("workers", [0, 1], ids=["none started", "all left"])
def test_a_dask_cluster_without_workers_says_so_and_waits_for_one(monkeypatch, tmp_path, workers):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr("afa_lib.experiments.runs._SECONDS_WITHOUT_WORKERS", 0.2)
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_REPORTS", 0)
    hired = tmp_path / "hired"

    def fold(number):
        if number and not hired.exists():
            raise distributed.Reschedule
        return number

    def staff(line, ended):
        if line.startswith("50%") and not hired.exists():
            cluster.scale(0)
        elif line.startswith("waiting for a worker"):
            hired.touch()
            cluster.scale(1)

    progress.listen(staff)
    with (
        distributed.LocalCluster(
            n_workers=workers, processes=False, protocol="tcp", **ON_LOOPBACK
        ) as cluster,
        pytest.warns(UserWarning, match="has none: run `dask worker tcp://127.0.0.1"),
    ):
        assert run_folds(fold, [(0,), (1,)], scheduler=cluster.scheduler_address) == [0, 1]


def test_a_worker_ends_with_its_parent_even_if_getppid_never_changes():
    worker = """if True:
        import os, time
        from afa_lib.experiments.runs import _as_child
        parent = int(os.environ["PARENT"])
        os.getppid = lambda: parent
        _as_child(parent, 0, int)
        print("working", flush=True)
        time.sleep(60)
        print("orphaned")
    """
    launch = f"""if True:
        import os, subprocess, sys
        subprocess.run([sys.executable, "-c", {worker!r}], env=os.environ | dict(PARENT=str(os.getpid())))
    """
    with subprocess.Popen([sys.executable, "-c", launch], stdout=subprocess.PIPE, text=True) as parent:
        assert parent.stdout.readline() == "working\n"
        parent.kill()
        assert parent.stdout.read() == ""  # the pipe closes when the worker has ended too


def test_a_scheduler_that_does_not_answer_is_named(run, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("afa_lib.experiments.runs._SECONDS_TO_CONNECT", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(ConnectionError, match="no Dask scheduler answers at 127.0.0.1"):
            run(scheduler=f"127.0.0.1:{deaf.getsockname()[1]}")


def test_folds_before_a_failure_are_kept_and_progress_says_so(monkeypatch):
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_REPORTS", 0)
    with pytest.raises(ZeroDivisionError):
        run_folds(divmod, [(7, 1), (7, 0)])
    lines = []
    progress.listen(lambda line, ended: lines.append(line))
    assert run_folds(divmod, [(7, 1), (7, 2), (7, 3)], label="toy") == [(7, 0), (3, 1), (2, 1)]
    assert lines[0] == "toy: 33% done (33% from the cache)"
    assert lines[1].startswith("toy: 66% done") and lines[1].endswith(" left")


def test_counts_within_a_count_make_one_line(monkeypatch):
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_REPORTS", 0)
    lines = []
    progress.listen(lambda line, ended: lines.append((line.split(" done")[0], ended)))
    with progress.counting("", total=2) as advance:
        for name, numbers in [("a", [1, 2]), ("b", [3])]:
            run_folds(abs, [(number,) for number in numbers], label=name)
            advance()
    shown = ["0%", "a: 0%", "a: 25%", "a: 50%", "a, b: 50%", "a, b: 100%"]
    assert list(dict.fromkeys(lines)) == [*((line, False) for line in shown), ("a, b: 100%", True)]


def test_a_listener_that_cannot_write_never_ends_a_batch(run, monkeypatch):
    def refuse(line, ended):
        raise PermissionError(13, "Access is denied")

    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_REPORTS", 0)
    progress.listen(refuse)
    assert run()[0] == EXPECTED


@pytest.mark.parametrize("jobs", [0, 1.5, "2"])
def test_bad_jobs(run, jobs):
    with pytest.raises(ValueError, match="jobs must be"):
        run(jobs=jobs)
