"""Other ways to choose a new case's tests, for comparison with the bounded active classifier.

Every test costs 1. ``codes`` holds each case's values as positions, and a negative one says nothing. Each
function returns the positions of the classes. Only the optimal tree looks at the training cells.
"""

from collections.abc import Callable
from itertools import combinations

import numpy as np
from scipy.special import entr

from afa_lib.kapoor.plan import Plan
from afa_lib.kapoor.posterior import Posterior


def greedy_information(posterior: Posterior, codes: np.ndarray, tests: int, *_training: object) -> np.ndarray:
    """Always run the test that says most about the class, given the results so far (EDDI's criterion)."""
    means, cases = posterior.flat_means(), np.arange(len(codes))
    noise = posterior.by_feature(entr(means))  # H(feature | class)
    belief, is_open = np.tile(posterior.class_prior, (len(codes), 1)), codes >= 0
    for _ in range(tests):
        gain = posterior.by_feature(entr(belief @ means)) - belief @ noise
        chosen = np.where(is_open, gain, -np.inf).argmax(axis=1)
        likelihood = means[:, posterior.starts[chosen] + np.maximum(codes[cases, chosen], 0)].T
        belief = belief * np.where(is_open[cases, chosen, None], likelihood, 1)
        belief /= belief.sum(axis=1, keepdims=True)
        is_open[cases, chosen] = False
    return belief.argmax(axis=1)


def fixed_subset(posterior: Posterior, codes: np.ndarray, tests: int, *_training: object) -> np.ndarray:
    """Naive Bayes on the features with the least expected error, if every case has to have the same."""
    tables = [posterior.mean(feature) for feature in posterior.features]
    useful = np.flatnonzero(posterior.sizes > 1).tolist()

    def accuracy(subset: tuple[int, ...]) -> float:
        joint = posterior.class_prior[:, None]
        for i in subset:
            joint = (joint[:, :, None] * tables[i][:, None, :]).reshape(len(joint), -1)
        return joint.max(axis=0).sum()

    belief = np.tile(posterior.class_prior, (len(codes), 1))
    for i in max(combinations(useful, min(tests, len(useful))), key=accuracy):
        known = codes[:, i] >= 0
        belief[known] *= tables[i].T[codes[known, i]]
    return belief.argmax(axis=1)


def optimal_tree(
    posterior: Posterior, codes: np.ndarray, tests: int, train: np.ndarray, labels: np.ndarray, seed: int
) -> np.ndarray:
    """pystreed's tree of yes-or-no questions with the fewest training errors, and ``tests`` levels.

    It needs whole rows, so a blank training cell is drawn from the known values of its class.
    """
    from pystreed import STreeDClassifier

    rng, train = np.random.default_rng(seed), train.copy()
    for i, column in enumerate(train.T):
        for label in np.unique(labels):
            blank, known = (labels == label) & (column < 0), column[(labels == label) & (column >= 0)]
            column[blank] = rng.choice(known if len(known) else posterior.sizes[i], blank.sum())

    def questions(table: np.ndarray) -> np.ndarray:
        """Is it this category? Or, for a numeric column, is it at least this interval?"""
        asked = [
            table[:, i] == value if domain.cuts is None else table[:, i] >= value
            for i, domain in enumerate(posterior.domains.values())
            for value in range(int(domain.cuts is not None), len(domain.values))
        ]
        return np.column_stack([np.zeros(len(table)), *asked]).astype(np.int32)

    return STreeDClassifier(max_depth=tests).fit(questions(train), labels).predict(questions(codes))


CASE_POLICIES: dict[str, Callable[..., np.ndarray]] = {
    "Bounded classifier": lambda posterior, codes, tests, *_: Plan(posterior, tests, None).answers(codes),
    "Greedy information gain": greedy_information,
    "Best fixed subset": fixed_subset,
    "Optimal tree": optimal_tree,
}
