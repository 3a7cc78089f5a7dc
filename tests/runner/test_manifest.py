import errno
import hashlib
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from afa_lib.resources import NOTEBOOKS, PUBLISHED, ROOT
from afa_lib.runner import places
from afa_lib.runner.manifest import (
    UnusableResult,
    command_for,
    command_line,
    home_of,
    read_manifest,
    read_result,
    record,
)

TABLE = b"name,value\nNone,0.5\n"


def save(folder, name="toy", **entry):
    record(folder, name, {f"{name}.csv": TABLE}, {"profile": "smoke", "seed": 3, "tweaked": {}} | entry)


def test_a_listed_result_is_read_back(tmp_path):
    save(tmp_path)
    assert read_result(tmp_path, "toy").to_dict("records") == [{"name": "None", "value": 0.5}]
    entry = read_manifest(tmp_path)["toy"]
    assert entry["files"] == {"toy.csv": hashlib.sha256(TABLE).hexdigest()}
    assert entry["environment"]["cores"] and "numba" in entry["environment"]["packages"]


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda folder: (folder / "manifest.json").unlink(), "not listed"),
        (lambda folder: (folder / "manifest.json").write_text("{"), "not listed"),
        (lambda folder: (folder / "toy.csv").unlink(), "missing"),
        (lambda folder: (folder / "toy.csv").write_text("value\n1\n"), "checksum differs"),
        (lambda folder: save(folder, tweaked={"alpha": 2}), r"tweaked parameters \(alpha=2\)"),
        (lambda folder: save(folder, profile="quick"), "made at the quick profile"),
    ],
)
def test_an_unusable_result_says_why_and_what_to_run(tmp_path, spoil, reason):
    save(tmp_path)
    spoil(tmp_path)
    with pytest.raises(UnusableResult, match=f"{reason}.*afa reproduce --profile smoke --only toy --out"):
        read_result(tmp_path, "toy", profile="smoke")


def test_a_reader_may_allow_a_tweak(tmp_path):
    save(tmp_path, tweaked={"file": "mine.csv"})
    assert len(read_result(tmp_path, "toy", allowed=["file"])) == 1


def test_writers_at_once_lose_no_entry(tmp_path):
    names = [f"toy{number}" for number in range(12)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda name: save(tmp_path, name), names))
    assert all(len(read_result(tmp_path, name)) == 1 for name in names)
    assert len(list(tmp_path.iterdir())) == 13


@pytest.mark.parametrize("room_for", [0, 1, 2])
def test_a_full_disk_leaves_no_new_table_beside_an_old_figure(tmp_path, monkeypatch, room_for):
    entry = {"profile": "smoke", "tweaked": {}}
    record(tmp_path, "toy", {"toy.csv": b"old", "toy.png": b"old"}, entry)
    before, write, room = {p: p.read_bytes() for p in tmp_path.iterdir()}, Path.write_bytes, [None] * room_for

    def write_while_there_is_room(path, content):
        if not room:
            raise OSError(errno.ENOSPC, "No space left on device")
        room.pop()
        write(path, content)

    monkeypatch.setattr(Path, "write_bytes", write_while_there_is_room)
    with pytest.raises(OSError, match="No space"):
        record(tmp_path, "toy", {"toy.csv": b"new", "toy.png": b"new"}, entry)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_advice_leads_to_the_folder_that_was_read():
    publish = "afa reproduce --profile paper --only kapoor/3b_table1"
    assert command_for(PUBLISHED, "kapoor_table1") == publish
    for profile in ("quick", "paper"):
        advice = command_for(ROOT / "runs" / profile / "figures", "kapoor_table1", profile="paper")
        assert advice == f"{publish} --out {command_line(str(ROOT / 'runs' / profile))}"


@pytest.mark.parametrize(
    ("system", "typed"),
    [("win32", r'afa C:\runs "C:\my runs" "R&D"'), ("linux", r"afa 'C:\runs' 'C:\my runs' 'R&D'")],
)
def test_advice_is_quoted_for_the_systems_shell(monkeypatch, system, typed):
    monkeypatch.setattr(sys, "platform", system)
    assert command_line("afa", r"C:\runs", r"C:\my runs", "R&D") == typed


def test_runs_go_to_the_working_copy_or_the_checkout_around_or_else_here(tmp_path):
    assert places.output_folder("", NOTEBOOKS / "kapoor", "paper") == ROOT / "runs" / "paper"
    assert places.output_folder("", tmp_path, "quick") == tmp_path / "runs" / "quick"
    (tmp_path / "00_start_here.ipynb").touch()
    assert places.output_folder("", tmp_path / "kapoor", "paper") == tmp_path / "runs" / "paper"


@pytest.mark.parametrize("named", [ROOT, ROOT / "runs" / "..", PUBLISHED, NOTEBOOKS / "kapoor" / "new"])
def test_naming_the_checkout_does_not_open_it(named):
    with pytest.raises(ValueError, match="would alter the published results"):
        places.output_folder(named, ROOT, "paper")


def test_a_notebooks_outputs_are_never_anothers(tmp_path):
    shared, named = tmp_path / "runs/quick", tmp_path / "out"
    assert home_of(["kapoor_figure1"], "kapoor/4a_figure1", shared) == shared
    assert home_of(["kapoor_figure1"], "kapoor/mine", shared) == shared / "copies/kapoor/mine"
    assert home_of(["kapoor_figure1"], "kapoor/mine", named) == named
    save(named / "figures", notebook="first")
    assert [home_of(["toy"], name, named) for name in ("first", "second")] == [named, named / "copies/second"]


def test_profiles_share_a_cache_and_a_chosen_folder_has_its_own(tmp_path):
    assert (
        places.cache_beside(ROOT) == places.cache_beside(ROOT / "runs" / "quick") == ROOT / "runs" / "cache"
    )
    assert places.cache_beside(tmp_path).is_relative_to(tmp_path)
