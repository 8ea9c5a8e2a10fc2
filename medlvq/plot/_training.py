"""A model's training data, read again for a figure."""

from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from medlvq._columns.inputs import layers_of
from medlvq._data import ids
from medlvq._data.labels import encode_labels
from medlvq._predictor.predictor import Predictor
from medlvq._util.typing import Codes, Floats, Indices


def fitted_attribute(model: Any, name: str, needs: str) -> Any:
    check_is_fitted(model)
    if not hasattr(model, name):
        raise ValueError(f"This {type(model).__name__} has no {name}: the figure needs {needs}.")
    return getattr(model, name)


def class_codes(model: Any, X: Any, y: Any) -> Codes:
    """Each object's place in ``classes_``, provided that the model was fitted on these."""
    axis = ids.row_ids(X)
    if axis is not None and model._predictor.prototypes.objects is None:
        axis = ids.square_ids(X)[0]
    classes, codes = encode_labels(ids.aligned_rows(y, axis, "y"), len(X))
    rows = model.prototype_indices_
    if not (
        np.array_equal(classes, model.classes_)
        and rows.max() < len(codes)
        and np.array_equal(classes[codes[rows]], model.prototype_labels_)
    ):
        raise ValueError("X and y must be those that the model was fitted on, in the same order.")
    return codes


def dissimilarities_among(predictor: Predictor, X: Any, rows: Indices) -> Floats:
    """Those among some training objects under the first metric. No other value is touched."""
    inputs, metric = predictor.inputs, predictor.prototypes.metrics[0]
    if metric.proximity is not None:
        objects = inputs.read_objects(X, metric.proximity)[rows]
        return metric.dissimilarities(metric.proximity.pairwise(objects, objects))
    matrix = np.asarray(layers_of(X)[0])
    if matrix.shape != (inputs.n_features,) * 2:
        raise ValueError(f"X must be the square training matrix, but it has shape {matrix.shape}.")
    order = ids.order_by_id(inputs.ids, ids.column_ids(X), "the model", "the columns of X")
    return metric.dissimilarities(
        metric.clean(matrix[np.ix_(rows, rows if order is None else order[rows])])
    )
