"""All that a notebook imports, beside the public names of ``afa_lib``."""

from afa_lib import claims
from afa_lib.c45 import weka
from afa_lib.companion import beyond, clinic, own_job, scorecard, sketches
from afa_lib.melville import metrics
from afa_lib.names import lazy_names

__all__, __getattr__, __dir__ = lazy_names(
    __name__,
    {
        "resources": "PUBLISHED",
        "datasets.bundled": "heart_prices",
        "datasets.synthetic": "KINDS synthetic_problem",
        "c45.tree": "fit_tree refit_changes",
        "kapoor": "Greedy Ledger Posterior TooLargeError conditional_entropy depth1_loss lookahead_losses",
        "kapoor.optimal": "count_states",
        "kapoor.plan": "Plan",
        "beyond.augmented": "best_classifier joint_error learn_augmented",
        "beyond.forecasting": "advice_on forecast_in_words spends_up_to",
        "beyond.sampling": "ErrorSampledEU InstanceCompletion WrapperSampledEU",
        "beyond.shortlist": "Shortlist ShrunkShortlist",
        "beyond.shrinkage": "TIE_PRIOR beliefs_of",
        "beyond.shrunk_bayes": "ShrunkBayes TIES",
        "beyond.tree_sketch": "TreeSketch corrected_gain",
        "beyond.value_of_information": "free_parameters",
        "own_data.sources": "dataset_from load_pima_layout",
        "experiments.acquisition": "schedule_for source_table",
        "experiments.benchmark": "BASELINES",
        "experiments.benchmark_statistics": "OURS lead_over_sets set_scores spend_to_match standings",
        "experiments.budgeted": "PAPER_POLICIES spending",
        "experiments.case_comparison": "compare_case_policies",
        "experiments.forecast_check": "check_forecasts",
        "companion.forecast_report": "plot_forecast",
        "experiments.clock": "cpu_seconds",
        "experiments.head_to_head": "compare_papers",
        "experiments.paper_settings": "describe_features five_budgets paper_policy protocol_of "
        "with_abstentions",
        "experiments.runs": "run_folds",
        "experiments.selections": "watch_selections",
        "experiments.statistics": "leads t_test with_mean_of_sets",
        "experiments.sweeps": "Trial experiment",
        "experiments.timings": "peak_megabytes seconds time_growth time_refits",
        "experiments.variations": "compare_at_random_prices",
        "runner.manifest": "UnusableResult read_manifest read_result",
        "companion.benchmark_results": "method_name plot_benchmark readable_standings smallest_sets",
        "companion.buying_game": "buying_game",
        "companion.consulting": "patient_walk tree_explorer",
        "companion.exercises": "check",
        "claims.readings": "compare_kapoor compare_melville",
        "companion.own_job": "keep upload_panel",
        "experiments.assessment": "assessed",
        "own_data.shopping_list": "list_bytes totals",
        "companion.plots": "plot_intervals plot_shares",
        "companion.session": "say start",
        "companion.stepping": "plot_purchases policy_stepper",
        "companion.style": "in_points label_of",
        "companion.widgets": "explore",
    },
)
__all__ += ["beyond", "claims", "clinic", "metrics", "own_job", "scorecard", "sketches", "weka"]
