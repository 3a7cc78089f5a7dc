"""Kapoor & Greiner's protocol (Section 4): every policy on the same folds, at every learning budget."""

import dataclasses
import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from afa_lib.budgeted import (
    POLICIES,
    RSFL,
    SFL,
    BoundedActiveClassifier,
    Greedy,
    Ledger,
    Posterior,
    as_policy,
)
from afa_lib.budgeted.classifier import encode_table
from afa_lib.budgeted.ledger import Policy
from afa_lib.budgeted.losses import conditional_entropy
from afa_lib.budgeted.plan import Plan
from afa_lib.budgeted.policies import horizon_of
from afa_lib.datasets.bundled import PIMA_LAYOUT_COSTS, load_dataset
from afa_lib.datasets.dataset import Dataset
from afa_lib.datasets.encoding import encode_labels
from afa_lib.datasets.mdl import MDLDiscretizer
from afa_lib.datasets.prices import checked_budget, feature_prices
from afa_lib.experiments.folds import Fold, stratified_folds
from afa_lib.experiments.runs import run_folds

ALL_DATA = "all_data"
PAPER_POLICIES = ("round_robin", "biased_robin", "greedy", "sfl", "rsfl", ALL_DATA)
PAPER_DEPTH = 25
SHARE = "share of "

_EQUAL_COSTS = (10, 20, 25, 30, 40, 50, 75, 100, 125, 150, 175, 200)
_UNEQUAL_COSTS = (25, 50, 75, *range(100, 501, 50))


@dataclass(frozen=True)
class Protocol:
    """The learning budgets and b_C for a set, and whether it is one of the paper's."""

    budgets: tuple[float, ...]
    classifier_budget: float
    in_paper: bool = True


_PROTOCOLS = {
    **dict.fromkeys(["glass2", "breast", "iris", "vote"], Protocol(_EQUAL_COSTS, 3)),
    "heart": Protocol(_UNEQUAL_COSTS, 7),
    **dict.fromkeys(["diabetes_synthetic", "pima"], Protocol(_UNEQUAL_COSTS, 5)),
}


@lru_cache
def _paper_prices(name: str) -> dict[str, float] | None:
    if name not in _PROTOCOLS:
        return None
    return PIMA_LAYOUT_COSTS if name == "pima" else load_dataset(name).costs.to_dict()


def protocol_of(data: Dataset) -> Protocol:
    """The paper's settings for its sets. Any other gets 10 to 200 tests to learn from, and 3 for a case."""
    prices = feature_prices(data.costs, data.X.columns)
    # A user's heart.csv is not the paper's heart unless its features and prices are.
    if dict(zip(data.X.columns, prices, strict=True)) == _paper_prices(data.name):
        return _PROTOCOLS[data.name]
    typical = float(np.median(prices[prices > 0])) if prices.any() else 1.0
    return Protocol(tuple(count * typical for count in (10, 25, 50, 100, 200)), 3 * typical, in_paper=False)


def five_budgets(data: Dataset) -> tuple[float, ...]:
    """Five of the set's budgets, each about twice the last, for side experiments."""
    budgets = protocol_of(data).budgets
    if budgets == _UNEQUAL_COSTS:
        return 25, 50, 100, 200, 500
    return (10, 25, 50, 100, 200) if budgets == _EQUAL_COSTS else budgets


def paper_policy(name: str, data: Dataset, *, classifier_budget: float | None = None, **changes: Any) -> Any:
    """The named policy as the paper's figures run it on ``data``, but for ``changes``.

    That is with ties to the first pair, d = 25 and K = classes × b_C. Outside the paper's sets, a name
    means the library's defaults, which do not depend on the currency.
    """
    protocol, policy = protocol_of(data), as_policy(name)
    settings: dict[str, Any] = {}
    if protocol.in_paper and isinstance(policy, SFL):
        settings = {"ties": "first"} | ({} if isinstance(policy, Greedy) else {"depth": PAPER_DEPTH})
        if isinstance(policy, RSFL):
            tests = protocol.classifier_budget if classifier_budget is None else classifier_budget
            settings["k"] = max(1, int(data.y.nunique() * min(tests, 1e6)))
    return dataclasses.replace(policy, **settings | changes)  # type: ignore[type-var]


def _with_abstentions(data: Dataset) -> pd.DataFrame:
    """In the paper's vote, a blank is a third value."""
    if data.name != "vote" or not protocol_of(data).in_paper:
        return data.X
    return data.X.astype(object).fillna("?").astype(pd.CategoricalDtype(["n", "y", "?"]))


def prepared(data: Dataset) -> Dataset:
    """The set as the paper's experiments see it: discretised once, on all of its rows."""
    return dataclasses.replace(data, X=MDLDiscretizer().fit_transform(_with_abstentions(data), data.y))


def describe_features(data: Dataset, *, classifier_budget: float | None = None) -> pd.DataFrame:
    """For each feature: its cost, its number of values, Eq. 9, and whether All Data's classifier uses it."""
    budget = protocol_of(data).classifier_budget if classifier_budget is None else classifier_budget
    classifier = BoundedActiveClassifier(budget, costs=data.costs).fit(_with_abstentions(data), data.y)
    nodes, posterior = [classifier.tree()], classifier.posterior_
    for node in nodes:
        nodes += node.branches.values()
    used = {node.test for node in nodes}
    rows = [
        (data.name, feature, cost, size, conditional_entropy(posterior, feature), feature in used)
        for feature, cost, size in zip(
            posterior.features, classifier.plan_.prices, posterior.sizes, strict=True
        )
    ]
    return pd.DataFrame(rows, columns=["dataset", "feature", "cost", "values", "entropy", "in_classifier"])


@dataclass(frozen=True)
class _Settings:
    budgets: tuple[float, ...]
    classifier_budget: float
    per_fold: bool
    shuffle_columns: bool
    classifier: dict[str, Any]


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
    shuffle_columns: bool = False,
    loss_matrix: Any = None,
    shared_costs: Any = None,
    lookahead: int | None = None,
    shares: bool = False,
    jobs: int = 1,
    scheduler: str = "",
    cache: bool = True,
) -> pd.DataFrame:
    """Test error by learning budget, as ``dataset, policy, repeat, fold, spend, metric, value``.

    policies : names (with "all_data"), configured policies and functions, in a list or as {label: policy}.
        Names follow :func:`paper_policy`; ``budgets`` and ``classifier_budget`` follow :func:`protocol_of`.
    discretise : "whole" cuts numeric columns once on all rows, as the paper does, which leaks the test rows.
        "per_fold" cuts them on each training fold, and is the default outside the paper's sets.
    shuffle_columns : give each repeat a column order of its own.
    loss_matrix, shared_costs, lookahead : as for the classifier. "error" is then the mean penalty.
    shares : also give each feature's share of the largest budget, in rows that :func:`spending` reads.
    """
    if discretise not in (None, "whole", "per_fold"):
        raise ValueError(f"discretise must be 'whole' or 'per_fold', not {discretise!r}")
    if budgets is not None and not len(budgets):
        raise ValueError("budgets must hold at least one learning budget")
    sets = [data] if isinstance(data, Dataset) else list(data)
    if not sets or not all(isinstance(one, Dataset) for one in sets):
        raise ValueError("data must be a Dataset or a list of them, from load_dataset or read_table")
    if len({one.name for one in sets}) < len(sets):
        raise ValueError(f"the sets need different names, not {[one.name for one in sets]}")
    keys, tasks = [], []
    for one in sets:
        protocol, labelled = protocol_of(one), one.y.notna().to_numpy()
        settings = _Settings(
            tuple(sorted({checked_budget(b) for b in (protocol.budgets if budgets is None else budgets)})),
            protocol.classifier_budget if classifier_budget is None else classifier_budget,
            per_fold=discretise == "per_fold" if discretise else not protocol.in_paper,
            shuffle_columns=shuffle_columns,
            classifier={"loss_matrix": loss_matrix, "shared_costs": shared_costs, "lookahead": lookahead},
        )
        X, y = _with_abstentions(one).loc[labelled], one.y.loc[labelled]
        costs = dict(zip(X.columns, feature_prices(one.costs, X.columns).tolist(), strict=True))
        splits = stratified_folds(y, repeats=repeats, folds=folds, seed=seed)
        runs = [list(run) for _, run in itertools.groupby(splits, key=lambda fold: fold.repeat)]
        for label, policy in _labelled(policies).items():
            if isinstance(policy, str) and policy != ALL_DATA:
                policy = paper_policy(policy, one, classifier_budget=classifier_budget)
            keys += [(one.name, label)] * len(runs)
            tasks += [(X, y, costs, policy, settings, run) for run in runs]
    label = ", ".join(one.name for one in sets)
    options: dict[str, Any] = {"jobs": jobs, "scheduler": scheduler, "cache": cache, "label": label}
    found = run_folds(_run_repeat, tasks, code="afa_lib.budgeted", **options)
    rows = [(*key, *row) for key, run in zip(keys, found, strict=True) for row in run]
    results = pd.DataFrame(rows, columns=["dataset", "policy", "repeat", "fold", "spend", "metric", "value"])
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


def _labelled(policies: Any) -> dict[str, Any]:
    if isinstance(policies, str) or callable(policies):
        policies = [policies]
    pairs = list(policies.items() if isinstance(policies, Mapping) else ((_label(p), p) for p in policies))
    if not pairs or len(dict(pairs)) < len(pairs):
        raise ValueError(
            f"give each policy a label of its own, as {{label: policy}}, not {[p[0] for p in pairs]}"
        )
    for _, policy in pairs:
        if policy != ALL_DATA:
            as_policy(policy)
    return dict(pairs)


def _label(policy: Any) -> str:
    if type(policy) in POLICIES.values():
        changed = [f"{k}={v!r}" for k, v in vars(policy).items() if v != getattr(type(policy)(), k)]
        return f"{type(policy).__name__}({', '.join(changed)})" if changed else policy.name
    return policy if isinstance(policy, str) else getattr(policy, "__name__", type(policy).__name__)


def _run_repeat(
    X: pd.DataFrame, y: pd.Series, costs: dict[Any, float], policy: Any, settings: _Settings, run: list[Fold]
) -> list[tuple[int, int, float, str, float]]:
    """One policy on the folds of one cross-validation."""
    classes, labels = encode_labels(y, len(X))
    if settings.shuffle_columns:
        X = X.iloc[:, np.random.default_rng([run[0].seed, 1]).permutation(X.shape[1])]
    found = []
    for fold in run:
        if settings.per_fold or fold is run[0]:
            seen = fold.train if settings.per_fold else slice(None)
            domains = BoundedActiveClassifier(0).fit(X.iloc[seen], y.iloc[seen]).posterior_.domains
            codes = encode_table(X, domains)
        prior = np.bincount(labels[fold.train], minlength=len(classes)) / len(fold.train)
        start = Posterior(domains, classes.tolist(), prior)
        rows = _run_fold(start, codes, labels, costs, policy, settings, fold)
        found += [(fold.repeat, fold.fold, *row) for row in rows]
    return found


def _run_fold(
    start: Posterior,
    codes: np.ndarray,
    labels: np.ndarray,
    costs: dict[Any, float],
    policy: Any,
    settings: _Settings,
    fold: Fold,
) -> list[tuple[float, str, float]]:
    def error(posterior: Posterior) -> float:
        plan = Plan(posterior, settings.classifier_budget, prices, **settings.classifier)
        return float(plan.penalties[plan.answers(codes[fold.test]), labels[fold.test]].mean())

    prices, budgets = [costs[feature] for feature in start.features], settings.budgets
    if policy == ALL_DATA:
        everything = error(start.counted(codes[fold.train], labels[fold.train]))
        return [(budget, "error", everything) for budget in budgets]
    error(start)  # refuses too large a classifier before any work
    free = np.where(np.array(prices) == 0, codes[fold.train], -1)
    options = {"costs": prices, "loss_matrix": settings.classifier["loss_matrix"], "seed": fold.seed}
    ledger = Ledger(
        start.counted(free, labels[fold.train]), budgets[-1], settings.classifier_budget, **options
    )
    finished = _spend(ledger, policy, codes[fold.train], labels[fold.train], budgets)
    spent = dict.fromkeys(costs, 0.0)
    for purchase in finished[-1].history:
        spent[purchase.feature] += purchase.cost / finished[-1].spent
    rows = [(budget, "error", error(end.posterior)) for budget, end in zip(budgets, finished, strict=True)]
    return rows + [(budgets[-1], f"{SHARE}{feature}", share) for feature, share in spent.items()]


def _spend(
    ledger: Ledger, policy: Policy, codes: np.ndarray, labels: np.ndarray, budgets: Sequence[float]
) -> list[Ledger]:
    """The ledger at the end of each budget, exactly as if ``BudgetedLearner`` had been fitted for each.

    The runs are one run until a budget's end comes within the policy's sight. There it forks off.
    """
    posterior, order = ledger.posterior, ledger.rng.permutation(len(labels))
    members = [codes[order[labels[order] == y]][::-1] for y in range(len(posterior.classes))]
    queues = [
        [[domain.values[code] for code in rows[:, i].tolist() if code >= 0 and price] for rows in members]
        for i, (domain, price) in enumerate(zip(posterior.domains.values(), ledger.prices, strict=True))
    ]
    ledger.restock([[len(queue) for queue in feature] for feature in queues])

    def buy(books: Ledger) -> bool:
        if (probe := books.choose(policy)) is not None:
            i, y = posterior.positions(probe)
            books.record(probe, queues[i][y][int(books.rows[i, y]) - 1])
        return probe is not None

    sight, finished = max(horizon_of(policy, ledger.state()), ledger.prices.max()), []
    for budget in budgets:
        while budget - ledger.spent > sight and buy(ledger):
            pass
        finished.append(ledger.fork(budget))
        while buy(finished[-1]):
            pass
    return finished
