"""Kapoor & Greiner 2005: spend a learning budget to get the best classifier that has a budget of its own.

Read in this order: posterior, losses, plan, classifier, ledger, policies, learner, optimal.
"""

from afa_lib.budgeted.classifier import BoundedActiveClassifier, Decision
from afa_lib.budgeted.learner import BudgetedLearner
from afa_lib.budgeted.ledger import Ledger, Purchase, State
from afa_lib.budgeted.limits import TooLargeError
from afa_lib.budgeted.lookahead import lookahead_losses
from afa_lib.budgeted.losses import conditional_entropy, depth1_loss
from afa_lib.budgeted.optimal import OptimalPolicy, optimal_policy
from afa_lib.budgeted.policies import POLICIES, RSFL, SFL, BiasedRobin, Greedy, RoundRobin, as_policy
from afa_lib.budgeted.posterior import Posterior, Probe
from afa_lib.budgeted.recommended import Recommended

__all__ = [
    "POLICIES",
    "RSFL",
    "SFL",
    "BiasedRobin",
    "BoundedActiveClassifier",
    "BudgetedLearner",
    "Decision",
    "Greedy",
    "Ledger",
    "OptimalPolicy",
    "Posterior",
    "Probe",
    "Purchase",
    "Recommended",
    "RoundRobin",
    "State",
    "TooLargeError",
    "as_policy",
    "conditional_entropy",
    "depth1_loss",
    "lookahead_losses",
    "optimal_policy",
]
