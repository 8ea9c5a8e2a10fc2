"""Input that would give a confident, wrong model gets the right one, or a word of warning."""

import ctypes.util
import sys
import warnings
from functools import partial
from types import SimpleNamespace

import joblib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from problems import ESTIMATORS, assert_same_model, blobs, each, matrix, run_python
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning, DataConversionWarning
from sklearn.metrics import log_loss

import medlvq
from medlvq import KernelMaxEnt, MedianLVQ, MedianMaxEnt
from medlvq._util import checks
from medlvq.proximity import Batched, ValueDifference

IDS = [f"o{i}" for i in range(60)]


@each()
def test_score_joins_labels_and_weights_as_fit_does(make):
    D, y = matrix()
    table, labels = pd.DataFrame(D, IDS, IDS), pd.Series(y, IDS)
    model, weights = make().fit(table, labels), pd.Series(np.arange(60), IDS)
    assert model.score(table, labels[::-1], weights[::-1]) == model.score(D, y, np.arange(60))


def test_unlike_integer_indexes_pair_by_position_with_a_warning():
    X, y = blobs()
    make = partial(MedianLVQ, metric="cityblock", random_state=0)
    with pytest.warns(UserWarning, match="paired by position"):
        model = make().fit(pd.DataFrame(X, range(5, 65)), pd.Series(y, range(100, 160)))
    assert_same_model(model, make().fit(X, y), X, X)


@pytest.mark.parametrize("library", ["scikit-bio", "Biopython", "polars", "pyarrow"])
def test_a_matrix_that_carries_ids_is_joined_by_them(library):
    D, y = matrix()
    if library == "scikit-bio":
        given = SimpleNamespace(ids=tuple(IDS), data=D, to_data_frame=None)
    elif library == "Biopython":
        given = type("DistanceMatrix", (list,), {"names": IDS})(D.tolist())
    else:
        module = pytest.importorskip(library)
        given = getattr(module, "DataFrame", getattr(module, "table", None))(
            dict(zip(IDS, D, strict=True))
        )
    model = MedianLVQ(random_state=0).fit(given, pd.Series(y, IDS)[::-1])
    assert_same_model(
        model, MedianLVQ(random_state=0).fit(D, y), pd.DataFrame(D, IDS, IDS).iloc[:, ::-1], D
    )


@pytest.mark.parametrize("library", ["pandas", "polars", "pyarrow", "numbered"])
@pytest.mark.parametrize("metric", ["cityblock", lambda a, b: abs(a - b).sum(), Batched(cdist)])
def test_any_tables_columns_are_found_by_name(library, metric):
    X, y = blobs()
    module = pytest.importorskip("pandas" if library == "numbered" else library)
    table = module.table if library == "pyarrow" else module.DataFrame
    columns = list(zip([30, 10, 20] if library == "numbered" else "uvw", X.T, strict=True))
    model = MedianLVQ(metric=metric, random_state=0).fit(table(dict(columns)), y)
    assert_same_model(model, model, table(dict(columns)), table(dict(columns[::-1])))
    with pytest.raises(ValueError, match="Unknown: 'other'"):
        model.predict(table(dict([*columns[1:], ("other", X[:, 0])])))


def test_objects_keep_their_ids_in_a_file(tmp_path):
    words = pd.Series(["ab", "abb", "cd", "cdd"], IDS[:4])
    medlvq.save(MedianLVQ(1, metric="levenshtein").fit(words, [0, 0, 1, 1]), tmp_path / "m.json")
    assert list(medlvq.load(tmp_path / "m.json").ids_) == IDS[:4]


@each()
def test_a_function_of_the_wrong_direction_is_noticed(make):
    X, y = blobs()
    with pytest.warns(UserWarning, match="gives similarities.*is_similarity=True"):
        make(metric=lambda a, b: 1 / (1 + abs(a - b).sum())).fit(X, y)
    with pytest.warns(UserWarning, match="gives dissimilarities"):
        make(metric=Batched(cdist, is_similarity=True)).fit(X, y)


@each()
def test_a_kernel_that_is_not_normalised_is_noticed(make):
    X, y = blobs()
    with pytest.warns(UserWarning, match="not normalised"):
        make(metric="precomputed_similarity").fit((X + 3) @ (X + 3).T, y)


def test_similarities_above_those_of_training_keep_their_order_or_are_noticed():
    D, y = matrix(60, 3)
    S = np.exp(-D)
    model = MedianLVQ(metric="precomputed_similarity", random_state=0).fit(S, y)
    np.testing.assert_array_equal(model.predict(1000 * S), model.predict(S))
    with pytest.warns(UserWarning, match="same unit"):
        MedianMaxEnt(metric="precomputed_similarity").fit(S, y).predict(100 * S)


@each()
def test_half_a_matrix_is_named(make):
    D, y = matrix()
    is_upper = np.triu(np.ones_like(D, bool), 1)
    with pytest.warns(UserWarning, match="lower triangle .* only 0"):
        make().fit(np.triu(D), y)
    with pytest.warns(UserWarning, match="upper triangle .* only 0"):
        make(metric=lambda a, b: D[a, b] * (a > b)).fit(range(60), y)
    with pytest.warns(UserWarning, match="different measures"):
        make().fit(np.where(is_upper, D.max() - D, D), y)
    for gap in np.nan, np.inf:
        with pytest.raises(ValueError, match="upper triangle"):
            make().fit(np.where(is_upper, gap, D), y)


def test_metrics_by_other_names_and_on_awkward_values():
    X, y = blobs()
    make, counts = partial(MedianLVQ, random_state=0), np.abs(X).round()
    for alias, name in ("manhattan", "cityblock"), ("L2", "euclidean"), ("tanimoto", "jaccard"):
        bits = X > 0
        assert_same_model(
            make(metric=alias).fit(csr_array(bits), y),
            make(metric=name).fit(bits, y),
            pd.Series(list(bits)),
            bits,
        )
    counts[:, 0] += 1
    with pytest.warns(DataConversionWarning, match="counts as 1"):
        model = make(metric="dice").fit(counts, y)
    assert_same_model(model, make(metric="dice").fit(counts > 0, y), counts, counts > 0)
    shares = np.random.default_rng(0).integers(1, 9, (60, 15))
    model = make(metric="jensenshannon").fit(shares, y)
    assert max(model.transform(k * model.prototypes_).diagonal().max() for k in range(2, 30)) < 1e-7


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([[1, 0], None, [0, 1], [1, 1]], r"X\[1\] is None"),
        ([[1, 0], [1, 1], [0, 1, 1], [1, 1]], r"X\[2\] has 3 values"),
        ([[0], [1, 0], [2, 1, 0], [3, 2, 1, 0]], "lower triangle"),
    ],
)
def test_a_broken_row_is_named(rows, cause):
    with pytest.raises(ValueError, match=cause):
        MedianLVQ(metric="jaccard").fit(rows, [0, 0, 1, 1])


@each()
@pytest.mark.parametrize("is_function", [False, True])
def test_an_outlying_object_is_named_and_does_no_harm(make, is_function):
    X, y = blobs(400, 3, seed=3)
    spoiled = X[:100].copy()
    spoiled[11] = 5000
    clean = make(metric="euclidean").fit(X[:100], y[:100]).score(X[100:], y[100:])
    model = make(metric="euclidean" if is_function else "precomputed")
    data, new = (
        (spoiled, X[100:]) if is_function else (cdist(spoiled, spoiled), cdist(X[100:], spoiled))
    )
    with pytest.warns(UserWarning, match="row '11'"):
        model.fit(data, y[:100])
    assert model.score(new, y[100:]) > clean - 0.05


def test_a_rare_class_that_lies_far_off_is_no_outlier():
    X, y = np.r_[blobs(97)[0], np.full((3, 3), 999)], np.arange(100) > 96
    assert MedianMaxEnt(metric="euclidean").fit(X, y).score(X, y) == 1


def test_a_metric_that_learns_labels_finds_nothing_in_noise():
    rng = np.random.default_rng(1)
    X, y = rng.integers(0, 60, (1200, 12)), rng.integers(0, 2, 1200)
    options = {"metric": ValueDifference(), "random_state": 0}
    for model in MedianLVQ("auto", **options), MedianMaxEnt("auto", guide=None, **options):
        assert model.fit(X[:200], y[:200]).validation_curve_["objective"].max() < 0.25
    for model in KernelMaxEnt(**options), MedianMaxEnt(**options):
        assert log_loss(y[200:], model.fit(X[:200], y[:200]).predict_proba(X[200:])) < 0.73
    weights = np.arange(200) < 150
    first, second = (
        MedianLVQ(**options).fit(X[:200], np.where(weights, y[:200], fill), weights)
        for fill in (0, 1)
    )
    assert_same_model(first, second, X, X)


def test_a_cut_does_not_rest_on_prototypes_scoring_themselves():
    rng = np.random.default_rng(4)
    X, y = rng.normal(size=(400, 6)), np.arange(400) < 4
    X[y] += 2
    model = MedianLVQ(metric="euclidean", objective="auroc", random_state=0).fit(X, y)
    assert model.predict(rng.normal(size=(500, 6)) + 2).mean() > 0.6


@pytest.mark.parametrize("larger", [0, 1, 2])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_tie_goes_to_the_larger_class_in_memory_and_from_a_file(n_classes, larger, tmp_path):
    y = np.r_[np.arange(12) % n_classes, [larger % n_classes] * 3]
    medlvq.save(MedianLVQ(2).fit(1.0 * (y[:, None] != y), y), tmp_path / "m.json")
    assert medlvq.load(tmp_path / "m.json").predict(np.ones((1, 15))) == larger % n_classes


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.sampled_from(list(ESTIMATORS)), st.permutations("abc"), st.integers(0, 99))
def test_names_of_classes_and_the_order_of_labelled_columns_change_nothing(name, names, seed):
    D, y = matrix(60, 2 + seed % 2, seed)
    table, rng = pd.DataFrame(D, IDS, IDS), np.random.default_rng(seed)
    # Random starts draw class by class, so the search is given its start.
    start = np.sort(np.unique(y, return_index=True)[1])
    options = {"lvq": {"init": start}, "rslvq": {"init": start}, "maxent": {"guide": None}}
    make = partial(ESTIMATORS[name], **options.get(name, {}))
    if name == "knn":
        make = partial(medlvq.KNeighbors, 1)  # three votes can tie
    labels = pd.Series(np.array(names)[y], IDS).iloc[rng.permutation(60)]
    rows = rng.permutation(60) if "lvq" not in name else np.arange(60)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        renamed = make().fit(table.iloc[rows, rng.permutation(60)], labels).predict(table)
        assert np.mean(renamed == np.array(names)[make().fit(D, y).predict(D)]) > 0.9


def test_a_metrics_own_exception_names_the_pair():
    def failing(a, b):
        return 1 / ((a, b) != (17, 4))

    with pytest.raises(ZeroDivisionError) as caught:
        MedianLVQ(metric=failing).fit(range(30), np.arange(30) % 2)
    assert "(X[17], training object 4)" in caught.value.__notes__[0]


def test_max_iter_counts_over_all_samples_of_candidates():
    with config_context(working_memory=0.1), pytest.warns(ConvergenceWarning):
        assert MedianLVQ(metric="euclidean", max_iter=3).fit(*blobs(900)).n_iter_ <= 3


def test_joblibs_multiprocessing_backend():
    (D, y), make = matrix(), partial(MedianLVQ, n_init=2, random_state=0)
    with (
        joblib.parallel_config(backend="multiprocessing"),
        warnings.catch_warnings(action="ignore"),
    ):
        assert_same_model(make(n_jobs=2).fit(D, y), make().fit(D, y), D, D)


@pytest.mark.skipif(
    sys.platform != "linux" or not ctypes.util.find_library("gomp"), reason="no GNU OpenMP"
)
def test_a_child_that_was_forked_before_the_import_uses_one_thread():
    code = """
import os
if not os.fork():
    from medlvq._native import thread_count
    print(thread_count(2), flush=True)
    os._exit(0)
os.wait()
from medlvq._native import thread_count
print(thread_count(2))
"""
    assert run_python(code).split() == ["1", "2"]


@pytest.mark.parametrize("file", ["a/memory.max", "memory/a/b/memory.limit_in_bytes"])
def test_the_limit_of_a_nested_control_group_counts(file, tmp_path, monkeypatch):
    (tmp_path / file).parent.mkdir(parents=True)
    (tmp_path / file).write_text("100000000\n")
    (tmp_path / "own").write_text("0::/a/b/c\n")
    monkeypatch.setattr(checks, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(checks, "_CONTROL_GROUPS", tmp_path)
    with pytest.raises(ValueError, match=r"there is 0\.1 GB"):
        checks.require_memory(2e8, "This", "")
