import sys

import pandas as pd
import pytest

from afa_lib.cli import main


@pytest.fixture
def afa(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my.py").write_text("SIGN = -1\n\ndef first_rows(state):\n    return SIGN * state.rows\n")
    (tmp_path / "broken.py").write_text("1 / 0\n")

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["afa", "benchmark", "--profile", "smoke", "--out", "out", *words])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code

    return run


def test_a_researchers_policy_stands_beside_the_rest(afa, tmp_path, capsys):
    assert afa("--policy", "my.py:first_rows", "--jobs", "1") == 0
    out = tmp_path / "out"
    table, folds = (pd.read_csv(out / f"benchmark_dev{ending}") for ending in (".csv", "_folds.csv"))
    assert set(table.policy) == {"recommended", "random", "first_rows"}
    mine = table.set_index("policy").loc["first_rows"]
    rows = folds.query("policy == 'first_rows' and metric == 'accuracy' and setting != 'not_at_random'")
    assert mine.accuracy == pytest.approx(100 * rows.groupby("learner").value.mean().max())
    assert "first_rows" in capsys.readouterr().out
    latex = (out / "benchmark_dev.tex").read_text()
    assert r"first\_rows &" in latex and r"log\_loss &" in latex
    assert mine.accuracy < table.accuracy[0], "so its row must say that it lost its one set"
    behind = f"{table.accuracy[0] - mine.accuracy:.1f}"
    assert f"& $-${behind} points & 0 & 0 & 1 &" in next(row for row in latex.splitlines() if "first" in row)
    assert "lead & wins & ties & losses" in latex and latex.isascii()
    assert (out / "benchmark_dev.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    "words, message",
    [
        (["--policy", "my.py"], "FILE.py:FUNCTION"),
        (["--policy", "my.py:other"], "defines no function 'other'"),
        (["--policy", "broken.py:f"], "ZeroDivisionError"),
        (["--policy", "absent.py:f"], "absent.py could not be run"),
        (["--split", "train"], "dev, test"),
    ],
)
def test_bad_input_is_named_before_anything_is_written(afa, tmp_path, words, message):
    assert message in afa(*words) and not (tmp_path / "out").exists()
