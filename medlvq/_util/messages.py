"""The text of errors and warnings, in parts, so that the command can use its own words for some."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any, Self

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufffe\uffff]")


class Note(UserWarning):
    """A choice that was made for the user."""


class Phrase(str):
    """Words that suit only a caller in Python, such as the name of an argument.

    The command looks up its own words by `topic`, and fills them in with `facts`.
    """

    topic: str
    facts: dict[str, Any]

    def __new__(cls, text: str, topic: str = "", **facts: Any) -> Self:
        phrase = super().__new__(cls, text)
        phrase.topic, phrase.facts = topic, facts
        return phrase


class Message(str):
    """Plain text, phrases and other messages, joined. It is the argument of an ordinary error."""

    parts: tuple[str, ...]

    def __new__(cls, *parts: str) -> Self:
        message = super().__new__(cls, "".join(parts))
        message.parts = parts
        return message


def message_of(error: BaseException) -> str:
    """``str(error)``, but with the parts of a `Message` kept."""
    return next((text for text in error.args if isinstance(text, Message)), str(error))


def option(argument: str, flag: str) -> Phrase:
    return Phrase(f"{argument} ({flag})", "option", flag=flag)


@contextmanager
def naming_file(path: object) -> Iterator[None]:
    """Put the file's name before the message of any ``ValueError``."""
    try:
        yield
    except ValueError as error:
        stop = "" if str(error).endswith(".") else "."
        raise ValueError(Message(f"{path}: ", message_of(error), stop)) from None


@contextmanager
def naming_metric(name: str | int | None) -> Iterator[None]:
    """Say which of several metrics an error is about. The error keeps its type and traceback."""
    try:
        yield
    except (ValueError, TypeError) as error:
        if name is not None:
            error.args = (about_metric(name, message_of(error)),)
        raise


def about_metric(name: str | int | None, text: str) -> str:
    return text if name is None else Message(f"In metric {name!r}: ", text)


def visible(text: object) -> str:
    """The text with its control characters spelled out: a terminal obeys them, and SVG breaks."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), str(text))


def quoted(text: object) -> str:
    shown = str(text)
    return repr(shown if len(shown) <= 80 else shown[:77] + "...")


def briefly(content: Any, width: int = 40) -> str:
    """The start of a string or of a row of numbers."""
    if isinstance(content, str) or not hasattr(content, "__len__"):
        text = " ".join(str(content)[: 2 * width].split())
    else:
        text = " ".join(
            f"{x:.3g}" if isinstance(x, float) else str(x) for x in islice(content, width)
        )
    return text if len(text) <= width else text[: width - 3] + "..."


def some_of(names: Collection[object], at_most: int = 5) -> str:
    listed = ", ".join(map(quoted, islice(names, at_most)))
    return listed if len(names) <= at_most else f"{listed} and {len(names) - at_most:,} more"
