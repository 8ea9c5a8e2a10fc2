"""What measuring costs: the field metrics beside their libraries' own calls, and the cache."""

import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyopal
from common import has_tasks, load_task, print_table, seconds, timing_vectors
from dtaidistance import dtw
from rapidfuzz import distance, process
from rdkit import Chem, DataStructs, rdBase
from rdkit.Chem import rdFingerprintGenerator
from scipy.spatial.distance import cdist

from medlvq import MedianLVQ
from medlvq.proximity import Cached, Pairwise, metrics_for


def blocks() -> Iterator[list[Any]]:
    """300 objects against 400 others, from the objects themselves, on one thread."""

    def tanimoto(A: list, B: list) -> Any:
        make = rdFingerprintGenerator.GetMorganGenerator(radius=2, fpSize=2048).GetFingerprint
        with rdBase.BlockLogs():
            A, B = ([make(Chem.MolFromSmiles(smiles)) for smiles in side] for side in (A, B))
        return np.array([DataStructs.BulkTanimotoSimilarity(a, B) for a in A])

    def opal(A: list, B: list) -> Any:
        aligner, database = pyopal.Aligner("BLOSUM62", 11, 1), pyopal.Database(B)
        return np.array([[hit.score for hit in aligner.align(a, database)] for a in A])

    def warped(A: list, B: list) -> Any:
        options = {"window": 9, "compact": True, "parallel": False, "use_pruning": False}
        return dtw.distance_matrix_fast(
            np.array(A + B, float), block=((0, 300), (300, 700)), **options
        )

    def edits(A: list, B: list) -> Any:
        return process.cdist(A, B, scorer=distance.Levenshtein.normalized_distance)

    def bray_curtis(A: list, B: list) -> Any:
        return cdist(*(side / np.sum(side, axis=1, keepdims=True) for side in (A, B)), "braycurtis")

    def ours(metric: Any, A: list, B: list) -> Any:
        return metric._block(metric._read(A), metric._read(B), 1)

    for task, kind, peer, library in (
        ("mol_bbbp", "molecules", tanimoto, "RDKit"),
        ("seq_scop", "sequences", opal, "pyopal"),
        ("ts_phalanges", "series", warped, "dtaidistance"),
        ("txt_banking_topup", "text", edits, "RapidFuzz"),
        ("mic_gmhi_crc", "abundances", bray_curtis, "SciPy"),
    ):
        X = load_task(task)["X"][:700]
        X = X.tolist() if X.dtype.kind == "U" else list(X)
        name, metric = next(iter(metrics_for(kind).items()))
        metric.fit(X)

        def fresh(metric: Any = metric, X: list = X) -> None:
            ours(metric, X[:300], X[300:])
            del metric._columns  # or the next call would find them parsed

        took, theirs = seconds(fresh), seconds(peer, X[:300], X[300:])
        yield [f"{kind}, `{name}`", library, f"{1e3 * took:.0f}", f"{took / theirs:.2f}"]


def cache() -> list[str]:
    """A default fit of 2,000 objects, under a symmetric function that takes 100 microseconds."""
    (X, y), spent = timing_vectors(2000), [0.0]

    def slow(a: int, b: int) -> float:
        started, value = time.perf_counter(), D[a, b]
        while (took := time.perf_counter() - started) < 1e-4:
            pass
        spent[0] += took
        return value

    D, model = cdist(X, X), MedianLVQ(random_state=0)
    from_matrix = seconds(model.fit, D, y)
    with TemporaryDirectory() as folder:
        times = []
        for _ in range(2):
            model.set_params(metric=Cached(Pairwise(slow, symmetric=True), Path(folder, "values")))
            times.append(seconds(model.fit, range(2000), y, repeats=1))
    return [
        f"{spent[0]:.0f} s",
        f"{(times[0] - from_matrix) / spent[0] - 1:.1%}",
        f"{times[1] - from_matrix:.2f} s",
    ]


if __name__ == "__main__":
    if has_tasks():
        print_table("A block of values", ["Metric", "Against", "ms", "Ratio"], blocks())
    print_table(
        "The cache",
        ["In the function", "A cold store adds", "A warm one, beyond the matrix"],
        [cache()],
    )
