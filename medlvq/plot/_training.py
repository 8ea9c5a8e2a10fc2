"""A model's training data, read again for a figure."""

from typing import Any

import numpy as np

from medlvq._base import ids
from medlvq._base.labels import encode_labels
from medlvq._typing import Codes, Floats, Indices


def fitted_attribute(model: Any, name: str, needs: str) -> Any:
    model._check_fitted()
    if not hasattr(model, name):
        raise ValueError(f"This {type(model).__name__} has no {name}: the figure needs {needs}.")
    return getattr(model, name)


def class_codes(model: Any, X: Any, y: Any) -> Codes:
    """Each object's place in ``classes_``, provided that the model was fitted on these."""
    classes, codes = encode_labels(ids.aligned_rows(y, X, "y"), len(X))
    rows = model.prototype_indices_
    if not (
        np.array_equal(classes, model.classes_)
        and rows.max() < len(codes)
        and np.array_equal(classes[codes[rows]], model.prototype_labels_)
    ):
        raise ValueError("X and y must be those that the model was fitted on, in the same order.")
    return codes


def values_among(model: Any, X: Any, rows: Indices) -> Floats:
    """The metric's values among some training objects, without touching those of the others."""
    if model.proximity_ is not None:
        objects = model._read_objects(model.proximity_, X, reset=False)[rows]
        return np.asarray(model.proximity_._block(objects, objects, 1), dtype=np.float64)
    matrix = np.asarray(X)
    if matrix.shape != (model.n_features_in_,) * 2:
        raise ValueError(f"X must be the square training matrix, but it has shape {matrix.shape}.")
    order = ids.order_by_id(model.ids_, ids.column_ids(X), "the model", "the columns of X")
    return matrix[np.ix_(rows, rows if order is None else order[rows])].astype(np.float64)
