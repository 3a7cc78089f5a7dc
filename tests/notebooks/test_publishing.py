"""Who may write in a checkout's figures/ and stored outputs."""

import pytest

from afa_lib.runner.manifest import read_manifest, read_result

pytestmark = pytest.mark.xdist_group("checkout")  # so that only one worker builds it


def test_an_edited_parameters_cell_is_a_tweak_until_it_is_adopted(checkout):
    checkout.edit("alpha = 10", "alpha = 5 / 2")
    assert "alpha=10" in checkout.afa("list")[1]
    status, printed = checkout.afa("reproduce --profile paper")
    assert status == 0 and "is not the published one" in printed
    assert read_manifest(checkout.root / "runs/paper/figures")["beyond_toy"]["tweaked"] == {"alpha": 2.5}
    assert "choose another folder" in checkout.afa("reproduce --profile paper --out .")[1]
    assert checkout.changed() == ["notebooks/00_start_here.ipynb"]

    checkout.edit("5 / 2", "3")
    checkout.edit("beyond_toy", "beyond_new")
    checkout.python("-m", "afa_lib.runner.catalogue")
    assert checkout.afa("reproduce --profile paper")[0] == 0
    figures = checkout.root / "figures"
    assert list(read_result(figures, "beyond_new", profile="paper").alpha) == [3]
    assert list(read_manifest(figures)) == ["beyond_new"] and not list(figures.glob("beyond_toy*"))


def test_a_parameter_that_a_later_cell_changes_is_not_published(checkout):
    checkout.edit("run = start", "seed = 1; run = start")
    status, printed = checkout.afa("reproduce --profile paper")
    assert status == 1 and "did not run with the published parameters" in printed
    assert checkout.changed() == ["notebooks/00_start_here.ipynb"]


def test_plain_papermill_writes_to_runs_and_a_duplicate_leaves_its_originals_outputs(checkout):
    copy = checkout.root / "notebooks/00_start_here-Copy1.ipynb"
    copy.write_text(checkout.notebook.read_text().replace("[alpha]", "[2 * alpha]"))
    for notebook in (checkout.notebook, copy):
        assert (
            checkout.python("-m", "papermill", str(notebook), "../done.ipynb", "-p", "profile", "paper")[0]
            == 0
        )
    runs = checkout.root / "runs/paper"
    assert list(read_result(runs / "figures", "beyond_toy").alpha) == [10]
    assert list(read_result(runs / "copies" / copy.stem / "figures", "beyond_toy").alpha) == [20]
    assert checkout.changed() == [f"notebooks/{copy.name}"]
    status, printed = checkout.afa("verify")
    assert status == 0 and "1 outputs agree" in printed


def test_publishing_records_the_commit_and_is_checked_against_what_was_committed(checkout):
    checkout.git(
        "-c", "user.name=Test", "-c", "user.email=test@example.org", "commit", "--quiet", "-m", "All"
    )
    commit = checkout.git("rev-parse", "HEAD").strip()
    for modified in (False, True):
        checkout.edit("[alpha]", "[alpha + 1]" if modified else "[alpha]")
        status, printed = checkout.afa("reproduce --profile paper --verify")
        entry = read_manifest(checkout.root / "figures")["beyond_toy"]
        assert (status, entry["commit"], entry["modified"]) == (modified, commit, modified), printed
    assert "alpha is 11 for the published 10" in printed
