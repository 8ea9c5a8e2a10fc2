"""Scores that are linear in one feature for each prototype, and probabilities from scores.

``coef`` has a row for each class, or for two classes one row that favours ``classes_[1]``.
"""

import numpy as np
from scipy.special import expit, softmax

from medlvq._typing import Floats, Indices


def linear_decision(features: Floats, coef: Floats, intercept: Floats) -> Floats:
    # Unlike BLAS, einsum sums each row the same way whatever the batch and the threads.
    scores = np.einsum("ij,kj->ik", features, np.ascontiguousarray(coef)) + intercept
    return scores[:, 0] if len(coef) == 1 else scores


def linear_reasons(features: Floats, coef: Floats, predicted: Indices) -> tuple[Indices, Floats]:
    """The prototypes, those that favour the prediction first, and each one's share of the score."""
    if len(coef) == 1:
        shares = features * coef
        favour = shares * (2 * predicted - 1)[:, None]
    else:
        favour = shares = features * coef[predicted]
    return np.argsort(-favour, axis=1, kind="stable"), shares


def from_log_odds(log_odds: Floats) -> Floats:
    """Probabilities from the log-odds of ``classes_[1]``, or from each class's log-probability."""
    if log_odds.ndim == 1:
        return np.column_stack([expit(-log_odds), expit(log_odds)])
    return softmax(log_odds, axis=1)
