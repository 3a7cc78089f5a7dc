"""The variations on Sampled EU that the paper proposes in sections 4 and 5 and leaves untried."""

from dataclasses import dataclass

import numpy as np

from afa_lib.melville.expected_utility import utilities
from afa_lib.melville.policies import SampledEU
from afa_lib.melville.state import CellState


def _first_by(keys: np.ndarray, count: int, state: CellState) -> np.ndarray:
    """The ``count`` candidates of lowest key, equal keys in random order."""
    return np.lexsort((state.rng.random(len(keys)), keys))[:count]


@dataclass(frozen=True, kw_only=True)
class ErrorSampledEU(SampledEU):
    """Scores the cells of misclassified rows, taken in random order, and then of the most uncertain rows."""

    def shortlist(self, state: CellState) -> np.ndarray:
        table = state.table
        probabilities = state.learner.fit(table.codes)(table.codes)
        runner_up, top = np.sort(probabilities, axis=1)[:, -2:].T
        wrong = probabilities.argmax(axis=1) != table.labels
        rows = np.lexsort((state.rng.random(len(top)), np.where(wrong, -1, (top - runner_up).round(10))))
        return _first_by(np.argsort(rows)[state.rows], self.sample_size(state), state)


@dataclass(frozen=True, kw_only=True)
class WrapperSampledEU(SampledEU):
    """Samples from the features that forward selection keeps, judged by the learner's held-out accuracy.

    A shortlist that those features cannot fill is topped up from the others.
    """

    folds: int = 3

    def shortlist(self, state: CellState) -> np.ndarray:
        return _first_by(~np.isin(state.features, self.selected(state)), self.sample_size(state), state)

    def selected(self, state: CellState) -> list[int]:
        table = state.table
        labelled = np.flatnonzero(table.labels >= 0)
        parts = np.array_split(state.rng.permutation(labelled), self.folds)

        rests = [np.setdiff1d(labelled, part) for part in parts]

        def right(features: list[int]) -> int:
            codes, count = np.full_like(table.codes, np.nan), 0
            codes[:, features] = table.codes[:, features]
            for part, rest in zip(parts, rests, strict=True):
                predict = state.learner.fit(codes, rest)
                count += (predict(codes[part]).argmax(axis=1) == table.labels[part]).sum()
            return count

        chosen: list[int] = []
        best = right(chosen)
        while others := [j for j in state.rng.permutation(table.codes.shape[1]) if j not in chosen]:
            scores = [right([*chosen, j]) for j in others]
            if max(scores) <= best:
                break
            best = max(scores)
            chosen.append(others[scores.index(best)])
        return chosen


@dataclass(frozen=True, kw_only=True)
class InstanceCompletion(SampledEU):
    """Completes the rows of highest summed utility, among random rows that hold about α·b queries.

    A batch has a fixed number of cells, so its last row may stay incomplete.
    """

    def __call__(self, state: CellState) -> np.ndarray:
        turn = state.rng.permutation(len(state.table.labels))[state.rows]
        last = np.sort(turn)[self.sample_size(state) - 1]
        chosen = np.flatnonzero(turn <= last)
        rows, features = state.rows[chosen], state.features[chosen]
        sums = np.bincount(rows, utilities(state.learner, rows, features, self.metric))
        # Rows that tie must not be interleaved, so the score is the row's place in the order.
        places = np.unique(
            np.column_stack([sums[rows].astype(np.float32), turn[chosen]]), axis=0, return_inverse=True
        )[1]
        scores = np.full(len(state.rows), np.nan)
        scores[chosen] = 1 + places.ravel()
        return scores
