"""Kapoor & Greiner's protocol (Section 4): every policy on the same folds, at every learning budget."""

import dataclasses
import itertools
from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from afa_lib.datasets.dataset import Dataset
from afa_lib.datasets.prices import checked_budget, feature_prices
from afa_lib.experiments.budgeted_folds import ALL_DATA, SHARE, run_repeat
from afa_lib.experiments.comparison import COLUMNS, labelled, listed_sets
from afa_lib.experiments.folds import stratified_folds
from afa_lib.experiments.paper_settings import paper_policy, protocol_of, with_abstentions
from afa_lib.experiments.runs import run_folds
from afa_lib.kapoor import SFL, BudgetedLearner, as_policy
from afa_lib.kapoor.policies import is_named

PAPER_POLICIES = ("round_robin", "biased_robin", "greedy", "sfl", "rsfl", ALL_DATA)


def compare_budgeted(
    data: Dataset | Iterable[Dataset],
    policies: Any = PAPER_POLICIES,
    *,
    budgets: Sequence[float] | None = None,
    classifier_budget: float | None = None,
    repeats: int = 50,
    folds: int = 5,
    seed: int = 0,
    discretise: str | None = None,
    ties: str | None = None,
    shuffle_columns: bool = False,
    loss_matrix: Any = None,
    shared_costs: Any = None,
    lookahead: int | None = None,
    model: str | None = None,
    shares: bool = False,
    jobs: int = 1,
    scheduler: str = "",
    cache: bool = True,
) -> pd.DataFrame:
    """Test error by learning budget on one set or several, as in Kapoor & Greiner 2005, section 4.

    policies : names (with "all_data"), configured policies and functions, in a list or as {label: policy}.
        On a set that carries the paper's settings, a name runs with those: ties to the first pair, d = 25
        and K = classes × b_C. A configured policy runs as given, and has the name only if it is the same.
    budgets, classifier_budget : b_L and b_C. By default the set's own, or 10 to 200 tests and 3 a case.
    discretise : "bought" cuts numeric columns by the bought values alone, as a real learner must. "whole"
        cuts them once on all rows, which leaks the unbought cells and the test rows. It is what the paper
        does, and so the default for a set with the paper's settings. "per_fold" leaks the unbought cells.
    ties : "first" or "random", for the policies named "greedy", "sfl" and "rsfl".
    shuffle_columns : give each repeat a column order of its own.
    loss_matrix, shared_costs, lookahead : as for the classifier. "error" is then the mean penalty.
    model : "dirichlet" or "shrunk" for every policy, as for ``BudgetedLearner``. None is each policy's own.
    shares : also give each feature's share of the largest budget, in rows that :func:`spending` reads.

    Returns a frame of ``dataset, policy, repeat, fold, spend, metric, value``. Example::

        results = compare_budgeted(load_dataset("iris"), ["round_robin", "rsfl"], discretise="bought")
    """
    if discretise not in (None, "bought", "whole", "per_fold"):
        raise ValueError(f"discretise must be 'bought', 'whole' or 'per_fold', not {discretise!r}")
    if budgets is not None and not len(budgets):
        raise ValueError("budgets must hold at least one learning budget")
    sets, tie_rule = listed_sets(data), {} if ties is None else {"ties": SFL(ties=ties).ties}

    def run_as(policy: Any, one: Dataset) -> Any:
        if not isinstance(policy, str) or policy == ALL_DATA:
            return policy if policy == ALL_DATA else as_policy(policy)
        changes = tie_rule if isinstance(as_policy(policy), SFL) else {}
        return paper_policy(policy, one, classifier_budget=classifier_budget, **changes)

    def label_of(policy: Any) -> str:
        if not is_named(policy):
            return type(policy).__name__
        if all(policy == run_as(policy.name, one) for one in sets):
            return policy.name
        changed = [
            f"{k}={v!r}" for k, v in dataclasses.asdict(policy).items() if v != getattr(type(policy), k)
        ]
        return f"{type(policy).__name__}({', '.join(changed)})"

    named, keys, tasks = labelled(policies, label_of), [], []
    for one in sets:
        protocol, has_label = protocol_of(one), one.y.notna().to_numpy()
        spends = tuple(
            sorted({checked_budget(b) for b in (protocol.budgets if budgets is None else budgets)})
        )
        X, y = with_abstentions(one).loc[has_label], one.y.loc[has_label]
        costs = dict(zip(X.columns, feature_prices(one.costs, X.columns).tolist(), strict=True))
        b_c = protocol.classifier_budget if classifier_budget is None else classifier_budget
        learner = BudgetedLearner(
            classifier_budget=b_c,
            costs=costs,
            model=model,
            loss_matrix=loss_matrix,
            shared_costs=shared_costs,
            lookahead=lookahead,
        )
        splits = stratified_folds(y, repeats=repeats, folds=folds, seed=seed)
        runs = [list(run) for _, run in itertools.groupby(splits, key=lambda fold: fold.repeat)]
        for label, policy in named.items():
            keys += [(one.name, label)] * len(runs)
            tasks += [
                (
                    X.iloc[:, run[0].rng(1).permutation(X.shape[1])] if shuffle_columns else X,
                    y,
                    run_as(policy, one),
                    learner,
                    spends,
                    discretise or ("whole" if one.kapoor else "bought"),
                    shares,
                    run,
                )
                for run in runs
            ]
    names = ", ".join(one.name for one in sets)
    found = run_folds(
        run_repeat, tasks, code="afa_lib.kapoor", jobs=jobs, scheduler=scheduler, cache=cache, label=names
    )
    rows = [(*key, *row) for key, run in zip(keys, found, strict=True) for row in run]
    results = pd.DataFrame(rows, columns=COLUMNS)
    return results if shares else results[results.metric == "error"].reset_index(drop=True)


def spending(results: pd.DataFrame) -> pd.DataFrame:
    """From results with ``shares``: ``dataset, policy, feature, share``, the mean over the folds.

    ``top_two`` is the mean share of whichever two features each fold spent most on.
    """
    rows = results[results.metric.str.startswith(SHARE)]
    if rows.empty:
        raise ValueError("these results have no shares: pass shares=True to compare_budgeted")
    rows, curve = rows.assign(feature=rows.metric.str.removeprefix(SHARE)), ["dataset", "policy"]
    two = rows.sort_values("value").groupby([*curve, "repeat", "fold"]).tail(2)
    top_two = two.groupby([*curve, "repeat", "fold"]).value.sum().groupby(curve).mean().rename("top_two")
    means = rows.groupby([*curve, "feature"], sort=False).value.mean().rename("share").reset_index()
    return means.join(top_two, on=curve)
