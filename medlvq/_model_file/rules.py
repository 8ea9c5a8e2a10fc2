"""The rules that a stored value must meet: its type, its range and its sizes."""

from collections.abc import Callable
from typing import Any

import numpy as np

# Sizes by letter, each set by the first array that has it: K classes, M prototypes,
# N training objects, F features, R rows of coefficients, V metrics.
Sizes = dict[str, int]
Rule = Callable[[Any, Sizes], bool]

TINY = 5e-324  # the least number above 0


def array(dimensions: str, kinds: str = "f", least: float = -np.inf) -> Rule:
    """An array of these sizes ("?" is any) and kinds of dtype ("" is any), finite if numeric."""

    def rule(value: Any, sizes: Sizes) -> bool:
        if not isinstance(value, np.ndarray) or value.ndim != len(dimensions):
            return False
        if kinds and not (
            value.dtype.kind in kinds and (np.isfinite(value) & (value >= least)).all()
        ):
            return False
        pairs = zip(dimensions, value.shape, strict=True)
        return all(
            letter == "?" or sizes.setdefault(letter, size) == size for letter, size in pairs
        )

    return rule


def number(kind: type, least: float = -np.inf, letter: str = "") -> Rule:
    def rule(value: Any, sizes: Sizes) -> bool:
        is_valid = type(value) in (kind, int) and least <= value < np.inf and value != -np.inf
        return is_valid and (not letter or sizes.setdefault(letter, value) == value)

    return rule
