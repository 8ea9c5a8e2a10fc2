"""``evaluate``: which models the command asks the library to cross-validate."""

import sys
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from sklearn.dummy import DummyClassifier
from sklearn.frozen import FrozenEstimator

from medlvq._evaluation import run
from medlvq._evaluation.folds import Result
from medlvq._evaluation.result import Evaluation
from medlvq._util.messages import Note
from medlvq.cli._console import reason
from medlvq.cli._models import EVALUATED, SIZED_MODELS, Settings
from medlvq.cli._study import Study
from medlvq.proximity import Cached

MAJORITY = "majority class"
_CURVE_SIZES = (1, 2, 3, 5, 10, 20)  # prototypes for each class
_MOST_CURVE_PROTOTYPES = 200
_MOST_OBJECTS_FOR_PSVM = 5000  # its time grows with the cube of this


@dataclass(frozen=True)
class Comparison:
    study: Study
    settings: Settings
    evaluation: Evaluation  # of the models that ran, and of always predicting the largest class
    other_sizes: list[tuple[str, Result]]  # the sized models again, with more or fewer prototypes
    left_out: dict[str, str]  # the reason for each model that did not run

    @property
    def models(self) -> dict[str, Result]:
        return {name: own for name, own in self.evaluation.results.items() if name != MAJORITY}


def compare(
    study: Study, settings: Settings, names: Sequence[str] = (), *, for_report: bool = False
) -> Comparison:
    """Try the named models, by default all. One that fails is left out with a warning."""
    settings, n_classes = settings.with_positive(study.class_sizes), len(study.classes)
    if for_report and study.read_as and settings.metrics:  # It fits again, on the same pairs.
        metrics = {
            name: Cached(own) if own._is_costly else own for name, own in settings.metrics.items()
        }
        settings = replace(settings, metrics=metrics)
    left_out = {}
    if not names and len(study.codes) > (limit := _MOST_OBJECTS_FOR_PSVM):
        left_out["psvm"] = f"It is slow on more than {limit:,} objects; ask for it with --model."
    names = [name for name in dict.fromkeys(names or EVALUATED) if name not in left_out]
    models: dict[Any, Any] = {name: settings.build(name, n_classes) for name in names}
    # It sees all the labels: a class that leads in one training set tends to trail in its fold.
    dummy = DummyClassifier(strategy="most_frequent").fit(study.codes, study.labels)
    models[MAJORITY] = FrozenEstimator(dummy)
    other_sizes = {
        (name, size): replace(settings, prototypes=size).build(name, n_classes)
        for name in names
        for size in _CURVE_SIZES
        if for_report
        and name in SIZED_MODELS
        and settings.prototypes != size < max(study.class_sizes.values())
        and size * n_classes <= _MOST_CURVE_PROTOTYPES
    }
    if study.also:  # Their stack has no ids, by which a fault in the first should be named.
        study.fit(settings, "medoid")
    evaluation = run(
        models | other_sizes,
        study.values_for("kernel"),
        study.labels,
        settings.objective,
        settings.positive,
        study.groups,
        settings.repeats,
        settings.permutations,
        settings.seed,
        n_jobs=None,
        verbose=sys.stderr.isatty(),
        tolerant=True,
        untested=list(other_sizes),
    )

    results = evaluation.results
    left_out |= {name: reason(failure) for name in names if (failure := results[name].failure)}
    if left_out.keys() >= set(names):
        raise ValueError(left_out[names[0]])
    for name, failure_text in left_out.items():
        warnings.warn(f"{name} is left out. {failure_text}", stacklevel=2)
    if any(len(set(study.codes[fold.rows])) == 1 for fold in results[MAJORITY].folds):
        warnings.warn("A fold that holds one class counts only for accuracy.", Note, stacklevel=2)
    ran = {name: results[name] for name in models if name not in left_out}
    curves = [(key[0], results[key]) for key in other_sizes if not results[key].failure]
    return Comparison(
        study, settings, replace(evaluation, ids=study.ids, results=ran), curves, left_out
    )
