"""What buying would do for naive Bayes, in worlds drawn from what the known cells leave possible."""

import numpy as np

from afa_lib.beyond.shrunk_bayes import LEAST_VARIANCE, Distributions, ShrunkBayes

WORLD_CELLS = 1_500_000  # of all the worlds' training tables, whose number is kept from 4 to 12
TEST_CELLS = 20_000  # of each world's new cases, whose number is kept from 300 to 1,000


def possible_world(bayes: ShrunkBayes, rng: np.random.Generator) -> Distributions:
    """One draw from the posterior: first each feature's strength, then each class's distribution."""
    coding, classes = bayes.coding, len(bayes.class_prior)
    drawn = (bayes.strength_posterior.cumsum(axis=0)[:-1] < rng.random(len(bayes.varies))).sum(axis=0)
    strengths = bayes.strengths[drawn, np.arange(len(drawn))]
    counts, n, sums, _ = coding.split(np.eye(classes)[bayes.labels].T @ bayes.statistics)
    weights = rng.gamma(counts + strengths[coding.nominal][coding.owners] * bayes.pooled) + 1e-12
    variances, evidence = (
        np.maximum(bayes.by_class.variances / (1 + 1 / (n + 2)), LEAST_VARIANCE),
        n + strengths[coding.numeric],
    )
    means = rng.normal(sums / evidence, np.sqrt(variances / evidence))
    return Distributions(weights / coding.by_column(weights)[:, coding.owners], means, variances)


def rehearsed_errors(bayes: ShrunkBayes, known: list[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    """The error on new whole rows, as worlds × ``known``: masks of the training cells known by then."""
    is_nominal, classes = bayes.coding.is_nominal, len(bayes.class_prior)
    errors = np.empty((np.clip(WORLD_CELLS // bayes.cells.size, 4, 12), len(known)))
    for row in errors:
        world = possible_world(bayes, rng)
        truth = rng.choice(
            classes, int(np.clip(TEST_CELLS / len(is_nominal), 300, 1000)), p=bayes.class_prior
        )
        table = np.where(np.isnan(bayes.cells), world.draw(bayes.labels, bayes.coding, rng), bayes.cells)
        new = world.draw(truth, bayes.coding, rng)
        for k, mask in enumerate(known):
            model = ShrunkBayes(np.where(mask, table, np.nan), bayes.labels, is_nominal, classes)
            row[k] = np.mean(model.log_joint(new).argmax(axis=1) != truth)
    return errors


def held_out_error(bayes: ShrunkBayes, rng: np.random.Generator, folds: int = 4) -> float:
    """The cross-validated error on the table's own rows, blanks and all. Whole rows would do no worse."""
    is_nominal, classes = bayes.coding.is_nominal, len(bayes.class_prior)
    order, wrong = np.lexsort((rng.random(len(bayes.labels)), bayes.labels)), 0
    for test in (order[fold::folds] for fold in range(min(folds, len(order)))):
        model = ShrunkBayes(
            np.delete(bayes.cells, test, axis=0), np.delete(bayes.labels, test), is_nominal, classes
        )
        wrong += int(np.sum(model.log_joint(bayes.cells[test]).argmax(axis=1) != bayes.labels[test]))
    return wrong / len(order)
