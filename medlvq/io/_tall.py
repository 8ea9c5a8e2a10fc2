"""Tables of many queries, in bulk. Row by row, they would cost far more than their numbers do."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from medlvq.io._dialect import SPACES, Dialect
from medlvq.io._ids import tidy, unique_ids
from medlvq.io._limits import MAX_LABEL_BYTES, check_matrix_size
from medlvq.io._lines import Line
from medlvq.io._shape import Row, Shape, check_lengths, refuse_missing_values

_BATCH_CELLS = 2**18


def read_plain(
    path: Path, top: list[Row], dialect: Dialect, has_ids: bool, columns: pd.Index | None
) -> pd.DataFrame | None:
    """The whole file again, by Arrow's parser. None if anything in it needs a closer look."""
    width, skip = len(top[0].values), int(has_ids)
    if (
        dialect.separator == SPACES
        or path.suffix.lower() in (".gz", ".qza")
        or not path.is_file()
        or path.stat().st_size > MAX_LABEL_BYTES
    ):
        return None
    types = {str(at): pa.string() if at < skip else pa.float64() for at in range(skip + width)}
    try:
        table = csv.read_csv(
            pa.input_stream(path, compression=None),
            csv.ReadOptions(skip_rows=top[0].line - 1, column_names=list(types)),
            csv.ParseOptions(delimiter=dialect.separator),
            csv.ConvertOptions(column_types=types, null_values=[], decimal_point=dialect.decimal),
        )
    except pa.ArrowInvalid:
        return None
    check_matrix_size(len(table), width)
    values, index = np.array([column.to_numpy() for column in table.columns[skip:]]).T, None
    if has_ids:
        ids = table.column(0)
        is_tidy = pc.match_substring_regex(ids, "^[!#-~]([ -~]*[!-~])?$")
        if not pc.all(is_tidy).as_py() or pc.count_distinct(ids).as_py() < len(ids):
            return None
        index = pd.Index(ids.to_pandas(), dtype=str).rename(None)
    return pd.DataFrame(values, index, columns, copy=False) if np.isfinite(values).all() else None


def read_tall(
    top: list[Row], lines: Iterator[Line], dialect: Dialect, has_ids: bool, columns: pd.Index | None
) -> pd.DataFrame:
    width, skip = len(top[0].values), int(has_ids)
    names, numbers, blocks = (
        [row.id for row in top],
        [row.line for row in top],
        [_checked(top, width, columns)],
    )
    while batch := list(islice(lines, _BATCH_CELLS // width + 1)):
        cells, block = dialect.split(batch), None
        if (pc.list_value_length(cells).to_numpy() == skip + width).all():
            with suppress(ValueError):
                block = dialect.numbers(pc.list_slice(cells, skip).flatten(), str).reshape(
                    -1, width
                )
        if block is None or not np.isfinite(block).all():  # Row by row, a fault gets its place.
            block = _checked(
                [Row(line[0], *read_row(line, dialect, has_ids)) for line in batch], width, columns
            )
        blocks.append(block)
        numbers += [number for number, _ in batch]
        names += pc.list_element(cells, 0).to_pylist() if has_ids else []
        check_matrix_size(len(numbers), width)
    index = unique_ids(numbers, names) if has_ids else None
    return pd.DataFrame(np.concatenate(blocks), index=index, columns=columns, copy=False)


def _checked(rows: list[Row], width: int, columns: pd.Index | None) -> np.ndarray:
    check_lengths(rows, Shape("full", np.full(len(rows), width)))
    block, places = np.array([row.values for row in rows]), [row.place() for row in rows]
    refuse_missing_values(block, places, None if columns is None else list(columns), is_lower=False)
    return block


def read_row(line: Line, dialect: Dialect, has_id: bool) -> tuple[str, np.ndarray]:
    """Return the id, and the values without the blanks at their end."""
    number, skip = line[0], int(has_id)
    cells = dialect.row(line)
    name = tidy(cells[0].as_py()) if has_id and len(cells) else ""
    values = dialect.numbers(cells[skip:], lambda at: f"line {number}, cell {at + skip + 1}")
    if len(values) and np.isnan(values[-1]):
        given = np.flatnonzero(~np.isnan(values))
        values = values[: given[-1] + 1 if len(given) else 0]
    return name, values
