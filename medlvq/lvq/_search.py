"""The search for prototypes: E-steps and gM-steps, first on a pool and then on all candidates."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from medlvq._base.candidates import Candidates, balanced_sample, in_turns
from medlvq._native import Model, Slots
from medlvq._progress import Progress
from medlvq._typing import Codes, Floats, Indices
from medlvq.lvq._bounds import Bound, Rise
from medlvq.lvq._criteria import NO_SWAP, criterion_for
from medlvq.objectives._measures import Objective

_POOL = 256  # columns, which are scanned many times for each sweep of all candidates
_SHORTLIST = 32  # swaps that are priced exactly after a screen
_LONG_LIST_CELLS = 2**21  # the same before giving up, times the number of objects
_BATCH_CELLS = 2**24  # of exact trials in one compiled call, so that Ctrl-C is heard
_LEAST_GAIN = 1e-12  # relative; anything less is rounding, and ties would cycle


@dataclass(frozen=True)
class Problem:
    """All that a search needs but its start."""

    candidates: Candidates
    codes: Codes
    weights: Floats
    objective: Objective
    rule: str
    solver: str
    tol: float
    max_iter: int

    def slots_for(self, start: Indices) -> Slots:
        return Slots(self.rule, np.bincount(self.candidates.codes[start]).tolist())


@dataclass
class Solution:
    rows: Indices  # the prototypes' training rows, by slot
    merit: float = -np.inf
    history: list[tuple[float, float]] = field(default_factory=list)  # of (sigma, merit)
    n_iter: int = 0
    converged: bool = True


@dataclass(frozen=True)
class Swaps:
    """Proposals, as three arrays of one length."""

    slots: Indices
    columns: Indices
    gains: Floats

    def best_first(self, least: float = -np.inf, limit: int | None = None) -> "Swaps":
        order = np.lexsort((self.slots, self.columns, -self.gains))
        order = order[self.gains[order] > least][:limit]
        return Swaps(self.slots[order], self.columns[order], self.gains[order])


class Search:
    """One run from one start, which is given as columns of the candidates, ordered by class."""

    def __init__(self, problem: Problem, start: Indices, sigma: float, n_threads: int) -> None:
        self._problem, self._sigma, self._n_threads = problem, sigma, n_threads
        candidates, codes, weights = problem.candidates, problem.codes, problem.weights
        distances = candidates.matrix.read(start, n_threads)
        self._model = Model(problem.slots_for(start), distances, sigma, codes, weights, n_threads)
        self._criterion = criterion_for(problem.objective, self._model, codes, weights)
        self._bound = None
        if problem.solver == "gem":
            self._bound = Bound(problem.objective, problem.rule, codes, weights)
        self.solution = Solution(candidates.rows[start])

    def run(self, widths: Floats, rng: np.random.Generator, progress: Progress) -> Solution:
        """Sweeps of all candidates are the dear part, so only the last width gets them."""
        everyone = pool = self._problem.candidates
        if len(everyone) > 2 * self._pool_size:
            allowed = np.flatnonzero(everyone.allowed)
            pool = self._pool_of(
                allowed[balanced_sample(everyone.codes[allowed], self._pool_size, rng)]
            )
        for stage, sigma in enumerate(widths):
            self._set_width(sigma, pool)
            progress.show(stage / (len(widths) + 1), self._note())
            self._converge(pool, thorough=pool is everyone and stage == len(widths) - 1)

        if pool is not everyone:
            del pool  # or two would be in memory at once
            left = 1 / (len(widths) + 1)
            while self.solution.converged and self._converge(self._sweep(), thorough=True):
                left /= 2
                progress.show(1 - max(left, 0.01), self._note())
        progress.show(1, self._note())
        return self.solution

    def _converge(self, pool: Candidates | None, *, thorough: bool) -> bool:
        """Iterate until the pool has nothing more to offer. Returns whether it had anything."""
        moved = False
        while pool is not None and self._iterate(pool, thorough=thorough):
            moved = True
        return moved

    def _iterate(self, pool: Candidates, *, thorough: bool) -> bool:
        """One E-step and one gM-step. Returns whether a prototype moved."""
        if self.solution.n_iter == self._problem.max_iter:
            self.solution.converged = False
            return False
        self.solution.n_iter += 1
        rise = self._e_step(pool)
        return any(self._gm_step(pool, swaps, rise) for swaps in self._proposals(pool, thorough))

    def _e_step(self, pool: Candidates) -> Rise | None:
        """Fix the bound at the present prototypes. Under "swap" it is the measure itself."""
        if self._bound is None:
            return None
        return self._bound.e_step(self._model.try_scores(pool.matrix, -1, 0)[0], self._sigma)

    def _gm_step(self, pool: Candidates, swaps: Swaps, rise: Rise | None) -> bool:
        """Go down the proposals, and make each swap that raises both the measure and the bound."""
        settled: set[int] = set()
        for k, (slot, column) in enumerate(zip(swaps.slots, swaps.columns, strict=True)):
            if slot in settled or pool.rows[column] in self.solution.rows:
                continue
            if settled:  # the gains are stale now, so each other slot gets one try
                settled.add(slot)
            trial = swaps.slots[k : k + 1], swaps.columns[k : k + 1]
            merit = float(self._criterion.merits(pool.matrix, *trial)[0])
            if merit - self.solution.merit <= self._least_gain:
                continue
            if rise and rise(self._model.try_scores(pool.matrix, slot, column)[0]) <= 0:
                continue
            self._model.swap(pool.matrix, slot, column)
            self.solution.rows[slot] = pool.rows[column]
            self._record(merit)
            settled.add(slot)
            rise = self._e_step(pool)
        return bool(settled)

    def _proposals(self, pool: Candidates, thorough: bool) -> Iterator[Swaps]:
        """A short list of promising swaps and then, should none of them do, a long one."""
        gains, n_slots = self._screen(pool), len(self.solution.rows)
        if self._criterion.screen_is_exact:
            yield self._best_of_each_slot(pool, gains, 1).best_first(self._least_gain)
        else:
            yield self._verified(
                pool, self._best_of_each_slot(pool, gains, -(-_SHORTLIST // n_slots))
            )
        if thorough:
            limit = max(4 * _SHORTLIST, _LONG_LIST_CELLS // len(self._problem.codes))
            swaps = self._best_of_each_slot(pool, gains, limit)
            # A small problem is priced in full. Otherwise an exact screen can be believed.
            if len(swaps.slots) > limit or pool is not self._problem.candidates:
                least = self._least_gain if self._criterion.screen_is_exact else -np.inf
                swaps = swaps.best_first(least, limit)
            yield self._verified(pool, swaps)

    def _sweep(self) -> Candidates | None:
        """Scan all candidates, and pool the best for each slot. None if no swap can gain."""
        everyone = self._problem.candidates
        per_slot = 4 * self._pool_size // len(self.solution.rows)
        best = self._best_of_each_slot(everyone, self._screen(everyone), per_slot)
        if self._criterion.screen_is_exact and not (best.gains > self._least_gain).any():
            return None
        # Slots take turns, since the best swaps overall tend to be near copies of each other.
        best = best.best_first()
        return self._pool_of(best.columns[in_turns(best.slots)])

    def _pool_of(self, columns: Indices) -> Candidates:
        """The prototypes, so that they can come back, and the first of `columns` that fit."""
        everyone = self._problem.candidates
        wanted = np.r_[everyone.columns_of(self.solution.rows), columns]
        return everyone.pool_of(wanted, self._pool_size, self._n_threads)

    def _screen(self, pool: Candidates) -> Floats:
        screen = self._criterion.screen(pool.matrix, self._sigma)
        gains = np.hstack([screen(matrix, pool.codes[band]) for band, matrix in pool.bands()])
        gains[:, pool.columns_of(self.solution.rows)] = -np.inf
        return gains

    def _best_of_each_slot(self, pool: Candidates, gains: Floats, count: int) -> Swaps:
        parts, first_slot = [], 0
        for members, n_slots in zip(pool.members, self._model.slots.counts, strict=False):
            table = gains[:n_slots, members]
            if count >= len(members):
                places = np.tile(np.arange(len(members)), (n_slots, 1))
            elif count == 1:
                places = table.argmax(axis=1)[:, None]
            else:
                places = np.argpartition(-table, count, axis=1)[:, :count]
            ranks = np.arange(n_slots).repeat(places.shape[1])
            parts.append(
                (first_slot + ranks, members[places.ravel()], table[ranks, places.ravel()])
            )
            first_slot += n_slots
        slots, columns, best = map(np.concatenate, zip(*parts, strict=True))
        is_open = best > -np.inf
        return Swaps(slots[is_open], columns[is_open], best[is_open])

    def _verified(self, pool: Candidates, swaps: Swaps) -> Swaps:
        """The swaps that really gain, best first."""
        merits = np.empty(len(swaps.slots))
        cells_per_trial = len(self._problem.codes) * len(self.solution.rows)
        size = max(self._n_threads, _BATCH_CELLS // cells_per_trial)
        for begin in range(0, len(merits), size):
            part = slice(begin, begin + size)
            merits[part] = self._criterion.merits(
                pool.matrix, swaps.slots[part], swaps.columns[part]
            )
        gains = merits - self.solution.merit
        return Swaps(swaps.slots, swaps.columns, gains).best_first(self._least_gain)

    def _set_width(self, sigma: float, pool: Candidates) -> None:
        if sigma != self._sigma:
            self._sigma = sigma
            self._model.set_sigma(sigma)
        self._record(float(self._criterion.merits(pool.matrix, *NO_SWAP)[0]))

    def _record(self, merit: float) -> None:
        self.solution.merit = merit
        self.solution.history.append((self._sigma, merit))

    @property
    def _least_gain(self) -> float:
        return max(self._problem.tol, _LEAST_GAIN * abs(self.solution.merit))

    @property
    def _pool_size(self) -> int:
        return max(_POOL, 4 * len(self.solution.rows))

    def _note(self) -> str:
        objective = self._problem.objective
        value = objective.sign * self.solution.merit
        return f"step {self.solution.n_iter}, {objective.name} {value:.4f}"
