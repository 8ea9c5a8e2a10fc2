"""Speed, as ratios to a peer in the same run. Run it on an otherwise idle machine."""

import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import kmedoids
import numpy as np
import pandas as pd
from common import Fold, has_tasks, load_task, print_table, save_figure, seconds, timing_matrix
from matplotlib.figure import Figure
from peers import fit_proto_dist_ml, tuned_svm
from scipy.spatial.distance import cdist
from sklearn.linear_model import Lasso
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsClassifier

import medlvq
from medlvq import (
    PSVM,
    KernelMaxEnt,
    MedianLVQ,
    MedianMaxEnt,
    NearestMedoid,
    SimilarityDiscriminant,
)
from medlvq._native import Matrix, NeighbourCache, Scan, Slots, core, thread_count
from medlvq.io import read_matrix
from medlvq.objectives import auroc
from medlvq.proximity import Counting, Lin, ResidualEntropy, Tversky, ValueDifference

SEEDS = range(3)
N = 16_000
# What was timed, against what, and the seconds that each took.
Timing = tuple[str, str, float, float]


def fit_seconds(model: Any, D: np.ndarray, y: np.ndarray, repeats: int = 2) -> float:
    if "random_state" in model.get_params():
        model.set_params(random_state=0)
    return seconds(model.fit, D, y, repeats=repeats)


def fasterpam_seconds(D: np.ndarray, n_medoids: int) -> float:
    """Its best case: the layout that it reads fastest, and the better number of threads."""
    return min(
        seconds(kmedoids.fasterpam, D.T, n_medoids, random_state=0, n_cpu=n, repeats=2)
        for n in (1, 2)
    )


def sweep_seconds(D: np.ndarray, y: np.ndarray) -> float:
    fitted, codes = MedianLVQ(random_state=0).fit(D, y), y.astype(np.int32)
    distances = np.ascontiguousarray(fitted.transform(D).T)
    model = NeighbourCache(
        Slots("glvq", [5, 5]), distances, fitted.sigma_, codes, np.ones(len(y)), thread_count()
    )
    return seconds(lambda: Scan(model, fitted.sigma_).changes(Matrix(D), codes), repeats=5)


def on_a_large_matrix(seed: int) -> Iterator[Timing]:
    D, y = timing_matrix(N, seed)
    default, read = fit_seconds(MedianLVQ(), D, y), seconds(D.max, repeats=5)
    yield (
        "Default fit, 5 a class",
        "FasterPAM, 10 medoids",
        default,
        (pam := fasterpam_seconds(D, 10)),
    )
    if (variant := core.cpu_variant()) == "avx512":
        core.use_cpu_variant("avx2")
        yield "The same under AVX2", "FasterPAM, 10 medoids", fit_seconds(MedianLVQ(), D, y), pam
        core.use_cpu_variant(variant)
    for name, guide in ("`MedianMaxEnt(guide=None)`", None), ("`MedianMaxEnt()`", "auto"):
        yield name, "FasterPAM, 10 medoids", fit_seconds(MedianMaxEnt(guide=guide), D, y), pam
    yield (
        "25 a class",
        "FasterPAM, 50 medoids",
        fit_seconds(MedianLVQ(25), D, y),
        fasterpam_seconds(D, 50),
    )
    yield "One sweep", "`D.max()`", sweep_seconds(D, y), read
    yield (
        "Default fit, two threads",
        "one thread",
        default,
        fit_seconds(MedianLVQ(n_threads=1), D, y),
    )
    yield "Column-major matrix", "default fit", fit_seconds(MedianLVQ(), D.T, y), default
    for name, model in {
        "AUROC": MedianLVQ(objective="auroc"),
        "RSLVQ": MedianLVQ(rule="rslvq"),
        "gEM": MedianLVQ(solver="gem"),
    }.items():
        yield name, "default fit", fit_seconds(model, D, y), default
    for model in (SimilarityDiscriminant(), NearestMedoid()):
        yield f"`{type(model).__name__}`", "`D.max()`", fit_seconds(model, D, y), read
    yield (
        "`SimilarityDiscriminant`, whole numbers",
        "`D.max()`",
        fit_seconds(SimilarityDiscriminant(), np.rint(D, out=D), y),
        read,
    )
    del D
    yield (
        "10 classes",
        "default fit",
        fit_seconds(MedianLVQ(), *timing_matrix(N, seed, 10)),
        default,
    )


def steep_shapes(seed: int) -> Iterator[Timing]:
    D, y = timing_matrix(2000, seed)
    few, many = (fit_seconds(MedianMaxEnt(size, guide=None), D, y) for size in (20, 200))
    yield "No guide, 200 prototypes, N = 2,000", "20 prototypes", many, few
    yield "`MedianMaxEnt()`, N = 2,000", "no guide", fit_seconds(MedianMaxEnt(), D, y, 1), few
    times = (
        fit_seconds(MedianMaxEnt(40, guide=None), *timing_matrix(1000, seed, k)) for k in (40, 4)
    )
    yield "No guide, 40 prototypes, 40 classes, N = 1,000", "4 classes", *times
    for n, repeats in (2000, 2), (8000, 1):
        D, y = timing_matrix(n, seed)
        svm = seconds(tuned_svm, Fold(D, y, D[:9], y[:9]), 0, widens=False, repeats=repeats)
        yield (
            f"`KernelMaxEnt()`, N = {n:,}",
            "tuned SVM",
            fit_seconds(KernelMaxEnt(), D, y, repeats),
            svm,
        )

    with TemporaryDirectory() as folder:
        values = np.random.default_rng(seed).random((200_000, 10)).round(5)
        table = pd.DataFrame(values).add_prefix("p").add_prefix("q", axis=0)
        table.to_csv(path := Path(folder, "queries.csv"))
        yield (
            "`read_matrix`, 200,000 x 10",
            "`pandas.read_csv`",
            seconds(read_matrix, path),
            seconds(pd.read_csv, path, index_col=0),
        )

    D, y = timing_matrix(1500, seed)
    busy = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(4)]
    try:
        times = [fit_seconds(MedianLVQ(n_threads=n), D, y, 20) for n in (None, 1)]
    finally:
        for process in busy:
            process.kill()
            process.wait()
    yield "Default threads, N = 1,500, beside four busy processes", "one thread", *times


def against_proto_dist_ml(seed: int) -> Iterator[Timing]:
    for n in (2000, 4000):
        D, y = timing_matrix(n, seed)
        if fit := fit_proto_dist_ml(D, y, 5, seed):
            yield (
                f"Default fit, N = {n:,}",
                "proto-dist-ml",
                fit_seconds(MedianLVQ(), D, y, 3),
                fit[0],
            )


def small_calls(seed: int) -> Iterator[Timing]:
    rng = np.random.default_rng(seed)
    for share in (0.1, 0.5):
        y = (rng.random(10**6) < share).astype(int)
        scores = rng.normal(size=10**6) + y
        name = f"`auroc`, a million scores, {share:.0%} positive"
        yield name, "scikit-learn", seconds(auroc, y, scores), seconds(roc_auc_score, y, scores)

    D, y = timing_matrix(2000, seed)
    model, knn = MedianLVQ().fit(D, y), KNeighborsClassifier(metric="precomputed").fit(D, y)
    times = (
        seconds(model.predict_from_prototypes, model.transform(D[:1]), repeats=300),
        seconds(knn.predict, D[:1], repeats=300),
    )
    yield "`predict_from_prototypes`, one row", "scikit-learn's k-NN", *times

    commands = (["-m", "medlvq", "--help"], ["-c", "import sklearn.neighbors"])
    help_time, import_time = (
        seconds(subprocess.check_output, [sys.executable, *words]) for words in commands
    )
    yield "`medlvq --help`", "importing `sklearn.neighbors`", help_time, import_time


def on_the_papers_data() -> Iterator[Timing]:
    flares = load_task("flare_c")
    X, y = flares["X"], flares["y"]
    hamming = seconds(cdist, X, X, "hamming")
    records = {"rows": "records"}
    for measure in (
        Counting(),
        Tversky(0.7, 0.3, **records),
        Lin(**records),
        ResidualEntropy(**records),
        ValueDifference(),
    ):
        took = seconds(lambda m: m.fit(X, y).pairwise(X, X), measure)
        yield f"`{type(measure).__name__}`, 1,066 records", "Hamming `cdist`", took, hamming

    protein = load_task("protein")
    D, K = protein["X"], protein["X"] - protein["X"].mean(axis=0)
    K /= np.linalg.norm(K, axis=0)
    for label in np.unique(protein["y"]):
        t = np.where(protein["y"] == label, 1.0, -1.0)
        # Lasso stops on its duality gap. It is asked for 1e-8, and PSVM must come closer than that.
        lasso, model = Lasso(0.2 / len(t), tol=1e-8, max_iter=10**6), PSVM()
        times = seconds(model.fit, D, t), seconds(lasso.fit, K, t)
        ours = np.square(t - model.decision_function(D)).sum() / 2 + 0.2 * np.abs(model.coef_).sum()
        theirs = np.square(t - lasso.predict(K)).sum() / 2 + 0.2 * np.abs(lasso.coef_).sum()
        assert ours <= theirs + 1e-12, "PSVM stopped short of Lasso."
        yield "`PSVM` on Protein", "`Lasso`", *times


def summarise(timings: list[Timing]) -> Iterator[list[str]]:
    groups = defaultdict(list)
    for work, peer, *times in timings:
        groups[work, peer].append(times)
    for names, times in groups.items():
        (ours, theirs), ratios = np.mean(times, axis=0), np.divide(*np.transpose(times))
        ratio = f"{ours / theirs:.2f}" if ours > theirs / 4 else f"1/{theirs / ours:.0f}"
        yield [
            *names,
            f"{float(f'{ours * 1e3:.3g}'):,g}",
            f"{float(f'{theirs * 1e3:.3g}'):,g}",
            f"**{ratio}**",
            f"{ratios.min():.2g} to {ratios.max():.2g}",
        ]


def draw_time_against_size() -> None:
    sizes, times = (1000, 2000, 4000, 8000, N), defaultdict(list)
    for n in sizes:
        D, y = timing_matrix(n)
        times["MedianLVQ, 5 a class"].append(fit_seconds(MedianLVQ(), D, y))
        times["FasterPAM, 10 medoids"].append(fasterpam_seconds(D, 10))
        if n <= 4000:
            times["proto-dist-ml, 5 a class"].append((fit_proto_dist_ml(D, y, 5, 0) or [np.nan])[0])
        times["D.max()"].append(seconds(D.max))
    figure = Figure(figsize=(6.5, 4))
    axes = figure.add_subplot(xscale="log", yscale="log", xlabel="Objects", ylabel="Seconds")
    for name, values in times.items():
        axes.plot(sizes[: len(values)], values, "o-", label=name)
    axes.set_xticks(sizes, [f"{n:,}" for n in sizes])
    axes.set_xticks([], minor=True)
    axes.grid(alpha=0.3)
    axes.legend(fontsize="small")
    save_figure(figure, "speed")


def main() -> None:
    medlvq.show_versions()
    parts = (on_a_large_matrix, steep_shapes, against_proto_dist_ml, small_calls)
    timings = [timing for part in parts for seed in SEEDS for timing in part(seed)]
    if has_tasks():
        timings += on_the_papers_data()
    print_table("Time", ["Work", "Against", "ms", "Its ms", "Ratio", "Range"], summarise(timings))
    draw_time_against_size()


if __name__ == "__main__":
    main()
