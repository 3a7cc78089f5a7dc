import errno
import os
from pathlib import Path

import pytest

from afa_lib.writing import Outputs, inert, write_together


@pytest.mark.parametrize(
    ("owner", "step"), [(Path, "write_bytes"), (os, "replace")], ids=["full disk", "open file"]
)
def test_files_are_replaced_together_or_not_at_all(owner, step, tmp_path, monkeypatch):
    table, new, figure = (tmp_path / name for name in ("a.csv", "new.csv", "a.png"))
    write_together({table: b"old", figure: b"old"})
    real, calls = getattr(owner, step), []

    def fails_at_the_figure(*arguments):
        calls.append(arguments)
        if len(calls) == 3:
            raise OSError(errno.ENOSPC, "refused", str(arguments[0]))
        return real(*arguments)

    monkeypatch.setattr(owner, step, fails_at_the_figure)
    with pytest.raises(OSError, match="a.png"):
        write_together(dict.fromkeys([table, new, figure], b"new"))
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"a.csv": b"old", "a.png": b"old"}


def test_text_that_a_spreadsheet_would_run_stays_text():
    assert [inert(cell) for cell in ("=A1", "+1+1", "-2+3", "@x")] == ["'=A1", "'+1+1", "'-2+3", "'@x"]
    assert [inert(cell) for cell in ("a=b", -2.5, None)] == ["a=b", -2.5, None]


@pytest.mark.skipif(os.name == "nt", reason="POSIX permissions and links")
def test_a_replaced_file_keeps_its_permissions_and_links(tmp_path):
    file, link, twin = (tmp_path / name for name in ("file", "link", "twin"))
    file.touch(0o600)
    link.symlink_to(file)
    write_together({link: b"one"})
    assert link.is_symlink() and file.read_bytes() == b"one" and file.stat().st_mode & 0o777 == 0o600
    twin.hardlink_to(file)
    write_together({file: b"two"})
    assert twin.read_bytes() == b"two"


def test_a_command_never_replaces_another_commands_output(tmp_path):
    Outputs("classify").write({(path := tmp_path / "a.csv"): b"answers"})
    with pytest.raises(ValueError, match="--overwrite"):
        Outputs("suggest").write({path: b"list"})
    Outputs("classify").write({path: b"more answers"})
    assert path.read_bytes() == b"more answers"
