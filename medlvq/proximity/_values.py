"""Checks of a block of dissimilarities or similarities, in place and in one read."""

from collections.abc import Callable
from contextlib import suppress
from statistics import mode
from typing import Any

import numpy as np
from scipy.sparse import issparse

from medlvq._native import Matrix
from medlvq._util.arrays import CELLS_PER_CALL, in_memory_order, row_blocks
from medlvq._util.checks import require_memory
from medlvq._util.messages import Message, Phrase
from medlvq._util.typing import Array

# A negative dissimilarity this small, next to the largest value, is rounding (as from 1 - cosine).
_ROUNDING = 1e-5
CellNamer = Callable[[int, int], str]
AS_SIMILARITIES = Phrase("pass metric='precomputed_similarity'", "as similarities")
FUNCTION_AS_SIMILARITY = "pass it as medlvq.proximity.Pairwise or Batched with is_similarity=True"


def as_real_array(X: Any, name: str = "X") -> Array:
    """`X` as an array of real numbers: the same memory, if it is one already."""
    if type(X) is np.ndarray and X.dtype.kind in "fiub":
        return X
    if issparse(X):
        raise TypeError(
            "A sparse matrix is not supported: a missing entry is not a distance of 0. "
            "If the zeros are real values, pass X.toarray()."
        )
    if np.ma.is_masked(X):
        X = X.astype(np.float64).filled(np.nan)
    array = _as_array(X.data if hasattr(X, "to_data_frame") else X, name)  # scikit-bio's matrix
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


def _as_array(X: Any, name: str) -> Array:
    """Rows may come as a sequence of arrays or fingerprints, and each must be there and whole."""
    with suppress(ValueError):
        array = np.asarray(X)
        if array.dtype != object or array.ndim != 1 or not any(map(_length, array)):
            return array
    rows = list(X)
    lengths = list(map(_length, rows))
    if lengths in (list(range(len(rows))), list(range(1, len(rows) + 1))):
        raise ValueError(f"{name} is the lower triangle of a matrix: fill both halves of a square.")
    usual = mode(filter(None, lengths))
    for place, (row, length) in enumerate(zip(rows, lengths, strict=True)):
        if length != usual:
            fault = f"has {length} values" if length else f"is {row!r:.40}"
            raise ValueError(
                f"{name}[{place}] {fault}, where other rows have {usual} values. Mend or drop it; "
                "objects of unequal lengths need a metric of their own."
            )
    return np.array([np.asarray(row) for row in rows])


def _length(row: Any) -> int:
    return len(row) if hasattr(row, "__len__") and not isinstance(row, str | bytes) else 0


def dense(X: Any) -> Any:
    """Sparse features as an array. Unlike in a matrix of distances, what is absent is truly 0."""
    if not issparse(X):
        return X
    what = "Holding {:,} x {:,} sparse features as an array".format(*X.shape)
    require_memory(8 * X.shape[0] * X.shape[1], what, "Keep fewer, or pass precomputed values.")
    return X.toarray()


def check_values(
    values: Array,
    describe: CellNamer,
    signed: bool,
    magnitude: float = 0.0,
    n_threads: int = 1,
    remedy: str = AS_SIMILARITIES,
) -> tuple[float, float]:
    """Return the smallest and largest value, or raise an error that names the first bad cell.

    Unless `signed`, values may be negative only by rounding, relative to the largest of them or to
    `magnitude`.
    """
    low, high = _value_range(values, n_threads)
    if low != low:
        row, column = _first_cell(values, lambda block: ~np.isfinite(block.astype(np.float64)))
        fault = "NaN" if np.isnan(values[row, column]) else "infinite (inf)"
        raise ValueError(
            Message(describe(row, column), f" is {fault}: every value must be finite.")
        )
    if low < 0 and not signed:
        limit = -_ROUNDING * max(high, magnitude) if values.dtype.kind == "f" else 0
        if low < limit or low == -1:
            row, column = _first_cell(values, lambda block: (block < limit) | (block == -1))
            fault = f" is {values[row, column]:g}, and a dissimilarity cannot be negative."
            found = Message("Negative values in data: ", describe(row, column), fault)
            advice: tuple[str, ...] = " For similarities ", remedy, "."
            if remedy is AS_SIMILARITIES:
                advice += (
                    " PHYLIP writes -1 where it could not compute a distance: drop those objects.",
                )
            raise ValueError(Message(found, *advice))
    return low, high


def check_finite(table: Array) -> None:
    if table.dtype.kind == "f":
        check_values(table, cell_at, signed=True)


def cell_at(row: int, column: int) -> str:
    return Phrase(f"X[{row}, {column}]", "cell by position", row=row, column=column)


def _value_range(values: Array, n_threads: int) -> tuple[float, float]:
    values = in_memory_order(values)
    if values.size <= CELLS_PER_CALL:
        return Matrix(values).value_range(n_threads)
    ranges = [Matrix(values[rows]).value_range(n_threads) for rows in row_blocks(values.shape)]
    return float(np.min(ranges)), float(np.max(ranges))


def _first_cell(values: Array, is_bad: Callable[[Array], Array]) -> tuple[int, int]:
    rows = next(rows for rows in row_blocks(values.shape, 2**20) if is_bad(values[rows]).any())
    row, column = np.argwhere(is_bad(values[rows]))[0]
    return int(rows.start + row), int(column)
