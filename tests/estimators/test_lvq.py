"""MedianLVQ finds what it claims to find."""

import itertools
from functools import partial

import numpy as np
import pytest
import reference
from problems import asymmetric, blobs, matrix
from scipy.spatial.distance import cdist
from scipy.special import expit
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import balanced_accuracy_score, fbeta_score

from medlvq import MedianLVQ
from medlvq.lvq._codebook import Codebook
from medlvq.lvq._proposals import Proposer
from medlvq.objectives import ACP, FBeta

each_objective = pytest.mark.parametrize("name", reference.OBJECTIVES)
each_rule = pytest.mark.parametrize(("rule", "sigma"), [("glvq", 0.15), ("rslvq", 1.2)])


def gains(name, D, y, prototypes, rule, sigma, w=None):
    """(the gain, the prototypes) after every swap."""
    now = reference.value(name, D, y, prototypes, rule, sigma, w)
    for _, _, after in reference.all_swaps(y, prototypes):
        yield (
            reference.sign(name) * (reference.value(name, D, y, after, rule, sigma, w) - now),
            after,
        )


def assert_value_and_history(model, name, D, y, w=None):
    expected = reference.value(name, D, y, model.prototype_indices_, model.rule, model.sigma_, w)
    assert model.objective_value_ == pytest.approx(expected, abs=1e-12)
    assert model.history_["objective"][-1] == model.objective_value_
    same_width = np.diff(model.history_["sigma"]) == 0
    assert (reference.sign(name) * np.diff(model.history_["objective"])[same_width] > 0).all()


@each_objective
@each_rule
@pytest.mark.parametrize("n_classes", [2, 3])
def test_swap_leaves_no_swap_worth_making(name, rule, sigma, n_classes):
    D, y = asymmetric(28, n_classes, seed=len(name))
    w = np.random.default_rng(0).integers(1, 4, len(y))
    model = MedianLVQ(3, objective=name, rule=rule, sigma=sigma, random_state=0).fit(D, y, w)
    assert_value_and_history(model, name, D, y, w)
    assert (
        max(gain for gain, _ in gains(name, D, y, model.prototype_indices_, rule, sigma, w)) <= 1e-5
    )


@each_objective
@each_rule
def test_gem_makes_the_swaps_that_raise_the_bound_and_no_others(name, rule, sigma, monkeypatch):
    D, y = asymmetric(30, seed=len(name))
    path = [np.r_[np.flatnonzero(y == 0)[:3], np.flatnonzero(y == 1)[:2]]]

    def watched(codebook, swap, make=Codebook.make):
        make(codebook, swap)
        path.append(codebook.rows.copy())

    monkeypatch.setattr(Codebook, "make", watched)
    model = MedianLVQ(objective=name, rule=rule, sigma=sigma, solver="gem", init=path[0]).fit(D, y)

    def rise(before, after):
        scores = [reference.class_score(D[:, p], y[p] == 1, rule, sigma) for p in (before, after)]
        return reference.gem_rise(name, y, *scores, rule, sigma, np.ones(len(y)))

    assert_value_and_history(model, name, D, y)
    assert len(path) == len(model.history_["objective"])
    assert all(rise(before, after) > 0 for before, after in itertools.pairwise(path))
    left = [after for gain, after in gains(name, D, y, path[-1], rule, sigma) if gain > 1.1e-5]
    assert all(rise(path[-1], after) <= 1e-12 for after in left)


def test_a_problem_large_enough_for_a_pool_also_ends_with_no_swap_left():
    D, y = asymmetric(700)
    model = MedianLVQ(2, random_state=0).fit(D, y)
    assert_value_and_history(model, "mcc", D, y)
    for _, _, after in reference.all_swaps(y, model.prototype_indices_):
        far, near = (D[:, after[y[after] == c]].min(axis=1) for c in (0, 1))
        p = expit((far - near) / (far + near) / model.sigma_)
        counts = p @ y, p @ (1 - y), (1 - p) @ y, (1 - p) @ (1 - y)
        assert reference.measure("mcc", *counts) < model.objective_value_ + 2e-5


@pytest.mark.parametrize(
    ("options", "n_classes"),
    [({"objective": "auroc"}, 2), ({"rule": "rslvq"}, 2), ({}, 4), ({"objective": "auroc"}, 3)],
)
def test_a_screen_gets_most_of_what_pricing_every_swap_gets(options, n_classes, monkeypatch):
    D, y = matrix(600, n_classes)
    make = partial(
        MedianLVQ, 2, sigma=1.0 if "rule" in options else 0.05, random_state=0, **options
    )
    monkeypatch.setattr("medlvq.lvq._proposals._LONG_LIST_CELLS", 1)
    screened = make().fit(D, y)
    monkeypatch.setattr("medlvq.lvq._proposals._LONG_LIST_CELLS", 2**30)
    monkeypatch.setattr("medlvq.lvq._proposals._POOL", 600)
    finished = make().set_params(init=screened.prototype_indices_).fit(D, y)
    won = screened.objective_value_ - screened.history_["objective"][0]
    assert finished.objective_value_ - screened.objective_value_ < 0.2 * won


@pytest.mark.parametrize(
    ("objective", "name"),
    [
        (FBeta(1), "f1"),
        (ACP(), "acp"),
        (ACP(2, 0, 0, 2), "balanced_accuracy"),
        (lambda tp, fp, fn, tn: tp / (tp + fp + fn), "jaccard"),
    ],
)
def test_objects_and_functions_train_as_the_names_do(objective, name):
    D, y = asymmetric(50)
    model, named = (
        MedianLVQ(objective=spec, random_state=0).fit(D, y) for spec in (objective, name)
    )
    np.testing.assert_array_equal(model.prototype_indices_, named.prototype_indices_)
    assert model.objective_value_ == pytest.approx(named.objective_value_)


def test_with_sigma_zero_the_objective_is_the_hard_measure():
    D, y = asymmetric(80)
    model = MedianLVQ(2, objective=FBeta(2), sigma=0, random_state=0).fit(D, y)
    assert model.objective_value_ == pytest.approx(fbeta_score(y, model.predict(D), beta=2))
    assert set(model.predict_proba(D).flat) == {0, 1}


@each_rule
def test_automatic_widths_follow_the_spread_at_the_start(rule, sigma):
    D, y = asymmetric(51)
    init = np.r_[np.flatnonzero(y == 0)[:2], np.flatnonzero(y == 1)[:2]]
    far, near = D[:, init[:2]].min(axis=1), D[:, init[2:]].min(axis=1)
    margins = far**2 - near**2
    expected = {
        "glvq": np.array([0.5, 0.25, 0.12]) * np.std((far - near) / (far + near)),
        "rslvq": np.sqrt(
            np.array([1, 0.5, 0.25]) * 1.48 * np.median(abs(margins - np.median(margins)))
        ),
    }[rule]
    model = MedianLVQ(rule=rule, init=init).fit(D, y)
    np.testing.assert_allclose(np.unique(model.history_["sigma"])[::-1], expected)
    assert_value_and_history(model, "mcc", D, y)


@each_rule
@pytest.mark.parametrize("solver", ["swap", "gem"])
@pytest.mark.parametrize("name", ["f1", "mcc", "auroc"])
def test_a_weight_counts_an_object_that_many_times(rule, sigma, solver, name, monkeypatch):
    first_screens = {}

    def watched(proposer, pool, screen=Proposer._screen):
        gains = screen(proposer, pool)
        first_screens.setdefault(pool.n_objects, gains[:, pool.allowed])
        return gains

    monkeypatch.setattr(Proposer, "_screen", watched)
    D, y = asymmetric(40)
    w = np.random.default_rng(1).integers(0, 4, 40)
    rows = np.repeat(np.arange(40), w)
    firsts = np.unique(rows, return_index=True)[1]
    init = np.r_[firsts[y[rows[firsts]] == 0][:2], firsts[y[rows[firsts]] == 1][:2]]
    options = {"objective": name, "rule": rule, "solver": solver}
    weighted = MedianLVQ(init=rows[init], **options).fit(D, y, w)
    repeated = MedianLVQ(init=init, candidates=firsts, **options).fit(
        D[np.ix_(rows, rows)], y[rows]
    )
    assert weighted.sigma_ == pytest.approx(repeated.sigma_)
    np.testing.assert_allclose(*first_screens.values(), atol=1e-4)
    assert weighted.history_["objective"][0] == pytest.approx(repeated.history_["objective"][0])
    if name != "auroc":  # its many exact ties may be broken either way
        np.testing.assert_array_equal(
            weighted.prototype_indices_, rows[repeated.prototype_indices_]
        )
    assert w[weighted.prototype_indices_].all()


def test_the_start_is_the_weighted_k_medoids_of_each_class():
    # Added greedily, the first medoid lies between the two clusters, and only re-centring moves it.
    x = np.r_[0, 1, 2, 9, 20, 21, 22, 100, 101, 102][:, None]
    y, w = x[:, 0] > 50, np.r_[np.ones(9), 9]
    model = MedianLVQ({False: 2, True: 1}, metric="cityblock", tol=9).fit(x, y, w)
    assert model.prototypes_[:, 0].tolist() == [1, 21, 102]


def test_no_swap_gains_less_than_tol():
    D, y = asymmetric(120)
    make = partial(MedianLVQ, sigma=0.1, init="random", random_state=0)
    for solver in ("swap", "gem"):
        loose, tight = (make(solver=solver, tol=tol).fit(D, y).history_ for tol in (0.01, 0))
        assert np.diff(tight["objective"]).min() < 0.01 < np.diff(loose["objective"]).min()


def test_gem_gives_the_same_model_for_weights_below_one():
    D, y = asymmetric(60)
    w = 1.0 + np.arange(60) % 3
    model, scaled = (MedianLVQ(solver="gem").fit(D, y, w * unit) for unit in (1, 2.0**-12))
    np.testing.assert_allclose(model.history_["objective"], scaled.history_["objective"])


def test_restarts_keep_the_best_and_never_do_worse():
    D, y = asymmetric(120, seed=3)
    values = [
        [MedianLVQ(4, n_init=n, random_state=seed).fit(D, y).objective_value_ for n in (1, 8)]
        for seed in range(4)
    ]
    assert (np.diff(values) >= 0).all()
    assert (np.diff(values) > 0).any()


def test_counts_by_label_and_candidates_are_honoured():
    D, y = matrix(90)
    labels, candidates = np.array(["well", "ill"])[y], np.arange(0, 90, 3)
    model = MedianLVQ({"ill": 1, "well": 4}, objective="f1", pos_label="ill", candidates=candidates)
    model.fit(D, labels)
    assert model.prototype_labels_.tolist() == ["ill"] + ["well"] * 4
    assert set(model.prototype_indices_) <= set(candidates)


def test_auroc_gets_the_cut_with_the_best_balanced_accuracy():
    D, y = matrix(90)
    model = MedianLVQ(objective="auroc", random_state=0).fit(D, y)
    scores = model.decision_function(D)
    best = max(balanced_accuracy_score(y, scores > cut) for cut in scores)
    assert balanced_accuracy_score(y, model.predict(D)) == pytest.approx(best)


@each_rule
@pytest.mark.parametrize("n_classes", [2, 4])
def test_scores_and_probabilities_follow_the_rule(rule, sigma, n_classes):
    D, y = asymmetric(60, n_classes)
    model = MedianLVQ(2, rule=rule, sigma=sigma, random_state=0).fit(D, y)
    P, labels = model.transform(D), model.prototype_labels_
    scores = np.array(
        [reference.class_score(P, labels == c, rule, sigma) for c in range(n_classes)]
    ).T
    np.testing.assert_allclose(
        model.decision_function(D), scores[:, 1] if n_classes == 2 else scores
    )
    memberships = reference.membership(scores, rule, sigma)
    np.testing.assert_allclose(
        model.predict_proba(D), memberships / memberships.sum(axis=1)[:, None]
    )


def test_rslvq_does_not_underflow_far_from_every_prototype():
    D, y = matrix()
    model = MedianLVQ(rule="rslvq", sigma=0.01, random_state=0).fit(D + 50, y)
    assert_value_and_history(model, "mcc", D + 50, y)
    np.testing.assert_allclose(model.predict_proba(D + 1e6).sum(axis=1), 1)


def test_explain_names_the_two_prototypes_that_decided():
    D, y = matrix(30, 3)
    model = MedianLVQ(2, random_state=0).fit(D, y)
    why = model.explain(D)
    np.testing.assert_array_equal(why["value"][::2], model.transform(D).min(axis=1))
    np.testing.assert_array_equal(why["prototype_label"][::2], model.predict(D))
    assert (why["prototype_label"][1::2] != model.predict(D)).all()


def test_auto_keeps_more_prototypes_where_they_are_needed():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 10, (300, 1))
    model = MedianLVQ("auto", metric="euclidean", random_state=0).fit(x, x[:, 0].astype(int) % 2)
    curve = model.validation_curve_
    assert (
        curve["objective"][curve["prototypes_per_class"] >= 5].min() > 0.8 > curve["objective"][1]
    )
    assert len(model.prototype_indices_) >= 10


def test_reaching_max_iter_warns_and_leaves_a_usable_model():
    D, y = matrix(200)
    with pytest.warns(ConvergenceWarning, match="max_iter=1"):
        model = MedianLVQ(init="random", max_iter=1, random_state=0).fit(D, y)
    assert model.n_iter_ == 1
    assert_value_and_history(model, "mcc", D, y)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prototypes_per_class": 0}, "prototypes_per_class"),
        ({"prototypes_per_class": {0: 1}}, "no count for class 1"),
        ({"prototypes_per_class": {0: 1, "1": 1}}, r"keys are \[0, '1'\]"),
        ({"objective": "f2"}, "accuracy"),
        ({"rule": "lvq1"}, "'glvq', 'rslvq'"),
        ({"sigma": [0.1, 0.2]}, "falling"),
        ({"sigma": -1}, "sigma"),
        ({"sigma": 0, "rule": "rslvq"}, "above 0"),
        ({"sigma": 0, "solver": "gem", "objective": "g_mean"}, "cannot move"),
        ({"solver": "gem", "objective": lambda tp, fp, fn, tn: tp}, "no bound"),
        ({"init": "kmeans"}, "'medoids', 'random'"),
        ({"init": [0]}, "no object of class"),
        ({"candidates": [0]}, "no object of class"),
        ({"n_init": 0}, "n_init"),
        ({"tol": np.nan}, "tol"),
        ({"n_threads": 0}, "n_threads"),
        ({"random_state": "a"}, "random_state"),
        ({"metric": "manhatan"}, "manhatan"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        MedianLVQ(**options).fit(*matrix())


def test_gem_refuses_many_classes():
    with pytest.raises(ValueError, match="two classes"):
        MedianLVQ(solver="gem").fit(*matrix(n_classes=3))


@each_rule
def test_fresh_samples_of_candidates_go_on_improving_one_model(rule, sigma, monkeypatch):
    X, y = blobs(1500, n_features=8)
    make = partial(
        MedianLVQ, rule=rule, sigma=sigma, metric="euclidean", pos_label=0, random_state=0
    )
    with config_context(working_memory=0.2):
        model = make().fit(X, y)
        monkeypatch.setattr("medlvq._columns.sampling._MOST_REDRAWS", 0)
        assert model.objective_value_ > make().fit(X, y).objective_value_
    assert (np.diff(model.history_["objective"]) > 0).all()
    expected = reference.value("mcc", cdist(X, X), y, model.prototype_indices_, rule, sigma)
    assert model.objective_value_ == pytest.approx(expected, abs=1e-6)  # the columns are float32
