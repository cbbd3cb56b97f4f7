"""What a search keeps from pass to pass, and a map from call to call, changes no winner."""

import gc

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.spatial.distance import cdist

from fastsom import SOM
from fastsom.kernels import find_winners, snapshots
from fastsom.kernels.metrics import get_metric
from fastsom.rows.dense import Rows


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_last_winners_stay_in_bounds_when_units_are_left_out(metric):
    """Equal units, and those with no direction, are left out, which renumbers the rest."""
    random = np.random.default_rng(0)
    X = random.normal(size=(40_000, 3))
    codebook = np.vstack([np.zeros((200_000, 3)), X[:1000]])
    search = Rows(X, X.dtype).search(get_metric(metric), passes=5)
    for _ in range(3):
        assert_array_equal(
            search.winners(codebook).unit[:, 0], find_winners(X, codebook, metric)[0]
        )


@pytest.mark.parametrize("n_features", [3, 60])
def test_a_carried_plan_finds_the_winners_of_quite_another_map(n_features):
    random = np.random.default_rng(3)
    X = random.random((30_000, 3)) @ random.normal(size=(3, n_features))
    noise = random.normal(size=(900, n_features))
    search = Rows(X, X.dtype).search(get_metric("euclidean"), passes=6)
    for codebook in X[:900], X[:900] + 0.01, X[900:1800], noise, X[:900], X[:900] * 1e6:
        expected = cdist(X[:2000], codebook).argmin(axis=1)
        assert_array_equal(search.winners(codebook).unit[:2000, 0], expected)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_repeated_calls_reuse_their_plan_and_see_every_edit(metric, monkeypatch):
    from fastsom.kernels.search import searcher

    random = np.random.default_rng(1)
    points = (random.random((2600, 3)) @ random.normal(size=(3, 101))).astype(np.float32)
    X, som = points[:2000], SOM.from_weights(points[2000:].reshape(20, 30, -1), metric=metric)
    expected, plans, prepare = find_winners(X, som.weights_, metric)[0], [], searcher.prepare
    monkeypatch.setattr(searcher, "prepare", lambda *args: plans.append(1) or prepare(*args))
    assert_array_equal(np.concatenate([som.predict(rows) for rows in np.split(X, 50)]), expected)
    assert len(plans) <= 5
    assert_array_equal(som.predict(X[:40].astype(float)), expected[:40])

    for unit in 599, 0, 300:  # The compared words end in a ragged run.
        som.weights_.reshape(600, -1)[unit] = X[unit]
        assert som.predict(X[unit:][:40])[0] == som.predict(X[unit:][:40].astype(float))[0] == unit
    som.weights_[-1, -1, -1] = np.nan
    with pytest.raises(ValueError, match="finite"):
        som.predict(X[:40])

    key = id(som.weights_)
    copy = id(snapshots._snapshots[key])
    del som
    gc.collect()
    assert key not in snapshots._snapshots and copy not in snapshots._memos


def test_rows_that_are_stored_by_column_are_the_same_rows():
    X = np.random.default_rng(2).normal(size=(9001, 13))
    rows, numbers = Rows(np.asfortranarray(X), X.dtype), np.array([9000, 3, 3, 0, -1])
    for where in numbers, slice(5, 8000), slice(8999, 20_000), slice(0, 0):
        assert_array_equal(rows.dense(where), X[where])
