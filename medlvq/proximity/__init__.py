"""Similarities and dissimilarities to pass as ``metric=``.

Each has ``fit(X, y=None)``, ``pairwise(A, B)`` and ``is_similarity``. An estimator fits a copy on
its own training data, so cross-validation leaks nothing.
"""

from medlvq.proximity._amounts import Abundance, Standardised
from medlvq.proximity._cached import Cached
from medlvq.proximity._entropy import ResidualEntropy
from medlvq.proximity._functions import Batched, Pairwise
from medlvq.proximity._kinds import metrics_for
from medlvq.proximity._molecules import Descriptors, Tanimoto
from medlvq.proximity._overlap import Counting, Lin, Tversky
from medlvq.proximity._series import DTW, Resampled
from medlvq.proximity._strings import Alignment, Composition, EditDistance, Kmers
from medlvq.proximity._value_difference import ValueDifference

__all__ = [
    "DTW",
    "Abundance",
    "Alignment",
    "Batched",
    "Cached",
    "Composition",
    "Counting",
    "Descriptors",
    "EditDistance",
    "Kmers",
    "Lin",
    "Pairwise",
    "Resampled",
    "ResidualEntropy",
    "Standardised",
    "Tanimoto",
    "Tversky",
    "ValueDifference",
    "metrics_for",
]
