"""The public methods of the estimators. Each one reads the predictor once, and asks only it."""

import copy
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn import base
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if

from medlvq._base.attaching import attach
from medlvq._columns.metric import is_precomputed
from medlvq._data.ids import aligned_rows, row_ids
from medlvq._predictor.attributes import MetricView, View, from_attributes
from medlvq._predictor.predictor import Predictor
from medlvq._util.checks import is_option
from medlvq._util.typing import Array, Floats

_if_probabilistic = available_if(lambda model: model._is_probabilistic)


class _Unfitted:
    """Stands in for `_predictor` until `fit` sets the instance's own, which then hides it."""

    def __get__(self, model: Any, owner: type) -> Any:
        if model is None:
            return self
        raise NotFittedError(f"This {owner.__name__} is not fitted yet: call fit first.")


class ProximityClassifier(base.ClassifierMixin, base.BaseEstimator):
    """A classifier of objects that are known by their values to some training objects.

    A subclass's `fit` ends by assigning `_predictor`, and changes nothing else. So a failed fit
    leaves the old model, and a prediction during a refit comes from the old one or the new one.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    class_count_ : ndarray of shape (n_classes,)
        The number of training objects in each class, or their total weight.
    n_features_in_ : int
        The width of a precomputed matrix or of the vectors. Absent for other objects.
    ids_ : ndarray of shape (N,) or None
        The training objects' ids as text, if `X` carried any.
    known_values_ : ndarray of shape (V, 6, 6)
        In the precomputed modes, the values among six evenly spread training objects.
    read_as_ : dict
        Only in a model from the command: the kind of its objects, and its file's headings.
    proximity_ : object or None
        The fitted metric, outside the precomputed modes.
    is_similarity_ : bool
        Whether a larger value of the metric means more alike.
    largest_value_ : float
        The largest value of the metric that `fit` saw. With several metrics, these last three are
        lists with an entry for each.
    """

    metric: Any
    n_threads: int | None = None
    n_jobs: int | None = None
    verbose: int = 0
    _is_probabilistic = True
    _predictor: Predictor = _Unfitted()  # type: ignore[assignment]

    classes_ = View("classes")
    class_count_ = View("class_count", optional=True)
    n_features_in_ = View("inputs.n_features", optional=True)
    feature_names_in_ = View("inputs.feature_names", optional=True)
    ids_ = View("inputs.ids")
    known_values_ = View(optional=True)
    read_as_ = View(optional=True)
    proximity_ = MetricView("proximity")
    is_similarity_ = MetricView("is_similarity")
    largest_value_ = MetricView("largest")

    def predict(self, X: Any) -> Array:
        """Classify objects.

        Parameters
        ----------
        X : array-like of shape (n, N), or n objects
            The values to the N training objects if they are precomputed, and otherwise objects of
            the kind that `fit` was given.

        Returns
        -------
        ndarray of shape (n,)
            Labels, in the type of `y`.
        """
        return self._map(X, lambda model, values: model.labels(model.decision(values)))

    def decision_function(self, X: Any) -> Floats:
        """Score objects, with any threshold taken off.

        Parameters
        ----------
        X : array-like of shape (n, N), or n objects

        Returns
        -------
        ndarray of shape (n, n_classes), or (n,) for two classes
            The highest score wins. Of two classes, a score above 0 means ``classes_[1]``.
        """
        return self._map(X, Predictor.decision)

    @_if_probabilistic
    def predict_proba(self, X: Any) -> Floats:
        """Give the probability of each class. No threshold moves it.

        Parameters
        ----------
        X : array-like of shape (n, N), or n objects

        Returns
        -------
        ndarray of shape (n, n_classes)
        """
        return self._map(X, Predictor.probabilities)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Give the accuracy. Labels and weights that carry ids are joined to `X` as in `fit`.

        Parameters
        ----------
        X : array-like of shape (n, N), or n objects
        y : array-like of shape (n,)
        sample_weight : array-like of shape (n,), default=None

        Returns
        -------
        float
        """
        ids = row_ids(X)
        weights = aligned_rows(sample_weight, ids, "sample_weight")
        return super().score(X, aligned_rows(y, ids, "y"), weights)

    def with_metric(self, metric: Any, objects: Any) -> Self:
        """Turn a model that was fitted on a matrix into a new one that predicts from objects.

        Parameters
        ----------
        metric : str, callable, medlvq.proximity object or dict of them
            What the matrix was computed with. It is checked against `known_values_`.
        objects : N objects
            The training objects, in the matrix's order or with its ids. The prototypes are kept.

        Returns
        -------
        A fitted estimator. This one is not changed.
        """
        model = copy.copy(self)
        model.metric, model._predictor = attach(model._predictor, metric, objects)
        return model

    def _map(self, X: Any, function: Callable[[Predictor, Floats], Array]) -> Array:
        """Apply `function` block by block, so that memory does not grow with n x M."""
        predictor = self._predictor
        blocks = predictor.value_blocks(X, self.n_threads, self.n_jobs)
        return np.concatenate([function(predictor, values) for values in blocks])

    def __sklearn_is_fitted__(self) -> bool:
        return "_predictor" in vars(self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = is_precomputed(self.metric)
        tags.input_tags.positive_only = is_option(self.metric, "precomputed")
        tags.input_tags.sparse = not tags.input_tags.pairwise
        return tags

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A pickle from release 0.1 holds the fitted attributes themselves, and no predictor.
        views = {name for name in state if isinstance(getattr(type(self), name, None), View)}
        if views:
            predictor = from_attributes(type(self).__name__, {name: state[name] for name in views})
            others = state.keys() - views - {"_slots"}
            state = {name: state[name] for name in others} | {"_predictor": predictor}
        super().__setstate__(state)


class PrototypeClassifier(
    base.ClassNamePrefixFeaturesOutMixin, base.TransformerMixin, ProximityClassifier
):
    """A classifier that needs only an object's values to M prototypes.

    Attributes
    ----------
    prototype_indices_ : ndarray of shape (M,)
        The prototypes' rows in the training data.
    prototype_labels_ : ndarray of shape (M,)
    prototypes_ : ndarray of M objects
        The objects themselves. Absent in the precomputed modes.
    """

    prototype_indices_ = View("prototypes.rows")
    prototype_labels_ = View("prototypes.labels")
    prototypes_ = View("prototypes.objects", optional=True)

    def transform(self, X: Any) -> Floats:
        """Give the metric's values from each object to the prototypes.

        Parameters
        ----------
        X : array-like of shape (n, N), or n objects

        Returns
        -------
        ndarray of shape (n, M)
            In the order of `prototype_indices_`.
        """
        return self._map(X, lambda _, values: values)

    def predict_from_prototypes(self, P: Any) -> Array:
        """`predict`, from values that were computed elsewhere.

        Parameters
        ----------
        P : array-like of shape (n, M)
            What `transform` would give. A DataFrame's columns are found by id.

        Returns
        -------
        ndarray of shape (n,)
        """
        predictor = self._predictor
        return predictor.labels(predictor.decision(predictor.read_values(P, self.n_threads)))

    def decision_function_from_prototypes(self, P: Any) -> Floats:
        """`decision_function`, from the values of shape (n, M) that `transform` would give."""
        predictor = self._predictor
        return predictor.decision(predictor.read_values(P, self.n_threads))

    @_if_probabilistic
    def predict_proba_from_prototypes(self, P: Any) -> Floats:
        """`predict_proba`, from the values of shape (n, M) that `transform` would give."""
        predictor = self._predictor
        return predictor.probabilities(predictor.read_values(P, self.n_threads))

    def explain(self, X: Any) -> dict[str, Array]:
        """Name the prototypes behind each prediction.

        Parameters
        ----------
        X : array-like of shape (n, N), or n objects

        Returns
        -------
        dict of arrays
            Columns for ``pandas.DataFrame``, with a row for each object and each prototype that
            decided it, the most telling first: ``object`` (a row of `X`), ``prediction``,
            ``prototype`` (a training row), ``prototype_label``, ``value`` (the metric's) and, for
            linear models, ``contribution``. With several metrics, ``metric`` has each one's name.
        """
        predictor = self._predictor
        blocks = predictor.value_blocks(X, self.n_threads, self.n_jobs)
        return predictor.explain(np.concatenate(list(blocks)))

    @property
    def _n_features_out(self) -> int:
        return len(self._predictor.prototypes.rows)
