"""Confusion counts, hard or soft, and the rates that are made of them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from medlvq._util.typing import Codes, Floats


class Confusion(NamedTuple):
    """The four counts: numbers, or arrays of one shape."""

    tp: Any
    fp: Any
    fn: Any
    tn: Any


@dataclass(frozen=True)
class Memberships:
    """What a two-class model makes of the training objects, in which the label 1 is positive."""

    labels: Codes
    weights: Floats
    scores: Floats
    log_odds: Floats

    @cached_property
    def pq(self) -> Floats:
        """p and q = 1 - p, each from its own sigmoid so that a tiny one keeps its digits."""
        return expit(np.stack([self.log_odds, -self.log_odds]))

    @cached_property
    def shares(self) -> Confusion:
        """What each object adds to the soft counts, before its weight."""
        (tp, fn), (fp, tn) = self.pq * self.labels, self.pq * (1 - self.labels)
        return Confusion(tp, fp, fn, tn)

    @cached_property
    def totals(self) -> Confusion:
        return Confusion(*((share * self.weights).sum() for share in self.shares))


def ratio(numerator: Any, denominator: Any) -> Floats:
    """The quotient, and 0 where the denominator is 0."""
    return numerator / np.where(denominator > 0, denominator, np.inf)


def mcc_root(c: Confusion) -> Floats:
    return np.sqrt((c.tp + c.fp) * (c.tn + c.fn)) * np.sqrt((c.tp + c.fn) * (c.tn + c.fp))


def matthews(c: Confusion) -> Floats:
    return ratio(c.tp * c.tn - c.fp * c.fn, mcc_root(c))
