"""All that the solvers, the validation and the command know of a measure."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from medlvq._native import core
from medlvq._util.typing import Array, Floats
from medlvq.objectives._confusion import Confusion, Memberships


class Bound(Protocol):
    """The lower bound L of generalised EM, with gamma fixed at some prototypes."""

    def gain(self, new: Memberships) -> float:
        """L at other prototypes, less L at those."""


@dataclass(frozen=True)
class Objective:
    """A measure. Its *merit* is its value times `sign`, so that higher is always better."""

    name: str
    value: Callable[[Confusion], Floats]
    # For generalised EM. A sum over objects gives each one's positive term g, from its own share
    # of the counts and from the totals. A sum over pairs brings a bound of its own.
    gem_term: Callable[[Confusion, Confusion], Floats] | None = None
    pair_bound: Callable[[Memberships], Bound] | None = None
    bound_needs_width: bool = False  # With sigma = 0 no swap can raise its bound.

    # From the counts of each class against the rest, on the last axis. By default, their mean.
    many_classes: Callable[[Confusion], Floats] | None = None
    sign: int = 1  # -1 for a measure that is minimised
    symmetric: bool = False  # It treats both classes alike, so neither need be named as positive.
    ranks: bool = False  # It is the area under the ROC curve, and `value` serves only to set a cut.

    # For predictions that lack a class.
    needs_two_true_classes: bool = True
    counts_absent_classes: bool = False  # They have no rate to average, but do have false alarms.
    needs_two_predicted_classes: bool = False  # Its formula may divide by zero otherwise.

    def merit(self, counts: Confusion) -> Floats:
        """The merit for two classes."""
        return self.sign * self.value(counts)

    def class_merit(self, tp: Floats, fp: Floats, fn: Floats) -> Floats:
        """The merit from each class's counts, on the last axis. Of two, class 1 is positive."""
        if tp.shape[-1] == 2:
            return self.merit(Confusion(tp[..., 1], fp[..., 1], fn[..., 1], tp[..., 0]))
        return self.sign * self._over_classes(tp, fp, fn)

    def of_predictions(
        self, truth: Array, predicted: Array, scores: Floats, weights: Floats
    ) -> float:
        """The value for class codes. `scores` has a row for each class, or for class 1 alone."""
        n_classes, right = max(len(scores), 2), predicted == truth
        cells = ((truth, right), (predicted, ~right), (truth, ~right))
        counts = np.array([np.bincount(codes, weights * mask, n_classes) for codes, mask in cells])
        present = np.unique(truth)
        if self.ranks:
            by_class = {1: scores[0]} if len(scores) == 1 else {c: scores[c] for c in present}
            areas = [
                core.auroc((truth == code).astype(np.int32), np.ascontiguousarray(row), weights)
                for code, row in by_class.items()
            ]
            return float(np.mean(areas))
        if n_classes == 2:
            return self.sign * float(self.class_merit(*counts))
        counts = counts if self.counts_absent_classes else counts[:, present]
        return float(self._over_classes(*counts))

    def _over_classes(self, tp: Floats, fp: Floats, fn: Floats) -> Floats:
        sizes = tp + fn
        counts = Confusion(tp, fp, fn, np.maximum(sizes.sum(-1, keepdims=True) - sizes - fp, 0))
        return self.many_classes(counts) if self.many_classes else self.value(counts).mean(-1)
