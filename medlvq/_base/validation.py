"""Cross-validation inside `fit`, for the "auto" counts.

A fold is held out by giving it weight zero, so that every fold reads the same columns in place.
"""

import numpy as np

from medlvq._base.medoids import first_lowest
from medlvq._native import core
from medlvq._typing import Array, Codes, Floats
from medlvq.objectives._measures import Objective, class_counts

N_FOLDS = 5


def held_out_masks(codes: Codes, weights: Floats, rng: np.random.Generator) -> list[Array]:
    """Stratified folds. A class's only object is never held out."""
    present = rng.permutation(np.flatnonzero(weights))
    present = present[np.bincount(codes[present])[codes[present]] > 1]
    present = present[np.argsort(codes[present], kind="stable")]
    folds = np.full(len(codes), -1)
    folds[present] = np.arange(len(present)) % N_FOLDS
    return [folds == fold for fold in range(folds.max() + 1)]


def held_out_merit(objective: Objective, codes: Codes, scores: Floats, weights: Floats) -> float:
    """The merit of the predictions that scores make: (n_classes, n), or for two classes (1, n)."""
    if objective.name == "auroc":
        classes = [1] if len(scores) == 1 else range(len(scores))
        areas = [
            core.auroc((codes == code).astype(np.int32), np.ascontiguousarray(row), weights)
            for code, row in zip(classes, scores, strict=True)
        ]
        return float(np.mean(areas))
    predicted = scores[0] > 0 if len(scores) == 1 else scores.argmax(axis=0)
    counts = class_counts(codes, predicted, max(len(scores), 2), weights)
    return float(objective.class_merit(*counts))


def smoothed_peak(merits: Floats, reach: int) -> int:
    """Where a noisy curve first peaks, once averaged over `reach` places each way."""
    if not len(merits):
        return 0
    window = np.bartlett(2 * reach + 3)[1:-1]
    smooth = np.convolve(np.pad(merits, reach, mode="edge"), window, mode="valid")
    return first_lowest(-smooth)
