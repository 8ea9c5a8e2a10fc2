"""The names of objects. They are text, however much they look like numbers."""

import re
import unicodedata
from collections.abc import Sequence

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


def unique_ids(lines: Sequence[int], texts: Sequence[str]) -> pd.Index:
    """Return the tidied ids, refusing an empty or repeated one."""
    ids = pd.Index(list(map(str.strip if "".join(texts).isascii() else tidy, texts)), dtype=str)
    if (is_faulty := ids.duplicated() | (ids == "")).any():
        name, line = ids[at := is_faulty.argmax()], lines[at]
        if not name:
            raise ValueError(f"line {line} has an empty id; fill it in or remove it")
        first = lines[(ids == name).argmax()]
        place = f"line {line}" if first == line else f"lines {first} and {line}"
        raise ValueError(f"the id {quoted(name)} appears twice, on {place}; rename or drop one")
    return ids
