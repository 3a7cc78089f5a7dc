import itertools

import numpy as np
import pytest

from afa_lib.beyond.benchmark.case_baselines import fixed_subset, greedy_information, optimal_tree
from afa_lib.kapoor import Posterior, conditional_entropy
from afa_lib.kapoor.plan import Plan

SIZES = [2, 3, 2, 4]
CASES = np.array(list(itertools.product(*map(range, SIZES))))


def random_model(seed):
    start = Posterior.uniform(SIZES, [0.5, 0.3, 0.2])
    return start.with_parameters(1 + np.random.default_rng(seed).gamma(1, 9, start.flat.shape))


def joint(model, features):
    return model.class_prior * np.prod([model.mean(i).T[CASES[:, i]] for i in features], axis=0)


def accuracy(model, answers):
    return joint(model, range(4))[np.arange(len(CASES)), answers].sum()


@pytest.mark.parametrize("seed", range(5))
def test_against_enumeration(seed):
    model = random_model(seed)
    first = min(range(4), key=lambda i: conditional_entropy(model, i))
    assert (greedy_information(model, CASES, 1) == joint(model, [first]).argmax(axis=1)).all()
    assert (greedy_information(model, CASES, 9) == joint(model, range(4)).argmax(axis=1)).all()
    pairs = {
        pair: accuracy(model, joint(model, pair).argmax(axis=1))
        for pair in itertools.combinations(range(4), 2)
    }
    assert accuracy(model, fixed_subset(model, CASES, 2)) == pytest.approx(max(pairs.values()))
    exact = accuracy(model, Plan(model, 2, None).answers(CASES)) + 1e-12
    assert all(
        accuracy(model, rival(model, CASES, 2)) <= exact for rival in (fixed_subset, greedy_information)
    )


def test_the_optimal_tree_finds_a_parity_that_naive_bayes_cannot():
    pytest.importorskip("pystreed")
    labels = CASES[:, 0] ^ CASES[:, 2]
    assert (optimal_tree(random_model(0), CASES, 2, train=CASES, labels=labels, seed=0) == labels).all()
