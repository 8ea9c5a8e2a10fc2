"""Each pair is paid for once, and nothing that was paid for is lost or goes stale."""

import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from problems import assert_same_model, blobs, each
from scipy.spatial.distance import cdist
from sklearn.model_selection import GridSearchCV

import medlvq
from medlvq import KernelMaxEnt, MedianLVQ, MedianMaxEnt
from medlvq.proximity import Batched, Cached, Pairwise

N = 600
POINTS, y = blobs(N, n_features=1)
X = POINTS[:, 0].tolist()
ONCE = 1.01 * N * (N + 1) / 2


class Gap:
    """The distance of two numbers, with a count of its calls."""

    def __init__(self, factor=1.0, fails_after=np.inf):
        self.calls, self.factor, self.fails_after = 0, factor, fails_after

    def __call__(self, a, b):
        self.calls += 1
        if self.calls > self.fails_after:
            raise KeyboardInterrupt
        return self.factor * abs(a - b)

    def __deepcopy__(self, memo):
        return self


@each("lvq", "maxent", "kernel", "discriminant", "medoid")
@pytest.mark.parametrize("is_batched", [False, True])
def test_a_symmetric_pair_is_evaluated_once(make, is_batched):
    gap = Gap()
    batched = Batched(lambda A, B: [[gap(a, b) for b in B] for a in A], symmetric=True)
    model = make(metric=batched if is_batched else Pairwise(gap, symmetric=True)).fit(X, y)
    assert gap.calls <= ONCE
    assert_same_model(model, make(metric="cityblock").fit(POINTS, y), X[:20], POINTS[:20])


def test_a_false_declaration_is_an_error():
    metric = Pairwise(lambda a, b: abs(a - b) * (1.01 if a > b else 1), symmetric=True)
    with pytest.raises(ValueError, match="declared symmetric"):
        MedianLVQ(metric=metric).fit(X, y)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.booleans(), st.lists(st.tuples(*[st.lists(st.integers(0, 14), min_size=1)] * 2), max_size=5)
)
def test_any_sequence_of_blocks_is_right_and_repeats_only_its_checks(is_symmetric, requests):
    pairs = []

    def f(a, b):
        pairs.append(tuple(sorted((a, b))) if is_symmetric else (a, b))
        return abs(a - b) + (0 if is_symmetric else a / 7)

    metric = Cached(Pairwise(f, symmetric=is_symmetric))
    results = [metric.pairwise(A, B) for A, B in requests]
    assert len(pairs) <= len(set(pairs)) + 8 + 1.5 * 15 * is_symmetric
    for (A, B), values in zip(requests, results, strict=True):
        np.testing.assert_array_equal(values, [[f(a, b) for b in B] for a in A])


def test_a_search_shares_one_cache():
    model = MedianLVQ(metric=Cached(Pairwise(gap := Gap(), symmetric=True)), random_state=0)
    GridSearchCV(model, {"prototypes_per_class": [1, 2, 3]}, cv=5).fit(X, y)
    assert gap.calls <= ONCE


def test_a_failed_fit_keeps_what_it_paid_for(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        MedianLVQ(metric=Cached(Gap(fails_after=300_000), tmp_path / "c")).fit(X, y)
    model = MedianLVQ(metric=Cached(gap := Gap(), tmp_path / "c"), random_state=0).fit(X, y)
    assert gap.calls < 80_000
    assert_same_model(
        model, MedianLVQ(metric="cityblock", random_state=0).fit(POINTS, y), X, POINTS
    )


@pytest.mark.parametrize("backend", ["threading", "loky", "dask"])
def test_workers_change_nothing(backend, tmp_path):
    metric = Cached(Pairwise(lambda a, b: abs(a - b), symmetric=True), tmp_path / "c")
    model = MedianLVQ(metric=metric, n_jobs=2, random_state=0)
    if backend == "dask":
        distributed = pytest.importorskip("distributed")
        with (
            distributed.Client(processes=False, dashboard_address=None),
            joblib.parallel_config("dask"),
        ):
            model.fit(X[:90], y[:90])
    else:
        with joblib.parallel_config(backend):
            model.fit(X[:90], y[:90])
    expected = MedianLVQ(metric="cityblock", random_state=0).fit(POINTS[:90], y[:90])
    assert_same_model(model.set_params(n_jobs=None), expected, X, POINTS)


def test_metrics_are_kept_apart_by_name_settings_and_what_they_learned(tmp_path):
    A, path = blobs(20)[0], tmp_path / "c"
    for name, rows in ("cityblock", 20), ("euclidean", 20), ("seuclidean", 20), ("seuclidean", 9):
        options = {"V": A[:rows].var(axis=0, ddof=1)} if name == "seuclidean" else {}
        found = Cached(name, path).fit(A[:rows]).pairwise(A, A)
        np.testing.assert_allclose(found, cdist(A, A, name, **options))


def test_another_function_of_the_same_name_is_refused(tmp_path):
    Cached(Gap(), tmp_path / "c").pairwise(X[:9], X[:9])
    with pytest.raises(ValueError, match="another function"):
        Cached(Gap(2), tmp_path / "c").pairwise(X[:9], X[:9])
    medlvq.save(MedianLVQ(metric=Cached(Gap())).fit(X[:50], y[:50]), tmp_path / "m.json")
    assert medlvq.load(tmp_path / "m.json", Gap()).predict(X).shape == (N,)
    with pytest.raises(ValueError, match="not the one that the model was fitted with"):
        medlvq.load(tmp_path / "m.json", Gap(2))


@pytest.mark.parametrize("damage", ["text", "a bit", "cut short", "foreign", "newer"])
def test_a_damaged_store_is_named_and_left_alone(damage, tmp_path):
    Cached(Gap(), path := tmp_path / "values.db").pairwise(X[:60], X[:60])
    content, value = path.read_bytes(), np.float64(abs(X[3] - X[4])).tobytes()
    if damage in ("foreign", "newer"):
        with closing(sqlite3.connect(path)) as database:
            database.execute(
                f"PRAGMA {'user_version' if damage == 'newer' else 'application_id'} = 9"
            )
    else:
        spoiled = {
            "text": b"a,b\n" * 99,
            "a bit": content.replace(value, bytes(8)),
            "cut short": content[:9000],
        }
        path.write_bytes(spoiled[damage])
    before = path.read_bytes()
    with pytest.raises(ValueError, match=r"values\.db"):
        Cached(Gap(), path).pairwise(X[:60], X[:60])
    assert path.read_bytes() == before


WRITER = """
import resource, signal, sys
from medlvq.proximity import Cached
def gap(a, b):
    calls.append(1)
    return abs(a - b)
calls, (first, last, most_bytes) = [], map(int, sys.argv[2:])
if most_bytes:
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))
metric = Cached(gap, sys.argv[1])
for row in range(first, last):
    assert metric.pairwise([row], range(200)).tolist() == [[abs(row - b) for b in range(200)]]
    print(len(calls), flush=True)
"""


def writer(path, first, last, most_bytes=0):
    command = [sys.executable, "-c", WRITER, *map(str, (path, first, last, most_bytes))]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def calls_to_read(path, last):
    out, err = writer(path, 0, last).communicate(timeout=240)
    assert len(out.split()) == last, err
    return int(out.split()[-1])


@pytest.mark.skipif(sys.platform == "win32", reason="it needs POSIX signals")
@pytest.mark.parametrize("mishap", ["kill", "full disk", "two writers"])
def test_a_store_keeps_all_that_was_committed(mishap, tmp_path):
    path, n_done = tmp_path / "c", 40
    if mishap == "kill":
        with writer(path, 0, 10**6) as process:
            for _ in range(n_done):
                process.stdout.readline()
            process.send_signal(signal.SIGKILL)
    elif mishap == "full disk":
        out, err = writer(path, 0, 10**6, 200_000).communicate(timeout=240)
        n_done = len(out.split())
        assert "OSError" in err
        assert str(path) in err
    else:
        for process in [writer(path, 0, 30), writer(path, 10, 40)]:
            assert process.communicate(timeout=240)[1] == ""
    assert calls_to_read(path, n_done) <= 8


def test_a_store_of_version_1_opens(tmp_path):
    shutil.copy(Path(__file__).parent / "model_files" / "cache_1.sqlite", path := tmp_path / "c")
    before, words = path.read_bytes(), ["kitten", "sitting", "mitten"]
    assert Cached("levenshtein", path).pairwise(words, words)[0].tolist() == [0, 3, 1]
    assert Cached("cityblock", path).fit(np.eye(2)).pairwise(np.eye(2), np.eye(2)).sum() == 4
    assert path.read_bytes() == before  # every value was a hit


@each("lvq", "maxent")
def test_a_prediction_costs_one_evaluation_for_each_prototype(make):
    model = make(metric=Pairwise(gap := Gap(), symmetric=True)).fit(X[:80], y[:80])
    gap.calls = 0
    model.predict(X[:80])
    assert gap.calls == 80 * len(model.prototype_indices_)


@each()
def test_with_metric_gives_the_model_that_the_objects_would(make, tmp_path):
    points, labels = blobs()
    ids = [f"o{i}" for i in range(60)]
    medlvq.save(
        make().fit(pd.DataFrame(cdist(points, points).round(6), ids, ids), labels),
        tmp_path / "m.json",
    )
    model = medlvq.load(tmp_path / "m.json")
    medlvq.save(
        model.with_metric("euclidean", pd.DataFrame(points, ids)[::-1]), tmp_path / "m.json"
    )
    assert_same_model(
        medlvq.load(tmp_path / "m.json"), model, points + 1, cdist(points + 1, points), 1e-9
    )
    for metric, objects, cause in [
        ("cityblock", points, "where the matrix had"),
        ("euclidean", points[::-1], "order"),
        ("euclidean", points[1:], "60 objects"),
        (Batched(cdist, is_similarity=True), points, "held dissimilarities"),
    ]:
        with pytest.raises(ValueError, match=cause):
            model.with_metric(metric, objects)


@pytest.mark.parametrize("kind", [KernelMaxEnt, MedianMaxEnt])
def test_with_several_metrics(kind):
    points, labels = blobs()
    D = np.dstack([cdist(points, points), cdist(points, points, "cosine")])
    model = kind(random_state=0).fit(D, labels)
    assert_same_model(
        model.with_metric({"a": "euclidean", "b": "cosine"}, points), model, points, D, 1e-9
    )
    with pytest.raises(ValueError, match="metric 'b'"):
        model.with_metric({"b": "cosine", "a": "euclidean"}, points)


def test_verbose_says_what_a_fit_will_cost(capsys):
    MedianLVQ(metric=Pairwise(gap := Gap(), symmetric=True), verbose=1).fit(X[:99], y[:99])
    first, second, *_ = capsys.readouterr().err.splitlines()
    assert first == f"Measuring needs {gap.calls:,} evaluations of the metric."
    assert " left" in second
