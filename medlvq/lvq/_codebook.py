"""The prototypes during a search, and the exact price of swapping one."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from medlvq._columns.candidates import Candidates
from medlvq._native import Matrix, NeighbourCache, Slots
from medlvq._predictor.heads import membership_log_odds
from medlvq._util.typing import Codes, Floats, Indices
from medlvq.objectives._confusion import Memberships
from medlvq.objectives._objective import Objective

_ROUNDING = 1e-12  # a smaller share of the merit is no gain
# The kernels read the slot -1 as "swap nothing", whatever the column.
NO_SLOT, FIRST_COLUMN = np.array([-1], dtype=np.intp), np.array([0], dtype=np.intp)


@dataclass(frozen=True)
class Problem:
    """What a set of prototypes is judged by. Of two classes, the code 1 is positive."""

    codes: Codes
    weights: Floats
    objective: Objective
    rule: str
    tol: float


class Swap(NamedTuple):
    """The training object `row` in the place of the prototype in `slot`."""

    slot: int
    row: int
    column: Matrix  # of shape (N, 1): the dissimilarities to that object
    merit: float  # after the swap


class Codebook:
    """One prototype in each slot. Slots are ordered by class, and a slot keeps its class."""

    def __init__(
        self, problem: Problem, candidates: Candidates, rows: Indices, sigma: float, n_threads: int
    ) -> None:
        self.problem, self.objective, self.n_threads = problem, problem.objective, n_threads
        self.rows, self.history = rows.copy(), list[tuple[float, float]]()  # of (sigma, merit)
        columns = candidates.columns_of(rows)
        self.slots = Slots(problem.rule, np.bincount(problem.codes[rows]).tolist())
        self.any_column = candidates.matrices[0].take(columns[:1], 1)
        # RSLVQ's width is a dissimilarity, so the kernels need it scaled as the columns are.
        self._width_scale = candidates.scales[0] if problem.rule == "rslvq" else 1.0
        self.sigma = sigma
        self.cache = NeighbourCache(
            self.slots,
            candidates.read(columns, n_threads),
            self.kernel_sigma,
            problem.codes,
            problem.weights,
            n_threads,
        )

    @property
    def kernel_sigma(self) -> float:
        return self.sigma * self._width_scale

    @property
    def merit(self) -> float:
        return self.history[-1][1]

    @property
    def least_gain(self) -> float:
        return max(self.problem.tol, _ROUNDING * abs(self.merit))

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
        log_odds = membership_log_odds(self.problem.rule, scores, self.sigma)
        return Memberships(codes, weights / least, scores, log_odds)
