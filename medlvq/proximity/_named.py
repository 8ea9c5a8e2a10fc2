"""The metrics that have a name: SciPy's, with faster paths for the common ones, and Levenshtein."""

import warnings
from collections.abc import Hashable
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.exceptions import DataConversionWarning

from medlvq._native import core
from medlvq._util.extras import needs_extra
from medlvq._util.typing import Array, Floats
from medlvq.proximity._base import Proximity, read_vectors
from medlvq.proximity._tables import packed

# With fewer features SciPy's direct sums are as quick as a matrix product, and more exact.
_BLAS_FEATURES = 16
# A matrix product gives a squared distance by cancellation. Below this share of the squared norms
# too few digits are left, and the pair is computed directly.
_CANCELLED = 1e-4
_OF_BITS = (
    "dice",
    "jaccard",
    "kulczynski1",
    "rogerstanimoto",
    "russellrao",
    "sokalmichener",
    "sokalsneath",
    "yule",
)


class VectorMetric(Proximity):
    """One of SciPy's metrics, by name."""

    symmetric = _takes_table = True

    def __init__(self, name: str) -> None:
        self.name = name

    def _read(self, X: Any) -> Array:
        return read_vectors(X)

    def _learn(self, objects: Array, y: Any) -> None:
        if self.name in _OF_BITS and objects.dtype != bool and not np.isin(objects, (0, 1)).all():
            warnings.warn(
                f"{self.name!r} compares rows of 0 and 1, so every other value counts as 1. For "
                "counts or amounts try 'braycurtis'.",
                DataConversionWarning,
                stacklevel=2,
            )
        # SciPy would take these scales from whichever two sets it is given.
        if self.name in ("seuclidean", "se", "s"):
            variances = objects.var(axis=0, ddof=1, dtype=np.float64)
            self.scales_ = {"V": np.where(variances > 0, variances, 1.0)}
        elif self.name in ("mahalanobis", "mahal", "mah"):
            covariance = np.atleast_2d(np.cov(objects, rowvar=False))
            spreads = np.sqrt(np.where(covariance.diagonal() > 0, covariance.diagonal(), 1.0))
            units = np.outer(spreads, spreads)  # so that no feature is dropped for its unit
            self.scales_ = {"VI": np.linalg.pinv(covariance / units, hermitian=True) / units}
        else:
            self.scales_ = {}

    def _block(self, A: Array, B: Array, n_threads: int) -> Array:
        if self.name == "jaccard":
            return core.jaccard(packed(A), packed(B), n_threads)
        if self.name in _OF_BITS:
            return cdist(A != 0, B != 0, self.name)
        A, B = A.astype(np.float64, copy=False), B.astype(np.float64, copy=False)
        if A.shape[1] >= _BLAS_FEATURES:
            if self.name in ("euclidean", "sqeuclidean"):
                squares = _squared_distances(A, B)
                return np.sqrt(squares, out=squares) if self.name == "euclidean" else squares
            if self.name == "cosine":
                return _cosine_distances(A, B)
        block = cdist(A, B, self.name, **self.scales_)
        if self.name in ("jensenshannon", "js"):
            # For proportional rows SciPy may take the root of a sum that has rounded below 0.
            a_fit, b_fit = ((rows.min(axis=1) >= 0) & rows.any(axis=1) for rows in (A, B))
            block[np.isnan(block) & a_fit[:, None] & b_fit] = 0
        return block


def is_scipy_metric(name: str) -> bool:
    try:
        cdist(np.eye(3)[:, :2], np.eye(2), name)
    except ValueError:
        return False
    return True


def _squared_distances(A: Floats, B: Floats) -> Floats:
    # A median as the origin removes a common offset, and keeps whole numbers whole and exact.
    origin = np.sort(B[:31], axis=0)[(len(B[:31]) - 1) // 2]
    A, B = A - origin, B - origin
    a_norms, b_norms = np.einsum("ij,ij->i", A, A)[:, None], np.einsum("ij,ij->i", B, B)[:, None]
    squares = (
        np.hstack([A, a_norms, np.ones_like(a_norms)])
        @ np.hstack([-2 * B, np.ones_like(b_norms), b_norms]).T
    )
    is_cancelled = squares < _CANCELLED * a_norms
    for row in np.flatnonzero(is_cancelled.any(axis=1)):
        columns = np.flatnonzero(is_cancelled[row])
        squares[row, columns] = np.square(B[columns] - A[row]).sum(axis=1)
    return squares


def _cosine_distances(A: Floats, B: Floats) -> Floats:
    with np.errstate(invalid="ignore"):  # a zero vector gives NaN, which is reported by its pair
        A, B = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True) for vectors in (A, B))
    # For unit vectors this is 1 - cos, and it is exactly 0 for equal ones.
    return _squared_distances(A, B) / 2


class Levenshtein(Proximity):
    """Edit distance between strings, or between sequences of tokens."""

    symmetric = True
    _cells_per_block = 2**18

    def _read(self, X: Any) -> Array:
        strings = super()._read(X)
        if strings.shape[1:] == (1,):  # a table with one column
            strings = strings[:, 0]
        if strings.ndim != 1:
            raise ValueError(f"X must be a sequence of strings, but it has shape {strings.shape}.")
        if strings.dtype.kind not in "US":
            for row, string in enumerate(strings):
                is_tokens = isinstance(string, list | tuple) and all(
                    isinstance(t, Hashable) for t in string
                )
                if not (isinstance(string, str | bytes) or is_tokens):
                    raise ValueError(
                        f"X[{row}] is {string!r:.60}, and 'levenshtein' needs strings."
                    )
        return strings

    def _block(self, A: Array, B: Array, n_threads: int) -> Array:
        with needs_extra("strings"):
            from rapidfuzz import distance, process

        scorer = distance.Levenshtein.distance
        return process.cdist(A.tolist(), B.tolist(), scorer=scorer, workers=n_threads)
