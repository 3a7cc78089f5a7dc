"""Algorithm 1 of Melville et al.: score the queries, buy the best, and repeat.

``FeatureAcquirer.acquire`` and every experiment run this loop. The comments give the paper's line numbers.
notebooks/melville/2a_expected_utility builds it slowly.
"""

import math
from collections.abc import Callable
from typing import Any

from afa_lib.melville.learners import Learner
from afa_lib.melville.queries import Batch, Purse, Queries
from afa_lib.melville.selection import Policy, best_queries, score_queries, state_of


def algorithm1(
    learner: Learner,
    policy: Policy,
    buy: Callable[[Batch], Learner],
    *,
    batch_size: int,
    count: float = math.inf,
    budget: float = math.inf,
    stop: Callable[[], bool] = lambda: False,
    random_state: Any = None,
    sample_blank_columns: bool = False,
) -> Learner:
    """Buy until ``count`` cells, ``budget`` or ``stop()`` ends it. Returns the learner with its last table.

    ``learner`` holds the base learner L and the training set T. It fits the model M = L(T) when a policy or
    the caller asks for it, since buying at random needs none. ``buy`` is the only way to a hidden value: it
    returns the learner with a batch filled in. A cell that stays blank is paid for, unless withdrawn.
    """
    purse = Purse(budget)
    queries = Queries.of(learner.table)  # 1. Q holds a query for each missing value.
    while (queries := queries.within(purse)) and purse.cells < count and not stop():  # 2. Repeat:
        b = int(min(batch_size, count - purse.cells))
        state = state_of(learner, queries, b, random_state)  # 3. Generate a classifier M = L(T).
        scores = score_queries(policy, state, queries)  # 4. Score every query in Q.
        batch = best_queries(scores, state, queries, purse, sample_blank_columns)  # 5. Select the best b, S.
        learner = buy(batch)  # 6 and 7. Acquire the value of every query in S.
        purse = purse.after(batch, learner.table)
        queries = queries.without(batch)  # 8. Remove S from Q.
    return learner  # 9. Return M = L(T).
