"""A student's report and the marker's reference must agree."""

import re
import subprocess
import sys

import nbformat
import pandas as pd
import papermill
import pytest

from afa_lib import leads, paired_test
from afa_lib.cli.reference import _leads
from afa_lib.resources import PUBLISHED
from afa_lib.runner.working_copy import ASSIGNMENT, copy_notebooks


def reference(folder, words):
    command = [sys.executable, "-m", "afa_lib.cli", "reference", *words.split()]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_the_template_runs_and_finds_what_the_reference_gives(tmp_path):
    copy_notebooks(tmp_path / "student")
    own = tmp_path / "student" / "assignment"
    values = {"seed": 1017, "size": "-p profile smoke -p datasets glass2"}
    papermill.execute_notebook(own / "report.ipynb", own / "done.ipynb", values, cwd=own, progress_bar=False)

    done = reference(
        tmp_path, f"kapoor/4a_figure1 --seed 1017 --vary row_share 0.5 {values['size']} --out marker"
    )
    assert done.returncode == 0, done.stderr
    table = pd.read_csv(tmp_path / "marker" / "reference.csv")
    found = table.query("policy == 'rsfl'").set_index("run").lead
    assert found["replication"] != found["variation"]
    for run, lead in found.items():
        folds = pd.read_csv(own / run / "4a_figure1" / "figures" / "kapoor_figure1_folds.csv.gz")
        assert lead == pytest.approx(-100 * paired_test(folds, "rsfl", "round_robin").difference[0], rel=1e-4)
        assert f"{lead:+.2f}" in done.stdout


@pytest.mark.parametrize(
    "name",
    [
        "melville_figure1",
        "melville_alpha",
        "melville_metrics",
        "melville_costs",
        "kapoor_figure2",
        "kapoor_figure3",
    ],
)
def test_the_template_reads_every_claims_folds_as_the_reference_does(name, tmp_path):
    template = {}
    exec(nbformat.read(ASSIGNMENT / "report.ipynb", 4).cells[2].source, template)
    saved = pd.read_csv(PUBLISHED / f"{name}_folds.csv.gz").query("repeat == 0 and fold < 2")
    saved.to_csv(tmp_path / "folds.csv", index=False)
    folds = template["read_folds"](tmp_path / "folds.csv")
    columns = ["dataset", "policy", "baseline", "lead", "low"]
    pd.testing.assert_frame_equal(leads(folds, folds.policy.iloc[0])[columns], next(_leads(saved))[columns])


@pytest.mark.parametrize(
    ("words", "cause"),
    [("kapoor/2a_model", "compares no policies"), ("kapoor/4a_figure1 --vary rows 1", "rows")],
)
def test_the_reference_refuses_before_it_runs_anything(tmp_path, words, cause):
    done = reference(tmp_path, f"{words} --seed 1 --out marker")
    assert done.returncode and cause in done.stderr and not (tmp_path / "marker").exists()


def test_the_handouts_example_tries_a_choice_both_ways():
    example = re.search(
        r"```python\n(.*)\n(.*?)\n```", (ASSIGNMENT / "handout.md").read_text("utf-8"), re.DOTALL
    )
    names = {}
    exec(example[1].replace("repeats=5", "repeats=2"), names)
    table = eval(example[2], names)
    assert table.discretise.tolist() == ["whole", "bought"] and table.difference.nunique() == 2


def test_the_reference_compares_one_policys_settings_with_the_first():
    folds = pd.DataFrame(
        {"alpha": alpha, "fold": fold, "value": 0.5 + alpha * fold / 100}
        for alpha in (1, 3)
        for fold in (1, 2)
    ).assign(dataset="toy", policy="sampled_eu", repeat=0, spend=1, metric="accuracy")
    [row] = next(_leads(folds)).itertuples()
    assert (row.policy, row.baseline, row.lead) == ("alpha = 3", "alpha = 1", pytest.approx(3))


def test_a_copy_with_solutions_is_not_passed_off_as_one_without(tmp_path):
    copy_notebooks(tmp_path)
    before = sorted(tmp_path.rglob("*"))
    with pytest.raises(ValueError, match="already has solutions"):
        copy_notebooks(tmp_path, solutions=False)
    assert sorted(tmp_path.rglob("*")) == before
