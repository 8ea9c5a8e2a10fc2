"""The values that a similarity can take, gathered from blocks of the training matrix."""

from typing import Any

import numpy as np

from medlvq._base.training import Training
from medlvq._native import Matrix
from medlvq._util.arrays import in_memory_order, row_blocks
from medlvq._util.checks import check_choice
from medlvq._util.typing import Array, Floats

MOST_DISCRETE_VALUES = 4096


class SupportFinder:
    """Reads ``support=``, and is shown the blocks of values that it may need."""

    def __init__(self, spec: Any, training: Training) -> None:
        self._source, self._n_threads = training.sources[0], training.n_threads
        self._values = np.empty(0)
        if isinstance(spec, str):
            self._mode = check_choice("support", spec, ("auto", "discrete", "continuous"))
            return
        self._mode, values = "given", np.asarray(spec)
        if (
            values.ndim != 1
            or not values.size
            or values.dtype.kind not in "fiub"
            or not np.isfinite(values).all()
        ):
            raise ValueError(
                "support must be 'auto', 'discrete', 'continuous' or a list of finite numbers; "
                f"got {spec!r:.80}."
            )
        self._values = np.unique(values).astype(np.float64)

    def visit(self, block: Array) -> None:
        block = in_memory_order(block)
        # The first rows often show that there are too many values, or every value that can be.
        for part in (block[:16], block[16:]):
            is_open = self._mode in ("auto", "discrete") and not self._has_every_whole_number(part)
            if is_open and part.size:
                self._add(part)

    def _add(self, block: Array) -> None:
        found = Matrix(block).distinct(MOST_DISCRETE_VALUES, self._n_threads)
        if found is None and self._mode == "discrete":
            found = np.concatenate(
                [np.unique(block[rows]) for rows in row_blocks(block.shape, 2**22)]
            )
        if found is not None:
            self._values = np.union1d(self._values, found.astype(np.float64))
        if self._mode == "auto" and (found is None or len(self._values) > MOST_DISCRETE_VALUES):
            self._mode = "continuous"

    def _has_every_whole_number(self, block: Array) -> bool:
        span = self._source.largest - self._source.smallest
        return block.dtype.kind != "f" and len(self._values) == span + 1

    def result(self, means: Floats) -> tuple[Floats, bool]:
        """The sorted similarities, and whether they are the ends of an interval."""
        if self._mode == "given":
            slack = 1e-9 * np.abs(self._values).max()
            if means.min() < self._values[0] - slack or means.max() > self._values[-1] + slack:
                raise ValueError(
                    f"support runs from {self._values[0]:g} to {self._values[-1]:g}, but the mean "
                    f"similarities run from {means.min():g} to {means.max():g}. A dissimilarity d "
                    "counts as the similarity -d."
                )
            return self._values, False
        continuous = self._mode == "continuous"
        values = (
            np.array([self._source.smallest, self._source.largest]) if continuous else self._values
        )
        metric = self._source.metric
        values = metric.similarities(metric.clean(values)) + 0.0  # which turns -0 into 0
        return np.sort(values) if continuous else np.unique(values), continuous
