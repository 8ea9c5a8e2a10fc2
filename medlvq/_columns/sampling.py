"""``candidates=``: which training objects get a column, within the memory budget."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from medlvq._columns.candidates import Candidates
from medlvq._columns.metric import FittedMetric
from medlvq._columns.sources import AUTO_CANDIDATES, MetricSource, Source, working_bytes
from medlvq._util.arrays import round_robin
from medlvq._util.checks import check_count, check_rows, is_option, is_whole, require_memory
from medlvq._util.typing import Codes, Floats, Indices

_MOST_REDRAWS = 3
_MOST_EXACT = 3000  # objects that a kernel model keeps all of; its time grows with their cube
_BYTES_PER_PAIR = 80  # of landmarks: ten square matrices of float64


class CandidateSampler:
    """Draws the candidates of one fit: the same training objects under every metric."""

    def __init__(
        self, sources: Sequence[Source], codes: Codes, weights: Floats, rng: np.random.Generator
    ) -> None:
        self._sources, self._codes, self._weights, self._rng = sources, codes, weights, rng
        self._budget = working_bytes() / len(sources)
        self._metrics: dict[int, tuple[FittedMetric, float]] = {}
        self._size = 0
        self.n_redraws = 0  # the further samples that make up for one which the budget cut short

    def draw(self, spec: Any, n_prototypes: int, start: Indices | None = None) -> Candidates:
        """The columns that ``candidates=spec`` asks for, and those of the rows in `start`."""
        n_objects = len(self._codes)
        what = f"Training {n_prototypes:,} prototypes on {n_objects:,} objects"
        require_memory(32 * n_objects * n_prototypes, what, "Ask for fewer prototypes.")
        allowed = self._choose_rows(spec, n_prototypes)
        candidates = self._evaluate(allowed, allowed if start is None else np.r_[allowed, start])
        self._size = len(candidates) // len(self._sources)
        if is_option(spec, "auto"):
            wanted = min(AUTO_CANDIDATES, int(np.count_nonzero(self._weights)))
            self.n_redraws = min(_MOST_REDRAWS, (wanted - 1) // self._size)
        return candidates

    def draw_landmarks(self, spec: Any) -> Candidates:
        """The columns of a kernel model, which works on square matrices of their number."""
        if is_option(spec, "auto"):
            n_objects = np.count_nonzero(self._weights)
            most = _MOST_EXACT if n_objects <= _MOST_EXACT else AUTO_CANDIDATES
            affordable = min(source.n_affordable(self._budget, most) for source in self._sources)
            spec = max(
                min(most, affordable, affordable_landmarks()), 2 * (int(self._codes.max()) + 1)
            )
        rows = self._choose_rows(spec, 1)
        if not self._weights[rows].any():
            raise ValueError("Every one of the candidates has a sample_weight of zero.")
        what = f"A kernel among {len(rows):,} landmarks"
        require_memory(_BYTES_PER_PAIR * len(rows) ** 2, what, "Ask for fewer candidates.")
        return self._evaluate(rows, rows)

    def redraw(self, keys: Indices) -> Candidates:
        """The objects of `keys` and a fresh sample, as many in all as were drawn at first.

        The budget holds one sample, so the caller must let go of the last before it asks for this.
        """
        kept = np.unique(keys % len(self._codes))
        others = np.setdiff1d(np.flatnonzero(self._weights), kept)
        rows = np.r_[kept, self._sample(others, self._size - len(kept))]
        return self._evaluate(rows, rows)

    def _choose_rows(self, spec: Any, n_prototypes: int) -> Indices:
        present = np.flatnonzero(self._weights)
        if is_option(spec, "all"):
            return present
        if is_option(spec, "auto"):
            affordable = min(source.n_affordable(self._budget) for source in self._sources)
            return self._sample(present, max(affordable, 2 * n_prototypes))
        if is_whole(spec):
            return self._sample(present, check_count("candidates", spec))
        return check_rows("candidates", spec, len(self._codes), "'auto', 'all', a count")

    def _sample(self, rows: Indices, size: int) -> Indices:
        return rows[balanced_sample(self._codes[rows], size, self._rng)]

    def _evaluate(self, allowed: Indices, needed: Indices) -> Candidates:
        n_objects, matrices, parts = len(self._codes), {}, []
        for place, source in enumerate(self._sources):
            rows, values = source.candidate_columns(np.unique(needed), self._budget)
            # Later samples keep the first one's origin and scale, so that a search can go on.
            if place not in self._metrics:
                self._metrics[place] = source.metric, source.metric.scale_for(values)
            metric, scale = self._metrics[place]
            matrices[place] = metric.as_matrix(values, scale)
            parts.append(place * n_objects + rows)
        metrics, scales = zip(*self._metrics.values(), strict=True)
        rows = (keys := np.concatenate(parts)) % n_objects
        is_open = np.isin(rows, allowed) & (self._weights[rows] > 0)
        candidates = Candidates(metrics, scales, matrices, keys, self._codes[rows], is_open)
        learners = {
            place: source
            for place, source in enumerate(self._sources)
            if isinstance(source, MetricSource) and source.proximity._learns_labels
        }
        if not learners:
            return candidates
        return replace(candidates, relearn=partial(_relearn, candidates, learners, self._codes))


def affordable_landmarks() -> int:
    return math.isqrt(int(working_bytes() / _BYTES_PER_PAIR))


def _relearn(
    candidates: Candidates, learners: dict[int, MetricSource], codes: Codes, seen: Indices
) -> Candidates:
    matrices = dict(candidates.matrices)
    for place, source in learners.items():
        columns = candidates.rows[candidates.keys // len(codes) == place]
        values = source.learned_from(seen, codes).columns(columns, matrices[place].array.dtype.type)
        matrices[place] = candidates.metrics[place].as_matrix(values, candidates.scales[place])
    return replace(candidates, matrices=matrices)


def balanced_sample(codes: Codes, size: int, rng: np.random.Generator) -> Indices:
    """`size` places at random, with as many from each class as the rare ones can give."""
    if size >= len(codes):
        return np.arange(len(codes))
    shuffled = rng.permutation(len(codes))
    return shuffled[round_robin(codes[shuffled])[:size]]
