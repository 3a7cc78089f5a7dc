"""Long scoring runs in a thread: it gives the same scores, can be interrupted, and is announced."""

import _thread
import signal
import threading

import numpy as np
import pytest

from afa_lib import load_dataset
from afa_lib.c45 import tree, waiting
from afa_lib.c45.kernels.storage import USED
from afa_lib.experiments import acquisition


@pytest.fixture
def queries():
    rng = np.random.default_rng(0)
    table = acquisition.source_table(load_dataset("lymph")).coded
    table = table._replace(codes=np.where(rng.random(table.codes.shape) < 0.5, table.codes, np.nan))
    rows, features = np.nonzero(np.isnan(table.codes))
    return table, rows, features, np.zeros(len(rows))


def test_the_thread_gives_the_same_scores(queries, monkeypatch):
    direct = tree.refit_changes(*queries)
    monkeypatch.setattr(tree, "LONG_WORK", 0)
    assert direct.any() and np.array_equal(tree.refit_changes(*queries), direct)


def test_a_kernel_that_is_told_to_stop_scores_nothing_more(queries, monkeypatch):
    def stopped(kernel, arguments, used, total):
        used["stop"] = 1
        kernel(*arguments)

    monkeypatch.setattr(tree, "LONG_WORK", 0)
    monkeypatch.setattr(tree, "run_watched", stopped)
    assert not tree.refit_changes(*queries).any()


@pytest.fixture
def ctrl_c_is_heard():
    """A process that a shell starts in the background ignores SIGINT."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def test_ctrl_c_reaches_the_caller_and_stops_the_kernel(ctrl_c_is_heard):
    used, stopped = np.zeros(1, dtype=USED), threading.Event()

    def long_kernel():
        stopped.wait(0.3)
        _thread.interrupt_main()
        for _ in range(3000):  # bounded, so that a fault fails the test and does not hang it
            if used["stop"][0]:
                stopped.set()
                return
            stopped.wait(0.01)

    with pytest.raises(KeyboardInterrupt):
        waiting.run_watched(long_kernel, (), used, 10)
    assert stopped.wait(60)


def test_slow_scoring_is_announced(monkeypatch):
    used = np.zeros(1, dtype=USED)
    monkeypatch.setattr(waiting, "SECONDS_BEFORE_ESTIMATE", 0)

    def slow():
        used["done"] = 1
        for _ in range(3000):
            if caught:
                return
            threading.Event().wait(0.01)

    with pytest.warns(UserWarning, match="1,000,000 refits .* min") as caught:
        waiting.run_watched(slow, (), used, 10**6)
