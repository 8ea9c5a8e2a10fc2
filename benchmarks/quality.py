"""Held-out quality on the benchmark tasks, beside the peers.

Each method trains on four folds and is tested on the fifth; means are over folds, then tasks.
"""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import peers
from common import (
    FIELD,
    FIELD_MANY,
    MANY_CLASSES,
    SECOND_SET,
    TWO_CLASSES,
    Fold,
    folds,
    has_tasks,
    matrices_of,
    print_table,
    save_figure,
)
from joblib import Parallel, delayed
from matplotlib.figure import Figure
from peers import Outcome
from sklearn import metrics

from medlvq import KernelMaxEnt, MedianLVQ, MedianMaxEnt


class Method(NamedTuple):
    run: Callable[[Fold, int], Outcome | None]
    metric: int | None = 0  # None for all of the task's
    is_seeded: bool = False  # whether it is quick enough to run with every seed


def ours(kind: type, per_class: int | None, fold: Fold, seed: int, **options: Any) -> Outcome:
    n_classes = len(np.unique(fold.y))
    size = [] if per_class is None else [per_class * (1 if kind is MedianLVQ else n_classes)]
    model = kind(*size, objective="f1", random_state=seed, **options).fit(fold.D, fold.y)
    scores = model.decision_function(fold.D_test) if n_classes == 2 else None
    return Outcome(model.predict(fold.D_test), scores, len(model.prototype_indices_))


def methods(count: int) -> dict[str, Method]:
    kernel, maxent = partial(ours, KernelMaxEnt, None), partial(ours, MedianMaxEnt, count)
    return {
        "KernelMaxEnt, all metrics": Method(kernel, None),
        "KernelMaxEnt": Method(kernel),
        "MedianMaxEnt, all metrics": Method(maxent, None),
        "MedianMaxEnt": Method(maxent),
        "MedianMaxEnt, no guide": Method(partial(maxent, guide=None)),
        "MedianLVQ": Method(partial(ours, MedianLVQ, count), is_seeded=True),
        "Forest": Method(peers.forest),
        "SVM, all metrics": Method(peers.tuned_svm, None),
        "SVM": Method(peers.tuned_svm),
        "k-NN": Method(peers.tuned_knn),
        "Logistic on medoids": Method(partial(peers.logistic_on_medoids, count)),
        "k-medoids": Method(partial(peers.k_medoids, count)),
        "proto-dist-ml": Method(partial(peers.proto_dist_ml, count)),
    }


def measure(method: Method, task: str, n_seeds: int = 1) -> np.ndarray:
    """(F1, AUROC, evaluations), averaged over the seeds and the folds on which the method ran."""
    results = []
    for fold in folds(task, method.metric):
        outcomes = (method.run(fold, seed) for seed in range(n_seeds if method.is_seeded else 1))
        for outcome in filter(None, outcomes):
            is_two = outcome.scores is not None
            f1 = metrics.f1_score(
                fold.y_test, outcome.predicted, average="binary" if is_two else "macro"
            )
            auroc = metrics.roc_auc_score(fold.y_test, outcome.scores) if is_two else np.nan
            results.append((f1, auroc, outcome.kept))
    return np.mean(results, axis=0)


def measure_all(chosen: list[Method], tasks: tuple[str, ...], n_seeds: int = 1) -> np.ndarray:
    """Of shape (methods, tasks, 3)."""

    def on(task: str) -> list[np.ndarray]:
        return [measure(method, task, n_seeds) for method in chosen]

    return np.swapaxes(Parallel(-1)(delayed(on)(task) for task in tasks), 0, 1)


def compare(
    title: str, tasks: tuple[str, ...], count: int, names: list[str], n_seeds: int
) -> dict[str, np.ndarray]:
    results = measure_all([methods(count)[name] for name in names], tasks, n_seeds)
    f1, auroc, cost = results.mean(axis=1).T
    rows = [[f"`{task}`", *column] for task, column in zip(tasks, results[..., 0].T, strict=True)]
    rows.append(["**Mean F1**", *(f"**{mean:.3f}**" for mean in f1)])
    rows += [] if np.isnan(auroc).all() else [["Mean AUROC", *auroc]]
    print_table(title, ["Task", *names], [*rows, ["Evaluations", *(f"{n:,.0f}" for n in cost)]])
    return dict(zip(names, results, strict=True))


def best_single_metric(task: str) -> float:
    kernel = methods(0)["KernelMaxEnt"]
    return max(
        measure(kernel._replace(metric=place), task)[0] for place in range(len(matrices_of(task)))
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


def draw_quality_against_evaluations(results: dict[str, np.ndarray]) -> None:
    figure = Figure(figsize=(7, 4.2))
    axes = figure.add_subplot(
        xscale="log", xlabel="Evaluations for a prediction", ylabel="Mean held-out F1, field tasks"
    )
    for name, by_task in results.items():
        f1, _, cost = by_task.mean(axis=0)
        if not cost:
            axes.axhline(f1, color="0.4", linestyle=":", label=f"{name}, on features")
        elif name in ("MedianMaxEnt, no guide", "MedianLVQ"):
            others = measure_all([methods(count)[name] for count in (2, 5, 20, 50)], FIELD).mean(
                axis=1
            )
            axes.plot(
                *np.transpose(sorted([(cost, f1), *map(tuple, others[:, ::-2])])), "o-", label=name
            )
        else:
            axes.plot(cost, f1, "o" if "MaxEnt" in name else "D", label=name)
    axes.grid(alpha=0.3)
    axes.legend(fontsize="small", loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    save_figure(figure, "quality")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--skip", nargs="+", default=[], help="leave out methods with these words")
    options = parser.parse_args()
    if not has_tasks():
        return
    names = [name for name in methods(0) if not any(word in name for word in options.skip)]
    for_field = [name for name in names if name not in ("k-medoids", "proto-dist-ml")]
    for_one = [name for name in names if "all metrics" not in name and name != "Forest"]
    two = compare("Field tasks, two classes", FIELD, 10, for_field, options.seeds)
    many = compare("Field tasks, many classes", FIELD_MANY, 3, for_field, options.seeds)
    compare("One metric, two classes", TWO_CLASSES + SECOND_SET, 10, for_one, options.seeds)
    compare("One metric, many classes", MANY_CLASSES, 3, for_one, options.seeds)
    if (name := "KernelMaxEnt, all metrics") in names:
        singles = Parallel(-1)(map(delayed(best_single_metric), FIELD + FIELD_MANY))
        gains = np.r_[two[name], many[name]][:, 0] - singles
        header = ["Least gain", "Mean gain", "Greatest gain"]
        print_table(
            "All metrics against the best one", header, [[gains.min(), gains.mean(), gains.max()]]
        )
    print_table(
        "Objective trained on against measure reached (training / held out)",
        ["Objective", "Accuracy", "Balanced accuracy", "F1", "MCC", "AUROC"],
        objective_against_measure(),
    )
    draw_quality_against_evaluations(two)


if __name__ == "__main__":
    main()
