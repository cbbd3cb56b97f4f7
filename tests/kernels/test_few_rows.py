"""A few rows are searched straight from the weights, with the winners of any other search."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from fastsom import SOM
from fastsom.kernels import find_winners
from fastsom.kernels.search.few import few_winners
from tests import twins
from tests.kernels.test_pruning import KINDS, make_problem


@settings(max_examples=300)
@given(
    seed=st.integers(0, 2**32),
    kind=st.sampled_from(KINDS),
    n_rows=st.integers(1, 8),
    n_units=st.sampled_from([2, 7, 16, 17, 100, 1501]),
    n_features=st.sampled_from([1, 3, 8, 19, 32, 200]),
    dtype=st.sampled_from([np.float32, np.float64]),
    offset=st.sampled_from([0, 1e4]),
    scale=st.sampled_from([1, 1e-25, 1e5]),
)
def test_winners_are_exact(seed, kind, n_rows, n_units, n_features, dtype, offset, scale):
    problem = make_problem(kind, np.random.default_rng(seed), n_rows, n_units, n_features)
    X, codebook = (((points + offset) * scale).astype(dtype) for points in problem)
    unit, distance = few_winners(X, codebook[None], True)
    twins.assert_exact_winners(X, codebook, unit[:, None], distance[:, None])
    assert_array_equal(unit, find_winners(X, codebook)[0])


@pytest.mark.parametrize("n_units", [6, 100, 6000])
def test_a_map_answers_alike_for_one_row_and_for_many(n_units):
    points = np.random.default_rng(0).normal(size=(5000 + n_units, 40)).astype(np.float32)
    X, som = points[:5000], SOM.from_weights(points[5000:].reshape(2, -1, 40))
    X[1] = 1e30  # Its squares overflow.
    for method in som.predict, som.winners, som.winner_distances:
        for rows in slice(0, 1), slice(1, 2), slice(2, 8, 2), slice(2, 300), slice(0, 300):
            assert_array_equal(method(X[rows]), method(X)[rows], strict=True)

    som.weights_[1, -1] = X[0]
    assert som.predict(X[:1]).tolist() == [n_units - 1]
    X[3, 39] = np.inf
    with pytest.raises(ValueError, match="infinity in row 1, column 39"):
        som.predict(X[2:4])
    for value, n_rows in product([np.nan, np.inf], [1, 300]):
        som.weights_[0, 1, 2] = value
        with pytest.raises(ValueError, match=rf"{value} in unit \(0, 1\), feature 2"):
            som.predict(X[4:][:n_rows])
