"""Threads, forks, workers, clusters and interrupts, and leaving the process as it was."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import joblib
import numpy as np
import pytest
from problems import assert_same_model, asymmetric, blobs, each, each_searcher, run_python
from threadpoolctl import threadpool_limits

import medlvq
from medlvq import MedianLVQ, MedianMaxEnt
from medlvq._native import core, thread_count

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")
SPREAD_OUT = [
    partial(MedianLVQ, 2, n_init=3, random_state=0),
    partial(MedianLVQ, "auto", candidates=12, random_state=0),
    partial(MedianMaxEnt, "auto", candidates=12, random_state=0),
]


@each_searcher
@pytest.mark.parametrize(("objective", "n_classes"), [("mcc", 2), ("auroc", 2), ("mcc", 3)])
def test_the_number_of_threads_changes_no_bit(make, objective, n_classes):
    D, y = asymmetric(3100, n_classes)
    one, *others = (make(objective=objective, n_threads=n).fit(D, y) for n in (1, 2, 3))
    for other in others:
        assert_same_model(one, other, D[:99], D[:99])


@pytest.mark.parametrize("make", SPREAD_OUT)
@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_the_number_of_workers_changes_no_bit(make, backend):
    X, y = blobs(90)
    metric = lambda a, b: np.abs(a - b).sum()  # noqa: E731
    with joblib.parallel_config(backend=backend):
        model = make(metric=metric, n_jobs=2).fit(X, y)
        assert_same_model(model, make(metric=metric).fit(X, y), X, X)


def dying_metric(flag):
    """Kills the first worker that gets well into the objects."""

    def metric(a, b):
        if a == 70 and not flag.exists():
            flag.touch()
            os._exit(1)
        return abs(a - b)

    return metric


def assert_survives_a_death(flag):
    x, y = list(range(90)), np.arange(90) // 20 % 2
    model = MedianLVQ(metric=dying_metric(flag), n_jobs=2, random_state=0).fit(x, y)
    assert flag.exists()
    assert_same_model(model, MedianLVQ(metric=model.metric, random_state=0).fit(x, y), x, x)


def test_a_local_worker_that_dies_costs_only_time(tmp_path):
    assert_survives_a_death(tmp_path / "died")


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("distributed")
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            silence_logs=50,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as local,
        distributed.Client(local) as client,
    ):
        yield client


@pytest.mark.parametrize("make", SPREAD_OUT)
def test_a_cluster_gives_the_same_model(make, cluster):
    X, y = blobs(90)
    parent = os.getpid()

    def remote_metric(a, b):
        assert os.getpid() != parent
        return np.abs(a - b).sum()

    with joblib.parallel_config(backend="dask"):
        model = make(metric=remote_metric, n_jobs=-1).fit(X, y)
        scores = model.decision_function(X)
    expected = make(metric=lambda a, b: np.abs(a - b).sum()).fit(X, y)
    np.testing.assert_array_equal(scores, expected.decision_function(X))


def test_objects_go_to_a_cluster_once_as_rows_and_once_as_candidates(cluster):
    sent = []

    class Counted(float):
        def __reduce__(self):
            sent.append(self)
            return float, (float(self),)

    with joblib.parallel_config(backend="dask"):
        MedianLVQ(metric=lambda a, b: abs(a - b), n_jobs=-1).fit(
            list(map(Counted, range(200))), np.arange(200) % 2
        )
    assert len(set(sent)) == 200
    assert len(sent) <= 2 * 200


def test_a_cluster_worker_that_dies_costs_only_time(cluster, tmp_path):
    with joblib.parallel_config(backend="dask"):
        assert_survives_a_death(tmp_path / "died")


@posix_only
@pytest.mark.parametrize("imports", ["medlvq, sklearn.cluster", "sklearn.cluster, medlvq"])
def test_a_forked_child_can_fit_and_predict(imports):
    code = f"""
import os, {imports}
from problems import blobs, matrix
D, y = matrix(3100)
sklearn.cluster.KMeans(3).fit(blobs(3100)[0])
fit = lambda: medlvq.MedianLVQ(n_threads=2, random_state=0).fit(D, y).predict(D)
expected = fit()
if os.fork() == 0:
    medlvq.MedianMaxEnt(3).fit(D, y).predict(D)
    os._exit(0 if (fit() == expected).all() else 1)
print(os.wait()[1])
"""
    assert run_python(code) == "0"


def test_threads_stay_within_what_is_allowed(monkeypatch):
    most = 1 if core.openmp_threads() == 0 else 3
    monkeypatch.setattr(joblib, "cpu_count", lambda: 3)  # which knows a container's quota
    for limit, expected in [(8, most), (1, 1)]:
        with threadpool_limits(limit, "openmp"):
            assert thread_count() == expected


def test_joblib_workers_share_the_cores():
    with joblib.parallel_config(backend="loky", inner_max_num_threads=1):
        assert joblib.Parallel(2)(joblib.delayed(thread_count)() for _ in range(2)) == [1, 1]


@posix_only
@pytest.mark.parametrize(
    "model", ["MedianLVQ(40, n_init=10**4)", "MedianMaxEnt(2000)", "PSVM(epsilon=0)"]
)
def test_ctrl_c_stops_a_long_fit(model):
    code = f"""
import os, signal, threading
from medlvq import *
from problems import matrix
D, y = matrix(3000)
signal.signal(signal.SIGINT, signal.default_int_handler)
model = {model}
threading.Timer(0.7, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    model.fit(D, y)
except KeyboardInterrupt:
    print("stopped", hasattr(model, "classes_"))
"""
    assert run_python(code) == "stopped False"


@each()
def test_many_threads_can_predict_from_one_model(make):
    X, y = blobs(200, 3)
    model, queries = (
        make(metric="euclidean").fit(X, y),
        [X + shift for shift in np.linspace(0, 2, 32)],
    )
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(model.decision_function, queries))
    np.testing.assert_array_equal(results, [model.decision_function(query) for query in queries])


def test_the_process_is_left_as_it_was():
    code = """
import os, random, sys, warnings
from concurrent.futures import ThreadPoolExecutor
import numpy as np, scipy.optimize, scipy.spatial, sklearn.cluster, threadpoolctl

libraries = threadpoolctl.ThreadpoolController()
def state():
    return (
        (np.float32(1e-40) * np.float32(1) > 0, sys.float_info.min / 4 > 0),
        np.random.get_state()[1].tobytes(), np.random.get_state()[2], random.getstate(),
        list(warnings.filters), np.geterr(), libraries.info(), dict(os.environ),
    )

before = state()
from problems import ESTIMATORS, matrix
def use(make):
    model = make()
    model.set_params(**{"random_state": None} if hasattr(model, "random_state") else {})
    model.fit(D, y).predict(D)
D, y = matrix(300)
list(map(use, ESTIMATORS.values()))
list(ThreadPoolExecutor(4).map(use, [ESTIMATORS["maxent"]] * 8))
print(all(before[0]), state() == before)
"""
    assert run_python(code) == "True True"


def test_importing_loads_no_extra():
    code = """
import sys, medlvq
assert "numpy" not in sys.modules
sys.modules.update(dict.fromkeys(["pandas", "matplotlib", "rapidfuzz", "click", "dask", "pyarrow"]))
from medlvq import *
import medlvq.proximity, medlvq.objectives
try:
    MedianLVQ(metric="levenshtein").fit(["a", "b"], [0, 1])
except ModuleNotFoundError as error:
    print(error)
"""
    assert "'strings' extra" in run_python(code)


def test_show_versions_reports_the_build(capsys):
    medlvq.show_versions()
    report = capsys.readouterr().out
    assert f"cpu variant: {core.cpu_variant()}" in report
    assert f"threads: {thread_count()}" in report
    assert f"openmp: {'yes' if core.openmp_threads() else 'no'}" in report
