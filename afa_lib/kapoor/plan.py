"""Eq. 2: the best bounded active classifier for a posterior, as a tree that is grown on demand.

Each node plans afresh from what is known there. For an exact search that gives the optimal tree, and
it also covers a test that cannot be done, results in any order, and a limited lookahead.
The search itself, which minimises Eq. 1, stands only in kernels/search.py: read or edit it there.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

import numpy as np

from afa_lib.datasets.prices import ROUNDING, checked_budget, feature_prices, shared_fees
from afa_lib.jit import sooner
from afa_lib.kapoor.kernels.search import TIE, best_test
from afa_lib.kapoor.limits import SEARCH_LIMIT, TREE_LIMIT, TooLargeError, refuse_above, search_size
from afa_lib.kapoor.losses import checked_loss_matrix
from afa_lib.kapoor.posterior import Posterior
from afa_lib.kapoor.tables.domains import UNKNOWN

ANSWER = -1


@dataclass(eq=False, slots=True)
class Node:
    """A case part of the way through its tests."""

    belief: np.ndarray  # P(class | results so far)
    untested: list[int]
    shared: np.ndarray  # the part of each price that its group shares and that is still unpaid
    prices: np.ndarray  # what each test would cost now
    spent: float = 0.0
    test: int | None = None  # the next feature or ANSWER, once planned
    loss: float = np.nan  # the expected loss that the search foresaw
    children: dict[tuple[int, int], "Node"] = field(default_factory=dict)


class Plan:
    """The classifier, on positions instead of names. The options are ``BoundedActiveClassifier``'s."""

    def __init__(
        self,
        posterior: Posterior,
        budget: float,
        costs: Any = None,
        *,
        loss_matrix: Any = None,
        shared_costs: Any = None,
        lookahead: int | None = None,
    ) -> None:
        if lookahead is not None and (not isinstance(lookahead, Integral) or lookahead < 1):
            raise ValueError(f"lookahead must be None (exact) or at least 1 test, not {lookahead!r}")
        self.posterior = posterior
        self.budget = checked_budget(budget, "the classifier's budget")
        self.prices = feature_prices(costs, posterior.features)
        self.penalties = checked_loss_matrix(loss_matrix, posterior.classes)
        self.groups, self.shared = shared_fees(shared_costs, posterior.features, self.prices)
        self.lookahead = lookahead
        self.tables = posterior.flat_means()
        # A feature that looks the same in every class can change no belief.
        self.informative = posterior.by_feature((self.tables != self.tables[0]).any(axis=0) * 1) > 0
        # A learner's first posterior has none that can, and is sized up for the time when all will.
        paid = (self.prices > 0) & (self.informative if self.informative.any() else True)
        sizes, cheapest = posterior.sizes[paid].tolist(), (self.prices - self.shared)[paid].tolist()
        self.partial_cases = search_size(tuple(sizes), tuple(cheapest), self.budget, lookahead)
        refuse_above(
            SEARCH_LIMIT // max(1, len(posterior.classes) // 2),
            self.partial_cases,
            what="The search for the best classifier",
            unit="partial cases",
            advice="Lower the classifier's budget, drop features, or plan only a few tests ahead with "
            f"lookahead={2 if lookahead is None else max(1, lookahead - 1)}, which keeps to the same budget.",
        )
        self.root = self._new_root()

    def _new_root(self) -> Node:
        untested = np.flatnonzero(self.informative).tolist()
        return Node(self.posterior.class_prior.copy(), untested, self.shared, self.prices)

    def __getstate__(self) -> dict[str, Any]:
        # The grown nodes are only a cache, and can be too deep for pickle.
        return self.__dict__ | {"root": self._new_root()}

    def test_at(self, node: Node) -> int:
        """The position of the feature to test next, or ANSWER."""
        if node.test is None:
            prices, most = node.prices.tolist(), self.budget * (1 + ROUNDING)
            affordable = [f for f in node.untested if node.spent + prices[f] <= most]
            # A free test never hurts (the paper's footnote 1), and taking it first keeps the search small.
            node.test = next((f for f in affordable if prices[f] == 0), ANSWER)
            if node.test == ANSWER and affordable:
                among = np.array(affordable)
                search = sooner(best_test, microseconds=20 * self.partial_cases * len(node.belief))
                node.loss, best = search(
                    self.tables,
                    self.posterior.starts[among],
                    self.posterior.sizes[among],
                    node.prices[among],
                    self.groups[among],
                    node.shared[among],
                    node.belief,
                    self.penalties.copy(),
                    most - node.spent,
                    int(self.lookahead or len(among)),
                )
                node.test = affordable[best] if best >= 0 else ANSWER
        return node.test

    def after(self, node: Node, feature: int, code: int) -> Node:
        """The node once ``feature`` has given ``code``, which may be UNKNOWN or UNSEEN."""
        if (feature, code) not in node.children:
            untested = [f for f in node.untested if f != feature]
            child = Node(node.belief, untested, node.shared, node.prices, node.spent)
            if code >= 0:
                joint = node.belief * self.tables[:, self.posterior.starts[feature] + code]
                child.belief = joint / joint.sum()
            if code != UNKNOWN:
                child.spent += float(node.prices[feature])
                if node.shared[feature] > 0:
                    child.shared = np.where(self.groups == self.groups[feature], 0.0, node.shared)
                    child.prices = node.prices - (node.shared - child.shared)
            node.children[feature, code] = child
        return node.children[feature, code]

    def answer(self, node: Node) -> int:
        """The class of least expected loss; the first of equals."""
        risks = (self.penalties @ node.belief).tolist()
        least = min(risks) * (1 + TIE)
        return next(label for label, risk in enumerate(risks) if risk <= least)

    def branches(self, node: Node) -> list[tuple[float, Node]]:
        """Each result of the next test, as its probability and its node. A leaf has none."""
        feature = self.test_at(node)
        if feature == ANSWER:
            return []
        chances = node.belief @ self.posterior.mean(self.posterior.features[feature])
        return [(float(chance), self.after(node, feature, code)) for code, chance in enumerate(chances)]

    def sort(self, codes: np.ndarray) -> Iterator[tuple[list[int], Node]]:
        """The rows of ``codes``, grouped by the leaf that they reach."""
        columns = codes.T.tolist()
        pending = [(list(range(len(codes))), self.root)]
        while pending:
            rows, node = pending.pop()
            feature = self.test_at(node)
            if feature == ANSWER:
                yield rows, node
                continue
            by_code: dict[int, list[int]] = {}
            for row in rows:
                by_code.setdefault(columns[feature][row], []).append(row)
            pending += [(group, self.after(node, feature, code)) for code, group in by_code.items()]

    def waiting_at(self, results: Mapping[int, int]) -> Node:
        """Where a case stands: at a leaf, or at the first test on its path that ``results`` lacks."""
        node = self.root
        while (test := self.test_at(node)) in results:
            node = self.after(node, test, results[test])
        return node

    def answers(self, codes: np.ndarray) -> np.ndarray:
        found = np.empty(len(codes), dtype=np.int64)
        for rows, leaf in self.sort(codes):
            found[rows] = self.answer(leaf)
        return found

    def tests_done(self, codes: np.ndarray) -> np.ndarray:
        """True for each cell that its row's path asks for and pays for."""
        asked = np.zeros(codes.shape, dtype=bool)
        for rows, leaf in self.sort(codes):
            asked[np.ix_(rows, list({*self.root.untested} - {*leaf.untested}))] = True
        return asked & (codes != UNKNOWN)

    def expected_loss(self) -> float:
        """Eq. 1 under the posterior's means, if every test can be done."""
        total, visited, pending = 0.0, 0, [(1.0, self.root)]
        while pending:
            reach, node = pending.pop()
            if self.test_at(node) == ANSWER:
                total += reach * float(self.penalties[self.answer(node)] @ node.belief)
            elif self.lookahead is None and not np.isnan(node.loss):
                total += reach * node.loss
            else:
                pending += [(reach * chance, child) for chance, child in self.branches(node)]
            visited += 1
            if visited > TREE_LIMIT // 5:
                raise TooLargeError(
                    f"The expected loss is a sum over more than {TREE_LIMIT // 5:,} nodes, the limit, "
                    "because of many free tests or a deep tree. Use score on held-out rows instead."
                )
        return total
