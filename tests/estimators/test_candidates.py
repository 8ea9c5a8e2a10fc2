"""Candidates: their keys, their samples, and the memory that they take."""

import weakref

import numpy as np
import pytest
from problems import asymmetric, blobs, each_searcher
from scipy.spatial.distance import cdist
from sklearn import config_context
from sklearn.metrics import log_loss

from medlvq import MedianMaxEnt
from medlvq._columns.sampling import CandidateSampler
from medlvq._columns.sources import MatrixSource, MetricSource
from medlvq.proximity import Batched


def sampler_of(sources, y):
    return CandidateSampler(sources, y.astype(np.int32), np.ones(len(y)), np.random.default_rng(0))


@pytest.mark.parametrize("spec", ["all", [3, 50]])
def test_each_metric_keeps_its_own_sign_and_scale(spec):
    (D, y), (other, _) = asymmetric(60), asymmetric(60, seed=1)
    S = (1e6 * (9 - other)).astype(np.int32)
    sources = [MatrixSource(D, False), MatrixSource(S, True, largest=S.max())]
    candidates = sampler_of(sources, y).draw(spec, 1)
    keys = np.array([3, 50, 60 + 50])
    pool = candidates.pool_of(candidates.columns_of(keys[::-1]), 3, 1)
    expected = np.array([D[:, 3], D[:, 50], S.max() - S[:, 50]])
    for part in (candidates, pool):
        columns = part.columns_of(keys)
        scaled = part.read(columns, 1)
        assert (abs(np.log2(np.median(scaled, axis=1))) < 3).all()
        np.testing.assert_array_equal(part.from_scaled(scaled.T, keys).T, expected)
        np.testing.assert_array_equal(part.values(keys), np.c_[D[:, [3, 50]], S[:, 50]])
        np.testing.assert_array_equal(part.codes[columns], y[[3, 50, 50]])
    assert [(band.start, band.stop) for band, _ in pool.bands()] == [(0, 2), (2, 3)]


def test_a_fresh_sample_keeps_the_prototypes_and_the_origin_and_leaves_the_old_one_alone():
    X, y = blobs(400)
    source = MetricSource(Batched(lambda A, B: A @ B.T, is_similarity=True), X, X)
    with config_context(working_memory=0.01):
        sampler = sampler_of([source], y)
    first = sampler.draw("auto", 1)
    values = first.values(first.keys)
    samples = [sampler.redraw(first.keys[:2]) for _ in range(5)]
    assert source.largest > first.metrics[0].largest
    np.testing.assert_array_equal(first.values(first.keys), values)
    for sample in samples:
        assert len(sample) == len(first)
        np.testing.assert_array_equal(
            sample.read(sample.columns_of(first.keys[:2]), 1), first.read(np.arange(2), 1)
        )


@each_searcher
def test_two_samples_are_never_in_memory_at_once(make, monkeypatch):
    earlier = []

    def watched(source, *arguments, columns=MetricSource.columns):
        assert not any(reference() is not None for reference in earlier)
        earlier.append(weakref.ref(values := columns(source, *arguments)))
        return values

    monkeypatch.setattr(MetricSource, "columns", watched)
    with config_context(working_memory=0.1):
        make(metric="euclidean").fit(*blobs(900))
    assert len(earlier) > 1


def test_a_fresh_sample_improves_maxent(monkeypatch):
    X, y = blobs(900, 3, n_features=12)
    models = [MedianMaxEnt(5, metric="euclidean", random_state=seed) for seed in range(5)]

    def loss():
        return sum(log_loss(y, model.fit(X, y).predict_proba(X)) for model in models)

    with config_context(working_memory=0.01):
        with_fresh = loss()
        monkeypatch.setattr("medlvq._columns.sampling._MOST_REDRAWS", 0)
        assert with_fresh < loss()


@each_searcher
@pytest.mark.parametrize("candidates", ["auto", 25, range(90)])
def test_objects_of_weight_zero_change_nothing(make, candidates):
    X, y = blobs(90)
    w = np.arange(90) % 3
    moved = np.where(w[:, None] == 0, X[::-1], X)
    model, other = (
        make(candidates=candidates, threshold="f1").fit(cdist(points, points), labels, w)
        for points, labels in ((X, y), (moved, np.where(w == 0, 1 - y, y)))
    )
    assert w[model.prototype_indices_].all()
    np.testing.assert_array_equal(model.prototype_indices_, other.prototype_indices_)
    assert model.threshold_ == pytest.approx(other.threshold_)


def test_no_sample_spends_a_column_on_an_object_of_weight_zero():
    (X, y), w = blobs(400), np.arange(400) % 2.0
    source, rng = MetricSource(Batched(cdist), X, X), np.random.default_rng(0)
    with config_context(working_memory=0.05):
        sampler = CandidateSampler([source], y.astype(np.int32), w, rng)
    first = sampler.draw("auto", 1)
    for sample in (first, sampler.redraw(first.keys[:2])):
        assert w[sample.rows].all()


@each_searcher
def test_the_model_keeps_the_origin_that_it_was_trained_with(make):
    (X, y), maxima = blobs(900), []

    def products(A, B):
        maxima.append((A @ B.T).max())
        return A @ B.T

    with config_context(working_memory=0.01), pytest.warns(UserWarning, match="not normalised"):
        model = make(metric=Batched(products, is_similarity=True), random_state=1).fit(X, y)
    assert model.largest_value_ == maxima[0] < max(maxima)
