"""A fitted model, and the path from new objects to their labels."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from medlvq._columns.inputs import Inputs, layers_of
from medlvq._columns.inspection import warn_if_beyond_training
from medlvq._columns.metric import FittedMetric
from medlvq._columns.sources import MatrixSource, MetricSource
from medlvq._data.ids import as_text, column_ids
from medlvq._predictor.heads import Head, NearestPrototype
from medlvq._predictor.prototypes import Features, Prototypes
from medlvq._util.arrays import side_by_side
from medlvq._util.messages import briefly, naming_metric
from medlvq._util.typing import Array, Floats, Indices
from medlvq.proximity._field import FieldMetric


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
    class_count: Floats | None = None  # the weight of each class; version 1 files lack it
    # What the fit reports and the scores do not need, by the name of the public attribute.
    record: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def sign(self) -> int:
        """Times this, a score in favour of the second class is one of the positive class."""
        return -1 if len(self.classes) == 2 and self.cut.pos_label == self.classes[0] else 1

    def value_blocks(
        self, X: Any, n_threads: int | None = None, n_jobs: int | None = None
    ) -> Iterator[Floats]:
        """The values of the objects in `X` to the prototypes, some rows at a time."""
        inputs, parts = self.inputs, self.prototypes.by_metric
        streams: list[Iterator[Floats]] = []
        if self.prototypes.objects is None:
            layers = layers_of(X, [metric.name for metric in self.prototypes.metrics])
        else:
            layers = [list(X) if isinstance(X, Iterator) else X] * len(parts)
        for (metric, rows, kept), layer in zip(parts, layers, strict=True):
            with naming_metric(metric.name):
                if metric.proximity is None:
                    matrix = inputs.read_matrix(layer, metric, inputs.ids, n_threads)
                    blocks = MatrixSource(matrix, metric.is_similarity).blocks(rows)
                elif len(rows):
                    objects = inputs.read_objects(layer, metric.proximity)
                    blocks = MetricSource(
                        metric.proximity,
                        objects,
                        kept,
                        n_threads,
                        n_jobs,
                        training_rows=rows,
                        largest=metric.largest,
                        name=metric.name,
                    ).blocks()
            if len(rows):
                streams.append(self._cleaned(metric, blocks))
        return streams[0] if len(streams) == 1 else side_by_side(streams)

    def _cleaned(
        self, metric: FittedMetric, blocks: Iterator[tuple[slice, Array]]
    ) -> Iterator[Floats]:
        for _, block in blocks:
            if self.features.form == "dissimilarities":
                warn_if_beyond_training(block, metric)
            yield metric.clean(block)

    def value_names(self) -> Array:
        """The names that scikit-learn gives to the columns of `transform`."""
        prefix = self.inputs.estimator.lower()
        return np.array([f"{prefix}{k}" for k in range(len(self.prototypes.rows))], dtype=object)

    def read_values(self, P: Any, n_threads: int | None = None) -> Floats:
        """Check values to the prototypes that the caller computed. Named columns are aligned."""
        inputs, prototypes, wanted = self.inputs, self.prototypes, None
        width = len(prototypes.rows)
        if (columns := column_ids(P)) is not None:
            wanted = self.value_names()
            # With several metrics an object's id does not tell which column is meant.
            if set(columns) != set(wanted) and len(prototypes.metrics) == 1:
                wanted = None if inputs.ids is None else inputs.ids[prototypes.rows]
                # The ids of objects may be only a left-over index, which the caller need not use.
                if wanted is not None and prototypes.objects is not None:
                    wanted = None if set(wanted).isdisjoint(as_text(columns)) else wanted
        if len(prototypes.metrics) == 1:
            values = inputs.read_matrix(P, prototypes.metrics[0], wanted, n_threads, width)
        else:
            values = inputs.read_matrix(P, None, wanted, n_threads, width)
            for place, metric in enumerate(prototypes.metrics):
                own = np.where(prototypes.metric_places == place, values, 0)
                with naming_metric(metric.name):
                    inputs.read_matrix(own, metric, None, n_threads, width)
        if self.features.form == "dissimilarities":
            for place, metric in enumerate(prototypes.metrics):
                if metric.is_similarity:
                    warn_if_beyond_training(values[:, prototypes.metric_places == place], metric)
        return prototypes.convert(FittedMetric.clean, values)

    def scores(self, values: Floats) -> Floats:
        """The head's scores, before the cut."""
        return self.head.scores(self.features.of(values, self.prototypes))

    def probabilities(self, values: Floats) -> Floats:
        return self.head.probabilities(self.features.of(values, self.prototypes))

    def decision(self, values: Floats) -> Floats:
        """The scores after the cut. Of two classes, above 0 always means the second."""
        decision = self.scores(values) - self.sign * self.cut.threshold
        # In LVQ a tie goes to the larger class, and elsewhere to the first.
        weights = self.class_count if isinstance(self.head, NearestPrototype) else None
        if decision.ndim == 1:
            # A score right on a threshold is not positive, and one of 0 is a tie of the classes.
            second_wins = self.sign == -1
            if weights is not None and self.cut.threshold == 0 and weights[0] != weights[1]:
                second_wins = weights[1] > weights[0]
            if second_wins:
                decision[decision == 0] = np.finfo(np.float64).tiny
        elif weights is not None:
            is_best = decision == decision.max(axis=1, keepdims=True)
            tied = np.flatnonzero(is_best.sum(axis=1) > 1)
            cells = tied, (is_best[tied] * weights).argmax(axis=1)
            decision[cells] = np.maximum(
                np.nextafter(decision[cells], np.inf), decision[cells] + 1e-300
            )
        return decision

    def labels(self, decision: Floats) -> Array:
        return self.classes[winners(decision)]

    def reasons(self, values: Floats, decision: Floats) -> tuple[Indices, Floats | None]:
        """The prototypes behind each decision, the most telling first, and any contributions."""
        return self.head.reasons(self.features.of(values, self.prototypes), winners(decision))

    def training_ids(self, rows: Indices) -> Array:
        return rows if self.inputs.ids is None else self.inputs.ids[rows]

    def typicality(self, values: Floats) -> Floats:
        """The share of the reference objects that are at least as far from their nearest prototype.

        Several metrics count by their importance, each in units of its mean distance.
        """
        if (reference := self.record.get("remoteness_")) is None:
            raise ValueError("A model from a version 1 file has no typicality: fit it again.")
        means = reference.mean(axis=0)
        factors = self.prototypes.importances / np.where(means > 0, means, 1)
        known, new = (
            (nearest * factors).sum(axis=1)
            for nearest in (reference, self.prototypes.nearest(values))
        )
        return 1 - np.searchsorted(np.sort(known), new) / len(known)

    def explain(self, values: Floats) -> dict[str, Array]:
        decision = self.decision(values)
        places, contributions = self.reasons(values, decision)
        objects, places = np.repeat(np.arange(len(values)), places.shape[1]), places.ravel()
        table = {
            "object": objects,
            "prediction": self.labels(decision)[objects],
            "prototype": self.prototypes.rows[places],
            "prototype_label": self.prototypes.labels[places],
            "value": values[objects, places],
        }
        if contributions is not None:
            table["contribution"] = contributions[objects, places]
        rows, kept = self.prototypes.rows, self.prototypes.objects
        if kept is not None and isinstance(self.prototypes.metrics[0].proximity, FieldMetric):
            table["prototype_id"] = self.training_ids(rows)[places]
            table["prototype_content"] = np.fromiter(map(briefly, kept), object)[places]
        if self.prototypes.metrics[0].name is not None:
            table["metric"] = self.prototypes.metric_names[places]
        return table


def winners(decision: Floats) -> Indices:
    """The place of each predicted class. A tie goes to the first."""
    return (decision > 0).astype(np.intp) if decision.ndim == 1 else decision.argmax(axis=1)
