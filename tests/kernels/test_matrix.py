"""The kernels that read a matrix, for every dtype, layout, CPU variant and thread count."""

import numpy as np
import pytest

from medlvq._native import Matrix, NeighbourCache, Scan, Slots, core
from medlvq.proximity._tables import packed

DTYPES = [*"?bhiqBHIQefdg", ">f4", ">i2", ">f8"]


def layouts(array):
    yield array
    yield np.asfortranarray(array)
    yield np.repeat(array[::-1], 2, axis=1)[::-1, ::2]
    unaligned = np.empty(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    unaligned[:] = array
    yield unaligned


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_kernel_reads_the_values_that_are_there(dtype, variant, n_threads):
    rng = np.random.default_rng(0)
    low = -20 if np.dtype(dtype).kind in "if" else 0
    cells = rng.integers(low, 100, (1100, 150)).astype(dtype)
    raw = cells.astype(np.float64)
    values = np.maximum(8 - raw / 8, 0)
    columns = np.array([149, 0, 64, 7])
    rows, classes = (rng.integers(0, 2, n, dtype=np.int32) for n in raw.shape)
    vectors, weights = rng.standard_normal((1100, 8), np.float32), rng.random(1100, np.float32)
    model = NeighbourCache(
        Slots("glvq", [2, 2]), values.T[columns], 0.1, rows, np.ones(1100), n_threads
    )
    expected_changes = Scan(model, 0.1).changes(Matrix(values), classes)

    for array in layouts(cells):
        matrix = Matrix(array, -1 / 8, 8)
        assert matrix.value_range(n_threads) == (raw.min(), raw.max())
        np.testing.assert_array_equal(matrix.read(columns, n_threads), values.T[columns])
        np.testing.assert_array_equal(matrix.take(columns, n_threads).array, cells[:, columns])
        np.testing.assert_array_equal(matrix.distinct(200, n_threads), np.unique(raw))
        sums = (raw * (rows[:, None] == classes)).sum(axis=0)
        np.testing.assert_array_equal(matrix.class_sums(rows, classes, n_threads), sums)
        np.testing.assert_array_equal(Scan(model, 0.1).changes(matrix, classes), expected_changes)
        products, squares = core.project(
            matrix, np.full(150, 3, np.float32), weights, vectors, n_threads
        )
        np.testing.assert_allclose(products, vectors.T @ (values - 3), atol=1e-3)
        np.testing.assert_allclose(squares, weights @ (values - 3) ** 2, rtol=1e-5)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "g"])
@pytest.mark.parametrize("bad", [np.nan, -np.nan, np.inf, -np.inf])
def test_a_cell_that_is_not_finite_is_never_missed(dtype, bad, variant, n_threads):
    for cell in [(0, 0), (2999, 99), (2700, 63), (5, 64)]:
        array = np.ones((3000, 100), dtype)
        array[cell] = bad
        assert np.isnan(Matrix(array).value_range(n_threads)).all()


def test_every_finite_half_is_read_exactly():
    halves = np.arange(0x7C00, dtype=np.uint16).view(np.float16)[:, None]
    np.testing.assert_array_equal(Matrix(halves).read(np.array([0]), 1)[0], halves[:, 0])


def test_distinct_gives_up_just_past_its_limit(variant, n_threads):
    array = np.resize(np.r_[-0.0, np.arange(4096) / 7], (700, 300))
    np.testing.assert_array_equal(Matrix(array).distinct(4096, n_threads), np.arange(4096) / 7)
    assert Matrix(array).distinct(4095, n_threads) is None
    assert Matrix(array).distinct(10, n_threads) is None


@pytest.mark.parametrize("n_bits", [1, 64, 300])
def test_jaccard_counts_bits(n_bits, variant, n_threads):
    sets = np.random.default_rng(0).random((70, n_bits)) < 0.3
    sets[:2] = False
    expected = [[(a ^ b).sum() / max((a | b).sum(), 1) for b in sets[1:]] for a in sets]
    np.testing.assert_array_equal(core.jaccard(packed(sets), packed(sets[1:]), n_threads), expected)


def test_descent_is_the_literal_coordinate_descent(variant):
    rng = np.random.default_rng(0)
    K, t = rng.normal(size=(30, 21)), rng.normal(size=30)
    K /= np.linalg.norm(K, axis=0)
    expected = np.zeros(21)
    for j in list(range(21)) * 3:
        free = expected[j] + K[:, j] @ (t - K @ expected)
        expected[j] = np.clip(np.sign(free) * max(abs(free) - 0.2, 0), -0.7, 0.7)
    a, slopes = np.zeros(21), K.T @ t
    core.descend(K.T @ K, a, slopes, 0.2, 0.7, 0.0, 3)
    np.testing.assert_allclose(a, expected, atol=1e-13)
    np.testing.assert_allclose(slopes, K.T @ (t - K @ a), atol=1e-13)


def test_shapes_and_indices_are_checked_before_c_sees_them():
    matrix, labels, one = Matrix(np.ones((4, 4))), np.array([0, 0, 1, 1], np.int32), np.array([1])
    model = NeighbourCache(Slots("glvq", [1, 1]), np.ones((2, 4)), 0.1, labels, np.ones(4), 1)
    for call in (
        lambda: matrix.read(4 * one, 1),
        lambda: matrix.take(-one, 1),
        lambda: model.swap(matrix, 2, 0),
        lambda: model.try_counts(matrix, one, 9 * one),
        lambda: model.try_auroc(Matrix(np.ones((3, 4))), one, one),
        lambda: Scan(model, 0.1).changes(matrix, labels + 1),
        lambda: Slots("glvq", [1, 1]).scores(np.ones((1, 3)), 0.1),
        lambda: Slots("glvq", [1, 0]),
    ):
        with pytest.raises(ValueError, match=r"range|Bad|must|each"):
            call()
