"""The public fitted attributes: as views of a predictor, and back to one from what was stored."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from medlvq._columns.inputs import Inputs
from medlvq._columns.metric import FittedMetric, Name
from medlvq._predictor import heads
from medlvq._predictor.predictor import Cut, Predictor
from medlvq._predictor.prototypes import Features, KernelFeatures, Prototypes


class View:
    """An estimator's attribute that lives at a dotted `path` in its predictor.

    Without a path it lives in the predictor's record. Assigning to it swaps in a new predictor.
    An `optional` attribute is absent where its value is None, as scikit-learn's are.
    """

    def __init__(self, path: str = "", *, optional: bool = False) -> None:
        self._path, self.optional = path, optional

    def __set_name__(self, owner: type, name: str) -> None:
        self._name, self._steps = name, (self._path or f"record.{name}").split(".")

    def __get__(self, model: Any, owner: type | None = None) -> Any:
        if model is None:
            return self
        value = model._predictor
        for step in self._steps:
            value = _part(value, step)
        if value is None and self.optional:
            raise AttributeError(f"This {type(model).__name__} has no {self._name}.")
        return value

    def __set__(self, model: Any, value: Any) -> None:
        model._predictor = _with_part(model._predictor, self._steps, value)


class MetricView(View):
    """A field of the fitted metric, or with several metrics a list of each one's."""

    def __init__(self, field: str) -> None:
        super().__init__(f"prototypes.metrics.0.{field}")

    def __get__(self, model: Any, owner: type | None = None) -> Any:
        if model is None or len(metrics := model._predictor.prototypes.metrics) == 1:
            return super().__get__(model, owner)
        return [getattr(metric, self._steps[-1]) for metric in metrics]


def _part(whole: Any, step: str) -> Any:
    if isinstance(whole, dict):
        return whole.get(step)
    return whole[int(step)] if isinstance(whole, tuple) else getattr(whole, step)


def _with_part(whole: Any, steps: list[str], value: Any) -> Any:
    """A copy of `whole` in which the part at the end of `steps` is `value`."""
    step, *deeper = steps
    part = _with_part(_part(whole, step), deeper, value) if deeper else value
    if isinstance(whole, dict):
        return whole | {step: part}
    if isinstance(whole, tuple):
        return (*whole[: int(step)], part, *whole[int(step) + 1 :])
    return replace(whole, **{step: part})


def from_attributes(
    estimator: str, attributes: dict[str, Any], names: Sequence[Name] = (None,)
) -> Predictor:
    """The predictor whose views are `attributes`, as a model file or an older pickle holds them."""
    record = dict(attributes)  # what no part takes is left for the record
    take = record.pop
    classes = take("classes_")
    if "codes_" in record:
        rows, labels = np.arange(len(record["codes_"])), classes[record["codes_"]]
    else:
        rows, labels = take("prototype_indices_"), take("prototype_labels_")
    fields = [take(name) for name in ("proximity_", "is_similarity_", "largest_value_")]
    by_metric = zip(*(fields if len(names) > 1 else [[f] for f in fields]), names, strict=True)
    metrics = tuple(FittedMetric(*own) for own in by_metric)
    objects = take("prototypes_", take("objects_", None))

    head: heads.Head
    features = Features("similarities")
    if "rule_" in record:
        code_of = {label: code for code, label in enumerate(classes.tolist())}
        codes = [code_of[label] for label in labels.tolist()]
        if codes != sorted(codes):
            raise ValueError("The prototypes must be in the order of their classes.")
        per_class = np.bincount(codes, minlength=len(classes))
        features = Features("ranked")
        head = heads.NearestPrototype(take("rule_"), take("sigma_"), per_class)
    elif "widths_" in record:
        features = KernelFeatures("dissimilarities", widths=take("widths_"), powers=take("powers_"))
        head = heads.Linear(take("coef_"), take("intercept_"))
    elif "coef_" in record:
        form: Any = "dissimilarities" if "threshold_" in record else "values"  # the latter for PSVM
        features = Features(form, take("centres_"), take("scales_"))
        head = heads.Linear(take("coef_"), take("intercept_"))
    elif "lambdas_" in record:
        head = heads.NaiveBayes(take("priors_"), take("lambdas_"), take("log_gammas_"))
    elif "codes_" in record:
        head = heads.Votes(take("n_neighbors_"), take("codes_"), len(classes))
    else:
        head = heads.NearestCentroid(take("scales_"))
    columns = take("n_features_in_", None), take("ids_"), take("feature_names_in_", None)
    places = take("prototype_metrics_", np.zeros_like(rows))
    importances = take("metric_importances_", np.ones(1))
    prototypes = Prototypes(metrics, places, rows, labels, objects, importances)
    cut = Cut(take("threshold_", 0.0), take("pos_label_", None))
    inputs, class_count = Inputs(estimator, *columns), take("class_count_", None)
    return Predictor(classes, inputs, prototypes, features, head, cut, class_count, record)
