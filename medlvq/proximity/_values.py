"""Checks of a block of dissimilarities or similarities, in place and in one read."""

import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy.sparse import issparse

from medlvq._native import Matrix
from medlvq._typing import Array

# A negative dissimilarity this small, next to the largest value, is rounding (as from 1 - cosine).
_ROUNDING = 1e-5
# Compiled calls stay this small, so that Ctrl-C is heard between them.
CELLS_PER_CALL = 2**26


def row_blocks(shape: tuple[int, ...], cells: int = CELLS_PER_CALL) -> Iterator[slice]:
    n_rows, n_columns = shape
    height = max(1, cells // max(n_columns, 1))
    return (slice(row, min(row + height, n_rows)) for row in range(0, n_rows, height))


def refuse_sparse(X: Any) -> None:
    if issparse(X):
        raise TypeError(
            "A sparse matrix is not supported: a missing entry is not a distance of 0. "
            "If the zeros are real values, pass X.toarray()."
        )


def as_real_array(X: Any, name: str = "X") -> Array:
    """`X` as an array of real numbers: the same memory, if it is one already."""
    if type(X) is np.ndarray and X.dtype.kind in "fiub":
        return X
    refuse_sparse(X)
    if np.ma.is_masked(X):
        X = X.astype(np.float64).filled(np.nan)
    array = np.asarray(X)
    if array.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: {name} must hold real numbers.")
    if array.dtype.kind == "O":
        if hasattr(X, "isna"):  # pandas' own missing value has no float
            array = np.where(X.isna(), np.nan, array)
        try:
            return array.astype(np.float64)
        except ValueError:
            pass
    if array.dtype.kind not in "fiub":
        raise ValueError(
            f"{name} must hold numbers, but it holds text or other objects. For strings pass "
            "metric='levenshtein', and for other objects a function d(a, b)."
        )
    return array


def check_values(
    values: Array,
    describe: Callable[[int, int], str],
    *,
    signed: bool,
    magnitude: float = 0.0,
    n_threads: int = 1,
) -> tuple[float, float]:
    """Return the smallest and largest value, or raise an error that names the first bad cell.

    Unless `signed`, values may be negative only by rounding, relative to the largest of them or to
    `magnitude`.
    """
    low, high = _value_range(values, n_threads)
    if low != low:
        row, column = _first_cell(values, lambda block: ~np.isfinite(block.astype(np.float64)))
        fault = "NaN" if np.isnan(values[row, column]) else "infinite (inf)"
        raise ValueError(f"{describe(row, column)} is {fault}: every value must be finite.")
    if low < 0 and not signed:
        limit = -_ROUNDING * max(high, magnitude) if values.dtype.kind == "f" else 0
        if low < limit or low == -1:
            row, column = _first_cell(values, lambda block: (block < limit) | (block == -1))
            raise ValueError(
                f"Negative values in data: {describe(row, column)} is {values[row, column]:g}, "
                "and a dissimilarity cannot be negative. For similarities pass "
                "metric='precomputed_similarity'. PHYLIP writes -1 where it could not compute a "
                "distance: drop those objects."
            )
    return low, high


def check_finite(table: Array) -> None:
    if table.dtype.kind == "f":
        check_values(table, lambda row, column: f"X[{row}, {column}]", signed=True)


def in_memory_order(values: Array) -> Array:
    """The array or its transpose, whichever has the rows that are quicker to read."""
    is_by_column = abs(values.strides[0]) < abs(values.strides[1]) or values.shape[1] == 1
    return values.T if is_by_column and len(values) > 1 else values


def _value_range(values: Array, n_threads: int) -> tuple[float, float]:
    values = in_memory_order(values)
    if values.size <= CELLS_PER_CALL:
        return Matrix(values).value_range(n_threads)
    ranges = np.array(
        [Matrix(values[rows]).value_range(n_threads) for rows in row_blocks(values.shape)]
    )
    return float(ranges.min()), float(ranges.max())


def _first_cell(values: Array, is_bad: Callable[[Array], Array]) -> tuple[int, int]:
    rows = next(rows for rows in row_blocks(values.shape, 2**20) if is_bad(values[rows]).any())
    row, column = np.argwhere(is_bad(values[rows]))[0]
    return int(rows.start + row), int(column)


def warn_if_reversed(matrix: Array, is_similarity: bool) -> None:
    """An object is usually more like itself than like a typical other one; say so if it is not."""
    step = -(-len(matrix) // 64)
    sample = matrix[::step, ::step].astype(np.float64) * (-1 if is_similarity else 1)
    farther_than_itself = (sample > sample.diagonal()[:, None]).sum()
    nearer_than_itself = (sample < sample.diagonal()[:, None]).sum()
    if nearer_than_itself > 4 * farther_than_itself + len(sample):
        seems, metric = ("dissimilarities", "precomputed")
        if not is_similarity:
            seems, metric = ("similarities", "precomputed_similarity")
        warnings.warn(
            f"Judging by its diagonal, X holds {seems}. If so, pass metric='{metric}'.",
            UserWarning,
            stacklevel=2,
        )
