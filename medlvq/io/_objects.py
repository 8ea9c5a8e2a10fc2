"""``read_objects``: molecules, sequences, series, abundances, text or vectors from a file."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from medlvq._util.checks import check_choice
from medlvq._util.messages import Message, Phrase, naming_file, quoted
from medlvq._util.typing import Floats
from medlvq.io._dialect import Dialect, find_decimal, is_number
from medlvq.io._ids import tidy
from medlvq.io._labels import warn_of_doubtful_labels
from medlvq.io._object_table import ObjectTable, Request, plain_label
from medlvq.io._records import read_records
from medlvq.proximity._kinds import KINDS

_DROP = Phrase("mend them, or leave them out as the command's --drop-missing does", "drop missing")


def read_objects(
    path: str | PathLike[str],
    kind: str,
    *,
    column: str | int | None = None,
    label_column: str | int | None = None,
) -> pd.Series | pd.DataFrame:
    """Read a file of objects, for a model with ``metric=metrics_for(kind)``.

    Parameters
    ----------
    path : str or path
        A table as `read_labels` takes it, FASTA, SDF or ``.smi``; gzip if the name ends in ``.gz``.
    kind : "molecules", "sequences", "series", "abundances", "text" or "vectors"
    column : str or int, optional
        The heading of the column of strings, or its number from 1, if it is not plain to see.
    label_column : str or int, optional
        A column of labels, which is left out.

    Returns
    -------
    pandas.Series of strings, or pandas.DataFrame of numbers
        By id, or by position if the file has no ids. A short series is padded with NaN.

    Raises
    ------
    ValueError
        If the file is ambiguous or malformed, or any object is unreadable.

    Examples
    --------
    >>> from pathlib import Path
    >>> from medlvq.io import read_objects
    >>> _ = Path("peptides.fa").write_text(">a magainin\\nGIGKF\\nlhsak\\n>b\\nKWKLF\\n")
    >>> read_objects("peptides.fa", "sequences").to_dict()
    {'a': 'GIGKFLHSAK', 'b': 'KWKLF'}
    """
    columns = (None if given is None else str(given) for given in (column, label_column))
    file = ObjectFile(Path(path), Request(check_choice("kind", kind, KINDS), *columns))  # type: ignore[arg-type]
    objects, faults = file.objects(slice(None))
    file.refuse(faults)
    return objects


@dataclass
class ObjectFile:
    """A file whose layout is known. Its objects are parsed only as they are asked for."""

    path: Path
    request: Request

    def __post_init__(self) -> None:
        with naming_file(self.path):
            records = read_records(self.path, self.request.kind, self.request.headings)
            self.table = table = ObjectTable(records, self.request)
            sample = [row.cell(at).strip() for row in table.rows[:200] for at in table.places[:200]]
            # Abundances share one unit, so 1.403 beside 703 is suspect. Measurements need not.
            step = self.request.kind != "abundances"
            numbers = [
                (-at * step, at * step, cell) for at, cell in enumerate(sample) if is_number(cell)
            ]
            usual = "," if records.separator == ";" else "."
            self._dialect = Dialect(
                "", usual if KINDS[self.request.kind].headings else find_decimal(numbers, usual)
            )
        has_ids = table.id_at is not None
        self.ids = (
            pd.Index(map(tidy, table.cells(table.id_at or 0)), dtype=str)
            if has_ids
            else pd.RangeIndex(len(table.rows))
        )

    @property
    def headings(self) -> dict[str, str]:
        """Which column was which, for a model to remember."""
        table = self.table
        places = {
            "label_column": table.label_at,
            "group_column": table.group_at,
            "id_column": table.id_at,
        }
        if KINDS[self.request.kind].headings:
            places["column"] = table.places[0]
        return {
            name: table.header[at]
            for name, at in places.items()
            if at is not None and table.has_header and table.header[at]
        }

    def labels(self, at: int) -> pd.Series:
        warn_of_doubtful_labels(self.path, cells := self.table.cells(at))
        return pd.Series(
            [plain_label(tidy(cell)) or None for cell in cells], self.ids, dtype=object
        )

    def objects(self, rows: slice, convert: Any = None) -> tuple[Any, dict[int, str]]:
        """Some objects, and the fault of each unreadable one by its row in the file.

        `convert` may change a table of numbers before its rows are checked.
        """
        table, kind, faults = self.table, KINDS[self.request.kind], {}
        if kind.headings:
            items: Any = [tidy(row.cell(table.places[0])) for row in table.rows[rows]]
        else:
            names = [table.header[at] for at in table.places] if table.has_header else None
            frame = pd.DataFrame(self._numbers(rows), self.ids[rows], names, copy=False)
            if self.request.kind == "abundances" and frame.columns.has_duplicates:
                frame = frame.T.groupby(level=0, sort=False).sum().T
            frame = convert(frame) if convert else frame
            items = frame.to_numpy()
        parsed = []
        for number, item in enumerate(items, rows.start or 0):
            try:
                parsed.append(kind.read(item))
            except ValueError as error:
                parsed.append(None)
                faults[number] = str(error)
        return pd.Series(parsed, self.ids[rows], dtype=object) if kind.headings else frame, faults

    def _numbers(self, rows: slice) -> Floats:
        table, places = self.table, self.table.places
        values = np.empty((len(table.rows[rows]), len(places)))
        height = max(1, 2**20 // len(places))
        for start in range(0, len(values), height):
            part = table.rows[rows][start : start + height]
            padded = (row.cells + [""] * (len(table.header) - len(row.cells)) for row in part)
            cells = pa.array([own[at] for own in padded for at in places], pa.string())

            def place(cell: int, part: list = part) -> str:
                row, at = part[cell // len(places)], places[cell % len(places)]
                where = f"line {row.line}" if row.line else f"sample {quoted(row.cells[0])}"
                return f"{where}, {quoted(table.header[at])}"

            with naming_file(self.path):
                values[start : start + height] = self._dialect.numbers(cells, place).reshape(
                    len(part), -1
                )
        return values

    def listing(self, faults: dict[int, str], at_most: int = 5) -> str:
        entries = []
        for number in sorted(faults)[:at_most]:
            line, name = self.table.rows[number].line, self.ids[number]
            where = [f"line {line}"] * bool(line) + [quoted(name)] * isinstance(name, str)
            entries.append(f"{', '.join(where)} {faults[number]}")
        return "; ".join(entries) + (
            f"; and {len(faults) - at_most:,} more" if len(faults) > at_most else ""
        )

    def refuse(self, faults: dict[int, str]) -> None:
        if faults:
            count = f"{len(faults):,} of the {len(self.ids):,} objects cannot be used"
            raise ValueError(
                Message(f"{self.path}: {count} ({self.listing(faults)}); ", _DROP, ".")
            )
