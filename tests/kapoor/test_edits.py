"""An edit to an equation is what runs, in all that needs it. Each edit matters on some inputs only."""

import inspect
import runpy
from operator import attrgetter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from afa_lib import fast_paths
from afa_lib.fast_paths import SlowPathWarning, warn_of_edits
from afa_lib.kapoor import (
    RSFL,
    BiasedRobin,
    BoundedActiveClassifier,
    BudgetedLearner,
    Ledger,
    Posterior,
    RoundRobin,
    conditional_entropy,
    depth1_loss,
    lookahead_losses,
    optimal_policy,
)
from afa_lib.kapoor.lookahead import enumerated

pytestmark = pytest.mark.filterwarnings("ignore::afa_lib.fast_paths.SlowPathWarning")

X = pd.DataFrame({"a": list("nnnnnyyyyn" * 2), "b": list("nynnnyyyyy" * 2)}, dtype="category")
y = np.array(([0] * 5 + [1] * 5) * 2)
BELIEFS = Posterior.uniform([2, 2], [3, 2]).updated((0, 0), 0, times=3).updated((1, 1), 1, times=2)


def last_change():
    ledger = Ledger(BELIEFS, 5, 1)
    ledger.record((0, 1), 1)
    return BiasedRobin().last_change(ledger.state())


RESULTS = {
    "purchases": lambda: BudgetedLearner("round_robin", random_state=0).fit(X, y).predict_proba(X),
    "all data": lambda: BudgetedLearner().start(y, X).predict_proba(X),
    "classifier": lambda: BoundedActiveClassifier(calibrate=False).fit(X, y).predict_proba(X),
    "optimal": lambda: optimal_policy([2, 2], [1, 1], 3, 1).expected_error,
    "biased robin": last_change,
    "lookahead": lambda: lookahead_losses(BELIEFS, 12),
    "lookahead on entropy": lambda: lookahead_losses(BELIEFS, 12, loss=conditional_entropy),
    "rsfl": lambda: RSFL(depth=12, k=4, tau=0.01).probabilities(Ledger(BELIEFS, 20, 1).state()),
}
LOOKAHEADS = {"lookahead", "lookahead on entropy", "rsfl"}
EDITS = {
    3: (
        Posterior.mean,
        "        return",
        "        parameters = parameters + (parameters > 2)\n        return",
        {*RESULTS},
    ),
    4: (Posterior.after_seeing, "+= times", "+= times * (2 if y == 1 else 1)", {*RESULTS}),
    6: (enumerated, "    scores = ", "    purchases = np.minimum(purchases, 10)\n    scores = ", LOOKAHEADS),
    7: (RSFL.probabilities, "/ self.tau", "/ max(self.tau, 0.1)", {"rsfl"}),
    9: (conditional_entropy, "if p > 0", "if p > 0.15", {"biased robin", "lookahead on entropy"}),
    10: (
        depth1_loss,
        "losses.min()",
        "(losses.mean() if len(joint) == 2 else losses.min())",
        {"lookahead", "rsfl"},
    ),
}


@pytest.fixture
def edit(tmp_path, monkeypatch):
    """Gives a function the code that it has in an edited copy of its file."""

    def edit(function, old, new):
        source, path = inspect.getsource(function), Path(inspect.getfile(function))
        assert source.count(old) == 1
        copy = tmp_path / path.name
        copy.write_text(path.read_text("utf-8").replace(source, source.replace(old, new)), "utf-8")
        name, *method = function.__qualname__.split(".")
        edited = attrgetter(".".join([*method, "__code__"]))(runpy.run_path(str(copy))[name])
        monkeypatch.setattr(function, "__code__", edited)
        with pytest.warns(SlowPathWarning, match=f"{function.__qualname__} .* To make it quick"):
            warn_of_edits()

    monkeypatch.setattr(fast_paths, "_all", list(fast_paths._all))  # a copy's own are forgotten afterwards
    return edit


@pytest.mark.parametrize("equation", EDITS)
def test_an_edit_moves_all_that_needs_the_equation_and_nothing_else(equation, edit):
    *change, reached = EDITS[equation]
    before = {name: result() for name, result in RESULTS.items()}
    edit(*change)
    assert {name for name, result in RESULTS.items() if not np.allclose(result(), before[name])} == reached


def test_a_policy_edited_to_watch_the_budget_shares_no_run_between_budgets(edit):
    edit(RoundRobin.__call__, "if state.history:", "if state.history and state.remaining > 6:")
    small, _ = BudgetedLearner("round_robin", random_state=0).fit_each(X, y, [10, 30])
    alone = BudgetedLearner("round_robin", learning_budget=10, random_state=0).fit(X, y)
    assert small.purchases_.equals(alone.purchases_) and set(alone.purchases_.feature[4:]) == {"a"}


def test_an_edit_to_equation_7_reaches_an_experiment(edit):
    learner = BudgetedLearner(RSFL(depth=12, k=4), learning_budget=16, random_state=0)
    before = learner.fit_each(X, y, [16])[0].purchases_
    edit(RSFL.probabilities, "/ self.tau", "/ self.tau * (10_000 if state.history else 1)")
    after = learner.fit_each(X, y, [16])[0].purchases_
    assert not after.equals(before) and after.equals(learner.fit(X, y).purchases_)
