"""Similarities from what two rows share: by count, by Tversky's weights, and by information."""

import math
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from medlvq._util.checks import check_choice, check_number
from medlvq._util.typing import Array, Floats
from medlvq.proximity._tables import TableProximity, distinct_values, value_codes


class Counting(TableProximity):
    """The number of positions at which two rows agree. Values may be of any type.

    Examples
    --------
    >>> from medlvq.proximity import Counting
    >>> Counting().pairwise([["red", "round"]], [["red", "long"], ["red", "round"]])
    array([[1., 2.]])
    """

    def _block(self, A: Array, B: Array, n_threads: int) -> Floats:
        return _agreements(A, B)


class Tversky(TableProximity):
    """Tversky's (1977) similarity of A to B, from the features that they share and do not.

    The contrast is ``theta |A and B| - alpha |A - B| - beta |B - A|``. The ratio is
    ``|A and B| / (|A and B| + alpha |A - B| + beta |B - A|)``, and 1 for two empty sets: Jaccard's
    for ``alpha = beta = 1``, and Dice's for 0.5.

    Parameters
    ----------
    alpha, beta : float
    theta : float, default=1
        Used by the contrast only.
    form : {"ratio", "contrast"}, default="ratio"
    rows : {"sets", "records"}, default="sets"
        Whether a row's features are its 1s, or all its (attribute, value) pairs.

    Examples
    --------
    >>> from medlvq.proximity import Tversky
    >>> Tversky(0.5, 0.5).pairwise([[1, 1, 0]], [[1, 1, 1], [0, 0, 1]])
    array([[0.8, 0. ]])
    """

    def __init__(
        self,
        alpha: float,
        beta: float,
        theta: float = 1,
        form: str = "ratio",
        *,
        rows: str = "sets",
    ) -> None:
        self.alpha = alpha
        self.beta = beta
        self.theta = theta
        self.form = form
        self.rows = rows

    @property
    def symmetric(self) -> bool:  # type: ignore[override]
        return self.alpha == self.beta

    def _read(self, X: Any) -> Array:
        check_choice("form", self.form, ("ratio", "contrast"))
        for name in ("alpha", "beta", "theta"):
            check_number(name, getattr(self, name))
        return super()._read(X)

    def _block(self, A: Array, B: Array, n_threads: int) -> Floats:
        if self.rows == "sets":
            shared, a_only, b_only = _set_parts(A, B, np.ones(A.shape[1]))
        else:
            shared = _agreements(A, B)
            a_only = b_only = A.shape[1] - shared
        unshared = self.alpha * a_only + self.beta * b_only
        if self.form == "contrast":
            return self.theta * shared - unshared
        return _share_of(shared, shared + unshared, if_none=a_only + b_only == 0)


class Lin(TableProximity):
    """Lin's (1998) similarity: the information in what two rows share, over that in both.

    A feature's information is ``-ln P(feature)`` in the context that `fit` is given, where an
    unseen feature counts as seen half a time.

    Parameters
    ----------
    rows : {"sets", "records"}, default="sets"
        Whether a row's features are its 1s, or all its (attribute, value) pairs.

    Examples
    --------
    >>> from medlvq.proximity import Lin
    >>> sets = [[1, 1, 0], [1, 0, 1], [0, 0, 1]]
    >>> Lin().fit(sets).pairwise(sets[:1], sets).round(2)
    array([[1.  , 0.21, 0.  ]])
    """

    def __init__(self, *, rows: str = "sets") -> None:
        self.rows = rows

    def _learn(self, objects: Array, y: Any) -> None:
        self.n_rows_, self.n_features_in_ = objects.shape
        if self.rows == "sets":
            self.values_ = [[1]] * self.n_features_in_
            self.counts_ = list(np.count_nonzero(objects, axis=0)[:, None])
        else:
            self.values_ = distinct_values(objects)
            self.counts_ = [np.bincount(codes) for codes in value_codes(self.values_, objects)[0].T]

    def _block(self, A: Array, B: Array, n_threads: int) -> Floats:
        self._check_context(A)
        if self.rows == "sets":
            shared, a_only, b_only = _set_parts(
                A, B, self._information(np.concatenate(self.counts_))
            )
            return _share_of(shared, shared + a_only + b_only, if_none=1.0)

        a_codes, b_codes = value_codes(self.values_, A, B)
        shared, both = np.zeros((len(A), len(B))), np.zeros((len(A), len(B)))
        for counts, a, b in zip(self.counts_, a_codes.T, b_codes.T, strict=True):
            information = self._information(np.r_[counts, 0])
            in_a, in_b = (information.take(codes, mode="clip") for codes in (a[:, None], b))
            shared += (a[:, None] == b) * in_a
            both += in_a + in_b
        return _share_of(shared, both - shared, if_none=1.0)

    def _information(self, counts: Array) -> Floats:
        # Rounded to a grid on which every sum is exact, so that equal sets give equal values in
        # any order of summing, and a discrete support stays discrete.
        most = 2 * self.n_features_in_ * math.log(2 * self.n_rows_)
        grid = 2.0 ** (math.frexp(most)[1] - 52)
        return np.rint(np.log(self.n_rows_ / np.maximum(counts, 0.5)) / grid) * grid


def _agreements(A: Array, B: Array) -> Floats:
    if A.dtype.kind not in "fb" or B.dtype.kind not in "fb":
        A, B = value_codes([[]] * A.shape[1], A, B)
    differing = cdist(A.astype(np.float64), B.astype(np.float64), "hamming") * A.shape[1]
    return A.shape[1] - np.rint(differing)


def _set_parts(A: Array, B: Array, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """The weight of the features in both sets, only in the first, and only in the second."""
    A, B = A * weights, B.astype(np.float64)
    shared = A @ B.T
    return shared, A.sum(axis=1)[:, None] - shared, B @ weights - shared


def _share_of(part: Floats, whole: Floats, if_none: Any) -> Floats:
    return np.where(whole > 0, part / np.where(whole > 0, whole, 1), if_none)
