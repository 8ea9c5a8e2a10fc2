"""What a fitted estimator or similarity must hold, and the check that a loaded one does."""

from collections.abc import Callable
from typing import Any

import numpy as np

from medlvq.baselines import PSVM, KNeighbors, NearestMedoid
from medlvq.lvq import MedianLVQ
from medlvq.maxent import MedianMaxEnt, SimilarityDiscriminant
from medlvq.proximity import Batched, Counting, Lin, ResidualEntropy, Tversky, ValueDifference
from medlvq.proximity._functions import PairFunction
from medlvq.proximity._named import Levenshtein, VectorMetric

# Sizes by letter, each set by the first array that has it: K classes, M prototypes,
# F features, R rows of coefficients.
Sizes = dict[str, int]
Rule = Callable[[Any, Sizes], bool]

_TINY = 5e-324  # the least number above 0


def _array(dimensions: str, kinds: str = "f", least: float = -np.inf) -> Rule:
    """An array of these sizes ("?" is any) and kinds of dtype ("" is any), finite if numeric."""

    def rule(value: Any, sizes: Sizes) -> bool:
        if not isinstance(value, np.ndarray) or value.ndim != len(dimensions):
            return False
        if kinds and not (
            value.dtype.kind in kinds and (np.isfinite(value) & (value >= least)).all()
        ):
            return False
        pairs = zip(dimensions, value.shape, strict=True)
        return all(
            letter == "?" or sizes.setdefault(letter, size) == size for letter, size in pairs
        )

    return rule


def _number(kind: type, least: float = -np.inf, letter: str = "") -> Rule:
    def rule(value: Any, sizes: Sizes) -> bool:
        is_valid = type(value) in (kind, int) and least <= value < np.inf and value != -np.inf
        return is_valid and (not letter or sizes.setdefault(letter, value) == value)

    return rule


def _objects(value: Any, sizes: Sizes) -> bool:
    return isinstance(value, np.ndarray) and value.shape[:1] == (sizes["M"],)


def _each_attribute(rule: Rule) -> Rule:
    return lambda value, sizes: (
        isinstance(value, list) and len(value) == sizes["F"] and all(rule(v, sizes) for v in value)
    )


def _table(*columns: str) -> Rule:
    def rule(value: Any, sizes: Sizes) -> bool:
        length: Sizes = {}
        is_table = isinstance(value, dict) and value.keys() >= set(columns)
        return is_table and all(_array("T", "fi")(column, length) for column in value.values())

    return rule


def _scipy_scales(value: Any, sizes: Sizes) -> bool:
    rules = {"V": _array("F", least=_TINY), "VI": _array("FF")}
    return isinstance(value, dict) and all(
        k in rules and rules[k](v, sizes) for k, v in value.items()
    )


ESTIMATORS = (MedianLVQ, MedianMaxEnt, SimilarityDiscriminant, NearestMedoid, PSVM, KNeighbors)
# An attribute means the same in every estimator that has it.
_ATTRIBUTES: dict[str, Rule] = {
    "classes_": _array("K", ""),
    "is_similarity_": lambda value, _: isinstance(value, bool),
    "largest_value_": _number(float),
    "n_features_in_": _number(int, 1, "F"),
    "feature_names_in_": _array("F", ""),
    "ids_": lambda value, sizes: value is None or _array("F", "")(value, sizes),
    "prototype_indices_": _array("M", "i", 0),
    "prototype_labels_": _array("M", ""),
    "prototypes_": _objects,
    "pos_label_": lambda *_: True,
    "threshold_": _number(float),
    "rule_": lambda value, _: value in ("glvq", "rslvq"),
    "sigma_": _number(float, 0),
    "objective_value_": _number(float),
    "n_iter_": _number(int, 0),
    "history_": _table("sigma", "objective"),
    "centres_": _array("M"),
    "scales_": _array("M", least=0),
    "coef_": _array("RM"),
    "intercept_": _array("R"),
    "validation_curve_": _table("n_prototypes", "objective"),
    "priors_": _array("K", least=_TINY),
    "lambdas_": _array("KM"),
    "log_gammas_": _array("KK"),
    "support_": _array("?"),
    "continuous_": lambda value, _: isinstance(value, bool),
    "n_neighbors_": _number(int, 1),
    "codes_": _array("M", "i", 0),
    "objects_": _objects,
}

_WIDTH = {"n_features_in_": _number(int, 1, "F")}
_VALUES = _WIDTH | {"values_": _each_attribute(lambda value, _: isinstance(value, list))}
PROXIMITIES: dict[type, dict[str, Rule]] = {
    VectorMetric: {"scales_": _scipy_scales},
    Levenshtein: {},
    PairFunction: {},
    Batched: {},
    Counting: {},
    Tversky: {},
    Lin: _VALUES | {"n_rows_": _number(int, 1), "counts_": _each_attribute(_array("?", "i", 0))},
    ResidualEntropy: _WIDTH | {"context_": _array("CF", ""), "counts_": _array("C", "i", 1)},
    ValueDifference: _VALUES | {"probabilities_": _each_attribute(_array("?K", least=0))},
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
