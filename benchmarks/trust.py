"""Whether p-values, intervals, probabilities, targets and typicality are what they claim to be."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from common import FIELD, folds, has_tasks, print_table
from joblib import Parallel, delayed
from sklearn import metrics
from sklearn.datasets import load_digits
from sklearn.neighbors import KNeighborsClassifier

from medlvq import KernelMaxEnt, MedianLVQ, MedianMaxEnt, evaluate
from medlvq.objectives import AtRecall

MODELS = MedianLVQ, MedianMaxEnt, KernelMaxEnt


def simulate(study: Callable[..., Any], *arguments: Any, count: int = 100) -> np.ndarray:
    return np.array(Parallel(-1)(delayed(study)(seed, *arguments) for seed in range(count)))


def subjects(
    rng: np.random.Generator, n: int, copies: int, signal: float, share: float = 0.5
) -> tuple[np.ndarray, ...]:
    y, groups = (np.arange(n) < share * n).astype(int), np.repeat(np.arange(n), copies)
    centres = rng.normal(size=(n, 10)) + signal * y[:, None] / np.sqrt(10)
    return centres[groups] + 0.1 * rng.normal(size=(len(groups), 10)), y[groups], groups


def p_value(seed: int, signal: float) -> float:
    X, y, groups = subjects(np.random.default_rng(seed), 40, 4, signal)
    result = evaluate(
        {"knn": KNeighborsClassifier()}, X, y, groups=groups, permutations=19, random_state=seed
    )
    return result.summary["p_value"][0]


def intervals(seed: int, n: int, copies: int) -> list[list[float]]:
    """For MCC and AUROC: the mean, its interval, and the figure on a large fresh sample."""
    rng, model = np.random.default_rng(seed), KernelMaxEnt(metric="euclidean")
    (X, y, groups), (new, truth, _) = (
        subjects(rng, n, copies, 1.8, 0.3),
        subjects(rng, 10_000, 1, 1.8, 0.3),
    )
    groups = groups if copies > 1 else None
    table = evaluate({"kernel": model}, X, y, groups=groups, random_state=seed).summary.set_index(
        "measure"
    )
    scores = model.fit(X, y, groups=groups).decision_function(new)
    fresh = {
        "mcc": metrics.matthews_corrcoef(truth, scores > 0),
        "auroc": metrics.roc_auc_score(truth, scores),
    }
    return [[*table.loc[name, ["mean", "low", "high"]], figure] for name, figure in fresh.items()]


def coverage() -> Iterator[list[Any]]:
    for name, design in ("150 objects", (150, 1)), ("60 subjects of 4 copies", (60, 4)):
        for measure, studies in zip(
            ("MCC", "AUROC"), simulate(intervals, *design).swapaxes(0, 1), strict=True
        ):
            mean, low, high, fresh = studies.T
            just_enough = 2 * np.quantile(np.abs(mean - fresh), 0.95)
            yield [
                name,
                measure,
                int(np.sum((low <= fresh) & (fresh <= high))),
                f"{np.mean(high - low) / just_enough:.2f}",
            ]


def boldness(seed: int, signal: float, is_grouped: bool) -> float:
    rng = np.random.default_rng(seed)
    (X, y, groups), new = subjects(rng, 40, 4, signal), subjects(rng, 200, 1, signal)[0]
    model = KernelMaxEnt(metric="euclidean").fit(X, y, groups=groups if is_grouped else None)
    return float(np.abs(model.predict_proba(new) - 0.5).mean())


def recall_gap(task: int, kind: type) -> float:
    model = kind(threshold=AtRecall(0.8), random_state=0)
    recalls = [
        metrics.recall_score(f.y_test, model.fit(f.D, f.y).predict(f.D_test))
        for f in folds(FIELD[task])
    ]
    return abs(float(np.mean(recalls)) - 0.8)


def novelty(seed: int, kind: type) -> tuple[float, float]:
    X, y = load_digits(return_X_y=True)
    is_seen = (y < 5) & (np.random.default_rng(seed).random(len(y)) < 0.5)
    typicality = (
        kind(metric="euclidean", random_state=seed)
        .fit(X[is_seen], y[is_seen])
        .typicality(X[~is_seen])
    )
    is_usual = y[~is_seen] < 5
    return metrics.roc_auc_score(is_usual, typicality), np.mean(typicality[is_usual] < 0.1)


def main() -> None:
    rows = [
        [
            name,
            f"{np.mean(simulate(p_value, signal) <= 0.05):.0%}",
            *(simulate(boldness, signal, grouped).mean() for grouped in (True, False)),
        ]
        for name, signal in (("Noise", 0), ("A clear signal", 4))
    ]
    header = ["Data", "p at most 0.05", "Distance from 0.5, with groups", "Without"]
    print_table("40 subjects of four near copies", header, rows)
    print_table("Intervals", ["Study", "Measure", "Covered, of 100", "Relative width"], coverage())
    rows = [
        [f"`{kind.__name__}`", *simulate(novelty, kind, count=10).mean(axis=0)] for kind in MODELS
    ]
    print_table("Typicality", ["Model", "AUROC", "Usual digits under 0.1"], rows)
    if has_tasks():
        rows = [
            [f"`{kind.__name__}`", simulate(recall_gap, kind, count=len(FIELD)).mean()]
            for kind in MODELS
        ]
        print_table("AtRecall(0.8)", ["Model", "Mean distance from 0.8"], rows)


if __name__ == "__main__":
    main()
