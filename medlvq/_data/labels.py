"""Labels of any type, and which of two is the positive one."""

import warnings
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.exceptions import DataConversionWarning

from medlvq._util.typing import Array, Codes


def encode_labels(y: Any, n_objects: int) -> tuple[Array, Codes]:
    """The sorted classes, in the type of `y`, and each object's place among them."""
    labels = _as_vector(y)
    if len(labels) != n_objects:
        raise ValueError(f"y has {len(labels)} labels, but X has {n_objects} objects.")
    if labels.dtype == object:
        classes, codes = _unique_objects(labels)
    else:
        classes, codes = np.unique(labels, return_inverse=True)
    for code, label in enumerate(classes):
        if is_missing(label):
            raise ValueError(
                f"y[{(codes == code).argmax()}] is missing (NaN or None): give it a label."
            )
        if (
            isinstance(label, Real)
            and not isinstance(label, Integral)
            and not float(label).is_integer()
        ):
            raise ValueError(
                f"Unknown label type: continuous. y[{(codes == code).argmax()}] is {label}, "
                "and a classifier needs classes."
            )
    if len(classes) < 2:
        raise ValueError(f"y has one class, {classes.tolist()[0]!r}, and two or more are needed.")
    return classes, codes.astype(np.int32)


def _as_vector(y: Any) -> Array:
    if y is None:
        raise ValueError("fit requires y to be passed, but the target y is None.")
    labels = np.asarray(y)
    if labels.dtype.kind in "US" and not hasattr(y, "dtype"):
        as_given = np.array(y, dtype=object)  # NumPy turns a NaN or a number among strings to text
        if not all(isinstance(label, str | bytes) for label in as_given.flat):
            labels = as_given
    if labels.shape[1:] == (1,):
        warnings.warn(
            "A column-vector y was passed when a 1d array was expected.",
            DataConversionWarning,
            stacklevel=2,
        )
        labels = labels[:, 0]
    if labels.ndim != 1:
        raise ValueError(f"y should be a 1d array of labels, but it has shape {labels.shape}.")
    return labels


def _unique_objects(labels: Array) -> tuple[Array, Array]:
    distinct = list(dict.fromkeys(labels))
    try:
        distinct = sorted(distinct)
    except TypeError:  # mixed types, or a type without an order
        distinct = sorted(distinct, key=repr)
    code_of = {label: code for code, label in enumerate(distinct)}
    return np.fromiter(distinct, dtype=object), np.array([code_of[label] for label in labels])


def is_missing(label: Any) -> bool:
    equals_itself = label == label  # False for NaN and NaT, and not a bool for pandas' NA
    return label is None or not (isinstance(equals_itself, bool | np.bool_) and equals_itself)


def class_index(classes: Array, label: Any, argument: str) -> int:
    for index, known in enumerate(classes):
        if known == label:
            return index
    raise ValueError(f"{argument} is {label!r}, but the classes are {classes.tolist()}.")


def positive_class(classes: Array, pos_label: Any, *, matters: bool) -> int:
    """The index of the positive one of two classes. With more there is none, and 1 stands in."""
    if len(classes) > 2:
        if pos_label is not None:
            warnings.warn(
                "pos_label is ignored with more than two classes. For one class against the rest, "
                "pass y == label.",
                UserWarning,
                stacklevel=2,
            )
        return 1
    if pos_label is not None:
        return class_index(classes, pos_label, "pos_label")
    if matters and classes.tolist() not in ([0, 1], [-1, 1]):
        raise ValueError(
            f"The objective treats the two classes differently: say with pos_label which of "
            f"{classes.tolist()} is positive."
        )
    return 1
