"""Eq. 1 against the scores of Prem Melville's own program (2005), at unit costs.

They were recorded from wekaUT/weka/classifiers/meta/Blue.java in github.com/pipifuyj/wekax, a third party's
copy, compiled against Weka 3.6.14 with J48 and Laplace smoothing, and made to print each score. Each table is
some rows of a bundled set, blanked at random. A cell is [row, column, score by accuracy, score by "entropy"].
"""

import json
from pathlib import Path

import numpy as np
import pytest

from afa_lib import expected_utilities, load_dataset
from afa_lib.melville.metrics import METRICS

TABLES = json.loads(Path(__file__).with_name("program_scores.json").read_text())


def assert_his_scores(table, cells, metric, plain=False):
    data = load_dataset(table["dataset"])
    X, y = (part.iloc[table["rows"]].reset_index(drop=True) for part in (data.X, data.y))
    X = X.where(np.array([[mark == "1" for mark in row] for row in table["known"]]))
    named = [(row, X.columns[column]) for row, column, *_ in cells]
    his = [cell[2 if metric == "accuracy" else 3] for cell in cells]
    ours = expected_utilities(X, y, named, metric=METRICS[metric] if plain else metric)
    np.testing.assert_allclose(ours, his, atol=1e-9, rtol=0)


@pytest.mark.parametrize("metric", ["accuracy", "log"])
@pytest.mark.parametrize("table", TABLES, ids=lambda table: f"{table['dataset']}-{len(table['rows'])}")
def test_the_refit_gives_his_scores(table, metric):
    assert_his_scores(table, table["cells"], metric)


@pytest.mark.parametrize("metric", ["accuracy", "log"])
def test_so_does_the_plain_loop(metric):
    table = max(TABLES, key=lambda table: sum(abs(cell[2]) > 1e-9 for cell in table["cells"]))
    cells = [cell for cell in table["cells"] if abs(cell[2]) > 1e-9]
    assert_his_scores(table, cells, metric, plain=True)
