"""The k-nearest-neighbour rule."""

from typing import Any, Self

import numpy as np

from medlvq._base.classifier import ProximityClassifier, atomic
from medlvq._checks import check_count
from medlvq._typing import Array, Floats


class KNeighbors(ProximityClassifier):
    """A majority vote of the training objects that are most alike.

    Ties in distance go to the lowest training row, and ties in the vote to the first class.

    Parameters
    ----------
    n_neighbors : int, default=1
    metric : str, callable or medlvq.proximity object, default="precomputed"

    Attributes
    ----------
    codes_ : ndarray of shape (N,)
        The place of each training object's label in ``classes_``.
    objects_ : ndarray
        The training objects. Absent in the precomputed modes.
    """

    def __init__(self, n_neighbors: int = 1, *, metric: Any = "precomputed") -> None:
        self.n_neighbors = n_neighbors
        self.metric = metric

    @atomic
    def fit(self, X: Any, y: Any) -> Self:
        """Keep the training objects and their labels."""
        self.n_neighbors_ = check_count("n_neighbors", self.n_neighbors)
        training = self._read_training(X, y)
        if self.n_neighbors_ > len(training.codes):
            raise ValueError(
                f"n_neighbors is {self.n_neighbors}, "
                f"but there are only {len(training.codes)} objects."
            )
        self.codes_ = training.codes
        if (objects := self._keep(training, np.arange(len(training.codes)))) is not None:
            self.objects_ = objects
        return self

    def predict_proba(self, X: Any) -> Floats:
        """Each class's share of the votes, of shape (n, n_classes)."""
        self._check_fitted()
        rows, objects = np.arange(len(self.codes_)), getattr(self, "objects_", None)
        return self._map_values(X, rows, objects, self._votes) / self.n_neighbors_

    def decision_function(self, X: Any) -> Floats:
        """The shares of the votes; for two classes, the lead of ``classes_[1]``."""
        return self._as_decision(self.predict_proba(X))

    def predict(self, X: Any) -> Array:
        """The class of each object."""
        return self._labels(self.decision_function(X))

    def _votes(self, values: Floats) -> Array:
        distances, k = -values if self.is_similarity_ else values, self.n_neighbors_
        kth = np.partition(distances, k - 1, axis=1)[:, k - 1 : k]
        rows, neighbours = np.nonzero(distances <= kth)
        # Ties may give a row more than k. Sorted by distance and then index, the first k stay.
        order = np.lexsort((distances[rows, neighbours], rows))
        votes = order[np.arange(len(rows)) - np.searchsorted(rows, rows) < k]
        cells = rows[votes] * len(self.classes_) + self.codes_[neighbours[votes]]
        counts = np.bincount(cells, minlength=len(values) * len(self.classes_))
        return counts.reshape(len(values), -1)
