"""The value of a cell to a learner that skips blanks, and the policy named "recommended".

notebooks/beyond/6_recommended_cells derives the score and checks it against this file.
"""

from dataclasses import dataclass

import numpy as np

from afa_lib.beyond.methods.shrunk_bayes import STRENGTHS, ShrunkBayes
from afa_lib.beyond.methods.tree_sketch import TreeSketch
from afa_lib.datasets.prices import feature_prices, fits, shared_fees
from afa_lib.kapoor import BoundedActiveClassifier
from afa_lib.kapoor.losses import checked_loss_matrix
from afa_lib.melville.state import CellState

NUMERIC_PARAMETERS = 1.5  # a mean, and a variance that is partly shared with the other classes
# For a bounded classifier; chosen on the benchmark's dev sets.
WORLDS = 40
BRANCHING = 2  # a tree's branches ask for different tests, so it uses this many budgets' worth in all
UNLIKELY = 0.02  # the weight of a test that no world chose


def bayes_of(state: CellState, strength: float | None = None) -> ShrunkBayes:
    """The naive Bayes model of the labelled rows, as far as they are known."""
    table, labelled = state.table, state.table.labels >= 0
    return ShrunkBayes(
        table.codes[labelled], table.labels[labelled], table.schema.sizes > 0, len(table.classes), strength
    )


def known_by_then(state: CellState, preference: np.ndarray | None = None) -> np.ndarray:
    """For each candidate, the values of its feature and class that will be known when its turn comes.

    Candidates of one feature and class queue up: cheapest first, then by their row's ``preference``, then in
    one random order of the rows. Counting the queue keeps a batch from buying the same news many times.
    """
    table, classes = state.table, len(state.table.classes)
    order = state.rng.permutation(len(table.labels))
    if preference is not None:
        order = order[np.argsort(-preference[order], kind="stable")]
    pairs = state.features * classes + table.labels[state.rows]
    queue = np.lexsort((pairs * len(order) + np.argsort(order)[state.rows], state.prices, pairs))
    places = np.empty(len(pairs))
    places[queue] = np.arange(len(pairs)) - np.searchsorted(pairs[queue], pairs[queue])
    known = ~np.isnan(table.codes).T @ (table.labels[:, None] == np.arange(classes)).astype(float)
    return known.ravel()[pairs] + places


def free_parameters(bayes: ShrunkBayes) -> np.ndarray:
    """What there is to learn about each feature in a class: one less than its values, but rare ones less."""
    coding, n = bayes.coding, bayes.known.sum(axis=0)
    expected = 10 * (n - coding.commonest + 2) / (n + 2)  # of ten numbers, those unlike the commonest
    parameters = NUMERIC_PARAMETERS * 1.1 * expected / (1 + expected)
    expected = 5 * bayes.pooled * np.maximum(coding.distinct[coding.nominal], 2)[coding.owners]
    parameters[coding.nominal] = coding.by_column((1 - bayes.pooled) * expected / (1 + expected))
    return parameters


def likely_tests(
    information: np.ndarray, prices: np.ndarray, groups: np.ndarray, fees: np.ndarray, budget: float
) -> np.ndarray:
    """True for the tests that a case's budget would go on: those that tell most for their price."""
    chosen, due, room = prices == 0, prices, BRANCHING * budget
    while room > 0 and (open_tests := fits(prices, budget) & ~chosen).any():
        best = np.where(open_tests, information / np.maximum(due, 1e-12 * prices.max()), -1).argmax()
        chosen[best], room = True, room - due[best]
        due = np.where(groups == groups[best], prices - fees, due)
    return chosen


def chance_of_use(bayes: ShrunkBayes, state: CellState) -> np.ndarray:
    """For each feature, the share of possible worlds in which a bounded learner would test it (Thompson)."""
    model, features = state.learner.classifier, state.table.schema.columns
    prices = feature_prices(model.costs, features)
    tariff = prices, *shared_fees(model.shared_costs, features, prices), model.budget
    worlds = (bayes.possible_world(state.rng) for _ in range(WORLDS))
    chances = np.mean([likely_tests(bayes.information(world), *tariff) for world in worlds], axis=0)
    return (chances + UNLIKELY) * fits(prices, model.budget)


def value_of_information(state: CellState, sharing: np.ndarray | None = None) -> np.ndarray:
    """Scores a cell by the variance that it should remove from the log odds, per unit of price.

    For feature j in a row of class c, with n values of that pair known, the score is::

        √(π_c (1 − π_c) stake_c) × parameters_j × E[(1 + 1/a) / (n + s + 1)²] / price

    The unit is squared nats per unit of price, weighted by the class's share π_c and, if the learner has a
    loss matrix, by what missing the class costs. The expectation is over the strength s of the feature's
    prior, which is a values for a number or a binary feature. Fuller rows go first, so that cells get known
    together; but before them go the rows with most blanks among the features ``sharing`` a fee, which they
    spread furthest. For a bounded classifier the score is multiplied by the feature's :func:`chance_of_use`.
    """
    bayes = bayes_of(state)
    information = bayes.information()
    weights, blank = information + information.mean() + 1e-9, np.isnan(state.table.codes)
    preference = (~blank * weights).sum(axis=1)  # a matrix product would not give equal rows equal sums
    if sharing is not None:
        preference += blank[:, sharing].sum(axis=1) * 2 * weights.sum()
    n = known_by_then(state, preference)
    weights = bayes.strength_posterior * (1 + 1 / np.maximum(STRENGTHS, 0.5))[:, None]
    removed = sum(
        weight[state.features] / (n + strengths[state.features] + 1) ** 2
        for weight, strengths in zip(weights, bayes.strengths, strict=True)
    )
    if isinstance(state.learner.classifier, BoundedActiveClassifier):
        removed *= chance_of_use(bayes, state)[state.features]
    loss_matrix = getattr(state.learner.classifier, "loss_matrix", None)
    stakes = checked_loss_matrix(loss_matrix, state.table.classes).sum(axis=0)
    by_class = np.sqrt(bayes.class_prior * (1 - bayes.class_prior) * stakes / (stakes.mean() or 1))
    labels = state.table.labels[state.rows]
    return by_class[labels] * free_parameters(bayes)[state.features] * removed / state.prices


@dataclass(frozen=True, kw_only=True)
class Recommended(TreeSketch):
    """The best policy that we know for the learner at hand. The options are those of the tree sketch."""

    def __call__(self, state: CellState) -> np.ndarray:
        return super().__call__(state) if state.learner.is_c45 else value_of_information(state)
