"""The kernel that foresees a policy's choices must make those that the policy itself makes."""

import numpy as np
import pandas as pd
import pytest

from afa_lib.kapoor import RSFL, SFL, BudgetedLearner, Greedy, conditional_entropy, foresight

BUDGETS = [0, 3.5, 20, 400]


def problem(seed):
    """A small table with blanks, so that pairs run out, and with free and fractional prices."""
    rng = np.random.default_rng(seed)
    classes, features = rng.integers(2, 4), rng.integers(1, 5)
    y = np.arange(60) % classes
    cells = (y[:, None] * rng.integers(2, size=features) + (rng.random((60, features)) < 0.3)) % 3
    X = pd.DataFrame(cells).mask(rng.random(cells.shape) < 0.3).add_prefix("x")
    loss = {"loss": [None, conditional_entropy][seed % 2], "own_loss": bool(rng.integers(2))}
    settings = loss | {"ties": ["first", "last", "random", None][rng.integers(4)]}
    policy = [
        Greedy(**settings),
        SFL(depth=[None, 2.5][rng.integers(2)], **settings),
        RSFL(depth=4, k=[None, 1, 3, 99][rng.integers(4)], tau=[1, 0.01][rng.integers(2)], **settings),
    ][seed % 3]
    options = {
        "costs": [1.0, *rng.choice([0, 0.1, 1, 3], features - 1)],
        "domains": {name: [{"values": [0, 1, 2]}, {"cuts": [0.5]}][rng.integers(2)] for name in X},
        "loss_matrix": [None, rng.integers(1, 9, (classes, classes)) * (1 - np.eye(classes))][seed % 5 == 0],
    }
    return X, y, policy, options | {"random_state": seed}


@pytest.fixture
def kernel_calls(monkeypatch):
    calls, kernel = [], foresight.next_probes
    monkeypatch.setattr(foresight, "next_probes", lambda *given: calls.append(1) or kernel(*given))
    return calls


@pytest.mark.parametrize("seed", range(60))
def test_foreseen_purchases_are_those_of_a_plain_run(seed, kernel_calls):
    X, y, policy, options = problem(seed)
    plain = [BudgetedLearner(policy, learning_budget=b, **options).fit(X, y) for b in BUDGETS]
    assert not kernel_calls
    foreseen = BudgetedLearner(policy, **options).fit_each(X, y, BUDGETS)
    assert kernel_calls
    for one, other in zip(plain, foreseen, strict=True):
        assert one.purchases_.equals(other.purchases_)
        assert one.ledger_.rng.random() == other.ledger_.rng.random()


def test_a_subclass_and_a_users_loss_choose_for_themselves(kernel_calls):
    class Mine(SFL):
        pass

    X, y, _, options = problem(1)
    for policy in Mine(depth=1), SFL(depth=1, loss=lambda posterior: posterior.flat.std()):
        assert BudgetedLearner(policy, **options).fit_each(X, y, [5])[0].spent_ > 4
    assert not kernel_calls


def test_a_value_that_the_domain_lacks_is_refused_once_it_is_bought():
    X, y = pd.DataFrame({"colour": ["red", "blue", "green", "red"]}), [0, 0, 1, 1]
    with pytest.raises(ValueError, match="'green' is not a value of 'colour'"):
        BudgetedLearner("sfl", domains={"colour": ["red", "blue"]}).fit_each(X, y, [4])
