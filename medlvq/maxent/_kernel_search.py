"""The kernel model: for each metric a tuned ridge regression, and then one stack of them all."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from medlvq._base.problem import Problem
from medlvq._columns.candidates import Candidates
from medlvq._columns.sampling import balanced_sample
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
_MOST_TO_TUNE = 1600  # objects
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
        self._codes, self._n_threads = codes, problem.n_threads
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
        if like:
            power, width, ridge = like.power, like.width, like.ridge
        else:
            power, share, ridge = self._tune(square, unit)
            width = share * unit
        asymmetry = square - square.T
        # The quicker dual form serves only if the square has every value as prediction will see it.
        is_whole = len(square) == len(self._rows) and asymmetry.max() <= _ASYMMETRY * unit
        asymmetry /= 2
        square = kernel(np.subtract(square, asymmetry, out=asymmetry), width, power)
        problem = self._targets, self._balanced, self._groups
        if is_whole:
            fit = DualRidge(square, *problem).fit(ridge)
        else:
            fit = landmark_ridge(
                partial(self._kernel, width, power), square, self._landmarks, *problem, ridge
            )
        return MetricFit(self._keys, power, width, ridge, fit)

    def _tune(self, square: Floats, unit: float) -> tuple[int, float, float]:
        """The best shape at the first ridge, and then the best ridge for it, by going downhill.

        Only a choice comes of it, so float32 and a sample of the landmarks are enough.
        """
        places = np.sort(
            balanced_sample(self._codes[self._landmarks], _MOST_TO_TUNE, np.random.default_rng(0))
        )
        with np.errstate(over="ignore"):
            ratios = np.minimum(square[np.ix_(places, places)] / unit, 1e9).astype(np.float32)
        ratios, own = (ratios + ratios.T) / 2, self._landmarks[places]
        problem = (
            self._targets[:, own],
            self._balanced[own],
            None if self._groups is None else self._groups[own],
        )

        def loss_of(solver: DualRidge, step: int) -> float:
            scores = solver.fit(float(_RIDGES[step])).held_out[None]
            return calibrate(scores, self.labels[:, own], self.weights[own]).loss

        def trial(shape: tuple[int, float]) -> tuple[float, DualRidge]:
            solver = DualRidge(kernel(ratios, shape[1], shape[0]), *problem)
            return loss_of(solver, _FIRST_RIDGE), solver

        shapes = _SHAPES + (_NARROW_SHAPE,) * (len(self.labels) > 1)
        with ThreadPoolExecutor(self._n_threads) as pool:
            losses, solvers = zip(
                *(pool.map if self._n_threads > 1 else map)(trial, shapes), strict=True
            )
        best = int(np.argmax(np.array(losses) <= min(losses) + 0.01))  # a tie goes to the first
        lowest, step = losses[best], _FIRST_RIDGE
        for direction in (1, -1):
            while 0 <= step + direction < len(_RIDGES):
                if (loss := loss_of(solvers[best], step + direction)) > lowest - _LEAST_GAIN:
                    break
                lowest, step = loss, step + direction
            if step != _FIRST_RIDGE:
                break
        return *shapes[best], float(_RIDGES[step])

    def read(self, rows: Indices) -> Floats:
        """The dissimilarities of some objects to the landmarks."""
        is_all = len(self._columns) == self._values.shape[1]
        values = self._values[rows] if is_all else self._values[np.ix_(rows, self._columns)]
        return self._metric.dissimilarities(self._metric.clean(values))

    def _kernel(self, width: float, power: int, objects: Indices) -> Floats:
        return kernel(self.read(self._rows[objects]), width, power)
