"""What the three tuned models share: a cut, and a sense of what is unlike their training data."""

from dataclasses import replace
from typing import Any

import numpy as np

from medlvq._base.classifier import PrototypeClassifier
from medlvq._base.problem import Problem
from medlvq._columns.candidates import Candidates
from medlvq._data.folds import units_of
from medlvq._predictor.attributes import View
from medlvq._predictor.predictor import Cut, Predictor
from medlvq._util.typing import Floats

_REFERENCE_OBJECTS = 500


class TunedClassifier(PrototypeClassifier):
    """A prototype model that is trained for an objective.

    Attributes
    ----------
    remoteness_ : ndarray of shape (up to 500, V)
        Some training objects' least dissimilarity to a prototype outside their own group.
    """

    threshold_ = View("cut.threshold")
    pos_label_ = View("cut.pos_label", optional=True)
    remoteness_ = View(optional=True)

    def typicality(self, X: Any) -> Floats:
        """Say how usual each object is, from the values that a prediction needs anyway.

        Parameters
        ----------
        X : array-like of shape (n, N), or n objects

        Returns
        -------
        ndarray of shape (n,)
            The share of objects like the training ones that lie at least this far from the nearest
            prototype. Near 0, the object is unlike them all, and its label is not to be trusted.
        """
        return self._map(X, Predictor.typicality)

    def typicality_from_prototypes(self, P: Any) -> Floats:
        """`typicality`, from the values of shape (n, M) that `transform` would give."""
        predictor = self._predictor
        return predictor.typicality(predictor.read_values(P, self.n_threads))


def finished(model: Predictor, cut: Cut, problem: Problem, candidates: Candidates) -> Predictor:
    """The model with its cut, and with the reference objects for `typicality`."""
    ends, prototypes = np.cumsum(problem.weights), model.prototypes
    size = min(int(np.count_nonzero(problem.weights)), _REFERENCE_OBJECTS)
    rows = np.searchsorted(ends, (np.arange(size) + 0.5) / size * ends[-1])  # evenly, by weight
    units = units_of(problem.groups, len(ends))
    values = candidates.values(prototypes.keys(len(ends)), rows)
    # A new object has neither itself nor its group among the prototypes.
    nearest = prototypes.nearest(values, units[rows, None] == units[prototypes.rows])
    is_finite = np.isfinite(nearest).all(axis=1)
    remoteness = nearest[is_finite] if is_finite.any() else prototypes.nearest(values)
    return replace(model, cut=cut, record=model.record | {"remoteness_": remoteness})
