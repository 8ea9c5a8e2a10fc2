"""Similarities and dissimilarities to pass as ``metric=``.

Each has ``fit(X, y=None)``, ``pairwise(A, B)`` and ``is_similarity``. An estimator fits a copy on
its own training data, so cross-validation leaks nothing.
"""

from medlvq.proximity._entropy import ResidualEntropy
from medlvq.proximity._functions import Batched
from medlvq.proximity._overlap import Counting, Lin, Tversky
from medlvq.proximity._value_difference import ValueDifference

__all__ = ["Batched", "Counting", "Lin", "ResidualEntropy", "Tversky", "ValueDifference"]
