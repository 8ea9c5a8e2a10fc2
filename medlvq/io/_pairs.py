"""Lists of pairs: two ids and a value on each line, as from BLAST, Mash and snp-dists."""

from collections.abc import Iterator
from itertools import chain, islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from medlvq._util.messages import quoted
from medlvq.io._dialect import Dialect
from medlvq.io._ids import tidy
from medlvq.io._layout import is_mash_pair, value_column
from medlvq.io._limits import check_matrix_size
from medlvq.io._lines import Line
from medlvq.io._shape import as_table

_BATCH_LINES = 50_000
_BLAST_COLUMNS = 12


def read_pairs(lines: Iterator[Line], dialect: Dialect) -> pd.DataFrame:
    first_line = next(lines)
    first = dialect.cells(first_line)
    ids, rows, columns, values = _read_list(chain([first_line], lines), dialect, first)
    if is_mash_pair(first):  # Mash puts the reference before the query.
        rows, columns = columns, rows

    if len(first) == _BLAST_COLUMNS:  # It lists every alignment of a pair, the best first.
        best = np.sort(np.unique(rows.astype(np.int64) * len(ids) + columns, return_index=True)[1])
        rows, columns, values = rows[best], columns[best], values[best]

    row_codes, column_codes = pd.unique(rows), pd.unique(columns)
    n_shared = np.count_nonzero(np.isin(row_codes, column_codes))
    fills_oblong = n_shared < len(ids) and len(values) == len(row_codes) * len(column_codes)
    _refuse_repeats(ids, rows, columns)
    if len(values) > 1 and (fills_oblong or not n_shared):
        rows, columns = pd.factorize(rows)[0], pd.factorize(columns)[0]
        return _oblong(ids[row_codes], ids[column_codes], rows, columns, values)
    return _square(ids, rows, columns, values)


def _read_list(
    lines: Iterator[Line], dialect: Dialect, first: list[str]
) -> tuple[pd.Index, np.ndarray, np.ndarray, np.ndarray]:
    """Return the ids, each pair's two positions among them, and its value."""
    code_of: dict[str, int] = {}
    batches, n_pairs = [], 0
    while batch := list(islice(lines, _BATCH_LINES)):
        batches.append(_read_batch(batch, dialect, first, code_of))
        n_pairs += len(batch)
        check_matrix_size(len(code_of), n_pairs // len(code_of))
    rows, columns, values = map(np.concatenate, zip(*batches, strict=True))
    return pd.Index(list(code_of), dtype=str), rows, columns, values


def _read_batch(
    batch: list[Line], dialect: Dialect, first: list[str], code_of: dict[str, int]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    def refuse(faulty: np.ndarray, fault: str) -> None:
        if faulty.any():
            number, text = batch[int(faulty.argmax())]
            raise ValueError(f"line {number}, {quoted(text.strip())}, {fault}")

    cells, at = dialect.split(batch), value_column(first)
    width = max(len(first), 3)
    refuse(
        pc.list_value_length(cells).to_numpy() != width,
        f"does not have the {width} cells of a pair; give two ids and a value on each line",
    )
    values = dialect.numbers(pc.list_element(cells, at), lambda i: f"line {batch[i][0]}")
    refuse(~np.isfinite(values), "has a missing or infinite value; fill it in")

    # Taken pair by pair, so that ids are numbered in the order in which the file mentions them.
    names: pa.DictionaryArray = pc.list_slice(cells, at - 2, at).flatten().dictionary_encode()
    distinct = [tidy(name) for name in names.dictionary.to_pylist()]
    known = np.array([code_of.setdefault(name, len(code_of)) for name in distinct], np.int32)
    codes = known[names.indices.to_numpy()].reshape(-1, 2)
    refuse((codes == code_of.get("", -1)).any(axis=1), "has an empty id; fill it in")
    return codes[:, 0], codes[:, 1], values


def _sorted_cells(rows: np.ndarray, columns: np.ndarray, width: int) -> np.ndarray:
    cells = rows.astype(np.int64) * width + columns
    cells.sort()
    return cells


def _refuse_repeats(ids: pd.Index, rows: np.ndarray, columns: np.ndarray) -> None:
    cells = _sorted_cells(rows, columns, len(ids))
    repeated = cells[1:][cells[1:] == cells[:-1]]
    if len(repeated):
        row, column = divmod(repeated[0], len(ids))
        raise ValueError(
            f"the pair {quoted(ids[row])}, {quoted(ids[column])} is listed twice; "
            "give each object its own id and each pair one line"
        )


def _oblong(
    index: pd.Index, header: pd.Index, rows: np.ndarray, columns: np.ndarray, values: np.ndarray
) -> pd.DataFrame:
    """Queries against references."""
    needed = len(index) * len(header)
    if len(values) < needed:
        row = int(np.bincount(rows).argmin())
        absent = header.delete(columns[rows == row])[0]
        raise _left_out(needed - len(values), needed, index[row], absent)
    matrix = np.empty((len(index), len(header)))
    matrix[rows, columns] = values
    return pd.DataFrame(matrix, index=index, columns=header, copy=False)


def _square(
    ids: pd.Index, rows: np.ndarray, columns: np.ndarray, values: np.ndarray
) -> pd.DataFrame:
    """One set of objects, each pair in one direction or in both."""
    size = len(ids)
    if size > 2 and not (rows == 1).any():
        # A lower triangle opens with its second object; put the first back in front.
        order = np.r_[1, 0, 2:size].astype(np.int32)
        ids, rows, columns = ids[order], order[rows], order[columns]
    _refuse_gaps(ids, np.minimum(rows, columns), np.maximum(rows, columns))
    check_matrix_size(size, size)
    matrix = np.zeros((size, size))
    # The mirror image goes first, so that a direction given in the file overwrites it.
    matrix[columns, rows] = values
    matrix[rows, columns] = values
    return as_table(matrix, ids, ids, has_diagonal=bool((rows == columns).any()))


def _refuse_gaps(ids: pd.Index, low: np.ndarray, high: np.ndarray) -> None:
    """Count the absent pairs without a matrix, which a sparse list could make enormous."""
    cells = _sorted_cells(low, high, len(ids))
    given = np.count_nonzero(cells[1:] != cells[:-1]) + 1 - np.count_nonzero(low == high)
    needed = len(ids) * (len(ids) - 1) // 2
    if given < needed:
        low, high = np.divmod(np.unique(cells), len(ids))
        low, high = low[low != high], high[low != high]
        loneliest = np.bincount(np.concatenate([low, high]), minlength=len(ids)).argmin()
        partners = np.concatenate([high[low == loneliest], low[high == loneliest], [loneliest]])
        raise _left_out(int(needed - given), needed, ids[loneliest], ids.delete(partners)[0])


def _left_out(count: int, needed: int, first: str, second: str) -> ValueError:
    return ValueError(
        f"{count:,} of the {needed:,} pairs are missing, such as {quoted(first)} with "
        f"{quoted(second)}; compute all pairs, without a cutoff, and spell each id one way"
    )
