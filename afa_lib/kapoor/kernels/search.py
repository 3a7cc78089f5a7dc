"""The dynamic program behind Eq. 2, compiled.

Under naive Bayes the order of the tests done so far does not matter, so a subproblem is a set of tests
with their results. Every affordable set gets a block of entries, one for each combination of results,
and the blocks are solved from the largest sets down to the empty one.
"""

import numpy as np

from afa_lib.jit import kernel

# The columns of the table of sets. A set is its PARENT plus one FEATURE later than any in the parent.
PARENT, FEATURE, MEMBERS, ENTRIES, OFFSET, FIRST_CHILD = range(6)
TIE = 1e-11  # losses this close, relatively, differ only by rounding
unsigned = np.uint64  # an index that numba need not check for being negative


@kernel
def _affordable_sets(
    sizes: np.ndarray, prices: np.ndarray, groups: np.ndarray, shared: np.ndarray, room: float, depth: int
) -> tuple[np.ndarray, np.ndarray]:
    """Every set of at most ``depth`` tests that costs at most ``room``, smallest first, and its cost."""
    sets = np.zeros((64, 6), np.int64)
    costs = np.zeros(64)
    sets[0, FEATURE], sets[0, ENTRIES] = -1, 1
    count, s = 1, 0
    while s < count:
        sets[s, FIRST_CHILD] = count
        for f in range(sets[s, FEATURE] + 1, len(sizes) if sets[s, MEMBERS] < depth else 0):
            member = s if shared[f] > 0 else 0
            while member > 0 and groups[sets[member, FEATURE]] != groups[f]:
                member = sets[member, PARENT]
            cost = costs[s] + prices[f] - (shared[f] if member > 0 else 0.0)
            if cost > room:
                continue
            if count == len(costs):
                full_sets, full_costs = sets, costs
                sets, costs = np.zeros((2 * count, 6), np.int64), np.zeros(2 * count)
                for t in range(count):
                    costs[t] = full_costs[t]
                    for column in range(6):
                        sets[t, column] = full_sets[t, column]
            sets[count, PARENT], sets[count, FEATURE] = s, f
            sets[count, MEMBERS] = sets[s, MEMBERS] + 1
            sets[count, ENTRIES] = sets[s, ENTRIES] * sizes[f]
            sets[count, OFFSET] = sets[count - 1, OFFSET] + sets[count - 1, ENTRIES]
            costs[count] = cost
            count += 1
        s += 1
    return sets[:count], costs[:count]


@kernel
def _without(sets: np.ndarray, members: np.ndarray, count: int, left_out: int) -> int:
    """The row of the set of the first ``count`` members but one, or -1 if rounding left it out."""
    s = 0
    for position in range(count):
        if position == left_out:
            continue
        low = sets[s, FIRST_CHILD]
        end = high = sets[s + 1, FIRST_CHILD] if s + 1 < len(sets) else len(sets)
        # Unless the budget has left gaps among the children, the feature itself says where its row is.
        guess = low + members[position] - sets[s, FEATURE] - 1
        if guess < end and sets[guess, FEATURE] == members[position]:
            low = high = guess
        while low < high:
            middle = (low + high) // 2
            if sets[middle, FEATURE] < members[position]:
                low = middle + 1
            else:
                high = middle
        if low == end or sets[low, FEATURE] != members[position]:
            return -1
        s = low
    return s


@kernel
def best_test(
    tables: np.ndarray,
    starts: np.ndarray,
    sizes: np.ndarray,
    prices: np.ndarray,
    groups: np.ndarray,
    shared: np.ndarray,
    belief: np.ndarray,
    penalties: np.ndarray,
    room: float,
    depth: int,
) -> tuple[float, int]:
    """The least expected loss within ``room`` and ``depth`` tests, and the first test (-1: answer now).

    ``tables[class, starts[feature] + value]`` is P(value | class) and ``belief`` is P(class). A feature's
    price falls by ``shared`` once another of its group is tested. Among equally good
    plans the cheapest on average wins, and then the earliest feature.
    """
    sets, costs = _affordable_sets(sizes, prices, groups, shared, room, depth)
    total, classes, widest = sets[-1, OFFSET] + sets[-1, ENTRIES], len(belief), 1
    for s in range(len(sets)):
        widest = max(widest, sets[s, ENTRIES])
    loss, spend = np.zeros(total), np.zeros(total)
    for e in range(total):
        loss[e] = np.inf
    joint = np.zeros((classes, widest))
    risks, least, mass = np.zeros(widest), np.zeros(widest), np.zeros(widest)
    members = np.zeros(len(sizes) + 1, np.int64)
    first = -1
    for s in range(len(sets) - 1, -1, -1):
        count, start, entries = sets[s, MEMBERS], sets[s, OFFSET], sets[s, ENTRIES]
        ancestor = s
        for position in range(count - 1, -1, -1):
            members[position] = sets[ancestor, FEATURE]
            ancestor = sets[ancestor, PARENT]

        # P(class, results), grown in place one member at a time. The first member's value runs fastest.
        for y in range(classes):
            joint[y, 0] = belief[y]
            filled = 1
            for position in range(count):
                f = members[position]
                for v in range(sizes[f] - 1, -1, -1):
                    chance = tables[y, starts[f] + v]
                    for e in range(filled):
                        joint[y, unsigned(v * filled + e)] = joint[y, e] * chance
                filled *= sizes[f]

        # Answer now, unless a further test (the larger sets have all reported) does better.
        for e in range(entries):
            least[e], mass[e] = np.inf, 0.0
        for answer in range(classes):
            for y in range(classes):
                penalty = penalties[answer, y]
                if penalty > 0:
                    for e in range(entries):
                        risks[e] += penalty * joint[y, e]
            for e in range(entries):
                least[e], risks[e] = min(least[e], risks[e]), 0.0
                mass[e] += joint[answer, e]
        if s == 0 and least[0] <= loss[0] * (1 + TIE):
            first = -1
        for e in range(entries):
            here = unsigned(start + e)
            if least[e] <= loss[here] * (1 + TIE):
                loss[here], spend[here] = least[e], mass[e] * costs[s]

        # Report to each set that is one test short of this one.
        inner = 1
        for position in range(count):
            size = sizes[members[position]]
            smaller = _without(sets, members, count, position)
            # One flat loop: most of these blocks are too short to repay a nested one.
            target, block, j = sets[smaller, OFFSET], start, 0
            reports = sets[smaller, ENTRIES] if smaller >= 0 else 0
            for there in range(unsigned(target), unsigned(target + reports)):
                risk, paid = 0.0, 0.0
                for v in range(size):
                    here = unsigned(block + v * inner + j)
                    risk += loss[here]
                    paid += spend[here]
                j += 1
                if j == inner:
                    block, j = block + size * inner, 0
                if risk > loss[there] * (1 + TIE):
                    continue
                if risk < loss[there] * (1 - TIE) or paid <= spend[there] * (1 + 1e-9):
                    loss[there], spend[there] = risk, paid
                    if smaller == 0:
                        first = members[0]
            inner *= size
    return loss[0], first
