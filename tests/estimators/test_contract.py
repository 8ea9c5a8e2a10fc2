"""What every estimator promises: scikit-learn's contract, the serving path, and the thresholds."""

import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
from problems import (
    ESTIMATORS,
    assert_same_model,
    blobs,
    each,
    each_prototype_model,
    each_searcher,
    matrix,
)
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import NotFittedError
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.utils.estimator_checks import check_estimator

from medlvq import KernelMaxEnt, MedianLVQ, MedianMaxEnt
from medlvq.objectives._cut import best_cut
from medlvq.objectives._measures import NAMED
from medlvq.proximity import Batched


def checked_estimators():
    for make in ESTIMATORS.values():
        for metric in ("euclidean", "precomputed"):
            model = make(metric=metric)
            yield model.set_params(threshold=0) if hasattr(model, "threshold") else model


def expected_failures(model):
    if model.metric == "precomputed":
        return {"check_decision_proba_consistency": "it passes a matrix that is not square"}
    if isinstance(model, MedianLVQ | MedianMaxEnt | KernelMaxEnt):
        reason = "a repeated row is a further candidate, and a weighted row is not"
        return {
            f"check_sample_weight_equivalence_on_{kind}_data": reason
            for kind in ("dense", "sparse")
        }
    return {}


@pytest.mark.parametrize("model", list(checked_estimators()), ids=repr)
def test_scikit_learn_checks(model):
    check_estimator(model, expected_failed_checks=expected_failures(model), on_skip=None)


@each()
def test_model_selection_clone_and_pickle(make):
    X, y = blobs(90)
    scores = cross_val_score(make(), cdist(X, X), y, cv=3)
    search = GridSearchCV(make(), {"metric": ["euclidean"]}, cv=3).fit(X, y)
    assert search.best_score_ == pytest.approx(scores.mean())
    model = search.best_estimator_
    assert_same_model(model, pickle.loads(pickle.dumps(model)), X, X)
    assert_same_model(model, clone(model).fit(X, y), X, X)
    assert CalibratedClassifierCV(model, cv=2).fit(X, y).predict_proba(X).shape == (90, 2)


@each()
@pytest.mark.parametrize("n_features", [3, 40])
@pytest.mark.parametrize(
    "metric", ["euclidean", lambda a, b: np.linalg.norm(a - b), Batched(cdist)]
)
def test_a_metric_and_its_matrix_give_the_same_model(make, metric, n_features):
    X, y = blobs(50, 3, n_features=n_features)
    X, Q = X.round(), X[:9].round() + 1
    model, expected = make(metric=metric).fit(X, y), make().fit(cdist(X, X), y)
    assert_same_model(model, expected, Q, cdist(Q, X), 1e-9)


@each()
def test_similarities_give_the_model_of_their_complement(make):
    D, y = matrix()
    D = (8 * D).round()
    model, expected = make(metric="precomputed_similarity").fit(5 - D, y), make().fit(D, y)
    assert_same_model(model, expected, 5 - D, D, 1e-8)


@each_prototype_model
@pytest.mark.parametrize("n_classes", [2, 3])
def test_serving_needs_only_the_prototypes(make, n_classes):
    X, y = blobs(60, n_classes)
    calls = []
    model = make(metric=lambda a, b: calls.append(1) or np.abs(a - b).sum()).fit(X, y)
    np.testing.assert_array_equal(model.prototypes_, X[model.prototype_indices_])
    np.testing.assert_array_equal(model.prototype_labels_, y[model.prototype_indices_])
    assert not np.shares_memory(model.prototypes_, X)
    calls.clear()
    P = model.transform(X)
    assert len(calls) == P.size
    np.testing.assert_allclose(P, cdist(X, model.prototypes_, "cityblock"))
    for method in ("predict", "decision_function", "predict_proba"):
        if hasattr(model, method):
            served = getattr(model, f"{method}_from_prototypes")
            np.testing.assert_array_equal(served(P), getattr(model, method)(X))
            np.testing.assert_array_equal(served(P[:1]), served(P)[:1])


@each_prototype_model
@pytest.mark.parametrize("n_classes", [2, 3])
def test_explanations_add_up(make, n_classes):
    D, y = matrix(45, n_classes)
    model = make().fit(D, y)
    why = pd.DataFrame(model.explain(D))
    np.testing.assert_array_equal(why["value"], D[why["object"], why["prototype"]])
    np.testing.assert_array_equal(why["prototype_label"], y[why["prototype"]])
    np.testing.assert_array_equal(why["prediction"], model.predict(D)[why["object"]])
    if "contribution" in why:
        scores = model.decision_function(D)
        scores = scores if n_classes == 2 else scores.max(axis=1)
        intercepts = scores - why.groupby("object")["contribution"].sum()
        assert intercepts.groupby(model.predict(D)).agg(np.ptp).max() < 1e-9
        favour = why["contribution"] * (2 * why["prediction"] - 1 if n_classes == 2 else 1)
        assert favour.groupby(why["object"]).is_monotonic_decreasing.all()


@each_searcher
@pytest.mark.parametrize("pos_label", [0, 1])
def test_a_threshold_moves_predictions_and_never_probabilities(make, pos_label):
    D, y = matrix(150)
    make = partial(make, guide=None) if make.func is MedianMaxEnt else make
    plain, moved = (make(pos_label=pos_label, threshold=cut).fit(D, y) for cut in (0, 0.2))
    scores = plain.decision_function(D) * (1 if pos_label else -1)
    np.testing.assert_array_equal(moved.predict(D) == pos_label, scores > 0.2)
    np.testing.assert_array_equal(moved.predict(D), moved.decision_function(D) > 0)
    np.testing.assert_array_equal(moved.predict_proba(D), plain.predict_proba(D))
    on_the_cut = make(pos_label=pos_label, threshold=scores[0]).fit(D, y)
    assert on_the_cut.predict(D)[0] != pos_label

    tuned = make(pos_label=pos_label, threshold="f1").fit(D, y)
    best = max(f1_score(y == pos_label, scores >= cut) for cut in scores)
    assert f1_score(y, tuned.predict(D), pos_label=pos_label) == pytest.approx(best)


def test_a_cut_follows_the_weights_and_of_equal_cuts_is_the_nearest_to_zero():
    labels, scores = np.array([0, 1, 0, 1]), np.array([-4.0, -2, 0, 2])
    cut = partial(best_cut, NAMED["accuracy"], labels)
    assert cut(scores, np.ones(4)) == 1
    assert cut(scores + 2, np.ones(4)) == -1
    assert cut(scores, np.array([1.0, 2, 1, 1])) == -3


@each_searcher
def test_a_threshold_is_for_two_classes(make):
    with pytest.raises(ValueError, match="two classes"):
        make(threshold=0.3).fit(*matrix(n_classes=3))


@each()
def test_a_failed_fit_spoils_nothing_and_a_new_fit_leaves_nothing_over(make):
    X, y = blobs()
    with pytest.raises(NotFittedError):
        make().predict(X)
    model = make(metric="euclidean").fit(X, y)
    with pytest.raises(ValueError, match="one class"):
        model.fit(X[:, :2], np.zeros(60))
    assert_same_model(model, make(metric="euclidean").fit(X, y), X, X)
    model.set_params(metric="precomputed").fit(*matrix())
    assert not hasattr(model, "prototypes_")
    assert not hasattr(model, "objects_")


@each_searcher
def test_verbose_draws_a_bar_on_standard_error(make, capsys):
    make().fit(*matrix())
    assert capsys.readouterr() == ("", "")
    make(verbose=1).fit(*matrix())
    output = capsys.readouterr()
    assert not output.out
    assert "[" + "#" * 24 + "] 100%" in output.err.splitlines()[-1]
