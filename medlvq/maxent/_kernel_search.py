"""The kernel model: for each metric a tuned ridge regression, and then one stack of them all."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from medlvq._base.problem import Problem
from medlvq._columns.candidates import Candidates
from medlvq._predictor.prototypes import kernel
from medlvq._util.parallel import serial_blas
from medlvq._util.progress import Progress
from medlvq._util.typing import Floats, Indices
from medlvq.maxent._calibration import Calibration, calibrate, stack
from medlvq.maxent._logistic import indicators
from medlvq.maxent._ridge import DualRidge, RidgeFit, landmark_ridge

# The kernel's power, and its width as a share of the median dissimilarity.
_SHAPES = ((1, 1.0), (2, 1.0), (2, 0.5), (1, 0.25))
_NARROW_SHAPE = (2, 0.25)  # for many classes, each of which takes up less room
_RIDGES = 10 ** np.arange(-3, 1.6, 0.5)
_FIRST_RIDGE = 5  # a place among them
_LEAST_GAIN = 0.5  # of total log-loss, for which another ridge is worth trying
_ASYMMETRY = 1e-4  # relative to the median dissimilarity; less than this is rounding


@dataclass(frozen=True)
class MetricFit:
    keys: Indices  # of the landmarks
    power: int
    width: float  # in the metric's unit
    ridge: float
    fit: RidgeFit


@dataclass(frozen=True)
class KernelFit:
    metrics: dict[int, MetricFit]  # by place, for those that got a weight
    calibration: Calibration  # of the objects with a weight above 0


def fit_kernels(
    problem: Problem, candidates: Candidates, like: KernelFit | None = None
) -> KernelFit:
    """Objects of weight zero are left out. `like` lends its metrics, kernels and ridges."""
    places = list(like.metrics if like else range(len(candidates.metrics)))
    fits, progress = [], Progress("KernelMaxEnt", problem.verbose)
    with serial_blas():
        for place in places:
            search = _MetricSearch(problem, candidates, place)
            fits.append(search.run(like.metrics[place] if like else None))
            progress.show(len(fits) / len(places))
        scores = np.array([metric.fit.held_out for metric in fits])
        if candidates.relearn:
            scores = _scores_by_folds(problem, candidates, dict(zip(places, fits, strict=True)))
        kept, calibration = stack(scores, search.labels, search.weights)
    return KernelFit({places[at]: fits[at] for at in kept}, calibration)


def _scores_by_folds(
    problem: Problem, candidates: Candidates, fits: dict[int, MetricFit]
) -> Floats:
    """Leave-one-out cannot take an object's label out of a metric that learned it; folds can."""
    scores = np.zeros((len(fits), *indicators(problem.codes).shape))
    for rows in problem.folds(0):
        fold = replace(problem, weights=problem.weights.copy())
        fold.weights[rows] = 0
        relearned = candidates.for_fold(fold.weights)
        if relearned.allowed.any():
            for own_scores, (place, like) in zip(scores, fits.items(), strict=True):
                search = _MetricSearch(fold, relearned, place)
                features = kernel(search.read(rows), like.width, like.power)
                own_scores[:, rows] = search.run(like).fit.coef @ features.T
    return scores[:, :, problem.weights > 0]


class _MetricSearch:
    """Tunes one metric's kernel among the landmarks, and then fits it to all objects."""

    def __init__(self, problem: Problem, candidates: Candidates, place: int) -> None:
        is_own, allowed = (
            candidates.keys // candidates.n_objects == place,
            candidates.weighted(problem.weights).allowed,
        )
        self._keys, self._columns = (
            candidates.keys[is_own & allowed],
            np.flatnonzero(allowed[is_own]),
        )
        self._metric, self._values = candidates.metrics[place], candidates.matrices[place].array
        self._rows = rows = np.flatnonzero(problem.weights)
        self._landmarks = np.searchsorted(rows, self._keys % candidates.n_objects)
        codes, weights = problem.codes[rows], problem.weights[rows] / problem.weights[rows].mean()
        self.labels, self.weights = indicators(codes), weights
        self._groups = None if problem.groups is None else problem.groups[rows]

        # Weights of one over the root of the class's size let a rare class shape the fit more,
        # without the noise of equal classes. The calibration then restores the true proportions.
        balanced = weights / np.sqrt(np.bincount(codes, weights)[codes])
        self._balanced = np.maximum(balanced / balanced.mean(), 1e-12)
        self._targets = self.labels - np.average(self.labels, 1, self._balanced)[:, None]

    def run(self, like: MetricFit | None) -> MetricFit:
        square = self.read(self._rows[self._landmarks])
        sample = square[:: -(-len(square) // 500)]
        unit = float(np.median(sample[sample > 0])) if sample.any() else 1.0
        # A fit to the square is final only if it has seen every value as prediction will.
        is_final = (
            len(square) == len(self._rows) and np.abs(square - square.T).max() <= _ASYMMETRY * unit
        )
        square = square / 2 + square.T / 2
        if like is None:
            power, width, ridge, fit = self._tune(square, unit)
        else:
            power, width, ridge = like.power, like.width, like.ridge
            if is_final:
                fit = DualRidge(
                    kernel(square, width, power), self._targets, self._balanced, self._groups
                ).fit(ridge)
        if not is_final:
            read, square = partial(self._kernel, width, power), kernel(square, width, power)
            fit = landmark_ridge(read, square, self._targets, self._balanced, self._groups, ridge)
        return MetricFit(self._keys, power, width, ridge, fit)

    def _tune(self, square: Floats, unit: float) -> tuple[int, float, float, RidgeFit]:
        """The best shape at the first ridge, and then the best ridge for it, by going downhill."""
        own = self._landmarks
        targets, balanced = self._targets[:, own], self._balanced[own]
        groups = None if self._groups is None else self._groups[own]

        def trial(solver: DualRidge, step: int) -> tuple[float, RidgeFit]:
            fit = solver.fit(_RIDGES[step])
            return calibrate(fit.held_out[None], self.labels[:, own], self.weights[own]).loss, fit

        lowest = np.inf
        for shape in _SHAPES + (_NARROW_SHAPE,) * (len(targets) > 1):
            other = DualRidge(kernel(square, shape[1] * unit, shape[0]), targets, balanced, groups)
            loss, other_fit = trial(other, _FIRST_RIDGE)
            if loss < lowest - 1e-6:
                lowest, (power, share), solver, fit = loss, shape, other, other_fit
        step = _FIRST_RIDGE
        for direction in (1, -1):
            while 0 <= step + direction < len(_RIDGES):
                loss, other_fit = trial(solver, step + direction)
                if loss > lowest - _LEAST_GAIN:
                    break
                lowest, step, fit = loss, step + direction, other_fit
            if step != _FIRST_RIDGE:
                break
        return power, share * unit, float(_RIDGES[step]), fit

    def read(self, rows: Indices) -> Floats:
        """The dissimilarities of some objects to the landmarks."""
        values = self._values[np.ix_(rows, self._columns)]
        return self._metric.dissimilarities(self._metric.clean(values))

    def _kernel(self, width: float, power: int, objects: Indices) -> Floats:
        return kernel(self.read(self._rows[objects]), width, power)
