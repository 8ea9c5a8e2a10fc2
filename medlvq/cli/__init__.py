"""The ``medlvq`` command."""

import sys
from collections.abc import Sequence
from typing import NoReturn

from medlvq._util.extras import needs_extra

__all__ = ["main"]


def main(args: Sequence[str] | None = None) -> NoReturn:
    """Run the command on `args`, by default those of the process, and exit with its status."""
    try:
        with needs_extra("cli"):  # around the run as well, since each command imports what it needs
            from medlvq.cli._commands import commands
            from medlvq.cli._console import run

            sys.exit(run(commands, args))
    except ModuleNotFoundError as error:
        sys.exit(f"Error: {error}")
