"""The two ends of every `fit`: checking its input, and making a predictor of its result."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from medlvq._columns.inputs import Inputs, cell_namer, read_training_matrix, read_training_objects
from medlvq._columns.metric import as_proximity, is_precomputed
from medlvq._columns.sources import MatrixSource, MetricSource, Source
from medlvq._data.ids import aligned_rows, row_ids
from medlvq._data.labels import encode_labels
from medlvq._native import thread_count
from medlvq._predictor.heads import Head
from medlvq._predictor.predictor import Features, Predictor, Prototypes
from medlvq._util.checks import check_weights, check_workers
from medlvq._util.messages import Message, Phrase
from medlvq._util.typing import Array, Codes, Floats, Indices
from medlvq.proximity._values import check_values, warn_if_reversed


@dataclass(frozen=True)
class Training:
    """The training data once it has been checked."""

    inputs: Inputs
    sources: tuple[Source, ...]  # one for each metric
    classes: Array
    codes: Codes  # each object's place in `classes`
    weights: Floats
    n_threads: int

    def predictor(
        self, keys: Indices, features: Features, head: Head, metrics: tuple = (), **record: Any
    ) -> Predictor:
        """The model that keeps `keys`. Its `metrics` are by default those of the sources now."""
        metrics = metrics or tuple(source.metric for source in self.sources)
        places, rows = np.divmod(keys, len(self.codes))
        labels, objects = self.classes[self.codes[rows]], self.sources[0].kept_objects(rows)
        prototypes = Prototypes(metrics, places, rows, labels, objects)
        return Predictor(self.classes, self.inputs, prototypes, features, head, record=record)


def read_training(model: Any, X: Any, y: Any, sample_weight: Any = None) -> Training:
    """Check the input of `fit`, in any ``metric=`` mode. The model is only read."""
    check_workers("n_jobs", model.n_jobs)
    n_threads = thread_count(check_workers("n_threads", model.n_threads))
    source: Source
    if is_precomputed(model.metric):
        matrix, inputs, axis = read_training_matrix(X, type(model).__name__)
        classes, codes, weights = _read_labels(y, sample_weight, axis, len(matrix))
        signed = model.metric == "precomputed_similarity"
        low, high = check_values(matrix, cell_namer(X, inputs.ids), signed, n_threads=n_threads)
        warn_if_reversed(matrix, signed)
        source = MatrixSource(matrix, signed, low, high, n_threads)
    else:
        proximity = as_proximity(model.metric)
        objects, inputs = read_training_objects(X, proximity, type(model).__name__)
        classes, codes, weights = _read_labels(y, sample_weight, row_ids(X), len(objects))
        proximity._learn(objects, codes)
        source = MetricSource(proximity, objects, objects, n_threads, model.n_jobs, model.verbose)
    return Training(inputs, (source,), classes, codes, weights, n_threads)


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
