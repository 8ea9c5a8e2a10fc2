"""``with_metric``: from a predictor that reads a matrix to one that measures objects."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from medlvq._base.training import N_KNOWN, join_objects
from medlvq._columns.inputs import read_training_objects
from medlvq._columns.inspection import sample_of
from medlvq._columns.metric import FittedMetric, named_metrics
from medlvq._data.ids import order_by_id, row_ids
from medlvq._predictor.predictor import Predictor
from medlvq._util.messages import naming_metric
from medlvq._util.typing import Array, Floats
from medlvq.proximity._base import Proximity
from medlvq.proximity._cached import as_proximity
from medlvq.proximity._functions import Pairwise

_ROUNDING = 0.01  # of the largest value, as a matrix may have been saved with two decimals


def attach(predictor: Predictor, metric: Any, X: Any) -> tuple[Any, Predictor]:
    """The new model's ``metric`` argument, and its predictor."""
    prototypes, old_inputs = predictor.prototypes, predictor.inputs
    if prototypes.objects is not None:
        raise ValueError("with_metric is for a model that was fitted on a precomputed matrix.")
    specs, names = named_metrics(metric), [own.name for own in prototypes.metrics]
    if len(specs) != len(names):
        raise ValueError(f"The model has {len(names)} metrics: pass as many, in a dict if several.")
    if set(specs) == set(names):
        specs = {name: specs[name] for name in names}
    X = list(X) if isinstance(X, Iterator) else X
    order = order_by_id(old_inputs.ids, row_ids(X), "the model", "the objects", lookup=True)
    X = X if order is None else X.iloc[order]

    known, metrics, kept, inputs = predictor.record.get("known_values_"), [], [], None
    for place, (name, (old, rows, _)) in enumerate(
        zip(list(specs), prototypes.by_metric, strict=True)
    ):
        if old.is_similarity and callable(specs[name]) and not isinstance(specs[name], Proximity):
            specs[name] = Pairwise(specs[name], is_similarity=True)
        with naming_metric(name):
            proximity = as_proximity(specs[name])
            objects, found = read_training_objects(X, proximity, old_inputs.estimator)
            if len(objects) != old_inputs.n_features:
                raise ValueError(
                    f"The matrix had {old_inputs.n_features} objects; got {len(objects)}."
                )
            proximity._learn(objects, None)
            _check_against(old, None if known is None else known[place], proximity, objects)
        inputs = found if inputs is None or inputs.n_features is None else inputs
        metrics.append(replace(old, proximity=proximity, name=name))
        kept.append(objects[rows])
    return specs if isinstance(metric, Mapping) else specs[None], replace(
        predictor,
        inputs=replace(inputs or old_inputs, ids=old_inputs.ids),
        prototypes=replace(prototypes, metrics=tuple(metrics), objects=join_objects(kept)),
        record=predictor.record | {"known_values_": None},
    )


def _check_against(
    old: FittedMetric, known: Floats | None, proximity: Proximity, objects: Array
) -> None:
    if proximity.is_similarity != old.is_similarity:
        raise ValueError(
            f"The matrix held {'' if old.is_similarity else 'dis'}similarities, unlike the metric."
        )
    rows = sample_of(len(objects), N_KNOWN)
    found = np.asarray(proximity._block(objects[rows], objects[rows], 1), dtype=np.float64)
    # A model from a version 1 file knows only the largest value.
    expected = np.minimum(found, old.largest) if known is None else known
    # A file may have lacked its diagonal, so that is not compared.
    is_apart = ~np.eye(len(rows), dtype=bool)
    is_wrong = (
        ~(np.abs(found - expected) <= _ROUNDING * np.abs(expected[is_apart]).max()) & is_apart
    )
    if is_wrong.any():
        i, j = np.argwhere(is_wrong)[0]
        raise ValueError(
            f"The metric gives {found[i, j]:g} for the objects {rows[i]} and {rows[j]}, where the "
            f"matrix had {'at most ' * (known is None)}{expected[i, j]:g}. It must be the matrix's "
            "metric, and the objects must be in the matrix's order."
        )
