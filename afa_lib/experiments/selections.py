"""A look inside Melville's selections: their time, their refits, their ties and what they buy."""

import copy
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from afa_lib.datasets.dataset import Dataset
from afa_lib.experiments.acquisition import (
    Policies,
    Schedule,
    labelled_policies,
    mean_price,
    protocol_table,
    schedule_for,
    simulate,
    starting_table,
)
from afa_lib.experiments.clock import cpu_seconds
from afa_lib.experiments.folds import Fold, stratified_folds
from afa_lib.melville.expected_utility import hypotheticals
from afa_lib.melville.learners import Learner
from afa_lib.melville.policies import ExpectedUtility
from afa_lib.melville.queries import Batch
from afa_lib.melville.selection import Policy
from afa_lib.melville.state import CellState
from afa_lib.melville.table import Table


def watch_selections(
    data: Dataset, policies: Policies, *, first_folds: int, seed: int = 0, **schedule: Any
) -> pd.DataFrame:
    """A row for each selection on the protocol's first folds, on one core and never from the cache.

    Columns: dataset, policy, fold, step; ``ms`` of CPU time; ``refits`` that Eq. 1 calls for; the share of
    ``zeros`` among the scores and of ``tie_breaks`` among the picks; and the ``features`` bought.
    """
    source, plan = protocol_table(data), schedule_for(data, **schedule)
    splits = stratified_folds(source.labels, repeats=-(-first_folds // 10), folds=10, seed=seed)[:first_folds]
    for_sale = 10 * plan.batch_size  # few, so that loading the kernels is quick for any policy
    initial = max(plan.initial, np.isfinite(source.codes[splits[0].train]).sum() - for_sale)
    rows = []
    for label, policy in labelled_policies(policies).items():
        _watch(source, splits[0], policy, replace(plan, initial=initial, cells=plan.batch_size))
        for number, fold in enumerate(splits):
            steps = _watch(source, fold, policy, plan)
            rows += [{"dataset": data.name, "policy": label, "fold": number} | step for step in steps]
    return pd.DataFrame(rows)


def _watch(source: Table, fold: Fold, policy: Policy, plan: Schedule) -> list[dict[str, Any]]:
    table, steps = starting_table(source, fold, plan.initial), list[dict[str, Any]]()
    seen: list[tuple[CellState, np.ndarray, float]] = []
    own = copy.deepcopy(policy)

    def watched(state: CellState) -> Any:
        started = cpu_seconds()
        scores = own(state)
        seen[:] = [(state, np.asarray(scores), started)]
        return scores

    def record(batch: Batch) -> None:
        if not seen:  # a batch of free cells asks no policy
            return
        state, scores, started = seen.pop()
        seconds, scored = cpu_seconds() - started, ~np.isnan(scores)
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

    budget = plan.cells * mean_price(source)
    simulate(source, fold, watched, Learner(None, table), plan.batch_size, budget, fold.rng(1), watch=record)
    return steps
