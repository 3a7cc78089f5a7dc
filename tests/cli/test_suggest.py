import os
import re
import sys

import numpy as np
import openpyxl
import pandas as pd
import pytest

from afa_lib import load_dataset
from afa_lib.cli import main

HEART = load_dataset("heart")
SMALL = "id,=1+1,größe,y\n=A1,,1,a\n007,u,,b\nc,v,!,a\nd,refused,2,b\ne,,,\n"


@pytest.fixture
def afa(tmp_path, monkeypatch, capsys):
    """Runs `afa suggest` in an empty folder, and returns its exit status, output and remarks."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "small.csv").write_text(SMALL, encoding="utf-8")

    def run(line):
        monkeypatch.setattr(sys, "argv", ["afa", "suggest", *line.split()])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def patients(tmp_path):
    table = HEART.X.mask(np.random.default_rng(0).random(HEART.X.shape) < 0.7).assign(disease=HEART.y)
    table.to_csv(tmp_path / "patients.csv", index=False)
    HEART.costs.to_csv(tmp_path / "prices.csv")
    return table.set_axis(table.index + 2)


@pytest.mark.parametrize("policy", ["", "--policy sampled_eu", "--policy random"])
def test_suggest_fill_and_suggest_again(afa, patients, policy):
    command = f"patients.csv --target disease --costs prices.csv --budget 20.5 -o next.csv {policy}"
    for _ in range(2):
        assert afa(command)[0] == 0
        picks = pd.read_csv("next.csv")
        assert list(picks) == ["row", "feature", "cost", "score", "tie_break"]
        assert 10 < picks.cost.sum() <= 20.5 and list(picks.cost) == list(HEART.costs[picks.feature])
        for row, feature in zip(picks.row, picks.feature, strict=True):
            assert pd.isna(patients.at[row, feature])
            patients.at[row, feature] = HEART.X.at[row - 2, feature]
        patients.to_csv("patients.csv", index=False)


def test_the_list_depends_on_the_seed_and_not_on_how_the_file_was_saved(afa, patients):
    patients.to_csv("german.csv", index=False, sep=";", decimal=",", na_rep="NA", encoding="utf-16")
    patients.to_excel("book.xlsx", index=False)
    lists = [afa(f"{file} --target disease")[1] for file in ("patients.csv", "german.csv", "book.xlsx")]
    assert len(set(lists)) == 1 and len(lists[0].splitlines()) == 11
    assert len({afa(f"patients.csv --target disease --model c45 --seed {seed}")[1] for seed in (0, 1)}) == 2


def test_a_budget_alone_lists_all_that_it_buys(afa, patients):
    assert "25 cells, costing 25 of" in afa("patients.csv --target disease --budget 25")[2]
    assert "3 cells, costing 3 of" in afa("patients.csv --target disease --budget 25 --count 3")[2]
    status, output, remarks = afa("patients.csv --target disease --budget 0.5")
    assert (status, output) == (0, "") and "cheapest cell costs 1" in remarks


def test_text_stays_text_and_impossible_cells_are_not_listed(afa):
    _, _, remarks = afa("small.csv --target y --unavailable refused -o next.xlsx")
    assert "1 row without a label" in remarks
    cells = [row[:2] for row in openpyxl.load_workbook("next.xlsx").active.iter_rows(min_row=2)]
    assert {(row.value, feature.value) for row, feature in cells} == {("=A1", "=1+1"), ("007", "größe")}
    assert {cell.data_type for pair in cells for cell in pair} == {"s"}
    afa("small.csv --target y --unavailable refused -o next.csv")
    picks = pd.read_csv("next.csv", dtype=str)
    assert set(zip(picks.row, picks.feature, strict=True)) == {("'=A1", "'=1+1"), ("007", "größe")}


def test_free_cells_and_a_blank_column_come_first(afa, patients):
    patients.assign(new=np.nan).iloc[:20].to_csv("patients.csv", index=False)
    pd.concat([HEART.costs.drop("age"), pd.Series({"age": 0, "new": 9})]).to_csv("prices.csv")
    free = patients.age.iloc[:20].isna().sum()
    afa(f"patients.csv --target disease --costs prices.csv --count {free + 1} -o next.xlsx")
    assert list(pd.read_excel("next.xlsx").feature) == ["age"] * free + ["new"]


def test_a_full_table_gives_an_empty_list(afa):
    HEART.X.assign(y=HEART.y).dropna().to_csv("full.csv", index=False)
    status, _, remarks = afa("full.csv --target y --budget 5 -o next.csv")
    assert status == 0 and "Nothing to suggest" in remarks and pd.read_csv("next.csv").empty


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("small.csv --target z", "no target column 'z'"),
        ("absent.csv --target y", "absent.csv: cannot be read"),
        ("small.csv --target y --costs prices.csv", "no price for 'größe'.*--ignore"),
        ("small.csv --target y --budget -1", "--budget must be at least 0"),
        ("small.csv --target y --budget nan", "--budget must be at least 0"),
        ("small.csv --target y --policy best", "unknown policy 'best'"),
        ("small.csv --target y -o ./small.csv", "never overwritten"),
        ("small.csv --target y -o link.csv", "never overwritten"),
        ("small.csv --target y --costs prices.csv -o prices.csv", "never overwritten"),
        ("small.csv --target y -o nowhere/next.csv", "no folder nowhere"),
        ("small.csv --target y -o next.pdf", r"cannot write \.pdf"),
    ],
)
def test_bad_input_ends_in_one_line_and_changes_nothing(afa, tmp_path, line, cause):
    os.link("small.csv", "link.csv")
    (tmp_path / "prices.csv").write_text("=1+1,2\n")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    message, output, remarks = afa(line)
    assert re.fullmatch(f"afa: error: .*{cause}.*", message) and output == remarks == ""
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("name", ["next.csv", "next.xlsx"])
def test_a_list_is_replaced_only_while_nobody_has_touched_it(afa, tmp_path, name):
    command, path = f"small.csv --target y -o {name}", tmp_path / name
    assert afa(command)[0] == afa(f"{command} --count 1")[0] == 0
    if name.endswith(".csv"):
        path.write_bytes(path.read_bytes().replace(b",1.0,", b",2.0,"))
    else:
        book = openpyxl.load_workbook(path)
        book.active["A2"].font = openpyxl.styles.Font(strike=True)
        book.save(path)
    worked_on = path.read_bytes()
    assert "--overwrite" in afa(command)[0] and path.read_bytes() == worked_on
    assert afa(f"{command} --overwrite")[0] == 0 and path.read_bytes() != worked_on


def test_it_shows_how_it_read_each_column_and_spells_options_as_flags(afa, tmp_path):
    assert re.search(r"größe +feature +number +2 +1 +1 to 2\n", afa("small.csv --target y")[2])
    (tmp_path / "small.csv").write_text(SMALL.replace("007", "c"), encoding="utf-8")
    assert "set --id-column to it" in afa("small.csv --target y")[0]
