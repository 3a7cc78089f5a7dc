"""`afa classify` on new cases whose classes are known."""

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from afa_lib.beyond.own_table.scoring import score_in_words
from afa_lib.cli.commands import app

CLASSES = np.array(["no", "yes"])


def answered(labels):
    waits = ["scan" if label is None else None for label in labels]
    return pd.DataFrame({"label": labels, "spend": np.arange(len(labels)), "next_test": waits})


def test_the_score_agrees_with_a_hand_count():
    answers = answered(["no", "no", "no", "yes", "yes", None, "yes"])
    y = pd.Series(["No", "no", "yes", "yes", "yes", "yes", None], name="ill")
    text = " ".join(score_in_words(answers, y, CLASSES).split())
    assert "Not scored: 1 of the 6" in text and "Mean spend on a case: 2.00. The most: 4.00." in text
    assert "Error: 1 of 5, or 20.0% (95% interval 2.3% to 62.9%)" in text  # of Beta(1.5, 4.5)
    assert "no 2 0 100% 33.3% to 100.0% yes 1 2 67%" in text
    assert score_in_words(answers, y.where(y == "absent"), CLASSES) == ""


def test_a_new_class_is_an_error_and_classes_in_other_words_are_refused():
    with pytest.warns(UserWarning, match="'maybe'"):
        assert "1 of 2" in score_in_words(answered(["no", "no"]), pd.Series(["no", "maybe"]), CLASSES)
    with pytest.raises(ValueError, match="'ill' holds 'N', 'Y'"):
        score_in_words(answered(["no", "no"]), pd.Series(["N", "Y"], name="ill"), CLASSES)


@pytest.mark.parametrize("budget", [[], ["--budget", "1"]])
@pytest.mark.parametrize("classes", [("no", "yes"), (0, 1)])
def test_the_command_finds_the_class_column_and_stops_at_a_renamed_test(
    budget, classes, tmp_path, monkeypatch
):
    def afa(*words):
        return CliRunner().invoke(app, words)

    monkeypatch.chdir(tmp_path)
    table = pd.DataFrame({"fever": ["low", "high"] * 20, "ill": classes * 20})
    table.to_csv("old.csv", index=False)
    table[:4].assign(ill=[*classes, *classes[:1] * 2]).to_csv("new.csv", index=False)
    table[:4].rename(columns={"ill": "truth"}).to_csv("truth.csv", index=False)
    table[:4].rename(columns={"fever": "fever (C)"}).to_csv("renamed.csv", index=False)
    assert afa("train", "old.csv", "--target", "ill", "-o", "m.json", *budget).exit_code == 0
    assert "Error: 1 of 4" in afa("classify", "m.json", "new.csv", "-o", "answers.csv").stdout
    assert "Error: 0 of 4" in afa("classify", "m.json", "truth.csv", "--target", "truth").stderr
    refusal = afa("classify", "m.json", "renamed.csv").exception
    assert isinstance(refusal, ValueError) and "fever" in str(refusal)
