"""The metrics that a model file can hold, and the rule for each thing that they learn."""

from typing import Any

from medlvq._model_file.rules import TINY, Rule, Sizes, array, number
from medlvq.proximity import (
    DTW,
    Abundance,
    Alignment,
    Batched,
    Composition,
    Counting,
    Descriptors,
    EditDistance,
    Kmers,
    Lin,
    Pairwise,
    Resampled,
    ResidualEntropy,
    Standardised,
    Tanimoto,
    Tversky,
    ValueDifference,
)
from medlvq.proximity._named import Levenshtein, VectorMetric
from medlvq.proximity._series import LONGEST_SERIES


def _each_attribute(rule: Rule) -> Rule:
    return lambda value, sizes: (
        isinstance(value, list) and len(value) == sizes["F"] and all(rule(v, sizes) for v in value)
    )


def _scipy_scales(value: Any, sizes: Sizes) -> bool:
    rules = {"V": array("F", least=TINY), "VI": array("FF")}
    return isinstance(value, dict) and all(
        k in rules and rules[k](v, sizes) for k, v in value.items()
    )


_WIDTH = {"n_features_in_": number(int, 1, "F")}
_VALUES = _WIDTH | {"values_": _each_attribute(lambda value, _: isinstance(value, list))}
_OF_STRINGS = Alignment, Composition, EditDistance, Kmers
PROXIMITIES: dict[type, dict[str, Rule]] = {
    VectorMetric: {"scales_": _scipy_scales},
    Levenshtein: {},
    Pairwise: {},
    Batched: {},
    Tanimoto: {},
    Descriptors: {"spreads_": array("?", least=TINY)},
    **{kind: {"is_dna_": lambda value, _: isinstance(value, bool)} for kind in _OF_STRINGS},
    **{
        kind: {"length_": lambda value, _: value in range(1, LONGEST_SERIES + 1)}
        for kind in (DTW, Resampled)
    },
    Abundance: {"pseudocount_": number(float, 0)},
    Standardised: {"scales_": array("?F")},
    Counting: {},
    Tversky: {},
    Lin: _VALUES | {"n_rows_": number(int, 1), "counts_": _each_attribute(array("?", "i", 0))},
    ResidualEntropy: _WIDTH | {"context_": array("CF", ""), "counts_": array("C", "i", 1)},
    ValueDifference: _VALUES | {"probabilities_": _each_attribute(array("?K", least=0))},
}
