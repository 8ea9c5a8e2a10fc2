"""What a model evaluates, and how those values become features."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from medlvq._columns.metric import FittedMetric
from medlvq._util.typing import Array, Floats, Indices


@dataclass(frozen=True)
class Prototypes:
    """M (metric, training object) pairs, ordered by metric. Each costs one evaluation."""

    metrics: tuple[FittedMetric, ...]
    metric_places: Indices  # (M,), among `metrics`
    rows: Indices  # (M,), in the training data
    labels: Array  # (M,)
    objects: Array | None  # the M objects themselves, unless the values are precomputed
    importances: Floats  # each metric's share of the model

    @cached_property
    def by_metric(self) -> list[tuple[FittedMetric, Indices, Any]]:
        """Each metric with its prototypes' rows, if any, and their objects as it reads them."""
        parts = []
        for place, metric in enumerate(self.metrics):
            is_own, objects = self.metric_places == place, self.objects
            if objects is not None and len(self.metrics) > 1:
                objects = objects[is_own]
                if (
                    metric.proximity
                    and objects.dtype == object
                    and objects.ndim == 1
                    and is_own.any()
                ):
                    objects = metric.proximity._read(list(objects))
            parts.append((metric, self.rows[is_own], objects))
        return parts

    @property
    def metric_names(self) -> Array:
        """The name of each prototype's metric."""
        return np.array([metric.name for metric in self.metrics])[self.metric_places]

    def nearest(self, values: Floats, is_barred: Any = False) -> Floats:
        """For each object and metric the least dissimilarity, or 0 if the metric is not used."""
        distances = np.where(is_barred, np.inf, self.convert(FittedMetric.dissimilarities, values))
        parts = (distances[:, self.metric_places == place] for place in range(len(self.metrics)))
        return np.column_stack(
            [part.min(axis=1, initial=np.inf if part.size else 0) for part in parts]
        )

    def keys(self, n_objects: int) -> Indices:
        return self.metric_places * n_objects + self.rows

    def convert(self, method: Callable[[FittedMetric, Array], Floats], values: Array) -> Floats:
        """Apply a method of `FittedMetric` to (n, M) values, each column under its own metric."""
        if len(self.metrics) == 1:
            return method(self.metrics[0], values)
        parts = [values[:, self.metric_places == place] for place in range(len(self.metrics))]
        return np.hstack(list(map(method, self.metrics, parts)))


@dataclass(frozen=True)
class Features:
    """One feature for each prototype: its value in some form, and perhaps standardised."""

    form: Literal["values", "dissimilarities", "ranked", "similarities"]
    centres: Floats | None = None
    scales: Floats | None = None

    def of(self, values: Floats, prototypes: Prototypes) -> Floats:
        if self.form != "values":
            values = prototypes.convert(getattr(FittedMetric, self.form), values)
        if self.centres is None or self.scales is None:
            return values
        return (values - self.centres) / self.scales


@dataclass(frozen=True, kw_only=True)
class KernelFeatures(Features):
    """Each prototype's dissimilarity, through a kernel."""

    widths: Floats
    powers: Floats

    def of(self, values: Floats, prototypes: Prototypes) -> Floats:
        return kernel(super().of(values, prototypes), self.widths, self.powers)


def kernel(dissimilarities: Array, width: Floats | float, power: Floats | float) -> Array:
    """exp(-(d / width)^power) for a power of 1 or 2, with the exponent held above -20.

    Smaller values would add nothing, and their products are subnormal numbers, which are slow.
    """
    with np.errstate(over="ignore"):
        ratios = dissimilarities / width
        if np.any(is_squared := np.equal(power, 2)):
            np.square(ratios, out=ratios, where=bool(np.all(is_squared)) or is_squared)
    return np.exp(np.negative(np.minimum(ratios, 20, out=ratios), out=ratios), out=ratios)
