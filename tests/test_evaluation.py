"""`evaluate`, groups, cuts at a target, and typicality."""

import numpy as np
import pandas as pd
import pytest
from problems import blobs, each, matrix
from scipy.spatial.distance import cdist
from sklearn import config_context, metrics
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    StratifiedKFold,
    cross_val_score,
    cross_validate,
)
from sklearn.neighbors import KNeighborsClassifier

import medlvq
from medlvq import KernelMaxEnt, MedianLVQ, MedianMaxEnt, evaluate
from medlvq._data.folds import validation_folds
from medlvq._evaluation import _permuted
from medlvq._evaluation.bootstrap import _weighted
from medlvq.baselines._tuned_neighbors import TunedKNeighbors
from medlvq.objectives import AtPrecision, AtRecall
from medlvq.objectives._measures import NAMED
from medlvq.proximity import Pairwise, Standardised

each_tuned = each("lvq", "maxent", "kernel")


def subjects(n, signal=0.0, seed=0):
    """Four near copies of each subject."""
    rng, groups = np.random.default_rng(seed), np.repeat(np.arange(n), 4)
    y = np.arange(n) % 2
    centres = rng.normal(size=(n, 8)) + signal * y[:, None]
    return centres[groups] + 0.05 * rng.normal(size=(4 * n, 8)), y[groups], groups


def figure(result, model, measure="mcc"):
    return result.summary.set_index(["model", "measure"]).loc[model, measure]


@pytest.mark.parametrize(
    "metric", ["cityblock", Standardised(), {"a": "cosine", "b": "seuclidean"}]
)
def test_means_are_scikit_learns_and_a_metric_learns_only_from_its_fold(metric):
    X, y = blobs(90)
    models = {"ours": KernelMaxEnt(metric=metric), "theirs": LogisticRegression()}
    result = evaluate(models, X, y, objective="f1", random_state=4)
    for name, model in models.items():
        for measure, scoring in ("f1", "f1"), ("auroc", "roc_auc"):
            scores = cross_val_score(
                model, X, y, cv=StratifiedKFold(5, shuffle=True, random_state=4), scoring=scoring
            )
            row = figure(result, name, measure)
            assert row["low"] < row["mean"] == pytest.approx(scores.mean())
    train, test = next(StratifiedKFold(5, shuffle=True, random_state=4).split(X, y))
    expected = models["ours"].fit(X[train], y[train]).decision_function(X[test])
    np.testing.assert_allclose(result.predictions["score"][test], expected, atol=1e-6)


def test_tables_follow_the_ids_and_no_worker_changes_them():
    D, y = matrix()
    ids = [f"o{i}" for i in range(60)]
    models = {
        "lvq": MedianLVQ(2, random_state=0),
        "knn": KNeighborsClassifier(metric="precomputed"),
    }
    options = {"repeats": 2, "permutations": 2}
    result = evaluate(
        models, pd.DataFrame(D, ids, ids).iloc[:, ::-1], pd.Series(y, ids)[::-1], **options
    )
    pd.testing.assert_frame_equal(
        result.summary, evaluate(models, D, y, n_jobs=2, **options).summary
    )
    assert list(result.predictions["id"][:60]) == ids
    assert result.prototypes["folds"].sum() == 2 * 5 * 4
    assert (result.prototypes["share"] <= 1).all()
    assert result.differences.set_index("model").loc[
        result.best, ["mean", "low", "high"]
    ].tolist() == [0, 0, 0]


def test_all_models_folds_and_permutations_pay_for_a_pair_once():
    (X, y), calls = blobs(120, n_features=1), []
    metric = Pairwise(lambda a, b: calls.append(1) or abs(a - b), symmetric=True)
    models = {
        kind.__name__: kind(metric=metric) for kind in (MedianLVQ, KernelMaxEnt, medlvq.KNeighbors)
    }
    for own in (
        models,
        {"search": GridSearchCV(MedianLVQ(metric=metric), {"prototypes_per_class": [1, 2]}, cv=2)},
    ):
        calls.clear()
        evaluate(own, X[:, 0], y, permutations=1)
        assert len(calls) < 1.04 * 120 * 121 / 2


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("name", ["mcc", "f1", "auroc", "fdr"])
def test_a_replicate_is_the_weighted_measure(name, n_classes):
    rng = np.random.default_rng(0)
    truth, predicted = rng.integers(0, n_classes, (2, 50))
    scores, weights = rng.integers(0, 6, (1 if n_classes == 2 else 3, 50)) / 1, rng.random((50, 4))
    expected = [
        NAMED[name].of_predictions(truth, predicted, scores, own.copy()) for own in weights.T
    ]
    np.testing.assert_allclose(_weighted(NAMED[name], truth, predicted, scores, weights), expected)


def test_near_copies_neither_beat_chance_nor_narrow_the_interval():
    models, (X, y, groups) = {"knn": KNeighborsClassifier(1)}, subjects(40, seed=1)
    assert figure(evaluate(models, X, y, permutations=19), "knn")["p_value"] == 0.05  # the trap
    grouped = figure(evaluate(models, X, y, groups=groups, permutations=19), "knn")
    assert grouped["p_value"] > 0.05
    assert grouped["high"] - grouped["low"] > 0.5
    X, y, groups = subjects(40, signal=3)
    clear = figure(evaluate(models, X, y, groups=groups, permutations=19), "knn")
    assert clear["p_value"] == 0.05
    assert clear["low"] < 0.97 < clear["mean"]  # a perfect result on few objects is not certain


def test_each_fit_gets_the_groups_of_its_own_objects():
    (X, y, groups), given = subjects(20), []

    class Noting(LogisticRegression):
        def fit(self, X, y, groups):
            given.append(np.array_equal(np.unique(groups, return_counts=True)[1], [4] * 16))
            return super().fit(X, y)

    evaluate({"noting": Noting()}, X, y, groups=groups)
    assert given == [True] * 5


def test_labels_are_permuted_between_or_within_groups():
    rng, groups = np.random.default_rng(0), np.tile(np.arange(10), 4)
    between, within = (
        _permuted(groups % 2, groups, rng),
        _permuted(np.arange(40) // 30, groups, rng),
    )
    assert (np.ptp(between.reshape(4, 10), axis=0) == 0).all()
    assert between.sum() == 20 > between[::2].sum() > 0
    assert (within.reshape(4, 10).sum(axis=0) == 1).all()
    assert within[:30].any()


def test_inner_folds_hold_whole_groups_and_leave_every_class_something():
    _, y, groups = subjects(12)
    y[groups == 3] = 2
    folds = validation_folds(y, np.ones(48), 0, groups)
    assert sorted(np.concatenate(folds)) == list(np.flatnonzero(groups != 3))
    assert all(len(fold) == 4 * len(set(groups[fold])) for fold in folds)


@pytest.mark.parametrize("options", [{}, {"candidates": 80}, None])
def test_with_groups_new_subjects_get_honest_probabilities(options):
    def boldness(signal, is_grouped):
        X, y, groups = subjects(240, signal, seed=2)
        model = MedianMaxEnt() if options is None else KernelMaxEnt(**options)
        model.set_params(metric="euclidean", random_state=0)
        model.fit(X[:160], y[:160], groups=groups[:160] if is_grouped else None)
        return np.abs(model.predict_proba(X[160:]) - 0.5).mean()

    assert boldness(0, True) < 0.15 < boldness(0, False)
    assert boldness(2, True) > 0.4


def test_auto_and_the_tuned_knn_hold_out_groups_and_routing_passes_them():
    X, y, groups = subjects(40, seed=3)
    model = MedianLVQ("auto", metric="euclidean", random_state=0)
    with config_context(enable_metadata_routing=True):
        options = {"cv": GroupKFold(3), "params": {"groups": groups}, "return_estimator": True}
        fitted = cross_validate(model.set_fit_request(groups=True), X, y, **options)["estimator"]
    assert max(own.validation_curve_["objective"][-1] for own in fitted) < 0.6
    assert model.fit(X, y).validation_curve_["objective"][-1] > 0.8
    knn = TunedKNeighbors(metric="euclidean")
    assert knn.fit(X, y).score(X, y) == 1 > knn.fit(X, y, groups).score(X, y)


@each_tuned
def test_too_few_groups_warn_and_bad_ones_are_refused(make):
    D, y = matrix()
    with pytest.warns(UserWarning, match="too few groups"):
        model = make().fit(D, y, groups=np.arange(60) % 2)
    np.testing.assert_array_equal(model.predict(D), make().fit(D, y).predict(D))
    for groups, cause in (np.arange(59), "shape"), ([None, *range(59)], r"groups\[0\] is missing"):
        with pytest.raises(ValueError, match=cause):
            make().fit(D, y, groups=groups)


@each_tuned
@pytest.mark.parametrize("pos_label", [0, 1])
def test_a_target_holds_on_new_objects(make, pos_label, tmp_path):
    X, y = blobs(4000, n_features=6, seed=5)
    X += np.random.default_rng(0).normal(size=X.shape) * 1.5
    for target, measure in (
        (AtRecall(0.8), metrics.recall_score),
        (AtPrecision(0.85), metrics.precision_score),
    ):
        model = make(metric="euclidean", threshold=target, pos_label=pos_label).fit(
            X[:800], y[:800]
        )
        assert measure(y[800:], model.predict(X[800:]), pos_label=pos_label) == pytest.approx(
            target.level, abs=0.08
        )
    medlvq.save(model, tmp_path / "m.json")
    assert medlvq.load(tmp_path / "m.json").threshold == target


@pytest.mark.parametrize(
    "model",
    [MedianLVQ(9, objective="auroc"), MedianMaxEnt(60), MedianMaxEnt(60, guide=None)],
    ids=repr,
)
def test_a_target_is_not_set_on_what_the_model_has_memorised(model):
    X, y = np.random.default_rng(0).normal(size=(2200, 60)), np.arange(2200) % 2
    model.set_params(metric="euclidean", threshold=AtRecall(0.8), random_state=0).fit(
        X[:200], y[:200]
    )
    assert model.predict(X[200:]).mean() > 0.62


@each_tuned
def test_a_target_out_of_reach_or_on_too_few_positives_warns(make):
    x = np.arange(120)[:, None] % 2
    with pytest.warns(UserWarning, match=r"cannot be reached: the best cut gives 0\.\d"):
        make(metric="euclidean", threshold=AtPrecision(0.99)).fit(
            x, (np.arange(120) % 3 > 0) * x[:, 0]
        )
    with pytest.warns(UserWarning, match="rests on 4 objects"):
        make(metric="euclidean", threshold=AtRecall(0.8)).fit(blobs()[0], np.arange(60) < 4)
    with pytest.raises(ValueError, match="share"):
        AtRecall(80)


@pytest.mark.parametrize("kind", [MedianLVQ, MedianMaxEnt, KernelMaxEnt])
def test_typicality_tells_unseen_digits_and_is_a_share(kind, tmp_path):
    X, y = load_digits(return_X_y=True)
    is_seen = (y < 5) & (np.random.default_rng(0).random(len(y)) < 0.6)
    medlvq.save(
        kind(random_state=0).fit(cdist(X[is_seen], X[is_seen]), y[is_seen]), tmp_path / "m.json"
    )
    model, D, is_usual = (
        medlvq.load(tmp_path / "m.json"),
        cdist(X[~is_seen], X[is_seen]),
        y[~is_seen] < 5,
    )
    typicality = model.typicality(D)
    assert metrics.roc_auc_score(is_usual, typicality) > 0.85
    assert 0.05 < np.mean(typicality[is_usual] < 0.1) < 0.15
    np.testing.assert_array_equal(model.typicality_from_prototypes(model.transform(D)), typicality)


def test_typicality_with_groups_is_that_of_a_new_subject():
    X, y, groups = subjects(200)
    model = KernelMaxEnt(metric="euclidean").fit(X[:400], y[:400], groups=groups[:400])
    assert 0.35 < model.typicality(X[400:]).mean() < 0.65
