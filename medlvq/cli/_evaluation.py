"""``evaluate``: cross-validate several models on the same folds."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.dummy import DummyClassifier
from tqdm import tqdm

from medlvq._checks import require_memory
from medlvq._typing import Array, Floats
from medlvq.cli._console import Note, reason
from medlvq.cli._folds import Fold, make_folds
from medlvq.cli._measures import measure, measure_names
from medlvq.cli._models import MODELS, TUNED_MODELS, Settings
from medlvq.cli._predictions import kept_rows
from medlvq.cli._study import Study

MAJORITY = "majority class"
_CURVE_COUNTS = (1, 2, 3, 5, 10, 20)
_MOST_OBJECTS_FOR_PSVM = 5000  # its time grows with the cube of this


class Trial:
    """One model with one set of options, and what it made of each object when that was held out."""

    def __init__(self, name: str, settings: Settings, study: Study) -> None:
        self.name, self.settings, self._study = name, settings, study
        self.predicted = np.zeros(len(study.codes), dtype=np.intp)
        self.scores = np.zeros((len(study.codes), len(study.classes)))
        self.failure: str | None = None
        self._folds: list[dict[str, float]] = []

    def run(self, fold: Fold, training: Array, held_out: Array) -> None:
        if self.failure:
            return
        study, (train, test) = self._study, fold
        try:
            model = self._fit(training, study.labels[train])
        except (ValueError, MemoryError) as error:
            self.failure = reason(error)
            return
        self.predicted[test] = np.searchsorted(study.classes, model.predict(held_out))
        known = np.searchsorted(study.classes, model.classes_)
        self.scores[np.ix_(test, known)] = _class_scores(model, held_out)
        kept = 0 if self.name == MAJORITY else len(kept_rows(model))
        self._folds.append({**self._measures(test), "kept": kept})

    @property
    def summary(self) -> pd.DataFrame:
        """The rows "mean" and "std", of each measure and of "kept", over the folds that have it."""
        return pd.DataFrame(self._folds).agg(["mean", "std"])

    def _fit(self, matrix: Array, labels: Array) -> Any:
        study = self._study
        if self.name == MAJORITY:
            # Of all objects: a class that leads in one training set tends to trail in its fold.
            return DummyClassifier(strategy="most_frequent").fit(study.codes, study.labels)
        return self.settings.build(self.name, len(study.classes)).fit(matrix, labels)

    def _measures(self, test: Array) -> dict[str, float]:
        classes, positive = self._study.classes.tolist(), self.settings.positive
        code = None if positive is None else classes.index(positive)
        outcome = self._study.codes[test], self.predicted[test], self.scores[test]
        names = measure_names(self.settings.objective, len(classes))
        return {name: measure(name, *outcome, code) for name in names}


@dataclass(frozen=True)
class Evaluation:
    study: Study
    settings: Settings
    n_folds: int
    models: list[Trial]  # those that ran, in the order asked for
    majority: Trial
    other_counts: list[Trial]  # the tuned models again, with more or fewer prototypes
    left_out: dict[str, str]  # the reason for each model that did not run


def cross_validate(
    study: Study, settings: Settings, names: Sequence[str] = (), *, with_curves: bool = False
) -> Evaluation:
    """Try the named models, by default all. One that fails is left out with a warning."""
    settings = settings.with_positive(study.class_sizes)
    folds = make_folds(study, settings.seed)
    # The quickest fit checks the whole matrix, so that a bad cell is named by its true place.
    settings.build("medoid", len(study.classes)).fit(study.matrix, study.labels)

    models = [Trial(name, settings, study) for name in dict.fromkeys(names or MODELS)]
    if not names and len(study.codes) > _MOST_OBJECTS_FOR_PSVM:
        models[
            list(MODELS).index("psvm")
        ].failure = (
            f"It is slow on more than {_MOST_OBJECTS_FOR_PSVM:,} objects; ask for it with --model."
        )
    majority = Trial(MAJORITY, settings, study)
    other_counts = _at_other_counts(models, study) if with_curves else []
    _run_folds([*models, majority, *other_counts], np.asarray(study.matrix), folds)

    left_out = {trial.name: trial.failure for trial in models if trial.failure}
    if len(left_out) == len(models):
        raise ValueError(models[0].failure)
    for name, failure in left_out.items():
        warnings.warn(f"{name} is left out. {failure}", stacklevel=2)
    if any(len(set(study.codes[test])) == 1 for _, test in folds):
        warnings.warn("A fold that holds one class counts only for accuracy.", Note, stacklevel=2)
    models, other_counts = _successes(models), _successes(other_counts)
    return Evaluation(study, settings, len(folds), models, majority, other_counts, left_out)


def _at_other_counts(models: list[Trial], study: Study) -> list[Trial]:
    largest_class = max(study.class_sizes.values())
    return [
        Trial(trial.name, replace(trial.settings, prototypes=count), study)
        for trial in models
        for count in _CURVE_COUNTS
        if trial.name in TUNED_MODELS and trial.settings.prototypes != count < largest_class
    ]


def _successes(trials: list[Trial]) -> list[Trial]:
    return [trial for trial in trials if not trial.failure]


def _run_folds(trials: list[Trial], matrix: Array, folds: list[Fold]) -> None:
    """Fold by fold, so that each training matrix is copied once and only one is held."""
    require_memory(
        matrix.itemsize * len(matrix) * max(len(train) for train, _ in folds),
        f"Cross-validation on {len(matrix):,} objects",
        "Evaluate a sample of them; fit reads the matrix in place.",
    )
    with tqdm(total=len(folds) * len(trials), unit="fit", leave=False, disable=None) as progress:
        for number, (train, test) in enumerate(folds, start=1):
            parts = matrix[np.ix_(train, train)], matrix[np.ix_(test, train)]
            for trial in trials:
                progress.set_description(f"Fold {number}, {trial.name:<14}")
                trial.run((train, test), *parts)
                progress.update()
            del parts


def _class_scores(model: Any, X: Array) -> Floats:
    """A column for each class that ranks the objects.

    Beyond two classes a decision function may hold a term of the object alone, and probabilities
    do not; for two it is the finer, since probabilities round to 0 and 1.
    """
    is_binary = len(model.classes_) == 2 and hasattr(model, "decision_function")
    if is_binary:
        return np.outer(model.decision_function(X), [-1, 1])
    return model.predict_proba(X) if hasattr(model, "predict_proba") else model.decision_function(X)
