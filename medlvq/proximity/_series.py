"""Series of numbers in time, of any lengths."""

from typing import Any

import numpy as np

from medlvq._util.checks import check_number
from medlvq._util.extras import needs_extra
from medlvq._util.typing import Array, Floats
from medlvq.proximity._field import FieldMetric, read_each

LONGEST_SERIES = 100_000


def read_series(item: Any) -> Floats:
    """Without the NaN that pad a short series in a table."""
    try:
        values = np.asarray(item, dtype=np.float64)
    except (ValueError, TypeError):
        raise ValueError("holds something other than numbers") from None
    if values.ndim != 1:
        raise ValueError(f"has the shape {values.shape}, and a series is one row of numbers")
    if not (given := np.flatnonzero(~np.isnan(values))).size:
        raise ValueError("is empty")
    if given[-1] >= LONGEST_SERIES:
        raise ValueError(f"has {given[-1] + 1:,} values, over the limit of {LONGEST_SERIES:,}")
    if not np.isfinite(values := values[: given[-1] + 1]).all():
        raise ValueError(
            f"has a gap or an infinite value at step {np.isfinite(values).argmin() + 1}"
        )
    return values.copy()


class _SeriesMetric(FieldMetric):
    kind = "series"
    _columns_are = "places"

    def _read(self, X: Any) -> Array:
        return read_each(super()._read(X), read_series)

    def _learn(self, objects: Array, y: Any) -> None:
        self.length_ = int(np.median(list(map(len, objects))))


class DTW(_SeriesMetric):
    """Dynamic time warping within a Sakoe-Chiba band, by dtaidistance.

    Parameters
    ----------
    window : float, default=0.1
        How far a step may move, as a share of the median training length, beyond any difference of
        the two lengths.
    derivative : bool, default=False
        Warp the slopes and not the values (Keogh and Pazzani 2001).

    Examples
    --------
    >>> from medlvq.proximity import DTW
    >>> DTW().fit([[0, 1, 0]]).pairwise([[0, 1, 0]], [[0, 0, 1, 0], [0, 3, 0]])
    array([[0., 2.]])
    """

    _is_costly = True
    _prefer = "processes"  # dtaidistance holds the GIL
    _cells_per_block = 2**16

    def __init__(self, window: float = 0.1, *, derivative: bool = False) -> None:
        self.window = window
        self.derivative = derivative

    def _features(self, objects: Array) -> list[Floats]:
        # dtaidistance takes only arrays that it could write to, which a worker's are not.
        return [_slopes(values) if self.derivative else values.copy() for values in objects]

    def _compare(self, A: list[Floats], B: list[Floats], n_threads: int) -> Floats:
        with needs_extra("series"):
            from dtaidistance import dtw

        distances = dtw.distance_matrix_fast(
            A + B,
            block=((0, len(A)), (len(A), len(A) + len(B))),
            window=round(min(check_number("window", self.window), 1e3) * self.length_) + 1,
            compact=True,
            parallel=n_threads > 1,
            use_pruning=False,
        )
        return np.asarray(distances).reshape(len(A), len(B))


def _slopes(x: Floats) -> Floats:
    """The mean of the slope from the left neighbour and the slope between both neighbours."""
    return (x[1:-1] - x[:-2] + (x[2:] - x[:-2]) / 2) / 2 if len(x) > 2 else x[-1:] - x[:1]


class Resampled(_SeriesMetric):
    """The Euclidean distance of two series, each interpolated to the median training length.

    Parameters
    ----------
    spectrum : bool, default=False
        Compare the magnitudes of their Fourier transforms, which a shift in time does not change.

    Examples
    --------
    >>> from medlvq.proximity import Resampled
    >>> Resampled().fit([[0, 1, 2]]).pairwise([[0, 1, 2]], [[0, 2], [0, 0, 2]])
    array([[0., 1.]])
    """

    def __init__(self, *, spectrum: bool = False) -> None:
        self.spectrum = spectrum

    def _features(self, objects: Array) -> Floats:
        steps = np.linspace(0, 1, self.length_)
        rows = [
            x if len(x) == len(steps) else np.interp(steps, np.linspace(0, 1, len(x)), x)
            for x in objects
        ]
        return np.array([np.abs(np.fft.rfft(x)) for x in rows] if self.spectrum else rows)
