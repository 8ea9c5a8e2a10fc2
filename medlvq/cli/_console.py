"""Standard error: mistakes and warnings as one line each, in the command's own words."""

import warnings
from collections.abc import Sequence
from typing import Any

import click

from medlvq._util.messages import Message, Note, Phrase, message_of, visible
from medlvq._util.progress import write_line

_INTERRUPTED = 130

# The command's words for each topic on which the library's messages speak of Python.
_WORDS = {
    "advice on an argument": "",
    "as dissimilarities": "leave out --similarity",
    "as similarities": "pass --similarity",
    "cell by id": "the cell at {place}",
    "cell by position": "the cell [{row}, {column}] (counted from 0)",
    "drop missing": "pass --drop-missing to leave them out",
    "load with a function": "Use it from Python, with medlvq.load",
    "matrix": "the matrix",
    "option": "{flag}",
    "shuffled positions": (
        "The matrix has no ids, and the labels' ids are a shuffle of 0, 1, 2, ..., so they are "
        "read as its row numbers. If that is meant, sort the labels by id; to pair them by "
        "position, remove their ids."
    ),
    "smaller model": "Use --model lvq or maxent, or fewer objects.",
}


def run(command: click.Command, args: Sequence[str] | None) -> int:
    """Run a command and return its exit status. click itself ends quietly on a closed pipe."""
    with warnings.catch_warnings():
        warnings.simplefilter("always", UserWarning)
        warnings.showwarning = _WarningPrinter()
        try:
            return command.main(args, prog_name="medlvq", standalone_mode=False) or 0
        except click.Abort:
            return _INTERRUPTED
        except click.exceptions.NoArgsIsHelpError as error:
            error.show()
            return error.exit_code
        except click.ClickException as error:
            _say("Error", error.format_message())
            return error.exit_code
        except (ValueError, OSError, MemoryError) as error:
            _say("Error", reason(error))
            return 1


def reason(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    return _worded(message_of(error)) or type(error).__name__


def _worded(text: str) -> str:
    if isinstance(text, Message):
        return "".join(map(_worded, text.parts))
    return _WORDS[text.topic].format(**text.facts) if isinstance(text, Phrase) else text


def _say(kind: str, message: str) -> None:
    write_line(f"{kind}: {visible(' '.join(message.splitlines()))}")


class _WarningPrinter:
    """Prints each warning once, though every fold may raise it."""

    def __init__(self) -> None:
        self._seen: set[str] = set()

    def __call__(self, message: Any, category: type[Warning], *_: Any, **__: Any) -> None:
        if (text := _worded(message_of(message))) not in self._seen:
            self._seen.add(text)
            _say("Note" if category is Note else "Warning", text)
