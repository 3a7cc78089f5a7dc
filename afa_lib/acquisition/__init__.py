"""Melville et al.: which cell of a training set to buy next."""

from afa_lib.acquisition.acquirer import FeatureAcquirer
from afa_lib.acquisition.policies import ExpectedUtility, SampledEU
from afa_lib.acquisition.utility import expected_utilities

__all__ = ["ExpectedUtility", "FeatureAcquirer", "SampledEU", "expected_utilities"]
