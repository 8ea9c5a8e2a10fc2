"""Maximum-entropy models of the values to prototypes."""

from medlvq.maxent._discriminant import SimilarityDiscriminant
from medlvq.maxent._estimator import MedianMaxEnt
from medlvq.maxent._kernel import KernelMaxEnt

__all__ = ["KernelMaxEnt", "MedianMaxEnt", "SimilarityDiscriminant"]
