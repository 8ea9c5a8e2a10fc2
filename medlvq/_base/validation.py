"""Cross-validation inside `fit`: the held-out quality of a model at each of several sizes.

A fold is held out by giving it weight zero, so that every fold reads the same columns in place.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.special import log_softmax

from medlvq._base.scoring import Scoring
from medlvq._base.training import Training
from medlvq._predictor.predictor import winners
from medlvq._util.arrays import first_lowest
from medlvq._util.parallel import run_tasks, threads_per_job
from medlvq._util.progress import Progress
from medlvq._util.typing import Codes, Floats, Indices
from medlvq.objectives._objective import Objective

# From a size, the objects' weights and a number of threads, the scores of all N objects under the
# model of that size, or under each model on the way to it. Scores have a row for each class, or for
# two classes one row.
FitFold = Callable[[int, Floats, int], Iterable[Floats]]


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
    fit_fold: FitFold,
    sizes: Sequence[int],
    folds: list[Indices],
    training: Training,
    scoring: Scoring,
    n_jobs: int | None,
    verbose: int,
) -> list[HeldOut]:
    """Fit each size in each fold, and pool the folds of every model that all of them reached."""
    tasks, progress = list(product(sizes, range(len(folds)))), Progress("Validating", verbose)
    n_threads = threads_per_job(training.n_threads, n_jobs, len(tasks))
    shared = (fit_fold, folds, scoring, training.weights, n_threads)
    by_fold: list[list[tuple[Floats, Floats]]] = [[] for _ in folds]
    for done, models in enumerate(run_tasks(_run_fold, shared, tasks, n_jobs)):
        by_fold[tasks[done][1]] += models
        progress.show((done + 1) / len(tasks))
    rows = np.concatenate(folds) if folds else np.empty(0, np.intp)
    codes, weights = scoring.codes[rows], training.weights[rows]
    return [
        HeldOut(codes, weights, *map(np.hstack, zip(*model, strict=True)))
        for model in zip(*by_fold, strict=False)
    ]


def _run_fold(
    shared: tuple[FitFold, list[Indices], Scoring, Floats, int], task: tuple[int, int]
) -> list[tuple[Floats, Floats]]:
    (fit_fold, folds, scoring, weights, n_threads), (size, fold) = shared, task
    held_out, weights = folds[fold], weights.copy()
    weights[held_out] = 0
    return [
        (scores[:, held_out], np.full(len(held_out), scoring.threshold_for(scores[0], weights)))
        for scores in fit_fold(size, weights, n_threads)
    ]


def smoothed_peak(merits: Floats, reach: int) -> int:
    """Where a noisy curve first peaks, once averaged over `reach` places each way."""
    if not len(merits):
        return 0
    window = np.bartlett(2 * reach + 3)[1:-1]
    smooth = np.convolve(np.pad(merits, reach, mode="edge"), window, mode="valid")
    return first_lowest(-smooth)
