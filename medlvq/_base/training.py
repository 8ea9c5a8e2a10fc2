"""The two ends of every `fit`: checking its input, and making a predictor of its result."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from medlvq._columns import inspection
from medlvq._columns.inputs import (
    Inputs,
    cell_namer,
    layers_of,
    read_training_matrix,
    read_training_objects,
)
from medlvq._columns.metric import FittedMetric, is_precomputed, named_metrics
from medlvq._columns.sources import MatrixSource, MetricSource, Source
from medlvq._data.folds import encode_groups
from medlvq._data.ids import aligned_rows, row_ids
from medlvq._data.labels import encode_labels
from medlvq._native import thread_count
from medlvq._predictor.heads import Head
from medlvq._predictor.predictor import Cut, Predictor
from medlvq._predictor.prototypes import Features, Prototypes
from medlvq._util.checks import check_weights, check_workers
from medlvq._util.messages import Message, Phrase, naming_metric
from medlvq._util.typing import Array, Codes, Floats, Indices
from medlvq.proximity._cached import as_proximity
from medlvq.proximity._values import check_values

N_KNOWN = 6  # objects, in `known_values_`
_FEWEST_FOR_THREADS = 1800


@dataclass(frozen=True)
class Training:
    """The training data once it has been checked."""

    inputs: Inputs
    sources: tuple[Source, ...]  # one for each metric
    classes: Array
    codes: Codes  # each object's place in `classes`
    weights: Floats
    groups: Indices | None
    class_count: Floats  # the total weight of each class
    n_threads: int
    # Whether each object lies far outside the others. For a function this is known only once some
    # of its values have been evaluated.
    outliers: Array
    # Of precomputed matrices, the values among a few objects, by which to know the metric again.
    known_values: Floats | None

    def look(self, values: Array, own_rows: Indices, metric: FittedMetric) -> None:
        is_far = inspection.inspect(values, own_rows, metric) & (self.weights > 0)
        self.outliers[
            inspection.outliers_among(is_far, self.codes, self.inputs.ids, metric.name)
        ] = True

    def without_outliers(self, fit: Callable[["Training"], Predictor]) -> Predictor:
        """What `fit` makes of the other objects, for a model that takes no weights."""
        if not self.outliers.any():
            model = fit(self)
            if not self.outliers.any():
                return model
        rows = np.flatnonzero(~self.outliers)
        sources = tuple(source.among(rows) for source in self.sources)
        model = fit(
            replace(self, sources=sources, codes=self.codes[rows], weights=self.weights[rows])
        )
        return replace(
            model, prototypes=replace(model.prototypes, rows=rows[model.prototypes.rows])
        )

    def predictor(
        self,
        keys: Indices,
        features: Features,
        head: Head,
        metrics: tuple = (),
        importances: Any = (1,),
        **record: Any,
    ) -> Predictor:
        """The model that keeps `keys`. Its `metrics` are by default those of the sources now."""
        metrics = metrics or tuple(source.metric for source in self.sources)
        places, rows = np.divmod(keys, len(self.codes))
        kept = [source.kept_objects(rows[places == m]) for m, source in enumerate(self.sources)]
        labels, shares = self.classes[self.codes[rows]], np.divide(importances, sum(importances))
        prototypes = Prototypes(metrics, places, rows, labels, join_objects(kept), shares)
        record["known_values_"] = self.known_values
        return Predictor(
            self.classes, self.inputs, prototypes, features, head, Cut(), self.class_count, record
        )


def read_training(
    model: Any,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    groups: Any = None,
    *,
    several_metrics: bool = False,
) -> Training:
    """Check the input of `fit`, in any ``metric=`` mode. The model is only read."""
    check_workers("n_jobs", model.n_jobs)
    n_threads = thread_count(check_workers("n_threads", model.n_threads))
    metrics, estimator = named_metrics(model.metric), type(model).__name__
    if is_precomputed(model.metric):
        layers = layers_of(X, None if None in metrics else list(metrics))
        metrics = named_metrics(model.metric, len(layers))
    if len(metrics) > 1 and not several_metrics:
        raise ValueError(
            f"{estimator} takes one metric, and was given {len(metrics)}. MedianMaxEnt and "
            "KernelMaxEnt take several."
        )

    sources: list[Source] = []
    if is_precomputed(model.metric):
        for (name, metric), layer in zip(metrics.items(), layers, strict=True):
            with naming_metric(name):
                signed = metric == "precomputed_similarity"
                matrix, inputs, axis = read_training_matrix(layer, estimator, is_similarity=signed)
            if not sources:
                classes, codes, weights = _read_labels(y, sample_weight, axis, len(matrix))
            with naming_metric(name):
                inspection.refuse_unfilled_half(matrix)
                describe = cell_namer(layer, inputs.ids)
                low, high = check_values(matrix, describe, signed, n_threads=n_threads)
            sources.append(MatrixSource(matrix, signed, low, high, n_threads, name))
            if inspection.lacks_diagonal(layer):
                inspection.warn_if_labels_disagree(matrix, codes, sources[-1].metric)
    else:
        X, inputs = list(X) if isinstance(X, Iterator) else X, Inputs(estimator)
        resources = n_threads, model.n_jobs, model.verbose
        for name, metric in metrics.items():
            with naming_metric(name):
                proximity = as_proximity(metric)
                objects, found = read_training_objects(X, proximity, estimator)
            inputs = found if inputs.n_features is None else inputs
            if not sources:
                classes, codes, weights = _read_labels(
                    y, sample_weight, axis := row_ids(X), len(objects)
                )
            with naming_metric(name):
                # An object of weight zero is absent, so its label must not teach the metric.
                seen = weights > 0 if proximity._learns_labels else slice(None)
                proximity._learn(objects[seen], codes[seen])
            sources.append(MetricSource(proximity, objects, objects, *resources, name=name))
    if groups is not None:
        groups = encode_groups(aligned_rows(groups, axis, "groups"), len(codes))
    # Threads gain a small search little, and cost it much when the machine is busy.
    if model.n_threads is None and len(codes) < _FEWEST_FOR_THREADS:
        n_threads = 1
    outliers = np.zeros(len(codes), dtype=bool)
    few, known = np.ix_(*[inspection.sample_of(len(codes), N_KNOWN)] * 2), None
    if matrices := [source.matrix for source in sources if isinstance(source, MatrixSource)]:
        known = np.array([matrix[few] for matrix in matrices], dtype=np.float64)
    labels = classes, codes, weights, groups, np.bincount(codes, weights).astype(np.float64)
    training = Training(inputs, tuple(sources), *labels, n_threads, outliers, known)
    for source in sources:
        source.show_sample(training.look)
    return training


def join_objects(parts: list[Any]) -> Array | None:
    """The objects that each metric keeps, in one array, even if the metrics read them unalike."""
    if len(parts) == 1 or parts[0] is None:
        return parts[0]
    if len({(part.dtype, part.shape[1:]) for part in parts}) == 1:
        return np.concatenate(parts)
    return np.fromiter(chain(*parts), dtype=object)


def warn_unconverged(finding: str, remedy: str) -> None:
    advice = Phrase(f"; {remedy}", "advice on an argument")
    warnings.warn(
        Message(finding, " The model is usable", advice, "."), ConvergenceWarning, stacklevel=3
    )


def _read_labels(y: Any, sample_weight: Any, ids: Any, size: int) -> tuple[Array, Codes, Floats]:
    classes, codes = encode_labels(aligned_rows(y, ids, "y"), size)
    if sample_weight is None:
        return classes, codes, np.ones(size)
    weights = check_weights(aligned_rows(sample_weight, ids, "sample_weight"), size)
    if not (class_weights := np.bincount(codes, weights)).all():
        label = classes.tolist()[class_weights.argmin()]
        raise ValueError(f"Every sample_weight of class {label!r} is zero: drop the class.")
    return classes, codes, weights
