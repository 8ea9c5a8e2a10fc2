"""A text file as numbered lines, read once so that a pipe will do."""

import gzip
import re
import zipfile
import zlib
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from functools import partial
from io import TextIOWrapper
from pathlib import Path
from typing import Any, TextIO

from medlvq.io import _limits

Line = tuple[int, str]


def read_lines(path: Path) -> Generator[Line, None, None]:
    """Yield each line, with its end, and its number in the file."""
    opener: Any = {".gz": gzip.open, ".qza": _open_artifact}.get(path.suffix.lower(), open)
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
    except zipfile.BadZipFile as error:
        raise ValueError(f"this is not a whole QIIME 2 artifact ({error})") from None


@contextmanager
def _open_artifact(path: Path, mode: str, encoding: str) -> Iterator[TextIO]:
    """A QIIME 2 artifact is a zip file that has its table at <id>/data/<name>.tsv."""
    with zipfile.ZipFile(path) as archive:
        tables = [
            name for name in archive.namelist() if re.fullmatch(r"[^/]+/data/[^/]+\.tsv", name)
        ]
        if len(tables) != 1:
            raise ValueError("this artifact holds no one table of text; use `qiime tools export`")
        yield TextIOWrapper(archive.open(tables[0]), encoding)
