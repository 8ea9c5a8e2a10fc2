"""The one source of a metric's values for the estimators, whatever stands behind it.

A source has the checked, raw values of some objects (rows) to the training objects (columns). Both
kinds answer the same questions, so a search never needs to know which kind it has.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np
from joblib import effective_n_jobs
from sklearn import get_config

from medlvq._columns.inspection import sample_of, width_of_look
from medlvq._columns.metric import FittedMetric, Name
from medlvq._native import Matrix
from medlvq._util.arrays import row_blocks
from medlvq._util.checks import require_memory
from medlvq._util.messages import Phrase, naming_metric
from medlvq._util.parallel import run_tasks
from medlvq._util.progress import Progress
from medlvq._util.typing import Array, Codes, Indices
from medlvq.proximity._base import Proximity
from medlvq.proximity._cached import as_proximity
from medlvq.proximity._measuring import Measurer, Side, evaluate
from medlvq.proximity._values import FUNCTION_AS_SIMILARITY, check_values

# Each candidate costs N evaluations of a metric, and more than this add little.
AUTO_CANDIDATES = 2000
_TASKS_PER_WORKER = 4  # so that a slow task or a lost worker holds up little
# It is given the values of all objects to a few of them, and the rows of those few.
Look = Callable[[Array, Indices, FittedMetric], None]


@dataclass
class MatrixSource:
    """A matrix that has been checked, read in place."""

    matrix: Array
    is_similarity: bool
    smallest: float = 0.0  # of the values seen so far
    largest: float = 0.0
    n_threads: int = 1
    name: Name = None

    @property
    def metric(self) -> FittedMetric:
        """The metric as far as it is known now. Later evaluations do not change the result."""
        return FittedMetric(None, self.is_similarity, self.largest, self.name)

    def blocks(self, columns: Indices | None = None) -> Iterator[tuple[slice, Array]]:
        """Some rows at a time, and their values at `columns`; by default at all."""
        if columns is None:
            return ((rows, self.matrix[rows]) for rows in row_blocks(self.matrix.shape))
        blocks = row_blocks((len(self.matrix), len(columns)), 2**20)
        return ((rows, self.matrix[rows, columns]) for rows in blocks)

    def columns(self, columns: Indices) -> Array:
        """The values of all rows at `columns`."""
        _require_columns(len(self.matrix), len(columns), self.matrix.dtype)
        return Matrix(self.matrix).take(columns, self.n_threads).array

    def n_affordable(self, budget: float, most: int = AUTO_CANDIDATES) -> int:
        """How many candidates to have, given `budget` bytes and `most` columns to evaluate."""
        return self.matrix.shape[1]

    def candidate_columns(self, columns: Indices, budget: float) -> tuple[Indices, Array]:
        """`columns`, with any others that come free of charge, and the values of all rows there."""
        # A few columns are quicker to scan side by side, and a copy of many would cost memory.
        if len(columns) > self.matrix.shape[1] / 16:
            return np.arange(self.matrix.shape[1]), self.matrix
        return columns, self.columns(columns)

    def show_sample(self, look: Look) -> None:
        """Have `look` called once, with a few columns, as soon as their values are at hand."""
        columns = sample_of(self.matrix.shape[1], width_of_look(len(self.matrix)))
        look(self.matrix[:, columns], columns, self.metric)

    def among(self, rows: Indices) -> "MatrixSource":
        """The source of some training objects alone."""
        matrix = self.matrix[np.ix_(rows, rows)]
        return replace(
            self, matrix=matrix, smallest=float(matrix.min()), largest=float(matrix.max())
        )

    def kept_objects(self, columns: Indices) -> Array | None:
        """What a model must keep in order to get a new object's values at `columns`."""
        return None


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
    name: Name = None
    _look: Look | None = field(default=None, init=False)
    # Some training objects and the values among them, which later columns may be read from.
    _square: tuple[Indices, Array] | None = field(default=None, init=False)

    @property
    def metric(self) -> FittedMetric:
        largest = float(self.largest) if self.largest > -np.inf else 0.0
        return FittedMetric(self.proximity, bool(self.proximity.is_similarity), largest, self.name)

    def blocks(self, columns: Indices | None = None) -> Iterator[tuple[slice, Array]]:
        kept = self.training_objects if columns is None else self.training_objects[columns]
        columns = np.arange(len(kept)) if columns is None else columns
        side = Side(kept, columns if self.training_rows is None else self.training_rows[columns])
        can_mirror = self.objects is self.training_objects and self.proximity._is_costly
        can_mirror &= self.proximity.symmetric and 32 * len(kept) ** 2 <= working_bytes()
        is_thrifty = can_mirror or self.proximity._store is not None
        sample, seen = (
            sample_of(len(columns) if self._look else 0, width_of_look(len(self.objects))),
            [],
        )
        with naming_metric(self.name):
            for rows, block in self._thrifty(side, can_mirror) if is_thrifty else self._plain(side):
                self._check(block, np.arange(rows.start, rows.stop), side.numbers)
                seen.append(block[:, sample])
                yield rows, block
        if look := self._look:
            self._look = None
            look(np.vstack(seen), columns[sample], self.metric)

    def _plain(self, columns: Side) -> Iterator[tuple[slice, Array]]:
        height, width = len(self.objects), max(len(columns.numbers), self.objects[0:1].size)
        cells, n_threads = self.proximity._cells_per_block, self.n_threads
        if (n_workers := effective_n_jobs(self.n_jobs)) > 1:
            n_threads = 1
            if self.proximity._prefer == "processes":
                cells = min(cells, height * width // (_TASKS_PER_WORKER * n_workers))

        # A task carries its own rows, so each of the many objects is sent once.
        slices, everything = list(row_blocks((height, width), cells)), self._everything
        shared, tasks = (self.proximity, columns, n_threads), (everything[rows] for rows in slices)
        results = run_tasks(_evaluate, shared, tasks, self.n_jobs, self.proximity._prefer)
        progress = Progress.of_evaluations(height * len(columns.numbers), self.verbose)
        for rows, block in zip(slices, results, strict=True):
            progress.show(rows.stop / height)
            yield rows, block

    def _thrifty(self, columns: Side, can_mirror: bool) -> Iterator[tuple[slice, Array]]:
        """Through the cache, if any, and with the square among the columns evaluated by halves."""
        measurer = Measurer(self.proximity, self.n_threads, self.n_jobs, self.verbose, self._check)
        everything, places = self._everything, np.full(len(self.objects), -1)
        if can_mirror:
            if self._square is None or not np.isin(columns.numbers, self._square[0]).all():
                self._square = columns.numbers, measurer.block(columns, columns)
            members, square = self._square
            places[members] = np.arange(len(members))
        for rows in row_blocks((len(places), len(columns.numbers)), 2**22):
            block, is_new = np.empty((len(places[rows]), len(columns.numbers))), places[rows] < 0
            if not is_new.all():
                block[~is_new] = square[np.ix_(places[rows][~is_new], places[columns.numbers])]
            if is_new.any():
                block[is_new] = measurer.block(everything[rows][np.flatnonzero(is_new)], columns)
            yield rows, block

    @property
    def _everything(self) -> Side:
        return Side(self.objects, np.arange(len(self.objects)))

    def columns(self, columns: Indices, dtype: type = np.float64) -> Array:
        _require_columns(len(self.objects), len(columns), np.dtype(dtype))
        values: Array = np.empty((len(self.objects), len(columns)), dtype)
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

    def n_affordable(self, budget: float, most: int = AUTO_CANDIDATES) -> int:
        return min(most, int(budget / (4 * len(self.objects))))

    def candidate_columns(self, columns: Indices, budget: float) -> tuple[Indices, Array]:
        fits_in_float64 = 8 * len(self.objects) * len(columns) <= budget
        return columns, self.columns(columns, np.float64 if fits_in_float64 else np.float32)

    def show_sample(self, look: Look) -> None:
        self._look = look

    def among(self, rows: Indices) -> "MetricSource":
        kept = self.objects[rows]
        source = replace(
            self, objects=kept, training_objects=kept, smallest=np.inf, largest=-np.inf
        )
        if self._square is not None and np.array_equal(
            self._square[0], np.arange(len(self.objects))
        ):
            source._square = np.arange(len(rows)), self._square[1][np.ix_(rows, rows)]
        return source

    def learned_from(self, rows: Indices, codes: Codes) -> "MetricSource":
        """The source whose metric has seen the labels of `rows` and no others."""
        proximity = as_proximity(self.proximity)
        proximity._learn(self.objects[rows], codes[rows])
        return replace(self, proximity=proximity, verbose=0)

    def kept_objects(self, columns: Indices) -> Array:
        return self.training_objects[columns]

    def _check(self, block: Array, rows: Indices, columns: Indices) -> None:
        def describe(row: int, column: int) -> str:
            return f"The metric of the pair (X[{rows[row]}], training object {columns[column]})"

        signed = self.proximity.is_similarity
        low, high = check_values(
            block, describe, signed=signed, magnitude=self.largest, remedy=FUNCTION_AS_SIMILARITY
        )
        self.smallest, self.largest = min(self.smallest, low), max(self.largest, high)


Source = MatrixSource | MetricSource


def _evaluate(shared: tuple[Proximity, Side, int | None], rows: Side) -> Array:
    proximity, columns, n_threads = shared
    return evaluate(proximity, rows, columns, n_threads)


def working_bytes() -> float:
    """The budget that scikit-learn's ``working_memory`` sets."""
    return get_config()["working_memory"] * 2**20


def _require_columns(n_rows: int, n_columns: int, dtype: np.dtype) -> None:
    remedy = "Use MedianLVQ or MedianMaxEnt with candidates='auto' or a count, or fewer objects."
    what = f"Holding {n_rows:,} x {n_columns:,} values"
    require_memory(n_rows * n_columns * dtype.itemsize, what, Phrase(remedy, "smaller model"))
