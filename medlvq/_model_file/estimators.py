"""From a fitted estimator to the body of a model file, and back."""

import copy
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from medlvq._base.classifier import ProximityClassifier
from medlvq._columns.inspection import sample_of
from medlvq._columns.metric import FittedMetric, is_precomputed, named_metrics
from medlvq._model_file.metrics import PROXIMITIES
from medlvq._model_file.rules import Sizes
from medlvq._model_file.schema import ESTIMATORS, check_fitted, rules_of
from medlvq._model_file.values import decode, encode
from medlvq._predictor.attributes import from_attributes
from medlvq._predictor.heads import Votes
from medlvq._predictor.predictor import Predictor
from medlvq._util.checks import check_workers
from medlvq._util.messages import Message, Phrase, naming_metric, some_of
from medlvq._util.typing import Array, Indices
from medlvq.maxent import MedianMaxEnt
from medlvq.objectives import ACP, FBeta
from medlvq.proximity._base import Proximity
from medlvq.proximity._cached import Cached, as_proximity
from medlvq.proximity._measuring import differ

_FUNCTION = {"type": "function"}


def describe(model: Any) -> dict[str, Any]:
    if type(model) not in ESTIMATORS:
        raise TypeError(f"save takes one of medlvq's estimators; got a {type(model).__name__}.")
    model = copy.copy(model)  # so that all attributes are of one predictor, even during a refit
    proximities = [metric.proximity for metric in model._predictor.prototypes.metrics]
    contexts = [None if proximity is None else _fitted(proximity) for proximity in proximities]
    return {
        "estimator": type(model).__name__,
        "parameters": _parameters(model),
        "fitted": _fitted(model),
        "context": contexts if len(contexts) > 1 else contexts[0],
        "checks": [encode(_spot_values(*own)) for own in model._predictor.prototypes.by_metric],
    }


def _spot_values(metric: FittedMetric, rows: Indices, objects: Any) -> Array | None:
    """A user's function is not stored, but its values among a few prototypes are, to know it by."""
    if metric.proximity is None or not metric.proximity._is_users or not len(rows):
        return None
    few = objects[sample_of(len(rows), 3)]
    return np.asarray(metric.proximity._block(few, few, 1), dtype=np.float64)


def _check_functions(predictor: Predictor, checks: Any) -> None:
    for own, recorded in zip(predictor.prototypes.by_metric, decode(checks), strict=True):
        with naming_metric(own[0].name):
            if (found := _spot_values(*own)) is not None and differ(found, recorded).any():
                at = differ(found, recorded).argmax()
                raise ValueError(
                    f"the function gives {found.flat[at]:g} for two prototypes that had "
                    f"{recorded.flat[at]:g}, so it is not the one that the model was fitted with."
                )


def _fitted(holder: Any) -> dict[str, Any]:
    return {
        name: encode(getattr(holder, name)) for name in rules_of(holder) if hasattr(holder, name)
    }


def _parameters(holder: Any) -> dict[str, Any]:
    return {name: _encode_parameter(value) for name, value in holder.get_params(deep=False).items()}


def _encode_parameter(value: Any) -> Any:
    if isinstance(value, Cached):  # A file must not make its reader open another.
        return _encode_parameter(value.metric)
    if isinstance(value, Proximity):
        return {"type": "proximity", "name": type(value).__name__, "value": _parameters(value)}
    if isinstance(value, Mapping):
        entries = [[encode(key), _encode_parameter(item)] for key, item in value.items()]
        return {"type": "dict", "value": entries}
    if isinstance(value, np.random.RandomState | np.random.Generator):
        return None  # it has moved on, and could not repeat the fit anyway
    if callable(value) and not isinstance(value, FBeta | ACP):
        return _FUNCTION
    return encode(np.asarray(value) if hasattr(value, "to_numpy") else value)


def rebuild(document: dict[str, Any], metric: Any) -> ProximityClassifier:
    kind = _class_named(document.get("estimator"), ESTIMATORS)
    parameters = _decode_parameters(_section(document, "parameters"), metric)
    if document["format_version"] == 1 and kind is MedianMaxEnt:
        parameters["guide"] = None  # what the model was fitted with
    model, sizes = kind(**parameters), Sizes()
    _check_given(metric, model.metric)
    check_workers("n_jobs", model.n_jobs)
    check_workers("n_threads", model.n_threads)

    attributes = _attributes(model, _section(document, "fitted"), sizes)
    specs = named_metrics(model.metric, sizes["V"] if is_precomputed(model.metric) else 1)
    _require(len(specs) == sizes["V"], "its metrics do not match is_similarity_")
    proximities: list[Any] = [None] * len(specs)
    if not is_precomputed(model.metric):
        contexts: Any = document.get("context") if len(specs) > 1 else [document.get("context")]
        proximities = [as_proximity(spec) for spec in specs.values()]
        for proximity, context in zip(proximities, contexts, strict=True):
            _require(isinstance(context, dict), "it lacks the section 'context'")
            proximity.__dict__.update(_attributes(proximity, context, sizes))
    _check_classes(attributes, sizes)
    attributes["proximity_"] = proximities if len(specs) > 1 else proximities[0]
    model._predictor = from_attributes(kind.__name__, attributes, list(specs))
    _check_prototypes(model._predictor, specs.values(), sizes)
    if document["format_version"] > 1:
        _check_functions(model._predictor, document["checks"])
    return model


def _check_given(given: Any, own: Any) -> None:
    """What was passed as ``metric=`` must have been put to use."""
    if isinstance(given, Mapping) and isinstance(own, Mapping):
        if unknown := sorted(given.keys() - own.keys()):
            raise ValueError(f"it has no metric {some_of(unknown)}, only {some_of(own)}.")
    elif not any(given is used for used in (None, own, getattr(own, "f", None))):
        raise ValueError(f"it has its own metric, {own!r}, so metric= must be left out.")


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
    if name == "metric" and isinstance(data, dict) and data.get("type") == "dict":
        if not isinstance(given := metric or {}, Mapping):
            raise ValueError("it has named metrics, so metric= must be a dict of their functions.")
        decoded = {}
        for key, item in data["value"]:
            with naming_metric(key):
                decoded[key] = _decode_parameter(name, item, given.get(key))
        return decoded
    is_proximity = isinstance(data, dict) and data.get("type") == "proximity"
    if is_proximity and not (
        data.get("name") in ("Batched", "Pairwise") and isinstance(metric, Proximity)
    ):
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
    if "centres_" in attributes:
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


def _check_prototypes(predictor: Predictor, specs: Iterable[Any], sizes: Sizes) -> None:
    """The prototypes must suit the metrics. The predictor's own code checks the rest by running."""
    prototypes, width = predictor.prototypes, predictor.inputs.n_features or 0
    places = prototypes.metric_places
    pairs = set(zip(places.tolist(), prototypes.rows.tolist(), strict=True))
    _require(len(pairs) == len(places) > 0, "its prototypes repeat or are none")
    is_ordered = (np.diff(places) >= 0).all() and places[-1] < sizes["V"]
    _require(is_ordered, "prototype_metrics_ is out of order or of range")
    is_used = np.isin(np.arange(sizes["V"]), places)
    is_shared = (
        len(prototypes.importances) == sizes["V"] and not prototypes.importances[~is_used].any()
    )
    _require(is_shared, "metric_importances_ does not match prototype_metrics_")
    if "N" in sizes:
        is_matrix = prototypes.objects is None
        fits = sizes["N"] == width if is_matrix else prototypes.rows.max() < sizes["N"]
        _require(fits, "ids_ has the wrong length")
    with np.errstate(all="ignore"):
        predictor.decision(np.zeros((1, len(places))))

    for (metric, rows, objects), spec in zip(prototypes.by_metric, specs, strict=True):
        proximity = metric.proximity
        is_similarity = proximity.is_similarity if proximity else spec == "precomputed_similarity"
        _require(metric.is_similarity == is_similarity, "is_similarity_ contradicts the metric")
        if proximity is None:
            _require(objects is None and (rows < width).all(), "a prototype is out of range")
            is_whole = len(rows) == width or not isinstance(predictor.head, Votes)
            _require(is_whole, "codes_ is cut short")
        elif len(rows):
            _require(objects is not None, "it lacks the objects that its metric needs")
            objects = proximity._read(objects)
            if proximity._takes_table:
                fault = "its objects do not match n_features_in_"
                _require(objects.shape[1] == sizes.get("F"), fault)
                proximity._block(objects, objects[:1], 1)
