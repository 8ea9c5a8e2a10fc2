"""The maximum-entropy distribution with a given mean: P(s) = gamma exp(lambda s) on a support."""

import math
from collections.abc import Callable

import numpy as np
from scipy.optimize import brentq

from medlvq._util.typing import Floats

SOLVERS = ("nelder-mead", "brent")
_EDGE = 1e-9  # a mean at the very end of the support would need an infinite lambda
_REACH = 50.0  # of asinh(u); more than any clipped mean needs


def fit_exponential(
    support: Floats, mean: float, *, continuous: bool, solver: str
) -> tuple[float, float]:
    """(lambda, ln gamma) for a sorted support: its values, or the two ends of an interval.

    Only lambda is searched for, on the support rescaled to [0, 1], and gamma follows from it. A
    search over both leaves the total mass visibly off 1.
    """
    low, high = support[0], support[-1]
    if low == high:
        return 0.0, 0.0
    span = high - low
    target = min(max((mean - low) / span, _EDGE), 1 - _EDGE)
    # Measured from the nearer end, the mass falls away: nothing overflows, and no digits are lost.
    end, sign, target = (low, -1, target) if target <= 0.5 else (high, 1, 1 - target)
    moments = _interval_moments if continuous else _point_moments(np.abs(support - end) / span)
    rate = _solve(lambda rate: moments(rate)[1], target, solver)
    slope = sign * rate / span
    log_mass = moments(rate)[0] + (math.log(span) if continuous else 0.0)
    return float(slope), float(-slope * end - log_mass)


def _point_moments(points: Floats) -> Callable[[float], tuple[float, float]]:
    def moments(rate: float) -> tuple[float, float]:
        """The log of the mass of exp(-rate x) over the points, and its mean."""
        shift = max(0.0, -rate)
        masses = np.exp(-rate * points - shift)
        total = masses.sum()
        return math.log(total) + shift, float((masses * points).sum() / total)

    return moments


def _interval_moments(rate: float) -> tuple[float, float]:
    """The log of the mass of exp(-rate x) over [0, 1], and its mean."""
    if rate < 0:
        log_mass, mean = _interval_moments(-rate)
        return log_mass - rate, 1 - mean
    if rate < 1e-2:  # the closed forms cancel here
        return -rate / 2 + rate**2 / 24 - rate**4 / 2880, 0.5 - rate / 12 + rate**3 / 720
    mass = -math.expm1(-rate)
    return math.log(mass / rate), 1 / rate - math.exp(-rate) / mass


def _solve(mean_at: Callable[[float], float], target: float, solver: str) -> float:
    """The rate whose mean is `target`.

    Rates run from 0 to 1e9 and beyond, so both solvers work on asinh(rate), and on the logarithm of
    the mean, which has no long flat stretch for Nelder-Mead to stall on.
    """

    def miss(x: float) -> float:
        mean = mean_at(math.sinh(min(max(x, -_REACH), _REACH)))
        return math.log(max(mean, 1e-300) / target)

    if solver == "brent":
        return math.sinh(brentq(miss, -_REACH, _REACH, xtol=1e-14))
    # On an interval the rate is within a few percent of this, which gives the simplex its start.
    start = math.asinh((1 - 2 * target) * (1 + 2 * target**2) / (target * (1 - target)))
    while miss(start) < -5:  # On a few points the mean falls faster, and soon lies flat at 0.
        start -= 1
    return math.sinh(_nelder_mead(lambda x: abs(miss(x)), start, start + 0.02))


def _nelder_mead(loss: Callable[[float], float], a: float, b: float) -> float:
    """The simplex method on a line, where SciPy's takes thirty times as long as its evaluations."""
    (f_best, best), (f_worst, worst) = sorted([(loss(a), a), (loss(b), b)])
    while abs(best - worst) > 1e-11:
        step = best - worst
        f_new, new = loss(best + step), best + step  # the reflection
        if f_new < f_best:
            f_new, new = min((f_new, new), (loss(best + 2 * step), best + 2 * step))
        else:  # a contraction, to the outside if the reflection is no worse than the worst
            new = best + (step if f_new < f_worst else -step) / 2
            f_new = loss(new)
        if f_new < f_best:
            best, f_best, new, f_new = new, f_new, best, f_best
        worst, f_worst = new, f_new
    return best
