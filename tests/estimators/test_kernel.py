"""`KernelMaxEnt`: its leave-one-out scores against literal refits, and what it makes of them."""

import numpy as np
import pytest
from problems import asymmetric, blobs, matrix
from scipy.spatial.distance import cdist
from sklearn import config_context
from sklearn.datasets import make_circles
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, log_loss

from medlvq import KernelMaxEnt
from medlvq.maxent._calibration import calibrate
from medlvq.maxent._logistic import indicators
from medlvq.maxent._ridge import DualRidge, landmark_ridge
from medlvq.objectives import FBeta


def absolute(K):
    values, vectors = np.linalg.eigh(K)
    return vectors * np.abs(values) @ vectors.T


GROUPS = np.random.default_rng(0).permutation(np.repeat([0, 1, 2, 3, 4], [1, 2, 4, 7, 11]))
each_grouping = pytest.mark.parametrize("groups", [None, GROUPS], ids=["objects", "groups"])


def without(row, groups):
    return np.arange(25) != row if groups is None else groups != groups[row]


def ridge_problem(n_classes, is_indefinite):
    D, y = matrix(25, n_classes)
    rng = np.random.default_rng(0)
    noise = rng.normal(size=D.shape) * 0.3 * is_indefinite
    return np.exp(-D) + noise + noise.T, indicators(y) - 0.3, rng.uniform(0.2, 5, 25)


@pytest.mark.parametrize("is_indefinite", [False, True])
@pytest.mark.parametrize("n_classes", [2, 3])
@each_grouping
def test_leave_one_out_equals_refits(n_classes, is_indefinite, groups):
    K, targets, weights = ridge_problem(n_classes, is_indefinite)
    fit, roots = (
        DualRidge(K.copy(), targets, weights, groups).fit(0.4),
        np.sqrt(np.outer(weights, weights)),
    )
    flipped = absolute(K * roots) / roots

    def refit(kept):
        system = flipped[np.ix_(kept, kept)] + np.diag(0.4 / weights[kept])
        return np.linalg.solve(system, targets[:, kept].T).T @ flipped[kept]

    for row in range(25):
        np.testing.assert_allclose(fit.held_out[:, row], refit(without(row, groups))[:, row])
    np.testing.assert_allclose(fit.coef @ K, refit(np.arange(25)))


@pytest.mark.parametrize("is_indefinite", [False, True])
@pytest.mark.parametrize("n_classes", [2, 3])
@each_grouping
def test_leave_one_out_equals_refits_with_landmarks(n_classes, is_indefinite, groups):
    K, targets, weights = ridge_problem(n_classes, is_indefinite)
    K, square = K[:, :9], K[:9, :9]

    def refit(is_kept):
        own, w, coef = np.flatnonzero(is_kept[:9]), weights * is_kept, np.zeros((9, len(targets)))
        normal = (K.T * w @ K + 0.4 * absolute(square))[np.ix_(own, own)]
        coef[own] = np.linalg.solve(normal, K[:, own].T * w @ targets.T)
        return coef

    fit = landmark_ridge(K.__getitem__, square.copy(), np.arange(9), targets, weights, groups, 0.4)
    expected = [K[row] @ refit(without(row, groups)) for row in range(25)]
    np.testing.assert_allclose(fit.held_out.T, expected, atol=1e-5)
    np.testing.assert_allclose(fit.coef.T, refit(np.ones(25, bool)), atol=1e-5)


def test_calibration_is_logistic_regression_without_negative_slopes():
    rng = np.random.default_rng(0)
    y, weights = rng.integers(0, 2, 500), rng.uniform(0.5, 2, 500)
    scores = 3 + rng.normal(size=(3, 500)) + np.outer([1, 0.5, -1], y)
    result = calibrate(scores[:, None], indicators(y), weights)
    expected = LogisticRegression(C=1e6, tol=1e-8).fit(scores[:2].T, y, sample_weight=weights)
    np.testing.assert_allclose(result.slopes, [*expected.coef_[0], 0], rtol=2e-3)
    np.testing.assert_allclose(result.biases, expected.intercept_, rtol=2e-3)


@pytest.mark.parametrize("candidates", ["auto", 60])
@pytest.mark.parametrize("n_classes", [2, 4])
def test_noise_gets_the_base_rate(n_classes, candidates):
    ratios = []
    for seed in range(6):
        rng = np.random.default_rng(seed)
        X, y = rng.normal(size=(1300, 10)), rng.integers(0, n_classes + 2, 1300) % n_classes
        model = KernelMaxEnt(metric="euclidean", candidates=candidates, random_state=0)
        loss = log_loss(y[300:], model.fit(X[:300], y[:300]).predict_proba(X[300:]))
        ratios.append(loss / log_loss(y[300:], np.tile(np.bincount(y[:300]) / 300, (1000, 1))))
    assert np.mean(ratios) < 1.03


@pytest.mark.parametrize("candidates", ["auto", 50])
@pytest.mark.parametrize("pos_label", [0, 1])
def test_probabilities_and_the_cut_hold_on_new_objects(candidates, pos_label):
    X, y = make_circles((3600, 600), noise=0.25, factor=0.4, random_state=0)
    y = np.where(y, pos_label, 1 - pos_label)
    options = {"pos_label": pos_label, "candidates": candidates, "random_state": 0}
    model = KernelMaxEnt(objective=FBeta(2), metric="euclidean", **options).fit(X[:700], y[:700])
    p, is_positive = model.predict_proba(X[700:])[:, pos_label], y[700:] == pos_label
    for low, high in (0, 0.1), (0.1, 0.5), (0.5, 1):
        inside = (low <= p) & (p <= high)
        assert is_positive[inside].mean() == pytest.approx(p[inside].mean(), abs=0.08)
    assert model.threshold_ < -1  # recall counts for more than precision
    assert f1_score(is_positive, model.predict(X[700:]) == pos_label) > 0.6


def test_a_weight_of_zero_is_absence_and_only_ratios_matter():
    D, y = matrix(80, 3)
    weights = np.random.default_rng(0).integers(0, 4, 80)
    kept = np.flatnonzero(weights)
    model = KernelMaxEnt().fit(D, np.where(weights, y, 0), weights * 1e9)
    expected = KernelMaxEnt().fit(D[np.ix_(kept, kept)], y[kept], weights[kept])
    np.testing.assert_allclose(model.predict_proba(D), expected.predict_proba(D[:, kept]), 1e-5)
    heavier = KernelMaxEnt().fit(D, y, 1 + 9 * (y == 2)).predict_proba(D)[:, 2].mean()
    assert heavier > 1.3 * KernelMaxEnt().fit(D, y).predict_proba(D)[:, 2].mean()


def test_an_asymmetric_matrix_is_learned_as_prediction_will_read_it():
    """Each column has its own offset, which a symmetrised matrix would mix into the rows."""
    X, y = blobs(900, seed=3)
    D = cdist(X, X[:300])
    shifted = D + 3 * y[:300]
    plain, model = (KernelMaxEnt().fit(values[:300], y[:300]) for values in (D, shifted))
    loss = log_loss(y[300:], model.predict_proba(shifted[300:]))
    assert loss < 1.7 * log_loss(y[300:], plain.predict_proba(D[300:]))
    assert KernelMaxEnt().fit(*asymmetric()).score(*asymmetric()) > 0.7


def test_a_rare_class_that_fills_the_landmarks_is_still_learned():
    rng = np.random.default_rng(0)
    y = rng.random(4000) < 0.05
    X = rng.normal(size=(4000, 40)) + 0.4 * y[:, None]
    model = KernelMaxEnt(objective="f1", metric="euclidean", candidates=200, random_state=0)
    assert f1_score(y[2000:], model.fit(X[:2000], y[:2000]).predict(X[2000:])) > 0.45


def test_landmarks_keep_to_the_memory_budget_and_all_objects_are_measured():
    X, y = blobs(1000)
    calls = []
    model = KernelMaxEnt(metric=lambda a, b: calls.append(1) or abs(a - b).sum(), random_state=0)
    with config_context(working_memory=0.25):
        model.fit(X, y)
    assert 40 < len(model.prototype_indices_) < 66
    assert 1000 * len(model.prototype_indices_) <= len(calls) < 1000 * 70


def test_too_many_landmarks_are_refused_before_any_is_measured():
    with pytest.raises(ValueError, match="fewer candidates"):
        KernelMaxEnt(metric=lambda a, b: 1 / 0, candidates="all").fit(range(10**6), [0, 1] * 500000)


def test_candidates_without_weight_are_refused():
    D, y = matrix()
    with pytest.raises(ValueError, match="candidate"):
        KernelMaxEnt(candidates=[0, 1]).fit(D, y, np.arange(60) > 1)
