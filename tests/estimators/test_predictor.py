"""The fitted model as one frozen object, and the attributes that are views of it."""

import ast
import warnings
from pathlib import Path

import numpy as np
import pytest
from problems import assert_same_model, blobs, each, each_searcher, fitted_attributes, matrix
from sklearn.exceptions import ConvergenceWarning

import medlvq
from medlvq import MedianLVQ
from medlvq.objectives._measures import NAMED
from medlvq.proximity import Batched

PACKAGE = Path(medlvq.__file__).parent


@each()
def test_fit_sets_one_reference_and_nothing_else(make):
    model = make()
    before = dict(vars(model))
    assert fitted_attributes(model) == {}
    assert vars(model.fit(*matrix())) == before | {"_predictor": model._predictor}


@each()
def test_a_prediction_that_a_refit_overtakes_comes_from_the_old_model(make):
    (X, y), refits = blobs(), []

    def distances(A, B):
        if refits:
            refits.pop()()
        return np.abs(A[:, None] - B).sum(axis=2)

    model = make(metric=Batched(distances)).fit(X, y)
    expected = model.predict(X)
    refits.append(lambda: model.fit(X, np.array(["b", "a"])[y]))
    np.testing.assert_array_equal(model.predict(X), expected)
    assert model.classes_.tolist() == ["a", "b"]


def test_a_warning_that_is_raised_as_an_error_leaves_the_old_model():
    model = MedianLVQ(init="random", random_state=0).fit(*matrix(200))
    old = model._predictor
    with warnings.catch_warnings(action="error"), pytest.raises(ConvergenceWarning):
        model.set_params(max_iter=1).fit(*matrix(200))
    assert model._predictor is old


@each_searcher
def test_assigning_an_attribute_changes_the_model_and_not_its_old_predictor(make, tmp_path):
    D, y = matrix()
    S = 9 - D
    model = make(metric="precomputed_similarity", threshold=0).fit(S, y)
    old, scores = model._predictor, model.decision_function(S)
    model.threshold_ = 0.25
    np.testing.assert_array_equal(model.decision_function(S), scores - 0.25)
    model.largest_value_ = 10.0
    model.validation_curve_ = {"n_prototypes": np.array([1]), "objective": np.array([0.5])}
    assert not np.array_equal(model.decision_function(S), scores - 0.25)
    assert (old.cut.threshold, old.prototypes.metrics[0].largest) == (0, 9)
    medlvq.save(model, tmp_path / "model.json")
    loaded = medlvq.load(tmp_path / "model.json")
    assert_same_model(loaded, model, S, S)
    assert loaded.validation_curve_["objective"] == 0.5


@each()
@pytest.mark.parametrize("metric", ["precomputed", "seuclidean"])
def test_the_state_that_release_0_1_pickled_gives_the_same_model(make, metric):
    D, y = matrix()
    model = make(metric=metric).fit(D, y)
    restored = type(model).__new__(type(model))
    restored.__setstate__(model.get_params() | fitted_attributes(model) | {"_slots": None})
    assert_same_model(restored, model, D, D)
    assert vars(restored).keys() == vars(model).keys()
    assert fitted_attributes(restored).keys() == fitted_attributes(model).keys()


def nodes(*patterns):
    paths = [path for pattern in patterns for path in PACKAGE.glob(pattern)]
    assert paths
    return [(path, node) for path in paths for node in ast.walk(ast.parse(path.read_text("utf-8")))]


def test_the_upper_layers_know_only_the_predictor():
    kinds = [kind for name in medlvq.__all__ if isinstance(kind := getattr(medlvq, name), type)]
    private = {name for kind in kinds for name in dir(kind) if name[0] == "_" != name[-1]}
    upper = nodes("cli/*.py", "plot/*.py", "_model_file/*.py")
    assert {getattr(node, "attr", None) for _, node in upper} & private == {"_predictor"}


def test_only_the_objectives_compare_an_objectives_name():
    for path, node in nodes("**/*.py"):
        if isinstance(node, ast.Compare | ast.Match) and path.parent.name != "objectives":
            constants = {part.value for part in ast.walk(node) if isinstance(part, ast.Constant)}
            assert constants & NAMED.keys() <= {"jaccard"}, path  # which also names a metric
