"""Which swaps the gM-step tries, and in what order: all that makes the search fast.

Pricing one swap exactly costs N, and there are about N x M of them. Three things avoid most of it:

1. A *screen* estimates the gain of every swap from one read of the columns. See `_screens`.
2. Only a *short list* of the best is priced exactly, and a long one before the search gives up.
3. Most screens read only a *pool* of a few hundred columns, which stays in the processor's cache.
   A *sweep*, which is a screen of all candidates, fills it again when it has nothing left to offer.
"""

from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass

import numpy as np

from medlvq._columns.candidates import Candidates
from medlvq._columns.sampling import balanced_sample
from medlvq._util.arrays import round_robin
from medlvq._util.typing import Floats, Indices
from medlvq.lvq._codebook import Codebook, Swap
from medlvq.lvq._screens import screen_for, screen_is_exact

_POOL = 256  # columns
_SHORT_LIST = 32  # swaps
_LONG_LIST_CELLS = 2**21  # swaps times objects
_BATCH_CELLS = 2**24  # of exact trials in one compiled call, so that Ctrl-C is heard


@dataclass(frozen=True)
class _SwapList:
    """Three arrays of one length. The columns are those of a pool."""

    slots: Indices
    columns: Indices
    gains: Floats

    def best_first(self, least: float = -np.inf, limit: int | None = None) -> "_SwapList":
        order = np.lexsort((self.slots, self.columns, -self.gains))
        order = order[self.gains[order] > least][:limit]
        return _SwapList(self.slots[order], self.columns[order], self.gains[order])


class Proposer:
    """Proposes swaps for a codebook, and sees from that codebook which of them were made."""

    def __init__(self, codebook: Codebook, candidates: Candidates) -> None:
        self._codebook, self._candidates, self._pool = codebook, candidates, candidates
        self._is_exact = screen_is_exact(codebook)
        self._pool_size = max(_POOL, 4 * len(codebook.rows))
        self.n_iter, self.converged = 0, True
        if len(candidates) > 2 * self._pool_size:
            allowed = np.flatnonzero(candidates.allowed)
            rng = np.random.default_rng(codebook.options.seed + 1)
            sample = balanced_sample(candidates.codes[allowed], self._pool_size, rng)
            self._fill_pool(allowed[sample])

    def swaps(self, *, final: bool, on_sweep: Callable[[], None]) -> Iterator[Swap]:
        """The proposals at one width. Sweeps cost most, so they wait for the `final` width."""
        has_all = self._pool is self._candidates
        yield from self._from_pool(thorough=final and has_all)
        while final and not has_all and self.converged and self._sweep():
            if not (yield from self._from_pool(thorough=True)):
                return
            on_sweep()

    def _from_pool(self, *, thorough: bool) -> Generator[Swap, None, bool]:
        """Screen the pool again and again, until that leads to no swap. Says if any was made."""
        first_iter = self.n_iter
        while self.n_iter < self._codebook.options.max_iter:
            self.n_iter += 1
            for swaps in self._lists(thorough):
                if (yield from self._go_down(swaps)):
                    break
            else:
                return self.n_iter > first_iter + 1
        self.converged = False
        return self.n_iter > first_iter

    def _go_down(self, swaps: _SwapList) -> Generator[Swap, None, bool]:
        """Propose the swaps in turn, moving each prototype at most once. Says if any was made."""
        rows, settled = self._codebook.rows, set[int]()
        for slot, column in zip(swaps.slots, swaps.columns, strict=True):
            row = self._pool.rows[column]
            if slot in settled or row in rows:
                continue
            yield self._codebook.priced(slot, self._pool, column)
            # After one swap the listed gains are stale, so each other slot gets a single try.
            if settled or rows[slot] == row:
                settled.add(slot)
        return bool(settled)

    def _lists(self, thorough: bool) -> Iterator[_SwapList]:
        """A short list of promising swaps and then, should none of them do, a long one."""
        pool, codebook = self._pool, self._codebook
        gains = self._screen(pool)
        if self._is_exact:
            yield self._best_of_each_slot(pool, gains, 1).best_first(codebook.least_gain)
        else:
            per_slot = -(-_SHORT_LIST // len(codebook.rows))
            yield self._verified(self._best_of_each_slot(pool, gains, per_slot))
        if thorough:
            limit = max(4 * _SHORT_LIST, _LONG_LIST_CELLS // pool.n_objects)
            swaps = self._best_of_each_slot(pool, gains, limit)
            # A small problem is priced in full. Otherwise an exact screen can be believed.
            if len(swaps.slots) > limit or pool is not self._candidates:
                swaps = swaps.best_first(codebook.least_gain if self._is_exact else -np.inf, limit)
            yield self._verified(swaps)

    def _sweep(self) -> bool:
        """Screen all candidates, and pool the best for each slot. False if no swap can gain."""
        self._pool = candidates = self._candidates  # so that two pools are never in memory at once
        per_slot = 4 * self._pool_size // len(self._codebook.rows)
        best = self._best_of_each_slot(candidates, self._screen(candidates), per_slot)
        if self._is_exact and not (best.gains > self._codebook.least_gain).any():
            return False
        # Slots take turns, since the best swaps overall tend to be near copies of each other.
        best = best.best_first()
        self._fill_pool(best.columns[round_robin(best.slots)])
        return True

    def _fill_pool(self, columns: Indices) -> None:
        """With the prototypes, so that they can come back, and the first of `columns` that fit."""
        wanted = np.r_[self._candidates.columns_of(self._codebook.rows), columns]
        self._pool = self._candidates.pool_of(wanted, self._pool_size, self._codebook.n_threads)

    def _screen(self, pool: Candidates) -> Floats:
        screen = screen_for(self._codebook)
        gains = np.hstack([screen(matrix, pool.codes[band]) for band, matrix in pool.bands()])
        gains[:, pool.columns_of(self._codebook.rows)] = -np.inf
        return gains

    def _best_of_each_slot(self, pool: Candidates, gains: Floats, size: int) -> _SwapList:
        parts, first_slot = [], 0
        for members, n_slots in zip(pool.members, self._codebook.slots.per_class, strict=False):
            table = gains[:n_slots, members]
            if size >= len(members):
                places = np.tile(np.arange(len(members)), (n_slots, 1))
            elif size == 1:
                places = table.argmax(axis=1)[:, None]
            else:
                places = np.argpartition(-table, size, axis=1)[:, :size]
            ranks = np.arange(n_slots).repeat(places.shape[1])
            places = places.ravel()
            parts.append((first_slot + ranks, members[places], table[ranks, places]))
            first_slot += n_slots
        slots, columns, best = map(np.concatenate, zip(*parts, strict=True))
        is_open = best > -np.inf
        return _SwapList(slots[is_open], columns[is_open], best[is_open])

    def _verified(self, swaps: _SwapList) -> _SwapList:
        """The swaps that really gain, best first."""
        codebook, matrix = self._codebook, self._pool.matrices[0]
        merits = np.empty(len(swaps.slots))
        size = max(codebook.n_threads, _BATCH_CELLS // (len(matrix.array) * len(codebook.rows)))
        for begin in range(0, len(merits), size):
            part = slice(begin, begin + size)
            merits[part] = codebook.merits(matrix, swaps.slots[part], swaps.columns[part])
        gains = merits - codebook.merit
        return _SwapList(swaps.slots, swaps.columns, gains).best_first(codebook.least_gain)
