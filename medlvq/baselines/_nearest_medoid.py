"""The nearest-centroid rules."""

from typing import Any, Self

import numpy as np
from sklearn.utils import Tags

from medlvq._base.classifier import PrototypeClassifier
from medlvq._base.medoids import class_means, class_medoids
from medlvq._base.training import Training, read_training
from medlvq._predictor.attributes import View
from medlvq._predictor.heads import NearestCentroid
from medlvq._predictor.predictor import Predictor
from medlvq._predictor.prototypes import Features


class NearestMedoid(PrototypeClassifier):
    """One medoid for each class; an object takes the class of the medoid that it is most alike.

    Parameters
    ----------
    metric : str, callable or medlvq.proximity object, default="precomputed"
    adjusted : bool, default=False
        Divide each value by the mean value from the medoid's own class, so that a loose class
        reaches farther. Similarities and dissimilarities then give different classifiers.

    Attributes
    ----------
    scales_ : ndarray of shape (n_classes,)
        Those divisors; all 1 unless `adjusted`.

    References
    ----------
    A. Koppal, "Parametric models for similarity-based classification", DMP report, 2006.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.metrics import pairwise_distances
    >>> from medlvq import NearestMedoid
    >>> X, y = load_iris(return_X_y=True)
    >>> D = pairwise_distances(X)
    >>> model = NearestMedoid().fit(D, y)
    >>> model.prototype_indices_
    array([  7,  96, 112])
    >>> model.predict(pairwise_distances([[5.0, 3.4, 1.5, 0.2], [6.7, 3.0, 5.8, 2.2]], X))
    array([0, 2])
    """

    scales_ = View("head.scales")
    _is_probabilistic = False

    def __init__(self, *, metric: Any = "precomputed", adjusted: bool = False) -> None:
        self.metric = metric
        self.adjusted = adjusted

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # one object cannot stand for a class of any shape
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        """Find the medoid of each class.

        Parameters
        ----------
        X : array-like of shape (N, N), or N objects
            The values among the training objects if they are precomputed, or else the objects.
        y : array-like of shape (N,)

        Returns
        -------
        self
        """
        if not isinstance(self.adjusted, bool | np.bool_):
            raise ValueError(f"adjusted must be True or False; got {self.adjusted!r}.")
        training = read_training(self, X, y)
        # Only the mean within a class, by which the adjusted rule divides, is spoiled by outliers.
        self._predictor = (
            training.without_outliers(self._solve) if self.adjusted else self._solve(training)
        )
        return self

    def _solve(self, training: Training) -> Predictor:
        medoids = class_medoids(training)
        scales = np.ones(len(medoids))
        if self.adjusted:
            scales = class_means(training, medoids).diagonal().copy()
            if training.sources[0].metric.is_similarity and scales.min() <= 0:
                label = training.classes.tolist()[scales.argmin()]
                raise ValueError(
                    "adjusted=True divides by each class's mean similarity to its medoid, which "
                    f"must be positive, but for class {label!r} it is {scales.min():g}. "
                    "Shift the similarities, or pass adjusted=False."
                )
        return training.predictor(medoids, Features("similarities"), NearestCentroid(scales))
