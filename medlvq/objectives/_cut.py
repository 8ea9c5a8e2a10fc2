"""The cut in a score that serves an objective best."""

import numpy as np

from medlvq._util.typing import Array, Floats
from medlvq.objectives._confusion import Confusion
from medlvq.objectives._objective import Objective


def best_cut(objective: Objective, labels: Array, scores: Floats, weights: Floats) -> float:
    """The threshold above which to predict label 1. Of equal cuts, the one nearest to 0.

    A label between 0 and 1 counts as that much of a positive.
    """
    cuts, counts = all_cuts(labels, scores, weights)
    if objective.needs_two_predicted_classes and len(cuts) > 2:
        # The outer cuts predict one class only.
        cuts, counts = cuts[1:-1], Confusion(*(count[1:-1] for count in counts))
    merits = objective.merit(counts)
    best = cuts[merits >= merits.max() - 1e-12 * abs(merits.max())]
    return float(best[np.abs(best).argmin()])


def all_cuts(labels: Array, scores: Floats, weights: Floats) -> tuple[Floats, Confusion]:
    """Every threshold that parts the scores differently, rising, and the counts that it gives."""
    counted = weights > 0
    levels, level = np.unique(scores[counted], return_inverse=True)
    positive_weights = (weights * labels)[counted]
    positives = np.bincount(level, positive_weights)
    negatives = np.bincount(level, weights[counted] - positive_weights)

    # Cut k has the lowest k levels at or below it.
    between = np.minimum(levels[:-1] / 2 + levels[1:] / 2, np.nextafter(levels[1:], -np.inf))
    cuts = np.r_[levels[0] - max(1, abs(levels[0])), between, levels[-1]]
    counts = Confusion(
        tp=np.r_[positives[::-1].cumsum()[::-1], 0],
        fp=np.r_[negatives[::-1].cumsum()[::-1], 0],
        fn=np.r_[0, positives.cumsum()],
        tn=np.r_[0, negatives.cumsum()],
    )
    return cuts, counts
