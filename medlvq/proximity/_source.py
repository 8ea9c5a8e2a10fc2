"""The one source of values for the estimators, whatever stands behind it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from joblib import effective_n_jobs

from medlvq._checks import require_memory
from medlvq._native import Matrix, thread_count
from medlvq._parallel import run_tasks
from medlvq._progress import Progress
from medlvq._typing import Array, Indices
from medlvq.proximity._base import Proximity
from medlvq.proximity._functions import PairFunction
from medlvq.proximity._named import Levenshtein, VectorMetric, is_scipy_metric
from medlvq.proximity._values import check_values, row_blocks

PRECOMPUTED = ("precomputed", "precomputed_similarity")
_TASKS_PER_WORKER = 4  # so that a slow task or a lost worker holds up little


def is_precomputed(metric: Any) -> bool:
    return isinstance(metric, str) and metric in PRECOMPUTED


def as_proximity(metric: Any) -> Proximity:
    """A new, unfitted proximity for any ``metric`` but the precomputed ones."""
    if isinstance(metric, Proximity):
        return type(metric)(**metric.get_params(deep=False))
    if isinstance(metric, str):
        if metric.lower() == "levenshtein":
            return Levenshtein()
        if is_scipy_metric(metric):
            return VectorMetric(metric.lower())
    elif callable(metric) and not isinstance(metric, type):
        return PairFunction(metric)
    raise ValueError(
        "metric must be 'precomputed', 'precomputed_similarity', 'levenshtein', the name of one "
        f"of SciPy's metrics, a function d(a, b) or a medlvq.proximity object; got {metric!r}."
    )


class Source(Protocol):
    """The values of some objects (rows) to the training objects (columns), checked and raw."""

    is_similarity: bool
    smallest: float  # of the values seen so far
    largest: float

    def __len__(self) -> int:
        """The number of rows."""

    def blocks(self, columns: Indices | None = None) -> Iterator[tuple[slice, Array]]:
        """Some rows at a time, and their values at `columns`; by default at all."""

    def columns(self, columns: Indices, dtype: type = np.float64) -> Array:
        """The values of all rows at `columns`. A matrix keeps its own dtype."""


@dataclass
class MatrixSource:
    """A matrix that has been checked, read in place."""

    matrix: Array
    is_similarity: bool
    smallest: float = np.inf
    largest: float = -np.inf
    n_threads: int = 1

    def __len__(self) -> int:
        return len(self.matrix)

    def blocks(self, columns: Indices | None = None) -> Iterator[tuple[slice, Array]]:
        if columns is None:
            return ((rows, self.matrix[rows]) for rows in row_blocks(self.matrix.shape))
        blocks = row_blocks((len(self), len(columns)), 2**20)
        return ((rows, self.matrix[rows, columns]) for rows in blocks)

    def columns(self, columns: Indices, dtype: type = np.float64) -> Array:
        _require_columns(len(self), len(columns), self.matrix.dtype)
        return Matrix(self.matrix).take(columns, self.n_threads).array


@dataclass
class MetricSource:
    """Objects and a fitted proximity, evaluated in blocks as they are asked for."""

    proximity: Proximity
    objects: Array
    training_objects: Array
    n_threads: int | None = None
    n_jobs: int | None = None
    verbose: int = 0
    training_rows: Indices | None = None  # for messages, where only some of them are kept
    smallest: float = np.inf
    largest: float = -np.inf

    def __post_init__(self) -> None:
        self.is_similarity = self.proximity.is_similarity

    def __len__(self) -> int:
        return len(self.objects)

    def blocks(self, columns: Indices | None = None) -> Iterator[tuple[slice, Array]]:
        if columns is None:
            columns = np.arange(len(self.training_objects))
        names = columns if self.training_rows is None else self.training_rows[columns]
        width = max(len(columns), self.objects[0:1].size)
        cells, n_threads = self.proximity._cells_per_block, self.n_threads
        if (n_workers := effective_n_jobs(self.n_jobs)) > 1:
            n_threads = 1
            if self.proximity._prefer == "processes":
                cells = min(cells, len(self) * width // (_TASKS_PER_WORKER * n_workers))

        # A task carries its own rows, so each of the many objects is sent once.
        slices = list(row_blocks((len(self), width), cells))
        shared = (self.proximity, self.training_objects[columns], n_threads)
        tasks = (self.objects[rows] for rows in slices)
        results = run_tasks(_evaluate, shared, tasks, self.n_jobs, self.proximity._prefer)
        progress = Progress("Measuring", self.verbose)
        for rows, block in zip(slices, results, strict=True):
            self._check(block, rows.start, names)
            progress.show(rows.stop / len(self))
            yield rows, block

    def columns(self, columns: Indices, dtype: type = np.float64) -> Array:
        _require_columns(len(self), len(columns), np.dtype(dtype))
        return self.fill(np.empty((len(self), len(columns)), dtype), columns)

    def fill(self, values: Array, columns: Indices) -> Array:
        for rows, block in self.blocks(columns):
            with np.errstate(over="ignore"):
                values[rows] = block
        magnitude = max(-self.smallest, self.largest)
        if values.dtype == np.float32 and magnitude and not 1e-30 < magnitude < 1e38:
            raise ValueError(
                f"The metric's values reach {magnitude:g}, which float32 cannot hold. Rescale "
                "them, or raise scikit-learn's working_memory so that they are kept in float64."
            )
        return values

    def _check(self, block: Array, first_row: int, names: Indices) -> None:
        def describe(row: int, column: int) -> str:
            return f"The metric of the pair (X[{first_row + row}], training object {names[column]})"

        low, high = check_values(block, describe, signed=self.is_similarity, magnitude=self.largest)
        self.smallest, self.largest = min(self.smallest, low), max(self.largest, high)


def _evaluate(shared: tuple[Proximity, Array, int | None], rows: Array) -> Array:
    proximity, columns, n_threads = shared
    is_small = len(rows) * len(columns) < 2**14
    return proximity._block(rows, columns, 1 if is_small else thread_count(n_threads))


def _require_columns(n_rows: int, n_columns: int, dtype: np.dtype) -> None:
    require_memory(
        n_rows * n_columns * dtype.itemsize,
        f"Holding {n_rows:,} x {n_columns:,} values",
        "Use MedianLVQ or MedianMaxEnt with candidates='auto' or a count, or fewer objects.",
    )
