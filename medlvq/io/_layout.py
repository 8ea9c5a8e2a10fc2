"""Tell the layouts apart, from the cells of a file's first lines."""

import re
from itertools import groupby
from statistics import mode
from typing import NamedTuple

import numpy as np
import pandas as pd

from medlvq._util.messages import Message, option
from medlvq.io._dialect import BLANKS, is_number, is_word
from medlvq.io._ids import is_likely_id_heading
from medlvq.io._known import Head, KnownIds, is_diagonal_constant

# For each kind of table: whether it has a header, and whether its rows begin with an id.
TABLES = {
    "table": (True, True),
    "no-row-ids": (True, False),
    "no-header": (False, True),
    "numbers": (False, False),
}
FORMATS = (*TABLES, "pairs", "phylip", "npy")
_OPTION = {name: option(f"format='{name}'", f"--format {name}") for name in FORMATS}
_TABLE_WITH = {parts: name for name, parts in TABLES.items()}


class Layout(NamedTuple):
    format: str
    start: int  # The lines of the head before this one are titles.


def layout_by_ids(head: Head, known: KnownIds) -> Layout | None:
    """The layout, if the ids settle it. Short lines of words above the matrix are titles."""
    if _phylip_start(head, None) is None:
        for start, cells in enumerate(head):
            if format := known.layout(head[start:]):
                return Layout(format, start)
            if _holds_numbers(cells) or len(cells) >= len(head[-1]) - 1 or known.ids & set(cells):
                break
    return None


def find_layout(head: Head, format: str | None) -> Layout:
    """Name the layout, unless ``format`` does, and find the line where it starts."""
    if format in (None, "phylip") and (start := _phylip_start(head, format)) is not None:
        return Layout("phylip", start)
    if format == "phylip":
        raise ValueError("a PHYLIP file begins with its number of objects; add that line")
    if format == "pairs" or (format is None and _is_pair_list(head)):
        return Layout("pairs", _first_pair(head))

    start = _first_row_of_numbers(head)
    has_header = TABLES[format][0] if format else None
    if has_header is not False:
        above = head[start - 1] if start else []
        if _is_header(above, head[start:]):
            has_header, start = True, start - 1
        elif has_header is None:
            has_header = _names_by_number(head[start:])
    if format is None:
        header, rows = (head[start], head[start + 1 :]) if has_header else ([], head[start:])
        if not rows:
            raise ValueError("there is a header but no rows; export the matrix again")
        _refuse_numbered_pairs(header, rows)
        format = _TABLE_WITH[bool(has_header), _has_row_ids(header, rows)]
        if format == "no-row-ids":
            _refuse_doubtful_corner(header, rows)
    return Layout(format, start)


def refuse_ids_read_as_values(matrix: pd.DataFrame, format: str, head: Head) -> None:
    """Stop if the first row or column of a table may well be ids that are numbers."""
    has_header, has_row_ids = TABLES[format]
    values = matrix.to_numpy()
    if len(values) == len(values.T) and np.ptp(values.diagonal()) == 0:
        return
    for part, named, edge, rest, other in (
        ("row", has_header, values[0], values[1:], _TABLE_WITH[True, has_row_ids]),
        ("column", has_row_ids, values[:, 0], values[:, 1:], _TABLE_WITH[has_header, True]),
    ):
        if named or not rest.size or not edge.any() or len(set(edge)) < len(edge):
            continue
        texts = head[0] if part == "row" else [row[0] for row in head[has_header:]]
        if _may_be_ids(edge, rest, texts):
            raise _ids_or_values(part, other, format)


def _ids_or_values(part: str, if_ids: str, if_values: str) -> ValueError:
    choice = _OPTION[if_ids], " for ids, or ", _OPTION[if_values], " for values"
    return ValueError(Message(f"the first {part} could hold ids or values; pass ", *choice))


def _may_be_ids(edge: np.ndarray, rest: np.ndarray, texts: list[str]) -> bool:
    """Whether distinct numbers along an edge are unlike the values that they border."""
    if any(re.match(r"0\d", text) for text in texts):  # no program pads a value with zeros
        return True
    are_whole = not (edge % 1).any()
    if are_whole and ((rest[:100] % 1).any() or _holds_own_zeros(rest)):
        return True
    is_run = are_whole and len(edge) > 2 and np.ptp(edge) == len(edge) - 1
    # Serial numbers lie close together, for their size, and away from the values.
    are_serial = (
        edge.min() > rest.max() and np.ptp(edge) <= (0.5 if are_whole else 1e-3) * edge.min()
    )
    are_huge = are_whole and edge.min() > 5 * rest.max()
    return bool(is_run or are_huge or (are_serial and (len(edge) > 1 or edge[0] > 10 * rest.max())))


def _holds_own_zeros(values: np.ndarray) -> bool:
    """Whether this is a square of objects against themselves, in any order."""
    if not len(values) == len(values.T) > 1:
        return False
    is_zero = values == 0
    return np.ptp(values.diagonal()) == 0 or bool(
        is_zero.any(axis=0).all() and is_zero.any(axis=1).all()
    )


def _phylip_start(head: Head, format: str | None) -> int | None:
    for start, cells in enumerate(head):
        if len(cells) <= 2 and re.fullmatch("[0-9]{1,18}", count := "".join(cells)):
            rows = head[start + 1 :]
            # A triangle of bare numbers also begins with one number, and grows from there.
            grows = all(len(row) == i and is_number(row[0]) for i, row in enumerate(rows, 2))
            numbered = int(count) > 0 and all(row[-1].strip("0.") == "" for row in rows)
            if len(cells) == 1 or not cells[0]:
                return start if format or numbered or not grows else None
        if _holds_numbers(cells) and len(cells) != 2:
            break
    return None


def _first_pair(head: Head) -> int:
    """Skip titles and a header, but not a pair whose value is spoiled."""
    width, at = mode(map(len, reversed(head))), value_column(head[-1])
    pairs = [
        i for i, row in enumerate(head) if len(row) >= max(width, at + 1) and is_number(row[at])
    ]
    ids = {name for i in pairs for name in head[i][at - 2 : at]}
    start = pairs[0] if pairs else 0
    while start and len(head[start - 1]) >= at and ids & set(head[start - 1][at - 2 : at]):
        start -= 1
    return start


def value_column(pair: list[str]) -> int:
    """The third, or the fourth where R or pandas has put row numbers before the two ids."""
    return 3 if len(pair) == 4 and pair[0].isdigit() and is_word(pair[2]) else 2


def is_mash_pair(pair: list[str]) -> bool:
    return len(pair) == 5 and bool(re.fullmatch(r"\d+/\d+", pair[4]))


def _is_pair_list(head: Head) -> bool:
    at = value_column(head[-1])
    if _is_all_against_all(head):
        return True
    pairs = [cells[at - 2 : at] for cells in head if len(cells) > at and is_number(cells[at])]
    words = [second for _, second in pairs if is_word(second)]
    words_are_ids = len(words) > 1 and not {first for first, _ in pairs}.isdisjoint(words)
    return 2 * len(words) > len(pairs) or words_are_ids or is_mash_pair(head[-1])


def _is_all_against_all(head: Head) -> bool:
    """Whether the first object meets itself and then three others, however they are spelled."""
    first, rows = head[0][0], head[:4]
    is_repeated = all(len(row) == 3 and row[0] == first for row in rows)
    return is_repeated and first == head[0][1] and len({row[1] for row in rows}) == 4


def _refuse_numbered_pairs(header: list[str], rows: Head) -> None:
    if len(rows) < 2 or any(len(row) != 3 for row in rows):
        return
    if header and (len(header) != 3 or not header[0]):
        return
    if len(rows) == 3 and rows[0][0] == rows[1][1] == rows[2][2]:
        return
    firsts, seconds = {row[0] for row in rows}, {row[1] for row in rows}
    if all(map(str.isdigit, firsts | seconds)):
        ids_recur = len(firsts | seconds) < 2 * len(rows)
    else:
        ids_recur = any(map(is_word, firsts)) and max(len(firsts), len(seconds)) < len(rows)
    # Whatever their spelling, the pairs of one object stand together, and none comes twice.
    is_in_runs = 2 * len(list(groupby(row[0] for row in rows))) == 2 * len(firsts) < len(rows)
    ids_recur |= is_in_runs and len({(row[0], row[1]) for row in rows}) == len(rows)
    if ids_recur:
        table = _TABLE_WITH[bool(header), _has_row_ids(header, rows)]
        doubt = "this could be a list of pairs whose ids are numbers, or a table of three columns"
        raise ValueError(Message(doubt, "; pass ", _OPTION["pairs"], " or ", _OPTION[table]))


def _holds_numbers(cells: list[str]) -> bool:
    values = cells[1:100] or cells
    return sum(map(is_number, values)) >= max(1, sum(map(is_word, values)))


def _filled(cells: list[str]) -> list[str]:
    return cells[:1] + [cell for cell in cells[1:] if cell not in BLANKS]


def _first_row_of_numbers(head: Head) -> int:
    """Skip the lines of words, and notes such as "Samples,21" above a wider line of words."""
    words = [(i, len(cells)) for i, cells in enumerate(head) if not _holds_numbers(cells)]
    for start, cells in enumerate(head):
        is_note = len(cells) < 5 and any(
            i > start and width > len(cells) and any(map(is_word, head[i][1:]))
            for i, width in words
        )
        if _holds_numbers(cells) and not is_note:
            # The line above is a row too, though a spoiled one, if the header holds its id.
            is_named = start > 1 and head[start - 1][0] in set(head[start - 2][1:]) - {""}
            return (
                start - 1 if is_named or (start and _opens_triangle(head[start - 1 :])) else start
            )
    raise ValueError(
        "there are no rows of numbers near the top; a matrix needs plain numbers, "
        "separated by tabs, commas, semicolons or spaces"
    )


def _opens_triangle(head: Head) -> bool:
    """Whether the first line is a row too: the lone id atop a triangle without a diagonal."""
    rows = [_filled(cells) for cells in head[:4]]
    grows = all(len(row) == length for length, row in enumerate(rows, 1))
    return grows and any(row[-1].strip("0.,") for row in rows[1:])


def _is_header(cells: list[str], rows: Head) -> bool:
    """Whether a line of words just above the rows names their columns, or is a title."""
    widest = max(map(len, rows))
    if len(cells) == 1:
        return widest == 1
    if len(cells) < len(rows[0]) - 1 and _names_by_number(rows):
        return False
    return bool(cells) and (not cells[0].startswith("#") or abs(len(cells) - widest) <= 1)


def _names_by_number(head: Head) -> bool:
    """Whether the first line is a header although its ids look like numbers."""
    first, rows = head[0], head[1:]
    starts = [row[0] for row in rows]
    if len(first) < 2 or not rows:
        return False
    are_whole = all(map(str.isdigit, first[1:]))
    if not first[0]:
        # Unless the gap belongs to a triangle, or to the blank diagonal of bare numbers.
        blank_diagonal = rows[0][1:2] == [""]
        return bool(starts[0]) and (are_whole or not blank_diagonal)
    if is_likely_id_heading(first[0]):
        return True
    if first[0] in BLANKS:
        return False
    if is_word(first[0]) and (set(starts) <= set(first[1:]) or all(map(is_number, starts))):
        # Numbers after a word are ids if they are distinct, unless they begin a row of a square.
        is_row = is_diagonal_constant(head, 1)
        are_alike = (
            are_whole or len({cell[:5] for cell in first[1:]}) == 1 or set(starts) <= set(first[1:])
        )
        return any(map(is_word, first[1:])) or (
            are_alike and not is_row and len(set(first)) == len(first)
        )
    one_short = all(len(row) == len(first) + 1 for row in rows)
    return (one_short and (len(rows) > 1 or first[0] != starts[0] or len(first) > 2)) or (
        len(rows) > 1 and first[: len(starts)] == starts and len(set(first)) == len(first)
    )


def _refuse_doubtful_corner(header: list[str], rows: Head) -> None:
    """A word before a header of numbers may head the ids of the rows, or be an id itself."""
    starts = [row[0] for row in rows]
    is_square = len(rows) > 1 and is_diagonal_constant(rows)
    is_odd = header[1:] and is_word(header[0]) and all(map(is_number, header[1:]))
    are_alike = all(map(str.isdigit, starts)) or {cell[:5] for cell in starts} == {header[-1][:5]}
    if is_odd and are_alike and not is_square and len(set(starts)) == len(starts):
        raise _ids_or_values("column", "table", "no-row-ids")


def _has_row_ids(header: list[str], rows: Head) -> bool:
    starts = [row[0] for row in rows]
    if 2 * sum(map(is_word, starts)) >= len(starts):
        return True
    if not header:
        # Ids may be words and numbers mixed; a square has then one more column than rows.
        n_words = sum(map(is_word, starts))
        return n_words > 1 or (
            n_words == 1 and (len(rows[0]) == len(rows) + 1 or is_diagonal_constant(rows, 1))
        )
    return bool(
        not header[0]
        or is_likely_id_heading(header[0])
        or set(starts) <= set(header)
        or all(len(row) > len(header) for row in rows)
    )
