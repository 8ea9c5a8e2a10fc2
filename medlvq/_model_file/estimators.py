"""From a fitted estimator to the body of a model file, and back."""

from typing import Any

import numpy as np

from medlvq._base.classifier import ProximityClassifier
from medlvq._checks import check_workers
from medlvq._model_file.schema import ESTIMATORS, PROXIMITIES, Rule, Sizes, check_fitted
from medlvq._model_file.values import decode, encode
from medlvq.objectives import ACP, FBeta
from medlvq.proximity._base import Proximity
from medlvq.proximity._source import as_proximity, is_precomputed

_FUNCTION = {"type": "function"}


def describe(model: Any) -> dict[str, Any]:
    if type(model) not in ESTIMATORS:
        raise TypeError(f"save takes one of medlvq's estimators; got a {type(model).__name__}.")
    model._check_fitted()
    proximity = model.proximity_
    return {
        "estimator": type(model).__name__,
        "parameters": _parameters(model),
        "fitted": _fitted(model, ESTIMATORS[type(model)]),
        "context": None if proximity is None else _fitted(proximity, _rules_of(proximity)),
    }


def _rules_of(proximity: Proximity) -> dict[str, Rule]:
    if type(proximity) not in PROXIMITIES:
        raise TypeError(f"A model file cannot hold a {type(proximity).__name__}. Use Batched.")
    return PROXIMITIES[type(proximity)]


def _fitted(holder: Any, rules: dict[str, Rule]) -> dict[str, Any]:
    return {name: encode(getattr(holder, name)) for name in rules if hasattr(holder, name)}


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
    parameters = _section(document, "parameters")
    model = kind(
        **{name: _decode_parameter(name, data, metric) for name, data in parameters.items()}
    )
    if (
        metric is not None
        and metric is not model.metric
        and metric is not getattr(model.metric, "f", None)
    ):
        raise ValueError(f"it has its own metric, {model.metric!r}, so metric= must be left out.")

    sizes: Sizes = {}
    _restore(model, _section(document, "fitted"), ESTIMATORS[kind], sizes)
    model.proximity_ = None
    if not is_precomputed(model.metric):
        model.proximity_ = as_proximity(model.metric)
        _restore(
            model.proximity_, _section(document, "context"), _rules_of(model.proximity_), sizes
        )
    _check_consistent(model, sizes)
    return model


def _class_named(name: Any, known: dict[type, Any]) -> type:
    for kind in known:
        if kind.__name__ == name:
            return kind
    raise ValueError(f"it names the unknown class {name!r:.40}.")


def _section(document: dict[str, Any], name: str) -> dict[str, Any]:
    if not isinstance(document.get(name), dict):
        raise ValueError(f"it lacks the section {name!r}.")
    return document[name]


def _decode_parameter(name: str, data: Any, metric: Any) -> Any:
    is_proximity = isinstance(data, dict) and data.get("type") == "proximity"
    if is_proximity and not (data.get("name") == "Batched" and isinstance(metric, Proximity)):
        parameters = {
            k: _decode_parameter(k, v, metric) for k, v in _section(data, "value").items()
        }
        return _class_named(data.get("name"), PROXIMITIES)(**parameters)
    if data != _FUNCTION and not is_proximity:
        return decode(data)
    if name not in ("metric", "f"):
        return _function_not_stored
    if metric is None:
        raise ValueError(
            "it was fitted with a user's function. Pass that as load(path, metric=...)."
        )
    return metric


def _function_not_stored(*counts: Any) -> None:
    """Stands in for a user's objective, which prediction does not need."""
    raise ValueError("The model file did not store this function: pass it to set_params to refit.")


def _restore(holder: Any, section: dict[str, Any], rules: dict[str, Rule], sizes: Sizes) -> None:
    attributes = {name: decode(data) for name, data in section.items()}
    check_fitted(attributes, rules, sizes)
    vars(holder).update(attributes)


def _check_consistent(model: Any, sizes: Sizes) -> None:
    """What holds between the attributes. The model's own code then checks the rest by running."""

    def require(condition: Any, fault: str) -> None:
        if not condition:
            raise ValueError(f"{fault}.")

    check_workers("n_jobs", model.n_jobs)
    check_workers("n_threads", model.n_threads)
    classes, n_classes = model.classes_.tolist(), sizes["K"]
    require(len(set(classes)) == n_classes >= 2, "its classes are not two or more distinct ones")
    n_rows = 1 if n_classes == 2 else n_classes
    require(sizes.get("R", n_rows) == n_rows, "coef_ does not match the classes")
    if hasattr(model, "threshold_") and n_classes == 2:
        require(
            np.any(model.classes_ == getattr(model, "pos_label_", None)), "pos_label_ is no class"
        )

    if "N" in sizes:
        rows, objects = np.arange(sizes["N"]), getattr(model, "objects_", None)
        require(model.n_neighbors_ <= len(rows), "it has fewer objects than neighbours")
        require(model.codes_.max() < n_classes, "codes_ is out of range")
    else:
        rows, objects = model.prototype_indices_, getattr(model, "prototypes_", None)
        require(len(set(rows.tolist())) == len(rows) > 0, "its prototypes repeat or are none")
        require(set(model.prototype_labels_.tolist()) <= set(classes), "a prototype has no class")
        model._index_prototypes()
        with np.errstate(all="ignore"):
            model._decision(np.zeros((1, len(rows))))

    proximity = model.proximity_
    is_similarity = (
        model.metric == "precomputed_similarity" if proximity is None else proximity.is_similarity
    )
    require(model.is_similarity_ == is_similarity, "is_similarity_ contradicts the metric")
    if proximity is None:
        require(
            objects is None and rows.max() < getattr(model, "n_features_in_", 0),
            "a prototype is out of range",
        )
        require(sizes.get("N", sizes["F"]) == sizes["F"], "codes_ does not match n_features_in_")
        return
    require(objects is not None, "it lacks the objects that its metric needs")
    objects = proximity._read(objects)
    if proximity._takes_table:
        require(objects.shape[1] == sizes.get("F"), "its objects do not match n_features_in_")
        proximity._block(objects, objects[:1], 1)
