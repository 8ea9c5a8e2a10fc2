"""Small seeded problems, and the estimators as the tests use them."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from medlvq import (
    PSVM,
    KernelMaxEnt,
    KNeighbors,
    MedianLVQ,
    MedianMaxEnt,
    NearestMedoid,
    SimilarityDiscriminant,
)

ESTIMATORS = {
    "lvq": partial(MedianLVQ, 3, random_state=0),
    "rslvq": partial(MedianLVQ, 3, rule="rslvq", random_state=0),
    "maxent": partial(MedianMaxEnt, 5, random_state=0),
    "kernel": partial(KernelMaxEnt, random_state=0),
    "discriminant": SimilarityDiscriminant,
    "medoid": NearestMedoid,
    "knn": partial(KNeighbors, 3),
    "psvm": PSVM,
}


def each(*names):
    """Run a test with `make` as each of these estimators; by default as all."""
    names = names or tuple(ESTIMATORS)
    return pytest.mark.parametrize("make", [ESTIMATORS[name] for name in names], ids=names)


each_searcher = each("lvq", "rslvq", "maxent")
each_prototype_model = each(*(name for name in ESTIMATORS if name != "knn"))


def blobs(n=60, n_classes=2, seed=0, n_features=3):
    """Overlapping classes, of which the last is the rarest."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.maximum(np.arange(n) % (n_classes + 1) - 1, 0))
    return rng.normal(size=(n, n_features)) + rng.normal(size=(n_classes, n_features))[y], y


def matrix(n=60, n_classes=2, seed=0):
    X, y = blobs(n, n_classes, seed)
    return cdist(X, X), y


def asymmetric(n=30, n_classes=2, seed=0):
    D, y = matrix(n, n_classes, seed)
    return D * np.random.default_rng(seed).uniform(0.7, 1.3, D.shape), y


def fitted_attributes(model):
    names = [name for name in dir(model) if name.endswith("_") and not name.startswith("_")]
    return {name: getattr(model, name) for name in names if hasattr(model, name)}


def assert_same_model(model, other, X, other_X, tolerance=0.0):
    if hasattr(model, "prototype_indices_"):
        np.testing.assert_array_equal(model.prototype_indices_, other.prototype_indices_)
    scores, other_scores = model.decision_function(X), other.decision_function(other_X)
    np.testing.assert_allclose(scores, other_scores, rtol=tolerance, atol=tolerance)


def run_python(code, **environment):
    """The output of `code` in a fresh interpreter. The time-out is only for a hang."""
    path = os.pathsep.join(filter(None, [str(Path(__file__).parent), os.environ.get("PYTHONPATH")]))
    done = subprocess.run(
        [sys.executable, "-c", code],
        env=os.environ | {"PYTHONPATH": path} | environment,
        capture_output=True,
        text=True,
        timeout=240,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def benchmark_task(name):
    if "MEDLVQ_SHARED" not in os.environ:
        pytest.skip("MEDLVQ_SHARED does not name the folder with the benchmark data")
    return np.load(Path(os.environ["MEDLVQ_SHARED"], "data", f"{name}.npz"))
