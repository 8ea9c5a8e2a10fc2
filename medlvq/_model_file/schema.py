"""What a fitted estimator or similarity must hold, and the check that a loaded one does."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from medlvq.baselines import PSVM, KNeighbors, NearestMedoid
from medlvq.lvq import MedianLVQ
from medlvq.maxent import MedianMaxEnt, SimilarityDiscriminant
from medlvq.proximity import Batched, Counting, Lin, ResidualEntropy, Tversky, ValueDifference
from medlvq.proximity._functions import PairFunction
from medlvq.proximity._named import Levenshtein, VectorMetric

# Sizes by letter, each set by the first array that has it: K classes, M prototypes, N training
# objects, F features, R rows of coefficients.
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


def _objects(letter: str) -> Rule:
    return lambda value, sizes: (
        isinstance(value, np.ndarray) and value.shape[:1] == (sizes[letter],)
    )


def _each_attribute(rule: Rule) -> Rule:
    return lambda value, sizes: (
        isinstance(value, list) and len(value) == sizes["F"] and all(rule(v, sizes) for v in value)
    )


def _table(*columns: str) -> Rule:
    def rule(value: Any, sizes: Sizes) -> bool:
        length: Sizes = {}
        is_table = isinstance(value, dict) and value.keys() == set(columns)
        return is_table and all(_array("T", "fi")(column, length) for column in value.values())

    return rule


def _scipy_scales(value: Any, sizes: Sizes) -> bool:
    rules = {"V": _array("F", least=_TINY), "VI": _array("FF")}
    return isinstance(value, dict) and all(
        k in rules and rules[k](v, sizes) for k, v in value.items()
    )


@dataclass(frozen=True)
class _Optional:
    """An attribute that may be absent."""

    rule: Rule

    def __call__(self, value: Any, sizes: Sizes) -> bool:
        return self.rule(value, sizes)


def _is_bool(value: Any, sizes: Sizes) -> bool:
    return isinstance(value, bool)


_COMMON: dict[str, Rule] = {
    "classes_": _array("K", ""),
    "is_similarity_": _is_bool,
    "largest_value_": _number(float),
    "n_features_in_": _Optional(_number(int, 1, "F")),
    "feature_names_in_": _Optional(_array("F", "")),
    "ids_": lambda value, sizes: value is None or _array("F", "")(value, sizes),
}


def _prototypes(count: str) -> dict[str, Rule]:
    return {
        **_COMMON,
        "prototype_indices_": _array(count, "i", 0),
        "prototype_labels_": _array(count, ""),
        "prototypes_": _Optional(_objects(count)),
    }


_CUT: dict[str, Rule] = {"pos_label_": _Optional(lambda *_: True), "threshold_": _number(float)}
_LINEAR = {
    "centres_": _array("M"),
    "scales_": _array("M", least=_TINY),
    "coef_": _array("RM"),
    "intercept_": _array("R"),
}
ESTIMATORS: dict[type, dict[str, Rule]] = {
    MedianLVQ: {
        **_prototypes("M"),
        **_CUT,
        "rule_": lambda value, _: value in ("glvq", "rslvq"),
        "sigma_": _number(float, 0),
        "objective_value_": _number(float),
        "n_iter_": _number(int, 0),
        "history_": _table("sigma", "objective"),
        "validation_curve_": _Optional(_table("prototypes_per_class", "n_prototypes", "objective")),
    },
    MedianMaxEnt: {
        **_prototypes("M"),
        **_CUT,
        **_LINEAR,
        "validation_curve_": _Optional(_table("n_prototypes", "objective", "auroc", "log_loss")),
    },
    SimilarityDiscriminant: {
        **_prototypes("K"),
        "priors_": _array("K", least=_TINY),
        "lambdas_": _array("KK"),
        "log_gammas_": _array("KK"),
        "support_": _array("?"),
        "continuous_": _is_bool,
    },
    NearestMedoid: {**_prototypes("K"), "scales_": _array("K", least=0)},
    PSVM: {**_prototypes("M"), **_LINEAR},
    KNeighbors: {
        **_COMMON,
        "n_neighbors_": _number(int, 1),
        "codes_": _array("N", "i", 0),
        "objects_": _Optional(_objects("N")),
    },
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


def check_fitted(attributes: dict[str, Any], rules: dict[str, Rule], sizes: Sizes) -> None:
    if unknown := attributes.keys() - rules.keys():
        raise ValueError(f"it has the unknown attribute {min(unknown)!r:.40}.")
    for name, rule in rules.items():
        if name not in attributes:
            if not isinstance(rule, _Optional):
                raise ValueError(f"it lacks {name}.")
        elif not rule(attributes[name], sizes):
            raise ValueError(f"{name} has the wrong type, shape or range.")
