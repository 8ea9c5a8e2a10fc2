"""A dict of metrics, or an N x N x V array."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from problems import ESTIMATORS, assert_same_model, blobs, each
from scipy.spatial.distance import cdist
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, cross_val_score

import medlvq
from medlvq._util.arrays import side_by_side
from medlvq.proximity import Batched

each_taker = each("maxent", "kernel")
# The class depends on columns 0 and 2, each of which one metric sees. Column 1 is noise.
POINTS = np.random.default_rng(0).normal(size=(900, 3))
X, NEW = POINTS[:200], POINTS[200:]
y, TRUTH = np.split((POINTS[:, 0] + POINTS[:, 2] > 0.5).astype(int), [200])
METRICS = {
    name: Batched(lambda A, B, j=j: cdist(A[:, [j]], B[:, [j]]))
    for j, name in enumerate(["first", "noise", "last"])
}


def stacked(A, B):
    return np.dstack([metric.f(A, B) for metric in METRICS.values()])


@each_taker
def test_a_dict_and_an_array_give_one_model_that_uses_what_helps(make):
    model, from_array = make(metric=METRICS).fit(X, y), make().fit(stacked(X, X), y)
    assert_same_model(model, from_array, NEW, stacked(NEW, X), 1e-9)
    assert model.score(NEW, TRUTH) > 0.93
    np.testing.assert_allclose(model.metric_importances_, [0.5, 0, 0.5], atol=0.12)
    P = stacked(NEW, X)[:, model.prototype_indices_, model.prototype_metrics_]
    np.testing.assert_allclose(model.transform(NEW), P)
    np.testing.assert_array_equal(model.predict_from_prototypes(P), model.predict(NEW))

    why = pd.DataFrame(from_array.explain(stacked(NEW[:3], X)))
    values = stacked(NEW, X)[why["object"], why["prototype"], why["metric"]]
    np.testing.assert_array_equal(why["value"], values)
    assert list(model.explain(NEW[:3])["metric"]) == [list(METRICS)[m] for m in why["metric"]]


@each_taker
def test_each_metric_has_its_own_unit_and_direction(make):
    def changed(D):
        return np.dstack([D[..., 0] * 2**30, D[..., 1], 9 - D[..., 2]])

    kinds = {"a": "precomputed", "b": "precomputed", "c": "precomputed_similarity"}
    D = stacked(X, X)
    assert_same_model(make(metric=kinds).fit(changed(D), y), make().fit(D, y), changed(D), D, 1e-5)


def test_a_metric_without_weight_is_never_evaluated_and_does_no_harm():
    calls = []
    counted = Batched(lambda A, B: calls.append(1) or METRICS["noise"].f(A, B))
    model = medlvq.KernelMaxEnt(metric=METRICS | {"noise": counted}).fit(X, y)
    without = medlvq.KernelMaxEnt(metric={k: METRICS[k] for k in ("first", "last")}).fit(X, y)
    calls.clear()
    loss = log_loss(TRUTH, model.predict_proba(NEW))
    assert (calls, model.metric_importances_[1]) == ([], 0)
    assert loss < 1.05 * log_loss(TRUTH, without.predict_proba(NEW))


@each_taker
def test_scikit_learn_slices_the_array(make):
    scores = cross_val_score(make(), stacked(X, X), y, cv=2)
    search = GridSearchCV(make(), {"objective": ["mcc"]}, cv=2).fit(stacked(X, X), y)
    assert search.best_score_ == scores.mean() > 0.85


@each(*(name for name in ESTIMATORS if name not in ("maxent", "kernel")))
def test_the_others_refuse_several_and_take_one(make):
    for model, data in (make(), stacked(X, X)), (make(metric=METRICS), X):
        with pytest.raises(ValueError, match="MedianMaxEnt and KernelMaxEnt take several"):
            model.fit(data, y)
    points, labels = blobs()
    one = make(metric={"only": "euclidean"}).fit(points, labels)
    assert_same_model(one, make(metric="euclidean").fit(points, labels), points, points)


@each_taker
def test_a_fault_names_its_metric(make):
    good, bad = stacked(X, X), stacked(X, X)
    bad[3, 4, 2] = np.nan
    model = make().fit(good, y)
    P = model.transform(good)
    P[0, -1] = np.nan
    nan = Batched(lambda A, B: np.full((len(A), len(B)), np.nan))
    short = Batched(lambda A, B: np.ones((len(A), 1)))
    for action, cause in [
        (lambda: make().fit(bad, y), r"metric 2: X\[3, 4\] is NaN"),
        (lambda: model.predict(bad), r"metric 2: X\[3, 4\] is NaN"),
        (lambda: model.predict_from_prototypes(P), r"metric 2: X\[0, \d+\] is NaN"),
        (lambda: make(metric=METRICS | {"odd": nan}).fit(X, y), "metric 'odd': .* NaN"),
        (lambda: make(metric=METRICS | {"odd": short}).fit(X, y), "metric 'odd': .*shape"),
        (lambda: make(metric=METRICS | {"odd": "eucl1dean"}).fit(X, y), "metric 'odd': "),
        (lambda: make().fit([good[..., 0], good[1:, 1:, 1]], y), "Metric 1 has the shape"),
        (lambda: make().fit(good.T, y), "np.dstack"),
        (lambda: model.predict(good[..., :2]), r"metrics \[0, 1, 2\]"),
        (lambda: model.predict(good[..., 0]), r"metrics \[0, 1, 2\]"),
        (lambda: make(metric={"a": "precomputed", "b": "cosine"}).fit(X, y), "all of the metrics"),
        (lambda: make(metric={}).fit(X, y), "one or more"),
    ]:
        with pytest.raises(ValueError, match=cause):
            action()


@each_taker
@pytest.mark.parametrize("form", ["array", "names", "lists", "strings"])
def test_files_and_pickles_hold_several_metrics(make, form, tmp_path):
    def last(a, b):
        return abs(a[2] - b[2]) if form == "lists" else abs(len(a) - len(b))

    words = ["a" * int(9 + 2 * p[0]) + "b" * int(9 + 2 * p[2]) for p in X]
    data, metric = {
        "array": (stacked(X, X), "precomputed"),
        "names": (X, {"a": "seuclidean", "b": "cosine"}),
        "lists": (X.tolist(), {"a": "cosine", "f": last}),
        "strings": (words, {"f": last, "a": "levenshtein"}),
    }[form]
    model, path = make(metric=metric).fit(data, y), tmp_path / "m.json"
    medlvq.save(model, path)
    if "f" in metric:
        with pytest.raises(ValueError, match=r"metric 'f': .*function"):
            medlvq.load(path)
    else:
        assert_same_model(model, pickle.loads(pickle.dumps(model)), data, data)
    loaded = medlvq.load(path, {"f": last} if "f" in metric else None)
    assert_same_model(model, loaded, data, data)
    np.testing.assert_array_equal(loaded.metric_importances_, model.metric_importances_)
    assert loaded.metric == metric


@each_taker
@pytest.mark.parametrize("key", ["prototype_metrics_", "metric_importances_", "largest_value_"])
def test_a_file_that_lost_part_of_its_metrics_is_refused(make, key, tmp_path):
    medlvq.save(make().fit(stacked(X, X), y), path := tmp_path / "m.json")
    document = json.loads(path.read_text())
    del document["fitted"][key]
    path.write_text(json.dumps(document))
    with pytest.raises(ValueError, match="Cannot load"):
        medlvq.load(path)


def test_blocks_of_unlike_heights_are_joined_row_for_row():
    table = np.arange(30).reshape(10, 3)
    streams = [iter(np.split(table[:, :1], [3, 4, 9])), iter(np.split(table[:, 1:], [4, 5]))]
    np.testing.assert_array_equal(np.vstack(list(side_by_side(streams))), table)
