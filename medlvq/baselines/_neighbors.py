"""The k-nearest-neighbour rule."""

from typing import Any, Self

import numpy as np

from medlvq._base.classifier import ProximityClassifier
from medlvq._base.training import read_training
from medlvq._columns.inspection import sample_of
from medlvq._predictor.attributes import View
from medlvq._predictor.heads import Votes
from medlvq._predictor.prototypes import Features
from medlvq._util.checks import check_count


class KNeighbors(ProximityClassifier):
    """A majority vote of the training objects that are most alike.

    `predict_proba` gives each class's share of the votes. So does `decision_function`, or for two
    classes the lead of ``classes_[1]``. Ties in distance go to the lowest training row, and ties in
    the vote to the first class.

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

    References
    ----------
    A. Koppal, "Parametric models for similarity-based classification", DMP report, 2006.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.metrics import pairwise_distances
    >>> from medlvq import KNeighbors
    >>> X, y = load_iris(return_X_y=True)
    >>> D = pairwise_distances(X)
    >>> model = KNeighbors(3).fit(D, y)
    >>> model.predict(pairwise_distances([[5.0, 3.4, 1.5, 0.2], [6.7, 3.0, 5.8, 2.2]], X))
    array([0, 2])
    """

    n_neighbors_ = View("head.n_neighbors")
    codes_ = View("head.codes")
    objects_ = View("prototypes.objects", optional=True)

    def __init__(self, n_neighbors: int = 1, *, metric: Any = "precomputed") -> None:
        self.n_neighbors = n_neighbors
        self.metric = metric

    def fit(self, X: Any, y: Any) -> Self:
        """Keep the training objects and their labels.

        Parameters
        ----------
        X : array-like of shape (N, N), or N objects
            The values among the training objects if they are precomputed, or else the objects.
        y : array-like of shape (N,)

        Returns
        -------
        self
        """
        n_neighbors = check_count("n_neighbors", self.n_neighbors)
        training = read_training(self, X, y)
        if n_neighbors > (n_objects := len(training.codes)):
            raise ValueError(
                f"n_neighbors is {n_neighbors}, but there are only {n_objects} objects."
            )
        # Nothing else here evaluates a function, and its values must be looked at too.
        training.sources[0].columns(sample_of(n_objects, 5))
        head = Votes(n_neighbors, training.codes, len(training.classes))
        self._predictor = training.predictor(np.arange(n_objects), Features("similarities"), head)
        return self
