"""A bounded active classifier written out by name, for printing and drawing."""

from typing import Any, NamedTuple

from afa_lib.kapoor.limits import TREE_LIMIT, TooLargeError
from afa_lib.kapoor.plan import ANSWER, Node, Plan

MOST_LINES = 50  # of a tree that is printed or drawn unasked


class Tree(NamedTuple):
    """A node of the classifier, by name. ``label`` is what it would answer if it stopped here."""

    test: Any  # None at a leaf
    branches: dict[Any, "Tree"]  # by the test's result; empty at a leaf, and where max_depth cut the tree
    label: Any
    probability: float
    spend: float  # before this node's test
    reach: float  # the probability that a case comes here


def written_out(plan: Plan, max_depth: int | None) -> Tree:
    """The whole tree, or its first ``max_depth`` tests."""
    posterior = plan.posterior

    def named(node: Node, reach: float) -> Tree:
        test, answer = plan.test_at(node), plan.answer(node)
        feature = None if test == ANSWER else posterior.features[test]
        return Tree(feature, {}, posterior.classes[answer], float(node.belief[answer]), node.spent, reach)

    root = named(plan.root, 1.0)
    nodes = [(plan.root, root, 0)]
    for node, tree, depth in nodes:
        if len(nodes) > TREE_LIMIT:
            raise TooLargeError(f"The tree has over {TREE_LIMIT:,} nodes, the limit. Give a max_depth.")
        if tree.test is not None and depth != max_depth:
            values = posterior.domains[tree.test].values
            for value, (chance, child) in zip(values, plan.branches(node), strict=True):
                tree.branches[value] = named(child, tree.reach * chance)
                nodes.append((child, tree.branches[value], depth + 1))
    return root


def legible_tree(plan: Plan) -> Tree:
    """As many levels as fit on a page, and at least the first."""
    tree = written_out(plan, 1)
    for depth in range(2, 9):
        if len(tree_lines(tree)) > MOST_LINES:
            break
        if len(tree_lines(deeper := written_out(plan, depth))) > MOST_LINES:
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
