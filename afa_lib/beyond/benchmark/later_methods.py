"""Baselines for the benchmark: even spending, and four policies after papers published since 2005.

Each of the four keeps its paper's criterion, on a model that needs only NumPy. None is its authors' code, so
their results here are not results of the original systems. docs/benchmark.md gives the references.
"""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import digamma, log_softmax

from afa_lib.beyond.methods.shrunk_bayes import ColumnCoding
from afa_lib.beyond.methods.value_of_information import bayes_of, known_by_then
from afa_lib.datasets.numeric import as_nominal
from afa_lib.melville.expected_utility import NOISE, QUANTILES, hypotheticals, score_changes
from afa_lib.melville.policies import SampledEU
from afa_lib.melville.state import CellState


@dataclass(frozen=True, kw_only=True)
class EvenSpending:
    """Keeps values known × price^``exponent`` level over features and classes, without looking at a value."""

    exponent: float = 1.0

    def __call__(self, state: CellState) -> np.ndarray:
        return 1 / ((known_by_then(state) + 1) * state.prices**self.exponent)


def _class_counts(state: CellState) -> list[np.ndarray]:
    """For each feature, its counts by class and value, with numbers in the quartiles of the known cells."""
    table = state.table
    codes, sizes = as_nominal(table.codes, table.schema.sizes, QUANTILES)
    members = (table.labels == np.arange(len(table.classes))[:, None]).astype(float)
    return [
        members @ (column[:, None] == np.arange(size)) for column, size in zip(codes.T, sizes, strict=True)
    ]


@dataclass(frozen=True, kw_only=True)
class LogGainEU(SampledEU):
    """After Saar-Tsechansky, Melville and Provost 2009: Eq. 1 with log gain, and naive Bayes value models.

    Under naive Bayes, a value depends on its row only through the class.
    """

    def __call__(self, state: CellState) -> np.ndarray:
        scores, chosen = np.full(len(state.rows), np.nan), self.shortlist(state)
        rows, features, counts = state.rows[chosen], state.features[chosen], _class_counts(state)
        queries, values = hypotheticals(state.table, rows, features)
        changes = score_changes(state.learner, rows[queries], features[queries], values, "log")
        gains = np.zeros(len(chosen))
        for feature in np.unique(features[queries]):
            own, smoothed = features[queries] == feature, counts[feature] + 1
            asked = np.unique(queries[own])
            chances = (smoothed / smoothed.sum(axis=1, keepdims=True))[state.table.labels[rows[asked]]]
            gains[asked] = (chances * changes[own].reshape(chances.shape)).sum(axis=1)
        scores[chosen] = np.where(np.abs(gains) > NOISE, gains, 0) / state.prices[chosen]
        return scores


@dataclass(kw_only=True)
class Exp3:
    """After Deng et al. 2013: the features are a bandit's arms, rewarded by the model's improvement.

    A batch is shared out by the arms' probabilities. An arm's reward is how much of naive Bayes' log loss on
    the training rows was removed by that feature's new cells, per unit of price, scaled to lie in 0 to 1.
    """

    exploration: float = 0.7  # γ
    rate: float = 1.0
    _log_weights: np.ndarray | float = field(default=0.0, init=False, repr=False, compare=False)
    _before: np.ndarray | None = field(default=None, init=False, repr=False, compare=False)

    def __call__(self, state: CellState) -> np.ndarray:
        table, arms = state.table, state.table.codes.shape[1]
        if self._before is not None:
            paid = np.where(np.isnan(self._before) & ~np.isnan(table.codes), table.prices, 0).sum(axis=0)
            rewards = np.maximum(self._improvements(state, self._before), 0) / np.where(paid, paid, np.inf)
            self._log_weights = self._log_weights + self.rate * rewards / (rewards.max() or 1)
        self._before = table.codes.copy()
        learned = np.exp(log_softmax(self._log_weights + np.zeros(arms)))
        chances = (1 - self.exploration) * learned + self.exploration / arms
        # Sorting by these keys draws cells without replacement, each arm in proportion to its chance.
        waits = state.rng.exponential(size=len(state.rows)) * np.bincount(state.features)[state.features]
        return chances[state.features] / waits

    @staticmethod
    def _improvements(state: CellState, before: np.ndarray) -> np.ndarray:
        bayes = bayes_of(state, 1.0)
        earlier = before[state.table.labels >= 0]
        scores = bayes.log_likelihoods(bayes.cells) + np.log(bayes.class_prior)
        weights, coding, gains = bayes.by_class.weights().T, bayes.coding, []
        owners = np.r_[coding.nominal[coding.owners], np.tile(coding.numeric, 3)]
        new = coding.statistics(np.where(np.isnan(earlier), bayes.cells, np.nan)).tocsc()
        for feature in range(earlier.shape[1]):
            rows = np.flatnonzero(np.isnan(earlier[:, feature]) & ~np.isnan(bayes.cells[:, feature]))
            added = (new[:, owners == feature] @ weights[owners == feature])[rows]
            change = log_softmax(scores[rows], axis=1) - log_softmax(scores[rows] - added, axis=1)
            gains.append(change[np.arange(len(rows)), bayes.labels[rows]].sum())
        return np.array(gains)


@dataclass(kw_only=True)
class CompletionVariance:
    """After Huang et al. 2018 (AFASMC): buy the cell whose low-rank completion varies most, for its price.

    The completion is supervised by setting the classes beside the features, with weight ``supervision``. The
    variance is over the solver's steps in this batch and in the ``memory`` batches before it.
    """

    rank: int = 5
    supervision: float = 1.0
    memory: int = 3
    _past: list[np.ndarray] = field(default_factory=list, init=False, repr=False, compare=False)

    def __call__(self, state: CellState) -> np.ndarray:
        table, sizes = state.table, state.table.schema.sizes
        owners = np.repeat(np.arange(len(sizes)), np.maximum(sizes, 1))
        values = np.concatenate([np.arange(max(size, 1)) for size in sizes])
        scores = ColumnCoding(table.codes, sizes > 0).recode(table.codes)[:, owners]
        known = np.hstack([~np.isnan(scores), np.tile(table.labels[:, None] >= 0, len(table.classes))])
        inputs = np.where(sizes[owners] > 0, table.codes[:, owners] == values, np.nan_to_num(scores))
        members = table.labels[:, None] == np.arange(len(table.classes))
        matrix = np.hstack([inputs, self.supervision * members])
        means = (matrix * known).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
        matrix = (matrix - means) * known

        filled, basis, steps = matrix, state.rng.standard_normal((matrix.shape[1], self.rank)), []
        for step in range(12):  # a power iteration for the singular vectors, alternating with imputation
            basis = np.linalg.qr(filled.T @ (filled @ basis))[0]
            filled = np.where(known, matrix, filled @ basis @ basis.T)
            if step % 6 == 5:
                steps.append((filled + means)[:, : len(owners)])
        self._past = [*self._past, *steps][-len(steps) * (self.memory + 1) :]
        starts = np.flatnonzero(values == 0)
        variances = np.add.reduceat(np.var(self._past, axis=0), starts, axis=1)
        # Rounded, so that chance decides between equal rows, and not the processor's last digits.
        return variances[state.rows, state.features].round(11) / state.prices


@dataclass(frozen=True, kw_only=True)
class ParameterInformation:
    """After Gong et al. 2019 (Icebreaker): buy the cell that says most about the parameters, for its price.

    Under a Dirichlet for each feature and class, with ``prior`` counts a value, that is H[E p] − E H[p].
    """

    prior: float = 1.0

    def __call__(self, state: CellState) -> np.ndarray:
        n, labels, nats = known_by_then(state), state.table.labels[state.rows], np.zeros(len(state.rows))
        for feature, counts in enumerate(_class_counts(state)):
            own = state.features == feature
            counts = np.pad(counts, [(0, 0), (0, counts.shape[1] < 2)]) + self.prior
            p = (counts / counts.sum(axis=1, keepdims=True))[labels[own]]
            total = n[own] + self.prior * counts.shape[1]
            nats[own] = (p * (digamma(p * total[:, None] + 1) - np.log(p))).sum(axis=1) - digamma(total + 1)
        return nats / state.prices
