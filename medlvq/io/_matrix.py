"""``read_matrix``: hand a file to the reader of its layout."""

import re
from collections.abc import Iterator
from contextlib import closing
from itertools import chain, islice
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from medlvq._columns.inspection import sample_of, warn_if_halved
from medlvq._util.messages import naming_file, quoted
from medlvq.io._dialect import find_dialect
from medlvq.io._known import KnownIds
from medlvq.io._layout import FORMATS, TABLES, find_layout, layout_by_ids, refuse_ids_read_as_values
from medlvq.io._limits import check_line_width
from medlvq.io._lines import Line, read_lines
from medlvq.io._npy import is_npy, read_npy
from medlvq.io._pairs import read_pairs
from medlvq.io._phylip import read_phylip
from medlvq.io._table import read_table

_HEAD_LINES = 40
# Spreadsheets write an empty row as bare separators.
_CONTENT = re.compile(r'[^\s,;"]')


def read_matrix(path: str | PathLike[str], *, format: str | None = None) -> pd.DataFrame:
    """Read a matrix of dissimilarities or similarities.

    Parameters
    ----------
    path : str or path
        UTF-8 text (gzip if the name ends in ``.gz``), a QIIME 2 ``.qza``, or a ``.npy`` file,
        which is memory-mapped.
    format : str, optional
        The layout, for a file that could be two things. ``"table"`` has a header and an id on each
        row, ``"no-row-ids"`` and ``"no-header"`` lack one of those, and ``"numbers"`` lacks both;
        each may be a triangle. The others are ``"pairs"``, ``"phylip"`` and ``"npy"``.

    Returns
    -------
    pandas.DataFrame
        The values, with triangles mirrored. Ids are text; an axis without ids has a ``RangeIndex``.

    Raises
    ------
    ValueError
        If the file is ambiguous, incomplete or malformed.

    Examples
    --------
    >>> from pathlib import Path
    >>> from medlvq.io import read_matrix
    >>> _ = Path("distances.csv").write_text(",a,b\\na,0,3\\nb,3,0\\n")
    >>> read_matrix("distances.csv")
         a    b
    a  0.0  3.0
    b  3.0  0.0
    """
    return read_knowing(Path(path), format, None)


def read_knowing(path: Path, format: str | None, known: KnownIds | None) -> pd.DataFrame:
    """`read_matrix`, for a caller who knows which ids to expect."""
    if format is not None and format not in FORMATS:
        raise ValueError(f"Unknown format {quoted(format)}; choose from {', '.join(FORMATS)}.")
    with naming_file(path):
        if format == "npy" or (format is None and is_npy(path)):
            return read_npy(path)
        return _read_text(path, format, known)


def _read_text(path: Path, format: str | None, known: KnownIds | None) -> pd.DataFrame:
    with closing(read_lines(path)) as all_lines:
        filled = _without_decoration(line for line in all_lines if _CONTENT.search(line[1]))
        head = [check_line_width(line) for line in islice(filled, _HEAD_LINES)]
        if not head:
            raise ValueError("the file is empty; export the matrix again")
        dialect = find_dialect(head, known.ids if known else set())
        cells = [dialect.cells(line) for line in head]
        certain = layout_by_ids(cells, known) if known and format is None else None
        layout = certain or find_layout(cells, format)
        lines = chain(head[layout.start :], filled)
        if layout.format == "phylip":
            return read_phylip(lines, dialect)
        if layout.format == "pairs":
            return read_pairs(lines, dialect)
        matrix = read_table(path, lines, dialect, *TABLES[layout.format])
    if format is None and not certain:
        refuse_ids_read_as_values(matrix, layout.format, cells[layout.start :])
    if len(matrix) == len(matrix.columns) and matrix.index.equals(matrix.columns):
        sample = sample_of(len(matrix))
        warn_if_halved(matrix.to_numpy()[np.ix_(sample, sample)])
    return matrix


def _without_decoration(lines: Iterator[Line]) -> Iterator[Line]:
    """Drop the comments between BLAST's queries, and the "1:" before each of Clustal's rows."""
    first = list(islice(lines, 6))
    opening = "".join(text[:200] for _, text in first)
    lines = chain(first, lines)
    if opening.lower().startswith("#mega"):
        raise ValueError("this is MEGA's own format; export the distances from MEGA as CSV")
    if re.match(r"# T?BLAST|# DIAMOND", opening):
        return (line for line in lines if not line[1].startswith("#"))
    if "Percent Identity" in opening and "Clustal" in opening:
        return (
            (n, re.sub(r"^\s*\d+: ", "", text)) for n, text in lines if not text.startswith("#")
        )
    return lines
