"""``evaluate``: which models and measures the command asks the library to cross-validate."""

import sys
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from sklearn.dummy import DummyClassifier
from sklearn.frozen import FrozenEstimator

from medlvq._data.folds import evaluation_folds
from medlvq._evaluation import Result, cross_validate
from medlvq._util.messages import Note
from medlvq.cli._console import reason
from medlvq.cli._models import MODELS, SIZED_MODELS, Settings
from medlvq.cli._study import Study

_CURVE_SIZES = (1, 2, 3, 5, 10, 20)  # prototypes for each class
_MOST_OBJECTS_FOR_PSVM = 5000  # its time grows with the cube of this


@dataclass(frozen=True)
class Evaluation:
    study: Study
    settings: Settings
    measures: list[str]
    models: dict[str, Result]  # those that ran, in the order asked for
    majority: Result  # of always predicting the largest class
    other_sizes: list[tuple[str, Result]]  # the tuned models again, with more or fewer prototypes
    left_out: dict[str, str]  # the reason for each model that did not run


def evaluate_study(
    study: Study, settings: Settings, names: Sequence[str] = (), *, with_curves: bool = False
) -> Evaluation:
    """Try the named models, by default all. One that fails is left out with a warning."""
    settings, n_classes = settings.with_positive(study.class_sizes), len(study.classes)
    folds = evaluation_folds(study.labels, study.groups, settings.seed)
    # The quickest fit checks the whole matrix, so that a bad cell is named by its true place.
    study.fit(settings, "medoid")

    left_out = {}
    if not names and len(study.codes) > (limit := _MOST_OBJECTS_FOR_PSVM):
        left_out["psvm"] = f"It is slow on more than {limit:,} objects; ask for it with --model."
    trials = [(name, settings) for name in dict.fromkeys(names or MODELS) if name not in left_out]
    trials += [
        (name, replace(settings, prototypes=size))
        for name, _ in trials
        for size in _CURVE_SIZES
        if with_curves
        and name in SIZED_MODELS
        and settings.prototypes != size < max(study.class_sizes.values())
    ]
    # It sees all the labels: a class that leads in one training set tends to trail in its fold.
    dummy = FrozenEstimator(
        DummyClassifier(strategy="most_frequent").fit(study.codes, study.labels)
    )
    usual = ["mcc", "balanced_accuracy", "accuracy", "auroc"]
    usual += ["sensitivity", "specificity"] if n_classes == 2 else []
    measures = list(dict.fromkeys([settings.objective, *usual]))
    majority, *results = cross_validate(
        [dummy, *(options.build(name, n_classes) for name, options in trials)],
        np.asarray(study.values_for("kernel")),
        study.labels,
        folds,
        measures,
        pos_label=settings.positive,
        verbose=sys.stderr.isatty(),
    )

    models, other_sizes = {}, []
    for (name, options), result in zip(trials, results, strict=True):
        if options is not settings:
            other_sizes += [] if result.failure else [(name, result)]
        elif result.failure:
            left_out[name] = reason(result.failure)
        else:
            models[name] = result
    if not models:
        raise ValueError(left_out[trials[0][0]])
    for name, failure in left_out.items():
        warnings.warn(f"{name} is left out. {failure}", stacklevel=2)
    if any(len(set(study.codes[test])) == 1 for _, test in folds):
        warnings.warn("A fold that holds one class counts only for accuracy.", Note, stacklevel=2)
    return Evaluation(study, settings, measures, models, majority, other_sizes, left_out)
