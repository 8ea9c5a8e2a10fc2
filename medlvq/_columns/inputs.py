"""Reading `X`: the shape and the names that `fit` finds, and that prediction then expects."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from medlvq._columns.inspection import with_diagonal
from medlvq._columns.metric import FittedMetric, Name
from medlvq._data import ids
from medlvq._native import thread_count
from medlvq._util.messages import Note, Phrase, some_of
from medlvq._util.typing import Array
from medlvq.proximity._base import Proximity, check_table
from medlvq.proximity._values import as_real_array, cell_at, check_finite, check_values

_HINTS = (
    "training object. For values to the prototypes alone, use the *_from_prototypes methods.",
    "prototype, in the order of prototype_indices_.",
)


@dataclass(frozen=True)
class Inputs:
    """What the columns of `X` must be."""

    estimator: str  # the name of its class, for messages
    n_features: int | None = None  # None for objects that are not the rows of a table
    ids: Array | None = None  # of the training objects, if `X` named them
    feature_names: Array | None = None

    def read_matrix(
        self,
        X: Any,
        metric: FittedMetric | None,
        wanted: Array | None,
        n_threads: int | None,
        width: int = 0,
    ) -> Array:
        """Check a matrix given for prediction, and put its columns in the order of `wanted`.

        It has a column for each training object or, given their number as `width`, each prototype.
        Without a `metric` only its shape is checked.
        """
        hint, width = _HINTS[bool(width)], width or self.n_features or 0
        matrix = check_table(as_real_array(X))
        if metric is not None:
            matrix = with_diagonal(X, matrix, is_similarity=metric.is_similarity)
        if wanted is not None:
            order = ids.order_by_id(wanted, ids.column_ids(X), "the model", "the columns of X")
            matrix = matrix if order is None else matrix[:, order]
        if matrix.shape[1] != width:
            check_finite(matrix)
            raise ValueError(
                f"X has {matrix.shape[1]} features, but {self.estimator} is expecting {width} "
                f"features as input: one column for each {hint}"
            )
        if metric is None:
            return matrix
        n_threads = 1 if matrix.size < 2**20 else thread_count(n_threads)
        check_values(matrix, cell_namer(X, wanted), metric.is_similarity, metric.largest, n_threads)
        return matrix

    def read_objects(self, X: Any, proximity: Proximity) -> Array:
        """Check objects given for prediction. A table's columns are found by name."""
        names, columns = self.feature_names, ids.column_ids(X)
        if names is not None and columns is not None and proximity._columns_are == "taxa":
            X = with_taxa(np.asarray(X), columns, names) if ids.has_ids(columns) else X
        elif names is not None and len(names) > 1 and proximity._columns_are == "features":
            order = ids.order_by_id(names, columns, "the training columns", "X's columns")
            X = X if order is None else ids.take_columns(X, order)
        objects = proximity._read(X)
        if proximity._takes_table:
            stand_in = _stand_in(self.estimator)()
            stand_in.n_features_in_ = self.n_features
            # Names that are all text get scikit-learn's warning where only one side has them.
            is_joined = names is not None and columns is not None and ids.has_ids(columns)
            stand_in.feature_names_in_ = None if is_joined else names
            validate_data(
                stand_in,
                objects if is_joined or columns is None else X,
                reset=False,
                skip_check_array=True,
            )
        return objects


def with_taxa(counts: Array, found: Any, wanted: Array) -> Array:
    """The columns of the taxa `wanted`. An absent one is 0, and an unknown one is left out."""
    place_of = {name: place for place, name in enumerate(wanted)}
    places = np.array([place_of.get(name, -1) for name in ids.as_text(found)])
    if (places < 0).all():
        raise ValueError(f"None of the taxa is one of the model's, such as {some_of(wanted, 2)}.")
    if n_unknown := np.count_nonzero(places < 0):
        count = f"{n_unknown:,} of the {len(places):,} taxa"
        warnings.warn(f"{count} are unknown to the model, and are left out.", Note, stacklevel=2)
    result = np.zeros((len(counts), len(wanted)))
    np.add.at(result.T, places[places >= 0], as_real_array(counts).T[places >= 0])
    return result


def layers_of(X: Any, names: Sequence[Name] | None = None) -> list[Any]:
    """The matrix of each metric, without a copy: `X` itself, or its layers on a third axis."""
    if isinstance(X, list | tuple) and X and getattr(X[0], "ndim", 0) == 2:
        shapes = [np.shape(matrix) for matrix in X]
        if odd := [place for place, shape in enumerate(shapes) if shape != shapes[0]]:
            name = names[odd[0]] if names and len(names) == len(X) else odd[0]
            raise ValueError(
                f"Metric {name!r} has the shape {shapes[odd[0]]}, and the first has {shapes[0]}."
            )
    array = X if ids.column_ids(X) is not None else as_real_array(X)
    layers = list(np.moveaxis(array, 2, 0)) if getattr(array, "ndim", 2) == 3 else [X]
    is_stacked_first = len(layers) > 1 and not names and len(array) != array.shape[1] == len(layers)
    if is_stacked_first or not layers or (names and len(layers) != len(names)):
        wanted = f"the metrics {list(names)}" if names and len(names) > 1 else "each metric"
        raise ValueError(
            f"X has shape {np.shape(array)}, but "
            + (
                "there is one metric: pass a 2-D array with a row for each object."
                if names and len(names) == 1
                else f"its third axis must hold a matrix for {wanted}, as np.dstack gives."
            )
        )
    return layers


def read_training_matrix(
    X: Any, estimator: str, *, is_similarity: bool
) -> tuple[Array, Inputs, Any]:
    """A square matrix with its columns in the order of its rows, and the axis that labels join."""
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
            f"X has shape {matrix.shape}, but a precomputed matrix is square. If these are some "
            "rows of a larger one, keep the same columns too: X[np.ix_(rows, rows)]. If its rows "
            "are vectors, pass a metric such as metric='euclidean'."
        )
    axis, order = ids.square_ids(X)
    matrix = with_diagonal(X, matrix, is_similarity=is_similarity)
    names = None if ids.column_ids(X) is None else ids.as_text(axis)
    matrix = matrix if order is None else matrix[:, order]
    return matrix, Inputs(estimator, n_columns, names), axis


def read_training_objects(X: Any, proximity: Proximity, estimator: str) -> tuple[Array, Inputs]:
    objects = proximity._read(X)
    rows, columns = (
        ids.as_text(axis) if axis is not None and ids.has_ids(axis) else None
        for axis in (ids.row_ids(X), ids.column_ids(X))
    )
    n_features = objects.shape[1] if proximity._takes_table else None
    return objects, Inputs(estimator, n_features, rows, columns)


def cell_namer(X: Any, columns: Array | None) -> Callable[[int, int], str]:
    """How an error is to name a cell of `X`, whose columns now have the ids `columns`."""

    def name(row: int, column: int) -> str:
        rows = ids.row_ids(X)
        if rows is None or columns is None:
            return cell_at(row, column)
        place = f"row {str(rows[row])!r}, column {columns[column]!r}"
        return Phrase(f"X[{row}, {column}] ({place})", "cell by id", place=place)

    return name


@cache
def _stand_in(name: str) -> type:
    """scikit-learn's check of columns reads and writes an estimator's attributes, and names it.

    A blank one keeps the real estimator untouched until `fit` has succeeded.
    """
    return type(name, (BaseEstimator,), {})
