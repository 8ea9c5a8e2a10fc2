"""``prototypes_per_class="auto"``: fit each of a few counts in each fold, and compare them."""

from dataclasses import replace

import numpy as np

from medlvq._base.tuned import Goal
from medlvq._base.validation import held_out_masks, held_out_merit, smoothed_peak
from medlvq._parallel import run_tasks, threads_per_job
from medlvq._progress import Progress
from medlvq._typing import Array, Floats
from medlvq.lvq._plan import Plan
from medlvq.objectives._measures import Objective

COUNTS = (1, 2, 3, 5, 8, 12, 18, 27)


def validation_curve(
    plan: Plan, goal: Goal, n_jobs: int | None, progress: Progress
) -> dict[str, Array]:
    """The objective of the held-out predictions, pooled over folds, for each count."""
    weights, candidates = plan.problem.weights, plan.problem.candidates
    sizes = np.array([len(members) for members in candidates.members])
    masks = held_out_masks(goal.codes, weights, np.random.default_rng(plan.seed))
    # With few candidates, a fold may hold all of one class's.
    masks = [
        mask for mask in masks if all((~mask[candidates.rows[m]]).any() for m in candidates.members)
    ]
    counts = [count for count in COUNTS if count <= sizes.max() and masks]

    tasks = [(count, mask) for count in counts for mask in masks]
    shared = (replace(plan, n_threads=threads_per_job(plan.n_threads, n_jobs, len(tasks))), goal)
    scores = np.zeros((len(counts), 1 if len(sizes) == 2 else len(sizes), len(weights)))
    results = run_tasks(_held_out_scores, shared, tasks, n_jobs)
    for done, ((count, mask), result) in enumerate(zip(tasks, results, strict=True), start=1):
        scores[counts.index(count)][:, mask] = result
        progress.show(done / len(tasks))
    held_out_weights = weights * np.any(masks, axis=0)
    merits = [held_out_merit(goal.objective, goal.codes, part, held_out_weights) for part in scores]
    return {
        "prototypes_per_class": np.array(counts, dtype=np.intp),
        "n_prototypes": np.array(
            [np.minimum(sizes, count).sum() for count in counts], dtype=np.intp
        ),
        "objective": goal.objective.sign * np.array(merits),
    }


def _held_out_scores(shared: tuple[Plan, Goal], task: tuple[int, Array]) -> Floats:
    (plan, goal), (count, held_out) = shared, task
    plan = plan.weighted(plan.problem.weights * ~held_out)
    problem = plan.problem
    solution = plan.solve(np.full(len(problem.candidates.members), count))
    columns = problem.candidates.columns_of(solution.rows)
    distances = np.ascontiguousarray(problem.candidates.matrix.read(columns, 1).T)
    scores = problem.slots_for(columns).scores(distances, solution.history[-1][0])
    return scores[:, held_out] - goal.threshold(scores[0], problem.weights)


def best_count(curve: dict[str, Array], objective: Objective) -> int:
    return COUNTS[smoothed_peak(objective.sign * curve["objective"], reach=1)]
