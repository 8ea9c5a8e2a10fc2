"""The similarities and the named metrics, against known values and other libraries."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
import reference
from problems import assert_same_model, each
from scipy.spatial.distance import cdist
from sklearn.exceptions import NotFittedError

from medlvq import KernelMaxEnt, KNeighbors, MedianLVQ
from medlvq.proximity import Counting, Lin, ResidualEntropy, Tversky, ValueDifference
from medlvq.proximity._cached import as_proximity

SIMILARITIES = [
    Counting(),
    Tversky(0.7, 0.3),
    Tversky(0.7, 0.3, form="contrast", rows="records"),
    Lin(),
    Lin(rows="records"),
    ResidualEntropy(),
    ResidualEntropy(rows="records"),
    ValueDifference(),
]


def sets(words):
    return np.array([[letter in word for letter in "abcd"] for word in words.split()])


@pytest.mark.parametrize(
    ("measure", "a", "b", "expected"),
    [
        (Counting(), "abc", "ac", 3),
        (Tversky(0.7, 0.3, form="contrast"), "ab", "abc", 1.7),
        (Tversky(0.7, 0.3), "ab", "abc", 0.869565),
        (Tversky(0.7, 0.3), "-", "-", 1),
        (Tversky(0, 0), "a", "b", 0),
        (Lin(), "ab", "ac", 0.287789),
        (ResidualEntropy(), "ab", "ac", -0.010964),
        (ResidualEntropy(), "ab", "ab", 1.831704),
        (ResidualEntropy(), "ab", "cd", -2.290852),
    ],
)
def test_known_values(measure, a, b, expected):
    measure.fit(sets("ab ab abc ac bc c cd a"))
    assert measure.pairwise(sets(a), sets(b)) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("kind", "literal"), [(Lin, reference.lin), (ResidualEntropy, reference.residual_entropy)]
)
@pytest.mark.parametrize(("rows", "width"), [("sets", 8), ("sets", 70), ("records", 5)])
@pytest.mark.parametrize("n_threads", [1, 3])
def test_context_similarities_are_the_literal_ones(kind, literal, rows, width, n_threads):
    rng = np.random.default_rng(0)
    table = (
        rng.integers(0, 3, (160, width))
        if rows == "records"
        else rng.random((160, width)) < 3 / width
    )
    table[:100, 0] = 0  # so that the context lacks a feature which the queries have
    as_sets = [
        set(enumerate(row)) if rows == "records" else set(np.flatnonzero(row)) for row in table
    ]
    values = kind(rows=rows).fit(table[:100])._block(table[80:], table[90:], n_threads)
    expected = [[literal(a, b, as_sets[:100]) for b in as_sets[90::7]] for a in as_sets[80::9]]
    np.testing.assert_allclose(values[::9, ::7], expected, atol=1e-11)


@pytest.mark.parametrize(("weight", "name"), [(1, "jaccard"), (0.5, "dice")])
def test_tverskys_ratio_is_jaccard_and_dice(weight, name):
    X = np.random.default_rng(0).random((30, 40)) < 0.4
    np.testing.assert_allclose(
        1 - Tversky(weight, weight).pairwise(X, X), cdist(X, X, name), atol=1e-15
    )
    as_records = Tversky(weight, weight, rows="records").pairwise(X, X)
    np.testing.assert_allclose(1 - as_records, cdist(np.c_[X, ~X], np.c_[X, ~X], name), atol=1e-15)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # it calls SciPy's deprecated functions
@pytest.mark.parametrize(("k", "r"), [(1, 2), (2, 1), (3, 3)])
def test_value_difference_agrees_with_imbalanced_learn(k, r):
    pairwise = pytest.importorskip("imblearn.metrics.pairwise")
    rng = np.random.default_rng(0)
    X, y, Q = rng.integers(0, 4, (80, 5)), rng.integers(0, 3, 80), rng.integers(0, 5, (9, 5))
    expected = (
        pairwise.ValueDifferenceMetric(n_categories=[5] * 5, k=k, r=r).fit(X, y).pairwise(Q, X)
    )
    np.testing.assert_allclose(ValueDifference(k, r).fit(X, y).pairwise(Q, X), expected, atol=1e-14)


@each()
@pytest.mark.parametrize("measure", SIMILARITIES, ids=repr)
def test_each_works_as_a_metric_and_learns_from_the_training_rows_alone(make, measure):
    rng = np.random.default_rng(0)
    X, Q = (rng.random((2, 50, 7)) < 0.4).astype(int)
    y = X[:, 0] ^ (rng.random(50) < 0.2)
    # A fit that validates learns such a metric again in each fold, as no matrix can.
    if measure._learns_labels and hasattr(make(), "guide"):
        make = partial(make, guide=None)
    model = make(metric=measure).fit(X, y)
    assert not hasattr(measure, "n_features_in_")
    if measure._learns_labels and isinstance(model, KernelMaxEnt):
        return
    fitted = as_proximity(measure).fit(X, y)
    metric = "precomputed_similarity" if measure.is_similarity else "precomputed"
    expected = make(metric=metric).fit(fitted.pairwise(X, X), y)
    assert_same_model(model, expected, Q, fitted.pairwise(Q, X), 1e-9)


@pytest.mark.parametrize("measure", [m for m in SIMILARITIES if m.rows == "records"], ids=repr)
def test_records_may_hold_text_beside_numbers(measure):
    X = np.random.default_rng(0).integers(0, 3, (30, 2))
    frame = pd.DataFrame(
        {"colour": np.array(["red", "green", "blue"])[X[:, 0]], "size": X[:, 1] / 2}
    )
    expected = as_proximity(measure).fit(X, X[:, 0] > 0).pairwise(X, X)
    fitted = as_proximity(measure).fit(frame, X[:, 0] > 0)
    np.testing.assert_allclose(
        fitted.pairwise(frame.to_numpy().tolist(), frame), expected, atol=1e-12
    )
    frame.loc[3, "colour"] = None
    with pytest.raises(ValueError, match=r"X\[3, 0\] is missing"):
        fitted.pairwise(frame, frame)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Lin().fit([[0, 2]]), r"X\[0, 1\] is 2.*rows='records'"),
        (lambda: Lin(rows="bags").fit([[0, 1]]), "'sets', 'records'"),
        (lambda: Lin().fit([[0, 1]]).pairwise([[1]], [[1]]), "1 features.*has 2"),
        (lambda: Counting().pairwise([[1]], [[1, 0]]), "1 features.*has 2"),
        (lambda: Tversky(-1, 1).fit([[1]]), "alpha"),
        (lambda: Tversky(1, 1, form="sum").fit([[1]]), "form"),
        (lambda: ValueDifference().fit([[1]]), "labels"),
        (lambda: MedianLVQ(metric="levenshtein").fit(["a", None], [0, 1]), r"X\[1\] is None"),
        (lambda: MedianLVQ(metric="levenshtein").fit("ab", [0, 1]), "one str"),
        (
            lambda: MedianLVQ(metric="cosine").fit(np.eye(21)[:, 1:], np.arange(21) % 2),
            r"X\[0\].* is NaN",
        ),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


def test_a_context_must_be_fitted_first():
    with pytest.raises(NotFittedError):
        ResidualEntropy().pairwise([[1]], [[1]])


@pytest.mark.parametrize(
    "name", ["euclidean", "sqeuclidean", "cosine", "cityblock", "hamming", "jaccard"]
)
@pytest.mark.parametrize("offset", [0, 1e7])
def test_named_metrics_agree_with_scipy_far_from_the_origin_and_between_near_copies(name, offset):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40, 30)) + offset
    X[1], X[3] = X[2] + 1e-6, X[4]
    X = offset < X if name in ("hamming", "jaccard") else X
    values = as_proximity(name).fit(X).pairwise(X, X)
    np.testing.assert_allclose(values, cdist(X, X, name), rtol=1e-9, atol=1e-15)
    assert values[3, 4] == values[5, 5] == 0


@pytest.mark.parametrize("name", ["seuclidean", "mahalanobis"])
def test_scales_are_learned_in_fit(name):
    X = np.random.default_rng(0).normal(size=(40, 3)) * [1e-6, 1, 1e6]
    scales = (
        {"V": X.var(axis=0, ddof=1)} if name == "seuclidean" else {"VI": np.linalg.inv(np.cov(X.T))}
    )
    model = MedianLVQ(metric=name).fit(X, np.arange(40) % 2)
    np.testing.assert_allclose(
        model.transform(X[:1] * 2), cdist(X[:1] * 2, model.prototypes_, name, **scales)
    )


@pytest.mark.parametrize("wrap", [list, np.array, pd.Series, pd.DataFrame])
def test_levenshtein_takes_strings_as_they_come(wrap):
    pytest.importorskip("rapidfuzz")
    model = MedianLVQ(1, metric="levenshtein").fit(wrap(["sitting", ""]), [0, 1])
    np.testing.assert_array_equal(model.transform(wrap(["kitten", "é"])), [[3, 6], [7, 1]])


def test_a_function_gets_the_objects_as_they_were_given():
    objects = [{1, 2}, {1, 2, 3}, {7}, {7, 8}]
    model = KNeighbors(metric=lambda a, b: len(a ^ b)).fit(objects, list("aabb"))
    assert model.predict([{8}, {2, 3}]).tolist() == ["b", "a"]
