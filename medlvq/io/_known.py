"""Tell a header and row ids from values by the ids that the labels or the model already name."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from medlvq._data.ids import undo_r_names
from medlvq.io._dialect import BLANKS, is_number
from medlvq.io._ids import is_likely_id_heading, tidy

Head = Sequence[list[str]]


def is_diagonal_constant(rows: Head, first_column: int = 0) -> bool:
    """Whether one text runs down the diagonal, as in a square of objects against themselves."""
    return len({"".join(row[at : at + 1]) for at, row in enumerate(rows, first_column)}) == 1


@dataclass(frozen=True)
class KnownIds:
    """Each method answers None where the ids cannot tell, and then the spelling must."""

    ids: set[str]
    needed: set[str] | None = None  # the columns that queries must have; None for a training square

    def layout(self, head: Head) -> str | None:
        """The format of the matrix that starts on the first line of `head`."""
        if len(head) < 2 or self._is_bare_square(head):
            return None
        if self._is_header(head[0], head[1:]):
            return "table" if self._has_row_ids(head[0], head[1:]) else "no-row-ids"
        if self._is_pair_list(head):
            return "pairs"
        starts = {tidy(row[0]) for row in head}
        is_square = all(len(row) == len(head) + 1 for row in head)
        is_telling = len(starts) == len(head) and (len(head) >= min(len(self.ids), 10) or is_square)
        return "no-header" if self.needed is None and is_telling and starts <= self.ids else None

    def _is_bare_square(self, head: Head) -> bool:
        """Whole distances may all be ids as well. A constant diagonal shows that they are not."""
        return self.needed is None and is_diagonal_constant(head) and is_number(head[0][0])

    def _is_header(self, cells: list[str], rows: Head) -> bool:
        names = [tidy(cell) for cell in cells]
        if len(set(names[1:])) < len(names) - 1 or max(map(len, rows)) > len(names) + 1:
            return False
        if self.needed is None:
            # A few objects may lack a label, which is then the fault to report.
            n_known = sum(name in self.ids for name in names[1:])
            return len(rows) <= len(names) > 1 and n_known >= 0.8 * (len(names) - 1)
        if not self.needed <= set(undo_r_names(np.array(names), np.array(list(self.ids)))):
            return False
        # The first line of a list of pairs may name both prototypes of a tiny model.
        return len(names) > 4 or not self._is_pair_list([cells, *rows])

    def _has_row_ids(self, header: list[str], rows: Head) -> bool:
        first, starts = tidy(header[0]), [tidy(row[0]) for row in rows]
        if max(map(len, rows)) > len(header):
            return True  # R leaves out the corner
        if self.needed is None:
            # The count of columns cannot tell for a triangle, but its rows follow its columns.
            return first not in self.ids or starts == [tidy(name) for name in header[: len(rows)]]
        if first in self.ids:
            return False
        # An unknown first cell is a corner, unless it is one of several unknown objects.
        is_alone = self.ids >= {tidy(name) for name in header[1:]} and not is_number(first)
        return (
            is_alone or not first or is_likely_id_heading(first) or not all(map(is_number, starts))
        )

    def _is_pair_list(self, head: Head) -> bool:
        if any(len(row) != 3 or row[2] in BLANKS for row in head):
            return False
        firsts, seconds = ([tidy(row[side]) for row in head] for side in (0, 1))
        are_known = self.ids.issuperset(firsts), self.ids.issuperset(seconds)
        if len(set(zip(firsts, seconds, strict=True))) < len(head):
            return False
        if self.needed is None:
            return all(are_known) and (len(head) > 3 or len({*firsts, *seconds}) == len(head) == 3)
        recurs = firsts[0] in firsts[1:] or (are_known[0] and seconds[0] in seconds[1:])
        return any(are_known) and recurs and (len(self.ids) > 3 or not all(are_known))
