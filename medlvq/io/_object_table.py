"""Which row of a table of objects is its header, and which column is which."""

import re
import warnings
from collections.abc import Collection, Set
from dataclasses import dataclass, field
from itertools import dropwhile
from statistics import mode

from medlvq._util.messages import Message, option, quoted, some_of
from medlvq.io._dialect import BLANKS, is_number, is_word
from medlvq.io._ids import fold, is_id_heading, is_likely_id_heading, tidy
from medlvq.io._records import Records
from medlvq.io._sheet import SheetRow, refuse_wider_row
from medlvq.proximity._kinds import KINDS

_LABEL_HEADINGS = ("label", "class", "target")
# What BIOM, QIIME, MetaPhlAn and others put above a column of taxa, or of their lineages.
_OF_TAXA = re.compile(
    r"#?(otu|asv|feature|taxon|taxa|taxonomy|clade|species|genus|(consensus)?lineage)[_.-]?(id|name)?"
)


@dataclass(frozen=True)
class Request:
    """What the caller knows of a file. A column is given by its heading or its number from 1."""

    kind: str
    column: str | None = None
    label_column: str | None = None
    group_column: str | None = None
    ids: Set[str] = frozenset()  # of the objects, if a table of labels names them
    features: Collection[str] = ()  # the taxa or measurements that a model was fitted on
    classes: Set[str] = frozenset()  # the labels, if they come from elsewhere
    finds_labels: bool = False  # by their usual heading, if no column is named
    # Headings that need not be in the file, by the same names as above, and "id_column".
    hints: dict[str, str] = field(default_factory=dict)

    @property
    def headings(self) -> list[str]:
        """Those that the objects' column may have, folded, the likeliest first."""
        given = self.column or self.hints.get("column")
        return [fold(name) for name in ([given] if given else []) + list(KINDS[self.kind].headings)]


class ObjectTable:
    def __init__(self, records: Records, request: Request) -> None:
        self._request, self._is_numeric = request, not KINDS[request.kind].headings
        header, rows = records.header, records.rows
        if header is None and rows:
            header, rows = self._split_header(rows)
        if not rows:
            raise ValueError("there are no objects in the file; export it again")
        self.has_header, widest = header is not None, max(rows, key=lambda row: len(row.cells))
        self.header, self.rows = (
            header or [f"column {at + 1}" for at in range(len(widest.cells))],
            rows,
        )
        refuse_wider_row(widest, self.header)
        if request.kind == "abundances" and self._has_samples_across():
            self._turn()

        self.label_at = self._find(request.label_column, "label_column")
        if self.label_at is None and request.finds_labels:
            self.label_at = next(
                (at for at, name in enumerate(self.header) if fold(name) in _LABEL_HEADINGS), None
            )
        self.group_at = self._find(request.group_column, "group_column")
        others = [at for at in range(len(self.header)) if at not in (self.label_at, self.group_at)]
        self.places = [] if self._is_numeric else [self._object_column(others)]
        self.id_at = self._id_column([at for at in others if at not in self.places])
        if self._is_numeric:
            self.places = self._number_columns([at for at in others if at != self.id_at])

    def cells(self, at: int) -> list[str]:
        return [row.cell(at) for row in self.rows]

    def _split_header(self, rows: list[SheetRow]) -> tuple[list[str] | None, list[SheetRow]]:
        """Comments and titles stand above the header. Below it, text may well begin with #."""
        width = mode(sorted((len(row.cells) for row in rows), reverse=True))

        def is_title(row: SheetRow) -> bool:
            size = len(row.cells)
            if self._names_columns(row.cells) and (size > 1 or width == 1):
                return False
            if width == 1:
                return row.is_comment and self._request.kind != "text"
            is_narrow = size == 1 or size < (width if row.is_comment else width - 1)
            return is_narrow and not all(map(is_number, row.cells[1:] or row.cells))

        first, *rest = list(dropwhile(is_title, rows)) or rows
        rest = [row for row in rest if not row.cells[0].startswith("#q2:")]
        if not (self._names_columns(first.cells) or self._is_unlike(first.cells, rest)):
            return None, [first, *rest]
        header = [tidy(cell) for cell in first.cells]
        # R gives the column of row names no heading.
        is_short = rest and max(len(row.cells) for row in rest) == width == len(header) + 1
        return [""] * bool(is_short and not is_id_heading(header[0])) + header, rest

    def _names_columns(self, cells: list[str]) -> bool:
        request = self._request
        given = [request.label_column, request.group_column, *request.hints.values()]
        known = {*request.headings, *_LABEL_HEADINGS, *(fold(name) for name in given if name)}
        words = [cell for cell in cells if not is_number(cell.strip())]
        return any(
            fold(cell) in known or is_likely_id_heading(cell)
            for cell in words
            if cell not in request.ids
        )

    def _is_unlike(self, cells: list[str], rest: list[SheetRow]) -> bool:
        """Whether a first row without any known heading is a header all the same."""
        cells, request = [tidy(cell) for cell in cells], self._request
        if len(cells) > 1 and not cells[0]:
            return True
        if not self._is_numeric:
            is_prose = request.kind != "text" and not any(
                _is_object(cell, request.kind, rest) for cell in cells
            )
            return (
                bool(rest)
                and cells[0] not in request.ids
                and (is_prose or bool(request.ids and len(cells) > 1))
            )
        names, known = cells[1:] or cells, {*request.ids, *request.features}
        counts_up = len(names) > 2 and any(
            names == [str(n + at) for at in range(len(names))] for n in (0, 1)
        )
        has_words = any(
            is_word(cell) and is_number(row.cell(at).strip())
            for at, cell in enumerate(cells)
            for row in rest[:3]
        )
        return (
            counts_up
            or has_words
            or (len(set(names)) == len(names) > 1 and known.issuperset(names))
        )

    def _has_samples_across(self) -> bool:
        request = self._request
        across, down = set(self.header[1:]), {tidy(cell) for cell in self.cells(0)}
        for samples, taxa in (request.ids, set()), (set(), set(request.features)):
            if (
                votes := len(samples & across)
                - len(samples & down)
                + len(taxa & down)
                - len(taxa & across)
            ):
                return votes > 0
        has_labels = fold(request.label_column or "?") in map(fold, self.header)
        return bool(_OF_TAXA.fullmatch(fold(self.header[0]))) and not has_labels

    def _turn(self) -> None:
        samples = [
            at
            for at, name in enumerate(self.header)
            if at and not _OF_TAXA.fullmatch(fold(name)) and not self._is_remark(name, at)
        ]
        rows = [SheetRow(0, [self.header[at], *self.cells(at)]) for at in samples]
        self.header, self.rows = ["id", *map(tidy, self.cells(0))], rows

    def _find(self, name: str | None, hint: str) -> int | None:
        """The place of a column that was asked for, or else of one that was hinted at."""
        wanted = name or self._request.hints.get(hint, "")
        for same in (tidy, fold):
            matches = [
                at
                for at, heading in enumerate(self.header)
                if wanted and same(heading) == same(wanted)
            ]
            if len(matches) > 1:
                raise ValueError(
                    f"{len(matches)} columns are called {quoted(wanted)}; rename all but one"
                )
            if matches:
                return matches[0] if name or self.has_header else None
        if name and not (name.isdecimal() and 1 <= int(name) <= len(self.header)):
            raise ValueError(
                f"there is no column {quoted(name)}; choose from {some_of(self.header, 30)}"
            )
        return int(name) - 1 if name else None

    def _object_column(self, places: list[int]) -> int:
        if (at := self._find(self._request.column, "column")) is not None:
            return at
        for heading in self._request.headings:
            if matches := [at for at in places if fold(self.header[at]) == heading]:
                return matches[0]
        id_at = self._id_column(places) if places[1:] else None
        others = [at for at in places if at != id_at]
        if self._request.kind != "text" and len(places) > 1:
            fitting = [at for at in places if _are_objects(self.cells(at)[:20], self._request.kind)]
            others = fitting if len(fitting) == 1 else others
        if len(others) != 1:
            remedy = option("column=", "--object-column")
            choices = some_of([self.header[at] for at in places], 30)
            raise ValueError(
                Message(
                    f"no column is plainly of {self._request.kind}; pass ",
                    remedy,
                    f" with one of {choices}",
                )
            )
        return others[0]

    def _id_column(self, places: list[int]) -> int | None:
        request = self._request
        if request.ids:
            # From the last, so that row numbers before the real ids lose a tie.
            overlap = {
                at: len(request.ids & set(map(tidy, self.cells(at)))) for at in places[2::-1]
            }
            best = max(overlap, key=overlap.__getitem__, default=None)
            is_named = best is not None and (not best or not self._is_numeric or not self.header[0])
            if best is not None and is_named and 2 * overlap[best] > len(self.rows):
                return best
        hinted = self._find(None, "id_column")
        for at in places:
            if at == hinted or is_id_heading(self.header[at]):
                return at
        for at in places if not self._is_numeric else places[:2]:
            heading, cells = self.header[at], [tidy(cell) for cell in self.cells(at)]
            if heading in request.features:
                continue
            is_distinct = len(set(cells)) == len(cells) and all(cells)
            is_run = (
                self.has_header
                and len(cells) > 3
                and all(map(str.isdecimal, cells))
                and list(map(int, cells)) == list(range(int(cells[0]), int(cells[0]) + len(cells)))
            )
            could_be_ids = not self._is_numeric or not heading or any(map(is_word, cells)) or is_run
            is_numbering = not heading and any(map(is_likely_id_heading, self.header[1:]))
            is_likely = is_likely_id_heading(heading) or (at == 0 and could_be_ids)
            if is_likely and not is_numbering and (is_distinct or self._is_numeric):
                return at
        return None

    def _is_remark(self, heading: str, at: int) -> bool:
        """A column of words alone, or the sum of all taxa, which would halve every share."""
        if self._request.kind == "abundances" and fold(heading) in ("total", "sum", "grandtotal"):
            return True
        has_numbers = any(
            re.search(r"^\W*\d[\d\W]*$|\d[eE][+-]?\d", row.cell(at)) for row in self.rows
        )
        return not has_numbers and any(is_word(row.cell(at).strip()) for row in self.rows)

    def _number_columns(self, places: list[int]) -> list[int]:
        request = self._request
        places = [at for at in places if self.header[at] or at]  # not the row numbers
        if request.kind == "vectors" and request.features and self.has_header:
            place_of = {self.header[at]: at for at in places}
            if absent := [name for name in request.features if name not in place_of]:
                raise ValueError(f"there is no column {some_of(absent)}, which the model needs")
            return [place_of[name] for name in request.features]
        if self.has_header and (
            others := [at for at in places if self._is_remark(self.header[at], at)]
        ):
            names = some_of([self.header[at] for at in others])
            warnings.warn(
                f"The column {names} holds no values of the objects, and is left out.", stacklevel=2
            )
            places = [at for at in places if at not in others]
        if not places:
            raise ValueError("there are no columns of numbers; check the separator")
        first = {tidy(cell) for cell in self.cells(places[0])} - set(BLANKS)
        if (
            self.label_at is None
            and not self.has_header
            and first
            and _as_labels(first) <= request.classes
        ):
            doubt = "the first column holds only the classes; if it has the labels, pass "
            raise ValueError(Message(doubt, option("label_column='1'", "--label-column 1")))
        return places


def _as_labels(cells: Set[str]) -> set[str]:
    return {plain_label(cell) for cell in cells}


def plain_label(cell: str) -> str:
    """Older UCR files write the label 1 as 1.0000000e+00."""
    return (
        str(int(float(cell)))
        if re.fullmatch(r"-?\d\.\d{7,}e\+0\d", cell) and float(cell).is_integer()
        else cell
    )


def _are_objects(cells: list[str], kind: str) -> bool:
    return 2 * sum(_is_object(cell, kind, []) and len(cell) > 3 for cell in cells) > len(cells)


def _is_object(cell: str, kind: str, others: list[SheetRow]) -> bool:
    """Any word spells a peptide, so among `others` in capitals a sequence must be in capitals."""
    try:
        KINDS[kind].read(cell)
    except ValueError:
        return False
    has_capitals = any(
        other.isalpha() and other.isupper() for row in others[:5] for other in row.cells
    )
    return kind != "sequences" or cell.isupper() or not has_capitals
