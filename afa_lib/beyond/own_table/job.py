"""One model from the first blank to the last case: what is bought, forecast and trained is the same."""

import math
import os
import re
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from afa_lib.beyond.methods.partial_data import PartialDataClassifier
from afa_lib.beyond.methods.value_of_information import value_of_information
from afa_lib.datasets.dataset import Dataset
from afa_lib.datasets.prices import checked_budget, checked_count, feature_prices, fits, shared_fees
from afa_lib.kapoor import BoundedActiveClassifier
from afa_lib.kapoor.losses import checked_loss_matrix
from afa_lib.melville import FeatureAcquirer
from afa_lib.melville.table import Table

Classifier = BoundedActiveClassifier | PartialDataClassifier


@dataclass(frozen=True, eq=False)
class Job:
    """A table, with its prices and penalties, and the classifier that it is meant for.

    With a ``case_budget`` that is a ``BoundedActiveClassifier``, and otherwise a ``PartialDataClassifier``.
    Example: ``Job(read_table("study.csv", "ill", costs="prices.csv"), case_budget=20).cells(budget=500)``
    """

    data: Dataset
    case_budget: float | None = None
    lookahead: int | None = None
    seed: Any = 0

    @cached_property
    def table(self) -> Table:
        """The table as codes. A test that no case could afford is not for sale."""
        table = Table.of(self.data.X, self.data.y, self.data.costs, self.data.available)
        if self.case_budget is None:
            return table
        prices = feature_prices(self.data.costs, table.schema.columns)
        affordable = fits(prices, checked_budget(self.case_budget, "the case budget"))
        return replace(table, available=table.available & affordable)

    @cached_property
    def penalties(self) -> pd.DataFrame:
        """The loss matrix by name, so that it also serves a fold that lacks a class."""
        classes = self.table.classes
        return pd.DataFrame(checked_loss_matrix(self.data.loss_matrix, classes), classes, classes)

    @cached_property
    def fees(self) -> tuple[np.ndarray, np.ndarray]:
        """Each feature's group, and the part of its price that a row pays once for the whole group."""
        return shared_fees(self.data.shared_costs, self.table.schema.columns, self.table.prices.min(axis=0))

    def model(self) -> Classifier:
        """The classifier, not yet fitted."""
        data, penalties = self.data, None if self.data.loss_matrix is None else self.penalties
        if self.case_budget is None:
            return PartialDataClassifier(loss_matrix=penalties, random_state=self.seed)
        options = {"costs": data.costs, "shared_costs": data.shared_costs, "lookahead": self.lookahead}
        return BoundedActiveClassifier(self.case_budget, loss_matrix=penalties, **options)

    def price_of(self, rows: np.ndarray, features: np.ndarray) -> np.ndarray:
        """What each of these cells costs, by position, if they are bought in this order."""
        groups, fees = self.fees
        paid_before = pd.DataFrame({"row": rows, "group": groups[features]}).duplicated().to_numpy()
        return self.table.prices[rows, features] - fees[features] * paid_before

    def cells(
        self,
        *,
        budget: float | None = None,
        n: int | None = None,
        policy: Any = "recommended",
        learner: Any = None,
    ) -> pd.DataFrame:
        """The best ``n`` cells within ``budget``, as ``FeatureAcquirer.ask`` lists them.

        They are for :meth:`model`, unless another ``learner`` is given. A shared fee is in the cost of a
        row's first listed cell. The row's known cells do not waive it, since they were measured another day.

        With a case budget, the list has no test that costs more than that, and leans toward those that tell
        most for their price. The tree may well end up using others.
        """
        data, (_, fees) = self.data, self.fees
        ours = learner is None and policy == "recommended"
        if learner is None:  # Eq. 1 refits it for every candidate, which leaves no time to calibrate
            learner = self.model().set_params(calibrate=False)
        acquirer = FeatureAcquirer(policy, learner=learner, costs=data.costs, random_state=self.seed)
        if not fees.any():
            return acquirer.ask(data.X, data.y, n=n, budget=budget, available=self.table.available)
        limit = math.inf if budget is None else checked_budget(budget)
        rows, features = self.table.queries()
        most = int(fits(np.sort(self.table.prices[rows, features] - fees[features]).cumsum(), limit).sum())
        most = most if n is None else min(most, checked_count(n, "n"))
        if ours:
            acquirer.set_params(policy=partial(value_of_information, sharing=fees > 0))
        picks = acquirer.ask(data.X, data.y, n=None if ours else most, available=self.table.available)
        return self._billed(self._bundled(picks) if ours else picks, limit, most)

    def positions(self, picks: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """The rows and features of listed cells."""
        names = self.table.index.to_flat_index(), pd.Index(self.table.schema.columns, tupleize_cols=False)
        return names[0].get_indexer(picks.row), names[1].get_indexer(picks.feature)

    def _bundled(self, picks: pd.DataFrame) -> pd.DataFrame:
        """Cells that were scored per unit of their full price, ranked afresh with the fees shared.

        Of a row's cells in one group, the best few together give the most for the fee and their own prices.
        They all get that score, and each further cell is worth what it gives for its own price alone.
        """
        (rows, features), (groups, fees) = self.positions(picks), self.fees
        cells = pd.DataFrame({"row": rows, "group": groups[features], "fee": fees[features]})
        cells = cells.assign(value=picks.score * picks.cost, own=picks.cost - cells.fee)
        cells = cells.assign(worth=cells.value / cells.own)[(cells.fee > 0) & (cells.value > 0)]
        cells = cells.sort_values("worth", ascending=False, kind="stable")
        visits = cells.groupby(["row", "group"])
        together = visits.value.cumsum() / (cells.fee + visits.own.cumsum())
        best = together.groupby([cells.row, cells.group]).transform("max")
        picks.loc[cells.index, "score"] = np.minimum(cells.worth, best)
        return picks.sort_values("score", ascending=False, kind="stable")

    def _billed(self, picks: pd.DataFrame, budget: float, count: int) -> pd.DataFrame:
        """The first ``count`` of ``picks``, passing over any that the money left cannot pay for."""
        (rows, features), (groups, fees) = self.positions(picks), self.fees
        costs, visited, spent = dict[int, float](), set(), 0.0
        visits = zip(rows.tolist(), groups[features].tolist(), strict=True)
        for place, (visit, price, fee) in enumerate(zip(visits, picks.cost, fees[features], strict=True)):
            if len(costs) < count and fits(spent + (cost := price - fee * (visit in visited)), budget):
                costs[place], spent = cost, spent + cost
                visited.add(visit)
        return picks.iloc[list(costs)].assign(cost=list(costs.values())).reset_index(drop=True)


def load_classifier(path: str | os.PathLike[str]) -> Classifier:
    """Whichever of the two classifiers was saved there. Example: ``load_classifier("model.json")``"""
    text = Path(path).read_bytes()
    is_partial = re.search(rb'"format":\s*"afa-lib/partial-data"', text)
    return (PartialDataClassifier if is_partial else BoundedActiveClassifier).from_json(text)
