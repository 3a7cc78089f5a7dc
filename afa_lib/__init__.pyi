# The public names, for editors and type checkers. __init__.py reads them from here.
from .beyond.benchmark.field import benchmark as benchmark
from .beyond.methods.partial_data import PartialDataClassifier as PartialDataClassifier
from .beyond.own_table.assessment import assessed as assessed
from .beyond.own_table.forecasting import forecast as forecast
from .beyond.own_table.job import Job as Job
from .beyond.own_table.job import load_classifier as load_classifier
from .c45 import C45Classifier as C45Classifier
from .companion.plots import plot_curves as plot_curves
from .datasets.bundled import load_dataset as load_dataset
from .datasets.dataset import Dataset as Dataset
from .datasets.mdl import MDLDiscretizer as MDLDiscretizer
from .experiments.acquisition import compare_acquisition as compare_acquisition
from .experiments.budgeted import compare_budgeted as compare_budgeted
from .experiments.statistics import cost_to_reach as cost_to_reach
from .experiments.statistics import leads as leads
from .experiments.statistics import paired_test as paired_test
from .experiments.statistics import summarise as summarise
from .experiments.sweeps import sweep as sweep
from .kapoor import RSFL as RSFL
from .kapoor import SFL as SFL
from .kapoor import BiasedRobin as BiasedRobin
from .kapoor import BoundedActiveClassifier as BoundedActiveClassifier
from .kapoor import BudgetedLearner as BudgetedLearner
from .kapoor import Greedy as Greedy
from .kapoor import conditional_entropy as conditional_entropy
from .kapoor import depth1_loss as depth1_loss
from .kapoor import optimal_policy as optimal_policy
from .melville import ExpectedUtility as ExpectedUtility
from .melville import FeatureAcquirer as FeatureAcquirer
from .melville import SampledEU as SampledEU
from .melville import expected_utilities as expected_utilities
from .own_data.reading import read_table as read_table
from .runner.published import beside_published as beside_published
from .runner.published import published as published

__version__: str
_imported_at: float
