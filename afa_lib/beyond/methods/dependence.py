"""Three ways to learn what naive Bayes misses, which is how features go together within a class.

Each starts from a fitted :class:`ShrunkBayes`, and falls back on it where few cells are known together.
What a model needs for a new row is the arrays that its ``SAVED`` names.
"""

import numpy as np
from scipy import sparse
from scipy.special import logsumexp, softmax
from sklearn.tree import ExtraTreeClassifier

from afa_lib.beyond.methods.shrunk_bayes import LEAST_VARIANCE, STRENGTHS, Distributions, ShrunkBayes


class LatentMixture:
    """Each class as a mixture of naive Bayes components, fitted by EM from several starts at once."""

    STARTS, COMPONENTS, STEPS = 5, 4, 10
    MOST_COUNTS = 50_000  # classes × statistics; a model with more has too few rows to split each class
    SAVED = ("weights", "log_shares")

    def __init__(self, bayes: ShrunkBayes, rng: np.random.Generator) -> None:
        self.bayes, labels, classes = bayes, bayes.labels, len(bayes.class_prior)
        # Each class gets columns of its own, so that one product serves all the classes.
        entries, (rows, width) = bayes.statistics.tocoo(), bayes.statistics.shape
        columns = entries.col + labels[entries.row] * width
        apart = sparse.csr_array((entries.data, (entries.row, columns)), shape=(rows, classes * width))
        shape = (self.STARTS, self.COMPONENTS) if classes * width <= self.MOST_COUNTS else (1, 1)
        self.memberships = rng.dirichlet(np.full(shape[1], 0.3), size=(rows, shape[0]))
        for _ in range(self.STEPS if shape[1] > 1 else 1):
            flat = self.memberships.reshape(rows, -1)
            self.components = self._shrunk((apart.T @ flat).T.reshape(*shape, classes, width))
            sizes = (flat.T @ np.eye(classes)[labels] + 1).reshape(*shape, classes)
            self.log_shares = np.log(sizes / sizes.sum(axis=1, keepdims=True))
            self.weights = self.components.weights()
            fits = (apart @ self.weights.reshape(flat.shape[1], -1).T).reshape(rows, *shape)
            self.memberships = softmax(fits + self.log_shares.transpose(2, 0, 1)[labels], axis=2)

    def _shrunk(self, sums: np.ndarray) -> Distributions:
        """The M step. A component is drawn to its class, more strongly for a feature that looks useless."""
        bayes, coding, whole = self.bayes, self.bayes.coding, self.bayes.by_class
        counts, n, first, second = coding.split(sums)
        typical = np.exp(np.log(STRENGTHS) @ bayes.strength_posterior)
        strengths = (1 + 0.1 * typical) * bayes.strengths[0] / STRENGTHS[0]
        strength = strengths[coding.nominal][coding.owners]
        totals = coding.by_column(counts)[..., coding.owners]
        probabilities = (counts + strength * whole.probabilities) / (totals + strength)
        strength = strengths[coding.numeric]
        means = (first + strength * whole.means) / (n + strength)
        squares = second - 2 * means * first + n * means**2 + strength * (means - whole.means) ** 2
        variances = (squares + (strength + 2) * whole.variances) / (n + strength + 2)
        return Distributions(probabilities, means, np.maximum(variances, LEAST_VARIANCE))

    def log_likelihoods(self, statistics: sparse.csr_array) -> np.ndarray:
        """log P(a row's known cells | class), averaged over the starts."""
        fits = statistics @ self.weights.reshape(self.log_shares.size, -1).T
        return logsumexp(fits.reshape(-1, *self.log_shares.shape) + self.log_shares, axis=2).mean(axis=1)

    def completed(self, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Some training rows, with each blank drawn given the row's class and its known cells."""
        coding, labels, start = self.bayes.coding, self.bayes.labels[rows], rng.integers(len(self.weights))
        ends = self.memberships[rows, start].cumsum(axis=1)[:, :-1]
        parts = (ends < rng.random((len(rows), 1))).sum(axis=1)
        components = Distributions(*(part[start] for part in self.components))
        drawn = components.draw(parts * len(self.bayes.class_prior) + labels, coding, rng)
        cells = self.bayes.cells[rows]
        return np.where(np.isnan(cells), drawn, cells)


class PairwiseDiscriminant:
    """Linear discriminant analysis, with each correlation taken from the rows that know both of its cells."""

    MOST_INPUTS = 150  # the most informative slots and scores; the work grows with the cube of their number
    SAVED = ("columns", "slots", "spread", "centres", "covariance")

    def __init__(self, bayes: ShrunkBayes) -> None:
        coding, (probabilities, means, variances) = bayes.coding, bayes.by_class
        slots = np.arange(len(coding.owners))
        columns = np.r_[coding.nominal[coding.owners], coding.numeric]
        within = np.hstack([probabilities * (1 - probabilities) + 0.05, variances])
        spread = np.sqrt(bayes.class_prior @ within)
        centres = np.hstack([probabilities, means]) / spread
        signal = bayes.class_prior @ (centres - bayes.class_prior @ centres) ** 2 * bayes.varies[columns]
        signal[coding.first_slots + coding.widths - 1] = 0  # never seen
        signal[coding.first_slots[coding.widths == 3]] = 0  # of two values, either says it all
        signal = signal.round(10)  # so that the last digits decide no tie
        kept = np.argsort(-signal, kind="stable")[: min(self.MOST_INPUTS, np.count_nonzero(signal))]
        self.slots = np.r_[slots, np.full(len(coding.numeric), -1)][kept]
        self.columns, self.spread, self.centres = columns[kept], spread[kept], centres[:, kept]

        residuals = self._inputs(bayes.cells) - self.centres[bayes.labels]
        known, residuals = (~np.isnan(residuals)).astype(float), np.nan_to_num(residuals)
        pairs, squares = known.T @ known, (residuals**2).T @ known + 0.5
        correlations = residuals.T @ residuals / np.sqrt(squares * squares.T) * pairs / (pairs + 10)
        correlations *= 1 - 2 / (pairs * correlations**2 + 2)  # one within its standard error is mostly noise
        correlations[self.columns[:, None] == self.columns] = 0
        # Correlations from different rows can contradict each other, and the floor rises when they do.
        values, vectors = np.linalg.eigh(correlations + np.eye(len(kept)))
        self.covariance = (vectors * np.maximum(values, -values.min(initial=-0.3))) @ vectors.T

    def _inputs(self, cells: np.ndarray) -> np.ndarray:
        chosen = cells[:, self.columns.astype(int)]
        return np.where((self.slots < 0) | np.isnan(chosen), chosen, chosen == self.slots) / self.spread

    def log_likelihoods(self, cells: np.ndarray) -> np.ndarray:
        """log P(a row's known cells | class), but for a constant in each row."""
        inputs, scores = self._inputs(cells), np.zeros((len(cells), len(self.centres)))
        alike: dict[bytes, list[int]] = {}
        for row, blanks in enumerate(np.isnan(inputs)):
            alike.setdefault(blanks.tobytes(), []).append(row)
        for rows in alike.values():
            if (known := ~np.isnan(inputs[rows[0]])).any():
                centres = self.centres[:, known].T
                slopes = np.linalg.solve(self.covariance[known][:, known], centres)
                scores[rows] = inputs[rows][:, known] @ slopes - 0.5 * (centres * slopes).sum(axis=0)
        return scores


class ImputedForest:
    """Extremely randomised trees, each grown on its own random completion of the table."""

    ROWS = (600, 5000)  # a tree's sample: a small table is completed several times over
    SAVED = (
        "is_nominal",
        "class_prior",
        "importance",
        "orders",
        "fillers",
        "roots",
        "splits",
        "thresholds",
        "votes",
    )

    def __init__(self, mixture: LatentMixture, trees: int, rng: np.random.Generator) -> None:
        bayes, prior = mixture.bayes, mixture.bayes.class_prior
        self.is_nominal, self.class_prior = bayes.coding.is_nominal, prior
        self.importance = bayes.information() + 1e-9
        # Fuller rows are drawn more often, but each class keeps its share.
        weights = np.sqrt(self.fullness(bayes.cells) + 0.02)
        weights *= prior[bayes.labels] / np.bincount(bayes.labels, weights)[bayes.labels]
        weights /= weights.sum()
        size = round(np.clip(1 / (weights @ weights), *self.ROWS))
        slot_given_class = bayes.by_class.probabilities
        class_given_slot = prior[:, None] * slot_given_class / (prior @ slot_given_class)
        self.orders, self.fillers = np.empty((trees, len(bayes.pooled))), np.empty((trees, len(bayes.varies)))
        self.roots, splits, thresholds, votes = np.zeros(trees, dtype=int), list[np.ndarray](), [], []
        for k in range(trees):
            rows = np.searchsorted(weights.cumsum()[:-1], (np.arange(size) + rng.random()) / size)
            table = mixture.completed(rows, rng)
            # A threshold needs an order of a column's values: here, by a random contrast of the classes.
            self.orders[k] = rng.standard_normal(len(prior)) @ class_given_slot
            table[:, self.is_nominal] = self.orders[k, table[:, self.is_nominal].astype(int)]
            self.fillers[k] = table[rng.integers(size, size=table.shape[1]), np.arange(table.shape[1])]
            seed = rng.integers(2**31)
            model = ExtraTreeClassifier(max_features=0.6, min_samples_leaf=3, random_state=seed)
            tree = model.fit(table.astype(np.float32), bayes.labels[rows], check_input=False).tree_
            # The trees are laid end to end. A leaf has no column, and the left child follows its parent.
            self.roots[k] = root = sum(map(len, splits))
            splits.append(np.column_stack([tree.feature, root + tree.children_right]))
            thresholds.append(tree.threshold)
            leaves, labels = np.nonzero(tree.value[:, 0] * (tree.feature < 0)[:, None])
            counts = np.rint(tree.value[leaves, 0, labels] * tree.n_node_samples[leaves])
            votes.append(np.column_stack([root + leaves, model.classes_[labels], counts]).astype(int))
        self.splits, self.thresholds, self.votes = map(np.concatenate, (splits, thresholds, votes))

    def fullness(self, cells: np.ndarray) -> np.ndarray:
        """The share of each row that is known, with each feature weighed by its information."""
        return ~np.isnan(cells) @ self.importance / self.importance.sum()

    def _leaves(self, cells: np.ndarray) -> np.ndarray:
        """The leaf that each row reaches in each tree. A tree has a value of its own for each blank."""
        nodes = np.tile(self.roots, (len(cells), 1))
        rows, trees = np.nonzero(self.splits[nodes, 0] >= 0)
        while len(rows):
            at = nodes[rows, trees]
            columns, right = self.splits[at].T
            values = cells[rows, columns]
            slots = self.is_nominal[columns] & ~np.isnan(values)
            values[slots] = self.orders[trees[slots], values[slots].astype(int)]
            values = np.where(np.isnan(values), self.fillers[trees, columns], values).astype(np.float32)
            # Always onward, so that not even a damaged file can make a loop.
            nodes[rows, trees] = at = np.maximum(at + 1, right * (values > self.thresholds[at]))
            rows, trees = rows[inner := self.splits[at, 0] >= 0], trees[inner]
        return nodes

    def log_likelihoods(self, cells: np.ndarray) -> np.ndarray:
        """The log of the trees' vote over the class prior."""
        leaves, labels, counts = self.votes.T
        shape, of_leaf = (len(self.splits), len(self.class_prior)), np.bincount(leaves, counts)[leaves]
        shares = sparse.csr_array((counts / of_leaf, (leaves, labels)), shape)
        votes = sum(shares[reached].toarray() for reached in self._leaves(cells).T)
        return np.log((votes / len(self.roots) + 0.002) / self.class_prior + 0.02)
