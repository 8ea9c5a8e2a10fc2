"""PHYLIP distance files: a count, then each object's name and its row, which may be wrapped."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from medlvq.io._dialect import SPACES, Dialect, is_number, is_word
from medlvq.io._ids import unique_ids
from medlvq.io._limits import check_matrix_size
from medlvq.io._lines import Line
from medlvq.io._shape import (
    Row,
    RowStore,
    as_table,
    check_lengths,
    closest_shape,
    complete_square,
    refuse_missing_values,
    stack,
)

# Where a name ends only shows once every row is known, so this many words stay text until then.
_LEAD_WORDS = 24


class _Record(NamedTuple):
    line: int
    lead: str  # The name and the first values.
    tail: np.ndarray  # The other values.


def _first_word(lead: str) -> int:
    return len(lead) - len(lead.lstrip()) + len(lead.split()[0])


def _ten_characters(lead: str) -> int:
    return 10


def _up_to_tab(lead: str) -> int:
    return (lead + "\t").index("\t")


def _up_to_number(lead: str) -> int:
    later_words = list(re.finditer(r"\S+", lead))[1:]
    return next((word.start() for word in later_words if is_number(word[0])), len(lead))


_NAME_ENDS = (_first_word, _up_to_tab, _ten_characters, _up_to_number)


def read_phylip(lines: Iterator[Line], dialect: Dialect) -> pd.DataFrame:
    count_line = next(lines)
    count = int(dialect.cells(count_line)[-1])
    check_matrix_size(count, count)
    if dialect.separator in ",;":  # The file has been through a spreadsheet.
        cells_of = dialect.cells
        lines = ((line[0], "\t".join(cells_of(line))) for line in lines)
    dialect = Dialect(SPACES, dialect.decimal)

    store = RowStore()
    records = [_read_record(line, dialect, store) for line in _unwrapped(lines, count)]
    if len(records) != count or not count:
        raise ValueError(
            f"line {count_line[0]} declares {count:,} objects but {len(records):,} rows follow; "
            "check that the file holds one whole PHYLIP matrix"
        )
    name_end = min(_NAME_ENDS, key=lambda name_end: _misfit(records, name_end))
    records.reverse()  # Popped, so that each tail is let go once it is part of a row.
    rows = [_named_row(records.pop(), name_end, dialect, store) for _ in range(count)]

    shape = closest_shape([len(row.values) for row in rows], count)
    check_lengths(rows, shape)
    ids = unique_ids([row.line for row in rows], [row.id for row in rows])
    places = [row.place() for row in rows]
    matrix = stack(rows, shape)
    has_diagonal = complete_square(matrix)
    refuse_missing_values(matrix, places, list(ids), is_lower=shape.name == "lower")
    return as_table(matrix, ids, ids, has_diagonal=has_diagonal)


def _unwrapped(lines: Iterator[Line], count: int) -> Iterator[Line]:
    """Join each row's lines. A line of numbers goes on with the row if it cannot start one."""
    first = next(lines, None)
    if first is None:
        return
    start, text = first
    names_are_indented, names_are_numbers = text[0].isspace(), is_number(text.split()[0])
    parts = [text.rstrip()]
    for number, text in lines:
        word = text.split(maxsplit=1)[0]
        is_indented = text[0].isspace() and not names_are_indented
        # An unindented decimal is a name after all when a whole row follows it.
        if is_number(word) and (
            is_indented or ("." in word and not names_are_numbers and len(text.split()) < count)
        ):
            parts.append(text.strip())
        else:
            yield start, " ".join([parts[0].ljust(10), *parts[1:]])
            start, parts = number, [text.rstrip()]
    yield start, " ".join([parts[0].ljust(10), *parts[1:]])


def _read_record(line: Line, dialect: Dialect, store: RowStore) -> _Record:
    number, text = line
    words = text.split(maxsplit=_LEAD_WORDS)
    if len(words) <= _LEAD_WORDS:
        return _Record(number, text, np.empty(0))
    tail = dialect.numbers(dialect.row((number, words[-1])), _in_row_at(number))
    return _Record(number, text.removesuffix(words[-1]), store.keep(tail))


def _misfit(records: list[_Record], name_end: Callable[[str], int]) -> tuple[int, bool]:
    """Count the rows that this way of ending names spoils; then ask if it spoils the diagonal."""
    names = {record.lead[: name_end(record.lead)].strip() for record in records}
    leads = [record.lead[name_end(record.lead) :].split() for record in records]
    lengths = [len(lead) + len(record.tail) for lead, record in zip(leads, records, strict=True)]
    shape = closest_shape(lengths, len(records))
    spoiled = sum(
        length != expected or any(map(is_word, lead))
        for lead, length, expected in zip(leads, lengths, shape.lengths, strict=True)
    )
    diagonal = set()
    if not spoiled and shape.lengths.min() > 0:
        for i, lead in enumerate(leads[:8]):
            diagonal.add(lead[0 if shape.name == "upper" else i])
    return spoiled + (len(names) < len(records)), len(diagonal) > 1


def _named_row(
    record: _Record, name_end: Callable[[str], int], dialect: Dialect, store: RowStore
) -> Row:
    end = name_end(record.lead)
    cells = pa.array(record.lead[end:].split(), pa.string())
    first_values = dialect.numbers(cells, _in_row_at(record.line))
    values = store.keep(np.concatenate([first_values, record.tail]))
    return Row(record.line, record.lead[:end].strip(), values)


def _in_row_at(line: int) -> Callable[[int], str]:
    return lambda _: f"the row that starts on line {line}"
