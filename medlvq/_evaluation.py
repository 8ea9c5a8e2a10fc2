"""Fit any scikit-learn classifiers on the folds of a matrix, and measure what they predict."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.base import clone

from medlvq._data.folds import Fold
from medlvq._util.checks import require_memory
from medlvq._util.progress import Progress
from medlvq._util.typing import Array, Floats, Indices
from medlvq.objectives._measures import NAMED


@dataclass
class Result:
    """What one model made of each object when that was held out."""

    predicted: Indices  # (N,), places among the sorted classes
    scores: Floats  # (N, n_classes)
    # Each measure, and "kept": the number of training objects that prediction needs.
    folds: list[dict[str, float]] = field(default_factory=list)
    failure: Exception | None = None

    def mean_and_spread(self, name: str) -> tuple[float, float]:
        """Over the folds that can tell. Either is NaN if too few can."""
        values = [fold[name] for fold in self.folds if not np.isnan(fold[name])]
        spread = np.std(values, ddof=1) if len(values) > 1 else np.nan
        return float(np.mean(values) if values else np.nan), float(spread)


def cross_validate(
    models: Sequence[Any],
    matrix: Array,
    labels: Array,
    folds: Sequence[Fold],
    measures: Sequence[str],
    *,
    pos_label: Any = None,
    verbose: int = 0,
) -> list[Result]:
    """A result for each model. One that cannot be fitted notes why, and the others go on.

    The work goes fold by fold, so that each training matrix is copied once and only one is held.
    """
    require_memory(
        matrix[0].nbytes * max(len(train) for train, _ in folds),
        f"Cross-validation on {len(matrix):,} objects",
        "Evaluate a sample of them; fit reads the matrix in place.",
    )
    classes, codes = np.unique(labels, return_inverse=True)
    positive = None if pos_label is None else classes.tolist().index(pos_label)
    results = [Result(np.zeros_like(codes), np.zeros((len(codes), len(classes)))) for _ in models]
    progress = Progress("Cross-validating", verbose)
    for number, (train, test) in enumerate(folds):
        training, held_out = matrix[np.ix_(train, train)], matrix[np.ix_(test, train)]
        for place, (model, result) in enumerate(zip(models, results, strict=True)):
            note = f"Fold {number + 1}, {type(model).__name__}"
            progress.show((number + place / len(models)) / len(folds), note)
            if result.failure:
                continue
            # Of several matrices, a model that takes one gets the first.
            own: Any = (
                np.s_[...]
                if matrix.ndim == 2 or hasattr(type(model), "prototype_metrics_")
                else np.s_[..., 0]
            )
            try:
                model = clone(model).fit(training[own], labels[train])
            except (ValueError, MemoryError) as error:
                result.failure = error.with_traceback(None)  # or it would hold on to the fold
                continue
            result.predicted[test] = np.searchsorted(classes, model.predict(held_out[own]))
            known = np.searchsorted(classes, model.classes_)
            result.scores[np.ix_(test, known)] = _class_scores(model, held_out[own])
            outcome = codes[test], result.predicted[test], result.scores[test], positive
            kept = len(model._predictor.prototypes.rows) if hasattr(model, "_predictor") else 0
            result.folds.append(
                {name: measure(name, *outcome) for name in measures} | {"kept": kept}
            )
        del training, held_out
    progress.show(1, f"Fold {len(folds)}")
    return results


def measure(
    name: str, truth: Array, predicted: Array, scores: Floats, positive: int | None
) -> float:
    """A measure of class codes and of (n, n_classes) scores; NaN if the fold cannot tell."""
    objective, by_class = NAMED[name], scores.T
    if objective.needs_two_true_classes and truth.min() == truth.max():
        return np.nan
    if positive is not None:
        truth, predicted, by_class = truth == positive, predicted == positive, by_class[[positive]]
    return objective.of_predictions(truth, predicted, by_class, np.ones(len(truth)))


def _class_scores(model: Any, X: Array) -> Floats:
    """A column for each class that ranks the objects.

    Beyond two classes a decision function may hold a term of the object alone, and probabilities
    do not; for two it is the finer, since probabilities round to 0 and 1.
    """
    if len(model.classes_) == 2 and hasattr(model, "decision_function"):
        return np.outer(model.decision_function(X), [-1, 1])
    return model.predict_proba(X) if hasattr(model, "predict_proba") else model.decision_function(X)
