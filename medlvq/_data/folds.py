"""Stratified folds, for the validation inside `fit` and for the evaluation of whole models."""

import warnings
from typing import Any

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from medlvq._data.labels import is_missing
from medlvq._util.messages import some_of
from medlvq._util.typing import Array, Codes, Floats, Indices

MOST_FOLDS = 5
Fold = tuple[Indices, Indices]  # the rows to train on, and those held out


def encode_groups(groups: Any, n_objects: int) -> Indices:
    """A number for each group, in the order in which they appear."""
    if np.shape(groups) != (n_objects,):
        raise ValueError(f"groups has shape {np.shape(groups)}, but there are {n_objects} objects.")
    number_of: dict[object, int] = {}
    numbers = np.array([number_of.setdefault(group, len(number_of)) for group in groups])
    if missing := [number for group, number in number_of.items() if is_missing(group)]:
        raise ValueError(f"groups[{(numbers == missing[0]).argmax()}] is missing: give it a group.")
    return numbers


def units_of(groups: Indices | None, n_objects: int) -> Indices:
    """What is held out as a whole: each object's group, or without groups the object itself."""
    return np.arange(n_objects) if groups is None else groups


def units_per_class(codes: Array, units: Array) -> Indices:
    return np.bincount(np.unique(np.c_[codes, units], axis=0)[:, 0])


def has_enough_groups(codes: Codes, groups: Indices) -> bool:
    """Whether there are three groups, and two classes that can each spare one."""
    return bool(len(np.unique(groups)) > 2 and np.sort(units_per_class(codes, groups))[-2] > 1)


def validation_folds(
    codes: Codes, weights: Floats, seed: int, groups: Indices | None = None
) -> list[Indices]:
    """The rows that each fold inside `fit` holds out. Every class keeps an object to train on."""
    present, units = np.flatnonzero(weights), units_of(groups, len(codes))
    is_lonely = units_per_class(codes[present], units[present])[codes[present]] == 1
    rows = present[~np.isin(units[present], units[present[is_lonely]])]
    n_folds = min(MOST_FOLDS, int(units_per_class(codes[rows], units[rows]).max(initial=0)))
    if n_folds < 2:
        return []
    folds = [
        rows[test]
        for _, test in _split(codes[rows], None if groups is None else groups[rows], n_folds, seed)
    ]
    sizes = np.bincount(codes[present])
    return [
        fold for fold in folds if (np.bincount(codes[fold], minlength=len(sizes)) < sizes).all()
    ]


def evaluation_folds(classes: Array, codes: Codes, groups: Indices | None, seed: int) -> list[Fold]:
    """As many folds as can each hold two classes, up to `MOST_FOLDS`. A group stays in one."""
    unit = "object" if groups is None else "group"
    counts = units_per_class(codes, units_of(groups, len(codes)))
    n_folds = min(MOST_FOLDS, int(np.sort(counts)[-2]))

    lonely = some_of(classes[counts == 1])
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
    return _split(codes, groups, n_folds, seed)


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
