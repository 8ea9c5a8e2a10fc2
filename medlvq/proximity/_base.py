"""What every metric and similarity is to the estimators."""

from collections.abc import Iterable, Mapping, Set
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator

from medlvq._native import thread_count
from medlvq._util.typing import Array, Floats
from medlvq.proximity._measuring import Measurer, Side
from medlvq.proximity._store import Store
from medlvq.proximity._values import as_real_array, check_finite, dense


class Proximity(BaseEstimator):
    """A measure of how alike two objects are, which may learn a context from training data.

    A subclass says what its objects are (`_read`), what it learns (`_learn`) and how it computes
    a block of values (`_block`).
    """

    is_similarity = False
    symmetric = False  # whether the value of a to b is that of b to a
    _store: Store | None = None  # where its values are remembered, if it was given inside `Cached`
    _is_costly = False  # so that it pays to evaluate only half of a symmetric square
    _is_users = False  # a user's function, whose direction may have been declared wrongly
    _learns_labels = False  # so that it must be fitted again without any held-out objects
    # How the columns of a new table are found: by name, by name with gaps allowed, or by place.
    _columns_are: Literal["features", "taxa", "places"] = "features"
    _takes_table = False  # objects are the rows of a table, whose width must not change
    _prefer: Literal["threads", "processes"] = "threads"  # for joblib
    _cells_per_block = 2**20

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the context, if the measure has one, from the training objects.

        Parameters
        ----------
        X : N objects
        y : array-like of shape (N,), default=None
            Only a measure that learns from labels needs them.
        """
        self._learn(self._read(X), y)
        return self

    def pairwise(self, A: Any, B: Any) -> Floats:
        """The values of the objects in `A` to those in `B`, of shape (len(A), len(B))."""
        rows, columns = self._read(A), self._read(B)
        if self._takes_table and rows.shape[1] != columns.shape[1]:
            raise ValueError(f"A has {rows.shape[1]} features, but B has {columns.shape[1]}.")
        if self._store is not None or (A is B and self.symmetric and self._is_costly):
            side = Side(rows, np.arange(len(rows)))
            return Measurer(self).block(
                side, side if A is B else Side(columns, np.arange(len(columns)))
            )
        return np.asarray(self._block(rows, columns, thread_count()), dtype=np.float64)

    def _read(self, X: Any) -> Array:
        """Check `X` and return it as an array with an object at each place on the first axis."""
        X = dense(X)
        if isinstance(X, str | bytes | Mapping | Set) or not (
            isinstance(X, Iterable) or hasattr(X, "__array__")
        ):
            raise TypeError(f"X must be a sequence of objects; got one {type(X).__name__}.")
        objects = np.asarray(X) if hasattr(X, "__array__") else np.fromiter(X, dtype=object)
        if objects.ndim == 0 or not len(objects):
            raise ValueError(f"X has 0 objects (shape={objects.shape}), and 1 or more are needed.")
        return objects

    def _learn(self, objects: Array, y: Any) -> None:
        pass

    def _block(self, A: Array, B: Array, n_threads: int) -> Array:
        raise NotImplementedError


def read_vectors(X: Any) -> Array:
    vectors = check_table(as_real_array(dense(X)))
    check_finite(vectors)
    return vectors


def check_table(table: Array) -> Array:
    """The messages are those that users of scikit-learn know."""
    if table.ndim != 2:
        raise ValueError(
            f"Expected a 2-D array with a row for each object, got shape {table.shape}. Reshape "
            "your data: array.reshape(1, -1) for one object, array.reshape(-1, 1) for one feature."
        )
    for size, what in zip(table.shape, ("sample", "feature"), strict=True):
        if size == 0:
            raise ValueError(
                f"Found array with 0 {what}(s) (shape={table.shape}) while a minimum of 1 is "
                "required."
            )
    return table
