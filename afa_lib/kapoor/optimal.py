"""Section 3.1: the optimal way to spend the learning budget (Eq. 5), by dynamic programming.

A state is one tally for each feature: for each value, how often it was seen in each class. The symmetries
choose one spelling for states that must have the same value, so that each is solved once.
"""

import math
from collections import Counter
from typing import Any

import numpy as np

from afa_lib.datasets.prices import ROUNDING, checked_budget, fits
from afa_lib.kapoor.kernels.search import best_test
from afa_lib.kapoor.ledger import Ledger, Policy, ProbeState
from afa_lib.kapoor.limits import STATE_LIMIT, count_within, refuse_above, search_size
from afa_lib.kapoor.plan import Plan
from afa_lib.kapoor.policies import as_policy
from afa_lib.kapoor.posterior import Posterior, Probe

SYMMETRIES = ("none", "values", "full")
SEARCH_WORK_LIMIT = 2_000_000_000  # partial cases, over the classifier searches of all states
MOST_PURCHASES = 200  # more than any problem within STATE_LIMIT has, but for a single class

Tally = tuple[tuple[int, ...], ...]


def optimal_policy(
    domain_sizes: Any,
    class_prior: Any,
    learning_budget: float,
    classifier_budget: float,
    *,
    costs: Any = None,
    symmetry: str = "full",
    loss_matrix: Any = None,
) -> "OptimalPolicy":
    """Solve Eq. 5 from uniform Dirichlets, with no end of rows in each class.

    ``domain_sizes`` and ``class_prior`` are lists, or mappings by name. ``symmetry`` is "none" (the naive
    program), "values" (Proposition 2) or "full" (also swapping features of the same size and price).

    Returns the policy, with its ``expected_error`` and the number of ``states`` solved. Reference: Kapoor &
    Greiner 2005, section 3.1. Example: ``optimal_policy([3, 3], [0.5, 0.5], 4, 1).expected_error``
    """
    start = Posterior.uniform(domain_sizes, class_prior)
    plan = Plan(start, classifier_budget, costs, loss_matrix=loss_matrix)
    return OptimalPolicy(plan, checked_budget(learning_budget, "learning_budget"), symmetry)


def _multisets(ways: np.ndarray, count: int) -> np.ndarray:
    """From how many things there are of each weight, how many multisets of ``count`` of them."""
    found = [np.eye(1, len(ways))[0]]
    for k in range(1, count + 1):  # Newton's identity
        total = np.zeros(len(ways))
        for i in range(1, k + 1):
            repeated = np.zeros(len(ways))
            repeated[::i] = ways[: len(repeated[::i])]
            total += np.convolve(repeated, found[k - i])[: len(ways)]
        found.append(total / k)
    return found[count]


def count_states(sizes: list[int], prices: list[float], classes: int, budget: float, symmetry: str) -> float:
    """How many states the program will solve, without solving any. It can be a little high."""
    choices = []
    for (size, price), alike in Counter(zip(sizes, prices, strict=True)).items():
        if size == 1:
            continue
        most = math.floor(min(budget / price * (1 + ROUNDING), MOST_PURCHASES))
        cells = classes * (size if symmetry == "none" else 1)
        ways = np.array([float(min(math.comb(n + cells - 1, n), 10**300)) for n in range(most + 1)])
        with np.errstate(over="ignore", invalid="ignore"):
            # Past ``most`` things, the rest of a multiset is empty.
            if symmetry != "none":
                ways = _multisets(ways, min(size, most))
            if symmetry == "full":
                ways, alike = _multisets(ways, min(alike, most)), 1
        ways = np.nan_to_num(ways, nan=np.inf)
        choices += [[(n * price, float(count)) for n, count in enumerate(ways)]] * alike
    return count_within(budget, choices)


class OptimalPolicy:
    """The solved problem: ``expected_error``, the number of ``states``, and a policy that can be called."""

    name = "optimal"

    def __init__(self, plan: Plan, learning_budget: float, symmetry: str) -> None:
        if symmetry not in SYMMETRIES:
            raise ValueError(f"symmetry must be one of {SYMMETRIES}, not {symmetry!r}")
        if (plan.prices == 0).any():
            raise ValueError("the optimal policy needs costs above 0: a free feature can be bought for ever")
        self.start, self.learning_budget, self.symmetry = plan.posterior, learning_budget, symmetry
        self._plan = plan
        self._sizes, self._prices = self.start.sizes.tolist(), plan.prices.tolist()
        self._refuse_if_too_large()
        # The positions that each feature's tally may be swapped among.
        kinds = list(zip(self._sizes, self._prices, strict=True))
        self._alike = [[j for j, other in enumerate(kinds) if other == kind] for kind in dict.fromkeys(kinds)]
        tests = self.start.starts, self.start.sizes, plan.prices, plan.groups, plan.shared
        self._search = [array.copy() for array in (*tests, self.start.class_prior, plan.penalties)]
        self._numbers: dict[Tally, int] = {}
        self._tallies: list[Tally] = []
        self._tables: list[np.ndarray] = []
        self._moves: dict[int, list[list[tuple[float, int]]]] = {}
        self._values: dict[tuple[int, ...], float] = {}
        self.expected_error = self.value(self.start)
        self.states = len(self._values)

    def _refuse_if_too_large(self) -> None:
        advice = "Lower learning_budget, use fewer features or values"
        advice += ", or use a heuristic policy." if self.symmetry == "full" else ", or use symmetry='full'."
        budget, what = self.learning_budget, "The optimal policy"
        states = count_states(self._sizes, self._prices, len(self.start.classes), budget, self.symmetry)
        refuse_above(STATE_LIMIT, states, what=what, unit="states", advice=advice)
        useful = [price for price, size in zip(self._prices, self._sizes, strict=True) if size > 1]
        purchases = budget / min(useful) if useful else 0
        refuse_above(MOST_PURCHASES, purchases, what=what, unit="purchases in a row", advice=advice)
        work = states * search_size(tuple(self._sizes), tuple(self._prices), self._plan.budget, None)
        advice = "Lower learning_budget or classifier_budget."
        refuse_above(SEARCH_WORK_LIMIT, work, what=what, unit="steps of classifier search", advice=advice)

    def _number(self, tally: Tally) -> int:
        """A small integer that stands for the tally, and under Proposition 2 for its proper permutations."""
        if self.symmetry != "none":
            tally = tuple(sorted(tally))
        if tally not in self._numbers:
            self._numbers[tally] = len(self._tallies)
            self._tallies.append(tally)
            i = self._sizes.index(len(tally))  # any feature of its size will do
            sample = [(i, y, v, n) for v, seen in enumerate(tally) for y, n in enumerate(seen) if n]
            self._tables.append(self.start.after_seeing(sample).mean(self.start.features[i]))
        return self._numbers[tally]

    def _outcomes(self, number: int) -> list[list[tuple[float, int]]]:
        """For each class, what a probe of this tally can lead to: (probability, tally)."""
        if number not in self._moves:
            tally, moves = self._tallies[number], []
            for y, chances in enumerate(self._tables[number].tolist()):
                merged: dict[int, float] = {}
                for v, seen in enumerate(tally):
                    more = (*seen[:y], seen[y] + 1, *seen[y + 1 :])
                    after = self._number((*tally[:v], more, *tally[v + 1 :]))
                    merged[after] = merged.get(after, 0.0) + chances[v]
                moves.append([(chance, after) for after, chance in merged.items()])
            self._moves[number] = moves
        return self._moves[number]

    def _spelling(self, numbers: list[int]) -> tuple[int, ...]:
        if self.symmetry != "full":
            return tuple(numbers)
        if len(self._alike) == 1:
            return tuple(sorted(numbers))
        spelled = list(numbers)
        for places in self._alike:
            for place, number in zip(places, sorted(numbers[j] for j in places), strict=True):
                spelled[place] = number
        return tuple(spelled)

    def _probe_values(self, state: tuple[int, ...], spent: float) -> dict[tuple[int, int], float]:
        """The expected final loss of each affordable probe, followed by optimal play."""
        found, values = {}, self._values
        for i, price in enumerate(self._prices):
            if self._sizes[i] > 1 and fits(spent + price, self.learning_budget):
                numbers = list(state)
                for y, outcomes in enumerate(self._outcomes(state[i])):
                    total = 0.0
                    for chance, numbers[i] in outcomes:  # noqa: B020
                        after = self._spelling(numbers)
                        value = values.get(after)
                        total += chance * (self._solve(after, spent + price) if value is None else value)
                    found[i, y] = total
        return found

    def _solve(self, state: tuple[int, ...], spent: float) -> float:
        if state not in self._values:
            if probes := self._probe_values(state, spent):
                self._values[state] = min(probes.values())
            else:
                tables = np.concatenate([self._tables[number] for number in state], axis=1)
                room = self._plan.budget * (1 + ROUNDING)
                self._values[state] = best_test(tables, *self._search, room, len(state))[0]
        return self._values[state]

    def _locate(self, posterior: Posterior) -> tuple[list[int], float]:
        """A posterior's tallies, and what they cost."""
        if posterior.sizes.tolist() != self._sizes or len(posterior.classes) != len(self.start.classes):
            raise ValueError(
                f"this optimal policy was solved for domains of sizes {self._sizes} and "
                f"{len(self.start.classes)} classes, not for {posterior!r} of {posterior.sizes.tolist()}"
            )
        counts = [np.rint(posterior.parameters(i) - 1).astype(int) for i in range(len(self._sizes))]
        numbers = [self._number(tuple(map(tuple, own.T.tolist()))) for own in counts]
        return numbers, float([own.sum() for own in counts] @ self._plan.prices)

    def value(self, posterior: Posterior) -> float:
        """The expected final loss from here on. What the posterior has seen counts as spent."""
        numbers, spent = self._locate(posterior)
        return self._solve(self._spelling(numbers), spent)

    def probe_values(self, posterior: Posterior | None = None) -> dict[Probe, float]:
        """The expected final loss of each probe followed by optimal play, from here or from the start."""
        posterior = posterior or self.start
        numbers, spent = self._locate(posterior)
        values = self._probe_values(tuple(numbers), spent)
        return {Probe(posterior.features[i], posterior.classes[y]): v for (i, y), v in values.items()}

    def __call__(self, state: ProbeState) -> Probe:
        values = self.probe_values(state.posterior)
        return min(state.probes, key=lambda probe: round(values.get(probe, math.inf), 12))

    def gaps(self, policy: Any, *, runs: int = 200, seed: int = 0) -> np.ndarray:
        """Simulated runs of another policy, whose mean is its expected loss less the optimal one.

        A run adds up what each of its choices gave away, which is far less noisy than its final loss.
        """
        choose: Policy = as_policy(policy)
        plan, rng, gaps = self._plan, np.random.default_rng(seed), np.zeros(runs)
        for run in range(runs):
            options = {"costs": plan.prices, "loss_matrix": plan.penalties, "seed": rng}
            ledger = Ledger(self.start, self.learning_budget, plan.budget, **options)
            while (probe := ledger.choose(choose)) is not None:
                before, values = ledger.posterior, self.start.domains[probe.feature].values
                chances = before.mean(probe.feature)[before.class_index[probe.label]]
                ledger.record(probe, values[rng.choice(len(values), p=chances)])
                # A constant feature is never worth a probe, so the program has no entry for it.
                worth = self.probe_values(before).get(probe)
                gaps[run] += (self.value(ledger.posterior) if worth is None else worth) - self.value(before)
        return gaps

    def __deepcopy__(self, memo: dict[int, Any]) -> "OptimalPolicy":
        return self  # every fit starts from a copy of its policy, and the solved states hold for any run

    def __repr__(self) -> str:
        return f"OptimalPolicy(expected_error={self.expected_error:.6g}, states={self.states:,})"
