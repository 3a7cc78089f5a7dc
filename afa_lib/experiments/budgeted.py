"""Kapoor & Greiner's protocol (Section 4): every policy on the same folds, at every learning budget."""

import dataclasses
import itertools
import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from afa_lib.datasets.dataset import Dataset
from afa_lib.datasets.prices import checked_budget, checked_count, feature_prices, fits
from afa_lib.experiments.budgeted_folds import ALL_DATA, SHARE, domains_of, run_repeat
from afa_lib.experiments.comparison import (
    check_settings,
    labelled,
    listed_sets,
    meaning_of,
    settings_of,
    with_settings,
)
from afa_lib.experiments.folds import stratified_folds
from afa_lib.experiments.paper_settings import priced, protocol_of, with_abstentions
from afa_lib.experiments.progress import counting
from afa_lib.experiments.statistics import conditions_of
from afa_lib.experiments.trials import Trial, run_trials
from afa_lib.kapoor import SFL, BudgetedLearner, as_policy
from afa_lib.kapoor.policies import model_for
from afa_lib.names import PROBE_POLICIES

PAPER_POLICIES = ("round_robin", "biased_robin", "greedy", "sfl", "rsfl", ALL_DATA)


def compare_budgeted(
    data: Dataset | Iterable[Dataset],
    policies: Any = PAPER_POLICIES,
    *,
    budgets: Sequence[float] | None = None,
    classifier_budget: float | None = None,
    costs: Any = None,
    repeats: int = 50,
    folds: int = 5,
    first_folds: int | None = None,
    seed: int = 0,
    discretise: str = "bought",
    ties: str | None = None,
    shuffle_columns: bool = False,
    loss_matrix: Any = None,
    shared_costs: Any = None,
    lookahead: int | None = None,
    model: str | None = None,
    shares: bool = False,
    jobs: int = 1,
    scheduler: str = "",
    cache: bool | str = True,
    **settings: Any,
) -> pd.DataFrame:
    """Test error by learning budget on one set or several, as in Kapoor & Greiner 2005, section 4.

    policies : names (with "all_data"), configured policies and functions, in a list or as {label: policy}.
        On a set that carries the paper's settings, those fill in whatever a policy leaves unset: ties to the
        first pair, d = 25 and K = classes × b_C.
    budgets, classifier_budget : b_L and b_C. By default the set's own, or 10 to 200 tests and 3 a case.
    costs : prices in place of ``data.costs``.
    first_folds : stop after this many of the ``repeats`` × ``folds``, as in ``compare_acquisition``.
    discretise : "bought" cuts numeric columns by the bought values alone, as a real learner must. "whole"
        cuts them once on all rows, as the paper does, which leaks the unbought cells and the test rows.
        "per_fold" leaks the unbought cells.
    ties, settings : such as ``ties="random"`` or ``k=12``, for every policy that has a setting of that name.
    shuffle_columns : give each repeat a column order of its own.
    loss_matrix, shared_costs, lookahead : as for the classifier. "error" is then the mean penalty.
    model : as for ``BudgetedLearner``, for every policy. None is each policy's own.
    shares : also give each feature's share of the largest budget, in rows that :func:`spending` reads.
    jobs, scheduler : worker processes (-1: every core), or the address of a Dask cluster.
    cache : keep the folds of the library's own code. A version, such as "v2", keeps those of yours too.

    Returns a frame of ``dataset, policy, repeat, fold, spend, metric, value``. Example::

        results = compare_budgeted(load_dataset("iris"), ["round_robin", "rsfl"], repeats=5)
    """
    if discretise not in ("bought", "whole", "per_fold"):
        raise ValueError(f"discretise must be 'bought', 'whole' or 'per_fold', not {discretise!r}")
    if budgets is not None and not len(budgets):
        raise ValueError("budgets must hold at least one learning budget")
    model_for(None, model)
    sets = [one if costs is None else dataclasses.replace(one, costs=costs) for one in listed_sets(data)]
    changes = settings | ({} if ties is None else {"ties": SFL(ties=ties).ties})
    named = labelled(policies, PROBE_POLICIES, changes)
    check_settings(settings, [paper_policy(policy, sets[0]) for policy in named.values()])
    options = {"loss_matrix": loss_matrix, "shared_costs": shared_costs, "lookahead": lookahead}
    count = folds * repeats if first_folds is None else checked_count(first_folds, "first_folds", least=1)
    cut_short = {"folds_per_run": folds} if count < folds else {}
    trials = []
    for one in sets:
        protocol, has_label = protocol_of(one), one.y.notna().to_numpy()
        X, y = with_abstentions(one).loc[has_label], one.y.loc[has_label]
        spends = tuple(sorted(set(map(checked_budget, protocol.budgets if budgets is None else budgets))))
        learner = BudgetedLearner(
            classifier_budget=_case_budget(one, classifier_budget),
            costs=dict(zip(X.columns, feature_prices(one.costs, X.columns).tolist(), strict=True)),
            domains=domains_of(X, y) if discretise == "whole" else None,
            model=model,
            **options,
        )
        splits = stratified_folds(y, repeats=repeats, folds=folds, seed=seed)[:count]
        runs = [list(run) for _, run in itertools.groupby(splits, key=lambda fold: fold.repeat)]
        for label, given in named.items():
            policy = with_settings(paper_policy(given, one, classifier_budget=classifier_budget), changes)
            for run in runs:
                table = X.iloc[:, run[0].rng(1).permutation(X.shape[1])] if shuffle_columns else X
                arguments = table, y, policy, learner, spends, discretise, shares, run
                trials.append(
                    Trial({"dataset": one.name, "policy": label} | cut_short, run_repeat, arguments)
                )
    return run_trials(trials, jobs=jobs, scheduler=scheduler, cache=cache)


def paper_policy(given: Any, data: Dataset, *, classifier_budget: float | None = None) -> Any:
    """The policy, with the figures' settings wherever the user gave none.

    Outside the paper's sets the library's defaults hold, which do not depend on the currency.
    """
    policy = given if given == ALL_DATA else as_policy(given)
    if not data.kapoor or not isinstance(policy, SFL):
        return policy
    tests = data.kapoor.classifier_budget if classifier_budget is None else classifier_budget
    figures = {"ties": "first", "depth": 25, "k": max(1, int(data.y.nunique() * min(tests, 1e6)))}
    unset = {name: value for name, value in figures.items() if getattr(policy, name, None) is None}
    return with_settings(policy, unset)


def compare_kapoor(
    data: Dataset | Iterable[Dataset],
    policies: Any,
    *,
    loss: str | None = None,
    equal_scores: str | None = None,
    depth: str = "depth 25",
    k: str | int = "classes × b_C",
    heart_prices: str = "full prices",
    discretise: str | None = None,
    **options: Any,
) -> pd.DataFrame:
    """``compare_budgeted``, with its ``options``, under one reading of the paper. Ours makes the figures.

    A reading that is given holds for every policy. ``k`` may also be a number. ``discretise`` is by default
    "whole" on the paper's own sets, as in its figures. On any other table it is "bought", which is no leak.
    """
    ties = {None: None, "the first pair": "first", "a random pair": "random", "the last pair": "last"}
    reading = {
        "own_loss": meaning_of(loss, "loss", {None: None, "all features": False, "the probed feature": True}),
        "ties": meaning_of(equal_scores, "equal_scores", ties),
        "depth": meaning_of(depth, "depth", {"depth 25": None, "depth 10": 10}),
    }
    sets, results = [priced(one, heart_prices) for one in listed_sets(data)], []
    replaced = [*options, *(name for name, value in reading.items() if value is not None)]
    named = labelled(policies, PROBE_POLICIES, replaced)
    # A reading is one of the whole paper, so it may hold settings that none of these policies has.
    known = set().union(*(settings_of(paper_policy(policy, sets[0])) for policy in named.values()))
    with counting("", total=len(sets)) as advance:
        for one in sets:
            reading["k"] = _k_under(k, one, options.get("classifier_budget"))
            own = {name: value for name, value in reading.items() if name in known and value is not None}
            own["discretise"] = discretise or ("whole" if one.kapoor else "bought")
            results.append(compare_budgeted(one, named, **own | options))
            advance()
    return pd.concat(results, ignore_index=True)


def _k_under(reading: str | int, data: Dataset, classifier_budget: float | None) -> int | None:
    """RSFL's K, or None for the paper's rule. The readings differ only where prices do."""
    if not isinstance(reading, str):
        return reading
    prices = feature_prices(data.costs, data.X.columns)
    tests = (classifier_budget or protocol_of(data).classifier_budget) / (prices.mean() or 1)
    meanings = {
        "classes × b_C": None,
        "classes × tests at the mean price": max(round(data.y.nunique() * tests), 1),
        "6, as on glass": 6,
    }
    k = meaning_of(reading, "k", meanings)
    return k if len(set(prices)) > 1 else None


def _case_budget(data: Dataset, given: float | None) -> float:
    if given is not None:
        return checked_budget(given, "classifier_budget")
    own = protocol_of(data).classifier_budget
    if not fits(feature_prices(data.costs, data.X.columns).min(), own):
        warnings.warn(
            f"no test of {data.name} fits its own budget for a case; set classifier_budget", stacklevel=3
        )
    return own


def spending(results: pd.DataFrame) -> pd.DataFrame:
    """From results with ``shares``: each ``feature``'s mean ``share``, by set, policy and condition.

    ``top_two`` is the mean share of whichever two features each fold spent most on.
    """
    rows = results[results.metric.str.startswith(SHARE)]
    if rows.empty:
        raise ValueError("these results have no shares: pass shares=True to compare_budgeted")
    curve = ["dataset", "policy", *conditions_of(rows)]
    by_fold = rows.groupby([*curve, "repeat", "fold"], dropna=False).value
    rows = rows.assign(feature=rows.metric.str.removeprefix(SHARE))
    rows["top_two"] = rows.value.where(by_fold.rank(method="first", ascending=False).to_numpy() <= 2, 0)
    means = rows.groupby([*curve, "feature"], sort=False, dropna=False)[["value", "top_two"]].mean()
    means["top_two"] = means.groupby(curve, dropna=False).top_two.transform("sum")
    return means.rename(columns={"value": "share"}).reset_index()
