"""A bounded active classifier written out by name, for printing and drawing."""

import math
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import numpy as np

from afa_lib.kapoor.limits import TREE_LIMIT, TooLargeError
from afa_lib.kapoor.plan import ANSWER, Node, Plan

MOST_FREE_PATHS = 4  # with more ways for the free tests to come out, an outline takes them in one step
TYPICAL_CASES, MOST_PLANS = 60, 6
MOST_LINES = 50  # of a tree that is printed or drawn unasked


class Tree(NamedTuple):
    """A node of the classifier, by name. ``label`` is what it would answer if it stopped here."""

    test: Any  # None at a leaf
    branches: dict[Any, "Tree"]  # by the test's result; empty at a leaf, and where max_depth cut the tree
    label: Any
    probability: float
    spend: float  # before this node's test
    reach: float  # the probability that a case comes here


def written_out(plan: Plan, start: Node, max_depth: int | None) -> Tree:
    """The tree below ``start``, or its first ``max_depth`` tests."""
    posterior = plan.posterior

    def named(node: Node, reach: float) -> Tree:
        test, answer = plan.test_at(node), plan.answer(node)
        feature = None if test == ANSWER else posterior.features[test]
        return Tree(feature, {}, posterior.classes[answer], float(node.belief[answer]), node.spent, reach)

    root = named(start, 1.0)
    nodes = [(start, root, 0)]
    for node, tree, depth in nodes:
        if len(nodes) > TREE_LIMIT:
            raise TooLargeError(f"The tree has over {TREE_LIMIT:,} nodes, the limit. Give a max_depth.")
        if tree.test is not None and depth != max_depth:
            values = posterior.domains[tree.test].values
            for value, (chance, child) in zip(values, plan.branches(node), strict=True):
                tree.branches[value] = named(child, tree.reach * chance)
                nodes.append((child, tree.branches[value], depth + 1))
    return root


def crowding_free_tests(plan: Plan) -> list[int]:
    """The free tests, if writing them out would hide the rest of the tree."""
    free = [f for f in plan.root.untested if plan.prices[f] == 0]
    return free if len(free) > 1 and math.prod(plan.posterior.sizes[free].tolist()) > MOST_FREE_PATHS else []


def outline(plan: Plan, max_depth: int | None) -> Tree:
    """The tree with its free tests as one step, which leads to the commonest plans for the paid ones.

    All that the free tests leave behind is a belief about the class, so a branch is named by that.
    """
    if not (free := crowding_free_tests(plan)):
        return written_out(plan, plan.root, max_depth)
    posterior, rng, plans = plan.posterior, np.random.default_rng(0), dict[Hashable, list[Any]]()
    for _ in range(TYPICAL_CASES):
        node = plan.root
        for feature in free:
            chances = node.belief @ posterior.mean(posterior.features[feature])
            node = plan.after(node, feature, int(rng.choice(len(chances), p=chances)))
        watched = 1 if len(node.belief) == 2 else int(node.belief.argmax())
        shape = _shape(written_out(plan, node, 1))
        plans.setdefault((watched, shape), []).append((float(node.belief[watched]), watched, node))
    commonest = sorted(plans.values(), key=len, reverse=True)[:MOST_PLANS]
    root = written_out(plan, plan.root, 0)._replace(test=f"the {len(free)} free items")
    for cases in sorted(
        (sorted(c, key=lambda case: case[0]) for c in commonest), key=lambda c: (c[0][1], c[0][0])
    ):
        chance, watched, node = cases[len(cases) // 2]
        name = f"if {posterior.classes[watched]} is at {chance:.0%}"
        root.branches.setdefault(
            name, written_out(plan, node, None if max_depth is None else max(max_depth - 1, 0))
        )
    return root


def _shape(tree: Tree) -> Hashable:
    return (None, tree.label) if tree.test is None else (tree.test, *map(_shape, tree.branches.values()))


def legible_tree(grow: Callable[..., Tree]) -> Tree:
    """As many levels as fit on a page."""
    tree = grow(max_depth=1)
    for depth in range(2, 9):
        if (
            len(tree_lines(tree)) > MOST_LINES
            or len(tree_lines(deeper := grow(max_depth=depth))) > MOST_LINES
        ):
            break
        tree = deeper
    return tree


def tree_lines(tree: Tree, lead: str = "", indent: str = "") -> list[str]:
    if tree.test is None:
        return [f"{lead}answer {tree.label} ({tree.probability:.0%}, spent {tree.spend:g})"]
    found = [f"{lead}test {tree.test}{'' if tree.branches else ' ...'}"]
    for value, branch in tree.branches.items():
        found += tree_lines(branch, f"{indent}  {value}: ", indent + "  |")
    return found
