"""``sigma``: the falling widths at which the search runs."""

from typing import Any

import numpy as np

from medlvq._base.problem import Problem
from medlvq._columns.candidates import Candidates
from medlvq._native import thread_count
from medlvq._util.checks import is_option
from medlvq._util.typing import Floats, Indices

# Shares of the spread at the start. A wide sigma lets far objects pull, and a narrow one fits the
# border. Converging at the wide ones first is worth 0.02 of held-out F1.
_GLVQ_WIDTHS = np.array([0.5, 0.25, 0.12])
_RSLVQ_SQUARED_WIDTHS = np.array([1.0, 0.5, 0.25])


def check_widths(sigma: Any, rule: str) -> Floats | None:
    """The user's widths, or None for "auto"."""
    if is_option(sigma, "auto"):
        return None
    widths = np.atleast_1d(sigma)
    if (
        widths.dtype.kind not in "fiu"
        or widths.ndim != 1
        or not widths.size
        or not np.isfinite(widths).all()
        or widths.min() < 0
        or (widths[1:] > widths[:-1]).any()
    ):
        raise ValueError(
            f"sigma must be 'auto', a number of 0 or more, or a falling sequence; got {sigma!r}."
        )
    if rule == "rslvq" and widths[-1] == 0:
        raise ValueError("sigma must be above 0 under rule='rslvq': it is the Gaussians' width.")
    return widths.astype(np.float64)


def automatic_widths(problem: Problem, rule: str, candidates: Candidates, start: Indices) -> Floats:
    """A falling schedule, from how the objects lie among the starting prototypes."""
    codes, weights = problem.codes, problem.weights
    distances = candidates.read(candidates.columns_of(start), thread_count(problem.n_threads))
    ends = np.bincount(codes[start]).cumsum()
    nearest = np.stack([part.min(axis=0) for part in np.split(distances, ends[:-1])])
    nearest = np.minimum(nearest, 1e100)  # so that squares are finite
    if len(nearest) == 2:
        far, near = nearest
    else:
        objects = np.arange(len(codes))
        near = nearest[codes, objects]
        nearest[codes, objects] = np.inf
        far = nearest.min(axis=0)

    if rule == "glvq":
        margins = (far - near) / np.where(far + near > 0, far + near, 1)
        return _GLVQ_WIDTHS * (spread(margins, weights) or 1.0)
    margins = far**2 - near**2
    deviation = 1.48 * _median(np.abs(margins - _median(margins, weights)), weights)
    # With many duplicates most margins are equal, and the median deviation is 0.
    widths = np.sqrt(_RSLVQ_SQUARED_WIDTHS * (deviation or spread(margins, weights) or 1.0))
    return candidates.from_scaled(widths, start[:1])


def spread(values: Floats, weights: Floats) -> float:
    """The standard deviation; exactly 0 if the values are all equal."""
    values = values - values[weights.argmax()]
    shares = weights / weights.sum()
    with np.errstate(over="ignore"):
        squares = np.minimum(np.square(values - (shares * values).sum()), 1e300)
    return float(np.sqrt((shares * squares).sum()))


def _median(values: Floats, weights: Floats) -> float:
    order = np.argsort(values)
    totals = weights[order].cumsum()
    middle = [totals.searchsorted(totals[-1] / 2, side) for side in ("left", "right")]
    return float(values[order[middle]].mean())
