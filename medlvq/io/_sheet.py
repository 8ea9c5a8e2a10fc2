"""The cells of a label file as text, from CSV, TSV or a workbook."""

import csv
import warnings
import zipfile
from collections.abc import Sequence
from contextlib import closing
from io import BytesIO
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import openpyxl

from medlvq._util.messages import quoted
from medlvq.io._limits import check_label_size
from medlvq.io._lines import read_lines


class SheetRow(NamedTuple):
    line: int
    cells: list[str]

    @property
    def is_comment(self) -> bool:
        return self.cells[0].lstrip().startswith("#")

    def cell(self, at: int) -> str:
        return self.cells[at] if at < len(self.cells) else ""


def refuse_wider_row(row: SheetRow, header: list[str]) -> None:
    if len(row.cells) > len(header):
        raise ValueError(
            f"line {row.line} has {len(row.cells)} cells but the header has {len(header)}; "
            "give every column a heading, and quote text that holds the separator"
        )


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() in (".xlsx", ".xlsm")


def read_sheet(path: Path) -> list[SheetRow]:
    """Return the rows that hold anything, without the empty cells at their ends."""
    check_label_size(path.stat().st_size)
    if is_workbook(path):
        return trimmed(_workbook_rows(path))
    texts = read_texts(path)
    return trimmed(split_rows(texts, find_separator(texts)))


def trimmed(rows: list[SheetRow]) -> list[SheetRow]:
    for _, cells in rows:
        while cells and not cells[-1].strip():
            cells.pop()
    rows = [row for row in rows if row.cells]
    # A table may sit away from the sheet's left edge.
    margin = min((_leading_gaps(cells) for _, cells in rows if len(cells) > 1), default=0)
    if margin:
        rows = [SheetRow(line, cells[margin:]) for line, cells in rows if len(cells) > margin]
    return rows


def _leading_gaps(cells: list[str]) -> int:
    return next(at for at, cell in enumerate(cells) if cell.strip())


def _workbook_rows(path: Path) -> list[SheetRow]:
    content = BytesIO(path.read_bytes())
    try:
        with zipfile.ZipFile(content) as archive:
            unpacked_size = sum(member.file_size for member in archive.infolist())
    except (zipfile.BadZipFile, NotImplementedError) as error:
        raise _not_a_workbook(error) from None
    check_label_size(unpacked_size)
    try:
        # openpyxl warns about styles and validation rules that it drops. Only values matter here.
        with warnings.catch_warnings(action="ignore"):
            return _first_table(openpyxl.load_workbook(content, read_only=True, data_only=True))
    except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise.
        raise _not_a_workbook(error) from None


def _first_table(workbook: openpyxl.Workbook) -> list[SheetRow]:
    """Pass over cover sheets, which hold no more than a column of notes."""
    rows: list[SheetRow] = []
    for sheet in (sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"):
        sheet.reset_dimensions()  # Some programs declare a wrong size.
        found = [SheetRow(number, _as_shown(row)) for number, row in enumerate(sheet.values, 1)]
        if sum(sum(map(bool, cells)) > 1 for _, cells in found) > 1:
            return found
        rows = rows or found
    return rows


def _as_shown(values: Sequence) -> list[str]:
    """Up to the last value, as formatting may pad a row far out. Google Sheets stores 1 as 1.0."""
    cells: list[str] = []
    n_left = len(values) - values.count(None)
    for value in values:
        if not n_left:
            break
        n_left -= value is not None
        is_whole = isinstance(value, float) and value.is_integer() and abs(value) < 1e15
        cells.append("" if value is None else str(int(value) if is_whole else value))
    return cells


def _not_a_workbook(error: Exception) -> ValueError:
    return ValueError(f"this is not a whole xlsx workbook ({quoted(error)}); save it again")


def read_texts(path: Path) -> list[str]:
    texts, size = [], 0
    with closing(read_lines(path)) as lines:
        for number, text in lines:
            size += len(text)
            check_label_size(size, number)
            texts.append(text)
    return texts


def split_rows(texts: list[str], separator: str) -> list[SheetRow]:
    if separator == " ":
        texts = [text.replace("\t", " ") for text in texts]
    # Otherwise spaces stay, so that " gut" beside "gut" can be reported.
    skip_spaces = separator == " " or any(f'{separator} "' in text for text in texts)
    # The last, empty line is swallowed only by a quote that is never closed.
    reader = csv.reader([*texts, "\n"], delimiter=separator, skipinitialspace=skip_spaces)
    rows, line = [], 1
    try:
        for cells in reader:
            rows.append(SheetRow(line, cells))
            line = reader.line_num + 1
    except csv.Error:
        raise _open_quote(line) from None
    if rows[-1].cells:
        raise _open_quote(rows[-1].line)
    return rows


def _open_quote(line: int) -> ValueError:
    return ValueError(f"a cell on line {line} does not end; close or remove its opening quote")


def find_separator(texts: list[str]) -> str:
    sample = [text.strip(" \n") for text in texts[:1000] if text.strip()]
    uncommented = [text for text in sample if not text.startswith("#")]
    counts = {mark: sum(mark in text for text in uncommented) for mark in "\t;,"}
    # A header that begins with # settles a tie, as between commas and a lineage's semicolons.
    above = "".join(list(takewhile(lambda text: text.startswith("#"), sample))[-1:])
    commonest = max(counts, key=lambda mark: (counts[mark], mark in above or mark == "\t"))
    if 2 * counts[commonest] >= len(uncommented):
        return commonest
    # R's header is a cell short, so the first line need not have a space.
    rows = uncommented[1:]
    # Rows that keep recurring hold no ids: they are a lone column of labels such as "left palm".
    is_lone_column = 0 < 2 * len(set(rows)) <= len(rows)
    return " " if not is_lone_column and all(len(text.split()) > 1 for text in rows) else "\t"
