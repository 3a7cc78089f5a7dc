"""Writing a file: whole or not at all, never over a person's work, and with a user's text left as text."""

import errno
import hashlib
import os
import shutil
import uuid
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

RECORD = ".afa-outputs"  # beside a command's outputs: a line for each, with its checksum and the command


def write_whole(path: Path, content: bytes) -> None:
    """Replace ``path`` in one step, so that a reader or a crash finds the old file or the new one.

    It keeps its permissions, and any links to it.
    """
    write_together({path: content})


def write_together(files: Mapping[Path, bytes]) -> None:
    """Replace all of ``files`` or none. An error names the file that could not be written."""
    files = {Path(os.path.realpath(path)): content for path, content in files.items()}  # through any link
    drafts = {path: path.with_name(f".{uuid.uuid4().hex}.tmp") for path in files}
    earlier: dict[Path, bytes | None] = {}
    try:
        for path, content in files.items():  # a full disk shows here, before anything has been replaced
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.is_file():  # before a byte is written, since the content may be private
                drafts[path].touch(0o600)
                _inherit(drafts[path], path)
            drafts[path].write_bytes(content)
        for path, draft in drafts.items():  # Windows refuses here if the file is open in another program
            before = path.read_bytes() if len(files) > 1 and path.is_file() else None
            if path.exists() and (not path.is_file() or path.stat().st_nlink > 1):
                _write_in_place(path, files[path])
            else:
                os.replace(draft, path)
            earlier[path] = before
    except OSError as error:
        for replaced, before in earlier.items():
            replaced.unlink() if before is None else write_whole(replaced, before)
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        for draft in filter(os.path.exists, drafts.values()):
            draft.unlink()


def _inherit(draft: Path, path: Path) -> None:
    """Give the draft the file's permissions, and its owner where we may. A read-only file stays as it is."""
    if not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    shutil.copymode(path, draft)
    with suppress(OSError, AttributeError):  # Windows has no chown
        os.chown(draft, path.stat().st_uid, path.stat().st_gid)


def _write_in_place(path: Path, content: bytes) -> None:
    """For a file with further names (hard links), which replacing it would leave behind, or a device."""
    before = path.read_bytes() if path.is_file() else None
    try:
        path.write_bytes(content)
    except BaseException:
        if before is not None:
            path.write_bytes(before)
        raise


@dataclass(frozen=True)
class Outputs:
    """What a command may write: a new file, or one that it wrote itself and that nobody has changed since."""

    command: str
    inputs: Iterable[Path | None] = ()
    overwrite: bool = False
    option: str = "-o"

    def check(self, path: Path, formats: Sequence[str]) -> None:
        """Refuse, before any work is done, a destination that cannot or must not be written."""
        path = path.expanduser()
        for source in (source.expanduser() for source in self.inputs if source):
            if path.exists() and source.exists() and path.samefile(source):
                raise ValueError(
                    f"{path} is one of the inputs, and is never overwritten; give {self.option} another name"
                )
        if path.is_dir():
            raise ValueError(f"{path} is a folder; give {self.option} the name of a file")
        if path.suffix.lower() not in formats:
            raise ValueError(
                f"cannot write {path.suffix} files; give -o a name ending in {' or '.join(formats[:3])}"
            )
        if not path.parent.is_dir():
            raise ValueError(f"there is no folder {path.parent} to write {path.name} in")
        if not self.overwrite and self.holds_work(path):
            raise ValueError(
                f"{path} is not as `afa {self.command}` left it, and may hold someone's work; "
                f"give {self.option} another name, or add --overwrite"
            )

    def holds_work(self, path: Path) -> bool:
        """Whether the file holds anything but what this command wrote there."""
        content, record = path.read_bytes() if path.is_file() else b"", path.with_name(RECORD)
        return bool(content) and not (record.is_file() and self._line(content) in record.read_bytes())

    def write(self, files: Mapping[Path, bytes]) -> None:
        files = {path.expanduser(): content for path, content in files.items()}
        for path in files:  # again, since someone may have saved it during the work
            self.check(path, [path.suffix.lower()])
        write_together(files)
        for path in filter(Path.is_file, files):
            self.remember(path, files[path])

    def remember(self, path: Path, content: bytes) -> None:
        """Record that the command wrote ``content`` there. If that fails, a rerun asks for --overwrite."""
        with suppress(OSError), path.with_name(RECORD).open("ab") as record:
            record.write(self._line(content))

    def _line(self, content: bytes) -> bytes:
        return f"{hashlib.sha256(content).hexdigest()} {self.command}\n".encode()


def inert(cell: Any) -> Any:
    """A cell for a CSV file. A spreadsheet would run text such as ``=A1``, unless an apostrophe leads it."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell
