"""A fitted model, and the path from new objects to their labels."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from medlvq._columns.inputs import Inputs
from medlvq._columns.metric import FittedMetric
from medlvq._columns.sources import MatrixSource, MetricSource
from medlvq._data.ids import column_ids
from medlvq._predictor.heads import Head
from medlvq._util.typing import Array, Floats, Indices


@dataclass(frozen=True)
class Prototypes:
    """M (metric, training object) pairs, ordered by metric. Each costs one evaluation."""

    metrics: tuple[FittedMetric, ...]
    metric_places: Indices  # (M,), among `metrics`
    rows: Indices  # (M,), in the training data
    labels: Array  # (M,)
    objects: Array | None  # the M objects themselves, unless the values are precomputed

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

    form: Literal["values", "dissimilarities", "similarities"]
    centres: Floats | None = None
    scales: Floats | None = None

    def of(self, values: Floats, prototypes: Prototypes) -> Floats:
        if self.form != "values":
            values = prototypes.convert(getattr(FittedMetric, self.form), values)
        if self.centres is None or self.scales is None:
            return values
        return (values - self.centres) / self.scales


@dataclass(frozen=True)
class Cut:
    """Of two classes, `pos_label` is predicted where its own score is above `threshold`."""

    threshold: float = 0.0
    pos_label: Any = None  # None means the second class, and is always so with more than two


@dataclass(frozen=True)
class Predictor:
    """objects -> values to the `prototypes` -> `features` -> the `head`'s scores -> the `cut`."""

    classes: Array
    inputs: Inputs
    prototypes: Prototypes
    features: Features
    head: Head
    cut: Cut = field(default_factory=Cut)
    # What the fit reports and prediction does not need, by the name of the public attribute.
    record: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def sign(self) -> int:
        """Times this, a score in favour of the second class is one of the positive class."""
        return -1 if len(self.classes) == 2 and self.cut.pos_label == self.classes[0] else 1

    def value_blocks(
        self, X: Any, n_threads: int | None = None, n_jobs: int | None = None
    ) -> Iterator[Floats]:
        """The values of the objects in `X` to the prototypes, some rows at a time."""
        inputs, prototypes = self.inputs, self.prototypes
        (metric,) = prototypes.metrics
        if metric.proximity is None or prototypes.objects is None:
            matrix = inputs.read_matrix(X, metric, inputs.ids, n_threads)
            blocks = MatrixSource(matrix, metric.is_similarity).blocks(prototypes.rows)
        else:
            objects = inputs.read_objects(X, metric.proximity)
            source = MetricSource(metric.proximity, objects, prototypes.objects, n_threads, n_jobs)
            blocks = replace(source, training_rows=prototypes.rows, largest=metric.largest).blocks()
        return (metric.clean(block) for _, block in blocks)

    def value_names(self) -> Array:
        """The names that scikit-learn gives to the columns of `transform`."""
        prefix = self.inputs.estimator.lower()
        return np.array([f"{prefix}{k}" for k in range(len(self.prototypes.rows))], dtype=object)

    def read_values(self, P: Any, n_threads: int | None = None) -> Floats:
        """Check values to the prototypes that the caller computed. Named columns are aligned."""
        inputs, prototypes, wanted = self.inputs, self.prototypes, None
        if (columns := column_ids(P)) is not None:
            wanted = self.value_names()
            if set(columns) != set(wanted):
                wanted = None if inputs.ids is None else inputs.ids[prototypes.rows]
        (metric,) = prototypes.metrics
        values = inputs.read_matrix(P, metric, wanted, n_threads, len(prototypes.rows))
        return prototypes.convert(FittedMetric.clean, values)

    def scores(self, values: Floats) -> Floats:
        """The head's scores, before the cut."""
        return self.head.scores(self.features.of(values, self.prototypes))

    def probabilities(self, values: Floats) -> Floats:
        return self.head.probabilities(self.features.of(values, self.prototypes))

    def decision(self, values: Floats) -> Floats:
        """The scores after the cut. Of two classes, above 0 always means the second."""
        decision = self.scores(values) - self.sign * self.cut.threshold
        if self.sign == -1:
            # A score right on the threshold is not positive, so here it must come out above 0.
            decision[decision == 0] = np.finfo(np.float64).tiny
        return decision

    def labels(self, decision: Floats) -> Array:
        return self.classes[winners(decision)]

    def reasons(self, values: Floats, decision: Floats) -> tuple[Indices, Floats | None]:
        """The prototypes behind each decision, the most telling first, and any contributions."""
        return self.head.reasons(self.features.of(values, self.prototypes), winners(decision))

    def explain(self, values: Floats) -> dict[str, Array]:
        decision = self.decision(values)
        places, contributions = self.reasons(values, decision)
        objects, places = np.repeat(np.arange(len(values)), places.shape[1]), places.ravel()
        return {
            "object": objects,
            "prediction": self.labels(decision)[objects],
            "prototype": self.prototypes.rows[places],
            "prototype_label": self.prototypes.labels[places],
            "value": values[objects, places],
        } | ({} if contributions is None else {"contribution": contributions[objects, places]})


def winners(decision: Floats) -> Indices:
    """The place of each predicted class. A tie goes to the first."""
    return (decision > 0).astype(np.intp) if decision.ndim == 1 else decision.argmax(axis=1)
