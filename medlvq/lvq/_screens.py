"""Screens: the gain in merit of every swap at once, from one read of each candidate's column.

The cache knows each object's nearest and second nearest prototype on either side. If candidate j
replaces prototype r, the nearest dissimilarity of object i on that side becomes

    min(D[i, j], nearest)           if r was not its nearest,
    min(D[i, j], second nearest)    if it was.

The first case is the same for every r, and the second concerns one r for each object. So the
kernel (src_c/scan.h) sums the first once for each column and corrects it in one slot, and all M
swaps of a column cost N, not N x M. It can sum only a loss that is a sum over objects, in float32.
This module turns each kind of objective into such a loss, and the loss back into a gain.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from medlvq._native import Matrix, Scan, core
from medlvq._predictor.heads import membership_log_odds
from medlvq._util.typing import Codes, Floats
from medlvq.lvq._codebook import FIRST_COLUMN, NO_SLOT, Codebook
from medlvq.lvq._widths import spread
from medlvq.objectives._confusion import Confusion

# From columns and their classes, gains[r, j] if column j replaces its class's r-th prototype.
Screen = Callable[[Matrix, Codes], Floats]


def screen_is_exact(codebook: Codebook) -> bool:
    """Up to the rounding of float32. Under RSLVQ the kernel estimates how prototypes overlap."""
    slots = codebook.slots
    return slots.rule == "glvq" and len(slots.per_class) == 2 and not codebook.objective.ranks


def screen_for(codebook: Codebook) -> Screen:
    """A screen for the prototypes as they stand."""
    if codebook.objective.ranks:
        return _rank_screen(codebook)
    tp, fp, fn = codebook.cache.try_counts(codebook.any_column, NO_SLOT, FIRST_COLUMN)[0]
    return (_count_screen if len(tp) == 2 else _slope_screen)(codebook, tp, fp, fn)


def _count_screen(codebook: Codebook, tp: Floats, fp: Floats, fn: Floats) -> Screen:
    """Two classes. The changes in FP and FN fix all four counts, and so any measure of them."""
    objective, scan = codebook.objective, Scan(codebook.cache, codebook.kernel_sigma)
    merit = objective.class_merit(tp, fp, fn)

    def gains(columns: Matrix, codes: Codes) -> Floats:
        alarms, misses = scan.changes(columns, codes)
        counts = (tp[1] - misses, fp[1] + alarms, fn[1] + misses, tp[0] - alarms)
        # Rounding must not take a count to 0 or below, where a formula may be undefined.
        least = 1e-12 * (tp + fn).min()
        return objective.merit(Confusion(*(np.maximum(c, least) for c in counts))) - merit

    return gains


def _slope_screen(codebook: Codebook, tp: Floats, fp: Floats, fn: Floats) -> Screen:
    """Many classes. To first order in the counts, the merit f of a swap falls by

        sum over classes c of (df/dTP_c - df/dFN_c) x (more misses of c) - df/dFP_c x (more alarms).

    The slopes are finite differences, so that a user's own objective has them too.
    """
    merit, steps = codebook.objective.class_merit, 1e-4 * (tp + fn)
    step, same = np.diag(steps), np.zeros((len(tp), len(tp)))
    more_hits = merit(tp + step, fp + same, fn + same)
    more_misses = merit(tp + same, fp + same, fn + step)
    more_alarms = merit(tp + same, fp + step, fn + same)
    costs = np.stack([more_hits - more_misses, merit(tp, fp, fn) - more_alarms]) / steps
    unit = np.abs(costs).max() or 1.0
    scan = Scan(codebook.cache, codebook.kernel_sigma, costs=(costs / unit).astype(np.float32))
    return lambda columns, codes: -unit * scan.changes(columns, codes)[0]


def _rank_screen(codebook: Codebook) -> Screen:
    """AUROC. One less the area is the mean, over a class, of the share of others that outrank each.

    To first order a swap moves each object's score while the others stand still. So an object's
    loss is that share, looked up in a table of the other classes' present scores.
    """
    scores, problem, sigma = codebook.scores(), codebook.problem, codebook.kernel_sigma
    if (
        codebook.slots.rule == "glvq"
    ):  # the area does not depend on sigma, so take one that fills the bins
        sigma = spread(scores.max(axis=0), problem.weights) or 1.0
    if len(scores) == 1:
        scores = np.concatenate([-scores, scores])

    # Bin each class's score by the membership that it leaves to the others, as the kernel does.
    left = expit(-membership_log_odds(codebook.slots.rule, scores, sigma))
    class_weights = np.bincount(problem.codes, problem.weights)
    ranks = np.empty((len(scores), core.RANK_BINS + 1))
    for code, bins in enumerate(np.rint(left * core.RANK_BINS).astype(np.intp)):
        others = np.bincount(bins, problem.weights * (problem.codes != code), ranks.shape[1])
        ranks[code] = (others.cumsum() - others / 2) / others.sum() / class_weights[code]
    unit = ranks.max()
    scan = Scan(codebook.cache, sigma, ranks=(ranks / unit).astype(np.float32))
    return lambda columns, codes: -unit * 2 / len(scores) * scan.changes(columns, codes)[0]
