"""The (metric, training object) pairs that a prediction evaluates."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from medlvq._columns.metric import FittedMetric
from medlvq._util.typing import Array, Floats, Indices


@dataclass(frozen=True)
class Prototypes:
    """M pairs, ordered by metric. Each costs a new object one evaluation."""

    metrics: tuple[FittedMetric, ...]
    metric_places: Indices  # (M,), among `metrics`
    rows: Indices  # (M,), in the training data
    labels: Array  # (M,)
    objects: Array | None  # the M objects themselves, unless the values are precomputed

    def __len__(self) -> int:
        return len(self.rows)

    def convert(self, method: Callable[[FittedMetric, Array], Floats], values: Array) -> Floats:
        """Apply a method of `FittedMetric` to (n, M) values, each column under its own metric."""
        if len(self.metrics) == 1:
            return method(self.metrics[0], values)
        parts = [values[:, self.metric_places == place] for place in range(len(self.metrics))]
        return np.hstack(list(map(method, self.metrics, parts)))
