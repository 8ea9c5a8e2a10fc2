"""Every objective, defined once. `Objective` says what each of its traits means."""

from collections.abc import Callable
from dataclasses import astuple, dataclass, fields
from functools import partial
from typing import Any

import numpy as np

from medlvq._util.checks import check_number
from medlvq._util.typing import Floats
from medlvq.objectives._confusion import Confusion, matthews, ratio
from medlvq.objectives._objective import Objective
from medlvq.objectives._pair_bounds import GMeanBound, GNpvBound, MccBound, RankBound

# Each rate takes its numerator from `own` and its denominator from `total`. So with one object's
# counts as `own` it is that object's share, and with the totals twice it is the rate itself.
Share = Callable[[Confusion, Confusion], Floats]


def _sensitivity(own: Confusion, total: Confusion) -> Floats:
    return ratio(own.tp, total.tp + total.fn)


def _specificity(own: Confusion, total: Confusion) -> Floats:
    return ratio(own.tn, total.tn + total.fp)


def _precision(own: Confusion, total: Confusion) -> Floats:
    return ratio(own.tp, total.tp + total.fp)


def _npv(own: Confusion, total: Confusion) -> Floats:
    return ratio(own.tn, total.tn + total.fn)


def _jaccard(own: Confusion, total: Confusion) -> Floats:
    return ratio(own.tp, total.tp + total.fp + total.fn)


def _sum_of_shares(name: str, share: Share, **traits: Any) -> Objective:
    return Objective(name, lambda c: share(c, c), lambda own, c: 1 + share(own, c), **traits)


def _many_class_mcc(c: Confusion) -> Floats:
    # The usual form, rearranged so that each term is a product of counts and nothing cancels.
    predicted = ((c.tp + c.fp) * (c.tn + c.fn)).sum(-1)
    actual = ((c.tp + c.fn) * (c.tn + c.fp)).sum(-1)
    return ratio((c.tp * c.tn - c.fp * c.fn).sum(-1), np.sqrt(predicted) * np.sqrt(actual))


class _WeightedMeasure:
    """A public measure with parameters, which is a sum of the objects' shares."""

    def __call__(self, tp: Any, fp: Any, fn: Any, tn: Any) -> Floats:
        counts = Confusion(*(np.asarray(count, dtype=np.float64) for count in (tp, fp, fn, tn)))
        return self._share(counts, counts)

    def _share(self, own: Confusion, total: Confusion) -> Floats:
        raise NotImplementedError


@dataclass(frozen=True)
class FBeta(_WeightedMeasure):
    """(1 + b^2) TP / ((1 + b^2) TP + b^2 FN + FP): recall counts `beta` times as much as precision.

    Call it as ``f(tp, fp, fn, tn)``, or pass it as ``objective`` or ``threshold``.

    Examples
    --------
    >>> from medlvq.objectives import FBeta
    >>> print(FBeta(2)(tp=6, fp=6, fn=1, tn=87))
    0.75
    """

    beta: float = 1.0

    def __post_init__(self) -> None:
        check_number("beta", self.beta)

    def _share(self, own: Confusion, total: Confusion) -> Floats:
        b2 = self.beta**2
        return ratio((1 + b2) * own.tp, (1 + b2) * total.tp + b2 * total.fn + total.fp)


@dataclass(frozen=True)
class ACP(_WeightedMeasure):
    """Averaged conditional probability: the mean of four rates, with these weights.

    Call it as ``f(tp, fp, fn, tn)``, or pass it as ``objective`` or ``threshold``.

    Examples
    --------
    >>> from medlvq.objectives import ACP
    >>> print(ACP(sensitivity=3, precision=1, npv=0, specificity=0)(tp=3, fp=9, fn=1, tn=87))
    0.625
    """

    sensitivity: float = 0.25
    precision: float = 0.25
    npv: float = 0.25
    specificity: float = 0.25

    def __post_init__(self) -> None:
        if not sum(check_number(rate.name, getattr(self, rate.name)) for rate in fields(self)):
            raise ValueError("At least one weight of ACP must be above 0.")

    def _share(self, own: Confusion, total: Confusion) -> Floats:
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
        needs_two_true_classes=False,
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
    Objective(
        "mcc",
        matthews,
        many_classes=_many_class_mcc,
        symmetric=True,
        pair_bound=MccBound,
        counts_absent_classes=True,
    ),
    # Training ranks the scores themselves. Of one cut alone, the area is the balanced accuracy.
    Objective("auroc", _BALANCED_ACCURACY.value, symmetric=True, ranks=True, pair_bound=RankBound),
    Objective(
        "g_mean",
        lambda c: np.sqrt(_sensitivity(c, c) * _specificity(c, c)),
        many_classes=lambda c: (_sensitivity(c, c) ** (1 / c.tp.shape[-1])).prod(-1),
        symmetric=True,
        pair_bound=GMeanBound,
        bound_needs_width=True,
    ),
    Objective(
        "g_npv",
        lambda c: np.sqrt(_specificity(c, c) * _npv(c, c)),
        pair_bound=GNpvBound,
        bound_needs_width=True,
    ),
]
NAMED = {objective.name: objective for objective in _OBJECTIVES}
NAMED["recall"] = NAMED["sensitivity"]
AUROC = NAMED["auroc"]


def as_objective(spec: Any, argument: str = "objective") -> Objective:
    """The objective for a name, an `FBeta` or `ACP`, or a function f(tp, fp, fn, tn)."""
    if isinstance(spec, str) and spec in NAMED:
        return NAMED[spec]
    if isinstance(spec, _WeightedMeasure):
        symmetric = isinstance(spec, ACP) and astuple(spec) == astuple(spec)[::-1]
        return _sum_of_shares(repr(spec), spec._share, symmetric=symmetric)
    if callable(spec):
        value = partial(_call_user_function, spec)
        return Objective("a user's function", value, needs_two_predicted_classes=True)
    raise ValueError(
        f"{argument} must be a function f(tp, fp, fn, tn), an FBeta, an ACP or one of "
        f"{', '.join(sorted(NAMED))}; got {spec!r}."
    )


def _call_user_function(function: Callable[..., Any], counts: Confusion) -> Floats:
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
        at = ", ".join(f"{n}={c:g}" for n, c in zip(Confusion._fields, flat[:, place], strict=True))
        fault = "NaN" if np.isnan(values[place]) else values[place]
        raise ValueError(f"The objective returned {fault} for {at}: it must be finite.")
    return values.reshape(arrays.shape[1:])
