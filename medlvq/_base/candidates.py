"""The objects that may become prototypes, and their columns of dissimilarities."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from sklearn import get_config

from medlvq._base.classifier import Training
from medlvq._checks import check_count, is_whole, is_word, require_memory
from medlvq._native import Matrix
from medlvq._typing import Array, Codes, Floats, Indices
from medlvq.proximity._source import MatrixSource, MetricSource
from medlvq.proximity._values import CELLS_PER_CALL

# Each candidate costs N evaluations of a metric, and more than this add little.
AUTO_CANDIDATES = 2000
_MOST_REDRAWS = 3


@dataclass(frozen=True)
class Candidates:
    """Columns of dissimilarities, multiplied by `scale` so that a typical one is near 1."""

    matrix: Matrix
    scale: float
    rows: Indices  # the training row of each column, rising
    codes: Codes  # the class of each column
    allowed: Array  # False for a column that is there only because the matrix is read in place

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def members(self) -> list[Indices]:
        """The allowed columns of each class."""
        columns = np.flatnonzero(self.allowed)
        columns = columns[np.argsort(self.codes[columns], kind="stable")]
        return np.split(columns, np.bincount(self.codes[columns]).cumsum()[:-1])

    def columns_of(self, rows: Indices) -> Indices:
        return np.searchsorted(self.rows, rows)

    def bands(self) -> Iterator[tuple[slice, Matrix]]:
        """The columns in place, few enough at a time that Ctrl-C is heard between them."""
        width = 256 * max(1, CELLS_PER_CALL // (256 * len(self.matrix.array)))
        for begin in range(0, len(self), width):
            band = slice(begin, begin + width)
            yield band, self.matrix.part(np.s_[:, band])

    def pool_of(self, wanted: Indices, size: int, n_threads: int) -> Self:
        """The first `size` distinct columns, copied side by side to be quick to read again."""
        first_mentions = np.sort(np.unique(wanted, return_index=True)[1])
        columns = np.sort(wanted[first_mentions[:size]])
        return replace(
            self,
            matrix=self.matrix.take(columns, n_threads),
            rows=self.rows[columns],
            codes=self.codes[columns],
            allowed=self.allowed[columns],
        )

    def weighted(self, weights: Floats) -> Self:
        """An object of weight zero counts as absent, so it cannot be a prototype."""
        return replace(self, allowed=self.allowed & (weights[self.rows] > 0))


def check_rows(name: str, rows: Any, n_objects: int, alternatives: str) -> Indices:
    """Distinct training rows, as the user gave them."""
    array = np.asarray(rows)
    if array.ndim != 1 or not array.size or array.dtype.kind not in "iu":
        raise ValueError(
            f"{name} must be {alternatives} or a list of row numbers; got {rows!r:.80}."
        )
    if (outside := array[(array < 0) | (array >= n_objects)]).size:
        raise ValueError(
            f"{name} holds {outside[0]}, which is out of range for {n_objects} objects."
        )
    distinct, counts = np.unique(array, return_counts=True)
    if counts.max() > 1:
        raise ValueError(f"{name} holds the row {distinct[counts.argmax()]} repeated.")
    return array.astype(np.intp)


def choose_candidates(
    spec: Any,
    training: Training,
    codes: Codes,
    n_prototypes: int,
    rng: np.random.Generator,
    start: Indices | None = None,
) -> Candidates:
    """Evaluate or borrow the columns that ``candidates=spec`` asks for, and those of `start`."""
    source, n_objects = training.source, len(codes)
    require_memory(
        32 * n_objects * n_prototypes,
        f"Training {n_prototypes:,} prototypes on {n_objects:,} objects",
        "Ask for fewer prototypes.",
    )
    allowed = np.zeros(n_objects, dtype=bool)
    allowed[_choose_rows(spec, training, codes, n_prototypes, rng)] = True
    needed = allowed.copy()
    if start is not None:
        needed[start] = True

    rows = np.flatnonzero(needed)
    if isinstance(source, MatrixSource) and len(rows) > n_objects / 16:
        rows, values = np.arange(n_objects), source.matrix
    else:
        fits_exactly = n_objects * len(rows) * 8 <= _memory_budget()
        values = source.columns(rows, np.float64 if fits_exactly else np.float32)

    sign, origin = (-1.0, values.dtype.type(source.largest)) if source.is_similarity else (1.0, 0)
    scale = _scale(values, sign, float(origin))
    matrix = Matrix(values, sign * scale, float(origin) * scale)
    return Candidates(matrix, scale, rows, codes[rows], allowed[rows]).weighted(training.weights)


def n_redraws(spec: Any, candidates: Candidates, training: Training) -> int:
    """The further samples that make up for an automatic one which the memory budget cut short."""
    wanted = min(AUTO_CANDIDATES, int(np.count_nonzero(training.weights)))
    return min(_MOST_REDRAWS, (wanted - 1) // len(candidates)) if is_word(spec, "auto") else 0


def redraw(
    old: Candidates, keep: Indices, training: Training, codes: Codes, rng: np.random.Generator
) -> Candidates:
    """The rows in `keep` and a fresh sample, in the memory of `old`, which is then of no use."""
    source, others = training.source, np.setdiff1d(np.flatnonzero(training.weights), keep)
    assert isinstance(source, MetricSource)  # a matrix is never cut short
    rows = np.sort(np.r_[keep, others[balanced_sample(codes[others], len(old) - len(keep), rng)]])
    # A copy of the source, so that similarities stay measured from the same largest value.
    replace(source).fill(old.matrix.array, rows)
    return replace(old, rows=rows, codes=codes[rows], allowed=training.weights[rows] > 0)


def _memory_budget() -> float:
    return get_config()["working_memory"] * 2**20


def _choose_rows(
    spec: Any, training: Training, codes: Codes, n_prototypes: int, rng: np.random.Generator
) -> Indices:
    present = np.flatnonzero(training.weights)
    if is_word(spec, "all") or (
        is_word(spec, "auto") and isinstance(training.source, MatrixSource)
    ):
        return present
    if is_word(spec, "auto"):
        affordable = int(_memory_budget() / (4 * len(codes)))
        count = max(min(AUTO_CANDIDATES, affordable), 2 * n_prototypes)
    elif is_whole(spec):
        count = check_count("candidates", spec)
    else:
        return check_rows("candidates", spec, len(codes), "'auto', 'all', a count")
    return present[balanced_sample(codes[present], count, rng)]


def balanced_sample(codes: Codes, count: int, rng: np.random.Generator) -> Indices:
    """`count` places at random, with as many from each class as the rare ones can give."""
    if count >= len(codes):
        return np.arange(len(codes))
    shuffled = rng.permutation(len(codes))
    return shuffled[in_turns(codes[shuffled])[:count]]


def in_turns(groups: Array) -> Indices:
    """The order in which groups take turns: the first of each, then the second, and so on."""
    by_group = np.argsort(groups, kind="stable")
    sizes = np.bincount(groups)
    turn = np.arange(len(groups)) - np.repeat(sizes.cumsum() - sizes, sizes)
    return by_group[np.argsort(turn, kind="stable")]


def _scale(values: Array, sign: float, origin: float) -> float:
    """The power of two that brings a typical dissimilarity near 1. Scaling by it is exact."""
    sample = values[:: -(-len(values) // 61), :: -(-values.shape[1] // 64)].astype(np.float64)
    sample = np.sort(origin + sign * sample, axis=None)
    positive = sample[sample > 0]
    exponent = math.frexp(positive[len(positive) // 2])[1] if positive.size else 0
    limit = 126 if values.itemsize <= 4 else 1022  # the scale itself must fit the working type
    return math.ldexp(1.0, -min(max(exponent, -limit), limit))
