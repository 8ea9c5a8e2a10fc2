"""How a matrix file separates its cells and writes its numbers."""

import csv
import re
from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from medlvq._util.messages import quoted
from medlvq.io._lines import Line

SPACES = " "
# What people and programs put in the unused half of a triangle, and on its diagonal.
BLANKS = ("", "NA", "NaN", "nan", "-")

_NUMBER = re.compile(r"[+-]?((\d+(\.\d*|,\d+)?|\.\d+)([eE][+-]?\d+)?|[iI]nf)", re.ASCII)
_GROUPED = re.compile(r"-?[1-9]\d{0,2}([.,'\s]\d{3})+([.,]\d+)?")
_GROUPED_OR_DECIMAL = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def is_word(cell: str) -> bool:
    return cell not in BLANKS and not is_number(cell)


@dataclass(frozen=True)
class Dialect:
    separator: str
    decimal: str = "."

    def cells(self, line: Line) -> list[str]:
        """Split one line into trimmed cells, without the empty ones at its end."""
        cells = [cell.strip() for cell in self._unquoted(line)]
        while cells and not cells[-1]:
            cells.pop()
        return cells

    def split(self, lines: Sequence[Line]) -> pa.ListArray:
        """Split lines in bulk, into cells that may still have spaces around them."""
        texts = [text for _, text in lines]
        if any('"' in text for text in texts):
            return pa.array(map(self._unquoted, lines), pa.list_(pa.string()))
        if self.separator == SPACES:
            return pc.ascii_split_whitespace(pc.ascii_trim_whitespace(pa.array(texts, pa.string())))
        ends = self.separator + " \t\n"
        return pc.split_pattern(pc.ascii_rtrim(pa.array(texts, pa.string()), ends), self.separator)

    def row(self, line: Line) -> pa.Array:
        """Split one long line. Only the part with quotes, often just the id, takes the slow way."""
        number, text = line
        cut = text.find(self.separator, text.rfind('"')) if '"' in text else -1
        if cut < 0:
            return self.split([line]).flatten()
        front = pa.array(self._unquoted((number, text[:cut])), pa.string())
        return pa.concat_arrays([front, self.row((number, text[cut + 1 :]))])

    def numbers(self, cells: pa.Array, place: Callable[[int], str]) -> np.ndarray:
        """Convert cells to floats, blanks to NaN. ``place`` words a cell's position for errors."""
        try:
            return self._floats(cells)
        except pa.ArrowInvalid:
            cells = pc.replace_substring(pc.utf8_trim_whitespace(cells), "\N{MINUS SIGN}", "-")
        cells = pc.if_else(pc.is_in(cells, pa.array(BLANKS)), "nan", cells)
        try:
            return self._floats(cells)
        except pa.ArrowInvalid:
            at = next(i for i in range(len(cells)) if not self._is_float(cells[i : i + 1]))
        raise ValueError(
            f"{place(at)}: {quoted(cells[at].as_py())} is not a number; write it like "
            f"1234{self.decimal}5, without units or thousands separators"
        )

    def _unquoted(self, line: Line) -> list[str]:
        number, text = line
        if self.separator == SPACES:
            text = text.replace("\t", " ").strip()
        text = text.rstrip(self.separator + " \t\n")
        try:
            return next(csv.reader([text], delimiter=self.separator, skipinitialspace=True))
        except csv.Error:
            raise ValueError(
                f"line {number} has a cell of over {csv.field_size_limit():,} characters; "
                "check its quotes and separators"
            ) from None

    def _floats(self, cells: pa.Array) -> np.ndarray:
        if self.decimal == ",":
            # Beside decimal commas a point groups thousands, so it has to fail.
            cells = pc.replace_substring(pc.replace_substring(cells, ".", "?"), ",", ".")
        return cells.cast(pa.float64()).to_numpy()

    def _is_float(self, cell: pa.Array) -> bool:
        try:
            self._floats(cell)
        except pa.ArrowInvalid:
            return False
        return True


def find_dialect(head: Sequence[Line], ids: Set[str] = frozenset()) -> Dialect:
    """Choose the separator that frees the most numbers, then the decimal mark that they use.

    Known `ids` such as 1.234 say nothing of how numbers are written.
    """
    # The start of each line is evidence enough.
    sample = [(line, text[:2000]) for line, text in head]
    numbers = {
        separator: [
            (line, column, cell)
            for line, text in sample
            for column, cell in enumerate(Dialect(separator).cells((line, text))[1:100], 1)
            if is_number(cell) or _GROUPED.fullmatch(cell)
        ]
        for separator in ("\t", ";", ",", SPACES)
    }
    # Spaces split at tabs as well, and would win by splitting names such as "Sample 1".
    separator = "\t" if numbers["\t"] else max(numbers, key=lambda key: len(numbers[key]))
    if not numbers[separator]:
        separator = next((mark for mark in "\t;," if mark in head[-1][1]), SPACES)
    # A line's first cell may be an id such as 10317.2, but hardly one with a decimal comma.
    firsts = [(line[0], cell) for line in sample for cell in Dialect(separator).cells(line)[:1]]
    evidence = numbers[separator] + [
        (n, 0, cell) for n, cell in firsts if "," in cell and is_number(cell)
    ]
    evidence = [found for found in evidence if found[2] not in ids or found[2].isdigit()]
    return Dialect(separator, find_decimal(evidence, "," if separator == ";" else "."))


def find_decimal(numbers: list[tuple[int, int, str]], usual: str) -> str:
    for line, _, cell in numbers:
        if not is_number(cell):
            raise ValueError(
                f"line {line}: {quoted(cell)} has a thousands separator; save the numbers ungrouped"
            )
    for mark in ",.":
        marked = [(line, column, cell) for line, column, cell in numbers if mark in cell]
        if not marked:
            continue
        # 3.313 beside 817 is more likely thousands than a fraction, whatever the usual mark.
        # Only where they share lines and columns, though: BLAST puts 98.500 beside a length of 600.
        lines, columns, _ = map(set, zip(*marked, strict=True))
        has_hundreds = any(
            len(cell) == 3 and cell.isdigit()
            for line, column, cell in numbers
            if line in lines and (column in columns or len(columns) > 1)
        )
        if (mark != usual or has_hundreds) and all(
            _GROUPED_OR_DECIMAL.fullmatch(cell) for *_, cell in marked
        ):
            line, _, cell = marked[0]
            place = f"line {line}: " if line > 0 else ""
            raise ValueError(
                f"{place}{mark!r} in {cell!r} could be a decimal mark or a thousands "
                "separator; save the numbers ungrouped, or with four decimals"
            )
        return mark
    return usual
