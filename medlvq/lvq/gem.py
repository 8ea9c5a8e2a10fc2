"""Generalised EM, as in section 2 of Nebel and Villmann (2014), whose equation numbers these are.

A measure is written as a sum of positive terms that depend on the prototypes Theta:

    K = sum over i of g(x_i, Theta)                                                            (2)

For any weights gamma_i >= 0 that sum to 1, its logarithm (3) falls into two parts:

    ln K = L(gamma, Theta) + KL(gamma || p),  where p(x_i) = g(x_i, Theta) / K                 (6)
    L(gamma, Theta) = sum over i of gamma_i ln(g(x_i, Theta) / gamma_i)                        (5)

The divergence (4) is never negative, so L is a lower bound of ln K. The E-step makes the bound
tight, and the gM-step raises it, so K rises too. The paper leaves open how to find better
prototypes. Here they differ by one swap, and `_proposals` says which swaps to try.

Under ``solver="swap"`` the measure is its own bound. That is the limit as a constant added to every
term g grows, and it leaves the E-step nothing to do.
"""

from collections.abc import Callable, Iterator

import numpy as np

from medlvq._util.typing import Floats
from medlvq.lvq._codebook import Codebook, Swap
from medlvq.objectives._confusion import Confusion, Memberships
from medlvq.objectives._objective import Bound


def generalised_em(codebook: Codebook, proposals: Iterator[Swap]) -> None:
    """Improve the prototypes in `codebook` until no proposal will do."""
    while True:
        bound = e_step(codebook) if codebook.options.use_bound else None  # 1. Expectation.
        swap = gm_step(codebook, bound, proposals)  # 2. Generalised maximisation.
        if swap is None:  # 3. If Theta_new = Theta_old, stop.
            return
        codebook.make(swap)


def e_step(codebook: Codebook) -> Bound:
    """Set gamma_i = p(x_i) at the present prototypes. Then KL = 0, and L = ln K."""
    objective, present = codebook.objective, codebook.memberships()
    if objective.pair_bound is not None:
        return objective.pair_bound(present)
    assert objective.gem_term is not None
    return LowerBound(objective.gem_term, present)


def gm_step(codebook: Codebook, bound: Bound | None, proposals: Iterator[Swap]) -> Swap | None:
    """The first swap with L(gamma, Theta_new) > L(gamma, Theta_old), for the same gamma.

    The paper accepts equality, under which tied prototypes would cycle for ever. Here the bound
    must rise, and the measure must gain more than ``tol``.
    """
    for swap in proposals:
        if swap.merit - codebook.merit > codebook.least_gain and (
            bound is None or bound.gain(codebook.memberships(swap)) > 0
        ):
            return swap
    return None


class LowerBound:
    """Equation (5), for a measure with a term g for each object (sections 4.1 to 4.4)."""

    def __init__(self, term: Callable[[Confusion, Confusion], Floats], old: Memberships) -> None:
        self._term = term
        self.g = self._terms(old)
        self.gamma = old.weights * self.g / (old.weights * self.g).sum()

    def gain(self, new: Memberships) -> float:
        """L(gamma, Theta_new) - L(gamma, Theta_old) = sum over i of gamma_i ln(g_new / g_old)."""
        # A swap changes most terms very little, and log1p keeps the digits of such a change.
        return float((self.gamma * np.log1p((self._terms(new) - self.g) / self.g)).sum())

    def _terms(self, model: Memberships) -> Floats:
        # An object of weight 0 is no part of the totals, so its own term need not be positive.
        return np.where(model.weights > 0, self._term(model.shares, model.totals), 1.0)
