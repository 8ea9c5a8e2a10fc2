"""``n_prototypes="auto"``: grow a model in each fold, and see what each prototype buys."""

from dataclasses import dataclass, replace

import numpy as np

from medlvq._base.candidates import Candidates
from medlvq._base.tuned import Goal
from medlvq._base.validation import held_out_masks, held_out_merit, smoothed_peak
from medlvq._native import thread_count
from medlvq._parallel import run_tasks, serial_blas, threads_per_job
from medlvq._progress import Progress
from medlvq._typing import Array, Floats
from medlvq.maxent._selection import Selection
from medlvq.objectives._measures import NAMED, Objective

MOST_PROTOTYPES = 100


@dataclass(frozen=True)
class Problem:
    candidates: Candidates
    goal: Goal
    weights: Floats
    penalty: float
    seed: int
    n_threads: int

    def selection(self, weights: Floats) -> Selection:
        rng, n_threads = np.random.default_rng(self.seed), thread_count(self.n_threads)
        candidates = self.candidates.weighted(weights)
        return Selection(candidates, self.goal.codes, weights, self.penalty, rng, n_threads)


def validation_curve(problem: Problem, n_jobs: int | None, progress: Progress) -> dict[str, Array]:
    """The held-out objective, AUROC and log-loss for each count, pooled over the folds."""
    goal = problem.goal
    masks = held_out_masks(goal.codes, problem.weights, np.random.default_rng(problem.seed))
    shared = replace(problem, n_threads=threads_per_job(problem.n_threads, n_jobs, len(masks)))
    folds = []
    for fold in run_tasks(_grow_fold, shared, masks, n_jobs):
        folds.append(fold)
        progress.show(len(folds) / len(masks))
    n_counts = min((len(losses) for _, losses in folds), default=0)
    rows = np.reshape(masks, (-1, len(goal.codes))).nonzero()[1]  # held out, fold by fold
    codes, weights = goal.codes[rows], problem.weights[rows]

    def merits(objective: Objective) -> Floats:
        pooled = (np.hstack([scores[k] for scores, _ in folds]) for k in range(n_counts))
        return np.array([held_out_merit(objective, codes, scores, weights) for scores in pooled])

    held_out_weight = sum(problem.weights[mask].sum() for mask in masks)
    losses = [sum(losses[k] for _, losses in folds) / held_out_weight for k in range(n_counts)]
    return {
        "n_prototypes": np.arange(1, n_counts + 1),
        "objective": goal.objective.sign * merits(goal.objective),
        "auroc": merits(NAMED["auroc"]),
        "log_loss": np.array(losses),
    }


def _grow_fold(problem: Problem, held_out: Array) -> tuple[list[Floats], list[float]]:
    """After each pick, the scores of the held-out objects, less the cut, and their summed loss."""
    goal, weights = problem.goal, problem.weights * ~held_out
    scores, losses = [], []
    with serial_blas():
        for fit in problem.selection(weights).grow(MOST_PROTOTYPES):
            all_scores = fit.coef @ fit.design
            scores.append(all_scores[:, held_out] - goal.threshold(all_scores[0], weights))
            losses.append(float(fit.object_losses[held_out] @ problem.weights[held_out]))
    return scores, losses


def best_count(curve: dict[str, Array]) -> int:
    """The top of the smoothed AUROC.

    A measure at one cut is too noisy to choose by. Log-loss stops too soon: it punishes the growing
    confidence of a model whose ranking, which is all that a tuned cut needs, still improves.
    """
    return smoothed_peak(curve["auroc"], reach=10) + 1
