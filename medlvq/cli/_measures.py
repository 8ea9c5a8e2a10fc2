"""The measures of one fold's held-out predictions."""

import numpy as np
from sklearn.metrics import roc_auc_score

from medlvq._typing import Array, Floats
from medlvq.objectives._measures import NAMED, Counts, class_counts


def measure_names(objective: str, n_classes: int) -> list[str]:
    """The objective, and then the usual measures."""
    usual = ["mcc", "balanced_accuracy", "accuracy", "auroc"]
    if n_classes == 2:
        usual += ["sensitivity", "specificity"]
    return list(dict.fromkeys([objective, *usual]))


def measure(
    name: str, truth: Array, predicted: Array, scores: Floats, positive: int | None
) -> float:
    """A measure of class codes and of (n, n_classes) scores; NaN if the fold cannot tell."""
    present = np.unique(truth)
    if len(present) == 1 and name != "accuracy":
        return np.nan
    if name == "auroc":
        return float(np.mean([roc_auc_score(truth == code, scores[:, code]) for code in present]))

    tp, fp, fn = class_counts(truth, predicted, scores.shape[1], np.ones(len(truth)))
    objective, counts = NAMED[name], np.array([tp, fp, fn, len(truth) - tp - fp - fn])
    if positive is not None:
        return float(objective.value(Counts(*counts[:, positive])))
    # A class that the fold lacks has no rate to average, but its false alarms still count in MCC.
    of_classes = Counts(*(counts if name == "mcc" else counts[:, present]))
    if objective.many_classes is None:
        return float(objective.value(of_classes).mean())
    return float(objective.many_classes(of_classes))
