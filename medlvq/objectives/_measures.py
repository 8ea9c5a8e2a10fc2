"""Every objective, defined once: its value, its form for many classes and its gEM term."""

from collections.abc import Callable
from dataclasses import astuple, dataclass, fields
from typing import Any, NamedTuple

import numpy as np

from medlvq._checks import check_number
from medlvq._typing import Array, Floats


class Counts(NamedTuple):
    """Soft confusion counts: numbers, or arrays of one shape."""

    tp: Any
    fp: Any
    fn: Any
    tn: Any


def class_counts(truth: Array, predicted: Array, n_classes: int, weights: Floats) -> Floats:
    """Rows of TP, FP and FN for hard predictions, with a column for each class against the rest."""
    right = predicted == truth
    cells = ((truth, right), (predicted, ~right), (truth, ~right))
    return np.array([np.bincount(codes, weights * mask, n_classes) for codes, mask in cells])


def ratio(numerator: Any, denominator: Any) -> Floats:
    """The quotient, and 0 where the denominator is 0."""
    return numerator / np.where(denominator > 0, denominator, np.inf)


@dataclass(frozen=True)
class Objective:
    """A measure as the solvers see it."""

    name: str
    value: Callable[[Counts], Floats]
    # Each object's gbar in the gEM bound, from its own share of the counts and from the totals.
    # Measures that are sums over pairs have bounds of their own.
    gem_term: Callable[[Counts, Counts], Floats] | None = None
    # From the counts of each class against the rest, on the last axis. By default, their mean.
    many_classes: Callable[[Counts], Floats] | None = None
    symmetric: bool = False  # treats both classes alike
    sign: int = 1  # -1 for a measure that is minimised

    def merit(self, counts: Counts) -> Floats:
        """The value for two classes, signed so that higher is better."""
        return self.sign * self.value(counts)

    def class_merit(self, tp: Floats, fp: Floats, fn: Floats) -> Floats:
        """The merit from each class's counts, on the last axis. Of two, class 1 is positive."""
        if tp.shape[-1] == 2:
            return self.merit(Counts(tp[..., 1], fp[..., 1], fn[..., 1], tp[..., 0]))
        sizes = tp + fn
        counts = Counts(tp, fp, fn, np.maximum(sizes.sum(-1, keepdims=True) - sizes - fp, 0))
        if self.many_classes is None:
            return self.merit(counts).mean(-1)
        return self.many_classes(counts)


# Each rate takes its numerator from `own` and its denominator from `total`. So with one object's
# counts as `own` it is that object's share, and with the totals twice it is the rate itself.
Share = Callable[[Counts, Counts], Floats]


def _sensitivity(own: Counts, total: Counts) -> Floats:
    return ratio(own.tp, total.tp + total.fn)


def _specificity(own: Counts, total: Counts) -> Floats:
    return ratio(own.tn, total.tn + total.fp)


def _precision(own: Counts, total: Counts) -> Floats:
    return ratio(own.tp, total.tp + total.fp)


def _npv(own: Counts, total: Counts) -> Floats:
    return ratio(own.tn, total.tn + total.fn)


def _jaccard(own: Counts, total: Counts) -> Floats:
    return ratio(own.tp, total.tp + total.fp + total.fn)


def _sum_of_shares(name: str, share: Share, **traits: Any) -> Objective:
    return Objective(name, lambda c: share(c, c), lambda own, c: 1 + share(own, c), **traits)


def mcc_root(c: Counts) -> Floats:
    return np.sqrt((c.tp + c.fp) * (c.tn + c.fn)) * np.sqrt((c.tp + c.fn) * (c.tn + c.fp))


def _mcc(c: Counts) -> Floats:
    return ratio(c.tp * c.tn - c.fp * c.fn, mcc_root(c))


def _many_class_mcc(c: Counts) -> Floats:
    # The usual form, rearranged so that each term is a product of counts and nothing cancels.
    predicted = ((c.tp + c.fp) * (c.tn + c.fn)).sum(-1)
    actual = ((c.tp + c.fn) * (c.tn + c.fp)).sum(-1)
    return ratio((c.tp * c.tn - c.fp * c.fn).sum(-1), np.sqrt(predicted) * np.sqrt(actual))


class _WeightedMeasure:
    """A public measure with parameters, which is a sum of the objects' shares."""

    def __call__(self, tp: Any, fp: Any, fn: Any, tn: Any) -> Floats:
        counts = Counts(*(np.asarray(count, dtype=np.float64) for count in (tp, fp, fn, tn)))
        return self._share(counts, counts)

    def _share(self, own: Counts, total: Counts) -> Floats:
        raise NotImplementedError


@dataclass(frozen=True)
class FBeta(_WeightedMeasure):
    """(1 + b^2) TP / ((1 + b^2) TP + b^2 FN + FP): recall counts `beta` times as much as precision.

    Call it as ``f(tp, fp, fn, tn)``, or pass it as ``objective`` or ``threshold``.
    """

    beta: float = 1.0

    def __post_init__(self) -> None:
        check_number("beta", self.beta)

    def _share(self, own: Counts, total: Counts) -> Floats:
        b2 = self.beta**2
        return ratio((1 + b2) * own.tp, (1 + b2) * total.tp + b2 * total.fn + total.fp)


@dataclass(frozen=True)
class ACP(_WeightedMeasure):
    """Averaged conditional probability: the mean of four rates, with these weights.

    Call it as ``f(tp, fp, fn, tn)``, or pass it as ``objective`` or ``threshold``.
    """

    sensitivity: float = 0.25
    precision: float = 0.25
    npv: float = 0.25
    specificity: float = 0.25

    def __post_init__(self) -> None:
        if not sum(check_number(rate.name, getattr(self, rate.name)) for rate in fields(self)):
            raise ValueError("At least one weight of ACP must be above 0.")

    def _share(self, own: Counts, total: Counts) -> Floats:
        weights, rates = astuple(self), (_sensitivity, _precision, _npv, _specificity)
        shares = [weight * rate(own, total) for weight, rate in zip(weights, rates, strict=True)]
        return np.sum(shares, axis=0) / sum(weights)


_BALANCED_ACCURACY = _sum_of_shares(
    "balanced_accuracy",
    lambda own, c: (_sensitivity(own, c) + _specificity(own, c)) / 2,
    many_classes=lambda c: _sensitivity(c, c).mean(-1),
    symmetric=True,
)

_OBJECTIVES = [
    Objective(
        "accuracy",
        lambda c: ratio(c.tp + c.tn, c.tp + c.fp + c.fn + c.tn),
        lambda own, _: 1 + own.tp + own.tn,
        many_classes=lambda c: ratio(c.tp.sum(-1), (c.tp + c.fn).sum(-1)),
        symmetric=True,
    ),
    Objective("sensitivity", lambda c: _sensitivity(c, c), lambda own, _: 1 + own.tp),
    Objective("specificity", lambda c: _specificity(c, c), lambda own, _: 1 + own.tn),
    _sum_of_shares("precision", _precision),
    _sum_of_shares("npv", _npv),
    Objective("fpr", lambda c: ratio(c.fp, c.fp + c.tn), lambda own, _: 2 - own.fp, sign=-1),
    Objective("fnr", lambda c: ratio(c.fn, c.fn + c.tp), lambda own, _: 2 - own.fn, sign=-1),
    Objective(
        "fdr",
        lambda c: 1 - _precision(c, c),
        lambda own, c: 2 - ratio(own.fp, c.tp + c.fp),
        sign=-1,
    ),
    _sum_of_shares("f1", FBeta(1)._share),
    _sum_of_shares("jaccard", _jaccard),
    _sum_of_shares("acp", ACP()._share),
    _BALANCED_ACCURACY,
    Objective("mcc", _mcc, many_classes=_many_class_mcc, symmetric=True),
    # Training ranks the scores themselves. Of one cut alone, the area is the balanced accuracy.
    Objective("auroc", _BALANCED_ACCURACY.value, None, _BALANCED_ACCURACY.many_classes, True),
    Objective(
        "g_mean",
        lambda c: np.sqrt(_sensitivity(c, c) * _specificity(c, c)),
        many_classes=lambda c: (_sensitivity(c, c) ** (1 / c.tp.shape[-1])).prod(-1),
        symmetric=True,
    ),
    Objective("g_npv", lambda c: np.sqrt(_specificity(c, c) * _npv(c, c))),
]
NAMED = {objective.name: objective for objective in _OBJECTIVES}
NAMED["recall"] = NAMED["sensitivity"]

USER_FUNCTION = "a user's function"


def as_objective(spec: Any, argument: str = "objective") -> Objective:
    """The objective for a name, an `FBeta` or `ACP`, or a function f(tp, fp, fn, tn)."""
    if isinstance(spec, str) and spec in NAMED:
        return NAMED[spec]
    if isinstance(spec, _WeightedMeasure):
        symmetric = isinstance(spec, ACP) and astuple(spec) == astuple(spec)[::-1]
        return _sum_of_shares(repr(spec), spec._share, symmetric=symmetric)
    if callable(spec):
        return Objective(USER_FUNCTION, lambda counts: _call_user_function(spec, counts))
    raise ValueError(
        f"{argument} must be a function f(tp, fp, fn, tn), an FBeta, an ACP or one of "
        f"{', '.join(sorted(NAMED))}; got {spec!r}."
    )


def _call_user_function(function: Callable[..., Any], counts: Counts) -> Floats:
    arrays = np.array(np.broadcast_arrays(*counts))  # a copy, which the function may overwrite
    flat = arrays.reshape(4, -1)
    values = np.asarray(function(*flat), dtype=np.float64)
    if values.shape != flat.shape[1:]:
        raise ValueError(
            f"The objective returned shape {values.shape} for counts of shape {flat.shape[1:]}: "
            "it must work on arrays, element by element."
        )
    if not np.isfinite(values).all():
        place = np.isfinite(values).argmin()
        at = ", ".join(f"{n}={c:g}" for n, c in zip(Counts._fields, flat[:, place], strict=True))
        fault = "NaN" if np.isnan(values[place]) else values[place]
        raise ValueError(f"The objective returned {fault} for {at}: it must be finite.")
    return values.reshape(arrays.shape[1:])
