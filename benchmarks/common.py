"""What the benchmarks share: the tasks, the timing problem, clocks and tables."""

import os
import runpy
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.datasets import make_classification
from sklearn.metrics import pairwise_distances

from medlvq.proximity._cached import as_proximity

TWO_CLASSES = (
    "flare_c", "splice_ei", "tox21_ahr", "mammography",
    "oil_spill", "satimage_4", "ecoli_imu", "newsgroups_3",
)  # fmt: skip
SECOND_SET = (
    "sms_spam", "bace", "tox21_mmp", "abalone_old",
    "yeast_me3", "splice_ie", "wafer", "aural_sonar",
)  # fmt: skip
MANY_CLASSES = ("protein", "newsgroups", "woody_plants", "medical_images", "cat_cortex")
FIELD = (
    "mol_bbbp", "mol_cyp2d6", "seq_amp", "seq_tcr_flu",
    "ts_phalanges", "mic_gmhi_crc", "graph_nci1", "txt_banking_topup",
)  # fmt: skip
FIELD_MANY = ("ts_swedish_leaf", "seq_scop", "txt_surnames", "mic_country")
FIGURES = Path(__file__).parent.parent / "build" / "figures"


class Fold(NamedTuple):
    D: np.ndarray  # training x training
    y: np.ndarray
    D_test: np.ndarray  # test x training
    y_test: np.ndarray
    task: str = ""
    is_test: Any = None  # for each of the task's objects


def has_tasks() -> bool:
    if "MEDLVQ_SHARED" not in os.environ:
        print(
            "Skipped: MEDLVQ_SHARED does not name the folder with the benchmark data.",
            file=sys.stderr,
        )
    return "MEDLVQ_SHARED" in os.environ


def _path(name: str) -> Path:
    return Path(
        os.environ["MEDLVQ_SHARED"], "data", "field" * (name in FIELD + FIELD_MANY), f"{name}.npz"
    )


def load_task(name: str) -> dict[str, np.ndarray]:
    return dict(np.load(_path(name)))


@lru_cache(1)
def matrices_of(name: str) -> list[np.ndarray]:
    """One for each metric, the usual one first. The field tasks bring code for theirs."""
    if name in FIELD + FIELD_MANY:
        return list(
            runpy.run_path(str(_path(name).with_name("matrices.py")))["matrices"](
                _path(name)
            ).values()
        )
    X, metric = (task := load_task(name))["X"], str(task["metric"])
    return [X if metric == "precomputed" else as_proximity(metric).fit(X).pairwise(X, X)]


def folds(name: str, metric: int | None = 0) -> Iterator[Fold]:
    """Under one metric, or for None under all of them, on a third axis."""
    task = load_task(name)
    D = np.dstack(matrices_of(name)) if metric is None else matrices_of(name)[metric]
    for fold in range(5):
        train, test = task["fold"] != fold, task["fold"] == fold
        y, y_test = task["y"][train], task["y"][test]
        yield Fold(D[np.ix_(train, train)], y, D[np.ix_(test, train)], y_test, name, test)


def timing_vectors(n: int, seed: int = 0, n_classes: int = 2) -> tuple[np.ndarray, np.ndarray]:
    weights = [0.9] if n_classes == 2 else None
    X, y = make_classification(
        n,
        20,
        n_informative=8,
        n_clusters_per_class=4,
        n_classes=n_classes,
        weights=weights,
        random_state=seed,
    )
    return X.astype(np.float32), y


def timing_matrix(n: int, seed: int = 0, n_classes: int = 2) -> tuple[np.ndarray, np.ndarray]:
    X, y = timing_vectors(n, seed, n_classes)
    return pairwise_distances(X), y


def seconds(
    function: Callable[..., Any], *arguments: Any, repeats: int = 3, **options: Any
) -> float:
    """The shortest of a few calls, after a pause in which other libraries' threads fall idle."""
    time.sleep(0.3)
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        function(*arguments, **options)
        times.append(time.perf_counter() - started)
    return min(times)


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """As Markdown, a row as soon as it is known."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)


def save_figure(figure: Any, name: str) -> None:
    FIGURES.mkdir(parents=True, exist_ok=True)
    figure.savefig(FIGURES / f"{name}.png", dpi=110, bbox_inches="tight")
    print(f"\nWrote build/figures/{name}.png")
