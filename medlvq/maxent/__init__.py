"""Maximum-entropy models of the values to a few prototypes."""

from medlvq.maxent._discriminant import SimilarityDiscriminant
from medlvq.maxent._estimator import MedianMaxEnt

__all__ = ["MedianMaxEnt", "SimilarityDiscriminant"]
