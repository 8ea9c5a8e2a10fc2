"""Rows of numbers: the abundances of taxa, and measurements in unlike units."""

from typing import Any

import numpy as np

from medlvq._native import core
from medlvq._util.checks import check_choice
from medlvq._util.typing import Array, Floats
from medlvq.proximity._base import read_vectors
from medlvq.proximity._field import FieldMetric, spreads_of, threaded_cdist
from medlvq.proximity._tables import packed

_N_QUANTILES = 65


def read_measurements(row: Floats) -> Floats:
    if not np.isfinite(row).all():
        raise ValueError(
            f"has a missing or infinite value at place {np.isfinite(row).argmin() + 1}"
        )
    return row


def read_sample(row: Floats) -> Floats:
    if read_measurements(row).min() < 0:
        raise ValueError("has a negative abundance")
    if not row.any():
        raise ValueError("has only zeros")
    return row


class _RowMetric(FieldMetric):
    _takes_table = True

    def _read(self, X: Any) -> Array:
        return read_vectors(X)


class Abundance(_RowMetric):
    """An ecological distance between samples, from the counts or shares of their taxa.

    Each sample is first divided by its total. In a table, new samples' taxa are found by name: an
    absent one is 0, and one that training did not have is left out.

    Parameters
    ----------
    measure : "bray_curtis", "jaccard", "aitchison" or "hellinger", default="bray_curtis"
        Jaccard's compares which taxa are present. Aitchison's is the Euclidean distance of centred
        log-ratios, with half the training samples' median smallest share added to every share.
        Hellinger's is that of the shares' roots.

    Examples
    --------
    >>> from medlvq.proximity import Abundance
    >>> Abundance().pairwise([[1, 3]], [[25, 75], [2, 2]])
    array([[0.  , 0.25]])
    """

    kind = "abundances"
    _columns_are = "taxa"
    pseudocount_ = 0.0

    def __init__(self, measure: str = "bray_curtis") -> None:
        self.measure = measure

    def _read(self, X: Any) -> Array:
        check_choice("measure", self.measure, ("bray_curtis", "jaccard", "aitchison", "hellinger"))
        rows = super()._read(X)
        if (is_bad := (rows.min(axis=1) < 0) | ~rows.any(axis=1)).any():
            fault = "a negative abundance" if rows[is_bad.argmax()].any() else "only zeros"
            raise ValueError(f"X[{is_bad.argmax()}] has {fault}.")
        return rows

    def _learn(self, objects: Array, y: Any) -> None:
        if self.measure == "aitchison":
            smallest = _shares(objects).min(axis=1, where=objects > 0, initial=1)
            self.pseudocount_ = float(np.median(smallest)) / 2

    def _features(self, objects: Array) -> Array:
        if self.measure == "jaccard":
            return packed(objects)
        if self.measure != "aitchison":
            return np.sqrt(_shares(objects)) if self.measure == "hellinger" else _shares(objects)
        if not self.pseudocount_:
            raise ValueError("Aitchison's distance learns its pseudocount: call fit first.")
        logs = np.log(_shares(objects) + self.pseudocount_)
        return logs - logs.mean(axis=1, keepdims=True)

    def _compare(self, A: Array, B: Array, n_threads: int) -> Array:
        if self.measure == "jaccard":
            return core.jaccard(A, B, n_threads)
        if self.measure == "bray_curtis":  # Both rows sum to 1, so its denominator is 2.
            return threaded_cdist(A, B, "cityblock", n_threads) / 2
        return threaded_cdist(A, B, "euclidean", n_threads)


def _shares(rows: Array) -> Floats:
    rows = np.ascontiguousarray(rows, dtype=np.float64)  # so that each row is summed alike
    return rows / rows.sum(axis=1, keepdims=True)


class Standardised(_RowMetric):
    """A distance between rows of measurements, in which no column counts more for its unit.

    Parameters
    ----------
    ranks : bool, default=False
        By default, the Euclidean distance with each column over its training spread. With ranks,
        the Manhattan distance of the values' places in the training data, which suits skewed ones.

    Examples
    --------
    >>> from medlvq.proximity import Standardised
    >>> Standardised().fit([[0, 0], [2, 2000]]).pairwise([[0, 0]], [[3, 4000]])
    array([[5.]])
    """

    kind = "vectors"

    def __init__(self, *, ranks: bool = False) -> None:
        self.ranks = ranks

    def _learn(self, objects: Array, y: Any) -> None:
        rows, levels = objects.astype(np.float64), np.linspace(0, 1, _N_QUANTILES)
        self.scales_ = np.quantile(rows, levels, axis=0) if self.ranks else spreads_of(rows)[None]

    def _features(self, objects: Array) -> Floats:
        if not self.ranks:
            return objects / self.scales_
        # Where quantiles coincide, a search from each end and their mean give the middle rank.
        levels = np.linspace(0, 1, len(self.scales_))
        columns = zip(objects.T.astype(np.float64), self.scales_.T, strict=True)
        ranks = [np.interp(x, q, levels) - np.interp(-x, -q[::-1], levels) for x, q in columns]
        return np.column_stack(ranks) / 2

    def _compare(self, A: Floats, B: Floats, n_threads: int) -> Floats:
        return threaded_cdist(A, B, "cityblock" if self.ranks else "euclidean", n_threads)
