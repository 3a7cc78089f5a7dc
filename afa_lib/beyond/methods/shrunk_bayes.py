"""Naive Bayes that skips blanks, and learns how far to shrink each feature toward its pooled column.

Within a class, a feature's distribution starts from that of the whole column, with the weight of some
imaginary values. That weight is the *strength* of the feature's prior. A strong prior says that the classes
hardly differ, so the feature is ignored. notebooks/beyond/6_recommended_cells builds this model slowly.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import gammaln, ndtri, softmax

# The constants here and in the modules that build on this one were chosen on the benchmark's dev sets.
STRENGTHS = 2.0 ** np.arange(-2, 9)
STRENGTH_PRIOR = softmax(np.linspace(1, -1, len(STRENGTHS)) + np.log([0.5, 0.5, 1, 1, 1, 1, 1, 1, 1, 1, 2]))
STRENGTH_PRIOR_FEATURES = 10  # the features share a prior over strengths, with the weight of this many
POOLED_PER_CLASS = 8  # no class counts for more values than this in the pooled column
VARIANCE_STRENGTH = 15  # values; how strongly a class's variance is drawn to the common one
LEAST_VARIANCE = 0.1  # of a normal score within a class, so that repeated values give no certainty


class Distributions(NamedTuple):
    """Independent features, for each class or each part of one. The last axis runs over values or columns."""

    probabilities: np.ndarray  # of every value of every nominal column
    means: np.ndarray  # of the normal scores of the numeric columns
    variances: np.ndarray

    def weights(self) -> np.ndarray:
        """What multiplies a row of :meth:`ColumnCoding.statistics` to give its log likelihood."""
        probabilities, means, variances = self
        constant = -0.5 * (np.log(variances) + means**2 / variances)
        return np.concatenate([np.log(probabilities), constant, means / variances, -0.5 / variances], axis=-1)

    def draw(self, groups: np.ndarray, coding: "ColumnCoding", rng: np.random.Generator) -> np.ndarray:
        """A whole row of slots and normal scores from each of ``groups``, which count the distributions."""
        cells, columns = np.empty((len(groups), len(coding.seen))), len(coding.nominal)
        at = np.unravel_index(groups, self.means.shape[:-1])
        noise = rng.standard_normal((len(groups), len(coding.numeric)))
        cells[:, coding.numeric] = self.means[at] + np.sqrt(self.variances)[at] * noise
        # Every distribution sums to 1, so the k-th of them covers k to k + 1 of one running total.
        points = groups[:, None] * columns + np.arange(columns) + rng.random((len(groups), columns))
        slots = np.searchsorted(self.probabilities.cumsum(), points) - groups[:, None] * len(coding.owners)
        cells[:, coding.nominal] = np.clip(slots, coding.first_slots, coding.first_slots + coding.widths - 1)
        return cells


class ColumnCoding:
    """The columns as the models see them. It is learned from known cells alone, and from no declared domain.

    A number becomes its normal score, which makes skew and outliers harmless. A nominal value becomes its
    *slot*: there is one for each value seen in a column, and one more for all the others.
    """

    def __init__(self, codes: np.ndarray, is_nominal: np.ndarray) -> None:
        self.is_nominal = is_nominal
        self.nominal, self.numeric = np.flatnonzero(is_nominal), np.flatnonzero(~is_nominal)
        tallied = [np.unique(column[~np.isnan(column)], return_counts=True) for column in codes.T]
        self.seen = [values for values, _ in tallied]
        self.counts = [counts for _, counts in tallied]
        self.distinct = np.array([len(values) for values in self.seen])
        self.commonest = np.array([counts.max(initial=0) for counts in self.counts])
        self.scores = {j: _normal_scores(self.counts[j]) for j in self.numeric if self.distinct[j] > 1}
        self.widths = self.distinct[self.nominal] + 1
        self.first_slots = np.cumsum(self.widths) - self.widths
        self.owners = np.repeat(np.arange(len(self.nominal)), self.widths)  # each slot's place in `nominal`

    def recode(self, codes: np.ndarray) -> np.ndarray:
        """Slots and normal scores, with NaN for a blank."""
        cells = np.full(codes.shape, np.nan)
        for j, scores in self.scores.items():
            cells[:, j] = np.interp(codes[:, j], self.seen[j], scores)
        for j, first in zip(self.nominal, self.first_slots, strict=True):
            places = np.searchsorted(self.seen[j], codes[:, j])
            is_seen = np.append(self.seen[j], np.nan)[places] == codes[:, j]
            cells[:, j] = first + np.where(is_seen, places, self.distinct[j])
        return np.where(np.isnan(codes), np.nan, cells)

    def recode_new(self, codes: np.ndarray) -> np.ndarray:
        """The same for new rows. A column that never varied says nothing, whatever it holds now."""
        return np.where(self.distinct > 1, self.recode(codes), np.nan)

    def statistics(self, cells: np.ndarray) -> sparse.csr_array:
        """For each row, a 1 in each of its slots, then 1, z and z² for each of its normal scores z."""
        slots, scores = cells[:, self.nominal], cells[:, self.numeric]
        entries = np.hstack([0 * slots + 1, 0 * scores + 1, scores, scores**2])  # a blank stays NaN
        places = len(self.owners) + np.arange(3 * len(self.numeric))
        columns, known = np.hstack([slots, np.tile(places, (len(cells), 1))]), ~np.isnan(entries)
        starts, shape = np.r_[0, known.sum(axis=1).cumsum()], (len(cells), len(self.owners) + len(places))
        return sparse.csr_array((entries[known], columns[known].astype(int), starts), shape)

    def split(self, sums: np.ndarray) -> list[np.ndarray]:
        """Summed statistics as four arrays: the slots' counts, and the scores' number, sum and squares."""
        return np.split(sums, len(self.owners) + len(self.numeric) * np.arange(3), axis=-1)

    def by_column(self, by_slot: np.ndarray) -> np.ndarray:
        """The sum over the slots of each nominal column."""
        return np.add.reduceat(by_slot, self.first_slots, axis=-1)


def _normal_scores(counts: np.ndarray) -> np.ndarray:
    scores = ndtri((np.cumsum(counts) - counts / 2 + 0.25) / (counts.sum() + 0.5))
    scores -= np.average(scores, weights=counts)
    return scores / np.sqrt(np.average(scores**2, weights=counts))


class ShrunkBayes:
    """The model of one table of codes, whose ``labels`` run from 0 to ``classes`` - 1.

    Nominal columns are Dirichlet-multinomial, and normal scores are Gaussian. ``strength_posterior[t, j]`` is
    the probability of the t-th of ``STRENGTHS`` for feature j, and ``by_class`` averages over it. Given a
    ``strength``, every feature has that one, as in an ordinary naive Bayes.
    """

    def __init__(
        self,
        codes: np.ndarray,
        labels: np.ndarray,
        is_nominal: np.ndarray,
        classes: int,
        strength: float | None = None,
    ) -> None:
        self.coding = coding = ColumnCoding(codes, is_nominal)
        self.labels, self.cells = labels, coding.recode(codes)
        self.statistics = coding.statistics(self.cells)
        members = np.eye(classes)[labels].T
        self.class_prior = (members.sum(axis=1) + 0.1) / (len(labels) + 0.1 * classes)
        self.known = members @ ~np.isnan(codes)  # n[class, feature]
        self.varies = coding.distinct > 1
        # A nominal column has one strength of imaginary values for every two values that it can take.
        grid = STRENGTHS if strength is None else np.array([strength])
        self.strengths = np.outer(grid, np.where(is_nominal, np.maximum(coding.distinct / 2, 1), 1))

        self.sums = members @ self.statistics
        counts, *moments = coding.split(self.sums)
        evidence = np.zeros(self.strengths.shape)
        evidence[:, coding.nominal] = self._nominal(counts)
        evidence[:, coding.numeric], means, variances = self._numeric(*moments)
        self.strength_posterior = self._posterior(evidence) if strength is None else np.ones_like(evidence)
        posterior = self.strength_posterior[:, None]
        own = (posterior / (self.known + self.strengths[:, None])).sum(axis=0)  # one known value's weight
        columns = coding.nominal[coding.owners]
        self.by_class = Distributions(
            counts * own[:, columns] + self.pooled * (1 - self.known * own)[:, columns],
            (posterior[..., coding.numeric] * means).sum(axis=0),
            (posterior[..., coding.numeric] * variances).sum(axis=0),
        )

    def _nominal(self, counts: np.ndarray) -> np.ndarray:
        """For each strength, each column's log marginal likelihood."""
        coding, owners = self.coding, self.coding.owners
        n, strengths = self.known[:, coding.nominal], self.strengths[:, None, coding.nominal]
        capped = counts * (POOLED_PER_CLASS / (n + POOLED_PER_CLASS))[:, owners]
        pooled = capped.sum(axis=0) + 0.5 / coding.widths[owners]
        self.pooled = pooled / coding.by_column(pooled)[owners]
        labels, slots = np.nonzero(counts)  # with many classes and values, nearly every count is 0
        imaginary = strengths[:, 0, owners[slots]] * self.pooled[slots]
        by_slot = np.zeros((len(strengths), len(owners)))
        np.add.at(by_slot.T, slots, (gammaln(imaginary + counts[labels, slots]) - gammaln(imaginary)).T)
        return coding.by_column(by_slot) + (gammaln(strengths) - gammaln(strengths + n)).sum(axis=1)

    def _numeric(self, n: np.ndarray, sums: np.ndarray, squares: np.ndarray) -> tuple[np.ndarray, ...]:
        """For each strength: each column's log marginal likelihood, and each class's predictive Gaussian.

        This is the one-way random-effects model, with the grand mean and the noise integrated out.
        """
        strengths = self.strengths[:, None, self.coding.numeric]
        averages, weights = sums / np.maximum(n, 1), n * strengths / (n + strengths)
        precision = weights.sum(axis=1, keepdims=True) + 0.5
        grand_mean = (weights * averages).sum(axis=1, keepdims=True) / precision
        within = squares - sums * averages
        prior_squares = 2 * strengths / (1 + strengths)  # two imaginary residuals; noise and signal sum to 1
        residual = (within + weights * averages**2).sum(axis=1, keepdims=True) - precision * grand_mean**2
        noise = (residual + prior_squares) / (n.sum(axis=0) + 2)
        evidence = 0.5 * (np.log(strengths / (n + strengths)).sum(axis=1, keepdims=True) - np.log(precision))
        evidence += np.log(prior_squares) - (n.sum(axis=0) / 2 + 1) * np.log(noise)
        variances = (within + VARIANCE_STRENGTH * noise) / (np.maximum(n - 1, 0) + VARIANCE_STRENGTH)
        predictive = np.maximum(variances, LEAST_VARIANCE) * (1 + 1 / (n + strengths))
        return evidence[:, 0], (sums + strengths * grand_mean) / (n + strengths), predictive

    def _posterior(self, evidence: np.ndarray) -> np.ndarray:
        """Empirical Bayes: where most features look useless, one that is barely seen is doubted too."""
        shared = STRENGTH_PRIOR
        for _ in range(8):
            posterior = softmax(evidence * self.varies + np.log(shared)[:, None], axis=0)
            shared = posterior[:, self.varies].sum(axis=1) + STRENGTH_PRIOR_FEATURES * STRENGTH_PRIOR
        return posterior

    def possible_world(self, rng: np.random.Generator) -> Distributions:
        """One draw from the posterior: first each feature's strength, then each class's distribution."""
        coding, (counts, n, sums, _) = self.coding, self.coding.split(self.sums)
        drawn = (self.strength_posterior.cumsum(axis=0)[:-1] < rng.random(len(self.varies))).sum(axis=0)
        strengths = self.strengths[drawn, np.arange(len(drawn))]
        weights = rng.gamma(counts + strengths[coding.nominal][coding.owners] * self.pooled) + 1e-12
        variances = np.maximum(self.by_class.variances / (1 + 1 / (n + 2)), LEAST_VARIANCE)
        evidence = n + strengths[coding.numeric]
        means = rng.normal(sums / evidence, np.sqrt(variances / evidence))
        return Distributions(weights / coding.by_column(weights)[:, coding.owners], means, variances)

    def information(self, world: Distributions | None = None) -> np.ndarray:
        """Each feature's mutual information with the class, in nats; for a numeric one, an upper bound."""
        probabilities, means, variances = world or self.by_class
        prior, coding, nats = self.class_prior, self.coding, np.zeros(len(self.varies))
        by_slot = prior @ (probabilities * np.log(probabilities / (prior @ probabilities)))
        nats[coding.nominal] = coding.by_column(by_slot)
        overall = prior @ (variances + (means - prior @ means) ** 2)
        nats[coding.numeric] = 0.5 * (np.log(overall) - prior @ np.log(variances))
        # Rounded, because features are ranked by it, and the last digits depend on the processor.
        return np.maximum(nats, 0).round(10) * (self.varies | (world is not None))

    def log_likelihoods(self, cells: np.ndarray) -> np.ndarray:
        """log P(a row's known cells | class), shaped rows × classes."""
        return self.coding.statistics(cells) @ self.by_class.weights().T

    def log_joint(self, codes: np.ndarray) -> np.ndarray:
        """log P(class, known cells) for new rows, as codes."""
        return self.log_likelihoods(self.coding.recode_new(codes)) + np.log(self.class_prior)
