"""The one-cell refit must equal a refit from scratch."""

import numpy as np
import pytest

from afa_lib import load_dataset
from afa_lib.c45.tree import CodedTable, fit_tree, refit_changes
from afa_lib.experiments.acquisition import schedule_for, source_table, starting_table
from afa_lib.experiments.folds import stratified_folds
from afa_lib.melville.metrics import METRICS


def random_table(rng):
    """Nominal and numeric columns that say something about the class, with twins and unlabelled rows."""
    rows, classes = rng.integers(8, 200), rng.integers(2, 5)
    sizes = rng.choice([0, 1, 2, 2, 3, 5, 30] if rng.random() < 0.5 else [2, 3, 4], rng.integers(1, 8))
    if rng.random() < 0.1:
        sizes = np.append(np.ones(62, dtype=int), sizes)  # past the 63 bits that record a subtree's tests
    codes = np.column_stack(
        [rng.integers(s, size=rows) if s else rng.normal(size=rows).round(1) for s in sizes]
    )
    labels = np.floor(codes[:, -3:] @ rng.random(len(sizes[-3:])) + rng.random(rows)).astype(int) % classes
    labels[1:][rng.random(rows - 1) < 0.05] = -1
    return CodedTable(
        np.where(rng.random(codes.shape) < rng.uniform(0.1, 0.95), codes, np.nan), labels, sizes, classes
    )


def assert_exact(table, rng, count, metric="accuracy", laplace=True):
    codes, labels, sizes, _ = table
    open_cells = np.isnan(codes) & (labels >= 0)[:, None] & ~np.isnan(codes).all(axis=0) & (sizes != 1)
    rows, features = rng.permutation(np.argwhere(open_cells))[:count].reshape(-1, 2).T
    values = np.array([rng.choice(codes[~np.isnan(codes[:, j]), j]) for j in features])

    def score(training):
        tree = fit_tree(table._replace(codes=training), laplace=laplace)
        if metric == "accuracy":
            return np.mean((tree.predict(codes) == labels)[labels >= 0])
        return METRICS[metric](labels[labels >= 0], tree.predict_proba(codes[labels >= 0]))

    before, plain = score(codes), []
    for row, feature, value in zip(rows, features, values, strict=True):
        filled = codes.copy()
        filled[row, feature] = value
        plain.append(score(filled) - before)
    fast = refit_changes(table, rows, features, values, metric=metric, laplace=laplace)
    np.testing.assert_allclose(fast, plain, atol=1e-10, rtol=0)
    return np.count_nonzero(np.abs(plain) > 1e-10)


@pytest.mark.parametrize("metric", METRICS)
def test_random_tables(metric):
    rngs = [np.random.default_rng([seed, len(metric), ord(metric[0])]) for seed in range(80)]
    moved = sum(assert_exact(random_table(rng), rng, 30, metric, laplace=rng.random() < 0.8) for rng in rngs)
    assert moved > 50


@pytest.mark.parametrize("name", ["vote", "lymph", "audiology", "car"])
@pytest.mark.parametrize("stage", [0, 1])
def test_the_four_sets_at_their_first_and_last_size(name, stage):
    data = load_dataset(name)
    source, plan = source_table(data), schedule_for(data)
    rng, moved = np.random.default_rng(stage), 0
    for fold in stratified_folds(source.labels, repeats=1, folds=10, seed=3):
        table = starting_table(source, fold, plan.initial + stage * plan.batch_size * plan.steps).coded
        # The log metric moves with any change to the tree, so it hides no difference.
        moved += assert_exact(table, rng, 20, "log") + assert_exact(table, rng, 10)
    assert moved > 0


def test_a_tree_deeper_than_the_first_workspace():
    codes = np.arange(4000.0)[:, None]
    table = CodedTable(codes, np.arange(4000) // 40 % 2, np.array([0]), 2)
    assert (fit_tree(table).predict_proba(codes).argmax(axis=1) == table.labels).all()


def test_a_known_cell_is_refused():
    table = CodedTable(np.zeros((4, 1)), np.array([0, 1, 0, 1]), np.array([2]), 2)
    with pytest.raises(ValueError, match="unknown cell"):
        refit_changes(table, np.array([0]), np.array([0]), np.array([1.0]))
