"""The "auto" counts: what they hold out, and what they make of it."""

import numpy as np
import pytest
from problems import asymmetric, matrix
from sklearn import metrics

from medlvq import MedianLVQ, MedianMaxEnt
from medlvq._base import validation
from medlvq._data.folds import validation_folds

each_kind = pytest.mark.parametrize("kind", [MedianLVQ, MedianMaxEnt])


@pytest.fixture
def folds(monkeypatch):
    """The rows that each fold of the last fit held out."""
    seen = {}

    def watched(shared, task, run=validation._run_fold):
        seen[tuple(task[1])] = task[1]
        return run(shared, task)

    monkeypatch.setattr(validation, "_run_fold", watched)
    return seen.values()


def out_of_fold(model, D, y, w, folds, method):
    """The literal way: refit with each fold's weights at zero, and ask about that fold."""
    parts = [
        getattr(model.fit(D, y, np.where(np.isin(range(len(y)), rows), 0, w)), method)(D[rows])
        for rows in folds
    ]
    return np.concatenate(parts)


@pytest.mark.parametrize(
    ("options", "n_classes", "measure"),
    [
        ({"objective": "f1", "pos_label": 0, "threshold": "f1"}, 2, metrics.f1_score),
        ({"objective": "mcc", "rule": "rslvq"}, 3, metrics.matthews_corrcoef),
    ],
)
def test_the_curve_of_lvq_is_that_of_literal_refits(folds, options, n_classes, measure):
    D, y = asymmetric(60, n_classes)
    w = np.random.default_rng(0).integers(0, 5, 60)
    curve = MedianLVQ("auto", random_state=0, **options).fit(D, y, w).validation_curve_
    rows = np.concatenate(list(folds))
    assert sorted(rows) == list(np.flatnonzero(w))
    positive = {"pos_label": 0} if n_classes == 2 else {}
    for size, value in zip(curve["prototypes_per_class"][:4], curve["objective"], strict=False):
        predicted = out_of_fold(
            MedianLVQ(size, random_state=0, **options), D, y, w, folds, "predict"
        )
        assert value == pytest.approx(
            measure(y[rows], predicted, sample_weight=w[rows], **positive)
        )


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_curve_of_maxent_starts_as_literal_refits_do(folds, n_classes):
    D, y = asymmetric(80, n_classes)
    w = np.random.default_rng(0).integers(0, 5, 80)
    curve = MedianMaxEnt("auto", C=0.1, guide=None, random_state=0).fit(D, y, w).validation_curve_
    rows = np.concatenate(list(folds))
    predicted, probabilities, scores = (
        out_of_fold(MedianMaxEnt(1, C=0.1, guide=None), D, y, w, folds, method)
        for method in ("predict", "predict_proba", "decision_function")
    )
    y, weighted = y[rows], {"sample_weight": w[rows]}
    truth = y if n_classes == 2 else np.eye(3)[y]
    expected = {
        "objective": metrics.matthews_corrcoef(y, predicted, **weighted),
        "log_loss": metrics.log_loss(y, probabilities, **weighted),
        "auroc": metrics.roc_auc_score(truth, scores, **weighted),
    }
    assert {name: curve[name][0] for name in expected} == pytest.approx(expected, abs=2e-3)


@each_kind
def test_noise_validates_at_chance(kind):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(160, 40)), np.arange(160) % 2
    curve = kind("auto", metric="euclidean", random_state=0).fit(X, y).validation_curve_
    assert np.abs(curve["objective"]).max() < 0.3


@each_kind
def test_the_count_is_at_the_peak_of_the_smoothed_curve(kind):
    model = kind("auto", objective="fdr", random_state=0).fit(*matrix(150, seed=1))
    curve = model.validation_curve_
    merits, reach = (-curve["objective"], 1) if kind is MedianLVQ else (curve["auroc"], 10)
    offsets = np.arange(-reach, reach + 1)
    smooth = [
        merits.take(place + offsets, mode="clip") @ (reach + 1 - abs(offsets))
        for place in range(len(merits))
    ]
    assert np.argmax(smooth) != np.argmin(smooth)
    assert len(model.prototype_indices_) == curve["n_prototypes"][np.argmax(smooth)]


def test_a_fold_that_holds_all_the_candidates_of_a_class_is_not_used():
    D, y = matrix()
    candidates = np.r_[np.flatnonzero(y == 0), np.flatnonzero(y == 1)[0]]
    model = MedianLVQ("auto", candidates=candidates, random_state=0).fit(D, y)
    assert model.validation_curve_["objective"].max() > 0


def test_folds_are_stratified_and_seeded_and_spare_a_class_of_one():
    codes, weights = np.repeat([0, 1, 2], [41, 10, 1]), np.r_[0.0, np.ones(51)]
    folds = validation_folds(codes, weights, seed=2**62)
    assert [np.bincount(codes[rows]).tolist() for rows in folds] == [[8, 2]] * 5
    assert sorted(np.concatenate(folds)) == list(range(1, 51))
    assert not np.array_equal(folds, validation_folds(codes, weights, seed=1))
