"""What ``metric=`` means, and the one place that knows the sign and the scale of its values."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from medlvq._native import Matrix
from medlvq._util.typing import Array, Floats
from medlvq.proximity._base import Proximity

# One of several metrics goes by its key in a dict, or else by its place on the last axis of `X`.
Name = str | int | None


def named_metrics(metric: Any, n_layers: int = 1) -> dict[Name, Any]:
    """Each metric by its name. `n_layers` is the V of a precomputed N x N x V array."""
    if not isinstance(metric, Mapping):
        return dict.fromkeys(range(n_layers) if n_layers > 1 else [None], metric)
    if not metric or not all(isinstance(name, str) for name in metric):
        raise ValueError("A dict of metrics needs one or more entries, with text as their keys.")
    if len(set(map(is_precomputed, metric.values()))) > 1:
        raise ValueError("Either all of the metrics must be precomputed, or none.")
    return dict(metric)


def is_precomputed(metric: Any) -> bool:
    if isinstance(metric, Mapping):
        return any(map(is_precomputed, metric.values()))
    return isinstance(metric, str) and metric in ("precomputed", "precomputed_similarity")


@dataclass(frozen=True)
class FittedMetric:
    """A metric as training left it. The models see its values only through these methods."""

    proximity: Proximity | None  # None if the values are precomputed
    is_similarity: bool
    largest: float = 0.0  # of the values seen in training
    name: Name = None

    def clean(self, block: Array) -> Floats:
        """A checked block as a new float64 array, with any rounding below zero removed."""
        if self.is_similarity:
            return np.array(block, dtype=np.float64, order="C")
        return np.maximum(block, 0.0, dtype=np.float64, order="C")

    def dissimilarities(self, values: Floats) -> Floats:
        """Smaller is more alike, and none is negative: a similarity s becomes largest - s."""
        return np.maximum(self.largest - values, 0.0) if self.is_similarity else values

    def ranked(self, values: Floats) -> Floats:
        """`dissimilarities`, but a row that exceeds `largest` keeps its order, not a tie at 0."""
        if not self.is_similarity:
            return values
        return np.maximum(values.max(axis=1, keepdims=True), self.largest) - values

    def similarities(self, values: Floats) -> Floats:
        """Larger is more alike: a dissimilarity d becomes -d."""
        return values if self.is_similarity else -values

    def scale_for(self, values: Array) -> float:
        """The power of two that brings a typical dissimilarity near 1.

        The kernels compute in float32, so they need values of a moderate size whatever the unit of
        the metric. Multiplying by a power of two changes no digit.
        """
        sample = values[:: -(-len(values) // 61), :: -(-values.shape[1] // 64)]
        sample = np.sort(self.dissimilarities(self.clean(sample)), axis=None)
        positive = sample[sample > 0]
        exponent = math.frexp(positive[len(positive) // 2])[1] if positive.size else 0
        limit = 126 if values.itemsize <= 4 else 1022  # the scale itself must fit the working type
        return math.ldexp(1.0, -min(max(exponent, -limit), limit))

    def as_matrix(self, values: Array, scale: float) -> Matrix:
        """The kernels' view of `values`, without a copy: their dissimilarities times `scale`."""
        if self.is_similarity:
            return Matrix(values, -scale, float(values.dtype.type(self.largest)) * scale)
        return Matrix(values, scale)
