"""Tables and triangles, with or without a header and an id on each row."""

from collections.abc import Iterator
from pathlib import Path
from statistics import mode

import numpy as np
import pandas as pd

from medlvq._util.messages import quoted
from medlvq.io._dialect import Dialect
from medlvq.io._ids import tidy, unique_ids
from medlvq.io._limits import check_matrix_size
from medlvq.io._lines import Line
from medlvq.io._shape import (
    Row,
    RowStore,
    Shape,
    as_table,
    check_lengths,
    closest_shape,
    complete_square,
    has_constant_diagonal,
    refuse_missing_values,
    stack,
)
from medlvq.io._tall import read_plain, read_row, read_tall

_ROWS_BEYOND_A_SQUARE = 10


def read_table(
    path: Path, lines: Iterator[Line], dialect: Dialect, has_header: bool, has_row_ids: bool
) -> pd.DataFrame:
    header_line = next(lines) if has_header else (0, "")
    header = [tidy(cell) for cell in dialect.cells(header_line)]
    check_matrix_size(1, len(header) - 1)
    rows: list[Row] = []
    store = RowStore()
    for line in lines:
        name, values = read_row(line, dialect, has_row_ids)
        rows.append(Row(line[0], name, store.keep(values)))
        check_matrix_size(len(rows), len(rows[-1].values))
        # With more equal rows than a square or a triangle could have, the rest is read in bulk.
        if len(rows) == len(values) + _ROWS_BEYOND_A_SQUARE and {
            len(row.values) for row in rows
        } == {len(values)} != {0}:
            columns = (
                _column_ids(header, header_line[0], _checked_shape(rows), has_row_ids)
                if has_header
                else None
            )
            plain = read_plain(path, rows, dialect, has_row_ids, columns)
            return read_tall(rows, lines, dialect, has_row_ids, columns) if plain is None else plain
    if not any(len(row.values) for row in rows):
        raise ValueError("there are no rows of values; export the matrix again")

    _restore_omitted_row(rows, header, has_row_ids)
    shape = _checked_shape(rows)
    columns = _column_ids(header, header_line[0], shape, has_row_ids) if has_header else None
    index = (
        unique_ids([row.line for row in rows], [row.id for row in rows]) if has_row_ids else None
    )
    places = [row.place() for row in rows]
    matrix, has_diagonal = stack(rows, shape), True

    if len(matrix) == shape.width:
        if index is None or columns is None or index.equals(columns):
            has_diagonal = complete_square(matrix)
        elif len(matrix) > 1 and (np.isnan(matrix[0, 1:]).all() or np.isnan(matrix[1:, 0]).all()):
            _refuse_triangle_ids(index, columns)
        # As many queries as references make a square too, but not one with a constant diagonal.
        if (index is None or columns is None) and has_constant_diagonal(matrix):
            index = columns = columns if index is None else index
    refuse_missing_values(
        matrix, places, None if columns is None else list(columns), is_lower=shape.name == "lower"
    )
    return as_table(matrix, index, columns, has_diagonal=has_diagonal)


def _restore_omitted_row(rows: list[Row], header: list[str], has_row_ids: bool) -> None:
    """Put back the empty first or last row that a triangle without a diagonal may leave out."""
    lengths = [len(row.values) for row in rows]
    is_padded_upper = set(lengths) == {len(rows) + 1} and all(
        np.isnan(row.values[: i + 1]).all() for i, row in enumerate(rows)
    )
    if is_padded_upper and not has_row_ids:  # Its last row was all gaps, like a blank line.
        rows.append(Row(rows[-1].line, "", np.empty(0)))
        return
    rising = list(range(1, len(rows) + 1))
    if len(rows) < 2 or lengths not in (rising, rising[::-1]):
        return
    is_lower = lengths == rising
    names = [name for name in header if name]
    ids = [row.id for row in rows]
    edge = {row.values[-1 if is_lower else 0] for row in rows}

    if header and has_row_ids:
        if is_lower and names[1:] == ids[:-1]:  # As R prints it: no last column either.
            header.append(ids[-1])
        elif len(edge) == 1 or ids != (names[1:] if is_lower else names[:-1]):
            return
    elif len(names) == len(rows) or (len(edge) == 1 and not names):
        return
    elif has_row_ids:
        raise ValueError(
            f"this triangle has no constant diagonal, so its {'first' if is_lower else 'last'} "
            "object seems to lack a row; add a line with that id alone, or add a header"
        )
    name = names[0 if is_lower else -1] if has_row_ids else ""
    at = 0 if is_lower else len(rows)
    rows.insert(at, Row(rows[0 if is_lower else -1].line, name, np.empty(0)))


def _checked_shape(rows: list[Row]) -> Shape:
    lengths = [len(row.values) for row in rows]
    commonest = mode(sorted(lengths, reverse=True))
    shape = closest_shape(lengths, commonest)
    # A square's last row ends early when the diagonal is blank. Other gaps are caught as NaN.
    ends_early = shape.name == "full" and lengths[-1] < shape.width == len(rows)
    if ends_early:
        check_lengths(rows[:-1], shape._replace(lengths=shape.lengths[:-1]))
    else:
        check_lengths(rows, shape)
    return shape


def _refuse_triangle_ids(index: pd.Index, columns: pd.Index) -> None:
    at = (index != columns).argmax()
    raise ValueError(
        f"row {at + 1} of this triangle is {quoted(index[at])} but column {at + 1} is "
        f"{quoted(columns[at])}; give both the same ids in the same order"
    )


def _column_ids(header: list[str], line: int, shape: Shape, has_row_ids: bool) -> pd.Index:
    names = list(header)
    if not names or names[0] in ("", "#") or (has_row_ids and len(names) > shape.width):
        del names[:1]  # The corner, which R leaves out.
    else:
        names[0] = names[0].removeprefix("# ")  # NumPy writes its header as a comment.
    if len(names) != shape.width:
        raise ValueError(
            f"the header on line {line} names {len(names):,} columns but the rows fill "
            f"{shape.width:,}; check that the file is whole, and remove that line if it is a title"
        )
    return unique_ids([line] * len(names), names)
