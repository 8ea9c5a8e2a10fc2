"""How an objective prices swaps: a few exactly, or all at once with a scan.

A merit is the objective's value, signed so that higher is better, and a gain is a change of merit.
"""

from collections.abc import Callable
from typing import Protocol

import numpy as np
from scipy.special import expit

from medlvq._native import Matrix, Model, Scan, core
from medlvq._typing import Codes, Floats, Indices
from medlvq.lvq._rules import log_odds, spread
from medlvq.objectives._measures import Counts, Objective

# From columns and their classes, gains[r, j] if column j replaces its class's r-th prototype.
Screen = Callable[[Matrix, Codes], Floats]

NO_SWAP = (np.array([-1], dtype=np.intp), np.array([0], dtype=np.intp))


class Criterion(Protocol):
    screen_is_exact: bool  # up to the rounding of float32

    def merits(self, matrix: Matrix, slots: Indices, columns: Indices) -> Floats:
        """The exact merit after each swap."""

    def screen(self, matrix: Matrix, sigma: float) -> Screen:
        """A screen of swaps for the model as it stands."""


def criterion_for(objective: Objective, model: Model, codes: Codes, weights: Floats) -> Criterion:
    if objective.name == "auroc":
        return RankCriterion(model, codes, weights)
    return CountCriterion(model, objective)


class CountCriterion:
    """Any measure of the soft confusion counts."""

    def __init__(self, model: Model, objective: Objective) -> None:
        self._model, self._objective = model, objective
        self.screen_is_exact = model.slots.rule == "glvq" and len(model.slots.counts) == 2

    def merits(self, matrix: Matrix, slots: Indices, columns: Indices) -> Floats:
        tp, fp, fn = self._model.try_counts(matrix, slots, columns).swapaxes(0, 1)
        return self._objective.class_merit(tp, fp, fn)

    def screen(self, matrix: Matrix, sigma: float) -> Screen:
        tp, fp, fn = self._model.try_counts(matrix, *NO_SWAP)[0]
        merit = self._objective.class_merit(tp, fp, fn)
        if len(tp) > 2:
            return self._linear_screen(tp, fp, fn, merit, sigma)
        scan = Scan(self._model, sigma)

        def gains(columns: Matrix, codes: Codes) -> Floats:
            alarms, misses = scan.changes(columns, codes)
            counts = (tp[1] - misses, fp[1] + alarms, fn[1] + misses, tp[0] - alarms)
            # Rounding must not take a count to 0 or below, where a formula may be undefined.
            least = 1e-12 * (tp + fn).min()
            return self._objective.merit(Counts(*(np.maximum(c, least) for c in counts))) - merit

        return gains

    def _linear_screen(
        self, tp: Floats, fp: Floats, fn: Floats, merit: Floats, sigma: float
    ) -> Screen:
        """With many classes, the measure's slope prices each miss and each false alarm."""
        steps = 1e-4 * (tp + fn)
        step, same = np.diag(steps), np.zeros((len(tp), len(tp)))
        more_hits = self._objective.class_merit(tp + step, fp + same, fn + same)
        more_misses = self._objective.class_merit(tp + same, fp + same, fn + step)
        more_alarms = self._objective.class_merit(tp + same, fp + step, fn + same)
        costs = np.stack([more_hits - more_misses, merit - more_alarms]) / steps
        unit = np.abs(costs).max() or 1.0
        scan = Scan(self._model, sigma, costs=(costs / unit).astype(np.float32))
        return lambda columns, codes: -unit * scan.changes(columns, codes)[0]


class RankCriterion:
    """AUROC. To first order, an object's share of it is its rank among the other classes."""

    screen_is_exact = False

    def __init__(self, model: Model, codes: Codes, weights: Floats) -> None:
        self._model, self._codes, self._weights = model, codes, weights
        self._class_weights = np.bincount(codes, weights)

    def merits(self, matrix: Matrix, slots: Indices, columns: Indices) -> Floats:
        return self._model.try_auroc(matrix, slots, columns)

    def screen(self, matrix: Matrix, sigma: float) -> Screen:
        scores, rule = self._model.try_scores(matrix, -1, 0), self._model.slots.rule
        if rule == "glvq":  # the area does not depend on sigma, so take one that fills the bins
            sigma = spread(scores.max(axis=0), self._weights) or 1.0
        if len(scores) == 1:
            scores = np.concatenate([-scores, scores])

        # Bin each class's score by the membership that it leaves to the others, as the scan does.
        bins = np.rint(expit(-log_odds(rule, scores, sigma)) * core.RANK_BINS).astype(np.intp)
        ranks = np.empty((len(scores), core.RANK_BINS + 1))
        for code, class_bins in enumerate(bins):
            others = np.bincount(class_bins, self._weights * (self._codes != code), ranks.shape[1])
            ranks[code] = (others.cumsum() - others / 2) / others.sum() / self._class_weights[code]
        unit = ranks.max()
        scan = Scan(self._model, sigma, ranks=(ranks / unit).astype(np.float32))
        return lambda columns, codes: -unit * 2 / len(scores) * scan.changes(columns, codes)[0]
