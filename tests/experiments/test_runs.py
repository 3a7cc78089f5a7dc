import os
import socket
import threading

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


@pytest.fixture
def run(tmp_path):
    """Runs a function defined as in a notebook. Returns its results, and the process of each real call."""

    def run(scale=1, **options):
        namespace, log = {"__name__": "__main__", "SCALE": scale}, tmp_path / "calls"
        exec(CELL, namespace)
        log.write_text("")
        tasks = [(seed, str(log)) for seed in range(6)]
        results = run_folds(namespace["fold"], tasks, code="afa_lib.datasets.prices", **options)
        return results, [int(line) for line in log.read_text().split()]

    return run


def test_a_second_run_computes_nothing(run):
    assert run() == (EXPECTED, [os.getpid()] * 6)
    assert run() == (EXPECTED, [])


def test_an_edited_policy_never_gets_a_stale_result(run):
    run()
    assert run(scale=2)[0] == [2 * value for value in EXPECTED]


def test_without_the_cache_everything_is_computed_and_nothing_kept(run, fold_cache):
    run(cache=False)
    assert not fold_cache.exists()
    run()
    assert len(run(cache=False)[1]) == 6


def test_damaged_entries_are_recomputed(run, fold_cache):
    run()
    empty, cut, flipped, swapped, whole, _ = fold_cache.glob("*/*")
    empty.write_bytes(b"")
    cut.write_bytes(cut.read_bytes()[:-3])
    content = bytearray(flipped.read_bytes())
    content[-3] ^= 1
    flipped.write_bytes(content)
    swapped.write_bytes(whole.read_bytes())
    assert run() == (EXPECTED, [os.getpid()] * 4)


def test_a_cache_that_cannot_be_written_costs_a_warning_only(run, tmp_path):
    (tmp_path / "file").touch()
    cache.use_folder(tmp_path / "file")
    with pytest.warns(UserWarning, match="cannot be kept"):
        assert run()[0] == EXPECTED


def test_an_argument_that_cannot_be_identified_is_never_cached(fold_cache):
    with pytest.warns(UserWarning, match="not cached"):
        assert run_folds(bool, [(threading.Lock(),)], code=[]) == [True]
    assert not fold_cache.exists()


def test_two_workers_give_the_same_results(run):
    results, processes = run(jobs=2)
    assert results == EXPECTED
    assert len(processes) == 6 and os.getpid() not in processes


def test_a_dask_cluster_gives_the_same_results_and_fills_the_same_cache(run):
    distributed = pytest.importorskip("distributed")
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with distributed.LocalCluster(processes=True, **options) as cluster:
        results, processes = run(scheduler=cluster.scheduler_address)
        assert set(processes) <= {nanny.pid for nanny in cluster.workers.values()}
        with pytest.raises(ZeroDivisionError):
            run_folds(divmod, [(1, 0)], code=[], scheduler=cluster.scheduler_address)
    assert results == EXPECTED and len(processes) == 6
    assert run() == (EXPECTED, [])


def test_a_result_from_a_worker_with_other_code_is_not_kept(run, fold_cache, monkeypatch):
    monkeypatch.setattr("afa_lib.experiments.runs.source_fingerprint", lambda modules: "only here")
    with pytest.warns(UserWarning, match="other versions"):
        assert run(jobs=2)[0] == EXPECTED
    assert not fold_cache.exists()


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
        run_folds(divmod, [(7, 1), (7, 0)], code=[])
    lines = []
    progress.listen(lambda line, ended: lines.append(line))
    assert run_folds(divmod, [(7, 1), (7, 2), (7, 3)], code=[], label="toy") == [(7, 0), (3, 1), (2, 1)]
    assert lines[0] == "toy: 1/3 folds (1 from the cache)"
    assert lines[1].startswith("toy: 2/3 folds") and lines[1].endswith(" left")


@pytest.mark.parametrize("jobs", [0, 1.5, "2"])
def test_bad_jobs(run, jobs):
    with pytest.raises(ValueError, match="jobs must be"):
        run(jobs=jobs)
