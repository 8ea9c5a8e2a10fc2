"""The (metric, training object) pairs that may become prototypes, and their columns of values.

A pair is known by its key, ``metric * N + row`` for N training objects. Sorted keys run through one
metric after another, and under a single metric a key is simply the row.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from medlvq._columns.metric import FittedMetric
from medlvq._native import Matrix
from medlvq._util.arrays import CELLS_PER_CALL
from medlvq._util.typing import Array, Codes, Floats, Indices


@dataclass(frozen=True)
class Candidates:
    """A column of N dissimilarities for each key, scaled so that a typical one is near 1.

    Methods that take several columns want them in the order of their metrics.
    """

    metrics: tuple[FittedMetric, ...]
    scales: tuple[float, ...]  # for each metric
    matrices: dict[int, Matrix]  # for each metric that has a column here
    keys: Indices  # of each column, rising
    codes: Codes  # the class of each column
    allowed: Array  # False for a column that is there only because the matrix is read in place
    # For a metric that learns from labels: these columns again, learned from the given rows alone.
    relearn: Callable[[Indices], Self] | None = None

    def __len__(self) -> int:
        return len(self.keys)

    @cached_property
    def n_objects(self) -> int:
        return len(next(iter(self.matrices.values())).array)

    @cached_property
    def rows(self) -> Indices:
        """The training row of each column."""
        return self.keys % self.n_objects

    @cached_property
    def members(self) -> list[Indices]:
        """The allowed columns of each class."""
        columns = np.flatnonzero(self.allowed)
        columns = columns[np.argsort(self.codes[columns], kind="stable")]
        return np.split(columns, np.bincount(self.codes[columns]).cumsum()[:-1])

    def columns_of(self, keys: Indices) -> Indices:
        return np.searchsorted(self.keys, keys)

    def weighted(self, weights: Floats) -> Self:
        """An object of weight zero counts as absent, so it cannot be a prototype."""
        return replace(self, allowed=self.allowed & (weights[self.rows] > 0))

    def for_fold(self, weights: Floats) -> Self:
        """The columns as they would be if the objects of weight zero had never been seen."""
        return (self.relearn(np.flatnonzero(weights)) if self.relearn else self).weighted(weights)

    def bands(self) -> Iterator[tuple[slice, Matrix]]:
        """All columns in place, few enough at a time that Ctrl-C is heard between them."""
        width, first = 256 * max(1, CELLS_PER_CALL // (256 * self.n_objects)), 0
        for matrix in self.matrices.values():
            for begin in range(0, matrix.array.shape[1], width):
                band = matrix.part(np.s_[:, begin : begin + width])
                yield slice(first, first := first + band.array.shape[1]), band

    def read(self, columns: Indices, n_threads: int) -> Floats:
        """The scaled dissimilarities in some columns, of shape (len(columns), N)."""
        parts = [self.matrices[m].read(own, n_threads) for m, own in self._by_metric(columns)]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def values(self, keys: Indices, rows: Indices | None = None) -> Floats:
        """The (N, len(keys)) values that `transform` would give with these keys as prototypes."""
        own = slice(None) if rows is None else rows[:, None]
        parts = self._by_metric(self.columns_of(keys))
        return np.hstack([self.metrics[m].clean(self.matrices[m].array[own, j]) for m, j in parts])

    def from_scaled(self, dissimilarities: Floats, keys: Indices) -> Floats:
        """Numbers in the unit of the scaled columns, in that of each key's own metric."""
        return dissimilarities / np.take(self.scales, keys // self.n_objects)

    def pool_of(self, wanted: Indices, size: int, n_threads: int) -> Self:
        """The first `size` distinct columns, copied side by side to be quick to read again."""
        first_mentions = np.sort(np.unique(wanted, return_index=True)[1])
        columns = np.sort(wanted[first_mentions[:size]])
        matrices = {m: self.matrices[m].take(j, n_threads) for m, j in self._by_metric(columns)}
        keys, codes, allowed = self.keys[columns], self.codes[columns], self.allowed[columns]
        return replace(self, matrices=matrices, keys=keys, codes=codes, allowed=allowed)

    def _by_metric(self, columns: Indices) -> Iterator[tuple[int, Indices]]:
        """Each metric among `columns`, and the places of its columns in its own matrix."""
        first = 0
        for metric, matrix in self.matrices.items():
            end = first + matrix.array.shape[1]
            if (own := columns[(first <= columns) & (columns < end)]).size:
                yield metric, own - first
            first = end
