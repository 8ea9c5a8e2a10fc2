"""``read_labels``: one column of a table of samples, by id."""

import warnings
from collections import defaultdict
from collections.abc import Set
from os import PathLike
from pathlib import Path
from statistics import mode

import pandas as pd

from medlvq._util.messages import Message, naming_file, option, quoted, some_of
from medlvq.io._dialect import is_number
from medlvq.io._ids import fold, is_id_heading, is_likely_id_heading, tidy, unique_ids
from medlvq.io._sheet import SheetRow, read_sheet, refuse_wider_row

_HEAD_ROWS = 100
_INSDC_MISSING = ("not applicable", "missing", "not collected", "not provided", "restricted access")
_LOOKS_MISSING = {
    **{"NA": "R", "#N/A": "a spreadsheet", "N/A": "a spreadsheet", "NULL": "a database"},
    **dict.fromkeys(("None", "nan", "NaN", "<NA>"), "Python"),
    **dict.fromkeys(_INSDC_MISSING, "a sequence archive"),
}


def read_labels(path: str | PathLike[str], column: str | None = None) -> pd.Series:
    """Read one column of a table that has a row for each object.

    Parameters
    ----------
    path : str or path
        CSV, TSV (gzip if the name ends in ``.gz``) or the first table in an xlsx workbook.
    column : str, optional
        The column's heading. Needed when there is more than one column beside the ids.

    Returns
    -------
    pandas.Series
        Text, by id. A cell is missing if it is empty, or if QIIME's ``#q2:missing`` says so.
        A lone column of labels has a ``RangeIndex``.

    Raises
    ------
    ValueError
        If the column is unknown or ambiguous, an id is repeated, or the file is malformed.

    Examples
    --------
    >>> from pathlib import Path
    >>> from medlvq.io import read_labels
    >>> _ = Path("samples.csv").write_text("id,site\\n001,gut\\n002,skin\\n")
    >>> read_labels("samples.csv").to_dict()
    {'001': 'gut', '002': 'skin'}
    """
    if column is not None and not isinstance(column, str):
        raise TypeError(f"column must be a heading, as text, not {column!r}.")
    return Samples(Path(path), column).labels(column)


class Samples:
    """A table with a row for each object. It is read once, so that a pipe will do."""

    def __init__(self, path: Path, column: str | None) -> None:
        """`column`, if given, must be among the headings."""
        self._path = path
        with naming_file(path):
            self._sheet = read_sheet(path)
            self._header, self._rows = header, rows = _split_header(self._sheet, column)
            for row in rows:
                refuse_wider_row(row, header)
            self._id_at = _id_column(header, rows, column)
            if column is not None:
                _label_column(header, self._id_at, column)
        # Behind R's or pandas' row numbers, any other column of distinct values may hold the ids.
        self._rivals: list[int] = []
        if (
            self._id_at == 0
            and len(header) > 2
            and not header[0]
            and _are_row_numbers(self._cells(0))
        ):
            others = (at for at in range(1, len(header)) if fold(header[at]) != fold(column or ""))
            self._rivals = [at for at in others if len(set(self._cells(at))) == len(rows)]

    @property
    def last_heading(self) -> str:
        """That of the labels, where there is no other column to choose."""
        return self._header[-1]

    @property
    def last_cells(self) -> set[str]:
        return set(self._cells(len(self._header) - 1))

    def possible_ids(self) -> set[str]:
        places = [] if self._id_at is None else [self._id_at, *self._rivals]
        return {cell for at in places for cell in self._cells(at)} - {""}

    def settle_ids(self, wanted: Set[str]) -> None:
        """Let the objects that need labels, or else the row numbers, choose among the columns."""
        numbers = self._cells(0)
        rivals, self._rivals = self._rivals, []
        for at in rivals:
            if (wanted or set(numbers)) <= set(cells := self._cells(at)):
                if wanted <= set(numbers) and cells != numbers:
                    warnings.warn(
                        f"{self._path}: the ids are taken from {quoted(self._header[at])}, not "
                        "from the row numbers. If those are the ids, head their column 'id'.",
                        stacklevel=4,
                    )
                self._id_at = at
                return

    def labels(self, column: str | None) -> pd.Series:
        self.settle_ids(set())
        header, rows, id_at = self._header, self._rows, self._id_at
        with naming_file(self._path):
            label_at = _label_column(header, id_at, column)
            ids = (
                None
                if id_at is None
                else unique_ids([row.line for row in rows], self._cells(id_at))
            )
            cells = [row.cell(label_at) for row in rows]
            if not any(map(str.strip, cells)):
                raise ValueError(f"the column {quoted(header[label_at])} is empty; choose another")
        directives = (row for row in self._sheet if row.cells[0].strip() == "#q2:missing")
        if any(row.cell(label_at).strip() == "INSDC:missing" for row in directives):
            cells = ["" if tidy(cell) in _INSDC_MISSING else cell for cell in cells]
        warn_of_doubtful_labels(self._path, cells)
        labels = [tidy(cell) or None for cell in cells]
        return pd.Series(labels, index=ids, name=header[label_at], dtype=object)

    def _cells(self, at: int) -> list[str]:
        return [tidy(row.cell(at)) for row in self._rows]


def _are_row_numbers(cells: list[str]) -> bool:
    """They may be out of order, or have gaps, if the table was sorted or filtered."""
    return all(cell.isdecimal() and len(cell) < 8 for cell in cells)


def _split_header(rows: list[SheetRow], column: str | None) -> tuple[list[str], list[SheetRow]]:
    """Return the headings and the rows of data, without titles, comments or QIIME's types."""
    data = [row for row in rows if not row.is_comment]
    if not data:
        raise ValueError("there are no rows of labels; export the table again")
    width = mode(sorted((len(row.cells) for row in data), reverse=True))
    at = _find_header(rows, width, column)
    if at is None:
        header = [f"column {number}" for number in range(1, width + 1)]
        return header, data[next(i for i, row in enumerate(data) if len(row.cells) >= width) :]
    header = [tidy(cell) for cell in rows[at].cells]
    data = [row for row in rows[at + 1 :] if not row.is_comment]
    if not data:
        raise ValueError("there is a header but no rows; export the table again")
    if len(header) == width - 1 and not is_id_heading(header[0]):
        header.insert(0, "")  # R gives the column of row names no heading.
    return header, data


def _find_header(rows: list[SheetRow], width: int, column: str | None) -> int | None:
    head = rows[:_HEAD_ROWS]
    for at, row in enumerate(head):
        if is_id_heading(row.cells[0]) and len(row.cells) >= width - 1:
            return at
    # Titles are narrower than the table, or have wide gaps as a row of group names does.
    first = next(
        at for at, row in enumerate(rows) if not row.is_comment and len(row.cells) >= width
    )
    for at, row in enumerate(head[: first + 10] if column else []):
        if len(row.cells) >= width - 1 and fold(column or "") in map(fold, row.cells):
            return at
    # pandas heads a nameless Series with an empty corner and the number 0.
    if (
        not rows[first].cells[0].strip()
        or is_likely_id_heading(rows[first].cells[0])
        or not _looks_like_data(rows[first:], width)
    ):
        return first
    if first and len(rows[first - 1].cells) == (width if rows[first - 1].is_comment else width - 1):
        return first - 1
    return None if width <= 2 else first


def _looks_like_data(rows: list[SheetRow], width: int) -> bool:
    """Whether the first row holds a number, or a label that comes again below it."""
    return any(
        is_number(cell := rows[0].cell(at).strip())
        or (cell and any(row.cell(at).strip() == cell for row in rows[1:]))
        for at in range(min(1, width - 1), width)
    )


def _id_column(header: list[str], rows: list[SheetRow], column: str | None) -> int | None:
    """The first, unless another column's heading has the better claim."""
    if len(header) == 1:
        return None
    if is_likely_id_heading(header[0]) and fold(header[0]) != fold(column or ""):
        return 0
    if len(header) == 2 and column and fold(header[0]) == fold(column):
        return 1
    has_row_numbers = not header[0] and all(row.cells[0].strip().isdigit() for row in rows)
    claims = is_likely_id_heading if has_row_numbers and len(header) > 2 else is_id_heading
    others = (at for at, name in enumerate(header) if fold(name) != fold(column or ""))
    return next((at for at in others if claims(header[at])), 0)


def _label_column(header: list[str], id_at: int | None, column: str | None) -> int:
    named = {at: name for at, name in enumerate(header) if name}
    choices = {at: name for at, name in named.items() if at != id_at}
    listing = some_of(choices.values(), at_most=100)
    if not choices:
        raise ValueError("there is no column beside the ids; add one, with a heading")
    if column is None:
        if len(choices) > 1:
            doubt, remedy = (
                "several columns could hold the labels",
                option("column=", "--label-column"),
            )
            raise ValueError(Message(doubt, "; pass ", remedy, f" with one of {listing}"))
        return next(iter(choices))
    matches = [at for at, name in named.items() if name == tidy(column)] or [
        at for at, name in named.items() if fold(name) == fold(column)
    ]
    if not matches:
        raise ValueError(f"there is no column {quoted(column)}; choose from {listing}")
    if len(matches) > 1:
        raise ValueError(
            f"{len(matches)} columns are called {quoted(column)}; rename all but one of {listing}"
        )
    return matches[0]


def warn_of_doubtful_labels(path: Path, cells: list[str]) -> None:
    spellings = defaultdict(list)
    for cell in dict.fromkeys(cells):
        if cell.strip():
            spellings[fold(cell)].append(cell)
    alike = [group for group in spellings.values() if len(group) > 1]
    for group in alike[:10]:
        outcome = "as one label" if len(set(map(tidy, group))) == 1 else "as different labels"
        warnings.warn(
            f"{path}: {some_of(group)} differ only by case or spaces, and are read {outcome}.",
            stacklevel=3,
        )
    for label in sorted(_LOOKS_MISSING.keys() & map(str.strip, cells)):
        warnings.warn(
            f"{path}: {label!r} is read as a label, though {_LOOKS_MISSING[label]} writes it for a "
            "missing one; empty those cells if they are missing.",
            stacklevel=3,
        )
