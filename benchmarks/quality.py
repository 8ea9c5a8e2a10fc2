"""Held-out quality on the benchmark tasks, beside the peers.

Each method trains on four folds and is tested on the fifth; means are over folds, then tasks.
"""

import argparse
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import numpy as np
import peers
from common import MANY_CLASSES, TWO_CLASSES, Fold, folds, has_tasks, print_table, save_figure
from matplotlib.figure import Figure
from peers import Outcome
from sklearn import metrics

from medlvq import MedianLVQ, MedianMaxEnt

Method = Callable[[Fold, int], Outcome | None]


def ours(kind: type, per_class: int | str, fold: Fold, seed: int, **options: Any) -> Outcome:
    n_classes = len(np.unique(fold.y))
    count = per_class if kind is MedianLVQ or per_class == "auto" else per_class * n_classes
    model = kind(count, **{"objective": "f1", **options}, random_state=seed).fit(fold.D, fold.y)
    scores = model.decision_function(fold.D_test) if n_classes == 2 else None
    return Outcome(model.predict(fold.D_test), scores, len(model.prototype_indices_))


def methods(count: int) -> dict[str, Method]:
    return {
        "MedianMaxEnt": partial(ours, MedianMaxEnt, count),
        "MedianMaxEnt, auto": partial(ours, MedianMaxEnt, "auto"),
        "MedianLVQ": partial(ours, MedianLVQ, count),
        "MedianLVQ, auto": partial(ours, MedianLVQ, "auto"),
        "MedianLVQ, AUROC": partial(ours, MedianLVQ, count, objective="auroc"),
        "k-medoids": partial(peers.k_medoids, count),
        "proto-dist-ml": partial(peers.proto_dist_ml, count),
        "Logistic on medoids": partial(peers.logistic_on_medoids, count),
        "Tuned k-NN": peers.tuned_knn,
        "Tuned SVM": peers.tuned_svm,
    }


@cache
def measure(name: str, count: int, task: str, seed: int) -> np.ndarray:
    """(F1, AUROC, objects kept), averaged over the folds on which the method ran."""
    results = []
    for fold in folds(task):
        if (outcome := methods(count)[name](fold, seed)) is not None:
            is_two = outcome.scores is not None
            f1 = metrics.f1_score(
                fold.y_test, outcome.predicted, average="binary" if is_two else "macro"
            )
            auroc = metrics.roc_auc_score(fold.y_test, outcome.scores) if is_two else np.nan
            results.append((f1, auroc, outcome.kept))
    return np.mean(results, axis=0)


def compare(title: str, tasks: tuple[str, ...], count: int, names: list[str], n_seeds: int) -> None:
    """Our methods run with each seed (the slow "auto" ones with three), and the peers once."""

    def results(name: str) -> np.ndarray:
        seeds = range(n_seeds)[: 3 if "auto" in name else None if "Median" in name else 1]
        return np.array([[measure(name, count, task, seed) for task in tasks] for seed in seeds])

    def row(name: str, column: int) -> list[Any]:
        values = results(name)[..., column]
        spread = f" ± {values.mean(axis=1).std(ddof=1):.3f}" if len(values) > 1 else ""
        return [
            name,
            f"{results(name)[..., 2].mean():.0f}",
            f"**{values.mean():.3f}**{spread}",
            *values.mean(axis=0),
        ]

    for column, label in enumerate(["F1", "AUROC"] if tasks == TWO_CLASSES else ["macro F1"]):
        print_table(
            f"{title}: {label}",
            ["Method", "Kept", "Mean", *tasks],
            (row(name, column) for name in names),
        )


def objective_against_measure() -> Iterator[list[Any]]:
    """The claim of Nebel and Villmann: training on a measure is the way to reach it."""
    for objective in ("accuracy", "balanced_accuracy", "f1", "mcc", "auroc"):
        results = []
        for fold in (fold for task in TWO_CLASSES for fold in folds(task)):
            model = MedianLVQ(10, objective=objective, random_state=0).fit(fold.D, fold.y)
            for D, y in ((fold.D, fold.y), (fold.D_test, fold.y_test)):
                scores = model.decision_function(D)
                hard = (
                    metrics.accuracy_score,
                    metrics.balanced_accuracy_score,
                    metrics.f1_score,
                    metrics.matthews_corrcoef,
                )
                results.append(
                    [*(score(y, scores > 0) for score in hard), metrics.roc_auc_score(y, scores)]
                )
        train, test = np.reshape(results, (-1, 2, 5)).mean(axis=0)
        yield [f"`{objective}`", *(f"{a:.3f} / {b:.3f}" for a, b in zip(train, test, strict=True))]


def draw_quality_against_kept(names: list[str]) -> None:
    figure = Figure(figsize=(6.5, 4))
    axes = figure.add_subplot(
        xscale="log", xlabel="Objects kept", ylabel="Mean held-out F1, two-class tasks"
    )
    for name in names:
        has_count = name in ("MedianMaxEnt", "MedianLVQ", "k-medoids", "Logistic on medoids")
        counts = (2, 5, 10, 20, 40) if has_count else (10,)
        f1, _, kept = np.mean(
            [[measure(name, k, task, 0) for k in counts] for task in TWO_CLASSES], axis=0
        ).T
        axes.plot(kept, f1, "o-" if has_count else "D", label=name)
    axes.grid(alpha=0.3)
    axes.legend(fontsize="small", loc="lower right")
    save_figure(figure, "quality")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--skip", nargs="+", default=[], help="leave out methods with these words")
    options = parser.parse_args()
    if not has_tasks():
        return
    names = [name for name in methods(0) if not any(word in name for word in options.skip)]
    compare("Two classes, 10 kept a class", TWO_CLASSES, 10, names, options.seeds)
    for_f1 = [name for name in names if "AUROC" not in name]
    fixed = [name for name in for_f1 if "auto" not in name]
    compare("Many classes, 3 kept a class", MANY_CLASSES, 3, fixed, options.seeds)
    print_table(
        "Objective trained on against measure reached (training / held out)",
        ["Objective", "Accuracy", "Balanced accuracy", "F1", "MCC", "AUROC"],
        objective_against_measure(),
    )
    draw_quality_against_kept(fixed)


if __name__ == "__main__":
    main()
