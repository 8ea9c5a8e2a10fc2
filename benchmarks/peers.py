"""Other methods, each tuned on the training fold alone. A method maps a fold to an `Outcome`."""

import subprocess
import sys
import venv
from functools import cache
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import kmedoids
import numpy as np
from common import Fold, load_task
from rdkit import Chem, rdBase
from rdkit.Chem import rdFingerprintGenerator
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer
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
        within = fold.D[np.ix_(rows, rows)].astype(np.float64)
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


def tuned_svm(fold: Fold, seed: int, *, widens: bool = True) -> Outcome:
    """A Gaussian kernel, with the width, C and the cut from three inner folds.

    Several metrics are averaged, each over its median. If it `widens`, the grid grows while
    the best point lies on its edge.
    """
    D, D_test = (own.reshape(*own.shape[:2], -1) for own in (fold.D, fold.D_test))
    D, D_test = ((own / np.median(D, axis=(0, 1))).mean(axis=2) for own in (D, D_test))
    inner, unit = StratifiedKFold(3, shuffle=True, random_state=seed), np.median(D)

    def parts(point: tuple[int, int], values: np.ndarray) -> tuple[SVC, np.ndarray]:
        model = SVC(C=10.0 ** point[1], kernel="precomputed", class_weight="balanced")
        return model, np.exp(-((values / (unit * 2.0 ** point[0])) ** 2))

    def trial(point: tuple[int, int]) -> tuple[float, float]:
        if _is_two_classes(fold):
            scores = cross_val_predict(
                *parts(point, D), fold.y, cv=inner, method="decision_function"
            )
            return _best_cut(fold.y, scores)
        return f1_score(
            fold.y, cross_val_predict(*parts(point, D), fold.y, cv=inner), average="macro"
        ), 0

    trials, fresh = {}, list(product((-1, 0, 1), (0, 1)))
    while fresh:
        trials |= {point: trial(point) for point in fresh}
        w, c = best = max(trials, key=lambda point: trials[point][0])
        around = [(w - 1, c), (w + 1, c), (w, c - 1), (w, c + 1)] if widens else []
        fresh = [p for p in around if p not in trials and -4 <= p[0] <= 3 and -1 <= p[1] <= 3]
    model, kernel = parts(best, D)
    model.fit(kernel, fold.y)
    kernel, cost = parts(best, D_test)[1], len(model.support_) * fold.D[0, 0].size
    if not _is_two_classes(fold):
        return Outcome(model.predict(kernel), None, cost)
    scores = model.decision_function(kernel)
    return Outcome(scores > trials[best][1], scores, cost)


def _features(fold: Fold) -> tuple[Any, Any]:
    """What the field gives a forest: Morgan bits, n-grams, shares of taxa, or the raw series."""
    field = fold.task.split("_")[0]
    if field == "graph":
        return fold.D[:, ::4], fold.D_test[:, ::4]
    X = load_task(fold.task)["X"]
    if field == "mol":
        generator = rdFingerprintGenerator.GetMorganGenerator(radius=2, fpSize=2048)
        with rdBase.BlockLogs():
            X = np.array([generator.GetFingerprintAsNumPy(Chem.MolFromSmiles(s)) for s in X])
    elif field == "mic":
        X = X / X.sum(axis=1, keepdims=True)
    elif field != "ts":
        grams = CountVectorizer(analyzer="char", ngram_range=(1, 3), max_features=1500)
        X = grams.fit(X[~fold.is_test]).transform(X).toarray()
    return X[~fold.is_test], X[fold.is_test]


def forest(fold: Fold, seed: int) -> Outcome:
    """200 trees, with the cut tuned out of bag."""
    X, X_test = _features(fold)
    model = RandomForestClassifier(200, oob_score=True, random_state=seed).fit(X, fold.y)
    if not _is_two_classes(fold):
        return Outcome(model.predict(X_test), None, 0)
    scores = model.predict_proba(X_test)[:, 1]
    return Outcome(scores > _best_cut(fold.y, model.oob_decision_function_[:, 1])[1], scores, 0)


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
