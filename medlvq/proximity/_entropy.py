"""The residual-entropy similarity (Cazzanti and Gupta 2006)."""

from typing import Any

import numpy as np

from medlvq._native import core
from medlvq._util.checks import require_memory
from medlvq._util.typing import Array, Floats
from medlvq.proximity._tables import TableProximity, packed, value_codes


class ResidualEntropy(TableProximity):
    """``-H(A and B) + H(A - B) / 2 + H(B - A) / 2``, in bits.

    H(F) is the entropy of the context's rows that contain the features F, and 0 if none does. With
    many features few rows contain any of these sets, and nearly all pairs get the same value.

    The context is the distinct rows given to `fit`. **A model that uses this similarity keeps
    them**, in memory and in its file.

    Parameters
    ----------
    rows : {"sets", "records"}, default="sets"
        Whether a row's features are its 1s, or all its (attribute, value) pairs.

    Examples
    --------
    >>> from medlvq.proximity import ResidualEntropy
    >>> sets = [[1, 1, 0], [1, 0, 1], [0, 0, 1]]
    >>> ResidualEntropy().fit(sets).pairwise(sets[:1], sets).round(2)
    array([[ 1.58, -0.5 , -1.08]])
    """

    _cells_per_block = 2**18

    symmetric = False

    def __init__(self, *, rows: str = "sets") -> None:
        self.rows = rows

    def _learn(self, objects: Array, y: Any) -> None:
        self.n_features_in_ = objects.shape[1]
        first, _, self.counts_ = _pooled(*self._features(objects))
        self.context_ = objects[first]

    def _block(self, A: Array, B: Array, n_threads: int) -> Floats:
        self._check_context(A)
        context, a, b = self._features(self.context_, A, B)
        holders = packed(np.pad(context.T, ((0, -context.shape[1] % 64), (0, 0))))
        (a_first, a_pool, _), (b_first, b_pool, _) = _pooled(a), _pooled(b)
        values = core.residual_entropy(
            packed(a[a_first]), packed(b[b_first]), holders, self.counts_, n_threads
        )
        return values[np.ix_(a_pool, b_pool)]

    def _features(self, *tables: Array) -> list[Array]:
        """Each table as bits, with a column for each feature that any of them has."""
        if self.rows == "sets":
            return [table.astype(bool) for table in tables]
        codes = value_codes([[]] * tables[0].shape[1], *tables)
        sizes = np.max([table.max(axis=0) for table in codes], axis=0) + 1
        require_memory(
            2 * sum(map(len, tables)) * int(sizes.sum()),
            f"ResidualEntropy on {sizes.sum():,} distinct values",
            "It is meant for categories: put numbers into bins first.",
        )
        bits = [np.zeros((len(table), sizes.sum()), dtype=bool) for table in tables]
        for table_bits, table_codes in zip(bits, codes, strict=True):
            np.put_along_axis(table_bits, table_codes + sizes.cumsum() - sizes, True, axis=1)
        return bits


def _pooled(bits: Array) -> tuple[Array, Array, Array]:
    """The first of each set of equal rows, each row's set, and the sets' sizes."""
    words = packed(bits)
    keys = words.view(f"V{words.itemsize * words.shape[1]}")[:, 0]
    return np.unique(keys, return_index=True, return_inverse=True, return_counts=True)[1:]
