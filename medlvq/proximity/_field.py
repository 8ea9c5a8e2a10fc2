"""What the metrics of molecules, sequences, series, abundances, text and vectors share."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from medlvq._util.typing import Array, Floats
from medlvq.proximity._base import Proximity


class FieldMetric(Proximity):
    """A symmetric dissimilarity that turns each side into features, and then compares those."""

    symmetric = True
    kind = ""  # of its objects, as ``--objects`` names it

    def _block(self, A: Array, B: Array, n_threads: int) -> Array:
        # One block after another has the same columns, so their features are kept.
        last = vars(self).get("_columns")
        if last is None or last[0] is not B:
            self._columns = last = B, self._features(B)
        return self._compare(last[1] if A is B else self._features(A), last[1], n_threads)

    def _features(self, objects: Array) -> Any:
        raise NotImplementedError

    def _compare(self, A: Any, B: Any, n_threads: int) -> Array:
        return threaded_cdist(A, B, "euclidean", n_threads)

    def __getstate__(self) -> dict[str, Any]:
        return {name: part for name, part in super().__getstate__().items() if name != "_columns"}


def read_each(objects: Array, read: Callable[[Any], Any]) -> Array:
    """Apply `read`, which raises a ``ValueError`` that ends the sentence "X[3] ..."."""
    if objects.shape[1:] == (1,) and objects.dtype.kind in "OUST":  # a table with one column
        objects = objects[:, 0]
    results = np.empty(len(objects), dtype=object)
    for row, item in enumerate(objects):
        try:
            results[row] = read(item)
        except ValueError as error:
            raise ValueError(f"X[{row}] {error}.") from None
    return results


def as_string(item: Any, longest: int) -> str:
    if not isinstance(item, str):
        raise ValueError(f"is {item!r:.40}, which is no string")
    if len(item) > longest:
        raise ValueError(f"has {len(item):,} characters, over the limit of {longest:,}")
    if not item.strip():
        raise ValueError("is empty")
    return str(item)


def in_threads(function: Callable[[slice], Array], n_rows: int, n_threads: int) -> Array:
    """Stack the results for some rows at a time, of a library call that lets go of the GIL."""
    if n_threads == 1:
        return function(slice(0, n_rows))
    height = -(-n_rows // (4 * n_threads))
    with ThreadPoolExecutor(n_threads) as pool:
        return np.vstack(
            list(pool.map(function, (slice(at, at + height) for at in range(0, n_rows, height))))
        )


def threaded_cdist(A: Floats, B: Floats, name: str, n_threads: int) -> Floats:
    """Unlike a matrix product, SciPy's sums give a row the same digits whatever is beside it."""
    return in_threads(lambda rows: cdist(A[rows], B, name), len(A), n_threads)


def spreads_of(features: Floats) -> Floats:
    spreads = features.std(axis=0)
    return np.where(spreads > 1e-12 * np.abs(features).max(axis=0), spreads, 1.0)
