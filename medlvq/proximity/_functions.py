"""A user's own function as a metric, by pairs or by blocks."""

from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np

from medlvq._util.typing import Array
from medlvq.proximity._base import Proximity
from medlvq.proximity._values import as_real_array


class Pairwise(Proximity):
    """A user's function ``f(a, b)`` of two objects. A bare function means ``Pairwise(f)``.

    Parameters
    ----------
    f : callable
    symmetric : bool, default=False
        Whether ``f(a, b) == f(b, a)``, so that a fit need evaluate only one of them. That is
        checked on about one pair for each object.
    is_similarity : bool, default=False
        Whether a larger value means more alike.

    Examples
    --------
    >>> from medlvq.proximity import Pairwise
    >>> Pairwise(lambda a, b: abs(len(a) - len(b)), symmetric=True).pairwise(["a"], ["abc", "b"])
    array([[2., 0.]])
    """

    _is_users = _is_costly = True
    _prefer = "processes"  # Python code holds the GIL
    _cells_per_block = 2**16

    def __init__(
        self, f: Callable[[Any, Any], Any], *, symmetric: bool = False, is_similarity: bool = False
    ) -> None:
        self.f = f
        self.symmetric = symmetric
        self.is_similarity = is_similarity

    def _block(self, A: Array, B: Array, n_threads: int) -> Array:
        columns = list(B)
        block = np.empty((len(A), len(B)))
        for place, (row, a) in enumerate(zip(block, A, strict=True)):
            values: list = []
            try:
                values.extend(self.f(a, b) for b in columns)
            except Exception as error:
                # The caller knows which rows these are, and names them.
                vars(error)["medlvq_pair"] = place, len(values)
                raise
            if not set(map(type, values)) <= {float, int, np.float64}:
                for b, value in zip(columns, values, strict=True):
                    _check_number(value, a, b)
            row[:] = values
        return block


PairFunction = Pairwise  # its name in pickles from release 0.1


class Batched(Proximity):
    """A user's function ``f(A, B)`` that returns the block of values for two sets of objects.

    Parameters
    ----------
    f : callable
        Gets two arrays if the objects came as an array, and two lists otherwise. Returns an array
        of shape ``(len(A), len(B))``.
    is_similarity : bool, default=False
        Whether a larger value means more alike.
    symmetric : bool, default=False
        Whether ``f(A, B)`` is the transpose of ``f(B, A)``, as for `Pairwise`.

    Examples
    --------
    >>> from scipy.spatial.distance import cdist
    >>> from medlvq.proximity import Batched
    >>> Batched(cdist).pairwise([[0, 0]], [[3, 4], [0, 1]])
    array([[5., 1.]])
    """

    _is_users = _is_costly = True
    _prefer = "processes"

    def __init__(
        self, f: Callable[[Any, Any], Any], *, is_similarity: bool = False, symmetric: bool = False
    ) -> None:
        self.f = f
        self.symmetric = symmetric
        self.is_similarity = is_similarity

    def _block(self, A: Array, B: Array, n_threads: int) -> Array:
        rows, columns = (
            list(objects) if objects.dtype == object and objects.ndim == 1 else objects
            for objects in (A, B)
        )
        block = as_real_array(self.f(rows, columns), "The metric's result")
        if block.shape != (len(A), len(B)):
            raise ValueError(
                f"The metric returned shape {block.shape} for {len(A)} and {len(B)} objects: "
                f"it must return shape {(len(A), len(B))}."
            )
        return block


def _check_number(value: Any, a: Any, b: Any) -> None:
    if not isinstance(value, Real) and not (np.ndim(value) == 0 and hasattr(value, "__float__")):
        raise ValueError(
            f"The metric returned {value!r:.60} for the pair ({a!r:.60}, {b!r:.60}): it must "
            "return one number. For a function of two sets, use medlvq.proximity.Batched."
        )
