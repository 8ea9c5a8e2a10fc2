"""A text file as numbered lines, read once so that a pipe will do."""

import gzip
import zlib
from collections.abc import Generator
from functools import partial
from pathlib import Path

from medlvq.io import _limits

Line = tuple[int, str]


def read_lines(path: Path) -> Generator[Line, None, None]:
    """Yield each line, with its end, and its number in the file."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    longest = _limits.MAX_LINE_CHARACTERS
    try:
        with opener(path, "rt", encoding="utf-8-sig") as stream:
            for number, text in enumerate(iter(partial(stream.readline, longest + 1), ""), 1):
                if len(text) > longest:
                    raise ValueError(
                        f"line {number} is over the limit of {longest:,} characters; "
                        "write one row to a line"
                    )
                if "\0" in text:
                    raise ValueError(f"line {number} holds a NUL byte; save the file as UTF-8 text")
                yield number, text
    except UnicodeDecodeError:
        raise ValueError(
            "this is not UTF-8 text; save it as CSV in UTF-8, or end its name in .gz if it is gzip"
        ) from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"this is not a whole gzip file ({error}); compress it again") from None
