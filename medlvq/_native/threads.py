"""How many threads the compiled loops may use."""

import os
from functools import cache
from pathlib import Path

import joblib

from medlvq._native._core import openmp_threads
from medlvq._util import IMPORTING_PID


def thread_count(requested: int | None = None) -> int:
    """The threads to use now: as requested, or all that OpenMP and any CPU quota allow.

    A negative request counts back from that limit, as ``n_jobs`` does.
    """
    # A forked child hangs in GNU OpenMP if its parent ever used threads. One thread is safe.
    if os.getpid() != IMPORTING_PID or _was_forked() or openmp_threads() == 0:
        return 1
    if requested is not None and requested > 0:
        return requested
    allowed = min(openmp_threads(), joblib.cpu_count())
    return allowed if requested is None else max(1, allowed + 1 + requested)


@cache
def _was_forked() -> bool:
    """Whether this process came from a fork before it imported the package. Only Linux tells."""
    try:
        flags = Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()[6]
    except OSError:
        return False
    return bool(int(flags) & 0x40)  # PF_FORKNOEXEC
