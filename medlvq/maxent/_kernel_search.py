"""The kernel model: for each metric a tuned ridge regression, and then one stack of them all."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from medlvq._base.problem import Problem
from medlvq._columns.candidates import Candidates
from medlvq._predictor.predictor import kernel
from medlvq._util.arrays import row_blocks
from medlvq._util.parallel import serial_blas
from medlvq._util.progress import Progress
from medlvq._util.typing import Codes, Floats, Indices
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


def fit_kernels(problem: Problem, candidates: Candidates) -> KernelFit:
    """Objects of weight zero are left out, as rows and as landmarks."""
    rows, candidates = np.flatnonzero(problem.weights), candidates.weighted(problem.weights)
    weights = problem.weights[rows] / problem.weights[rows].mean()
    codes, progress = problem.codes[rows], Progress("KernelMaxEnt", problem.verbose)
    fits = []
    with serial_blas():
        for place in range(n_metrics := len(candidates.metrics)):
            fits.append(_MetricSearch(candidates, place, rows, codes, weights).run())
            progress.show((place + 1) / n_metrics)
        scores = np.array([metric.fit.held_out for metric in fits])
        kept, calibration = stack(scores, indicators(codes), weights)
    return KernelFit({place: fits[place] for place in kept}, calibration)


class _MetricSearch:
    """Tunes one metric's kernel among the landmarks, and then fits it to all objects."""

    def __init__(
        self, candidates: Candidates, place: int, rows: Indices, codes: Codes, weights: Floats
    ) -> None:
        is_own = candidates.keys // candidates.n_objects == place
        self._keys = candidates.keys[is_own & candidates.allowed]
        self._columns = np.flatnonzero(candidates.allowed[is_own])
        self._metric, self._values = candidates.metrics[place], candidates.matrices[place].array
        self._rows, self._weights, self._labels = rows, weights, indicators(codes)
        self._landmarks = np.searchsorted(rows, self._keys % candidates.n_objects)

        # Weights of one over the root of the class's size let a rare class shape the fit more,
        # without the noise of equal classes. The calibration then restores the true proportions.
        balanced = weights / np.sqrt(np.bincount(codes, weights)[codes])
        self._balanced = np.maximum(balanced / balanced.mean(), 1e-12)
        self._targets = self._labels - np.average(self._labels, 1, self._balanced)[:, None]

    def run(self) -> MetricFit:
        square = self._read(self._landmarks)
        sample = square[:: -(-len(square) // 500)]
        unit = float(np.median(sample[sample > 0])) if sample.any() else 1.0
        is_symmetric = np.abs(square - square.T).max() <= _ASYMMETRY * unit
        square = square / 2 + square.T / 2
        power, width, ridge, fit = self._tune(square, unit)

        # The fit to the square is final only if it has seen every value as prediction will.
        if len(square) < len(self._rows) or not is_symmetric:
            blocks, square = partial(self._blocks, width, power), kernel(square, width, power)
            fit = landmark_ridge(blocks, square, self._targets, self._balanced, ridge)
        return MetricFit(self._keys, power, width, ridge, fit)

    def _tune(self, square: Floats, unit: float) -> tuple[int, float, float, RidgeFit]:
        """The best shape at the first ridge, and then the best ridge for it, by going downhill."""
        own = self._landmarks
        targets, balanced = self._targets[:, own], self._balanced[own]

        def trial(solver: DualRidge, step: int) -> tuple[float, RidgeFit]:
            fit = solver.fit(_RIDGES[step])
            return calibrate(fit.held_out[None], self._labels[:, own], self._weights[own]).loss, fit

        lowest = np.inf
        for shape in _SHAPES + (_NARROW_SHAPE,) * (len(targets) > 1):
            other = DualRidge(kernel(square, shape[1] * unit, shape[0]), targets, balanced)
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

    def _read(self, objects: Indices | slice) -> Floats:
        """The dissimilarities of some objects to the landmarks."""
        values = self._values[np.ix_(self._rows[objects], self._columns)]
        return self._metric.dissimilarities(self._metric.clean(values))

    def _blocks(self, width: float, power: int) -> Iterator[tuple[slice, Floats]]:
        for objects in row_blocks((len(self._rows), len(self._keys)), 2**22):
            yield objects, kernel(self._read(objects), width, power)
