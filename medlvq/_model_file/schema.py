"""What a fitted estimator or similarity must hold, and the check that a loaded one does."""

from typing import Any

import numpy as np

from medlvq._model_file.metrics import PROXIMITIES
from medlvq._model_file.rules import TINY, Rule, Sizes, array, number
from medlvq.baselines import PSVM, KNeighbors, NearestMedoid
from medlvq.lvq import MedianLVQ
from medlvq.maxent import KernelMaxEnt, MedianMaxEnt, SimilarityDiscriminant


def _objects(value: Any, sizes: Sizes) -> bool:
    return isinstance(value, np.ndarray) and value.shape[:1] == (sizes["M"],)


def _each_metric(rule: Rule) -> Rule:
    """One value for a single metric, and a list of them for several."""

    def each(value: Any, sizes: Sizes) -> bool:
        values = value if isinstance(value, list) and len(value) > 1 else [value]
        is_complete = sizes.setdefault("V", len(values)) == len(values)
        return is_complete and all(rule(item, sizes) for item in values)

    return each


def _table(*columns: str) -> Rule:
    def rule(value: Any, sizes: Sizes) -> bool:
        length: Sizes = {}
        is_table = isinstance(value, dict) and value.keys() >= set(columns)
        return is_table and all(array("T", "fi")(column, length) for column in value.values())

    return rule


ESTIMATORS = (
    MedianLVQ,
    MedianMaxEnt,
    KernelMaxEnt,
    SimilarityDiscriminant,
    NearestMedoid,
    PSVM,
    KNeighbors,
)
# An attribute means the same in every estimator that has it.
_ATTRIBUTES: dict[str, Rule] = {
    "classes_": array("K", ""),
    "is_similarity_": _each_metric(lambda value, _: isinstance(value, bool)),
    "largest_value_": _each_metric(number(float)),
    "n_features_in_": number(int, 1, "F"),
    "feature_names_in_": array("F", ""),
    "ids_": lambda value, sizes: value is None or array("N", "")(value, sizes),
    "prototype_indices_": array("M", "i", 0),
    "prototype_labels_": array("M", ""),
    "prototypes_": _objects,
    "prototype_metrics_": array("M", "i", 0),
    "metric_importances_": array("V", least=0),
    "known_values_": array("VSS"),
    "read_as_": lambda value, _: all(isinstance(text, str) for text in (*value, *value.values())),
    "remoteness_": lambda value, sizes: array("?V", least=0)(value, sizes) and len(value) > 0,
    "pos_label_": lambda *_: True,
    "threshold_": number(float),
    "class_count_": array("K", least=TINY),
    "rule_": lambda value, _: value in ("glvq", "rslvq"),
    "sigma_": number(float, 0),
    "objective_value_": number(float),
    "n_iter_": number(int, 0),
    "history_": _table("sigma", "objective"),
    "centres_": array("M"),
    "scales_": array("M", least=0),
    "widths_": array("M", least=TINY),
    "powers_": lambda value, sizes: array("M")(value, sizes) and set(value) <= {1, 2},
    "guided_": lambda value, _: isinstance(value, bool),
    "coef_": array("RM"),
    "intercept_": array("R"),
    "validation_curve_": _table("n_prototypes", "objective"),
    "priors_": array("K", least=TINY),
    "lambdas_": array("KM"),
    "log_gammas_": array("KK"),
    "support_": array("?"),
    "continuous_": lambda value, _: isinstance(value, bool),
    "n_neighbors_": number(int, 1),
    "codes_": array("M", "i", 0),
    "objects_": _objects,
}


def rules_of(holder: Any) -> dict[str, Rule]:
    """The fitted attributes that a file keeps of an estimator or a proximity."""
    kind = type(holder)
    if kind in ESTIMATORS:
        return {name: rule for name, rule in _ATTRIBUTES.items() if hasattr(kind, name)}
    if kind not in PROXIMITIES:
        raise TypeError(f"A model file cannot hold a {kind.__name__}. Use Batched.")
    return PROXIMITIES[kind]


def check_fitted(holder: Any, attributes: dict[str, Any], sizes: Sizes) -> None:
    rules = rules_of(holder)
    if unknown := attributes.keys() - rules.keys():
        raise ValueError(f"it has the unknown attribute {min(unknown)!r:.40}.")
    for name, rule in rules.items():
        if name in attributes and not rule(attributes[name], sizes):
            raise ValueError(f"{name} has the wrong type, shape or range.")
        if name not in attributes and not getattr(
            getattr(type(holder), name, None), "optional", False
        ):
            raise ValueError(f"it lacks {name}.")
