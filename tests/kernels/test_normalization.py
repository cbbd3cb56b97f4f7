from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_allclose, assert_array_equal

from fastsom.kernels import (
    column_ranges,
    normalize_multiplicative,
    normalize_z_axis,
    scale_from_range,
    scale_to_range,
)

KERNELS = [scale_to_range, normalize_multiplicative, normalize_z_axis]
DTYPES = [np.float32, np.float64]
SHAPES = [(2, 1), (37, 3), (50, 8), (33, 17), (40, 65), (3, 700), (30_011, 5), (701, 131)]


def finite_matrices(dtype):
    cells = st.floats(allow_nan=False, allow_infinity=False, width=np.finfo(dtype).bits)
    return arrays(dtype, array_shapes(min_dims=2, max_dims=2, max_side=20), elements=cells)


any_matrix = st.sampled_from(DTYPES).flatmap(finite_matrices)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", SHAPES)
def test_kernels_match_their_formulas(shape, dtype):
    X = np.random.default_rng(0).uniform(-0.9, 0.9, shape).astype(dtype)
    x, tolerance = X.astype(float), 8 * np.finfo(dtype).eps
    squared = (x * x).sum(axis=1, keepdims=True)
    expected = [
        2 * (x - x.min(0)) / (x.max(0) - x.min(0)) - 1,
        x / np.sqrt(squared),
        np.hstack([x / np.sqrt(shape[1]), np.sqrt(1 - squared / shape[1])]),
    ]
    for kernel, right in zip(KERNELS, expected, strict=True):
        assert kernel(X).dtype == dtype
        assert_allclose(kernel(X), right, rtol=0, atol=tolerance)
        assert_array_equal(kernel(np.asfortranarray(X), n_jobs=1), kernel(X))
    assert_array_equal(column_ranges(X), [X.min(0), X.max(0)])
    assert_allclose(scale_from_range(scale_to_range(X), column_ranges(X)), X, atol=tolerance)


@given(any_matrix)
def test_scaling_is_right_at_any_magnitude(X):
    scaled = scale_to_range(X)
    for column, result in zip(X.T.tolist(), scaled.T, strict=True):
        low, span = Fraction(min(column)), Fraction(max(column)) - Fraction(min(column))
        right = [float(2 * (Fraction(x) - low) / span - 1) if span else 0 for x in column]
        assert_allclose(result, right, rtol=0, atol=4 * np.finfo(X.dtype).eps)
        assert (result.min(), result.max()) == ((-1, 1) if span else (0, 0))
    ranges = column_ranges(X)
    assert_array_equal(scale_from_range(scale_to_range(ranges), ranges), ranges)


@given(any_matrix)
def test_rows_have_length_one_at_any_magnitude(X):
    tolerance = 8 * np.finfo(X.dtype).eps
    assert_allclose(np.linalg.norm(normalize_z_axis(X), axis=1), 1, atol=tolerance)
    lengths = np.linalg.norm(normalize_multiplicative(X), axis=1)
    assert_allclose(lengths, X.any(axis=1), atol=tolerance)


def test_known_answers():
    constant = np.full((3, 1), 0.1)
    assert_array_equal(scale_to_range(constant), 0)
    assert_array_equal(scale_from_range(np.zeros((3, 1)), column_ranges(constant)), constant)
    assert_allclose(scale_to_range([[1e-12], [2e-12], [3e-12]]).ravel(), [-1, 0, 1], atol=1e-15)
    rows = [[0.3, 0.4], [0.6, 0.8], [0, 0]]
    assert_allclose(normalize_multiplicative(rows), [[0.6, 0.8], [0.6, 0.8], [0, 0]])
    assert_allclose(normalize_z_axis([[0.6, 0.8]]), [[0.424264, 0.565685, 0.707107]], atol=1e-6)
    assert_array_equal(scale_to_range(np.uint8([[0], [255]])).ravel(), [-1, 1])


def test_a_learnt_range_is_not_clipped():
    assert scale_to_range([[20, 9]], ([0, 7], [10, 7])).tolist() == [[3, 0]]


@pytest.mark.parametrize("cell", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("row", [2, 39_999])
@pytest.mark.parametrize(
    "kernel", [*KERNELS, column_ranges, lambda X: scale_to_range(X, np.zeros((2, 3)))]
)
def test_a_bad_cell_is_named(kernel, row, cell):
    X = np.ones((40_000, 3))
    X[row, 1] = cell
    with pytest.raises(ValueError, match=f"row {row}, column 1"):
        kernel(X)


@pytest.mark.parametrize(
    ("ranges", "message"),
    [
        ([[0], [1]], r"shape \(2, 2\)"),
        ([[0, 2], [1, 1]], "low above high in column 1"),
        ([[0, 0], [1, 1e-300]], "row 0, column 1 .* too far outside"),
    ],
)
def test_bad_ranges_are_refused(ranges, message):
    with pytest.raises(ValueError, match=message):
        scale_to_range([[0, 1e300]], ranges)
