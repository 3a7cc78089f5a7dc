"""Section 2's bounded active classifier: a scikit-learn estimator that also takes one case at a time.

The search for the best tree (Eq. 2) is kernels/search.py, and plan.py grows the tree with it.
notebooks/kapoor/2b_classifier builds all this slowly.
"""

from collections.abc import Callable, Hashable, Mapping
from itertools import compress
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from afa_lib.datasets.encoding import Schema, encode_labels, estimator_frame, numbers_of, obtainable_cells
from afa_lib.datasets.habits import habits_of, is_blank, warn_of_unseen
from afa_lib.datasets.new_cases import flagged, unseen_cells
from afa_lib.datasets.prices import checked_budget, feature_prices, shared_fees
from afa_lib.kapoor.calibration.tempering import chosen_exponent, tempered
from afa_lib.kapoor.plan import ANSWER, Node, Plan
from afa_lib.kapoor.policies import model_for
from afa_lib.kapoor.posterior import Posterior
from afa_lib.kapoor.saved import storage
from afa_lib.kapoor.showing.tree import MOST_LINES, Tree, legible_tree, tree_lines, written_out
from afa_lib.kapoor.tables.domains import UNKNOWN, UNSEEN, Domain, column_domains, learned_domain


class Decision(NamedTuple):
    """The answer for one case."""

    label: Any
    probability: float
    spend: float
    results: dict[Any, Any]  # the tests asked for, in order, and what they gave


def encode_table(X: pd.DataFrame, domains: Mapping[Hashable, Domain]) -> np.ndarray:
    return np.column_stack([d.encode(X.iloc[:, j]) for j, d in enumerate(domains.values())])


def describe_inputs(estimator: Any, posterior: Posterior) -> None:
    """Set what scikit-learn's fit would have, on an estimator that was not given a table."""
    mixed = len({type(label) for label in posterior.classes}) > 1
    estimator.classes_ = np.array(posterior.classes, dtype=object if mixed else None)
    estimator.n_features_in_ = len(posterior.features)
    vars(estimator).pop("feature_names_in_", None)
    if all(isinstance(feature, str) for feature in posterior.features):
        estimator.feature_names_in_ = np.array(posterior.features, dtype=object)


class BoundedActiveClassifier(storage.Saveable, ClassifierMixin, BaseEstimator):
    """The decision tree of least expected loss under naive Bayes that never spends over ``budget`` (Eq. 2).

    A test whose value is unknown (NaN or "!") costs nothing, and the classifier plans again without it. A
    value is read as the training table's were. A category unseen there is paid for, tells it nothing, and
    gives a warning. A column that is full of such categories is a ``ValueError``.

    Parameters
    ----------
    budget : the most that one case may cost, b_C.
    costs : each test's price, by column name or in order. None makes them all 1.
    loss_matrix : entry [i, j] is the penalty for answering class i when the truth is j. None is 0/1 loss.
    shared_costs : {(feature, ...): amount}, a part of these features' prices that a case pays only once.
    lookahead : None searches exactly. A number plans only that many tests ahead, again after each result.
    domains : {feature: its values, or a numeric column's cuts}. Other numeric columns get MDL cuts.
    calibrate : ``fit`` shrinks and tempers the counts, so that a stated probability can be believed. False
        gives the paper's model, which is too confident.

    Reference: Kapoor & Greiner 2005, section 2. Example: ``BoundedActiveClassifier(3).fit(X, y)``
    """

    takes_frames = True  # which spares Algorithm 1 a trial fit to find that out

    def __init__(
        self,
        budget: float = 3,
        *,
        costs: Any = None,
        loss_matrix: Any = None,
        shared_costs: Any = None,
        lookahead: int | None = None,
        domains: Any = None,
        calibrate: bool = True,
    ) -> None:
        self.budget = budget
        self.costs = costs
        self.loss_matrix = loss_matrix
        self.shared_costs = shared_costs
        self.lookahead = lookahead
        self.domains = domains
        self.calibrate = calibrate

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "plan_")

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from every known cell of the labelled rows. Uncalibrated, that is the paper's All Data."""
        return self.fit_tempered(X, y, None)

    def fit_tempered(self, X: Any, y: Any, exponent: float | None) -> Self:
        """:meth:`fit`, with the calibration's ``exponent_`` given. None has cross-validation choose it."""
        X = estimator_frame(self, X, reset=True)
        (classes, labels), self.target_ = encode_labels(y, len(X)), storage.target_name(y)
        X, labels = X.loc[labels >= 0], labels[labels >= 0]
        declared, domains, numbers = column_domains(X, self.domains), {}, {}
        for (feature, column), habits in zip(X.items(), habits_of(X), strict=True):
            if (domain := declared[feature]) == "numeric":
                numbers[feature], domain = numbers_of(column, habits), Domain.between([])
            elif isinstance(domain, str):
                values = [value for value in column.to_numpy(object) if not is_blank(value)]
                domain = learned_domain(domain, values, None, hopeful=False)
            domains[feature] = domain.read_by(habits)
        codes = encode_table(X, domains)
        for row, j in np.argwhere(codes == UNSEEN)[:1]:
            raise ValueError(f"column {X.columns[j]!r} holds {X.iat[row, j]!r}, which domains does not list")

        def counts_of(rows: np.ndarray) -> tuple[Posterior, np.ndarray]:
            """The counts of some rows, with the cuts that those suggest, and the codes of all the rows."""
            cut, recoded = dict(domains), codes.copy()
            for feature, column in numbers.items():
                j, known = X.columns.get_loc(feature), rows[~np.isnan(column[rows])]
                # Shrinkage ignores a useless cut, so a column that MDL leaves whole can be given one.
                hopeful = self.calibrate and len(np.unique(column[known])) > 1
                domain = learned_domain("numeric", column[known], labels[known], hopeful=hopeful)
                cut[feature] = domain.read_by(domains[feature].habits)
                recoded[:, j] = np.where(
                    np.isnan(column), UNKNOWN, np.searchsorted(domain.cuts or (), column)
                )
            prior = np.bincount(labels[rows], minlength=len(classes)) / len(rows)
            return Posterior(cut, classes.tolist(), prior).counted(recoded[rows], labels[rows]), recoded

        def plan_from(rows: np.ndarray) -> tuple[Plan, np.ndarray]:
            counts, recoded = counts_of(rows)
            return self._plan_of(self._shrunk(counts)), recoded

        if self.calibrate:
            cells = np.where(codes == UNKNOWN, np.nan, codes)
            cells = np.column_stack([numbers.get(feature, cells[:, j]) for j, feature in enumerate(X)])
            is_nominal = np.array([domain.cuts is None for domain in domains.values()])
            plan = plan_from(np.arange(len(X)))[0]  # first, since it refuses a search that is too large
            self.exponent_ = exponent or chosen_exponent(plan_from, cells, is_nominal, labels)
            self._plan(tempered(plan.posterior, self.exponent_))
        else:
            self._plan(counts_of(np.arange(len(X)))[0])
        self.classes_ = classes
        return self

    @classmethod
    def from_posterior(cls, posterior: Posterior, budget: float = 3, **options: Any) -> Self:
        """The best classifier for given Dirichlets."""
        classifier = cls(budget, **{"calibrate": False} | options)
        classifier._plan(posterior)
        classifier.target_ = None
        describe_inputs(classifier, posterior)
        return classifier

    def _shrunk(self, counts: Posterior) -> Posterior:
        """The default model's beliefs. It is told what the search can reach, and may leave weak tests out."""
        prices, budget = feature_prices(self.costs, counts.features), checked_budget(self.budget)
        if isinstance(self.lookahead, int) and self.lookahead > 0:
            budget = min(budget, self.lookahead * prices.max())
        own_prices = prices - shared_fees(self.shared_costs, counts.features, prices)[1]
        return model_for(None, "shrunk").beliefs(counts, own_prices, budget)

    def _plan_of(self, posterior: Posterior) -> Plan:
        options = {name: getattr(self, name) for name in ("loss_matrix", "shared_costs", "lookahead")}
        return Plan(posterior, self.budget, self.costs, **options)

    def _plan(self, posterior: Posterior) -> None:
        self.plan_, self.posterior_ = self._plan_of(posterior), posterior

    @property
    def expected_loss_(self) -> float:
        """Eq. 1, as the model itself expects it. It is no estimate of the error: ``assessed`` gives that."""
        check_is_fitted(self)
        return self.plan_.expected_loss()

    @property
    def schema_(self) -> Schema:
        """How the columns are read, for ``read_table(path, like=classifier)``."""
        check_is_fitted(self)
        domains = self.posterior_.domains
        values = tuple(domain.values if domain.cuts is None else None for domain in domains.values())
        habits = {feature: domain.habits for feature, domain in domains.items()}
        return Schema(tuple(domains), values, habits, self.posterior_.unobserved())

    # Many cases

    def _codes(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X, posterior = estimator_frame(self, X, reset=False), self.posterior_
        codes, blank, unseen = np.full(X.shape, UNKNOWN), posterior.unobserved(), {}
        for j, (feature, domain) in enumerate(posterior.domains.items()):
            if feature not in blank:  # which taught nothing, not even its type
                codes[:, j] = domain.encode(column := X.iloc[:, j])
                if (strange := codes[:, j] == UNSEEN).any():
                    unseen[feature] = column[strange].unique().tolist()
        if unseen:  # this refuses a column that is full of them
            unseen_cells(X, self.schema_, posterior.seen().sum(axis=1))
        warn_of_unseen(unseen)
        return codes

    def predict(self, X: Any) -> np.ndarray:
        """The class of least expected loss, given the cells that the classifier would have paid for."""
        codes = self._codes(X)
        return self.classes_[self.plan_.answers(codes)]

    def predict_proba(self, X: Any) -> np.ndarray:
        codes = self._codes(X)
        probabilities = np.empty((len(codes), len(self.classes_)))
        for rows, leaf in self.plan_.sort(codes):
            probabilities[rows] = leaf.belief
        return probabilities

    def spend(self, X: Any) -> np.ndarray:
        """What classifying each row costs."""
        codes = self._codes(X)
        spent = np.empty(len(codes))
        for rows, leaf in self.plan_.sort(codes):
            spent[rows] = leaf.spent
        return spent

    def tests_done(self, X: Any) -> np.ndarray:
        """True for each cell that classifying its row pays for."""
        codes = self._codes(X)
        return self.plan_.tests_done(codes)

    def progress(self, X: Any, available: Any = None) -> pd.DataFrame:
        """For cases whose tests are under way: ``label, probability, spend, next_test``, by row.

        Here a blank is a test not yet done. Only "!", or False in ``available`` (matched to ``X`` by its
        labels), says that it cannot be. A case has either a ``next_test`` or a ``label``. Only the tests on
        its path count, for the label and for ``spend``. If a row holds a category that training never saw, a
        further column ``unseen`` names it.
        """
        codes, frame = self._codes(X), estimator_frame(self, X, reset=False)
        settled = (codes != UNKNOWN) | ~obtainable_cells(frame, available)
        rows: list[tuple[Any, ...]] = []
        for case, done in zip(codes.tolist(), settled.tolist(), strict=True):
            node = self.plan_.waiting_at(dict(compress(enumerate(case), done)))
            if (test := self.plan_.test_at(node)) == ANSWER:
                rows.append((*self._decision(node, {})[:3], None))
            else:
                rows.append((None, np.nan, node.spent, self.posterior_.features[test]))
        table = pd.DataFrame(rows, frame.index, ["label", "probability", "spend", "next_test"], dtype=object)
        return flagged(table.astype({"probability": float, "spend": float}), frame, codes == UNSEEN)

    # One case

    def _results(self, known: Mapping[Any, Any] | None) -> dict[int, int]:
        """The code of each known result, by the feature's position."""
        check_is_fitted(self)
        results, blank, unseen = {}, self.posterior_.unobserved(), {}
        for feature, value in () if known is None else known.items():
            position, domain = self.posterior_.position(feature), self.posterior_.domains[feature]
            if feature in blank:
                code = UNKNOWN if domain.habits.says_nothing(value) else UNSEEN
            elif (code := domain.code(value, feature)) == UNSEEN:
                unseen[feature] = [value]
            results[position] = code
        warn_of_unseen(unseen)
        return results

    def next_test(self, known: Mapping[Any, Any] | None = None) -> Any:
        """The feature to test next, or None when it is time to :meth:`decide`.

        ``known`` is {feature: result}. A result of None or "!" says that the test cannot be done. As in
        :meth:`progress`, a result counts, and is paid for, only once the tree asks for it.
        """
        results = self._results(known)
        test = self.plan_.test_at(self.plan_.waiting_at(results))
        return None if test == ANSWER else self.posterior_.features[test]

    def decide(self, known: Mapping[Any, Any] | None = None) -> Decision:
        """The class, its probability and the spend, given all these results, asked for or not."""
        results = self._results(known)
        node = self.plan_.root
        for position, code in results.items():
            node = self.plan_.after(node, position, code)
        return self._decision(node, {} if known is None else dict(known.items()))

    def _decision(self, node: Node, results: dict[Any, Any]) -> Decision:
        answer = self.plan_.answer(node)
        return Decision(self.posterior_.classes[answer], float(node.belief[answer]), node.spent, results)

    def classify(self, oracle: Callable[[Any], Any]) -> Decision:
        """Take one case through the tree, calling ``oracle(feature)`` only for the tests on its path."""
        check_is_fitted(self)
        known, node, posterior = dict[Any, Any](), self.plan_.root, self.posterior_
        while (test := self.plan_.test_at(node)) != ANSWER:
            feature = posterior.features[test]
            known[feature] = oracle(feature)
            node = self.plan_.after(node, test, posterior.domains[feature].code(known[feature], feature))
        return self.decide(known)

    # Showing and saving

    def tree(self, *, max_depth: int | None = None) -> Tree:
        """The whole tree, or its first ``max_depth`` tests, for cases in which every test can be done."""
        check_is_fitted(self)
        return written_out(self.plan_, max_depth)

    def export_text(self, *, max_depth: int | None = None) -> str:
        """The tree, one line a node. Printing the classifier gives only its top."""
        return "\n".join(tree_lines(self.tree(max_depth=max_depth)))

    def __str__(self) -> str:
        if not self.__sklearn_is_fitted__():
            return repr(self)
        lines = tree_lines(legible_tree(self.plan_))
        if len(lines) > MOST_LINES:  # the first test alone has that many results
            lines[MOST_LINES:] = [f"  ... and {len(lines) - MOST_LINES:,} more lines"]
        return "\n".join(lines)

    def draw(self, *, known: Mapping[Any, Any] | None = None, max_depth: int | None = None) -> Any:
        """The tree as a Matplotlib figure, with the path of ``known`` picked out.

        Without ``max_depth`` a large tree is cut to fit, and "…" marks where it goes on.
        """
        from afa_lib.kapoor.showing.drawing import draw_tree  # only drawing needs Matplotlib

        check_is_fitted(self)
        root = legible_tree(self.plan_) if max_depth is None else self.tree(max_depth=max_depth)
        return draw_tree(root, self.posterior_, self.plan_.budget, known)

    def to_json(self) -> str:
        check_is_fitted(self)
        plan, features = self.plan_, self.posterior_.features
        groups = [np.flatnonzero(plan.groups == group) for group in np.unique(plan.groups[plan.groups >= 0])]
        content = {
            "target": self.target_,
            "budget": storage.amount_to_json(plan.budget),
            "lookahead": plan.lookahead,
            "loss_matrix": plan.penalties,
            "shared_costs": [
                {"features": [features[i] for i in g], "amount": plan.shared[g[0]]} for g in groups
            ],
        }
        return storage.dumps("classifier", content | storage.model_to_json(self.posterior_, plan.prices))

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        with storage.loads("classifier", text) as saved:
            posterior, costs = storage.model_from_json(saved)
            shared = {storage.name_from_json(g["features"]): g["amount"] for g in saved["shared_costs"]}
            classifier = cls.from_posterior(
                posterior,
                storage.amount_from_json(saved["budget"]),
                costs=costs,
                loss_matrix=saved["loss_matrix"],
                shared_costs=shared or None,
                lookahead=saved["lookahead"],
            )
            classifier.target_ = saved.get("target")
            return classifier
