"""The lower bounds of generalised EM, for two classes.

The E-step fixes gamma = gbar0 / sum(gbar0) at the present prototypes. The function that it returns
gives dL = sum(gamma ln(gbar / gbar0)) for the scores after a swap: the rise of the bound, which
the gM-step needs to be positive. No sum over pairs visits the pairs.
"""

from collections.abc import Callable

import numpy as np

from medlvq._native import core
from medlvq._typing import Codes, Floats
from medlvq.lvq._rules import memberships
from medlvq.objectives._measures import USER_FUNCTION, Counts, Objective, mcc_root, ratio

Rise = Callable[[Floats], float]
_G_MEASURES = ("g_mean", "g_npv")


def check_bound_exists(objective: Objective, n_classes: int, widths: Floats | None) -> None:
    if n_classes > 2:
        fault = f"is for two classes, and y has {n_classes}"
    elif objective.name == USER_FUNCTION:
        fault = "has no bound for a user's function as the objective"
    elif objective.name in _G_MEASURES and widths is not None and widths[-1] == 0:
        fault = (
            f"cannot move with objective={objective.name!r} and sigma=0: the bound gives no weight "
            "to a misclassified object, so no swap raises it"
        )
    else:
        return
    raise ValueError(f"solver='gem' {fault}. Use solver='swap'.")


class Bound:
    def __init__(self, objective: Objective, rule: str, codes: Codes, weights: Floats) -> None:
        self._objective, self._rule, self._codes = objective, rule, codes
        # The terms are positive only if every object counts at least once.
        self._weights = weights / min(1.0, weights[weights > 0].min())
        self._is_positive = codes.astype(np.float64)

    def e_step(self, scores: Floats, sigma: float) -> Rise:
        name = self._objective.name
        if name == "auroc":
            return lambda new_scores: self._auroc_rise(scores, new_scores)
        before = memberships(self._rule, scores, sigma)
        fix = {"mcc": self._fix_mcc, **dict.fromkeys(_G_MEASURES, self._fix_g)}
        rise = fix.get(name, self._fix_terms)(before)
        return lambda new_scores: rise(memberships(self._rule, new_scores, sigma))

    def _shares(self, pq: Floats) -> Counts:
        (tp, fn), (fp, tn) = pq * self._is_positive, pq * (1 - self._is_positive)
        return Counts(tp, fp, fn, tn)

    def _totals(self, shares: Counts) -> Counts:
        return Counts(*((share * self._weights).sum() for share in shares))

    def _fix_terms(self, before: Floats) -> Rise:
        """Measures that are sums over objects."""

        def terms(pq: Floats) -> Floats:
            shares = self._shares(pq)
            assert self._objective.gem_term is not None
            gbar = self._objective.gem_term(shares, self._totals(shares))
            return np.where(self._weights > 0, gbar, 1.0)

        gbar0 = terms(before)
        gamma = self._weights * gbar0 / (self._weights * gbar0).sum()
        return lambda after: float((gamma * np.log1p((terms(after) - gbar0) / gbar0)).sum())

    def _fix_mcc(self, before: Floats) -> Rise:
        counts0 = self._totals(self._shares(before))
        root0, total = (
            float(mcc_root(counts0)),
            2 * sum(counts0) ** 2 + self._objective.value(counts0),
        )

        def pair_sum(after: Floats) -> float:
            root = float(mcc_root(self._totals(self._shares(after))))
            return core.mcc_pair_sum(self._codes, before, root0, after, root, self._weights)

        pair_sum0 = pair_sum(before)
        return lambda after: float((pair_sum(after) - pair_sum0) / total)

    def _fix_g(self, before: Floats) -> Rise:
        """The square-root bounds, which equal the measure at the present prototypes."""
        c0 = self._totals(self._shares(before))
        n_positive, n_negative = c0.tp + c0.fn, c0.tn + c0.fp

        def bound(after: Floats) -> float:
            negatives, positives = core.root_sums(self._codes, before, after, self._weights)
            if self._objective.name == "g_mean":
                root = np.sqrt(c0.tp * c0.tn * n_positive * n_negative)
                return float(ratio(positives * negatives, root))
            c = self._totals(self._shares(after))
            return float(ratio(negatives**2, c0.tn * np.sqrt(n_negative * (c.tn + c.fn))))

        bound0 = bound(before)
        return lambda after: bound(after) - bound0

    def _auroc_rise(self, scores: Floats, new_scores: Floats) -> float:
        pairs = core.order_table(self._codes, scores, new_scores, self._weights)
        gbar = np.array([1.0, 1.5, 2.0])  # for a pair in the wrong order, tied, in the right order
        gamma = pairs * gbar[:, None]
        return float((gamma * np.log(gbar / gbar[:, None])).sum() / gamma.sum())
