"""The paper's ways to score queries. A policy is any function from a CellState to scores."""

import math
import timeit
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real

import numpy as np

from afa_lib.melville.expected_utility import has_fast_path, hypotheticals, utilities
from afa_lib.melville.learners import Learner
from afa_lib.melville.metrics import Metric, metric_from
from afa_lib.melville.state import CellState, Policy

HOURS_WORTH_A_WARNING = 0.2


def random(state: CellState) -> np.ndarray:
    """No preference, so that every pick is a tie broken at random."""
    return np.zeros(len(state.rows))


def cheapest_first(state: CellState) -> np.ndarray:
    """The simple baseline of section 3. As in Melville's program, equal prices go column by column."""
    price_ranks = np.unique(state.prices, return_inverse=True)[1]
    return -1.0 - (price_ranks * state.table.codes.shape[1] + state.features)


@dataclass(frozen=True, kw_only=True)
class ExpectedUtility:
    """A policy that scores every query by Eq. 1 of Melville et al.

    ``metric`` is as for :func:`afa_lib.expected_utilities`. Example: ``FeatureAcquirer(ExpectedUtility())``
    """

    metric: str | Metric = "accuracy"
    samples_blank_columns = True

    def __post_init__(self) -> None:
        metric_from(self.metric)

    def shortlist(self, state: CellState) -> np.ndarray:
        """The positions of the candidates to score."""
        return np.arange(len(state.rows))

    def __call__(self, state: CellState) -> np.ndarray:
        scores, chosen = np.full(len(state.rows), np.nan), self.shortlist(state)
        scores[chosen] = utilities(state.learner, state.rows[chosen], state.features[chosen], self.metric)
        return scores


@dataclass(frozen=True, kw_only=True)
class SampledEU(ExpectedUtility):
    """A policy that scores a random sample of ``alpha`` (α) times the batch size by Eq. 1, and the rest NaN.

    Reference: Melville et al. 2005, section 2. Example: ``FeatureAcquirer(SampledEU(alpha=5))``
    """

    alpha: float = 10

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.alpha, Real) or not 1 <= self.alpha < math.inf:
            raise ValueError(f"alpha must be a number of at least 1, not {self.alpha!r}")

    def sample_size(self, state: CellState) -> int:
        return min(round(self.alpha * state.batch_size), len(state.rows))

    def shortlist(self, state: CellState) -> np.ndarray:
        return state.rng.choice(len(state.rows), self.sample_size(state), replace=False)


def warn_if_slow(
    policies: Iterable[Policy], learner: Learner, batch_size: int, batches: int, name: str
) -> None:
    """Time one fit, and say so if Eq. 1 will need too many of them for ``batches`` on the set ``name``."""
    state, fits = CellState(learner, *learner.table.queries(), batch_size, np.random.default_rng(0)), 0
    for policy in policies:
        if isinstance(policy, ExpectedUtility) and not has_fast_path(learner, policy.metric):
            chosen = policy.shortlist(state)
            fits += batches * len(hypotheticals(state.table, state.rows[chosen], state.features[chosen])[0])
    if not fits:
        return
    codes = learner.table.codes
    seconds = min(timeit.repeat(lambda: learner.fit(codes)(codes), number=1, repeat=2))
    if (hours := fits * seconds / 3600) > HOURS_WORTH_A_WARNING:
        warnings.warn(
            f"On {name}, Eq. 1 needs {fits:,} fits of this learner: about {hours:.1f} hours on one core, "
            'unless the folds are cached. Take fewer folds, or the learner "c45" or "naive_bayes"',
            stacklevel=3,
        )
