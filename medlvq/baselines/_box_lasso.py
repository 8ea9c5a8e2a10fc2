"""The P-SVM's problem: least squares with an L1 penalty and a box, solved on a working set."""

import numpy as np
from scipy.linalg import LinAlgError, cho_factor, cho_solve

from medlvq._native import core
from medlvq._util.typing import Floats

TOLERANCE = 1e-10  # of any coordinate's step, relative to the norm of the target
_MOST_ROUNDS = 2000
_SWEEPS_PER_ROUND = 100


def solve_box_lasso(
    columns: Floats, target: Floats, epsilon: float, box: float
) -> tuple[Floats, bool]:
    """Minimise |target - a'columns|^2 / 2 + epsilon |a|_1 with |a_j| <= box.

    Each row of `columns` has norm 1 or 0. Returns `a`, and whether it converged.
    """
    a = np.zeros(len(columns))
    tolerance = TOLERANCE * float(np.linalg.norm(target))
    slopes = columns @ target
    for _ in range(_MOST_ROUNDS):
        free_values = a + slopes
        steps = np.abs(np.copysign(np.clip(np.abs(free_values) - epsilon, 0, box), free_values) - a)
        if steps.max() <= tolerance:
            return a, True

        # The coordinates in use, and as many again of those that most want to move.
        size = max(32, 2 * np.count_nonzero(a))
        urgency = np.where(a != 0, np.inf, np.abs(slopes))
        working = np.sort(np.argsort(-urgency, kind="stable")[:size])
        part, weights, part_slopes = columns[working], a[working], slopes[working]
        gram = part @ part.T
        n_sweeps = min(_SWEEPS_PER_ROUND, 1 + 2**28 // gram.size)  # so that Ctrl-C is heard
        core.descend(gram, weights, part_slopes, epsilon, box, tolerance / 2, n_sweeps)
        a[working] = _leap(gram, weights, part_slopes, epsilon, box)
        slopes = columns @ (target - a[working] @ part)
    return a, False


def _leap(gram: Floats, a: Floats, slopes: Floats, epsilon: float, box: float) -> Floats:
    """Go straight to where descent is creeping, for as long as no sign changes.

    Similar objects have nearly equal columns, and descent needs many thousands of sweeps to share
    out their weight. With the signs fixed the problem is quadratic, and one solve does it.
    """
    for _ in range(20):
        free = np.flatnonzero((a != 0) & (np.abs(a) < box))
        if not free.size:
            break
        signs = np.sign(a[free])
        try:
            # The ridge makes the step exist where columns repeat.
            factor = cho_factor(gram[np.ix_(free, free)] + 1e-11 * np.eye(len(free)))
        except LinAlgError:
            break
        growth = signs * cho_solve(factor, slopes[free] - epsilon * signs)
        sizes, walls = np.abs(a[free]), np.where(growth < 0, 0.0, box)
        with np.errstate(divide="ignore"):
            reach = np.abs(walls - sizes) / np.abs(growth)
        length = min(1.0, reach.min())
        moved = signs * np.where(reach <= length, walls, sizes + length * growth)
        slopes -= gram[:, free] @ (moved - a[free])
        a[free] = moved
        if length == 1:
            break
    return a
