"""The budgeted learner of Section 2, on a table that hides its cells or step by step with a person.

tables/bought.py reads the values that it buys, and saved/learner.py saves it.
"""

import copy
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from afa_lib.datasets.encoding import Schema, encode_labels, estimator_frame
from afa_lib.datasets.habits import habits_of, is_mark
from afa_lib.kapoor.bounded_classifier import BoundedActiveClassifier, describe_inputs
from afa_lib.kapoor.foresight import Foresight, foresight
from afa_lib.kapoor.ledger import Ledger, Purchase
from afa_lib.kapoor.policies import as_policy, horizon_of, model_for
from afa_lib.kapoor.posterior import Posterior, Probe
from afa_lib.kapoor.saved.learner import SaveableLearner
from afa_lib.kapoor.tables.bought import NOTHING, Bought
from afa_lib.kapoor.tables.domains import column_domains, learned_domain
from afa_lib.names import PROBE_POLICIES, afresh
from afa_lib.nested import PolicyEstimator


def _known(cells: np.ndarray) -> np.ndarray:
    """False for each cell that is blank or holds "!"."""
    positions, distinct = pd.factorize(cells.ravel())
    return ~np.array([*map(is_mark, distinct), True])[positions].reshape(cells.shape)


class _Shelf(NamedTuple):
    """A table's cells, on sale. It stays outside the learner, which keeps only what it has bought."""

    values: np.ndarray
    names: list[Any]  # of the rows
    queues: list[list[list[int]]]  # the rows on sale for each [feature][class], from last to first
    unknown: np.ndarray  # how many cells of each [feature, class] the table lacks
    foreseen: Foresight | None = None


class BudgetedLearner(SaveableLearner, ClassifierMixin, PolicyEstimator):
    """Buys training values within ``learning_budget``, to build the best ``BoundedActiveClassifier``.

    ``fit`` buys from a table. ``start``, ``ask`` and ``tell`` buy from the world. Either way it knows only
    the values that it bought: cuts and values that are not declared come from those alone.

    Parameters
    ----------
    policy : a name, a configured policy such as ``RSFL(k=12)``, or a function of the ``ProbeState``.
        ``fit`` and ``start`` begin from a copy of it. Its settings are parameters, as in ``policy__depth``.
    learning_budget, classifier_budget : b_L in all, and b_C for each case.
    costs : each feature's price, by name or in order. None makes them all 1. Free values are taken first.
    domains : {feature: a list of values or of cuts, {"values": [...]}, {"cuts": [...]}, "numeric" or
        "nominal"}. A category column declares its own.
    model : "dirichlet" is the paper's, with MDL cuts. "shrunk" is ours, which makes more of a handful of
        values. None is "shrunk" for the policy "recommended", and otherwise "dirichlet".
    loss_matrix, shared_costs, lookahead : as for the classifier. The learner itself pays full prices.

    Reference: Kapoor & Greiner 2005, section 2. Example: ``BudgetedLearner("rsfl").fit(X, y).classifier_``
    """

    _named_policies = PROBE_POLICIES

    def __init__(
        self,
        policy: Any = "rsfl",
        *,
        learning_budget: float = 100,
        classifier_budget: float = 3,
        costs: Any = None,
        domains: Any = None,
        loss_matrix: Any = None,
        shared_costs: Any = None,
        lookahead: int | None = None,
        model: str | None = None,
        random_state: Any = None,
    ) -> None:
        self.policy = policy
        self.learning_budget = learning_budget
        self.classifier_budget = classifier_budget
        self.costs = costs
        self.domains = domains
        self.loss_matrix = loss_matrix
        self.shared_costs = shared_costs
        self.lookahead = lookahead
        self.model = model
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "ledger_")

    def fit(self, X: Any, y: Any) -> Self:
        """Spend the budget on the cells of ``X``. An unknown cell cannot be bought.

        If money is left when the known cells run out, :meth:`ask` goes on with the unknown ones.
        """
        self._spend(shelf := self._lay_out(estimator_frame(self, X, reset=True), y))
        self.ledger_.restock(shelf.unknown)
        return self

    def fit_each(self, X: Any, y: Any, budgets: Sequence[float]) -> list[Self]:
        """For each of the rising ``budgets``, the learner that :meth:`fit` gives with that learning budget.

        The runs are one run until a budget's end comes within the policy's sight. There it forks off.
        """
        trunk = copy.copy(self)
        trunk.learning_budget = budgets[-1]
        X = estimator_frame(trunk, X, reset=True)
        shelf, ledger, learners = trunk._lay_out(X, y), trunk.ledger_, []
        if not trunk._bought.kinds:
            shelf = shelf._replace(foreseen=foresight(trunk._policy, ledger, X, shelf.queues))
        sight = max(horizon_of(trunk._policy, ledger.state()), ledger.prices.max())
        for budget in budgets:
            trunk._spend(shelf, budget, sight)
            learners.append(fork := trunk._fork(budget))
            fork._spend(shelf)
            fork.ledger_.restock(shelf.unknown)
        return learners

    def _lay_out(self, X: pd.DataFrame, y: Any) -> _Shelf:
        """Open the accounts for a table, take its free columns, and put its other known cells on sale."""
        self.classes_, labels = encode_labels(y, len(X))
        self._open(X, self.classes_.tolist(), np.bincount(labels[labels >= 0], minlength=len(self.classes_)))
        ledger = self.ledger_
        # One order for all features, so that round robin completes a row before it starts the next.
        order, values = ledger.rng.permutation(len(X))[::-1], X.to_numpy(object)
        members, known = [order[labels[order] == y] for y in range(len(self.classes_))], _known(values)
        queues = [[rows[column[rows]].tolist() for rows in members] for column in known.T]
        stock = np.array([[len(queue) for queue in feature] for feature in queues])
        shelf = _Shelf(values, X.index.tolist(), queues, ledger.rows - stock)
        for i in np.flatnonzero(ledger.prices == 0):
            self._take_column(X.iloc[:, i], labels)
        ledger.restock(stock * (ledger.prices > 0)[:, None])
        return shelf

    def _spend(self, shelf: _Shelf, budget: float = math.inf, sight: float = 0) -> None:
        """Buy until nothing is on offer, or no more than ``sight`` is left of ``budget``."""
        ledger = self.ledger_
        while budget - ledger.spent > sight and (probes := self._next_probes(shelf, budget, sight)):
            for probe in probes:
                i, y = ledger.posterior.positions(probe)
                row = shelf.queues[i][y][int(ledger.rows.item(i, y)) - 1]
                self._buy(probe, shelf.values[row, i], shelf.names[row])

    def _next_probes(self, shelf: _Shelf, budget: float, sight: float) -> list[Probe]:
        if shelf.foreseen and self.ledger_.probes:
            return shelf.foreseen(self.ledger_, budget, sight)
        return [probe] if (probe := self.ledger_.choose(self._policy)) else []

    def _fork(self, budget: float) -> Self:
        twin = copy.copy(self)
        twin._policy, twin.learning_budget = afresh(self._policy), budget
        twin.ledger_, twin._bought, twin._built = self.ledger_.fork(budget), self._bought.copy(), {}
        return twin

    def start(self, y: Any, X: Any = None) -> Self:
        """Begin step by step. ``y`` is the labels of the rows that can be measured, or {class: how many}.

        ``X``, if given, has a row for each label. Its columns are the features, and its known cells are
        taken at no charge. Without it, ``domains`` names the features.
        """
        if isinstance(y, Mapping):
            if X is not None:
                raise ValueError("with X, y must be the label of each of its rows")
            self._open(None, list(y), np.array(list(y.values())))
        else:
            X = None if X is None else estimator_frame(self, X, reset=True)
            classes, labels = encode_labels(y, len(y if X is None else X))
            counts = np.bincount(labels[labels >= 0], minlength=len(classes))
            self._open(X, classes.tolist(), counts, spans=True)  # every known cell is the learner's to see
            if X is not None:
                taken = [self._take_column(column, labels) for _, column in X.items()]
                self.ledger_.restock(self.ledger_.rows - np.array(taken))
        describe_inputs(self, self.posterior_)
        return self

    def _open(
        self, X: pd.DataFrame | None, classes: list[Any], counts: np.ndarray, spans: bool = False
    ) -> None:
        policy = afresh(as_policy(self.policy))
        model = model_for(policy, self.model)
        declared = column_domains(X, self.domains)
        if not declared:
            raise ValueError("the features are not known: give domains, or a table X")
        if counts.dtype.kind not in "iu" and not all(float(count).is_integer() for count in counts):
            raise ValueError(f"y must give a whole number of rows for each class, not {counts.tolist()}")
        kinds = {feature: kind for feature, kind in declared.items() if isinstance(kind, str)}
        domains = declared | {f: learned_domain(kind, [], [], hopeful=True) for f, kind in kinds.items()}
        for feature, habits in () if X is None else zip(X, habits_of(X, spans=spans), strict=True):
            domains[feature] = domains[feature].read_by(habits)  # type: ignore[union-attr]
        seed = self.random_state
        if isinstance(seed, np.random.RandomState | np.random.Generator):
            seed = int.from_bytes(seed.bytes(8))
        ledger = Ledger(
            Posterior.uniform(domains, dict(zip(classes, counts, strict=True))),
            self.learning_budget,
            self.classifier_budget,
            costs=self.costs,
            rows=counts,
            loss_matrix=self.loss_matrix,
            seed=seed,
        )
        # Built now, so that a classifier too large to search is refused before any money is spent.
        self._classifier_for(ledger, ledger.posterior)
        self.ledger_, self._policy, self._model = ledger, policy, model
        self._bought = Bought(kinds, model.numeric_kind)
        self._built: dict[str, Any] = {}
        self._pending: Probe | None = None

    def _take_column(self, column: pd.Series, labels: np.ndarray) -> np.ndarray:
        """Learn from all of a column's known cells at no charge, and say how many each class had."""
        ledger, usable = self.ledger_, _known(column.to_numpy(object)) & (labels >= 0)
        classes, cells = ledger.posterior.classes, zip(labels[usable], column[usable].tolist(), strict=True)
        news = [Purchase(column.name, classes[y], value, 0.0) for y, value in cells]
        ledger.posterior = ledger.previous = self._bought.recounted(ledger.posterior, column.name, news)
        for row, purchase in zip(column.index[usable].tolist(), news, strict=True):
            self._bought.note(row, purchase)
        return np.bincount(labels[usable], minlength=len(classes))

    def _buy(self, probe: Probe, value: Any, row: Any) -> None:
        value, recounted = self._bought.read(value, probe, self.ledger_.posterior)
        self.ledger_.record(probe, value, posterior=recounted)
        self._bought.note(row, Purchase(*probe, value, self.ledger_.costs[probe.feature]))

    def ask(self) -> Probe | None:
        """The (feature, class) to measure next, on a row where it is not yet known. None when it is done.

        It names the same probe until it is told a value.
        """
        if not self.__sklearn_is_fitted__():
            raise NotFittedError("call start(y) first, with the rows' labels or {class: number of rows}")
        if self._pending is None:
            self._pending = self.ledger_.choose(self._policy)
        return self._pending

    def tell(self, value: Any, *, row: Any = None) -> Self:
        """Give the value that was asked for. None or "!" says that it cannot be had, at no charge.

        ``row`` is only noted in ``purchases_``. A value that is refused changes nothing.
        """
        probe = getattr(self, "_pending", None)
        if probe is None:
            raise ValueError("nothing has been asked: call ask() before tell(value)")
        value = self._bought.as_told(value, probe.feature, self.ledger_.posterior.domains[probe.feature])
        if value is NOTHING:
            self.ledger_.skip(probe)
        else:
            self._buy(probe, value, row)
        self._pending = None
        return self

    @property
    def posterior_(self) -> Posterior:
        """The counts of all that has been bought, with cuts that are up to date."""
        check_is_fitted(self)
        if self._built.get("from") is not (posterior := self.ledger_.posterior):
            self._built.clear()
            self._built.update({"from": posterior, "posterior": self._bought.with_latest_cuts(posterior)})
        return self._built["posterior"]

    @property
    def schema_(self) -> Schema:
        """How the columns are read, for ``read_table(path, like=learner)``."""
        return self.classifier_.schema_

    @property
    def spent_(self) -> float:
        check_is_fitted(self)
        return self.ledger_.spent

    @property
    def purchases_(self) -> pd.DataFrame:
        """Every value taken, in order: row, feature, label, value, cost."""
        check_is_fitted(self)
        rows = [(row, *purchase) for row, purchase in self._bought.log]
        frame = pd.DataFrame(rows, columns=["row", *Purchase._fields], dtype=object)
        return frame.infer_objects().astype({"cost": float})

    @property
    def classifier_(self) -> BoundedActiveClassifier:
        """The best classifier for what has been bought so far."""
        posterior, ledger = self.posterior_, self.ledger_
        if "classifier" not in self._built:
            posterior = self._model.beliefs(posterior, ledger.prices, ledger.classifier_budget)
            self._built["classifier"] = self._classifier_for(ledger, posterior)
        return self._built["classifier"]

    def _classifier_for(self, ledger: Ledger, posterior: Posterior) -> BoundedActiveClassifier:
        return BoundedActiveClassifier.from_posterior(
            posterior,
            ledger.classifier_budget,
            costs=ledger.costs,
            loss_matrix=None if self.loss_matrix is None else ledger.loss_matrix,
            shared_costs=self.shared_costs,
            lookahead=self.lookahead,
        )

    def _cases(self, X: Any) -> pd.DataFrame:
        features = pd.Index(self.posterior_.features, tupleize_cols=False)
        return estimator_frame(self, X, reset=False).set_axis(features, axis=1)

    def predict(self, X: Any) -> np.ndarray:
        cases = self._cases(X)
        return self.classifier_.predict(cases).astype(self.classes_.dtype)

    def predict_proba(self, X: Any) -> np.ndarray:
        cases = self._cases(X)
        return self.classifier_.predict_proba(cases)
