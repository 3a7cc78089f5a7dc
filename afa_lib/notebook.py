"""All that a notebook imports, beside the public names of ``afa_lib``."""

from afa_lib import claims
from afa_lib.beyond.benchmark import trust
from afa_lib.companion import beyond, clinic, own_job, scorecard, sketches
from afa_lib.companion.buying_game import buying_game
from afa_lib.companion.consulting import patient_walk, tree_explorer
from afa_lib.companion.exercises import check
from afa_lib.companion.plots import plot_intervals, plot_shares
from afa_lib.companion.session import say, start
from afa_lib.companion.stepping import plot_purchases, policy_stepper
from afa_lib.companion.style import in_points, label_of
from afa_lib.companion.widgets import explore
from afa_lib.datasets.bundled import heart_prices
from afa_lib.experiments.acquisition import compare_melville
from afa_lib.experiments.budgeted import compare_kapoor, spending
from afa_lib.experiments.clock import cpu_seconds
from afa_lib.experiments.paper_settings import describe_features, protocol_of
from afa_lib.experiments.selections import watch_selections
from afa_lib.experiments.statistics import leads, t_test, with_mean_of_sets
from afa_lib.experiments.trials import Trial, run_trials
from afa_lib.experiments.variations import compare_at_random_prices
from afa_lib.kapoor import Greedy, Ledger, Posterior, conditional_entropy, depth1_loss, lookahead_losses
from afa_lib.kapoor.optimal import count_states
from afa_lib.melville import metrics
from afa_lib.own_data.sources import dataset_from, load_pima_layout

__all__ = [
    "Greedy", "Ledger", "Posterior", "Trial", "beyond", "buying_game", "check", "claims", "clinic",
    "compare_at_random_prices", "compare_kapoor", "compare_melville", "conditional_entropy", "count_states",
    "cpu_seconds", "dataset_from", "depth1_loss", "describe_features", "explore", "heart_prices",
    "in_points", "label_of", "leads", "load_pima_layout", "lookahead_losses", "metrics", "own_job",
    "patient_walk", "plot_intervals", "plot_purchases", "plot_shares", "policy_stepper", "protocol_of",
    "run_trials", "say", "scorecard", "sketches", "spending", "start", "t_test", "tree_explorer", "trust",
    "watch_selections", "with_mean_of_sets",
]  # fmt: skip
