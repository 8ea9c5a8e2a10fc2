"""The nearest-centroid rules."""

from typing import Any, Self

import numpy as np
from sklearn.utils import Tags

from medlvq._base.classifier import atomic
from medlvq._base.medoids import class_means, class_medoids
from medlvq._base.prototypes import PrototypeClassifier
from medlvq._typing import Floats, Indices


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
    """

    def __init__(self, *, metric: Any = "precomputed", adjusted: bool = False) -> None:
        self.metric = metric
        self.adjusted = adjusted

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # one object cannot stand for a class of any shape
        return tags

    @atomic
    def fit(self, X: Any, y: Any) -> Self:
        """Find the medoid of each class."""
        if not isinstance(self.adjusted, bool | np.bool_):
            raise ValueError(f"adjusted must be True or False; got {self.adjusted!r}.")
        training = self._read_training(X, y)
        medoids = class_medoids(training)
        self.scales_ = np.ones(len(medoids))
        if self.adjusted:
            self.scales_ = class_means(training, medoids).diagonal().copy()
            if self.is_similarity_ and self.scales_.min() <= 0:
                label = self.classes_.tolist()[self.scales_.argmin()]
                raise ValueError(
                    "adjusted=True divides by each class's mean similarity to its medoid, which "
                    f"must be positive, but for class {label!r} it is {self.scales_.min():g}. "
                    "Shift the similarities, or pass adjusted=False."
                )
        self._keep_prototypes(training, medoids)
        return self

    def _closeness(self, values: Floats) -> Floats:
        # A class of identical objects has scale 0: it wins its duplicates and nothing else.
        with np.errstate(divide="ignore", over="ignore"):
            ratios = values / np.where(values == 0, 1, self.scales_)
        limit = np.finfo(np.float64).max / 2
        return np.clip(ratios if self.is_similarity_ else -ratios, -limit, limit)

    def _decision(self, values: Floats) -> Floats:
        return self._as_decision(self._closeness(values))

    def _reasons(self, values: Floats, predicted: Indices) -> tuple[Indices, None]:
        """The winning medoid and the runner-up."""
        return np.argsort(-self._closeness(values), axis=1, kind="stable")[:, :2], None
