"""A worker's warnings, raised again where the user is: once each, and before a slow fold has ended."""

import hashlib
import os
import pickle
import threading
import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cloudpickle

from afa_lib.writing import write_whole


def post_warnings(mailbox: str) -> None:
    """On a worker. One on another machine has no such folder, and leaves its warnings in its own log."""

    def post(message: Warning | str, category: type[Warning], *place: Any, **_: Any) -> None:
        letter = Path(mailbox, f"{hashlib.sha256(str(message).encode()).hexdigest()}.warning")
        with suppress(OSError):
            if not letter.exists():
                write_whole(letter, cloudpickle.dumps((str(message), category)))

    if os.path.isdir(mailbox):
        warnings.showwarning = post


@contextmanager
def watched_mailbox() -> Iterator[str]:
    """A folder for :func:`post_warnings`, from which a thread raises each warning once."""
    heard, ended = set[Path](), threading.Event()

    def watch(mailbox: Path) -> None:
        is_last = False
        while not is_last:
            is_last = ended.wait(0.5)
            for letter in set(mailbox.glob("*.warning")) - heard:
                heard.add(letter)
                message, category = pickle.loads(letter.read_bytes())
                warnings.warn(message, category, stacklevel=1)

    with (
        TemporaryDirectory(prefix="afa-", ignore_cleanup_errors=True) as folder,
        ThreadPoolExecutor(1) as pool,
    ):
        watching = pool.submit(watch, Path(folder))
        try:
            yield folder
        finally:
            ended.set()
        watching.result()  # raises a warning that the user has made an error
