"""Memory, and problems too large for a test. Linux only: it reads the kernel's memory counters."""

import re
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
from common import has_tasks, load_task, print_table, timing_vectors
from scipy.special import expit
from sklearn.metrics import f1_score, pairwise_distances

from medlvq import (
    PSVM,
    KernelMaxEnt,
    KNeighbors,
    MedianLVQ,
    MedianMaxEnt,
    NearestMedoid,
    SimilarityDiscriminant,
)
from medlvq.objectives import mcc


def resident_bytes(field: str = "VmRSS") -> int:
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def in_new_process(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def measured_fit(model: Any, X: np.ndarray, y: np.ndarray) -> tuple[float, int, int]:
    """Seconds, the resident bytes before the fit, and the peak during it."""
    Path("/proc/self/clear_refs").write_text("5")  # resets this process's peak
    before, started = resident_bytes(), time.perf_counter()
    model.fit(X, y)
    return time.perf_counter() - started, before, resident_bytes("VmHWM")


def matrix_of(n: int, dtype: str) -> tuple[np.ndarray, np.ndarray]:
    """The timing problem, built in blocks so that nothing large is left to be reused."""
    X, y = timing_vectors(n)
    D = np.empty((n, n), dtype)
    for row in range(0, n, 20):
        block = pairwise_distances(X[row : row + 20], X)
        D[row : row + 20] = np.minimum(8 * block, 255) if dtype == "uint8" else block
    return D, y


def memory_beyond_the_matrix(model: Any, dtype: str) -> str:
    D, y = matrix_of(16_000, dtype)
    _, before, peak = measured_fit(model, D, y)
    return f"{(peak - before) / D.nbytes:.1%}"


def vectors(model: Any, n: int) -> tuple[float, float]:
    took, _, peak = measured_fit(model, *timing_vectors(n))
    return took, peak / 1e9


def without_a_matrix() -> Iterator[list[Any]]:
    for kind in (MedianLVQ, MedianMaxEnt):
        model = kind(metric="euclidean", random_state=0)
        (small, _), (large, peak) = (in_new_process(vectors, model, n) for n in (10**5, 10**6))
        yield [
            f"`{kind.__name__}`",
            f"{small:.1f} s",
            f"{large:.1f} s",
            f"{large / small:.1f}",
            f"{peak:.1f} GB",
        ]


def past_two_billion_cells() -> list[Any]:
    D, y = matrix_of(50_000, "uint8")
    model = MedianLVQ(random_state=0)
    took, _, _ = measured_fit(model, D, y)
    far, near = (
        D[:, model.prototype_indices_[model.prototype_labels_ == c]].min(axis=1) * 1.0
        for c in (0, 1)
    )
    recomputed = mcc(y, expit((far - near) / np.maximum(far + near, 1) / model.sigma_))
    assert abs(recomputed - model.objective_value_) < 1e-9, "The fit misread the matrix."
    return [f"{took:.1f} s", model.history_["objective"][0], model.objective_value_, recomputed]


def molecules() -> Iterator[list[Any]]:
    task = load_task("hiv")
    X, y, test = task["X"], task["y"], task["fold"] == 0
    for kind, *count in (KernelMaxEnt,), (MedianMaxEnt, 50), (MedianLVQ, 25):
        models = [
            kind(*count, metric="jaccard", objective="f1", random_state=seed) for seed in range(5)
        ]
        took, _, peak = np.mean(
            [measured_fit(model, X[~test], y[~test]) for model in models], axis=0
        )
        scores = [f1_score(y[test], model.predict(X[test])) for model in models]
        yield [
            f"`{kind.__name__}({''.join(map(str, count))})`",
            f"{np.mean(scores):.3f} ± {np.std(scores, ddof=1):.3f}",
            f"{took:.1f} s",
            f"{peak / 1e9:.1f} GB",
        ]


def long_running() -> list[str]:
    """Resident memory at four points of 10,000 fits and of a million single predictions."""
    D, y = matrix_of(40, "float64")
    models = [
        MedianLVQ(2), MedianLVQ(2, rule="rslvq", solver="gem"), MedianLVQ(2, objective="auroc"),
        MedianMaxEnt(3, guide=None), KernelMaxEnt(),
        SimilarityDiscriminant(), NearestMedoid(), KNeighbors(), PSVM(),
    ]  # fmt: skip
    y, readings = np.arange(40) % 2, []
    for _ in range(4):
        for fit in range(2500):
            models[fit % len(models)].fit(D, y)
        row = models[0].transform(D[:1])
        for _ in range(250_000):
            models[0].predict_from_prototypes(row)
        readings.append(f"{resident_bytes() / 1e6:.1f} MB")
    return readings


def main() -> None:
    dtypes = ("float64", "float32", "uint8")
    models = (
        MedianLVQ(random_state=0),
        MedianMaxEnt(random_state=0),
        SimilarityDiscriminant(),
        NearestMedoid(),
    )
    print_table(
        "Peak memory beyond the matrix, N = 16,000",
        ["Model", *dtypes],
        (
            [
                f"`{type(m).__name__}`",
                *(in_new_process(memory_beyond_the_matrix, m, d) for d in dtypes),
            ]
            for m in models
        ),
    )
    print_table(
        "Vectors, without a matrix",
        ["Model", "100,000", "A million", "Ratio", "Peak of the process"],
        without_a_matrix(),
    )
    header = ["Fit", "Soft MCC at the start", "At the end", "Recomputed from the matrix"]
    print_table("A 50,000 x 50,000 uint8 matrix", header, [in_new_process(past_two_billion_cells)])
    if has_tasks():
        print_table(
            "41,120 molecules, tested on fold 0, five seeds",
            ["Model", "F1", "Fit", "Peak"],
            molecules(),
        )
    header = ["A quarter", "Half", "Three quarters", "All"]
    print_table(
        "Resident memory over 10,000 fits and a million predictions",
        header,
        [in_new_process(long_running)],
    )


if __name__ == "__main__":
    main()
