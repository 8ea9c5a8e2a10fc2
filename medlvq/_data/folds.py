"""Stratified folds, for the validation inside `fit` and for the evaluation of whole models."""

import warnings

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from medlvq._util.messages import some_of
from medlvq._util.typing import Array, Codes, Floats, Indices

MOST_FOLDS = 5
Fold = tuple[Indices, Indices]  # the rows to train on, and those held out


def validation_folds(codes: Codes, weights: Floats, seed: int) -> list[Indices]:
    """The rows that each fold inside `fit` holds out. A class's only object is never among them."""
    present = np.flatnonzero(weights)
    class_sizes = np.bincount(codes[present])
    rows = present[class_sizes[codes[present]] > 1]
    if not rows.size:
        return []
    n_folds = min(MOST_FOLDS, int(class_sizes.max()))
    return [rows[test] for _, test in _split(codes[rows], None, n_folds, seed)]


def evaluation_folds(labels: Array, groups: Array | None, seed: int) -> list[Fold]:
    """As many folds as can each hold two classes, up to `MOST_FOLDS`. A group stays in one."""
    classes, codes = np.unique(labels, return_inverse=True)
    unit, units = "object", np.arange(len(codes))
    if groups is not None:
        number_of: dict[object, int] = {}
        unit, units = "group", np.array([number_of.setdefault(g, len(number_of)) for g in groups])
    units_per_class = np.bincount(np.unique(np.c_[codes, units], axis=0)[:, 0])
    n_folds = min(MOST_FOLDS, int(np.sort(units_per_class)[-2]))

    lonely = some_of(classes[units_per_class == 1])
    if n_folds < 2:
        raise ValueError(
            f"Cross-validation needs two classes with two {unit}s or more, but there is only one "
            f"{unit} for {lonely}."
        )
    if lonely:
        warnings.warn(
            f"There is only one {unit} for {lonely}: held out, it cannot be predicted rightly.",
            stacklevel=2,
        )
    return _split(codes, None if groups is None else units, n_folds, seed)


def _split(codes: Array, groups: Indices | None, n_folds: int, seed: int) -> list[Fold]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class|The number of unique classes")
        if groups is None:
            splitter = StratifiedKFold(n_folds, shuffle=True, random_state=seed % 2**32)
        else:
            # Renumbered here, since before scikit-learn 1.8 shuffle=True spoils the proportions.
            groups = np.random.default_rng(seed).permutation(groups.max() + 1)[groups]
            splitter = StratifiedGroupKFold(n_folds)
        return [(train, test) for train, test in splitter.split(codes, codes, groups) if len(test)]
