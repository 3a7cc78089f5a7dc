"""Who may write in a checkout's figures/ and stored outputs."""

import shutil

import nbformat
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
    commit = checkout.git("rev-parse", "HEAD").strip()

    def publish():
        status, printed = checkout.afa("reproduce --profile paper --verify")
        entry = read_manifest(checkout.root / "figures")["beyond_toy"]
        assert entry["commit"] == commit and len(printed.partition("Comparing")[2].splitlines()) < 8
        return status, entry["modified"], printed

    status, modified, printed = publish()
    assert (status, modified) == (0, False) and "1 outputs agree" in printed

    library = checkout.root / "afa_lib/runner/manifest.py"
    library.write_text(library.read_text().replace("safe.to_csv", "(safe + 1).to_csv"))
    status, modified, printed = publish()
    assert (status, modified) == (1, True) and "DIFFERS" in printed and "alpha is 11 for the" in printed
    assert list(read_result(checkout.root / "figures", "beyond_toy").alpha) == [11]

    checkout.edit("[alpha]", "[alpha + 1]")
    status, _, printed = publish()
    assert status == 0 and "DIFFERS" not in printed and "The new results are all in place" in printed
    assert list(read_result(checkout.root / "figures", "beyond_toy").alpha) == [12]

    checkout.edit("[alpha + 1]", "[alpha / 0]")
    assert checkout.afa("reproduce --profile paper")[0] == 1
    status, printed = checkout.afa("verify")
    assert status == 1 and "failed: ZeroDivisionError" in printed and "0 outputs agree" in printed


def test_an_archive_without_git_keeps_its_published_results(checkout):
    shutil.rmtree(checkout.root / ".git")
    before = {path: path.read_bytes() for path in [checkout.notebook, *checkout.root.glob("figures/*")]}
    status, printed = checkout.afa("reproduce --profile paper --verify")
    assert status == 0 and "1 outputs agree" in printed and "paper" in printed
    assert {path: path.read_bytes() for path in before} == before


def test_a_short_run_keeps_the_published_table_in_view_and_a_failure_is_remembered(checkout):
    def tables(profile):
        words = ["-m", "papermill", "notebooks/00_start_here.ipynb", "../done.ipynb", "--cwd", "notebooks"]
        checkout.python(*words, "-p", "profile", profile)
        outputs = nbformat.read(checkout.root.parent / "done.ipynb", 4).cells[-2].outputs
        return [output.data["text/plain"].split()[-1] for output in outputs if "text/html" in output.data]

    assert tables("quick") == ["2", "250"]
    assert tables("paper") == ["250"] and checkout.afa("verify")[0] == 0
    checkout.edit("[alpha]", "[alpha / 0]")
    assert tables("paper") == []
    status, printed = checkout.afa("verify")
    assert status == 1 and "failed: ZeroDivisionError" in printed and "0 outputs agree" in printed
