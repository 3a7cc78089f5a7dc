"""What an adapted notebook may rely on, beside the public names of ``afa_lib``. See docs/api.md."""

from afa_lib.companion import clinic, sketches
from afa_lib.companion.buying_game import buying_game
from afa_lib.companion.exercises import check
from afa_lib.companion.plots import plot_intervals, plot_shares
from afa_lib.companion.session import say, start
from afa_lib.companion.stepping import plot_purchases, policy_stepper
from afa_lib.companion.style import label_of
from afa_lib.companion.widgets import explore
from afa_lib.datasets.bundled import heart_prices
from afa_lib.experiments.acquisition import compare_melville
from afa_lib.experiments.budgeted import compare_kapoor, spending
from afa_lib.experiments.paper_settings import describe_features, protocol_of
from afa_lib.experiments.statistics import leads
from afa_lib.kapoor import Ledger, Posterior
from afa_lib.own_data.sources import dataset_from, load_pima_layout

__all__ = [
    "Ledger", "Posterior", "buying_game", "check", "clinic", "compare_kapoor", "compare_melville",
    "dataset_from", "describe_features", "explore", "heart_prices", "label_of", "leads", "load_pima_layout",
    "plot_intervals", "plot_purchases", "plot_shares", "policy_stepper", "protocol_of", "say", "sketches",
    "spending", "start",
]  # fmt: skip
