"""The prototypes during a search, and the exact price of swapping one."""

from typing import NamedTuple

import numpy as np

from medlvq._base.problem import Problem
from medlvq._columns.candidates import Candidates
from medlvq._native import Matrix, NeighbourCache, Slots, thread_count
from medlvq._predictor.heads import membership_log_odds
from medlvq._util.typing import Floats, Indices
from medlvq.objectives._confusion import Memberships

_ROUNDING = 1e-12  # a smaller share of the merit is no gain
# The kernels read the slot -1 as "swap nothing", whatever the column.
NO_SLOT, FIRST_COLUMN = np.array([-1], dtype=np.intp), np.array([0], dtype=np.intp)


class Options(NamedTuple):
    """The checked arguments of `MedianLVQ` that steer a search."""

    rule: str
    init: str | Indices  # "medoids", "random", or training rows ordered by class
    widths: Floats | None  # None for the automatic ones
    use_bound: bool
    tol: float
    max_iter: int
    seed: int


class Swap(NamedTuple):
    """The training object `row` in the place of the prototype in `slot`."""

    slot: int
    row: int
    column: Matrix  # of shape (N, 1): the dissimilarities to that object
    merit: float  # after the swap


class Codebook:
    """One prototype in each slot. Slots are ordered by class, and a slot keeps its class."""

    def __init__(
        self,
        problem: Problem,
        options: Options,
        candidates: Candidates,
        rows: Indices,
        sigma: float,
    ) -> None:
        self.problem, self.objective, self.options = problem, problem.objective, options
        self.rows, self.sigma, self.n_threads = rows.copy(), sigma, thread_count(problem.n_threads)
        self.history: list[tuple[float, float]] = []  # of (sigma, merit)
        # RSLVQ's width is a dissimilarity, so the kernels need it scaled as the columns are.
        self._width_scale = candidates.scales[0] if options.rule == "rslvq" else 1.0
        columns, codes, weights = candidates.columns_of(rows), problem.codes, problem.weights
        self.any_column = candidates.matrices[0].take(columns[:1], 1)
        self.slots = Slots(options.rule, np.bincount(codes[rows]).tolist())
        distances = candidates.read(columns, self.n_threads)
        self.cache = NeighbourCache(
            self.slots, distances, self.kernel_sigma, codes, weights, self.n_threads
        )

    @property
    def kernel_sigma(self) -> float:
        return self.sigma * self._width_scale

    @property
    def merit(self) -> float:
        return self.history[-1][1]

    @property
    def least_gain(self) -> float:
        return max(self.options.tol, _ROUNDING * abs(self.merit))

    def set_width(self, sigma: float) -> None:
        if sigma != self.sigma:
            self.sigma = sigma
            self.cache.set_sigma(self.kernel_sigma)
        self.history.append((sigma, float(self.merits(self.any_column, NO_SLOT, FIRST_COLUMN)[0])))

    def make(self, swap: Swap) -> None:
        self.cache.swap(swap.column, swap.slot, 0)
        self.rows[swap.slot] = swap.row
        self.history.append((self.sigma, swap.merit))

    def priced(self, slot: int, candidates: Candidates, column: int) -> Swap:
        values = candidates.matrices[0].take(np.array([column], dtype=np.intp), 1)
        merit = self.merits(values, np.array([slot], dtype=np.intp), FIRST_COLUMN)[0]
        return Swap(slot, candidates.rows[column], values, float(merit))

    def merits(self, matrix: Matrix, slots: Indices, columns: Indices) -> Floats:
        """The exact merit after each of several swaps, each made on its own."""
        if self.objective.ranks:
            return self.cache.try_auroc(matrix, slots, columns)
        tp, fp, fn = self.cache.try_counts(matrix, slots, columns).swapaxes(0, 1)
        return self.objective.class_merit(tp, fp, fn)

    def scores(self, swap: Swap | None = None) -> Floats:
        """Of shape (n_classes, N), or for two classes (1, N): now, or as they would be."""
        column, slot = (self.any_column, -1) if swap is None else (swap.column, swap.slot)
        return self.cache.try_scores(column, slot, 0)

    def memberships(self, swap: Swap | None = None) -> Memberships:
        codes, weights, scores = self.problem.codes, self.problem.weights, self.scores(swap)[0]
        # The terms of generalised EM are positive only if every object counts at least once.
        least = weights.min(initial=1.0, where=weights > 0)
        log_odds = membership_log_odds(self.slots.rule, scores, self.sigma)
        return Memberships(codes, weights / least, scores, log_odds)
