"""Models that keep a few training objects: prediction, the serving path and explanations."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from medlvq._base import ids
from medlvq._base.classifier import ProximityClassifier, Training
from medlvq._typing import Array, Floats, Indices


class PrototypeClassifier(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ProximityClassifier):
    """A classifier that needs only an object's values to the prototypes.

    A subclass gives `_decision` and `_reasons`, as functions of those n x M values.

    Attributes
    ----------
    prototype_indices_ : ndarray of shape (M,)
        The prototypes' rows in the training data.
    prototype_labels_ : ndarray of shape (M,)
    prototypes_ : ndarray
        The objects themselves. Absent in the precomputed modes.
    """

    prototype_indices_: Indices
    prototype_labels_: Array

    def transform(self, X: Any) -> Floats:
        """The metric's values from each object to the prototypes, of shape (n, M)."""
        return self._apply(X, lambda values: values)

    def decision_function(self, X: Any) -> Floats:
        """Scores of shape (n, n_classes); for two classes (n,), above 0 for ``classes_[1]``."""
        return self._apply(X, self._decision)

    def predict(self, X: Any) -> Array:
        """The class of each object."""
        return self._labels(self.decision_function(X))

    def decision_function_from_prototypes(self, P: Any) -> Floats:
        """`decision_function` from the (n, M) values that `transform` would give."""
        return self._decision(self._read_prototype_values(P))

    def predict_from_prototypes(self, P: Any) -> Array:
        """`predict` from the (n, M) values that `transform` would give."""
        return self._labels(self.decision_function_from_prototypes(P))

    def explain(self, X: Any) -> dict[str, Array]:
        """The prototypes behind each prediction, as columns for ``pandas.DataFrame``.

        There is a row for each object and each prototype that decided it, the most telling first:
        ``object`` (a row of `X`), ``prediction``, ``prototype`` (a training row),
        ``prototype_label``, ``value`` (the metric's) and, for linear models, ``contribution``.
        """
        return self._explain(self._apply(X, lambda values: values))

    def _explain(self, values: Floats) -> dict[str, Array]:
        predicted = self._winners(self._decision(values))
        prototypes, contributions = self._reasons(values, predicted)
        objects = np.repeat(np.arange(len(values)), prototypes.shape[1])
        prototypes = prototypes.ravel()
        explanation = {
            "object": objects,
            "prediction": self.classes_[predicted[objects]],
            "prototype": self.prototype_indices_[prototypes],
            "prototype_label": self.prototype_labels_[prototypes],
            "value": values[objects, prototypes],
        }
        if contributions is not None:
            explanation["contribution"] = contributions[objects, prototypes]
        return explanation

    def _index_prototypes(self) -> None:
        """Derive from the fitted attributes whatever else prediction needs."""

    def _decision(self, values: Floats) -> Floats:
        raise NotImplementedError

    def _reasons(self, values: Floats, predicted: Indices) -> tuple[Indices, Floats | None]:
        """For each object some prototypes, the most telling first, and all (n, M) contributions."""
        raise NotImplementedError

    @property
    def _n_features_out(self) -> int:
        return len(self.prototype_indices_)

    def _keep_prototypes(self, training: Training, rows: Indices) -> None:
        self.prototype_indices_ = rows
        self.prototype_labels_ = self.classes_[training.codes[rows]]
        if (objects := self._keep(training, rows)) is not None:
            self.prototypes_ = objects

    def _apply(self, X: Any, function: Callable[[Floats], Array]) -> Array:
        self._check_fitted()
        objects = getattr(self, "prototypes_", None)
        return self._map_values(X, self.prototype_indices_, objects, function)

    def _read_prototype_values(self, P: Any) -> Floats:
        self._check_fitted()
        wanted, columns = None, ids.column_ids(P)
        if columns is not None:
            wanted = self.get_feature_names_out()
            if set(columns) != set(wanted):
                wanted = None if self.ids_ is None else self.ids_[self.prototype_indices_]
        hint = "one column for each prototype, in the order of prototype_indices_."
        return self._as_values(self._read_matrix(P, wanted, len(self.prototype_indices_), hint))

    def _dissimilarities(self, values: Floats) -> Floats:
        return np.maximum(self.largest_value_ - values, 0.0) if self.is_similarity_ else values


class ProbabilisticClassifier(PrototypeClassifier):
    """A prototype model that also gives probabilities, through `_probabilities`."""

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each class, of shape (n, n_classes). No threshold moves it."""
        return self._apply(X, self._probabilities)

    def predict_proba_from_prototypes(self, P: Any) -> Floats:
        """`predict_proba` from the (n, M) values that `transform` would give."""
        return self._probabilities(self._read_prototype_values(P))

    def _probabilities(self, values: Floats) -> Floats:
        raise NotImplementedError
