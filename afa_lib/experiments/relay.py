"""A worker's warnings, raised again where the user is: once each, and before a slow fold has ended."""

import pickle
import threading
import uuid
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cloudpickle

from afa_lib.writing import write_whole

_SECONDS_BETWEEN_LOOKS = 0.5


@contextmanager
def posting_warnings(mailbox: str) -> Iterator[list[bytes]]:
    """On a worker: collects each warning, and posts it at once if the mailbox is on this machine."""
    warned: list[bytes] = []

    def post(message: Warning | str, category: type[Warning], *place: Any) -> None:
        if (letter := cloudpickle.dumps((str(message), category))) not in warned:
            warned.append(letter)
            if Path(mailbox).is_dir():
                with suppress(OSError):
                    write_whole(Path(mailbox, f"{uuid.uuid4().hex}.warning"), letter)

    with warnings.catch_warnings():
        warnings.showwarning = post
        yield warned


@contextmanager
def repeating_warnings() -> Iterator[tuple[str, Callable[[Iterable[bytes]], None]]]:
    """Gives a mailbox that is watched, and a function for the warnings that come back with a result."""
    heard, one_at_a_time, ended = set[str](), threading.Lock(), threading.Event()

    def repeat(letters: Iterable[bytes]) -> None:
        for message, category in map(pickle.loads, letters):
            with one_at_a_time:
                if message not in heard:
                    warnings.warn(message, category, stacklevel=1)
                    heard.add(message)

    def watch(mailbox: Path) -> None:
        while not ended.wait(_SECONDS_BETWEEN_LOOKS):
            for path in mailbox.glob("*.warning"):
                with suppress(OSError, Warning):  # if warnings are errors, it is raised with its result
                    repeat([path.read_bytes()])
                    path.unlink()

    with TemporaryDirectory(prefix="afa-", ignore_cleanup_errors=True) as folder:
        threading.Thread(target=watch, args=[Path(folder)], daemon=True).start()
        try:
            yield folder, repeat
        finally:
            ended.set()
