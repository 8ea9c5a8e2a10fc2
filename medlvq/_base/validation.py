"""Cross-validation inside `fit`: the held-out quality of a model at each of several sizes.

A fold is held out by giving it weight zero, so that every fold reads the same columns in place.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from scipy.special import log_softmax

from medlvq._base.problem import Problem
from medlvq._predictor.predictor import winners
from medlvq._util.arrays import first_lowest
from medlvq._util.parallel import run_tasks, threads_per_job
from medlvq._util.progress import Progress
from medlvq._util.typing import Array, Codes, Floats, Indices
from medlvq.objectives._objective import Objective

# The scores of all N objects under the model of some size, or under each model on the way to it.
# Scores have a row for each class, or for two classes one row.
FitFold = Callable[[Problem, int], Iterable[Floats]]


@dataclass(frozen=True)
class HeldOut:
    """What the models of one size made of the objects that they did not see, pooled over folds."""

    codes: Codes
    weights: Floats
    scores: Floats
    thresholds: Floats  # each from the training part of the object's own fold

    def value(self, objective: Objective) -> float:
        decision = self.scores - self.thresholds
        predicted = winners(decision[0] if len(decision) == 1 else decision.T)
        return objective.of_predictions(self.codes, predicted, decision, self.weights)

    def log_loss(self) -> float:
        """For scores that are log-odds."""
        scores = self.scores if len(self.scores) > 1 else np.pad(self.scores, ((1, 0), (0, 0)))
        losses = -log_softmax(scores, axis=0)[self.codes, np.arange(len(self.codes))]
        return float(np.average(losses, weights=self.weights))


def validate(
    fit_fold: FitFold, problem: Problem, sizes: Sequence[int], folds: list[Indices]
) -> list[HeldOut]:
    """Fit each size in each fold, and pool the folds of every model that all of them reached."""
    tasks, progress = list(product(sizes, folds)), Progress("Validating", problem.verbose)
    n_threads = threads_per_job(problem.n_threads, problem.n_jobs, len(tasks))
    shared = (fit_fold, replace(problem, n_threads=n_threads, n_jobs=None, verbose=0))
    by_fold: list[list[tuple[Array, ...]]] = [[] for _ in folds]
    for done, models in enumerate(run_tasks(_run_fold, shared, tasks, problem.n_jobs)):
        by_fold[done % len(folds)] += models
        progress.show((done + 1) / len(tasks))
    by_model = zip(*by_fold, strict=False)
    return [HeldOut(*map(np.hstack, zip(*parts, strict=True))) for parts in by_model]


def _run_fold(shared: tuple[FitFold, Problem], task: tuple[int, Indices]) -> list[tuple]:
    """The fields of `HeldOut`, for each model of one fold."""
    (fit_fold, problem), (size, rows) = shared, task
    fold = replace(problem, weights=problem.weights.copy())
    fold.weights[rows] = 0
    truth = problem.codes[rows], problem.weights[rows]
    return [
        (*truth, scores[:, rows], np.full(len(rows), fold.threshold_for(scores[0])))
        for scores in fit_fold(fold, size)
    ]


def smoothed_peak(merits: Floats, reach: int) -> int:
    """Where a noisy curve first peaks, once averaged over `reach` places each way."""
    if not len(merits):
        return 0
    window = np.bartlett(2 * reach + 3)[1:-1]
    smooth = np.convolve(np.pad(merits, reach, mode="edge"), window, mode="valid")
    return first_lowest(-smooth)
