"""Around generalised EM: the start, the falling widths and the restarts."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from medlvq._columns.candidates import Candidates
from medlvq._native import thread_count
from medlvq._util.parallel import run_tasks, threads_per_job
from medlvq._util.progress import Progress
from medlvq._util.typing import Floats, Indices
from medlvq.lvq._codebook import Codebook, Problem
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


@dataclass(frozen=True)
class Search:
    problem: Problem
    init: str | Indices  # "medoids", "random", or training rows ordered by class
    widths: Floats | None  # None for the automatic ones
    use_bound: bool
    max_iter: int
    seed: int
    n_threads: int
    verbose: int

    def solve(
        self, candidates: Candidates, per_class: Indices, n_init: int = 1, n_jobs: int | None = None
    ) -> Solution:
        """The best of `n_init` runs: the first from `init`, and the others from random starts."""
        problem, rng = self.problem, np.random.default_rng(self.seed)
        if not isinstance(self.init, str):
            first = self.init
        elif self.init == "medoids":
            first = medoid_start(candidates, per_class, problem.codes, problem.weights, rng)
        else:
            first = random_start(candidates, per_class, rng)
        starts = [first, *(random_start(candidates, per_class, rng) for _ in range(n_init - 1))]

        # All runs use the same widths, or their merits could not be compared.
        widths = self.widths
        if widths is None:
            widths = automatic_widths(problem, candidates, first, thread_count(self.n_threads))
        each = replace(self, n_threads=threads_per_job(self.n_threads, n_jobs, n_init))
        runs = run_tasks(_run, (each, candidates, widths), starts, n_jobs)
        return max(runs, key=lambda solution: solution.history[-1][1])

    def resume(self, candidates: Candidates, solution: Solution) -> Solution:
        """Go on from `solution`, at its last width, among other candidates."""
        more = _run((self, candidates, np.array([solution.history[-1][0]])), solution.rows)
        history, n_iter = solution.history + more.history[1:], solution.n_iter + more.n_iter
        return replace(more, history=history, n_iter=n_iter)

    def fit_fold(
        self, candidates: Candidates, size: int, weights: Floats, n_threads: int
    ) -> Iterator[Floats]:
        """For validation: all objects' scores under `size` prototypes a class, with `weights`."""
        problem, candidates = replace(self.problem, weights=weights), candidates.weighted(weights)
        search = replace(self, problem=problem, n_threads=n_threads, verbose=0)
        solution = search.solve(candidates, np.full(len(candidates.members), size))
        yield Codebook(problem, candidates, solution.rows, solution.history[-1][0], 1).scores()


def _run(shared: tuple[Search, Candidates, Floats], start: Indices) -> Solution:
    search, candidates, widths = shared
    objective, progress = search.problem.objective, Progress("MedianLVQ", search.verbose)
    codebook = Codebook(
        search.problem, candidates, start, widths[0], thread_count(search.n_threads)
    )
    rng = np.random.default_rng(search.seed + 1)
    proposer, done = Proposer(codebook, candidates, search.max_iter, rng), 0.0

    def report(share: float | None = None) -> None:
        """Nobody knows how many sweeps are to come, so each is shown as half of what is left."""
        nonlocal done
        done = min((1 + done) / 2, 0.99) if share is None else share
        value = objective.sign * codebook.merit
        progress.show(done, f"step {proposer.n_iter}, {objective.name} {value:.4f}")

    for stage, sigma in enumerate(widths, start=1):
        codebook.set_width(sigma)
        report((stage - 1) / len(widths))
        proposals = proposer.swaps(final=stage == len(widths), on_sweep=report)
        generalised_em(codebook, proposals, use_bound=search.use_bound)
    report(1)
    return Solution(codebook.rows, codebook.history, proposer.n_iter, proposer.converged)
