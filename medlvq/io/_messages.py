"""The pieces that keep an error to one short line."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path


def quoted(text: object) -> str:
    shown = str(text)
    return repr(shown if len(shown) <= 80 else shown[:77] + "...")


def some_of(names: Collection[object], at_most: int = 5) -> str:
    listed = ", ".join(map(quoted, islice(names, at_most)))
    return listed if len(names) <= at_most else f"{listed} and {len(names) - at_most:,} more"


def format_option(name: str) -> str:
    return f"format='{name}' (--format {name})"


@contextmanager
def naming_file(path: Path) -> Iterator[None]:
    """Put the file's name before the message of any ``ValueError``."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{path}: {error}.") from None
