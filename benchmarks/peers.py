"""Other methods, each tuned on the training fold alone. A method maps a fold to an `Outcome`."""

import subprocess
import sys
import venv
from functools import cache
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import kmedoids
import numpy as np
from common import Fold
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, precision_recall_curve
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC


class Outcome(NamedTuple):
    predicted: np.ndarray
    scores: np.ndarray | None  # of class 1, for two classes
    kept: int


def _is_two_classes(fold: Fold) -> bool:
    return len(np.unique(fold.y)) == 2


def _best_cut(y: np.ndarray, scores: np.ndarray) -> tuple[float, float]:
    """The best F1, and a cut that gives it."""
    precision, recall, levels = precision_recall_curve(y, scores)
    f1 = (2 * precision * recall / np.maximum(precision + recall, 1e-12))[:-1]
    best = f1.argmax()
    return f1[best], (levels[best] + levels[best - 1]) / 2 if best else -np.inf


def _nearest_prototype(fold: Fold, rows: np.ndarray) -> Outcome:
    P, labels = fold.D_test[:, rows], fold.y[rows]
    scores = None
    if _is_two_classes(fold):
        far, near = (P[:, labels == label].min(axis=1) for label in (0, 1))
        scores = (far - near) / np.maximum(far + near, 1e-30)
    return Outcome(labels[P.argmin(axis=1)], scores, len(rows))


def _medoids(fold: Fold, count: int, seed: int) -> np.ndarray:
    medoids = []
    for label in np.unique(fold.y):
        rows = np.flatnonzero(fold.y == label)
        within = fold.D[np.ix_(rows, rows)]
        medoids.append(
            rows[kmedoids.fasterpam(within, min(count, len(rows)), random_state=seed).medoids]
        )
    return np.concatenate(medoids)


def k_medoids(count: int, fold: Fold, seed: int) -> Outcome:
    return _nearest_prototype(fold, _medoids(fold, count, seed))


def logistic_on_medoids(count: int, fold: Fold, seed: int) -> Outcome:
    rows = _medoids(fold, count, seed)
    model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=5000)).fit(
        fold.D[:, rows], fold.y
    )
    if not _is_two_classes(fold):
        return Outcome(model.predict(fold.D_test[:, rows]), None, len(rows))
    scores = model.decision_function(fold.D_test[:, rows])
    return Outcome(
        scores > _best_cut(fold.y, model.decision_function(fold.D[:, rows]))[1], scores, len(rows)
    )


def tuned_knn(fold: Fold, seed: int) -> Outcome:
    """k and the cut by leave-one-out."""
    classes, codes = np.unique(fold.y, return_inverse=True)

    def shares(D: np.ndarray) -> np.ndarray:
        nearest = codes[np.argsort(D, axis=1, kind="stable")[:, :41]]
        return (np.eye(len(classes))[nearest].cumsum(axis=1) / np.arange(1, 42)[:, None]).swapaxes(
            0, 1
        )

    left_out, test = shares(fold.D + np.diag(np.full(len(codes), np.inf))), shares(fold.D_test)
    if not _is_two_classes(fold):
        k = np.argmax(
            [f1_score(codes, votes.argmax(axis=1), average="macro") for votes in left_out]
        )
        return Outcome(classes[test[k].argmax(axis=1)], None, len(codes))
    f1s, cuts = zip(*(_best_cut(codes, votes[:, 1]) for votes in left_out), strict=True)
    k = np.argmax(f1s)
    return Outcome(test[k, :, 1] > cuts[k], test[k, :, 1], len(codes))


def tuned_svm(fold: Fold, seed: int) -> Outcome:
    """A Gaussian kernel, with the width, C and the cut from three inner folds."""
    inner, trials = StratifiedKFold(3, shuffle=True, random_state=seed), []
    for width, C in product(np.median(fold.D) * np.array([0.5, 1, 2]), (1, 10)):
        model, kernel = (
            SVC(C=C, kernel="precomputed", class_weight="balanced"),
            np.exp(-((fold.D / width) ** 2)),
        )
        if _is_two_classes(fold):
            f1, cut = _best_cut(
                fold.y,
                cross_val_predict(model, kernel, fold.y, cv=inner, method="decision_function"),
            )
        else:
            f1, cut = (
                f1_score(
                    fold.y, cross_val_predict(model, kernel, fold.y, cv=inner), average="macro"
                ),
                0,
            )
        trials.append((f1, cut, width, model))
    _, cut, width, model = max(trials, key=lambda trial: trial[0])
    model.fit(np.exp(-((fold.D / width) ** 2)), fold.y)
    kernel = np.exp(-((fold.D_test / width) ** 2))
    if not _is_two_classes(fold):
        return Outcome(model.predict(kernel), None, len(model.support_))
    scores = model.decision_function(kernel)
    return Outcome(scores > cut, scores, len(model.support_))


_RUN_PROTO_DIST_ML = """
import sys, time, numpy as np
from proto_dist_ml.mglvq import MGLVQ
data, (count, seed) = np.load(sys.argv[1]), map(int, sys.argv[2:])
D, y = data["D"].astype(np.float64), data["y"]
np.random.seed(seed)
started = time.perf_counter()
model = MGLVQ(count).fit(D, y)
print(time.perf_counter() - started, *model._w)
"""


@cache
def _proto_dist_ml_python() -> Path:
    """It needs NumPy below 2.4, so it gets an environment of its own."""
    home = Path(__file__).parent.parent / "build" / "proto-dist-ml"
    python = home / ("Scripts" if sys.platform == "win32" else "bin") / "python"
    if not python.exists():
        venv.create(home, with_pip=True)
    subprocess.run(
        [python, "-m", "pip", "install", "-q", "numpy<2.4", "proto-dist-ml==1.0.1"], check=True
    )
    return python


def fit_proto_dist_ml(
    D: np.ndarray, y: np.ndarray, count: int, seed: int
) -> tuple[float, np.ndarray] | None:
    """The seconds that its fit took and its prototypes, or None if it stopped with an error."""
    with TemporaryDirectory() as folder:
        np.savez(Path(folder, "data"), D=D, y=np.unique(y, return_inverse=True)[1])
        command = [
            _proto_dist_ml_python(),
            "-c",
            _RUN_PROTO_DIST_ML,
            Path(folder, "data.npz"),
            str(count),
            str(seed),
        ]
        done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        print("proto-dist-ml failed:", done.stderr.splitlines()[-1][:100], file=sys.stderr)
        return None
    took, *rows = done.stdout.splitlines()[-1].split()
    return float(took), np.array(rows, dtype=int)


def proto_dist_ml(count: int, fold: Fold, seed: int) -> Outcome | None:
    fit = fit_proto_dist_ml(fold.D, fold.y, count, seed)
    return fit and _nearest_prototype(fold, fit[1])
