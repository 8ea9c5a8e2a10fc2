"""Checks of single arguments, with errors that name the argument and what it may be."""

import math
import os
from collections.abc import Collection
from contextlib import suppress
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import numpy as np

from medlvq._util.messages import Message
from medlvq._util.typing import Floats, Indices

_OWN_GROUPS, _CONTROL_GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def is_option(value: Any, word: str) -> bool:
    """Equality that is safe for arguments which may also be arrays."""
    return isinstance(value, str) and value == word


def is_whole(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def is_finite_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def check_choice(name: str, value: Any, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}.")
    return value


def check_count(name: str, value: Any, alternatives: str = "") -> int:
    if not is_whole(value) or value < 1:
        raise ValueError(
            f"{name} must be a whole number of 1 or more{alternatives}; got {value!r}."
        )
    return int(value)


def check_number(name: str, value: Any, *, zero_allowed: bool = True) -> float:
    if not is_finite_number(value) or value < 0 or (value == 0 and not zero_allowed):
        bound = "of 0 or more" if zero_allowed else "above 0"
        raise ValueError(f"{name} must be a finite number {bound}; got {value!r}.")
    return float(value)


def check_workers(name: str, value: Any) -> int | None:
    if value is not None and (not is_whole(value) or value == 0):
        raise ValueError(f"{name} must be None or a whole number other than 0; got {value!r}.")
    return value


def check_rows(name: str, rows: Any, n_objects: int, alternatives: str) -> Indices:
    """Distinct training rows, as the user gave them."""
    array = np.asarray(rows)
    if array.ndim != 1 or not array.size or array.dtype.kind not in "iu":
        raise ValueError(
            f"{name} must be {alternatives} or a list of row numbers; got {rows!r:.80}."
        )
    if (outside := array[(array < 0) | (array >= n_objects)]).size:
        raise ValueError(
            f"{name} holds {outside[0]}, which is out of range for {n_objects} objects."
        )
    distinct, n_uses = np.unique(array, return_counts=True)
    if n_uses.max() > 1:
        raise ValueError(f"{name} holds the row {distinct[n_uses.argmax()]} repeated.")
    return array.astype(np.intp)


def random_generator(seed: Any) -> np.random.Generator:
    """Unlike scikit-learn's helper, this never draws from NumPy's global state."""
    if isinstance(seed, np.random.RandomState):
        seed = seed.randint(2**31)
    if not (
        seed is None or isinstance(seed, np.random.Generator) or (is_whole(seed) and seed >= 0)
    ):
        raise ValueError(
            f"random_state must be None, a whole number of 0 or more, or a generator; got {seed!r}."
        )
    return np.random.default_rng(seed)


def check_weights(sample_weight: Any, n_objects: int) -> Floats:
    weights = np.asarray(sample_weight, dtype=np.float64, order="C")
    if weights.shape != (n_objects,):
        raise ValueError(
            f"sample_weight has shape {weights.shape}, but there are {n_objects} objects."
        )
    is_bad = ~(np.isfinite(weights) & (weights >= 0))
    if is_bad.any():
        row = is_bad.argmax()
        raise ValueError(
            f"sample_weight[{row}] is {weights[row]}: weights must be finite and not negative."
        )
    if not weights.any():
        raise ValueError("Every sample_weight is zero: at least one must be positive.")
    return weights


def require_memory(n_bytes: float, what: str, remedy: str) -> None:
    """Refuse at once what would otherwise end in swapping or in the process being killed."""
    if n_bytes > 2**26 and n_bytes > (limit := _memory_limit()):
        sizes = f"needs {n_bytes / 1e9:,.1f} GB of memory, and there is {limit / 1e9:,.1f} GB"
        raise ValueError(Message(f"{what} {sizes}. ", remedy))


def _memory_limit() -> float:
    """The machine's memory or the container's, whichever is less; infinite where unknown."""
    limits = [math.inf]
    with suppress(AttributeError, ValueError):
        limits.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
    # The limit of every control group above this process binds it. The paths are of v2 and v1.
    groups = {"/"}
    with suppress(OSError):
        groups |= {line.split(":", 2)[2] for line in _OWN_GROUPS.read_text().splitlines()}
    for group in {folder for path in map(Path, groups) for folder in (path, *path.parents)}:
        for name in (f".{group}/memory.max", f"memory{group}/memory.limit_in_bytes"):
            with suppress(OSError, ValueError):
                limits.append(int((_CONTROL_GROUPS / name).read_text()))
    return min(limits)
