"""Stack rows of values into a matrix, mirroring them where they form a triangle."""

import warnings
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from medlvq._columns.inspection import NO_DIAGONAL, refuse_unfilled_half
from medlvq._util.messages import quoted
from medlvq.io._limits import check_matrix_size


class Row(NamedTuple):
    line: int
    id: str
    values: np.ndarray

    def place(self) -> str:
        return f"line {self.line}" + (f" (row {quoted(self.id)})" if self.id else "")


class RowStore:
    """Keeps rows in blocks so large that the system takes each one back when it is freed."""

    _BLOCK_VALUES = 4_500_000

    def __init__(self) -> None:
        self._room = np.empty(0)

    def keep(self, values: np.ndarray) -> np.ndarray:
        if len(values) > len(self._room):
            self._room = np.empty(max(len(values), self._BLOCK_VALUES))
        kept, self._room = self._room[: len(values)], self._room[len(values) :]
        kept[:] = values
        return kept


class Shape(NamedTuple):
    name: str  # "full", "lower" or "upper"
    lengths: np.ndarray  # How many values each row should have.

    @property
    def width(self) -> int:
        return int(self.lengths[0]) if self.name == "full" else len(self.lengths)


def closest_shape(lengths: list[int], width: int) -> Shape:
    """Find the shape that most rows fit. A full row has ``width`` values."""
    rising = np.arange(len(lengths))
    shapes = [
        Shape("full", np.full(len(lengths), width)),
        Shape("lower", rising),
        Shape("lower", rising + 1),
        Shape("upper", rising[::-1]),
        Shape("upper", rising[::-1] + 1),
    ]
    return min(shapes, key=lambda shape: np.count_nonzero(shape.lengths != lengths))


def check_lengths(rows: list[Row], shape: Shape) -> None:
    for row, expected in zip(rows, shape.lengths, strict=True):
        if len(row.values) != expected:
            whole = "table" if shape.name == "full" else f"{shape.name} triangle"
            raise ValueError(
                f"{row.place()} has {len(row.values):,} values where this {whole} needs "
                f"{expected:,}; look for an empty cell, a stray separator or quote, or a lost row"
            )


def stack(rows: list[Row], shape: Shape) -> np.ndarray:
    """Move the rows into a matrix, with NaN where they give no value. Empties ``rows``."""
    check_matrix_size(len(rows), shape.width)
    matrix = np.empty((len(rows), shape.width))
    # Rows are let go as they are copied, so that the matrix is never in memory twice.
    for target in matrix[::-1]:
        values = rows.pop().values
        start = len(target) - len(values) if shape.name == "upper" else 0
        if len(values) < len(target):
            target.fill(np.nan)
        target[start : start + len(values)] = values
    return matrix


def as_table(matrix: np.ndarray, index: Any, columns: Any, *, has_diagonal: bool) -> pd.DataFrame:
    """A diagonal of our own zeros is marked, since it is wrong for similarities and no evidence."""
    table = pd.DataFrame(matrix, index=index, columns=columns, copy=False)
    if not has_diagonal:
        table.attrs[NO_DIAGONAL] = True
    return table


def complete_square(matrix: np.ndarray) -> bool:
    """Fill a blank half from the other half, and a blank diagonal with zeros, in place.

    Returns whether the diagonal was given.
    """
    has_diagonal = not np.isnan(matrix.diagonal()).all()
    if not has_diagonal:
        np.fill_diagonal(matrix, 0)
    for view in (matrix, matrix.T):
        half = [row[i + 1 :] for i, row in enumerate(view)]
        is_blank = all(np.isnan(cells).all() for cells in half)
        is_zeroed = (
            len(view) > 2
            and not any(cells.any() for cells in half)
            and any((row[:i] > 0).any() for i, row in enumerate(view))
        )
        if is_zeroed:
            warnings.warn(
                "One half of the matrix is all zeros, so it was filled from the other half.",
                stacklevel=5,
            )
        if is_blank or is_zeroed:
            for i, cells in enumerate(half):
                cells[:] = view[i + 1 :, i]
            break
    return has_diagonal


def has_constant_diagonal(matrix: np.ndarray) -> bool:
    return bool((matrix.diagonal() == matrix[0, 0]).all())


def refuse_missing_values(
    matrix: np.ndarray, places: list[str], columns: list[str] | None, *, is_lower: bool
) -> None:
    refuse_unfilled_half(matrix)
    is_whole = np.array([np.isfinite(values).all() for values in matrix])
    for row in np.flatnonzero(~is_whole)[:1]:
        at = int(np.isfinite(matrix[row]).argmin())
        # In a lower triangle the cell is a mirror image, and the fault is on the later line.
        if is_lower and row < at:
            row, at = at, row
        place, values = places[row], matrix[row]
        column = quoted(columns[at]) if columns else at + 1
        state = "missing" if np.isnan(values[at]) else "infinite"
        raise ValueError(
            f"{place}, column {column}: the value is {state}; fill it in or remove the object"
        )
