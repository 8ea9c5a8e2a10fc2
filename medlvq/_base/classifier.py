"""The base of every estimator: input in any ``metric=`` mode, checked in one place."""

import copy
import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar, cast

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from medlvq._base import ids
from medlvq._base.labels import encode_labels
from medlvq._checks import check_weights, check_workers, is_word
from medlvq._native import thread_count
from medlvq._typing import Array, Codes, Floats, Indices
from medlvq.proximity._base import Proximity, check_table
from medlvq.proximity._source import (
    MatrixSource,
    MetricSource,
    Source,
    as_proximity,
    is_precomputed,
)
from medlvq.proximity._values import as_real_array, check_finite, check_values, warn_if_reversed

Fit = TypeVar("Fit", bound=Callable[..., Any])


def atomic(fit: Fit) -> Fit:
    """Run `fit` on a blank copy and keep the result only if it succeeds."""

    @functools.wraps(fit)
    def fit_or_leave_alone(self: "ProximityClassifier", *args: Any, **kwargs: Any) -> Any:
        draft = copy.copy(self)
        for name in [name for name in vars(draft) if name.endswith("_")]:
            delattr(draft, name)
        fit(draft, *args, **kwargs)
        self.__dict__ = draft.__dict__
        return self

    return cast(Fit, fit_or_leave_alone)


@dataclass(frozen=True)
class Training:
    """The training data once it has been checked."""

    source: Source
    codes: Codes  # each object's place in classes_
    weights: Floats
    n_threads: int


class ProximityClassifier(ClassifierMixin, BaseEstimator):
    """A classifier of objects that are known by their values to some training objects.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    n_features_in_ : int
        The width of a precomputed matrix or of the vectors. Absent for other objects.
    ids_ : ndarray of str or None
        The training objects' ids, if a precomputed matrix came as a DataFrame.
    proximity_ : object or None
        The fitted metric, outside the precomputed modes.
    is_similarity_ : bool
        Whether a larger value of the metric means more alike.
    largest_value_ : float
        The largest value of the metric that `fit` saw.
    """

    metric: Any
    n_threads: int | None = None
    n_jobs: int | None = None
    verbose: int = 0

    classes_: Array
    ids_: Array | None
    proximity_: Proximity | None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = is_precomputed(self.metric)
        tags.input_tags.positive_only = is_word(self.metric, "precomputed")
        return tags

    def _check_fitted(self) -> None:
        # scikit-learn's own check takes longer than a whole prediction of one row.
        if "classes_" not in self.__dict__:
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet: call fit first.")

    def _read_training(self, X: Any, y: Any, sample_weight: Any = None) -> Training:
        """Check the input of `fit`, and set the attributes that describe it."""
        check_workers("n_jobs", self.n_jobs)
        n_threads = thread_count(check_workers("n_threads", self.n_threads))
        self.ids_ = self.proximity_ = None
        if is_precomputed(self.metric):
            self.is_similarity_ = self.metric == "precomputed_similarity"
            data = self._read_square(X)
        else:
            self.proximity_ = as_proximity(self.metric)
            self.is_similarity_ = bool(self.proximity_.is_similarity)
            data = self._read_objects(self.proximity_, X, reset=True)

        self.classes_, codes = encode_labels(ids.aligned_rows(y, X, "y"), len(data))
        weights = np.ones(len(data))
        if sample_weight is not None:
            weights = check_weights(ids.aligned_rows(sample_weight, X, "sample_weight"), len(data))
            if not (class_weights := np.bincount(codes, weights)).all():
                label = self.classes_.tolist()[class_weights.argmin()]
                raise ValueError(f"Every sample_weight of class {label!r} is zero: drop the class.")

        source: Source
        if self.proximity_ is None:
            value_range = self._check_matrix(data, X, self.ids_, 0.0, n_threads)
            warn_if_reversed(data, self.is_similarity_)
            source = MatrixSource(data, self.is_similarity_, *value_range, n_threads)
        else:
            self.proximity_._learn(data, codes)
            source = MetricSource(self.proximity_, data, data, n_threads, self.n_jobs, self.verbose)
        return Training(source, codes, weights, n_threads)

    def _read_square(self, X: Any) -> Array:
        matrix = as_real_array(X)
        if matrix.ndim == 1 and matrix.size:
            raise ValueError(
                f"X has shape {matrix.shape}, but a precomputed matrix is square. For SciPy's "
                "condensed vector pass squareform(X); for the objects themselves pass a metric."
            )
        n_rows, n_columns = check_table(matrix).shape
        if n_rows != n_columns:
            check_finite(matrix)
            raise ValueError(
                f"X has shape {matrix.shape}, but a precomputed matrix is square. If its rows are "
                "vectors, pass a metric such as metric='euclidean'."
            )
        self.n_features_in_ = n_columns
        rows, columns = ids.row_ids(X), ids.column_ids(X)
        order = ids.order_by_id(rows, columns, "the index of X", "the columns of X")
        if columns is not None:
            unnamed_rows = rows is None or (order is None and ids.are_positions(rows))
            self.ids_ = ids.as_text(columns if unnamed_rows else rows)
        return matrix if order is None else matrix[:, order]

    def _read_objects(self, proximity: Proximity, X: Any, *, reset: bool) -> Array:
        if not proximity._takes_table:
            return proximity._read(X)
        names = None if reset else getattr(self, "feature_names_in_", None)
        order = ids.order_by_id(names, ids.column_ids(X), "the training columns", "X's columns")
        if order is not None:
            X = X[[X.columns[place] for place in order]]
        objects = proximity._read(X)
        validate_data(self, X, reset=reset, skip_check_array=True)
        return objects

    def _check_matrix(
        self, matrix: Array, X: Any, columns: Array | None, magnitude: float, n_threads: int
    ) -> tuple[float, float]:
        """Check the values of a matrix that came as `X`, and return their range."""

        def describe(row: int, column: int) -> str:
            rows = ids.row_ids(X)
            if rows is None or columns is None:
                return f"X[{row}, {column}]"
            return f"X[{row}, {column}] (row {str(rows[row])!r}, column {columns[column]!r})"

        signed = self.is_similarity_
        return check_values(
            matrix, describe, signed=signed, magnitude=magnitude, n_threads=n_threads
        )

    def _read_matrix(self, X: Any, wanted_ids: Array | None, width: int, hint: str) -> Array:
        """Check a matrix given for prediction, and put its columns in the order of `wanted_ids`."""
        matrix = check_table(as_real_array(X))
        if wanted_ids is not None:
            order = ids.order_by_id(wanted_ids, ids.column_ids(X), "the model", "the columns of X")
            matrix = matrix if order is None else matrix[:, order]
        if matrix.shape[1] != width:
            check_finite(matrix)
            raise ValueError(
                f"X has {matrix.shape[1]} features, but {type(self).__name__} is expecting {width} "
                f"features as input: {hint}"
            )
        n_threads = 1 if matrix.size < 2**20 else thread_count(self.n_threads)
        self._check_matrix(matrix, X, wanted_ids, self.largest_value_, n_threads)
        return matrix

    def _keep(self, training: Training, rows: Indices) -> Array | None:
        """Note what prediction needs of the source, and return the objects in `rows`, if any."""
        source = training.source
        self.largest_value_ = float(source.largest) if source.largest > -np.inf else 0.0
        return source.objects[rows] if isinstance(source, MetricSource) else None

    def _map_values(
        self, X: Any, rows: Indices, objects: Array | None, function: Callable[[Floats], Array]
    ) -> Array:
        """Apply `function`, block by block, to the values of `X` to the kept training objects."""
        if self.proximity_ is None or objects is None:
            hint = (
                "one column for each training object. For values to the prototypes alone, use the "
                "*_from_prototypes methods."
            )
            matrix = self._read_matrix(X, self.ids_, self.n_features_in_, hint)
            blocks = MatrixSource(matrix, self.is_similarity_).blocks(rows)
        else:
            blocks = MetricSource(
                self.proximity_,
                self._read_objects(self.proximity_, X, reset=False),
                objects,
                self.n_threads,
                self.n_jobs,
                training_rows=rows,
                largest=self.largest_value_,
            ).blocks()
        return np.concatenate([function(self._as_values(block)) for _, block in blocks])

    def _as_values(self, block: Array) -> Floats:
        """A checked block as a new float64 array, with any rounding below zero removed."""
        if self.is_similarity_:
            return np.array(block, dtype=np.float64, order="C")
        return np.maximum(block, 0.0, dtype=np.float64, order="C")

    @staticmethod
    def _as_decision(scores: Floats) -> Floats:
        """From a score for each class, the shape that scikit-learn expects."""
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    @staticmethod
    def _winners(decision: Floats) -> Indices:
        return (decision > 0).astype(np.intp) if decision.ndim == 1 else decision.argmax(axis=1)

    def _labels(self, decision: Floats) -> Array:
        return self.classes_[self._winners(decision)]
