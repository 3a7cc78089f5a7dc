"""The book's builder, without building the site."""

import ast
import itertools

import numpy as np
import pytest

pytest.importorskip("myst_nb")

from afa_lib.resources import ROOT
from afa_lib.runner.catalogue import bundled_notebooks
from docs.book import __main__, controls, stored
from docs.book.chapters import chapter
from docs.book.launch import Repository
from docs.book.mathml import to_mathml


def test_launch_links_appear_only_with_an_address():
    entry = next(notebook for notebook in bundled_notebooks() if notebook.name == "kapoor/3d_losses")
    without, given = (
        "".join(cell.source for cell in chapter(entry, Repository.at(address), str).cells)
        for address in ("", "https://github.com/owner/name.git")
    )
    assert "mybinder" not in without and "colab" not in without
    assert "gh/owner/name/main?urlpath=lab%2Ftree%2Fmy-notebooks%2Fkapoor%2F3d_losses.ipynb" in given
    assert "github/owner/name/blob/main/notebooks/kapoor/3d_losses.ipynb" in given
    with pytest.raises(ValueError, match="must look like"):
        Repository.at("owner/name")


def test_a_widget_runs_only_what_it_depends_on():
    *statements, shown = ast.parse(
        "a = 1\nresults = experiment()\ntable = {}\ntable['k'] = a\nother = slow()\n"
        "def view(other): return table, results, other\nshow(view)"
    ).body
    needed = controls._needed(statements, shown, given={"results"})
    assert [statement.lineno for statement in needed] == [1, 3, 4, 6]


def test_every_combination_of_controls_is_reached_by_single_moves():
    places = controls._one_move_apart([3, 2, 4])
    assert sorted(places) == list(itertools.product(range(3), range(2), range(4)))
    assert (np.abs(np.diff(places, axis=0)).sum(axis=1) == 1).all()


def test_a_formula_is_converted_or_refused():
    assert "<mfrac>" in to_mathml(r"\frac{a}{b}", block=False)
    with pytest.raises(ValueError, match="nonesuch"):
        to_mathml(r"\nonesuch{a}", block=False)


def test_every_stored_picture_has_a_description():
    for entry in bundled_notebooks():
        for cell in stored.notebook(entry.name).cells:
            if any("image/png" in output.get("data", {}) for output in cell.get("outputs", [])):
                assert len(stored.alt_text(entry.name, cell)) > 25


def test_a_folder_of_other_files_is_not_replaced(tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(ValueError, match="something other than a built book"):
        __main__.build(tmp_path)
    assert (tmp_path / "thesis.txt").read_text() == "mine"


def test_the_slides_are_built_alone_and_the_book_can_follow(tmp_path, monkeypatch):
    def site(work, *_, **__):
        work.mkdir()
        return work

    out = tmp_path / "book"
    __main__.build(out, only_slides=True)
    assert {path.stem for path in out.rglob("*.html")} == {
        path.stem for path in ROOT.glob("docs/slides/*.md")
    }
    monkeypatch.setattr(__main__, "_build_site", site)
    monkeypatch.setattr(__main__.slides, "write_decks", lambda folder: folder.mkdir())
    __main__.build(out, pdf=False)
    assert [path.name for path in out.rglob("*")] == ["slides"]
