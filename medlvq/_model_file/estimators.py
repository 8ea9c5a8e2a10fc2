"""From a fitted estimator to the body of a model file, and back."""

import copy
from collections.abc import Iterable
from typing import Any

import numpy as np

from medlvq._base.classifier import ProximityClassifier
from medlvq._columns.metric import as_proximity, is_precomputed
from medlvq._model_file.metrics import PROXIMITIES
from medlvq._model_file.rules import Sizes
from medlvq._model_file.schema import ESTIMATORS, check_fitted, rules_of
from medlvq._model_file.values import decode, encode
from medlvq._predictor.attributes import from_attributes
from medlvq._predictor.heads import Votes
from medlvq._predictor.predictor import Predictor
from medlvq._util.checks import check_workers
from medlvq._util.messages import Message, Phrase
from medlvq.objectives import ACP, FBeta
from medlvq.proximity._base import Proximity

_FUNCTION = {"type": "function"}


def describe(model: Any) -> dict[str, Any]:
    if type(model) not in ESTIMATORS:
        raise TypeError(f"save takes one of medlvq's estimators; got a {type(model).__name__}.")
    model = copy.copy(model)  # so that all attributes are of one predictor, even during a refit
    proximity = model.proximity_
    return {
        "estimator": type(model).__name__,
        "parameters": _parameters(model),
        "fitted": _fitted(model),
        "context": None if proximity is None else _fitted(proximity),
    }


def _fitted(holder: Any) -> dict[str, Any]:
    return {
        name: encode(getattr(holder, name)) for name in rules_of(holder) if hasattr(holder, name)
    }


def _parameters(holder: Any) -> dict[str, Any]:
    return {name: _encode_parameter(value) for name, value in holder.get_params(deep=False).items()}


def _encode_parameter(value: Any) -> Any:
    if isinstance(value, Proximity):
        return {"type": "proximity", "name": type(value).__name__, "value": _parameters(value)}
    if isinstance(value, np.random.RandomState | np.random.Generator):
        return None  # it has moved on, and could not repeat the fit anyway
    if callable(value) and not isinstance(value, FBeta | ACP):
        return _FUNCTION
    return encode(np.asarray(value) if hasattr(value, "to_numpy") else value)


def rebuild(document: dict[str, Any], metric: Any) -> ProximityClassifier:
    kind = _class_named(document.get("estimator"), ESTIMATORS)
    model = kind(**_decode_parameters(_section(document, "parameters"), metric))
    if not any(metric is given for given in (None, model.metric, getattr(model.metric, "f", None))):
        raise ValueError(f"it has its own metric, {model.metric!r}, so metric= must be left out.")

    sizes: Sizes = {}
    attributes, proximity = _attributes(model, _section(document, "fitted"), sizes), None
    if not is_precomputed(model.metric):
        proximity = as_proximity(model.metric)
        proximity.__dict__.update(_attributes(proximity, _section(document, "context"), sizes))
    check_workers("n_jobs", model.n_jobs)
    check_workers("n_threads", model.n_threads)
    _check_classes(attributes, sizes)
    model._predictor = from_attributes(kind.__name__, attributes | {"proximity_": proximity})
    _check_prototypes(model._predictor, model.metric, sizes)
    return model


def _class_named(name: Any, known: Iterable[type]) -> Any:
    for kind in known:
        if kind.__name__ == name:
            return kind
    raise ValueError(f"it names the unknown class {name!r:.40}.")


def _section(document: dict[str, Any], name: str) -> dict[str, Any]:
    if not isinstance(document.get(name), dict):
        raise ValueError(f"it lacks the section {name!r}.")
    return document[name]


def _decode_parameters(section: dict[str, Any], metric: Any) -> dict[str, Any]:
    return {name: _decode_parameter(name, data, metric) for name, data in section.items()}


def _decode_parameter(name: str, data: Any, metric: Any) -> Any:
    is_proximity = isinstance(data, dict) and data.get("type") == "proximity"
    if is_proximity and not (data.get("name") == "Batched" and isinstance(metric, Proximity)):
        parameters = _decode_parameters(_section(data, "value"), metric)
        return _class_named(data.get("name"), PROXIMITIES)(**parameters)
    if data != _FUNCTION and not is_proximity:
        return decode(data)
    if name not in ("metric", "f"):
        return _function_not_stored
    if metric is None:
        remedy = Phrase("Pass that as load(path, metric=...)", "load with a function")
        raise ValueError(Message("it was fitted with a user's function. ", remedy, "."))
    return metric


def _function_not_stored(*counts: Any) -> None:
    """Stands in for a user's objective, which prediction does not need."""
    raise ValueError("The model file did not store this function: pass it to set_params to refit.")


def _attributes(holder: Any, section: dict[str, Any], sizes: Sizes) -> dict[str, Any]:
    attributes = {name: decode(data) for name, data in section.items()}
    check_fitted(holder, attributes, sizes)
    return attributes


def _require(condition: Any, fault: str) -> None:
    if not condition:
        raise ValueError(f"{fault}.")


def _check_classes(attributes: dict[str, Any], sizes: Sizes) -> None:
    """What must hold between the attributes before a predictor can be made of them."""
    classes, n_classes = set(attributes["classes_"].tolist()), sizes["K"]
    _require(len(classes) == n_classes >= 2, "its classes are not two or more distinct ones")
    n_rows = 1 if n_classes == 2 else n_classes
    _require(sizes.get("R", n_rows) == n_rows, "coef_ does not match the classes")
    if "coef_" in attributes:
        _require(attributes["scales_"].all(), "scales_ holds 0")
    elif attributes.keys() & {"scales_", "lambdas_"}:
        _require(sizes["M"] == n_classes, "it does not have one medoid for each class")
    if "threshold_" in attributes and n_classes == 2:
        is_positive = attributes["classes_"] == attributes.get("pos_label_")
        _require(np.any(is_positive), "pos_label_ is no class")
    if "codes_" in attributes:
        _require(attributes["n_neighbors_"] <= sizes["M"], "it has fewer objects than neighbours")
        _require(attributes["codes_"].max() < n_classes, "codes_ is out of range")
    else:
        labels = set(attributes["prototype_labels_"].tolist())
        _require(labels <= classes, "a prototype has no class")


def _check_prototypes(predictor: Predictor, spec: Any, sizes: Sizes) -> None:
    """The prototypes must suit the metric. The predictor's own code checks the rest by running."""
    rows, objects = predictor.prototypes.rows, predictor.prototypes.objects
    _require(len(set(rows.tolist())) == len(rows) > 0, "its prototypes repeat or are none")
    with np.errstate(all="ignore"):
        predictor.decision(np.zeros((1, len(rows))))

    (metric,) = predictor.prototypes.metrics
    proximity = metric.proximity
    is_similarity = proximity.is_similarity if proximity else spec == "precomputed_similarity"
    _require(metric.is_similarity == is_similarity, "is_similarity_ contradicts the metric")
    if proximity is None:
        width = predictor.inputs.n_features or 0
        _require(objects is None and rows.max() < width, "a prototype is out of range")
        _require(len(rows) == width or not isinstance(predictor.head, Votes), "codes_ is cut short")
        return
    _require(objects is not None, "it lacks the objects that its metric needs")
    objects = proximity._read(objects)
    if proximity._takes_table:
        _require(objects.shape[1] == sizes.get("F"), "its objects do not match n_features_in_")
        proximity._block(objects, objects[:1], 1)
