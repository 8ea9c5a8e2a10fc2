"""What the readers' errors share: the file's name, and the option that would settle a doubt."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from medlvq._util.messages import Message, Phrase, message_of


def option(argument: str, flag: str) -> Phrase:
    return Phrase(f"{argument} ({flag})", "option", flag=flag)


def format_option(name: str) -> Phrase:
    return option(f"format='{name}'", f"--format {name}")


@contextmanager
def naming_file(path: Path) -> Iterator[None]:
    """Put the file's name before the message of any ``ValueError``."""
    try:
        yield
    except ValueError as error:
        raise ValueError(Message(f"{path}: ", message_of(error), ".")) from None
