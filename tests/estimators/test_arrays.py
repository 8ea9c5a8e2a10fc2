"""Awkward and bad arrays, for every estimator."""

import enum
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from problems import (
    assert_same_model,
    asymmetric,
    blobs,
    each,
    each_prototype_model,
    each_searcher,
    matrix,
)
from scipy import sparse
from scipy.spatial.distance import squareform
from sklearn import config_context

from medlvq import PSVM, MedianLVQ, MedianMaxEnt
from medlvq.proximity import Batched


def whole_numbers(n=70):
    D, y = asymmetric(n)
    return (10 * D).round(), y


@each()
@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "u4", "i8", "u8", "f2", "f4", "g", ">f4", "O"])
@pytest.mark.parametrize("order", "CF")
def test_any_dtype_and_order_gives_the_same_model(make, dtype, order):
    D, y = whole_numbers()
    other = D.astype(dtype, order=order)
    assert_same_model(make().fit(other, y), make().fit(D, y), other, D)


@each("lvq", "rslvq", "maxent", "discriminant", "medoid", "knn")
@pytest.mark.parametrize("order", "CF")
def test_a_read_only_memory_map_is_read_in_place(make, order, tmp_path):
    D, y = whole_numbers(2600)
    np.save(tmp_path / "D.npy", D.astype(np.uint32, order=order))
    mapped = np.load(tmp_path / "D.npy", mmap_mode="r")
    tracemalloc.start()
    model = make().fit(mapped, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < mapped.nbytes / 2
    assert_same_model(model, make().fit(D, y), mapped[:50], D[:50])


@each()
@pytest.mark.parametrize("unit", [2.0**-1000, 2.0**-60, 1e-7, 3e11, 2.0**1000])
def test_the_unit_does_not_matter(make, unit):
    D, y = asymmetric()
    model, expected = make().fit(D * unit, y), make().fit(D, y)
    np.testing.assert_array_equal(model.predict(D * unit), expected.predict(D))
    if hasattr(model, "predict_proba"):
        np.testing.assert_allclose(
            model.predict_proba(D * unit), expected.predict_proba(D), atol=1e-7
        )


@each_searcher
@pytest.mark.parametrize(("dtype", "unit"), [("f4", 2.0**-110), ("f4", 2.0**120), ("f8", 2.0**900)])
def test_a_power_of_two_changes_no_bit(make, dtype, unit):
    D, y = asymmetric()
    D = D.astype(dtype)
    assert_same_model(make().fit(D * unit, y), make().fit(D, y), D * unit, D)


@each("lvq", "rslvq", "maxent", "medoid", "knn", "psvm")
@pytest.mark.parametrize("far", [1e9, 1e300])
def test_a_huge_value_for_unreachable_pairs_does_not_blind_the_rest(make, far):
    D, y = matrix()
    X, _ = blobs()
    D[0, 1] = D[1, 0] = far
    assert np.isfinite(make().fit(D, y).decision_function(D)).all()
    assert make().fit(D, y).score(D, y) > make(metric="euclidean").fit(X, y).score(X, y) - 0.1


@each()
def test_asymmetry_and_a_diagonal_are_accepted_and_the_data_is_not_changed(make):
    D, y = asymmetric(60)
    D += 0.2
    D.flags.writeable = y.flags.writeable = False
    assert make().fit(D, y).score(D, y) > 0.7


@each()
def test_rounding_below_zero_counts_as_zero(make):
    D, y = matrix()
    rounded = D - 1e-7 * np.eye(60)
    assert_same_model(make().fit(rounded, y), make().fit(D, y), rounded, D)


@each()
@pytest.mark.parametrize(
    ("value", "message"),
    [
        (
            -0.5,
            r"Negative values in data: X\[4, 7\] is -0.5.*precomputed_similarity.*PHYLIP writes -1",
        ),
        (-1, r"X\[4, 7\] is -1"),
        (np.nan, r"X\[4, 7\] is NaN"),
        (np.inf, r"X\[4, 7\] is infinite"),
    ],
)
def test_a_bad_cell_is_named(make, value, message):
    D, y = matrix()
    D *= 1e6 if value == -1 else 1
    model, bad = make().fit(D, y), D.copy(order="F")
    bad[4, 7] = value
    for call in (lambda: make().fit(bad, y), lambda: model.predict(bad[:9])):
        with pytest.raises(ValueError, match=message):
            call()


@each()
def test_missing_values_of_other_kinds_are_named(make):
    (D, y), (X, _) = matrix(), blobs()
    frame = pd.DataFrame(D).astype("Float64")
    frame.iloc[4, 2], X[4, 2] = pd.NA, np.nan
    for model, data in [
        (make(), frame),
        (make(), np.ma.masked_array(D, frame.isna())),
        (make(metric="cosine"), X),
    ]:
        with pytest.raises(ValueError, match=r"X\[4, 2\].* is NaN"):
            model.fit(data, y)


@each()
def test_the_diagonal_gives_away_the_wrong_kind_of_matrix(make):
    D, y = matrix()
    with pytest.warns(UserWarning, match="holds similarities.*'precomputed_similarity'"):
        make().fit(np.exp(-D), y)
    with pytest.warns(UserWarning, match="holds dissimilarities.*'precomputed'"):
        make(metric="precomputed_similarity").fit(D, y)


@each()
def test_wrong_shapes_say_what_to_do(make):
    (D, y), (X, _) = matrix(), blobs()
    model = make().fit(D, y)
    for call, message in [
        (lambda: make().fit(X, y), r"\(60, 3\).*pass a metric"),
        (lambda: make().fit(squareform(D), y), "squareform"),
        (lambda: make().fit(sparse.csr_array(D), y), "missing entry is not a distance of 0"),
        (lambda: make().fit(["ab", "c"] * 30, y), "levenshtein"),
        (lambda: make().fit(D, y[:50]), "50 labels.*60 objects"),
        (lambda: make().fit(D[:0, :0], y[:0]), r"0 sample.*\(0, 0\)"),
        (lambda: model.predict(D[:, :41]), "41 features.*60 features"),
        (lambda: model.predict(D[:0]), r"0 sample.*\(0, 60\)"),
        (lambda: model.predict(sparse.csr_array(D)), "sparse"),
    ]:
        with pytest.raises((ValueError, TypeError), match=message):
            call()


@each_prototype_model
def test_the_width_never_decides_between_the_two_inputs(make):
    D, y = matrix()
    model = make()
    model.set_params(**{"candidates": 30} if hasattr(model, "candidates") else {}).fit(D, y)
    with pytest.raises(ValueError, match="from_prototypes"):
        model.predict(model.transform(D))
    with pytest.raises(ValueError, match="each prototype"):
        model.predict_from_prototypes(D)


@each()
@pytest.mark.parametrize("n_distinct", [1, 2, 4])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_duplicates_with_opposite_labels(make, n_distinct, n_classes):
    rng = np.random.default_rng(0)
    x, y = rng.integers(0, n_distinct, 50), rng.integers(0, n_classes, 50)
    D = np.abs(x[:, None] - x) * 1.0
    model = make().fit(D, y)
    assert np.isfinite(model.decision_function(D)).all()
    rows = getattr(model, "prototype_indices_", [])
    assert len(set(rows)) == len(rows)
    if hasattr(model, "predict_proba"):
        np.testing.assert_allclose(model.predict_proba(D).sum(axis=1), 1)


@pytest.mark.parametrize("count", [10**12, "auto"])
@pytest.mark.parametrize("kind", [MedianLVQ, MedianMaxEnt])
@pytest.mark.parametrize("y", [[0, 1], [0, 0, 0, 0, 1], [0, 1, 1, 2, 2, 2]])
def test_counts_are_capped_at_what_there_is(kind, count, y):
    x = np.arange(len(y))[:, None]
    rows = kind(count, metric="euclidean", random_state=0).fit(x, y).prototype_indices_
    assert len(set(rows)) == len(rows) <= len(y)
    assert count == "auto" or len(rows) == len(y)


@each()
@pytest.mark.parametrize(
    ("y", "message"),
    [
        (["a"] * 4, "one class"),
        ([0.1, 0.7, 0.2, 0.9], "continuous"),
        ([0, 1, np.nan, 1], r"y\[2\] is missing"),
        (["a", "b", np.nan, "b"], r"y\[2\] is missing"),
        (["a", None, "b", "b"], r"y\[1\] is missing"),
        (pd.Series(["a", "b", "b", pd.NA], dtype="string"), r"y\[3\] is missing"),
        (np.eye(4), "1d array"),
    ],
)
def test_bad_labels(make, y, message):
    with pytest.raises(ValueError, match=message):
        make().fit(1 - np.eye(4), y)


Colour = enum.Enum("Colour", "BLUE RED")


@each()
@pytest.mark.parametrize(
    "classes",
    [
        np.array(["cancer", "well"]),
        np.array([False, True]),
        np.array([-3, 7], np.int8),
        np.array([1.0, 2.0], np.float32),
        np.array([b"a", b"b"]),
        np.array(["2020-01-01", "2021-01-01"], "datetime64[D]"),
        np.array(["a", 1], object),
        np.array(list(Colour), object),
    ],
    ids=repr,
)
def test_labels_come_back_with_their_type(make, classes):
    D, y = matrix()
    predicted = make().fit(D, classes[y]).predict(D)
    assert predicted.dtype == classes.dtype
    np.testing.assert_array_equal(predicted, classes[make().fit(D, y).predict(D)])


@each_searcher
def test_pos_label_steers_the_objective(make):
    D, y = matrix(90)
    labels = np.array(["well", "cancer"])[y]
    model, expected = (
        make(objective="f1", pos_label="cancer").fit(D, labels),
        make(objective="f1").fit(D, y),
    )
    assert set(model.prototype_indices_) == set(expected.prototype_indices_)
    np.testing.assert_allclose(model.decision_function(D), -expected.decision_function(D))
    for options, message in [
        ({"objective": "f1"}, "pos_label"),
        ({"threshold": "f1"}, "pos_label"),
        ({"pos_label": "ill"}, "'cancer', 'well'"),
    ]:
        with pytest.raises(ValueError, match=message):
            make(**options).fit(D, labels)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([1, 2, 1], "row 1 repeated"),
        ([1, 60], "60.*out of range"),
        ([-1, 2], "-1.*out of range"),
        ([0.5], "row numbers"),
    ],
)
def test_bad_rows(rows, message):
    for model in (MedianLVQ(init=rows), MedianLVQ(candidates=rows), MedianMaxEnt(candidates=rows)):
        with pytest.raises(ValueError, match=message):
            model.fit(*matrix())


@each_searcher
def test_bad_weights(make):
    D, y = matrix()
    for weights, message in [
        (y - 1, "not negative"),
        (0 * y, "is zero"),
        (y, "class 0"),
        (y[:9], r"\(9,\).*60"),
    ]:
        with pytest.raises(ValueError, match=message):
            make().fit(D, y, weights)


@each("lvq", "rslvq")
@pytest.mark.parametrize("unit", [2.0**-200, 2.0**200])
def test_the_unit_of_the_weights_does_not_matter(make, unit):
    D, y = matrix()
    w = np.random.default_rng(0).random(60)
    assert_same_model(make().fit(D, y, w * unit), make().fit(D, y, w), D, D)


@each()
def test_pandas_objects_are_aligned_by_id(make):
    D, y = asymmetric(40)
    names = [f"s{i}" for i in range(40)]
    frame, labels = pd.DataFrame(D, names, names), pd.Series(y, names)
    shuffled = frame.sample(frac=1, axis=1, random_state=0)
    model = make().fit(shuffled, labels.sample(frac=1, random_state=1))
    assert_same_model(model, make().fit(D, y), shuffled, D)
    assert_same_model(model, make().fit(frame, pd.Series(y)), D, frame)
    if hasattr(model, "prototype_indices_"):
        only = frame.iloc[:, model.prototype_indices_[::-1]]
        np.testing.assert_array_equal(model.predict_from_prototypes(only), model.predict(D))

    for call in (
        lambda: make().fit(frame.rename(columns={"s3": "t3"}), y),
        lambda: make().fit(frame, labels.rename({"s3": "t3"})),
        lambda: model.predict(frame.rename(columns={"s3": "t3"})),
    ):
        with pytest.raises(ValueError, match=r"Missing: 's3'\. Unknown: 't3'"):
            call()


@each()
def test_the_columns_of_a_table_of_vectors_are_aligned_by_name(make):
    X, y = blobs()
    frame = pd.DataFrame(X, index=range(100, 160), columns=list("abc"))
    model = make(metric="euclidean").fit(frame, pd.Series(y, frame.index)[::-1])
    assert_same_model(model, make(metric="euclidean").fit(X, y), frame[list("cab")], X)


@each()
def test_a_users_metric_that_misbehaves(make):
    x, y = list(range(12)), [0, 1] * 6
    with pytest.raises(ZeroDivisionError):
        make(metric=lambda a, b: 1 / (a - b)).fit(x, y).predict(x)
    # A k-NN's fit evaluates only five columns, to look at them.
    second, width = (2, 5) if hasattr(make(), "n_neighbors") else (1, 12)
    for metric, message in [
        (
            lambda a, b: np.nan if (a, b) == (5, 3) else abs(a - b),
            r"\(X\[5\], training object 3\) is NaN",
        ),
        (
            lambda a, b: a - b,
            rf"Negative values.*\(X\[0\], training object {second}\).*is_similarity",
        ),
        (lambda a, b: [a, b], r"\[0, 0\] for the pair \(0, 0\)"),
        (lambda a, b: None, "None for the pair"),
        (Batched(lambda A, B: np.ones(len(A))), rf"shape \(12,\).*shape \(12, {width}\)"),
    ]:
        with pytest.raises(ValueError, match=message):
            make(metric=metric).fit(x, y).predict(x)


@each_searcher
@pytest.mark.parametrize(
    ("objective", "error", "message"),
    [
        (lambda tp, fp, fn, tn: {}["oops"], KeyError, "oops"),
        (lambda tp, fp, fn, tn: tp * np.nan, ValueError, "NaN for tp="),
        (lambda tp, fp, fn, tn: tp.sum(), ValueError, r"shape \(\)"),
    ],
)
def test_a_users_objective_that_misbehaves(make, objective, error, message):
    with pytest.raises(error, match=message):
        make(objective=objective).fit(*matrix())


@pytest.mark.parametrize(
    "model",
    [MedianLVQ(candidates="all"), MedianMaxEnt(candidates="all"), MedianLVQ(10**6), PSVM()],
    ids=repr,
)
def test_what_cannot_fit_in_memory_is_refused_before_any_work(model):
    model.set_params(metric=lambda a, b: pytest.fail("The metric was called."))
    with pytest.raises(ValueError, match=r"needs [\d,.]+ GB of memory.*(candidates|fewer)"):
        model.fit(np.arange(2 * 10**6), np.arange(2 * 10**6) % 2)


@each_searcher
def test_without_a_matrix_only_the_candidates_that_fit_the_budget_are_evaluated(make):
    X, y = blobs(6000)
    y[np.flatnonzero(y)[30:]] = 0
    samples = set()

    def distances(A, B):
        samples.add(frozenset(B[:, 0]))
        return np.abs(A[:, None] - B).sum(axis=2)

    with config_context(working_memory=2):
        make(metric=Batched(distances)).fit(X, y)
    assert 2 <= len(samples) <= 4
    for sample in samples:
        assert 6000 * len(sample) * 4 <= 2 * 2**20
        assert set(X[y == 1, 0]) <= sample
    with config_context(working_memory=2), pytest.raises(ValueError, match="float32 cannot hold"):
        make(metric="cityblock").fit(X * 1e-60, y)
