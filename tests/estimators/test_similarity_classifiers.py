"""SimilarityDiscriminant and the classifiers that its paper compares it with."""

import math

import numpy as np
import pytest
from problems import asymmetric, benchmark_task, matrix
from scipy.integrate import quad
from scipy.optimize import minimize
from sklearn.linear_model import Lasso
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier

from medlvq import PSVM, KNeighbors, NearestMedoid, SimilarityDiscriminant
from medlvq.maxent._exponential import SOLVERS, fit_exponential
from medlvq.proximity import Counting

each_solver = pytest.mark.parametrize("solver", SOLVERS)


@each_solver
@pytest.mark.parametrize(
    ("support", "mean", "expected"),
    [
        ([0, 1], 0.75, math.log(3)),
        ([0, 1, 2], 10 / 7, math.log(2)),
        (range(5), 3, 0.5660963599),
        ([4], 4, 0),
    ],
)
def test_known_discrete_fits(solver, support, mean, expected):
    slope, _ = fit_exponential(np.array(support, float), mean, continuous=False, solver=solver)
    assert slope == pytest.approx(expected, abs=1e-9)


@each_solver
def test_known_continuous_fit(solver):
    slope, log_gamma = fit_exponential(np.array([0.0, 1.0]), 0.75, continuous=True, solver=solver)
    assert (slope, math.exp(log_gamma)) == pytest.approx((3.5935119694, 0.1016220076), abs=1e-9)


@each_solver
def test_known_posterior(solver):
    rows = [[int(bit) for bit in row] for row in ["1110", "1100", "1111", "0001", "0011", "0101"]]
    model = SimilarityDiscriminant(metric=Counting(), support=range(5), solver=solver)
    model.fit(rows, [0, 0, 0, 1, 1, 1])
    assert model.predict_proba([[1, 0, 1, 0]])[0, 0] == pytest.approx(0.9686892, abs=1e-7)


@each_solver
@pytest.mark.parametrize("share", [0, 1e-10, 1e-6, 0.01, 0.3, 0.4999, 0.5, 0.77, 1 - 1e-7, 1])
def test_the_mean_is_met_and_the_mass_is_one(solver, share):
    rng = np.random.default_rng(0)
    for size in (2, 3, 10, 1000):
        for power in (1, 8):
            support = np.unique(rng.random(size) ** power) * 10 ** rng.uniform(-3, 3)
            support -= support[0]
            slope, log_gamma = fit_exponential(
                support, share * support[-1], continuous=False, solver=solver
            )
            masses = np.exp(log_gamma + slope * support)
            assert masses.sum() == pytest.approx(1, abs=1e-6)
            assert masses @ support / masses.sum() / support[-1] == pytest.approx(share, abs=1e-8)

    slope, log_gamma = fit_exponential(
        np.array([-2.0, 0.0]), 2 * share - 2, continuous=True, solver=solver
    )
    if 0.005 < share < 0.995:
        moments = [
            quad(lambda s, k=k: s**k * math.exp(log_gamma + slope * s), -2, 0)[0] for k in (0, 1)
        ]
        assert moments == pytest.approx([1, 2 * share - 2], abs=1e-8)
    else:  # the far end is out of reach, and the mean lies 1 / |lambda| from the near one
        assert 1 / abs(2 * slope) == pytest.approx(min(share, 1 - share), abs=1e-8)


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_discriminant_applies_bayes_rule_to_the_class_medoids(dtype):
    D, y = asymmetric(60, 3)
    D, priors = (3 * D).round(), [0.2, 0.3, 0.5]
    model = SimilarityDiscriminant(priors=priors).fit(D.astype(dtype), y)
    medoids = [np.flatnonzero(y == c)[D[y == c][:, y == c].sum(axis=0).argmin()] for c in range(3)]
    np.testing.assert_array_equal(model.prototype_indices_, medoids)
    np.testing.assert_array_equal(model.support_, np.unique(-D))
    masses = np.exp(model.log_gammas_[..., None] + model.lambdas_[..., None] * model.support_)
    np.testing.assert_allclose(
        masses @ model.support_, [-D[y == c][:, medoids].mean(axis=0) for c in range(3)]
    )
    joint = np.exp(model.log_gammas_ - model.lambdas_ * D[:, None, medoids]).prod(axis=2) * priors
    np.testing.assert_allclose(model.predict_proba(D), joint / joint.sum(axis=1, keepdims=True))


def test_support_turns_continuous_with_many_values_unless_told():
    D, y = asymmetric(80)
    np.testing.assert_array_equal(SimilarityDiscriminant().fit(D, y).support_, [-D.max(), 0])
    np.testing.assert_array_equal(
        SimilarityDiscriminant(support="discrete").fit(D, y).support_, np.unique(-D)
    )
    assert SimilarityDiscriminant(support="continuous").fit(D.round(), y).continuous_


def test_the_two_adjusted_rules_divide_by_the_mean_within_each_class():
    D, y = asymmetric(60, 3)
    for metric, values, pick in [
        ("precomputed", D, np.argmin),
        ("precomputed_similarity", 20 - D, np.argmax),
    ]:
        model = NearestMedoid(metric=metric, adjusted=True).fit(values, y)
        P = values[:, model.prototype_indices_]
        means = [P[y == c, c].mean() for c in range(3)]
        np.testing.assert_array_equal(model.predict(values), pick(P / means, axis=1))
    np.testing.assert_array_equal(NearestMedoid().fit(D, y).predict(D), P.argmax(axis=1))
    with pytest.raises(ValueError, match="must be positive"):
        NearestMedoid(metric="precomputed_similarity", adjusted=True).fit(-D, y)


def test_an_adjusted_class_of_one_object_wins_only_its_duplicates():
    x = np.array([[0.0], [1.0], [2.0], [9.0]])
    model = NearestMedoid(metric="euclidean", adjusted=True).fit(x, [0, 0, 0, 1])
    assert model.predict([[9.0], [8.9]]).tolist() == [1, 0]


@pytest.mark.parametrize(("k", "n_classes"), [(1, 2), (4, 2), (5, 3)])
def test_neighbours_agree_with_scikit_learn(k, n_classes):
    (D, y), (Q, _) = asymmetric(60, n_classes), asymmetric(60, n_classes, seed=1)
    model, expected = (
        KNeighbors(k).fit(D, y),
        KNeighborsClassifier(k, metric="precomputed").fit(D, y),
    )
    np.testing.assert_allclose(model.predict_proba(Q), expected.predict_proba(Q))
    np.testing.assert_array_equal(model.predict(Q), expected.predict(Q))


def test_tied_neighbours_go_to_the_lowest_row():
    model = KNeighbors(2).fit(1 - np.eye(5), [2, 1, 0, 0, 0])
    np.testing.assert_array_equal(
        model.predict_proba([[1, 1, 1, 1, 1], [1, 1, 1, 1, 0]]), [[0, 0.5, 0.5], [0.5, 0, 0.5]]
    )


def psvm_problem():
    D, y = asymmetric(50)
    K = D - D.mean(axis=0)
    return D, y, K / np.linalg.norm(K, axis=0), 2.0 * y - 1


@pytest.mark.parametrize("C", [0.1, 100.0])
def test_psvm_agrees_with_lbfgsb(C):
    D, y, K, t = psvm_problem()

    def loss(uv):
        fitted = K @ (uv[:50] - uv[50:])
        slope = K.T @ (fitted - t)
        return fitted @ fitted / 2 - t @ fitted + 0.2 * uv.sum(), np.r_[slope, -slope] + 0.2

    options = {"ftol": 0, "gtol": 1e-12}
    uv = minimize(
        loss, np.zeros(100), jac=True, bounds=[(0, C)] * 100, method="L-BFGS-B", options=options
    ).x
    expected = K @ (uv[:50] - uv[50:]) + t.mean()
    np.testing.assert_allclose(PSVM(C).fit(D, y).decision_function(D), expected, atol=1e-6)


@pytest.mark.parametrize("epsilon", [0.01, 0.2, 50.0])
def test_psvm_agrees_with_lasso_when_the_box_is_slack(epsilon):
    D, y, K, t = psvm_problem()
    expected = Lasso(epsilon / 50, tol=1e-13, max_iter=10**6).fit(K, t).predict(K)
    np.testing.assert_allclose(
        PSVM(1e6, epsilon).fit(D, y).decision_function(D), expected, atol=1e-7
    )


def test_psvm_fits_each_of_many_classes_against_the_rest():
    D, y = matrix(60, 3)
    expected = [PSVM().fit(D, y == c).decision_function(D) for c in range(3)]
    np.testing.assert_allclose(PSVM().fit(D, y).decision_function(D).T, expected, atol=1e-9)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (SimilarityDiscriminant(priors=[1.0]), "each of the 2 classes"),
        (SimilarityDiscriminant(support="some"), "support"),
        (SimilarityDiscriminant(support=[0, 1, 2]), "similarity -d"),
        (SimilarityDiscriminant(solver="newton"), "solver"),
        (NearestMedoid(adjusted="yes"), "adjusted"),
        (KNeighbors(61), "only 60 objects"),
        (PSVM(C=0), "C must"),
        (PSVM(epsilon=-1), "epsilon"),
    ],
)
def test_bad_arguments_are_named(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(*matrix())


@pytest.mark.parametrize(
    ("model", "on_damaged", "on_sound"),
    [
        (KNeighbors(1), [164, 108, 28, 28], [2, 2, 0, 4]),
        (KNeighbors(3), [181, 118, 33, 30], [4, 6, 0, 6]),
        (KNeighbors(5), [172, 107, 35, 30], [2, 9, 0, 9]),
        (NearestMedoid(), [63, 89, 0, 26], [14, 18, 0, 26]),
        (NearestMedoid(adjusted=True), [64, 54, 8, 46], [25, 14, 8, 47]),
        (PSVM(), [3, 4, 1, 0], [2, 0, 1, 0]),
        (SimilarityDiscriminant(), [61, 62, 0, 3], [6, 3, 3, 6]),
    ],
    ids=repr,
)
def test_leave_one_out_errors_on_protein(model, on_damaged, on_sound):
    for name, expected in [("protein_damaged", on_damaged), ("protein", on_sound)]:
        task = benchmark_task(name)
        # In the paper's order, since a tied vote goes to the first class.
        y = np.array([["HA", "HB", "M", "G"].index(label) for label in task["y"]])
        D, errors = task["X"], []
        is_per_class = isinstance(model, PSVM)
        predicted = None if is_per_class else cross_val_predict(model, D, y, cv=LeaveOneOut())
        for label in range(4):
            says = (
                cross_val_predict(model, D, y == label, cv=LeaveOneOut())
                if is_per_class
                else predicted == label
            )
            errors.append(int((says != (y == label)).sum()))
        assert errors == expected
