"""The value difference metric (Stanfill and Waltz 1986)."""

from typing import Any

import numpy as np

from medlvq._util.checks import check_number
from medlvq._util.typing import Array, Floats
from medlvq.proximity._tables import TableProximity, distinct_values, value_codes


class ValueDifference(TableProximity):
    """A dissimilarity of records under which two values are close if they predict the same classes.

    It is the sum over attributes of ``(sum over classes of |P(c | x) - P(c | x')|^k)^(r / k)``. A
    value that `fit` never saw has probability 0 for every class. It learns from labels, so pass it
    as ``metric=``, which fits it inside each fold, and do not compute a matrix with it beforehand.

    Parameters
    ----------
    k : float, default=1
    r : float, default=2

    Examples
    --------
    >>> from medlvq.proximity import ValueDifference
    >>> records, y = [["red"], ["pink"], ["green"]], ["ripe", "ripe", "raw"]
    >>> ValueDifference().fit(records, y).pairwise(records[:1], records)
    array([[0., 0., 4.]])
    """

    is_similarity = False
    _learns_labels = True

    def __init__(self, k: float = 1, r: float = 2) -> None:
        self.k = k
        self.r = r

    def _read(self, X: Any) -> Array:
        check_number("k", self.k, zero_allowed=False)
        check_number("r", self.r, zero_allowed=False)
        return super()._read(X)

    def _learn(self, objects: Array, y: Any) -> None:
        if y is None or np.shape(y) != (len(objects),):
            raise ValueError(
                f"ValueDifference learns from labels: y must have {len(objects)} of them."
            )
        classes = value_codes([[]], np.asarray(y)[:, None])[0][:, 0]
        self.n_features_in_ = objects.shape[1]
        self.values_ = distinct_values(objects)
        self.probabilities_ = []
        for codes in value_codes(self.values_, objects)[0].T:
            counts = np.zeros((codes.max() + 1, classes.max() + 1))
            np.add.at(counts, (codes, classes), 1)
            self.probabilities_.append(counts / counts.sum(axis=1, keepdims=True))

    def _block(self, A: Array, B: Array, n_threads: int) -> Floats:
        self._check_context(A)
        a_codes, b_codes = value_codes(self.values_, A, B)
        total = np.zeros((len(A), len(B)))
        for known, a, b in zip(self.probabilities_, a_codes.T, b_codes.T, strict=True):
            profiles = np.pad(known, ((0, 1), (0, 0)))  # the last row is for unseen values
            a_values, a_places = np.unique(np.minimum(a, len(known)), return_inverse=True)
            b_values, b_places = np.unique(np.minimum(b, len(known)), return_inverse=True)
            powers = sum(np.abs(p[a_values, None] - p[b_values]) ** self.k for p in profiles.T)
            total += np.power(powers, self.r / self.k)[:, b_places][a_places]
        return total
