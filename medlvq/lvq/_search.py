"""Around generalised EM: the start, the falling widths and the restarts."""

from dataclasses import dataclass, replace

import numpy as np

from medlvq._base.problem import Problem
from medlvq._columns.candidates import Candidates
from medlvq._util.parallel import run_tasks, threads_per_job
from medlvq._util.progress import Progress
from medlvq._util.typing import Floats, Indices
from medlvq.lvq._codebook import Codebook, Options
from medlvq.lvq._proposals import Proposer
from medlvq.lvq._start import medoid_start, random_start
from medlvq.lvq._widths import automatic_widths
from medlvq.lvq.gem import generalised_em


@dataclass(frozen=True)
class Solution:
    rows: Indices  # the prototypes' training rows, ordered by class
    history: list[tuple[float, float]]  # of (sigma, merit)
    n_iter: int
    converged: bool


def solve(
    problem: Problem, options: Options, candidates: Candidates, per_class: Indices, n_init: int = 1
) -> Solution:
    """The best of `n_init` runs: the first from ``init``, and the others from random starts."""
    rng, first = np.random.default_rng(options.seed), options.init
    if isinstance(first, str) and first == "medoids":
        first = medoid_start(problem, candidates, per_class, rng)
    elif isinstance(first, str):
        first = random_start(candidates, per_class, rng)
    starts = [first, *(random_start(candidates, per_class, rng) for _ in range(n_init - 1))]

    # All runs use the same widths, or their merits could not be compared.
    if (widths := options.widths) is None:
        widths = automatic_widths(problem, options.rule, candidates, first)
    each = replace(problem, n_threads=threads_per_job(problem.n_threads, problem.n_jobs, n_init))
    runs = run_tasks(_run, (each, options, candidates, widths), starts, problem.n_jobs)
    return max(runs, key=lambda solution: solution.history[-1][1])


def resume(problem: Problem, options: Options, candidates: Candidates, start: Solution) -> Solution:
    """Go on from `start`, at its last width, among other candidates."""
    if start.n_iter >= options.max_iter:
        return replace(start, converged=False)
    options = options._replace(max_iter=options.max_iter - start.n_iter)
    more = _run((problem, options, candidates, np.array([start.history[-1][0]])), start.rows)
    return replace(
        more, history=start.history + more.history[1:], n_iter=start.n_iter + more.n_iter
    )


def fit_fold(options: Options, candidates: Candidates, fold: Problem, size: int) -> list[Floats]:
    """For validation: all objects' scores under `size` prototypes for each class."""
    candidates = candidates.for_fold(fold.weights)
    solution = solve(fold, options, candidates, np.full(len(fold.classes), size))
    return [Codebook(fold, options, candidates, solution.rows, solution.history[-1][0]).scores()]


def _run(shared: tuple[Problem, Options, Candidates, Floats], start: Indices) -> Solution:
    problem, options, candidates, widths = shared
    codebook = Codebook(problem, options, candidates, start, widths[0])
    proposer, objective = Proposer(codebook, candidates), problem.objective
    progress, done = Progress("MedianLVQ", problem.verbose), 0.0

    def report(share: float | None = None) -> None:
        """Nobody knows how many sweeps are to come, so each is shown as half of what is left."""
        nonlocal done
        done = min((1 + done) / 2, 0.99) if share is None else share
        value = objective.sign * codebook.merit
        progress.show(done, f"step {proposer.n_iter}, {objective.name} {value:.4f}")

    for stage, sigma in enumerate(widths, start=1):
        codebook.set_width(sigma)
        report((stage - 1) / len(widths))
        generalised_em(codebook, proposer.swaps(final=stage == len(widths), on_sweep=report))
    report(1)
    return Solution(codebook.rows, codebook.history, proposer.n_iter, proposer.converged)
