"""MedianMaxEnt is logistic regression on columns that are picked as described."""

import numpy as np
import pytest
from problems import asymmetric, matrix
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, log_loss

from medlvq import MedianMaxEnt
from medlvq._columns.sampling import CandidateSampler
from medlvq._columns.sources import MatrixSource
from medlvq.maxent import _guide, _screening
from medlvq.maxent._logistic import Logistic, indicators
from medlvq.maxent._selection import Selection


def regression(C=1.0):
    return LogisticRegression(C=C, solver="newton-cg", tol=1e-12, max_iter=1000)


@pytest.mark.filterwarnings("ignore:.*[Ll]ine [Ss]earch")
@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("C", [0.05, 1.0, 30.0])
def test_coefficients_equal_scikit_learns(n_classes, C):
    D, y = asymmetric(90, n_classes)
    w = np.random.default_rng(0).uniform(0.5, 2, 90)
    model = MedianMaxEnt(6, C=C, guide=None).fit(D, y, w)
    features = model.features(model.transform(D))
    expected = regression(C).fit(features, y, w)
    np.testing.assert_allclose(model.coef_, expected.coef_, atol=1e-6)
    free_shift = expected.intercept_.mean() if n_classes > 2 else 0
    np.testing.assert_allclose(model.intercept_, expected.intercept_ - free_shift, atol=1e-6)
    np.testing.assert_allclose(model.predict_proba(D), expected.predict_proba(features), atol=1e-6)
    np.testing.assert_allclose(np.average(features, axis=0, weights=w), 0, atol=1e-12)
    np.testing.assert_allclose(np.average(features**2, axis=0, weights=w), 1)


def literal_pick(F, y, chosen):
    """The column with the largest sum over classes of g^2 / h, and the loss without it."""
    targets = np.eye(y.max() + 1)[y]
    p = (
        regression().fit(F[:, chosen], y).predict_proba(F[:, chosen])
        if chosen
        else targets.mean(axis=0)
    )
    p = np.broadcast_to(p, targets.shape)
    scores = np.zeros(F.shape[1])
    for j in set(range(F.shape[1])) - set(chosen):
        design = np.column_stack([np.ones(len(y)), F[:, [*chosen, j]]])
        for c in range(targets.shape[1]):
            hessian = design.T * (p[:, c] * (1 - p[:, c])) @ design + np.diag(
                [0] + [1] * (len(chosen) + 1)
            )
            scores[j] += (F[:, j] @ (targets[:, c] - p[:, c])) ** 2 * np.linalg.inv(hessian)[-1, -1]
    return int(scores.argmax())


def literal_loss(F, y, chosen):
    fit = regression().fit(F[:, chosen], y)
    return log_loss(y, fit.predict_proba(F[:, chosen]), normalize=False) + (fit.coef_**2).sum() / 2


@pytest.mark.filterwarnings("ignore:.*[Ll]ine [Ss]earch")
@pytest.mark.parametrize(("n_classes", "seed"), [(2, 0), (2, 1), (2, 2), (3, 0), (3, 1)])
def test_each_pick_is_the_literal_one(n_classes, seed):
    D, y = asymmetric(40, n_classes, seed)
    F, codes = (D - D.mean(axis=0)) / D.std(axis=0), y.astype(np.int32)
    logistic, rng = Logistic(indicators(codes), np.ones(40), 1.0), np.random.default_rng(0)
    candidates = CandidateSampler([MatrixSource(D, False)], codes, np.ones(40), rng).draw("all", 5)
    selection, screener = Selection(logistic), _screening.Screener(candidates, logistic, rng, 1)
    chosen = []
    for _ in selection.grow(screener, 5):
        chosen.append(literal_pick(F, y, chosen))
        assert selection.keys == chosen
    for leaving, _ in zip(list(chosen), selection.revise(screener), strict=True):
        others = [row for row in chosen if row != leaving]
        trial = [*others, literal_pick(F, y, others)]
        if literal_loss(F, y, trial) < literal_loss(F, y, chosen) - 1e-7:
            chosen = trial
        assert selection.keys == chosen
    assert MedianMaxEnt(5, guide=None).fit(D, y).prototype_indices_.tolist() == sorted(chosen)


def test_a_block_of_picks_is_forward_selection_on_the_quadratic_loss():
    D, y = asymmetric(60)
    F, codes, rng = (
        (D - D.mean(axis=0)) / D.std(axis=0),
        y.astype(np.int32),
        np.random.default_rng(0),
    )
    logistic = Logistic(indicators(codes), np.ones(60), 1.0)
    candidates = CandidateSampler([MatrixSource(D, False)], codes, np.ones(60), rng).draw("all", 5)

    def saving(columns):
        design, p = np.c_[np.ones(60), F[:, columns]], y.mean()
        hessian = p * (1 - p) * design.T @ design + np.diag([0] + [1] * len(columns))
        return (y - p) @ design @ np.linalg.solve(hessian, (y - p) @ design)

    chosen = []
    for _ in range(6):
        chosen.append(max(set(range(60)) - set(chosen), key=lambda j: saving([*chosen, j])))
    screener = _screening.Screener(candidates, logistic, rng, 1)
    assert screener.best_block(logistic.intercept_only(), [], 6)[0] == chosen


@pytest.mark.filterwarnings("ignore:.*[Ll]ine [Ss]earch")
@pytest.mark.parametrize(("size", "n_classes"), [(90, 2), (45, 30)])
def test_a_large_model_has_its_size_and_the_coefficients_of_its_columns(size, n_classes):
    D, y = asymmetric(200, n_classes)
    model = MedianMaxEnt(size, guide=None).fit(D, y)
    assert len(set(model.prototype_indices_)) == size
    expected = regression().fit(model.features(model.transform(D)), y)
    np.testing.assert_allclose(model.coef_, expected.coef_, atol=1e-5)


def test_an_exchange_that_would_raise_the_loss_is_not_made(monkeypatch):
    def grown_only(selection, screener, revise=Selection.revise):
        before = selection.keys
        screener.best = lambda *_: (0, np.zeros(60))  # It offers a feature that tells nothing.
        yield from revise(selection, screener)
        assert selection.keys == before

    monkeypatch.setattr(Selection, "revise", grown_only)
    assert 0 not in MedianMaxEnt(3).fit(*matrix()).prototype_indices_


def test_a_sweep_finds_the_one_telling_column_that_the_pool_lacks(monkeypatch):
    rng = np.random.default_rng(0)
    D, y = rng.random((600, 600)), rng.integers(0, 2, 600)
    D[:, 417] += y
    monkeypatch.setattr(_screening, "_SMALL", 0)
    monkeypatch.setattr(_screening, "_POOL", 20)
    for seed in range(3):
        assert 417 in MedianMaxEnt(3, random_state=seed).fit(D, y).prototype_indices_


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("C", [1.0, 1e9])
def test_separable_classes_and_duplicate_columns(n_classes, C):
    y = np.arange(30) % n_classes
    D = 1.0 * (y[:, None] != y)
    model = MedianMaxEnt(8, C=C).fit(D, y)
    assert len(set(model.prototype_indices_)) == 8
    assert np.isfinite(model.coef_).all()
    np.testing.assert_array_equal(model.predict(D), y)


def test_coefficients_favour_the_second_class_whichever_is_positive():
    D, y = matrix()
    model = MedianMaxEnt(4, objective="f1", pos_label=0, guide=None).fit(D, y)
    log_odds = model.features(model.transform(D)) @ model.coef_[0] + model.intercept_
    np.testing.assert_allclose(model.predict_proba(D)[:, 1], expit(log_odds))
    np.testing.assert_array_equal(model.predict(D) == 0, -log_odds > model.threshold_)
    np.testing.assert_allclose(model.coef_, MedianMaxEnt(4, guide=None).fit(D, y).coef_, atol=1e-6)


def test_a_weight_counts_an_object_that_many_times():
    D, y = asymmetric(40)
    w = np.random.default_rng(1).integers(0, 4, 40)
    rows = np.repeat(np.arange(40), w)
    firsts = np.unique(rows, return_index=True)[1]
    weighted = MedianMaxEnt(4, guide=None).fit(D, y, w)
    repeated = MedianMaxEnt(4, candidates=firsts, guide=None).fit(D[np.ix_(rows, rows)], y[rows])
    np.testing.assert_allclose(
        weighted.decision_function(D), repeated.decision_function(D[:, rows])
    )


def test_auto_keeps_its_curve_and_enough_prototypes():
    x = np.random.default_rng(0).uniform(0, 6, (300, 1))
    model = MedianMaxEnt("auto", C=1000, metric="euclidean", random_state=0).fit(
        x, x[:, 0].astype(int) % 2
    )
    curve, count = model.validation_curve_, len(model.prototype_indices_)
    np.testing.assert_array_equal(curve["n_prototypes"], np.arange(1, 101))
    assert curve["objective"][count - 1] > 0.8 > curve["objective"][1]


def test_auto_keeps_one_prototype_where_one_will_do():
    x = np.r_[0:50, 500:550][:, None]
    model = MedianMaxEnt("auto", metric="euclidean", random_state=0).fit(x, x[:, 0] > 100)
    assert len(model.prototype_indices_) == 1


@pytest.mark.parametrize(
    "options", [{"n_prototypes": 0}, {"n_prototypes": "many"}, {"C": 0}, {"guide": True}]
)
def test_bad_arguments_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        MedianMaxEnt(**options).fit(*matrix())


def overlapping(n_features, gap, n_classes=2, seed=0):
    """300 objects to train on and 3,000 to test, of which the first class has most."""
    rng = np.random.default_rng(seed)
    y = np.maximum(rng.integers(-3, n_classes, 3300), 0)
    X = gap * rng.normal(size=(n_classes, n_features))[y] + rng.normal(size=(3300, n_features))
    return X[:300], y[:300], X[300:], y[300:]


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("gap", [0, 0.15])
def test_the_default_is_not_overconfident(n_classes, gap):
    X, y, new, truth = overlapping(60, gap, n_classes)
    base = log_loss(truth, np.tile(np.bincount(y) / 300, (3000, 1)))
    default, plain = (
        log_loss(
            truth,
            MedianMaxEnt(metric="euclidean", random_state=0, guide=guide)
            .fit(X, y)
            .predict_proba(new),
        )
        for guide in ("auto", None)
    )
    assert default < base * (1 if gap else 1.02)
    assert default < 0.95 * plain


def test_a_small_fit_repeats_itself_without_a_seed():
    np.testing.assert_array_equal(*(MedianMaxEnt(5).fit(*matrix()).coef_ for _ in range(2)))


def test_the_cut_of_many_prototypes_holds_on_new_objects():
    X, y, new, truth = overlapping(200, 0.08)
    model = MedianMaxEnt(80, objective="f1", metric="euclidean", random_state=0).fit(X, y)
    scores = model.decision_function(new)
    best = max(f1_score(truth, scores > cut) for cut in np.quantile(scores, np.arange(20) / 20))
    assert f1_score(truth, scores > 0) > 0.85 * best


@pytest.mark.parametrize("is_misleading", [False, True])
def test_the_guide_is_used_only_where_validation_says_that_it_helps(monkeypatch, is_misleading):
    X, y, *_ = overlapping(30, 0.3)
    if is_misleading:
        monkeypatch.setattr(_guide, "_probabilities", lambda *_: 1.0 * (X[:, 0] > 0))
    model = MedianMaxEnt(metric="euclidean", random_state=0).fit(X, y)
    assert model.guided_ != is_misleading


def test_a_folds_guide_never_sees_the_labels_that_it_holds_out(monkeypatch):
    """If it did, it would pass them on through their neighbours, and noise would seem learnable."""
    weights, fit_kernels = [], _guide.fit_kernels

    def noted(problem, *arguments, **options):
        weights.append(problem.weights > 0)
        return fit_kernels(problem, *arguments, **options)

    monkeypatch.setattr(_guide, "fit_kernels", noted)
    MedianMaxEnt(3, random_state=0).fit(*matrix())
    np.testing.assert_array_equal(np.sum(weights[1:], axis=0), 4)
