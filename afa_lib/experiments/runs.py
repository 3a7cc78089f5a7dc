"""Running many folds: in parallel, on a cluster, and never the same one twice."""

import gc
import math
import os
import pickle
import sys
import threading
import time
import uuid
import warnings
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing, suppress
from functools import cache as once
from functools import partial
from numbers import Integral
from typing import Any, TypeVar

import joblib
import psutil

from afa_lib.experiments import cache as kept_folds
from afa_lib.experiments.cache_keys import library_digest, task_keys
from afa_lib.experiments.pickling import pickled, users_modules
from afa_lib.experiments.progress import counting, report
from afa_lib.experiments.relay import post_warnings, watched_mailbox
from afa_lib.fast_paths import SlowPathWarning, warn_of_edits

Result = TypeVar("Result")
Key = str | int  # a fold's key in the cache, or the position of one that is not to be kept
Calls = dict[Key, Callable[[], Any]]
Finished = Generator[tuple[Key, Any], None, None]  # keys and results, in any order

# Workers take seconds to start. With jobs=-1, this process works alone for so long before it hires any.
_SECONDS_ALONE = 2.0
_SECONDS_TO_CONNECT = 10.0
_SECONDS_WITHOUT_WORKERS = 5
_NOT_SHARED = (
    "some folds run in this process alone, because workers cannot have the same code: afa_lib was edited or "
    "patched after it was imported, a worker has other versions, or a policy cannot be pickled"
)
_workers_started = False


def run_folds(
    function: Callable[..., Result],
    tasks: Iterable[Sequence[Any]],
    *,
    jobs: int = 1,
    scheduler: str = "",
    cache: bool | str = True,
    label: str = "",
) -> list[Result]:
    """``[function(*task) for task in tasks]``, on ``jobs`` processes (-1: every core) or a Dask cluster.

    With ``cache``, the results of the library's own code are kept, and equal tasks run once. A version, as in
    ``cache="v2"``, keeps those of a user's code too. Never cache a task that measures time.
    """
    if isinstance(jobs, bool) or not isinstance(jobs, Integral) or jobs == 0:
        raise ValueError(f"jobs must be a number of processes, or -1 for every core, not {jobs!r}")
    listed, library = [(function, *task) for task in tasks], library_digest()
    warn_of_edits()
    keys: list[Key] = list(range(len(listed)))
    if cache and library:
        found = task_keys(listed, library, cache if isinstance(cache, str) else "")
        keys = [key or position for position, key in enumerate(found)]
    waiting, results = dict(zip(keys, listed, strict=True)), dict[Key, Any]()
    for kept in [key for key in waiting if isinstance(key, str)]:
        with suppress(KeyError):
            results[kept] = kept_folds.load(kept)
            del waiting[kept]
    with (
        counting(label, total=len(results) + len(waiting), kept=len(results)) as advance,
        closing(_shared_out(dict(waiting), library, jobs, scheduler)) as answers,
    ):
        for key, answer in answers:
            results[key] = answer[0] if answer else function(*waiting[key][1:])
            if isinstance(key, str):
                kept_folds.store(key, results[key])
            advance()
    return [results[key] for key in keys]


def _shared_out(tasks: dict[Key, Any], library: str | None, jobs: int, scheduler: str) -> Finished:
    """Each task's key with a list of a worker's result, or with an empty one if this process must run it.

    It must if workers don't pay or can't have the same code, and if the task failed on one: the error is
    then raised here, with its frames.
    """
    alone = joblib.effective_n_jobs(jobs) == 1
    hire_at = time.monotonic() + (_SECONDS_ALONE if jobs < 0 and not _workers_started else 0)
    while tasks and not scheduler and (alone or len(tasks) == 1 or time.monotonic() < hire_at):
        del tasks[key := next(iter(tasks))]
        yield key, []
    if tasks and library:
        with watched_mailbox() as mailbox:
            work = partial(_work, library, uuid.uuid4().hex, os.getpid(), mailbox)
            sent = zip(tasks, pickled(list(tasks.values())), strict=True)
            calls: Calls = {key: partial(work, parts) for key, parts in sent if parts}
            with closing(_on_cluster(calls, scheduler) if scheduler else _on_cores(calls, jobs)) as answers:
                for key, answer in answers:
                    if answer is not None:
                        del tasks[key]
                        yield key, answer
    if tasks:
        warnings.warn(_NOT_SHARED, stacklevel=3)
    yield from ((key, []) for key in tasks)


def _work(library: str, batch: str, parent: int, mailbox: str, pickles: list[bytes]) -> list[Any] | None:
    """On a worker: a task's answer, which is None if the library here is another."""
    if not _is_ready(library, batch, parent):
        return None
    with warnings.catch_warnings():
        post_warnings(mailbox)
        warnings.simplefilter("ignore", SlowPathWarning)  # run_folds has given those
        function, *arguments = map(pickle.loads, pickles)
        return [function(*arguments)]


@once
def _is_ready(library: str, batch: str, parent: int) -> bool:
    """Asked once for each ``batch``. A policy that imports a user's module as it runs gets it afresh."""
    for name in users_modules() if os.getpid() != parent else []:
        del sys.modules[name]
    return library == library_digest()


def _on_cores(calls: Calls, jobs: int) -> Finished:
    global _workers_started
    _workers_started = True
    pool = joblib.Parallel(jobs, return_as="generator_unordered")
    warnings.filterwarnings("ignore", ".*adjusting the input task iterator")  # its advice after an error
    yield from pool(joblib.delayed(_as_child)(os.getpid(), *item) for item in calls.items())


def _as_child(parent: int, key: Key, call: Callable[[], Any]) -> tuple[Key, Any]:
    _exit_with(parent)
    gc.set_threshold(100_000)  # by default, collecting garbage takes a tenth of a fold's time
    with suppress(Exception):  # joblib would bring its traceback back as text
        return key, call()
    return key, []


@once
def _exit_with(parent: int) -> None:
    """After `kill -9`, joblib's workers would otherwise stay, holding their memory."""

    def watch(process: psutil.Process) -> None:
        with suppress(psutil.NoSuchProcess):  # not os.getppid(), which never changes on Windows
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(1)
        os._exit(1)

    for ancestor in psutil.Process().parents():
        if ancestor.pid == parent:
            threading.Thread(target=watch, args=[ancestor], daemon=True).start()


def connect(scheduler: str) -> Any:
    """A client of the Dask scheduler at this address, or an error that says why there is none."""
    try:
        from distributed import Client
    except ImportError:
        raise ValueError('a scheduler needs Dask: in the checkout, run pip install ".[dask]"') from None
    try:
        return Client(scheduler, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ConnectionError(f"no Dask scheduler answers at {scheduler}: {error}") from None


def _on_cluster(calls: Calls, scheduler: str) -> Finished:
    with connect(scheduler) as client:
        from distributed import as_completed

        # Sent as bytes, because Dask would look inside lists and tuples for tasks of its own.
        sent = client.map(_call, list(map(pickle.dumps, calls.values())), pure=False, batch_size=50)
        keys = dict(zip(sent, calls, strict=True))
        futures, staffed_at = as_completed(keys, loop=client.loop), time.monotonic()
        while not futures.is_empty():
            time.sleep(0.1)
            yield from ((keys[future], future.result()) for future in futures.next_batch(block=False))
            if client.nthreads():
                staffed_at = time.monotonic()
            elif time.monotonic() - staffed_at > _SECONDS_WITHOUT_WORKERS:
                # No error, since a cluster that scales on demand starts with none.
                waiting = f"waiting for a worker, since the Dask scheduler at {scheduler} has none"
                warnings.warn(f"{waiting}: run `dask worker {scheduler}`", stacklevel=3)
                report(waiting)
                staffed_at = math.inf


def _call(call: bytes) -> Any:
    return pickle.loads(call)()
