"""Folds that keep the classes in proportion and each group together."""

import warnings

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from medlvq._typing import Indices
from medlvq.cli._study import Study
from medlvq.io._messages import some_of

MOST_FOLDS = 5
Fold = tuple[Indices, Indices]  # the rows to train on, and those held out


def make_folds(study: Study, seed: int) -> list[Fold]:
    """As many folds as can each hold two classes, up to `MOST_FOLDS`."""
    codes = study.codes
    unit = "object" if study.groups is None else "group"
    units = np.arange(len(codes)) if study.groups is None else pd.factorize(study.groups)[0]
    units_per_class = pd.Series(units).groupby(codes).nunique().to_numpy()
    n_folds = min(MOST_FOLDS, int(np.sort(units_per_class)[-2]))

    lonely = some_of(study.classes[units_per_class == 1])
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

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class|The number of unique classes")
        if study.groups is None:
            splits = StratifiedKFold(n_folds, shuffle=True, random_state=seed).split(codes, codes)
        else:
            # Renumbered here, since before scikit-learn 1.8 shuffle=True spoils the proportions.
            shuffled = np.random.default_rng(seed).permutation(units.max() + 1)[units]
            splits = StratifiedGroupKFold(n_folds).split(codes, codes, shuffled)
        return [(train, test) for train, test in splits if len(test)]
