"""`afa forecast`, `afa train` and `afa classify`, and what `afa suggest` says beside its list."""

import re
import shlex
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score

from afa_lib import BoundedActiveClassifier, PartialDataClassifier, load_classifier, load_dataset, read_table
from afa_lib.cli import main

HEART = load_dataset("heart")
TABLE = "t.csv --target y --costs p.csv"


@pytest.fixture
def afa(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    HEART.X.mask(np.random.default_rng(0).random(HEART.X.shape) < 0.8).assign(y=HEART.y).to_csv(
        "t.csv", index=False
    )
    HEART.costs.to_csv("p.csv")

    def run(line, status=0):
        monkeypatch.setattr(sys, "argv", ["afa", *shlex.split(line)])
        with pytest.raises(SystemExit) as ended:
            main()
        printed = capsys.readouterr()
        assert bool(ended.value.code) == status, printed.err
        return printed._replace(err=ended.value.code) if status else printed

    return run


def test_the_totals_and_the_list_by_case_add_up_to_the_list(afa):
    remarks = afa(f"suggest {TABLE} --budget 90 -o cells.csv").err
    afa(f"suggest {TABLE} --budget 90 --by-case -o cases.csv")
    cells, cases = pd.read_csv("cells.csv"), pd.read_csv("cases.csv")
    assert cases.set_index("row").cost.to_dict() == cells.groupby("row").cost.sum().to_dict()
    for test, own in cells.groupby("feature"):
        assert re.search(rf"{test} +{len(own)} +{own.cost.sum():g}\n", remarks)
    assert cells.cost.sum() == 90


@pytest.mark.parametrize("command", ["suggest", "forecast"])
def test_no_command_advises_against_buying(afa, command):
    pd.read_csv("t.csv").assign(answer=HEART.y).to_csv("t.csv", index=False)
    said = afa(f"{command} t.csv --target y --budget 500")
    assert said.out and "worth" not in said.out + said.err


def test_the_report_is_one_file_in_which_names_stay_text(afa):
    table = pd.read_csv("t.csv")
    table.rename(columns=lambda name: f"<script>{name}").to_csv("t.csv", index=False)
    sentence = afa("forecast t.csv --target '<script>y' --budget 500 -o r.html").out
    page = Path("r.html").read_text("utf-8")
    assert "80% interval" in sentence and sentence.strip() in page and "&lt;script&gt;y" in page
    assert "<script" not in page and re.findall(r'(?:src|href)="(.{5})', page) == ["data:"]


def test_train_reports_a_held_out_error_and_classify_finishes_every_case(afa):
    HEART.X.assign(y=HEART.y).to_csv("t.csv", index=False)
    printed = afa(f"train {TABLE} --budget 7 -o c.json").out
    error = float(re.search(r"([\d.]+)% \(95% interval \d+% to \d+%", printed)[1]) / 100
    by_sklearn = cross_val_score(BoundedActiveClassifier(7, costs=HEART.costs), HEART.X, HEART.y)
    assert error == pytest.approx(1 - by_sklearn.mean(), abs=0.05)

    truth = HEART.X.head(20)
    sheet = pd.DataFrame("", truth.index, truth.columns, dtype=object).rename_axis("id")
    for _ in range(8):
        sheet.to_csv("new.csv")
        afa("classify c.json new.csv -o answers.csv")
        answers = pd.read_csv("answers.csv", index_col="row")
        for row, test in answers.next_test.dropna().items():
            sheet.at[row, test] = truth.at[row, test]
    model = BoundedActiveClassifier.load("c.json")
    assert answers.label.tolist() == model.predict(truth).tolist()
    assert answers.spend.tolist() == model.spend(truth).tolist() and answers.spend.max() <= 7


def test_no_file_of_the_users_is_replaced(afa):
    Path("c.png").write_bytes(b"a photograph")
    assert "c.png" in afa(f"train {TABLE} --budget 3 -o c.json", status=1).err
    assert "never overwritten" in afa(f"forecast {TABLE} --budget 3 -o t.csv", status=1).err
    assert Path("c.png").read_bytes() == b"a photograph" and not Path("c.json").exists()
    assert "p.csv" in afa("classify p.csv t.csv", status=1).err


def test_without_a_budget_train_builds_the_model_that_suggest_bought_for(afa):
    printed = afa(f"train {TABLE} -o m.json").out
    assert "interval" in printed and len(printed.splitlines()) < 30 and not Path("m.png").exists()
    HEART.X.head(20).to_csv("new.csv", index=False)
    afa("classify m.json new.csv -o answers.csv")
    data = read_table("t.csv", "y")
    expected = (
        PartialDataClassifier()
        .fit(data.X, data.y)
        .predict(read_table("new.csv", like=load_classifier("m.json")).X)
    )
    assert pd.read_csv("answers.csv").label.tolist() == expected.tolist()


def test_with_a_case_budget_no_money_goes_to_a_test_that_no_case_could_afford(afa):
    afa(f"suggest {TABLE} --budget 300 --case-budget 3 -o cells.csv")
    cells = pd.read_csv("cells.csv")
    assert len(cells) and cells.cost.max() <= 3 < HEART.costs.max()
    assert "within the case budget" in afa(f"suggest {TABLE} --case-budget 0.5").err
    assert "within the case budget" in afa(f"forecast {TABLE} --budget 9 --case-budget 0.5").out


@pytest.mark.parametrize("budget", ["", "--budget 3"])
def test_penalties_reach_the_classifier_the_right_way_round(afa, budget):
    Path("mistakes.csv").write_text("truth,answer,penalty\npresent,absent,1000\n")
    afa(f"train {TABLE} {budget} --penalties mistakes.csv -o m.json")
    assert (load_classifier("m.json").predict(HEART.X.head(50)) == "present").mean() > 0.9


def test_a_forecast_with_penalties_is_in_penalties(afa):
    Path("mistakes.csv").write_text("truth,answer,penalty\npresent,absent,3\n")
    sentence = afa(f"forecast {TABLE} --budget 50 --penalties mistakes.csv -o r.html").out
    assert "mean penalty" in sentence and "points" not in Path("r.html").read_text("utf-8")


def test_a_shared_fee_is_paid_once_for_a_row_and_once_for_a_case(afa):
    pd.read_csv("t.csv")[["oldpeak", "thalach", "y"]].to_csv("t.csv", index=False)
    Path("p.csv").write_text("test,cost,shares\noldpeak,1,visit\nthalach,1,visit\nvisit,10,\n")
    afa(f"suggest {TABLE} --budget 120 --by-case -o cases.csv")
    cases = pd.read_csv("cases.csv")
    assert cases.cost.tolist() == (11 + cases.tests.str.count(";")).tolist() and cases.cost.max() == 12
    afa(f"train {TABLE} --budget 12 -o m.json")
    assert load_classifier("m.json").decide({"oldpeak": 1.0, "thalach": 150}).spend == 12
