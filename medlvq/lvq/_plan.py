"""From counts of prototypes to a solution: the start, the widths and the restarts."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from medlvq._base.candidates import Candidates
from medlvq._native import thread_count
from medlvq._parallel import run_tasks, threads_per_job
from medlvq._progress import Progress
from medlvq._typing import Floats, Indices
from medlvq.lvq._rules import automatic_widths
from medlvq.lvq._search import Problem, Search, Solution
from medlvq.lvq._start import medoid_start, random_start


@dataclass(frozen=True)
class Plan:
    problem: Problem
    init: str | Indices  # "medoids", "random", or columns of the candidates ordered by class
    widths: Floats | None  # None for the automatic ones
    seed: int
    n_threads: int

    def weighted(self, weights: Floats) -> Self:
        candidates = self.problem.candidates.weighted(weights)
        return replace(self, problem=replace(self.problem, candidates=candidates, weights=weights))

    def solve(
        self, counts: Indices, n_init: int = 1, n_jobs: int | None = None, verbose: int = 0
    ) -> Solution:
        """The best of `n_init` searches: the first from ``init``, the others from random starts."""
        problem, rng = self.problem, np.random.default_rng(self.seed)
        if not isinstance(self.init, str):
            first = self.init
        elif self.init == "medoids":
            first = medoid_start(problem.candidates, counts, problem.codes, problem.weights, rng)
        else:
            first = random_start(problem.candidates, counts, rng)
        starts = [
            first,
            *(random_start(problem.candidates, counts, rng) for _ in range(n_init - 1)),
        ]

        # All searches use the same widths, or their merits could not be compared.
        widths = self._automatic_widths(first) if self.widths is None else self.widths
        shared = (
            problem,
            widths,
            self.seed,
            threads_per_job(self.n_threads, n_jobs, n_init),
            verbose,
        )
        return max(run_tasks(_search, shared, starts, n_jobs), key=lambda solution: solution.merit)

    def resume(self, solution: Solution, candidates: Candidates, verbose: int) -> Solution:
        """Go on from `solution`, at its last width, among other candidates."""
        problem = replace(self.problem, candidates=candidates)
        shared = (problem, np.array([solution.history[-1][0]]), self.seed, self.n_threads, verbose)
        more = _search(shared, candidates.columns_of(solution.rows))
        history, n_iter = solution.history + more.history[1:], solution.n_iter + more.n_iter
        return replace(more, history=history, n_iter=n_iter)

    def _automatic_widths(self, start: Indices) -> Floats:
        problem = self.problem
        distances = problem.candidates.matrix.read(start, thread_count(self.n_threads))
        return automatic_widths(problem.slots_for(start), distances, problem.codes, problem.weights)


def _search(shared: tuple[Problem, Floats, int, int, int], start: Indices) -> Solution:
    problem, widths, seed, n_threads, verbose = shared
    search = Search(problem, start, widths[0], thread_count(n_threads))
    return search.run(widths, np.random.default_rng(seed + 1), Progress("MedianLVQ", verbose))
