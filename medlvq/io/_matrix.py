"""``read_matrix``: hand a file to the reader of its layout."""

import re
from contextlib import closing
from itertools import chain, islice
from os import PathLike
from pathlib import Path

import pandas as pd

from medlvq._util.messages import naming_file, quoted
from medlvq.io._dialect import find_dialect
from medlvq.io._layout import FORMATS, TABLES, find_layout, refuse_ids_read_as_values
from medlvq.io._lines import read_lines
from medlvq.io._npy import read_npy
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
        UTF-8 text (gzip if the name ends in ``.gz``) or a ``.npy`` file, which is memory-mapped.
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
    if format is not None and format not in FORMATS:
        raise ValueError(f"Unknown format {quoted(format)}; choose from {', '.join(FORMATS)}.")
    path = Path(path)
    with naming_file(path):
        if format == "npy" or (format is None and path.name.lower().endswith((".npy", ".npy.gz"))):
            return read_npy(path)
        return _read_text(path, format)


def _read_text(path: Path, format: str | None) -> pd.DataFrame:
    with closing(read_lines(path)) as all_lines:
        filled = (line for line in all_lines if _CONTENT.search(line[1]))
        head = list(islice(filled, _HEAD_LINES))
        if not head:
            raise ValueError("the file is empty; export the matrix again")
        dialect = find_dialect(head)
        layout = find_layout([dialect.cells(line) for line in head], format)
        lines = chain(head[layout.start :], filled)
        if layout.format == "phylip":
            return read_phylip(lines, dialect)
        if layout.format == "pairs":
            return read_pairs(lines, dialect)
        matrix = read_table(lines, dialect, *TABLES[layout.format])
    if format is None:
        refuse_ids_read_as_values(matrix, layout.format)
    return matrix
