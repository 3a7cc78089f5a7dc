"""Kapoor & Greiner 2005: spend a learning budget to get the best classifier that has a budget of its own.

Read in order: posterior, losses, plan, bounded_classifier, ledger, robins, lookahead, sfl, learner, optimal.
"""

from afa_lib.kapoor.bounded_classifier import BoundedActiveClassifier, Decision
from afa_lib.kapoor.learner import BudgetedLearner
from afa_lib.kapoor.ledger import Ledger, ProbeState, Purchase
from afa_lib.kapoor.limits import TooLargeError
from afa_lib.kapoor.lookahead import lookahead_losses
from afa_lib.kapoor.losses import conditional_entropy, depth1_loss
from afa_lib.kapoor.optimal import OptimalPolicy, optimal_policy
from afa_lib.kapoor.policies import as_policy
from afa_lib.kapoor.posterior import Posterior, Probe
from afa_lib.kapoor.robins import BiasedRobin, RoundRobin
from afa_lib.kapoor.sfl import RSFL, SFL, Greedy

__all__ = [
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
    "RoundRobin",
    "ProbeState",
    "TooLargeError",
    "as_policy",
    "conditional_entropy",
    "depth1_loss",
    "lookahead_losses",
    "optimal_policy",
]
