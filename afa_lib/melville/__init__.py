"""Melville et al.: which cell of a training set to buy next."""

from afa_lib.melville.acquirer import FeatureAcquirer
from afa_lib.melville.expected_utility import expected_utilities
from afa_lib.melville.policies import ExpectedUtility, SampledEU

__all__ = ["ExpectedUtility", "FeatureAcquirer", "SampledEU", "expected_utilities"]
