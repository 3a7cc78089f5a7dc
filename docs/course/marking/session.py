"""A student's running notebook, which outlives an endless loop or a crash."""

import os
import pickle
import subprocess
import sys
import time
from concurrent.futures import Future, wait
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import Any, NamedTuple

import cloudpickle
import psutil

_INTERPRETER = Path(__file__).with_name("interpreter.py")
_ENVIRONMENT = {"MPLBACKEND": "agg", "PYTHONBREAKPOINT": "0", "PYTHONHASHSEED": "0"}
_GIGABYTES = 2
_SECONDS_TO_SET_UP = 600


class Reply(NamedTuple):
    result: Any = None
    error: str = ""
    printed: str = ""
    stopped: bool = False


class Stopped(Exception):
    """The process died, or had to be killed."""


class Session:
    """Runs code in a process of its own. If that is lost, a new one repeats the statements that had ended."""

    def __init__(self, setup: list[str], folder: Path, seconds: float | None) -> None:
        self._setup, self._folder, self._seconds = setup, folder, seconds
        self._history: list[str] = []
        self._process: psutil.Popen | None = None

    def run(self, statement: str) -> Reply:
        """Run one statement."""
        try:
            reply = self.ask("run", statement)
        except Stopped as reason:
            return Reply(error=str(reason), stopped=True)
        self._history.append(statement)
        return reply

    def ask(self, method: str, *arguments: Any) -> Reply:
        """Call a method of the interpreter's ``Notebook``."""
        while self._process is None:
            self._start()
        return self._exchange(method, arguments, self._seconds)

    def close(self) -> None:
        """Kill the process, and any that it started."""
        if process := self._process:
            self._process = None
            with suppress(psutil.Error):
                for member in [*process.children(recursive=True), process]:
                    with suppress(psutil.Error):
                        member.kill()
            process.wait()
            with suppress(OSError):
                process.stdin.close()

    def _start(self) -> None:
        self._process = psutil.Popen(
            [sys.executable, "-P", _INTERPRETER],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=self._folder,
            env=os.environ | _ENVIRONMENT,
            start_new_session=True,
        )
        for code in self._setup:
            try:
                error = self._exchange("run", (code,), _SECONDS_TO_SET_UP).error
            except Stopped as reason:
                error = str(reason)
            if error:
                raise ChildProcessError(f"the homework's own first cells fail: {error}")
        for position, statement in enumerate(self._history):
            try:
                self._exchange("run", (statement,), self._seconds)
            except Stopped:
                del self._history[position]
                return

    def _exchange(self, method: str, arguments: tuple[Any, ...], seconds: float | None) -> Reply:
        process, request, started = self._process, cloudpickle.dumps((method, arguments)), time.monotonic()
        assert process is not None
        reply: Future[Reply] = Future()

        def talk() -> None:
            with suppress(Exception):  # the pipe of a dying process may hold anything
                process.stdin.write(request)
                process.stdin.flush()
                reply.set_result(Reply(*pickle.load(process.stdout)))

        Thread(target=talk, daemon=True).start()
        while not wait([reply], timeout=0.1).done:
            if reason := _reason_to_stop(process, time.monotonic() - started, seconds):
                self.close()
                raise Stopped(reason)
        return reply.result()


def _reason_to_stop(process: psutil.Popen, elapsed: float, seconds: float | None) -> str:
    with suppress(psutil.Error):
        if process.memory_info().rss > _GIGABYTES * 2**30:
            return f"Stopped: it took more than {_GIGABYTES} GB of memory"
    if process.poll() is not None:
        return "Stopped: it made Python exit or crash"
    return f"Stopped: it ran for more than {seconds} seconds" if seconds and 0 < seconds < elapsed else ""
