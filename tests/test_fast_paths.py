"""A fast path runs only while the code that it stands in for is as released."""

import importlib
import sys
import warnings

import pytest

from afa_lib import fast_paths
from afa_lib.fast_paths import FastPath, SlowPathWarning, digest_of, renewed
from afa_lib.resources import ROOT

SOURCE = '''LIMIT = 10


class Counts:
    @property
    def total(self):
        return 3


def mean(values, start=0):
    """The mean."""
    if not values:
        raise ValueError(f"{values!r} has {len(values):,} values ≥ 0")
    return sum((value for value in values), start) / len(values)
'''
NAMES = ["toy:mean", "toy:Counts.total", "toy:LIMIT"]


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Makes a text the module afa_lib.toy."""
    monkeypatch.setattr(fast_paths, "_all", [])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    spec = importlib.util.spec_from_file_location("afa_lib.toy", tmp_path / "toy.py")
    monkeypatch.setitem(sys.modules, spec.name, toy := importlib.util.module_from_spec(spec))
    fast_paths._finder.cache_clear()

    def load(source):
        (tmp_path / "toy.py").write_bytes(source.encode())
        spec.loader.exec_module(toy)
        return toy

    return load


def recorded():
    return FastPath({name: digest_of(name) for name in NAMES}, "Use fewer values.")


def test_the_recorded_digests_are_current():
    texts = {path: path.read_text("utf-8") for path in (ROOT / "afa_lib").rglob("*.py")}
    stale = [name for name, text in texts.items() if renewed(text) != text]
    assert not stale, "make each fast path match its readable code, then run python -m afa_lib.fast_paths"


def test_a_digest_is_the_same_on_every_python(load):
    load(SOURCE)
    assert renewed('{"toy:mean": ""}') == '{"toy:mean": "66089931"}'


def test_comments_docstrings_and_line_ends_are_no_edit(load):
    load(SOURCE)
    fast_path = recorded()
    load("# mine\n" + SOURCE.replace('"""The mean."""', "# why").replace("\n", "\r\n"))
    assert fast_path.is_valid()


@pytest.mark.parametrize(
    "old, new, name",
    [("start=0", "start=False", "mean"), ("return 3", "return 4", "Counts.total"), ("10", "11", "LIMIT")],
)
def test_an_edit_is_named_once_until_it_is_undone(load, old, new, name):
    load(SOURCE)
    fast_path = recorded()
    load(SOURCE.replace(old, new))
    with warnings.catch_warnings(record=True, action="always") as said:
        fast_paths.warn_of_edits()
        assert len(said) == 1 and not fast_path.is_valid()
    assert [str(warning.message) for warning in said] == [
        f"toy.{name} is not as released, so it runs as it is written. Use fewer values."
    ]
    load(SOURCE)
    assert fast_path.is_valid()


@pytest.mark.parametrize("in_place", [False, True])
def test_a_function_replaced_in_a_running_python_is_an_edit(load, in_place):
    toy, fast_path = load(SOURCE), recorded()
    assert fast_path.is_valid()
    if in_place:  # as a notebook's autoreload does it
        toy.mean.__code__ = toy.mean.__code__.replace(co_names=("max",) * len(toy.mean.__code__.co_names))
    else:
        toy.mean = max
    with pytest.warns(SlowPathWarning, match="toy.mean"):
        assert not fast_path.is_valid()
