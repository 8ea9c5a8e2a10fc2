"""Standard error: mistakes and warnings as one line each, in the command's own words."""

import re
import sys
import warnings
from collections.abc import Sequence
from typing import Any

import click
from tqdm import tqdm

_INTERRUPTED = 130

# The library's messages speak of Python's arguments.
_REWORDINGS = {
    r"pass metric='precomputed_similarity'": "pass --similarity",
    r"pass metric='precomputed'": "leave out --similarity",
    r"\b(?:format|column)=\S* \((--[^)]+)\)": r"\1",
    r"\bX\[\d+, \d+\] \((row .+?, column .+?)\) is ": r"the cell at \1 is ",
    r"\bX(\[\d+, \d+\]) is ": r"the cell \1 (counted from 0) is ",
    r"\bX holds\b": "the matrix holds",
    r"Pass that as load\(path, metric=\.\.\.\)": "Use it from Python, with medlvq.load",
    r"Use Median.*, or fewer objects": "Use --model lvq or maxent, or fewer objects",
    r"; (?:raise max_iter to finish|a larger epsilon converges sooner)": "",
}


class Note(UserWarning):
    """A choice that was made for the user."""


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
    return _reworded(str(error) or type(error).__name__)


def _reworded(message: str) -> str:
    for pattern, replacement in _REWORDINGS.items():
        message = re.sub(pattern, replacement, message)
    return message


def _say(kind: str, message: str) -> None:
    tqdm.write(f"{kind}: {' '.join(message.splitlines())}", sys.stderr)  # above any progress bar


class _WarningPrinter:
    """Prints each warning once, though every fold may raise it."""

    def __init__(self) -> None:
        self._seen: set[str] = set()

    def __call__(self, message: Any, category: type[Warning], *_: Any, **__: Any) -> None:
        if (text := _reworded(str(message))) not in self._seen:
            self._seen.add(text)
            _say("Note" if category is Note else "Warning", text)
