"""A run against the published results, and a new curve beside them."""

import gzip
import sys

import pytest

from afa_lib import RSFL, beside_published, load_dataset, paired_test, published
from afa_lib.cli import main
from afa_lib.experiments.budgeted import compare_kapoor
from afa_lib.kapoor import losses
from afa_lib.resources import PUBLISHED
from afa_lib.runner import manifest
from afa_lib.runner.verifying import check_output

FOLDS, TABLE = "kapoor_figure1_folds", "kapoor_figure1"


@pytest.fixture
def run(tmp_path):
    def save(name, frame, **changes):
        usual = {"notebook": "kapoor/4a_figure1", "profile": "quick", "seed": 0, "tweaked": {}, "timings": []}
        content = manifest.as_csv(frame.reset_index(drop=True))
        files = {f"{name}.csv.gz": gzip.compress(content)} if name == FOLDS else {f"{name}.csv": content}
        manifest.record(tmp_path / "figures", name, files, usual | changes)
        return check_output(name, tmp_path / "figures")

    return save


@pytest.fixture
def verify(tmp_path, monkeypatch, capsys):
    def verify():
        monkeypatch.setattr(sys, "argv", ["afa", "verify", str(tmp_path)])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, capsys.readouterr().out

    return verify


def test_a_shorter_run_is_checked_on_the_folds_that_it_shares(run, verify):
    folds = published(TABLE).query("repeat < 2")
    assert run(FOLDS, folds.sample(frac=1, random_state=0))[1:] == (len(folds), 0)
    run(TABLE, manifest.read_result(PUBLISHED, TABLE))
    status, printed = verify()
    assert status == 0 and f"1 outputs agree, on {len(folds):,} values; 0 differ; 1 could not" in printed


def test_one_changed_value_fails_with_the_largest_difference_and_what_else_differs(run, verify):
    folds = published(TABLE).query("repeat == 0").reset_index(drop=True)
    folds.loc[[3, 7], "value"] += [1e-6, 0.25]
    other = manifest.provenance()["environment"] | {"processor": "an abacus"}
    assert run(FOLDS, folds, environment=other).different == 2
    status, printed = verify()
    assert status == 1 and f"spend {folds.spend[7]}" in printed and "processor: an abacus here" in printed


def test_a_changed_equation_fails(run, verify, monkeypatch):
    def first_fold():
        return compare_kapoor(load_dataset("glass2"), ["biased_robin"], first_folds=1)

    assert run(FOLDS, first_fold())[1:] == (12, 0) and verify()[0] == 0
    equation_9 = losses.conditional_entropy
    monkeypatch.setattr(losses, "conditional_entropy", lambda *arguments: -equation_9(*arguments))
    assert run(FOLDS, first_fold()).different and verify()[0] == 1


@pytest.mark.parametrize("change", [{"seed": 1}, {"tweaked": {"repeats": 2}}, {"notebook": "mine"}])
def test_what_cannot_be_compared_never_counts_as_agreeing(run, verify, change):
    run(FOLDS, published(TABLE).query("repeat == 0"), **change)
    status, printed = verify()
    assert status == 1 and "Not compared" in printed and "0 outputs agree" in printed


def test_a_whole_table_is_compared_cell_by_cell_without_its_timings(run):
    table = manifest.read_result(PUBLISHED, TABLE)
    assert run(TABLE, table, profile="paper")[1:] == (table.size, 0)
    assert run(TABLE, table.assign(sem=9), complete=True, timings=["sem"])[1:] == (table.size - len(table), 0)
    assert run(TABLE, table.replace({"sfl": "other"}), profile="paper").different
    assert run(TABLE, table[1:], profile="paper").different


@pytest.mark.parametrize(
    ("name", "policy", "dataset"),
    [
        ("melville_figure1", "random", "lymph"),
        ("kapoor_figure1", "round_robin", "glass2"),
        ("kapoor_figure2", "rsfl", "vote"),
        ("kapoor_figure3", "sfl", "heart"),
    ],
)
def test_a_policy_beside_itself_differs_by_exactly_nothing(name, policy, dataset):
    results = beside_published(name, [policy], repeats=1, datasets=dataset, jobs=1)
    assert results.groupby("policy").size().nunique() == 1 and set(results.repeat) == {0}
    assert paired_test(results, f"{policy} (yours)", policy, each_spend=True).difference.eq(0).all()


def test_a_configured_policy_runs_as_it_was_given():
    policies = {ties: RSFL(depth=25, k=6, ties=ties) for ties in ("first", "random")}
    results = beside_published("kapoor_figure1", policies, repeats=1, datasets="glass2", jobs=1)
    assert [paired_test(results, ties, "rsfl").difference[0] == 0 for ties in policies] == [True, False]


def test_a_wrong_name_lists_the_right_ones():
    with pytest.raises(ValueError, match="there are .*kapoor_figure1"):
        published("figure1")
    with pytest.raises(ValueError, match="are glass2, breast"):
        beside_published("kapoor_figure1", ["sfl"], datasets=["iris"])
