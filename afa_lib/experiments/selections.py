"""A look inside Melville's selections: their time, their refits, their ties and what they buy."""

from typing import Any

import numpy as np
import pandas as pd

from afa_lib.acquisition.learners import Learner
from afa_lib.acquisition.policies import ExpectedUtility
from afa_lib.acquisition.selection import Policy
from afa_lib.acquisition.state import State
from afa_lib.acquisition.table import Table
from afa_lib.acquisition.utility import hypotheticals
from afa_lib.datasets.dataset import Dataset
from afa_lib.experiments.acquisition import (
    Policies,
    Schedule,
    labelled_policies,
    purchases,
    schedule_for,
    source_table,
    starting_table,
)
from afa_lib.experiments.folds import Fold, stratified_folds


def watch_selections(
    data: Dataset, policies: Policies, *, first_folds: int, seed: int = 0, **schedule: Any
) -> pd.DataFrame:
    """A row for each selection on the protocol's first folds, on one core and never from the cache.

    Columns: dataset, policy, fold, step; ``ms`` of CPU time; ``refits`` that Eq. 1 calls for; the share of
    ``zeros`` among the scores and of ``tie_breaks`` among the picks; and the ``features`` bought.
    """
    source, plan = source_table(data), schedule_for(data, **schedule)
    splits = stratified_folds(source.labels, repeats=-(-first_folds // 10), folds=10, seed=seed)[:first_folds]
    rows = []
    for label, policy in labelled_policies(policies).items():
        _watch(source, splits[0], policy, Schedule(plan.initial, plan.batch_size, 1))  # loads the kernels
        for number, fold in enumerate(splits):
            steps = _watch(source, fold, policy, plan)
            rows += [{"dataset": data.name, "policy": label, "fold": number} | step for step in steps]
    return pd.DataFrame(rows)


def _watch(source: Table, fold: Fold, policy: Policy, plan: Schedule) -> list[dict[str, Any]]:
    seen: list[tuple[State, np.ndarray]] = []

    def watched(state: State) -> np.ndarray:
        seen[:] = [(state, np.asarray(policy(state)))]
        return seen[0][1]

    table, steps = starting_table(source, fold, plan.initial), list[dict[str, Any]]()
    for batch, seconds in purchases(source, fold, watched, plan, Learner(None, table)):
        if not seen:  # a batch of free cells asks no policy
            continue
        state, scores = seen.pop()
        scored = ~np.isnan(scores)
        refits = hypotheticals(table, state.rows[scored], state.features[scored])[0]
        steps.append(
            {
                "step": len(steps) + 1,
                "ms": 1000 * seconds,
                "refits": len(refits) if isinstance(policy, ExpectedUtility) else 0,
                "zeros": np.mean(scores[scored] == 0),
                "tie_breaks": batch.tie_breaks.mean(),
                "features": [table.schema.columns[j] for j in batch.features],
            }
        )
    return steps
