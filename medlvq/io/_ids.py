"""The names of objects. They are text, however much they look like numbers."""

import re
import unicodedata
from collections.abc import Iterable

import pandas as pd

from medlvq._util.messages import quoted

_ID_HEADING = re.compile(r"#?\s*(sample[ _.-]?(id|name)|id)", re.IGNORECASE)
_LIKELY_ID_HEADING = re.compile(r"#?\s*(sample|name|query|(.*[ _.-])id)", re.IGNORECASE)


def tidy(text: str) -> str:
    """Remove what no reader sees: outer spaces, and how a space or an accent is stored."""
    return unicodedata.normalize("NFC", text.strip().replace("\N{NO-BREAK SPACE}", " "))


def fold(text: str) -> str:
    """The form in which headings compare: without case and spaces."""
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())


def is_id_heading(text: str) -> bool:
    return bool(_ID_HEADING.fullmatch(text.strip()))


def is_likely_id_heading(text: str) -> bool:
    return is_id_heading(text) or bool(_LIKELY_ID_HEADING.fullmatch(text.strip()))


def unique_ids(ids_by_line: Iterable[tuple[int, str]]) -> pd.Index:
    """Return the tidied ids, refusing an empty or repeated one."""
    line_of: dict[str, int] = {}
    for line, text in ids_by_line:
        name = tidy(text)
        if not name:
            raise ValueError(f"line {line} has an empty id; fill it in or remove it")
        if name in line_of:
            first = line_of[name]
            place = f"line {line}" if first == line else f"lines {first} and {line}"
            raise ValueError(f"the id {quoted(name)} appears twice, on {place}; rename or drop one")
        line_of[name] = line
    return pd.Index(list(line_of), dtype=str)
