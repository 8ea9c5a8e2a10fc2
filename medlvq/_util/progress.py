"""The progress bar behind ``verbose``, and of the command."""

import sys
import time
from datetime import timedelta


class Progress:
    """A bar on standard error: redrawn in place on a terminal, and a line at a time in a log."""

    _WIDTH = 24

    def __init__(self, title: str, verbose: int) -> None:
        self._title, self._verbose = title, verbose
        self._started = time.monotonic()
        self._next_draw = self._started

    @classmethod
    def of_evaluations(cls, count: int, verbose: int) -> "Progress":
        """Say at the start what the work will cost."""
        if verbose and count:
            write_line(f"Measuring needs {count:,} evaluations of the metric.")
        return cls("Measuring", verbose)

    def show(self, done: float, note: str = "") -> None:
        """Report that the share `done` is behind us. The bar ends when that reaches 1."""
        if not self._verbose or ((now := time.monotonic()) < self._next_draw and done < 1):
            return
        on_terminal = sys.stderr.isatty()
        self._next_draw = now + (0.1 if on_terminal else 2.0)
        bar = ("#" * round(done * self._WIDTH)).ljust(self._WIDTH, ".")
        spent = now - self._started
        left = (
            f", {timedelta(seconds=round(spent * (1 - done) / done))} left" if 0 < done < 1 else ""
        )
        line = f"{self._title} [{bar}] {done:4.0%} {spent:.1f}s{left} {note}"
        end = "\r" if on_terminal and done < 1 else "\n"
        write_line(line, end)


def write_line(line: str, end: str = "\n") -> None:
    """Print on standard error, wide enough on a terminal to cover an unfinished bar."""
    print(line.ljust(79) if sys.stderr.isatty() else line, end=end, file=sys.stderr, flush=True)
