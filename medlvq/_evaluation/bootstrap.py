"""The Bayesian bootstrap (Rubin 1981) of pooled held-out predictions, by groups.

Each replicate gives every group a random weight from the exponential distribution. Unlike drawing
groups with replacement, that never loses a rare class. Each class also gets one object that is
surely right and one that is surely wrong, at half the weight (Jeffreys' prior), so that a perfect
result on few objects does not come out as certain.
"""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array
from scipy.stats import norm, t

from medlvq._data.folds import units_of, units_per_class
from medlvq._evaluation.folds import Design, Result
from medlvq._util.typing import Array, Codes, Floats
from medlvq.objectives._objective import Objective

_REPLICATES = 1000
_SHARING = 1.25  # times the variance


def replicates(design: Design, codes: Codes, result: Result, seed: int) -> dict[str, Floats]:
    """Each measure under every weighting. One seed gives all models the same weights."""
    n_classes, values = len(design.classes), []
    extra = np.tile(np.arange(n_classes), 2)
    # The wrong object is taken for the next class, and has the scores that go with that.
    taken_for = (extra + (np.arange(len(extra)) >= n_classes)) % n_classes
    sure = np.where(np.eye(n_classes, dtype=bool)[taken_for], np.inf, -np.inf)
    for repeat in range(len(result.repeats)):
        predicted, scores = (result.pooled(part, repeat) for part in ("predicted", "scores"))
        outcome = design.recoded(
            np.r_[codes, extra], np.r_[predicted, taken_for], np.r_[scores, sure]
        )
        parts = [
            [_weighted(own, *outcome, weights) for own in design.measures.values()]
            for weights in _weights(design, len(codes), seed)
        ]
        values.append(np.hstack(parts))
    return dict(zip(design.measures, np.mean(values, axis=0), strict=True))


def interval(values: Floats, centre: float, design: Design, codes: Codes) -> tuple[float, float]:
    """The 95% percentile interval, expanded for small samples as by Hesterberg (2015)."""
    counts = np.sort(units_per_class(codes, units_of(design.groups, len(codes))))
    n = max(counts[: len(design.classes) // 2].sum(), 3)  # those of the rarer classes
    # The folds share most of their training objects, so their errors are not quite independent.
    tail = norm.cdf(np.sqrt(_SHARING * n / (n - 1)) * t.ppf(0.025, n - 1))
    low, middle, high = np.quantile(values, [tail, 0.5, 1 - tail])
    # Pooling unlike models' scores lowers an area, so the interval stretches to the folds' mean.
    ends = np.clip(
        [low + min(centre - middle, 0), high + max(centre - middle, 0)], values.min(), values.max()
    )
    return float(min(ends[0], centre)), float(max(ends[1], centre))


def _weights(design: Design, size: int, seed: int) -> Iterator[Floats]:
    """Some replicates at a time, as columns."""
    rng, n_classes = np.random.default_rng(seed), len(design.classes)
    units = units_of(design.groups, size)
    width = max(1, 2**21 // (size + 2 * n_classes))
    for start in range(0, _REPLICATES, width):
        count = min(width, _REPLICATES - start)
        prior = rng.gamma(1 / n_classes, size / (units.max() + 1), (2 * n_classes, count))
        yield np.r_[rng.exponential(size=(units.max() + 1, count))[units], prior]


def _weighted(
    objective: Objective, truth: Array, predicted: Array, scores: Floats, weights: Floats
) -> Floats:
    n_classes = max(len(scores), 2)
    if objective.ranks:
        by_class = {1: scores[0]} if len(scores) == 1 else dict(enumerate(scores))
        return np.mean(
            [_areas(truth == code, own, weights) for code, own in by_class.items()], axis=0
        )
    right = predicted == truth
    cells = (truth, right), (predicted, ~right), (truth, ~right)
    return objective.sign * objective.class_merit(
        *(_sums(*own, n_classes, weights).T for own in cells)
    )


def _sums(bins: Array, is_counted: Array, n_bins: int, weights: Floats) -> Floats:
    members = np.flatnonzero(is_counted)
    return (
        csr_array((np.ones(len(members)), (bins[members], members)), (n_bins, len(bins))) @ weights
    )


def _areas(is_positive: Array, scores: Floats, weights: Floats) -> Floats:
    """The weighted share of pairs in the right order, with a tie as half."""
    levels, level = np.unique(scores[is_positive], return_inverse=True)
    # Bin 2k + 1 is a tie with the positives' level k, and the even bins lie between the levels.
    bins = np.searchsorted(levels, scores) + np.searchsorted(levels, scores, side="right")
    negatives = _sums(bins, ~is_positive, 2 * len(levels) + 1, weights)
    below = (negatives.cumsum(axis=0) - negatives / 2)[2 * level + 1]
    return (below * weights[is_positive]).sum(axis=0) / (
        weights[is_positive].sum(axis=0) * negatives.sum(axis=0)
    )
