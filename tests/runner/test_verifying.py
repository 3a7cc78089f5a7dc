"""A run against the published results, and a new curve beside them."""

import gzip
import json
import shutil
import sys

import pytest

from afa_lib import RSFL, beside_published, load_dataset, paired_test, published
from afa_lib.cli import main
from afa_lib.experiments.budgeted import compare_kapoor
from afa_lib.kapoor import losses
from afa_lib.resources import PUBLISHED
from afa_lib.runner import manifest, places, verifying
from afa_lib.runner.verifying import check_output

FOLDS, TABLE = "kapoor_figure1_folds", "kapoor_figure1"


def folds_of(name=TABLE):
    return manifest.read_result(PUBLISHED, f"{name}_folds")


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Saves and checks an output, as made by the code that made the published one."""
    theirs = tmp_path / "published"
    shutil.copytree(PUBLISHED, theirs, ignore=lambda _, files: [f for f in files if not f.startswith(TABLE)])
    entries = {name: manifest.read_manifest(PUBLISHED)[name] | {"code": "same"} for name in (FOLDS, TABLE)}
    (theirs / manifest.MANIFEST).write_text(json.dumps({"outputs": entries}))
    monkeypatch.setattr(verifying, "PUBLISHED", theirs)

    def save(name, frame, **changes):
        usual = {"notebook": "kapoor/4a_figure1", "profile": "quick", "seed": 0, "tweaked": {}, "timings": []}
        usual["code"] = "same"
        content = manifest.as_csv(frame.reset_index(drop=True))
        files = {f"{name}.csv.gz": gzip.compress(content)} if name == FOLDS else {f"{name}.csv": content}
        manifest.record(tmp_path / "figures", name, files, usual | changes)
        return check_output(name, tmp_path / "figures", theirs)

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
    folds = folds_of().query("repeat < 2")
    assert run(FOLDS, folds.sample(frac=1, random_state=0)).values == len(folds)
    run(TABLE, manifest.read_result(PUBLISHED, TABLE))
    status, printed = verify()
    assert status == 0 and f"1 outputs agree, on {len(folds):,} values; 0 differ; 1 could not" in printed


def test_one_changed_value_fails_with_the_largest_difference_and_what_else_differs(run, verify):
    folds = folds_of().query("repeat == 0").reset_index(drop=True)
    folds.loc[[3, 7], "value"] += [1e-6, 0.25]
    other = manifest.provenance()["environment"] | {"processor": "an abacus"}
    assert run(FOLDS, folds, environment=other).sentence.startswith(f"DIFFERS: 2 of {len(folds)}")
    status, printed = verify()
    assert status == 1 and f"spend {folds.spend[7]}" in printed and "processor: an abacus here" in printed


@pytest.mark.filterwarnings("ignore:.*not as released")
def test_a_changed_equation_fails(run, verify, monkeypatch):
    def first_fold():
        return compare_kapoor(load_dataset("glass2"), ["biased_robin"], first_folds=1)

    assert run(FOLDS, first_fold()).values == 12 and verify()[0] == 0
    equation_9 = losses.conditional_entropy
    monkeypatch.setattr(losses, "conditional_entropy", lambda *arguments: -equation_9(*arguments))
    assert run(FOLDS, first_fold()).outcome == "differs" and verify()[0] == 1


@pytest.mark.parametrize("change", [{"seed": 1}, {"tweaked": {"repeats": 2}}, {"notebook": "mine"}])
def test_what_cannot_be_compared_never_counts_as_agreeing(run, verify, change):
    run(FOLDS, folds_of().query("repeat == 0"), **change)
    status, printed = verify()
    assert status == 1 and "Not compared" in printed and "0 outputs agree" in printed


def test_only_the_code_that_made_the_published_output_can_differ_from_it(run, verify):
    run(TABLE, manifest.read_result(PUBLISHED, TABLE), profile="paper")
    check = run(FOLDS, folds_of().query("repeat == 0").assign(value=0.5), code="a student's")
    status, printed = verify()
    assert (check.outcome, status) == ("changed", 0) and "DIFFERS" not in printed
    assert "1 outputs agree" in printed and "1 have other results" in printed


def test_the_policies_and_sets_that_a_run_lacks_are_named_and_are_no_difference(run, tmp_path, capsys):
    kept = "policy not in ['greedy', 'sfl'] and dataset == 'breast'"
    table = run(TABLE, manifest.read_result(PUBLISHED, TABLE).query(kept), profile="paper")
    for check in (table, run(FOLDS, folds_of().query(kept))):
        assert check.outcome == "agrees" and str(check).endswith("This run lacks greedy, sfl, glass2.")
    verifying.verify_run(tmp_path, just_made=[FOLDS, TABLE])
    _, named, summary = capsys.readouterr().out.splitlines()  # of the two, only the paper profile's
    assert "lacks greedy" in named and summary.startswith("2 outputs agree")


def test_an_output_that_a_notebook_left_out_is_named_and_is_no_difference(run, verify):
    run(FOLDS, folds_of().query("repeat == 0"))
    status, printed = verify()
    assert status == 0 and f"not made here: {TABLE}\n" in printed


def test_a_run_agrees_only_if_every_value_has_a_twin(run, verify):
    folds = folds_of().query("repeat == 0")
    check = run(FOLDS, folds.assign(spend=folds.spend.where(folds.spend == folds.spend.min(), 0.5)))
    assert "660 of its 720 values have no published twin" in check.sentence and verify()[0] == 1
    assert run(FOLDS, folds.assign(policy="mine")).outcome == "not compared"


def test_published_rows_are_never_compared_with_themselves(run, verify, tmp_path):
    folds = folds_of().query("repeat == 0")
    others = sorted(set(folds.policy) - {"sfl"})
    check = run(FOLDS, folds, borrowed=others)
    assert (check.values, check.lacking) == (sum(folds.policy == "sfl"), "")
    assert run(FOLDS, folds, borrowed=[*others, "sfl"]).outcome == "not compared"
    shutil.copytree(tmp_path / "published", tmp_path / "figures", dirs_exist_ok=True)
    status, printed = verify()
    assert status == 1 and printed.count("was not made again") == 2


def test_what_is_left_from_before_a_failed_run_does_not_agree(run, verify, tmp_path):
    run(FOLDS, folds_of().query("repeat == 0"))
    places.write_note(tmp_path, "kapoor/my_copy", "failed", "NameError")
    assert verify()[0] == 0
    places.write_note(tmp_path, "kapoor/4a_figure1", "failed", "NameError")
    status, printed = verify()
    assert status == 1 and "failed: NameError" in printed and "0 outputs agree" in printed


def test_a_whole_table_is_compared_cell_by_cell_without_its_timings(run):
    table = manifest.read_result(PUBLISHED, TABLE)
    assert run(TABLE, table, profile="paper").values == table.size
    assert run(TABLE, table.assign(sem=9), complete=True, timings=["sem"]).values == table.size - len(table)
    assert run(TABLE, table.replace({"sfl": "other"}), profile="paper").outcome == "differs"
    assert run(TABLE, table[1:], profile="paper").outcome == "differs"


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
