"""The bounds of generalised EM for the measures that are sums over pairs of objects.

Each is the bound of `medlvq.lvq.gem` with a pair (i, j) in the place of an object. Making one is
the E-step, which fixes gamma_ij = g_ij / sum(g) at the `old` prototypes. There are N^2 of those
weights, so each class keeps what they are made from, and no sum visits the pairs. Sections and
equations are those of Nebel and Villmann (2014).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from medlvq._native import core
from medlvq.objectives._confusion import Memberships, matthews, mcc_root, ratio


@dataclass(frozen=True)
class MccBound:
    """Section 4.5: g_ij = 2 + s_ij p_i q_j / R, where R is the denominator of equation (16).

    s_ij is 1 for a positive i with a negative j, -1 for the reverse, and otherwise 0, so the terms
    sum to 2 N^2 + MCC. The kernel expands ln g_ij in powers of p_i q_j / 2R, and the sum of each
    power over the pairs is a product of two sums over objects.
    """

    old: Memberships

    def gain(self, new: Memberships) -> float:
        sum_of_terms = 2 * sum(self.old.totals) ** 2 + matthews(self.old.totals)
        return float((self._weighted_logs(new) - self._old_logs) / sum_of_terms)

    @cached_property
    def _old_logs(self) -> float:
        return self._weighted_logs(self.old)

    def _weighted_logs(self, new: Memberships) -> float:
        """The sum of g_ij(old) ln g_ij(new), up to a constant."""
        old = self.old
        old_root, new_root = float(mcc_root(old.totals)), float(mcc_root(new.totals))
        return core.mcc_pair_sum(old.labels, old.pq, old_root, new.pq, new_root, old.weights)


@dataclass(frozen=True)
class RankBound:
    """Section 4.6: g_ij = 1 + O_ij over the (positive, negative) pairs, with O from (19).

    Here a tie has O = 1/2. So g takes three values, and it is enough to count the pairs by their
    old and their new order, which takes one sort.
    """

    old: Memberships

    def gain(self, new: Memberships) -> float:
        pairs = core.order_table(new.labels, self.old.scores, new.scores, new.weights)
        g = np.array([1.0, 1.5, 2.0])  # for a pair in the wrong order, tied, in the right order
        gamma = pairs * g[:, None]
        return float((gamma * np.log(g / g[:, None])).sum() / gamma.sum())


@dataclass(frozen=True)
class GMeanBound:
    """Section 4.7: G = sqrt(sum of g_ij), which (21) bounds by L = sum of sqrt(gamma_ij g_ij).

    With g_ij = p_i q_j / (N+ N-) over the (positive, negative) pairs, and 0 marking the old values,
    L = (sum over positives of sqrt(p0 p)) (sum over negatives of sqrt(q0 q)) / sqrt(TP0 TN0 N+ N-).
    """

    old: Memberships

    def gain(self, new: Memberships) -> float:
        return self._bound(new) - self._bound(self.old)

    def _bound(self, new: Memberships) -> float:
        negatives, positives = core.root_sums(new.labels, self.old.pq, new.pq, new.weights)
        tp, fp, fn, tn = self.old.totals
        return float(ratio(positives * negatives, np.sqrt(tp * tn * (tp + fn) * (tn + fp))))


class GNpvBound(GMeanBound):
    """The same for g_ij = q_i q_j / (N- (TN + FN)) over the pairs of negatives.

    L = (sum over negatives of sqrt(q0 q))^2 / (TN0 sqrt(N- (TN + FN))).
    """

    def _bound(self, new: Memberships) -> float:
        negatives, _ = core.root_sums(new.labels, self.old.pq, new.pq, new.weights)
        old, now = self.old.totals, new.totals
        return float(ratio(negatives**2, old.tn * np.sqrt((old.tn + old.fp) * (now.tn + now.fn))))
