"""All that a notebook imports, beside the public names of ``afa_lib``. Each is loaded on first use."""

from afa_lib.names import lazy_names

__all__, __getattr__, __dir__ = lazy_names(
    __name__,
    {
        # Any notebook
        "companion.session": "say start",
        "companion.widgets": "explore",
        "companion.exercises": "check",
        # The papers' ideas, one at a time
        "kapoor": "Greedy Ledger Posterior conditional_entropy depth1_loss lookahead_losses",
        "kapoor.optimal": "count_states",
        "companion.buying_game": "buying_game",
        "companion.consulting": "patient_walk tree_explorer",
        "companion.stepping": "plot_purchases policy_stepper",
        # Experiments
        "datasets.bundled": "heart_prices",
        "own_data.sources": "dataset_from load_pima_layout",
        "experiments.trials": "Trial run_trials",
        "experiments.variations": "compare_at_random_prices",
        "claims.protocols": "compare_kapoor compare_melville",
        "experiments.paper_settings": "describe_features protocol_of",
        "experiments.selections": "watch_selections",
        "experiments.clock": "cpu_seconds",
        # Their results
        "experiments.budgeted": "spending",
        "experiments.statistics": "leads t_test with_mean_of_sets",
        "companion.plots": "plot_intervals plot_shares",
        "companion.style": "in_points label_of",
    },
    modules="companion.clinic companion.sketches melville.metrics claims companion.scorecard "
    "companion.own_job beyond.trust companion.beyond",
)
