"""The classifiers that Koppal (2006) compares with."""

from medlvq.baselines._nearest_medoid import NearestMedoid
from medlvq.baselines._neighbors import KNeighbors
from medlvq.baselines._psvm import PSVM

__all__ = ["PSVM", "KNeighbors", "NearestMedoid"]
