"""The batch update and the online step against their slow twins."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastsom import SOM
from fastsom.kernels import batch_update, update_neighborhood
from tests import twins

TOLERANCE = {np.float32: 2e-6, np.float64: 1e-13}

setups = st.fixed_dictionaries(
    {
        "seed": st.integers(0, 2**32),
        "shape": st.tuples(st.integers(1, 11), st.integers(1, 21), st.integers(1, 19)),
        "grid": st.sampled_from(twins.GRIDS),
        "neighborhood": st.sampled_from(twins.NEIGHBORHOODS),
        "sigma": st.sampled_from([0.3, 1, 2**0.5, 3**0.5, 2.5, 40]),
        "dtype": st.sampled_from(list(TOLERANCE)),
    }
)


def draw(setup, n_rows):
    rng = np.random.default_rng(setup["seed"])
    rows, cols, n_features = setup["shape"]
    rows += (
        rows % 2 if setup["grid"]["topology"] == "hexagonal" and setup["grid"]["toroidal"] else 0
    )
    X = rng.normal(size=(n_rows, n_features)).astype(setup["dtype"])
    weights = rng.normal(size=(rows, cols, n_features)).astype(setup["dtype"])
    return X, weights, {"neighborhood": setup["neighborhood"], **setup["grid"]}


@given(setups)
def test_batch_update(setup):
    X, weights, options = draw(setup, 60)
    result = batch_update(X, weights, setup["sigma"], **options)
    assert result.dtype == setup["dtype"]
    expected = twins.batch_epoch(X, weights, setup["sigma"], **options)
    np.testing.assert_allclose(result, expected, atol=TOLERANCE[setup["dtype"]], rtol=0)


@given(setups)
def test_update_neighborhood(setup):
    X, weights, options = draw(setup, 1)
    winner = twins.distances(X, weights.reshape(-1, X.shape[1])).argmin()
    expected = twins.online_steps(X, weights, [setup["sigma"]], [0.4], **options)
    update_neighborhood(weights, X[0], winner, setup["sigma"], 0.4, **options)
    np.testing.assert_allclose(weights, expected, atol=TOLERANCE[setup["dtype"]], rtol=0)


@given(setups)
def test_online_steps(setup):
    X, weights, options = draw(setup, 9)
    schedule = {"sigma": setup["sigma"], "learning_rate": 0.2, "n_epochs": 1, "shuffle": False}
    som = SOM(method="online", init=weights, **schedule, **options).fit(X)
    expected = twins.online_steps(X, weights, [setup["sigma"]] * 9, [0.2] * 9, **options)
    np.testing.assert_allclose(som.weights_, expected, atol=3 * TOLERANCE[setup["dtype"]], rtol=0)


@pytest.mark.parametrize("grid", twins.GRIDS, ids=twins.grid_id)
@pytest.mark.parametrize("neighborhood", twins.NEIGHBORHOODS)
def test_every_grid_and_neighborhood_over_a_schedule(grid, neighborhood):
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(400, 3)), rng.normal(size=(6, 19, 3))
    options = {"neighborhood": neighborhood, **grid}
    som = SOM(init=weights, sigma=(3, 2), decay="linear", n_epochs=3, **options).fit(X)
    for sigma in (3, 2.5, 2):
        expected = twins.batch_epoch(X, weights, sigma, **options)
        weights = batch_update(X, weights, sigma, **options)
        np.testing.assert_allclose(weights, expected, atol=1e-12)
    np.testing.assert_array_equal(som.weights_, weights)


@pytest.mark.parametrize("missing", ["error", "ignore"])
@pytest.mark.parametrize("metric", twins.METRICS)
def test_every_metric_in_both_methods(metric, missing):
    rng = np.random.default_rng(1)
    X, weights = rng.normal(size=(200, 11)), rng.normal(size=(9, 8, 11))
    if missing == "ignore":
        X[:, 3:][rng.random((200, 8)) < 0.3] = np.nan
    options = {"init": weights, "metric": metric, "missing": missing, "n_epochs": 1}
    batch = SOM(sigma=1.2, **options).fit(X)
    np.testing.assert_allclose(batch.weights_, twins.batch_epoch(X, weights, 1.2, metric=metric))
    online = SOM(method="online", sigma=(3, 1), learning_rate=(0.5, 0.1), shuffle=False, **options)
    schedules = np.geomspace(3, 1, 200), np.geomspace(0.5, 0.1, 200)
    expected = twins.online_steps(X, weights, *schedules, metric=metric)
    np.testing.assert_allclose(online.fit(X).weights_, expected, atol=1e-12)


def test_a_hexagonal_bubble_of_one_moves_seven_units():
    for row in range(1, 9):
        for col in range(1, 9):
            weights = np.zeros((10, 10, 1))
            options = {"neighborhood": "bubble", "topology": "hexagonal"}
            update_neighborhood(weights, [1], (row, col), 1, 0.5, **options)
            assert np.count_nonzero(weights) == 7


@pytest.mark.parametrize("sigma", [0.001, 1e-200])
@pytest.mark.parametrize(("method", "expected"), [("online", [0, 4.5, 10]), ("batch", [0, 4, 10])])
def test_a_tiny_sigma_moves_the_winner_alone(method, expected, sigma):
    start = np.array([[[0.0], [5], [10]]])
    som = SOM(method=method, init=start, sigma=sigma, learning_rate=0.5, n_epochs=1).fit([[4]])
    assert som.weights_.ravel().tolist() == expected


@pytest.mark.parametrize("dtype", TOLERANCE)
def test_far_units_move_until_their_share_is_negligible(dtype):
    weights = batch_update(
        np.array([[0], [1]], dtype), np.arange(30, dtype=dtype)[None, :, None], 1
    )
    assert weights[0, 9, 0] == pytest.approx(0.9998, abs=1e-4)
    assert weights[0, 20, 0] == 20


def test_three_neurons():
    X = np.array([0.5, 1.5, 2, 2.5, 2.75, 3, 3.25, 3.5, 3.75, 4, 4.25, 4.5])[:, None]
    start = np.array([[[0.5], [1.5], [2.5]]])
    options = {"neighborhood": "kronecker", "learning_rate": 0.02, "shuffle": False, "n_epochs": 1}
    som = SOM(method="online", init=start, **options).fit(X)
    np.testing.assert_allclose(som.weights_.ravel(), [0.5, 1.51, 2.6718470266], atol=1e-10)


def test_update_reaches_weights_in_any_layout():
    whole = np.zeros((3, 4, 4))
    update_neighborhood(whole[:, :, ::2], [2, 4], (1, 3), 1, 0.5, neighborhood="kronecker")
    assert whole[1, 3].tolist() == [1, 0, 2, 0]
    assert np.count_nonzero(whole) == 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"winner": 6}, "winner"),
        ({"winner": -1}, "winner"),
        ({"winner": (2, 0)}, "winner"),
        ({"x": [1, 2, 3]}, "3 values"),
        ({"x": [1, np.nan]}, "NaN"),
        ({"sigma": 0}, "sigma"),
        ({"learning_rate": 2}, "learning_rate"),
        ({"weights": np.zeros((2, 3, 2), int)}, "weights"),
    ],
)
def test_update_refuses_bad_arguments(change, message):
    good = {
        "weights": np.zeros((2, 3, 2)),
        "x": [1, 2],
        "winner": 0,
        "sigma": 1,
        "learning_rate": 1,
    }
    with pytest.raises(ValueError, match=message):
        update_neighborhood(**{**good, **change})
