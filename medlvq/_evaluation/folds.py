"""Fit every model in every fold, and measure what it predicts."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.utils.validation import has_fit_parameter

from medlvq._columns.inspection import SuspectValues
from medlvq._data.folds import Fold
from medlvq._evaluation.data import Data
from medlvq._util.parallel import run_tasks
from medlvq._util.progress import Progress
from medlvq._util.typing import Array, Codes, Floats, Indices
from medlvq.objectives._objective import Objective

Round = tuple[Codes, list[Fold]]  # labels, true or permuted, and their split


@dataclass(frozen=True)
class Design:
    classes: Array
    positive: int  # a place among two classes
    groups: Indices | None
    measures: dict[str, Objective]  # the objective first
    tolerant: bool

    def recoded(
        self, truth: Array, predicted: Array, scores: Floats
    ) -> tuple[Array, Array, Floats]:
        """As objectives take them: the positive class as 1, and a row of scores for each class."""
        if len(self.classes) > 2:
            return truth, predicted, scores.T
        codes = ((own == self.positive).astype(np.intp) for own in (truth, predicted))
        return next(codes), next(codes), scores.T[[self.positive]]

    def measure(self, truth: Array, predicted: Array, scores: Floats) -> dict[str, float]:
        """Each measure, or NaN where a fold of one class cannot tell."""
        outcome = *self.recoded(truth, predicted, scores), np.ones(len(truth))
        return {
            name: np.nan
            if own.needs_two_true_classes and np.ptp(truth) == 0
            else own.of_predictions(*outcome)
            for name, own in self.measures.items()
        }


@dataclass(frozen=True)
class HeldOut:
    """What one model made of one fold."""

    rows: Indices
    predicted: Indices  # places among the classes
    scores: Floats  # (n, n_classes)
    probabilities: Floats | None
    measures: dict[str, float]  # and "kept": the evaluations that a prediction needs
    prototypes: list[tuple[int, Any]]  # each one's row and its metric's name
    importances: dict[Any, float]


@dataclass
class Result:
    """What one model made of all folds."""

    repeats: list[list[HeldOut]] = field(default_factory=list)
    permuted: list[list[dict[str, float]]] = field(default_factory=list)
    failure: Exception | None = None

    @property
    def folds(self) -> list[HeldOut]:
        return [fold for folds in self.repeats for fold in folds]

    def pooled(self, part: str, repeat: int = 0) -> Any:
        """A field of `HeldOut` for all objects, in their order."""
        parts = [getattr(fold, part) for fold in self.repeats[repeat]]
        order = np.argsort(np.concatenate([fold.rows for fold in self.repeats[repeat]]))
        return None if parts[0] is None else np.concatenate(parts)[order]

    def fold_numbers(self) -> Indices:
        """Each object's fold in the first repeat, from 1."""
        rows = [fold.rows for fold in self.repeats[0]]
        return np.repeat(np.arange(len(rows)) + 1, list(map(len, rows)))[
            np.argsort(np.concatenate(rows))
        ]

    def mean_and_spread(self, name: str) -> tuple[float, float]:
        return mean_and_spread([fold.measures for fold in self.folds], name)


def mean_and_spread(folds: list[dict[str, float]], name: str) -> tuple[float, float]:
    """Over the folds that can tell. Either is NaN if too few can."""
    values = [fold[name] for fold in folds if not np.isnan(fold[name])]
    spread = np.std(values, ddof=1) if len(values) > 1 else np.nan
    return float(np.mean(values) if values else np.nan), float(spread)


def cross_validate(
    data: Data,
    design: Design,
    rounds: list[Round],
    n_repeats: int,
    untested: Sequence[Any],
    n_jobs: int | None,
    verbose: int,
) -> dict[Any, Result]:
    """The work goes fold by fold, so that each training matrix is copied once for all models."""
    numbers = [number for number, (_, folds) in enumerate(rounds) for _ in folds]
    tasks = [
        (codes, fold, untested if number >= n_repeats else ())
        for number, (codes, folds) in enumerate(rounds)
        for fold in folds
    ]
    results = {
        name: Result([[] for _ in range(n_repeats)], [[] for _ in rounds[n_repeats:]])
        for name in data.models
    }
    progress = Progress("Cross-validating", verbose)
    outcomes = run_tasks(_run_fold, (data, design), tasks, n_jobs, "processes")
    for done, (number, by_model) in enumerate(zip(numbers, outcomes, strict=True), 1):
        for name, outcome in by_model.items():
            if isinstance(outcome, Exception):
                results[name].failure = results[name].failure or outcome
            elif number < n_repeats:
                results[name].repeats[number].append(outcome)
            else:
                results[name].permuted[number - n_repeats].append(outcome.measures)
        progress.show(done / len(tasks), f"Fold {done}")
    return results


def _run_fold(
    shared: tuple[Data, Design], task: tuple[Codes, Fold, Sequence]
) -> dict[Any, HeldOut | Exception]:
    (data, design), (codes, (train, test), skipped) = shared, task
    outcomes: dict[Any, HeldOut | Exception] = {}
    for name, model, X, X_test in data.split(train, test):
        if name in skipped:
            continue
        takes_groups = design.groups is not None and has_fit_parameter(model, "groups")
        options = {"groups": np.asarray(design.groups)[train]} if takes_groups else {}
        try:
            # The values have been looked at as a whole, where the rows have their true numbers.
            with warnings.catch_warnings(action="ignore", category=SuspectValues):
                model.fit(X, design.classes[codes[train]], **options)
        except (ValueError, MemoryError) as error:
            if not design.tolerant:
                error.add_note(f"This happened while the model {name!r} was fitted.")
                raise
            outcomes[name] = error.with_traceback(None)  # or it would hold on to the fold
        else:
            outcomes[name] = _held_out(model, X_test, train, test, codes, design)
    return outcomes


def _held_out(
    model: Any, X: Any, train: Indices, test: Indices, codes: Codes, design: Design
) -> HeldOut:
    code_of = {label: code for code, label in enumerate(design.classes.tolist())}
    known, predicted = (
        [code_of[label] for label in own.tolist()]
        for own in (model.classes_, np.asarray(model.predict(X)))
    )
    scores, probabilities = np.zeros((len(test), len(code_of))), None
    if hasattr(model, "predict_proba"):
        probabilities = scores.copy()
        probabilities[:, known] = model.predict_proba(X)
    # Beyond two classes a decision function may hold a term of the object alone, and probabilities
    # do not; for two it is the finer, since probabilities round to 0 and 1.
    if hasattr(model, "decision_function") and (len(known) == 2 or probabilities is None):
        decision = model.decision_function(X)
        scores[:, known] = np.outer(decision, [-1, 1]) if len(known) == 2 else decision
    else:
        scores = np.eye(len(code_of))[predicted] if probabilities is None else probabilities

    prototypes, importances, kept = [], {}, np.nan
    if hasattr(model, "_predictor"):
        own = model._predictor.prototypes
        kept = len(own.rows)
        importances = {
            metric.name: share for metric, share in zip(own.metrics, own.importances, strict=True)
        }
        if hasattr(model, "prototype_indices_"):
            prototypes = list(zip(train[own.rows].tolist(), own.metric_names.tolist(), strict=True))
    measures = design.measure(codes[test], np.array(predicted), scores) | {"kept": kept}
    return HeldOut(
        test, np.array(predicted), scores, probabilities, measures, prototypes, importances
    )
