"""Running many folds: in parallel, on a cluster, and never the same one twice."""

import math
import os
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing, suppress
from functools import cache as once
from functools import partial
from numbers import Integral
from typing import Any, TypeVar

import cloudpickle
import joblib
import psutil

from afa_lib.experiments import cache as kept_folds
from afa_lib.experiments.cache_keys import NoKey, digests_of, source_digest, task_keys
from afa_lib.experiments.progress import counting, report

Result = TypeVar("Result")
Tasks = dict[Any, Sequence[Any]]
Finished = Generator[tuple[Any, Any], None, None]  # keys and results, in any order

# Workers take seconds to start. With jobs=-1, this process works alone for so long before it hires any.
_SECONDS_ALONE = 2.0
_SECONDS_TO_CONNECT = 10.0
_SECONDS_WITHOUT_WORKERS = 5
_OTHER_CODE = (
    "some folds are not cached, because code was edited while they ran, or a worker has other versions of "
    "it or of its packages: restart Python, and any Dask workers"
)
_HAS_STATE = (
    "a policy or function changed a global or a closure during a fold. If it reads that value, "
    "results depend on the order of the folds and the number of workers, so such folds are not cached. "
    "Keep a policy's memory in an object that can be deep-copied: each fold gets a fresh copy"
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

    With ``cache``, a result is kept under ``function``, its arguments and the library's source, and equal
    tasks run once. Never cache a task that measures time.
    """
    if isinstance(jobs, bool) or not isinstance(jobs, Integral) or jobs == 0:
        raise ValueError(f"jobs must be a number of processes, or -1 for every core, not {jobs!r}")
    listed = [tuple(task) for task in tasks]
    keys: Sequence[Any] = range(len(listed))
    try:
        keys = task_keys(function, listed) if cache else keys
    except NoKey as reason:
        warnings.warn(f"these folds are not cached: {reason}", stacklevel=2)
        cache = False
    waiting: Tasks = dict(zip(keys, listed, strict=True))
    results, warned = {}, False
    for key in list(waiting) if cache else []:
        with suppress(KeyError):
            results[key] = kept_folds.load(key)
            del waiting[key]
    watched = partial(_watched, function, source_digest() if cache else "")
    with counting(label, total=len(results) + len(waiting), kept=len(results)) as advance:
        finished = _on_cluster(watched, waiting, scheduler) if scheduler else _here(watched, waiting, jobs)
        with closing(finished):
            for key, (result, doubt) in finished:
                results[key] = result
                if doubt and not warned:
                    warnings.warn(doubt, stacklevel=2)
                    warned = True
                elif cache and not doubt:
                    kept_folds.store(key, results[key])
                advance()
    return [results[key] for key in keys]


def _watched(function: Callable[..., Any], source: str, *task: Any) -> tuple[Any, str]:
    """The task's result, and any reason not to keep it. ``source`` is the digest that its key assumes."""

    def memory() -> list[str]:
        with suppress(NoKey):
            return digests_of(list(filter(callable, [function, *task])))
        return []

    before, result = memory(), function(*task)
    if memory() != before:
        return result, _HAS_STATE
    with suppress(NoKey):
        if not source or source == source_digest():
            return result, ""
    return result, _OTHER_CODE


def _here(function: Callable[..., Any], tasks: Tasks, jobs: int) -> Finished:
    global _workers_started
    waiting = list(tasks.items())[::-1]
    alone = joblib.effective_n_jobs(jobs) == 1
    patience = _SECONDS_ALONE if jobs < 0 and not _workers_started else 0
    started = time.monotonic()
    while waiting and (alone or len(waiting) == 1 or time.monotonic() - started < patience):
        key, task = waiting.pop()
        yield key, function(*task)
    if waiting:
        _workers_started = True
        # Without memory mapping, which would hand kernels read-only arrays and compile them again.
        pool = joblib.Parallel(jobs, return_as="generator_unordered", max_nbytes=None)
        yield from pool(joblib.delayed(_work)(function, *item, os.getpid()) for item in reversed(waiting))


def _work(function: Callable[..., Any], key: Any, task: Sequence[Any], parent: int) -> tuple[Any, Any]:
    _exit_with(parent)
    return key, function(*task)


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


def _on_cluster(function: Callable[..., Any], tasks: Tasks, scheduler: str) -> Finished:
    if not tasks:
        return
    with connect(scheduler) as client:
        from distributed import as_completed

        # Sent as bytes, because Dask would look inside lists and tuples for tasks of its own.
        calls = [cloudpickle.dumps((function, task)) for task in tasks.values()]
        keys = dict(zip(client.map(_call, calls, pure=False, batch_size=50), tasks, strict=True))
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


def _call(pickled: bytes) -> Any:
    function, task = cloudpickle.loads(pickled)
    return function(*task)
