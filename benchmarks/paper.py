"""The three experiments of Koppal (2006): Protein, solar flares, and a varying dimension."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from common import has_tasks, load_task, print_table, save_figure
from matplotlib.figure import Figure
from sklearn.metrics import RocCurveDisplay, roc_curve
from sklearn.model_selection import LeaveOneOut, StratifiedKFold, cross_val_predict

from medlvq import PSVM, KNeighbors, NearestMedoid, SimilarityDiscriminant
from medlvq.proximity import Counting

GLOBINS = ["HA", "HB", "M", "G"]
# Name, model, whether each class is a two-class problem of its own, and the published errors.
PROTEIN = [
    ("1-NN", KNeighbors(1), False, "164/108/28/28"),
    ("3-NN", KNeighbors(3), False, "177/114/33/30"),
    ("5-NN", KNeighbors(5), False, "158/100/30/28"),
    ("3-NN, class by class", KNeighbors(3), True, "177/114/33/30"),
    ("5-NN, class by class", KNeighbors(5), True, "158/100/30/28"),
    ("Nearest centroid", NearestMedoid(), False, "63/89/0/26"),
    ("Adjusted centroid", NearestMedoid(adjusted=True), False, "64/54/8/46"),
    ("P-SVM", PSVM(), True, "3/4/1/0"),
    ("Maximum entropy", SimilarityDiscriminant(), False, "61/62/0/3"),
]


def protein_errors(name: str, model: Any, class_by_class: bool) -> str:
    task = load_task(name)
    # In the paper's order, since a tied vote goes to the first class.
    y = np.array([GLOBINS.index(label) for label in task["y"]])
    is_member = y == np.arange(4)[:, None]
    if class_by_class:
        says = np.array(
            [cross_val_predict(model, task["X"], t, cv=LeaveOneOut()) for t in is_member]
        )
    else:
        says = cross_val_predict(model, task["X"], y, cv=LeaveOneOut()) == np.arange(4)[:, None]
    return "/".join(map(str, (says != is_member).sum(axis=1)))


def solar_flares() -> Iterator[list[Any]]:
    task, figure = load_task("flare_c"), Figure(figsize=(4.5, 4.5))
    axes, is_quiet = figure.add_subplot(), task["y"] == 0  # the paper's positive class
    for name, kind in (("Maximum entropy", SimilarityDiscriminant), ("P-SVM", PSVM)):
        splits = StratifiedKFold(10, shuffle=True, random_state=0)
        scores = cross_val_predict(
            kind(metric=Counting()), task["X"], is_quiet, cv=splits, method="decision_function"
        )
        area = RocCurveDisplay.from_predictions(is_quiet, scores, name=name, ax=axes).roc_auc
        false_rates, true_rates, _ = roc_curve(is_quiet, scores)
        yield [name, float(area), *np.interp([0.05, 0.1, 0.2], false_rates, true_rates)]
    save_figure(figure, "flares")


def varying_dimension() -> Iterator[list[Any]]:
    """An illustration: the paper does not give enough to repeat its own set-up."""
    rng = np.random.default_rng(0)
    y = np.arange(110) % 2
    for n_features in (2, 10, 50, 200):
        models = [
            SimilarityDiscriminant(metric=Counting(), support=range(n_features + 1)),
            NearestMedoid(metric=Counting()),
            KNeighbors(metric=Counting()),
            PSVM(metric=Counting()),
        ]
        chances = np.array([0.3, 0.9])[y, None] / np.arange(1, n_features + 1)
        samples = rng.random((100, *chances.shape)) < chances
        errors = [
            [1 - m.fit(X[:10], y[:10]).score(X[10:], y[10:]) for m in models] for X in samples
        ]
        yield [n_features, *(f"{error:.0%}" for error in np.mean(errors, axis=0))]


def main() -> None:
    if has_tasks():
        print_table(
            "Protein: leave-one-out errors out of 213, for HA / HB / M / G against the rest",
            ["Method", "Published", "`protein_damaged`", "`protein`"],
            (
                [
                    name,
                    published,
                    *(
                        protein_errors(task, model, apart)
                        for task in ("protein_damaged", "protein")
                    ),
                ]
                for name, model, apart, published in PROTEIN
            ),
        )
        header = ["Method", "AUROC", *(f"TPR at FPR {rate}" for rate in (0.05, 0.1, 0.2))]
        print_table("Solar flares, ten folds", header, list(solar_flares()))
    header = ["Features", "Maximum entropy", "Nearest centroid", "1-NN", "P-SVM"]
    print_table("Test error with 10 training objects, over 100 draws", header, varying_dimension())


if __name__ == "__main__":
    main()
