"""Cuts that are set to reach a recall or a precision."""

from dataclasses import dataclass

import numpy as np

from medlvq._util.checks import is_finite_number
from medlvq._util.typing import Array, Floats
from medlvq.objectives._confusion import Confusion, ratio
from medlvq.objectives._cut import all_cuts

_FEWEST = 10  # objects, for a share to mean anything


@dataclass(frozen=True)
class Target:
    level: float
    symmetric = False

    def __post_init__(self) -> None:
        if not is_finite_number(self.level) or not 0 < self.level <= 1:
            raise ValueError(
                f"{type(self).__name__} takes a share above 0 and up to 1; got {self.level!r}."
            )

    def cut(self, labels: Array, scores: Floats, weights: Floats) -> tuple[float, str]:
        """The threshold, and what the user should be warned of, if anything."""
        cuts, counts = all_cuts(labels, scores, weights)
        at, reached = self._choose(counts)
        is_counted = (weights > 0) & self._basis(labels, scores > cuts[at])
        if reached < self.level * (1 - 1e-12):
            return float(cuts[at]), f"{self!r} cannot be reached: the best cut gives {reached:.2f}."
        if (n_counted := int(is_counted.sum())) < max(_FEWEST, 1 / max(1 - self.level, 0.01)):
            return float(cuts[at]), (
                f"{self!r} rests on {n_counted} objects, which are too few to tell: they give "
                f"{reached:.2f}, and new ones may not."
            )
        return float(cuts[at]), ""

    def _choose(self, counts: Confusion) -> tuple[int, float]:
        raise NotImplementedError

    def _basis(self, labels: Array, predicted: Array) -> Array:
        raise NotImplementedError


class AtRecall(Target):
    """As ``threshold=``: the highest cut that finds this share of the held-out positives.

    Examples
    --------
    >>> from medlvq import KernelMaxEnt
    >>> from medlvq.objectives import AtRecall
    >>> KernelMaxEnt(threshold=AtRecall(0.8))
    KernelMaxEnt(threshold=AtRecall(level=0.8))
    """

    def _choose(self, counts: Confusion) -> tuple[int, float]:
        recalls = ratio(counts.tp, counts.tp + counts.fn)
        lowest = recalls[recalls >= self.level * (1 - 1e-12)].min()
        # All cuts between two positives give the same recall, and the middle one is the safest.
        equals = np.flatnonzero(recalls == lowest)
        return int(equals[len(equals) // 2] if lowest < 1 else equals[-1]), float(lowest)

    def _basis(self, labels: Array, predicted: Array) -> Array:
        return labels > 0


class AtPrecision(Target):
    """As ``threshold=``: the lowest cut above which this share of the held-out objects is positive.

    Examples
    --------
    >>> from medlvq.objectives import AtPrecision
    >>> AtPrecision(0.9).level
    0.9
    """

    def _choose(self, counts: Confusion) -> tuple[int, float]:
        precisions = ratio(counts.tp, counts.tp + counts.fp)
        is_enough = precisions >= min(self.level, precisions.max()) * (1 - 1e-12)
        # Of the cuts that find the most positives, the highest lets in the fewest negatives.
        equals = np.flatnonzero(is_enough & (counts.tp == counts.tp[is_enough].max()))
        return int(equals[-1]), float(precisions[equals[-1]])

    def _basis(self, labels: Array, predicted: Array) -> Array:
        return predicted
