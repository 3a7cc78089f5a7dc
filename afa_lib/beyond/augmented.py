"""Section 6's open question: a tree-augmented model, and probes conditioned on another feature's value.

Each feature may depend on one other as well as on the class. The model is held as its whole joint table,
indexed [class, feature 0, feature 1, ...], so this is for small problems with unit costs.
"""

import itertools
import math
from collections.abc import Callable, Sequence

import numpy as np
from scipy.sparse.csgraph import breadth_first_order, minimum_spanning_tree
from scipy.special import gammaln

from afa_lib.kapoor.limits import refuse_above

JOINT_LIMIT = 100_000
UNBOUGHT = ROOT = -1


def _tally(
    sizes: Sequence[int], classes: int, tableau: np.ndarray, labels: np.ndarray, *features: int
) -> np.ndarray:
    """Counts as [class, each feature's value], over the rows in which all of ``features`` are bought."""
    cells = tableau[:, features]
    complete = (cells != UNBOUGHT).all(axis=1)
    counts = np.zeros((classes, *(sizes[f] for f in features)))
    np.add.at(counts, (labels[complete], *cells[complete].T), 1)
    return counts


def _log_evidence(counts: np.ndarray) -> float:
    """The log probability of counts under a uniform Dirichlet along their last axis."""
    size = counts.shape[-1]
    return float((gammaln(size) - gammaln(size + counts.sum(-1)) + gammaln(counts + 1).sum(-1)).sum())


class AugmentedModel:
    """Tree-augmented naive Bayes, from a ``tableau`` of value positions with UNBOUGHT cells.

    Two features are joined only if the rows that have both favour it, and ``parents`` is the forest with
    the most evidence in all. ``joint`` is P(class, features) at the Dirichlets' means.
    """

    def __init__(
        self, sizes: Sequence[int], class_prior: np.ndarray, tableau: np.ndarray, labels: np.ndarray
    ) -> None:
        cells = math.prod(map(float, sizes)) * len(class_prior)
        refuse_above(JOINT_LIMIT, cells, what="The joint table", unit="cells", advice="Use fewer features.")
        data, count = (sizes, len(class_prior), tableau, labels), len(sizes)
        self.evidence = np.zeros((count, count))
        for a, b in itertools.combinations(range(count), 2):
            pair = _tally(*data, a, b)
            self.evidence[a, b] = _log_evidence(pair) - _log_evidence(pair.sum(axis=1))
        forest = minimum_spanning_tree(np.where(self.evidence > 1e-6, -self.evidence, 0))
        self.parents, placed = [ROOT] * count, set()
        for root in (f for f in range(count) if f not in placed):
            members, above = breadth_first_order(forest, root, directed=False)
            placed.update(members.tolist())
            for member in members[1:]:
                self.parents[member] = int(above[member])
        families = [(f,) if parent == ROOT else (parent, f) for f, parent in enumerate(self.parents)]
        self.counts = [_tally(*data, *family) for family in families]
        factors: list[object] = [class_prior, [0]]
        for counts, family in zip(self.counts, families, strict=True):
            factors += [(counts + 1) / (counts + 1).sum(-1, keepdims=True), [0, *(f + 1 for f in family)]]
        self.joint = np.einsum(*factors, list(range(count + 1)))  # type: ignore[call-overload]


def best_classifier(joint: np.ndarray, tests: int) -> tuple[float, np.ndarray]:
    """Eq. 2 for any joint table: the best tree of ``tests`` tests, as its error and each case's class."""
    masses = joint.reshape(len(joint), -1).sum(axis=1)
    error, answers = masses.sum() - masses.max(), np.full(joint.shape[1:], masses.argmax())
    for f in np.flatnonzero(np.array(answers.shape) > 1) if tests else []:  # a tested feature has one value
        results = (joint.take([value], axis=f + 1) for value in range(answers.shape[f]))
        errors, branches = zip(*(best_classifier(part, tests - 1) for part in results), strict=True)
        if sum(errors) < error - 1e-12:
            error, answers = sum(errors), np.concatenate(branches, axis=f)
    return error, answers


def learn_augmented(
    oracle: Callable[[int, int], int],
    labels: np.ndarray,
    sizes: Sequence[int],
    *,
    budget: int,
    tests: int,
    whole_rows: float = 0.5,
) -> np.ndarray:
    """Buy up to ``budget`` cells from ``oracle(row, feature)``, taking the rows in order.

    Returns the best classifier of ``tests`` tests under the model, as its class for every possible case.

    The share ``whole_rows`` goes on whole rows, since only two cells of one row can show a dependence.
    The rest goes on conditioned probes for the least known Dirichlet that the classifier relies on.
    """
    tableau, prior = np.full((len(labels), len(sizes)), UNBOUGHT), np.bincount(labels) / len(labels)
    for spent in range(min(budget, tableau.size)):
        cell = None
        if spent >= whole_rows * budget:
            cell = _conditioned_probe(AugmentedModel(sizes, prior, tableau, labels), tableau, labels, tests)
        row, feature = cell or divmod(int((tableau == UNBOUGHT).argmax()), len(sizes))
        tableau[row, feature] = oracle(row, feature)
    return best_classifier(AugmentedModel(sizes, prior, tableau, labels).joint, tests)[1]


def _conditioned_probe(
    model: AugmentedModel, tableau: np.ndarray, labels: np.ndarray, tests: int
) -> tuple[int, int] | None:
    """A feature on a row of a given class whose parent has a given value, or the parent on a fresh row."""
    answers, needs = best_classifier(model.joint, tests)[1], []
    for f, counts in enumerate(model.counts):
        if np.diff(answers, axis=f).any():
            needs += [(seen, f, context) for context, seen in np.ndenumerate(counts.sum(axis=-1))]
    for _, f, (label, *given) in sorted(needs):
        rows, parent = (labels == label) & (tableau[:, f] == UNBOUGHT), model.parents[f]
        ready = rows & (tableau[:, parent] == given[0]) if given else rows
        if ready.any():
            return int(ready.argmax()), f
        if given and (fresh := rows & (tableau[:, parent] == UNBOUGHT)).any():
            return int(fresh.argmax()), parent
    return None
