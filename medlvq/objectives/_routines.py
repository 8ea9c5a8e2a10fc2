"""The compiled measures, on labels 0 and 1."""

from typing import Any

import numpy as np

from medlvq._native import core
from medlvq._util.checks import check_weights
from medlvq._util.typing import Codes, Floats
from medlvq.objectives._confusion import Confusion, matthews


def soft_confusion(y: Any, p: Any, sample_weight: Any = None) -> tuple[float, float, float, float]:
    """``(tp, fp, fn, tn)`` for memberships in class 1: the sums of p and of 1 - p by class.

    Parameters
    ----------
    y : array-like of shape (n,)
        Labels 0 and 1.
    p : array-like of shape (n,)
    sample_weight : array-like of shape (n,), default=None

    Examples
    --------
    >>> from medlvq.objectives import soft_confusion
    >>> soft_confusion([1, 1, 0], [1.0, 0.5, 0.25])
    (1.5, 0.25, 0.5, 0.75)
    """
    labels, memberships, weights = _checked(y, p, "p", sample_weight)
    if memberships.min() < 0 or memberships.max() > 1:
        row = ((memberships < 0) | (memberships > 1)).argmax()
        raise ValueError(f"p[{row}] is {memberships[row]}: memberships lie between 0 and 1.")
    return core.soft_confusion(labels, memberships, weights)


def mcc(y: Any, p: Any, sample_weight: Any = None) -> float:
    """Matthews' correlation of the soft counts; the usual one if `p` is all 0 and 1.

    The arguments are those of `soft_confusion`.

    Examples
    --------
    >>> from medlvq.objectives import mcc
    >>> mcc([1, 1, 0, 0], [0.75, 0.75, 0.25, 0.25])
    0.5
    """
    return float(matthews(Confusion(*soft_confusion(y, p, sample_weight))))


def auroc(y: Any, score: Any, sample_weight: Any = None) -> float:
    """The area under the ROC curve, with half credit for ties.

    Parameters
    ----------
    y : array-like of shape (n,)
        Labels 0 and 1.
    score : array-like of shape (n,)
    sample_weight : array-like of shape (n,), default=None

    Examples
    --------
    >>> from medlvq.objectives import auroc
    >>> auroc([0, 0, 1, 1], [1, 2, 2, 3])
    0.875
    """
    labels, scores, weights = _checked(y, score, "score", sample_weight)
    counted = labels if weights is None else labels[weights > 0]
    if counted.min() == counted.max():
        raise ValueError("AUROC needs both classes, and y has only one class.")
    return core.auroc(labels, scores, weights)


def _checked(y: Any, x: Any, name: str, sample_weight: Any) -> tuple[Codes, Floats, Floats | None]:
    labels, values = np.asarray(y), np.asarray(x, dtype=np.float64, order="C")
    if labels.ndim != 1 or labels.shape != values.shape or not labels.size:
        raise ValueError(
            f"y has shape {labels.shape} and {name} has shape {values.shape}: "
            "they must be vectors of one length, and not empty."
        )
    is_positive = labels == 1
    if not (is_valid := is_positive | (labels == 0)).all():
        row = is_valid.argmin()
        raise ValueError(f"y[{row}] is {labels.tolist()[row]!r}: labels must be 0 or 1.")
    if np.isnan(values.min()):
        raise ValueError(f"{name}[{np.isnan(values).argmax()}] is NaN.")
    weights = None if sample_weight is None else check_weights(sample_weight, len(labels))
    return is_positive.astype(np.int32), values, weights
