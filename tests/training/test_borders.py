"""Settling on the rows near borders ends where settling on all of them does."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from fastsom import SOM
from fastsom.kernels import batch_update
from fastsom.kernels.metrics import get_metric
from fastsom.rows.dense import Rows
from fastsom.training.borders import BorderSearch


def table(n_rows=40_000):
    rng = np.random.default_rng(0)
    return rng.normal(size=(n_rows, 6)) * [3, 2, 1, 1, 0.5, 0.5] + rng.integers(2, size=(n_rows, 1))


@pytest.mark.parametrize("missing", [False, True])
def test_sums_are_those_of_all_the_rows_after_a_small_move(missing):
    rng, X, metric = np.random.default_rng(1), table(), get_metric("euclidean")
    codebook = X[:12].copy()
    X[missing & (rng.random(X.shape) < 0.3)] = np.nan
    rows = Rows(X, X.dtype, rng.random(len(X)), missing)
    search = rows.search(metric)
    borders = BorderSearch(rows, search, metric, codebook, search.sums(codebook))
    moved = codebook + 0.002 * rng.normal(size=codebook.shape)
    assert (search.winners(moved).unit != search.winners(codebook).unit).sum() > 20
    assert_allclose(borders.sums(moved).means(), search.sums(moved).means(), rtol=1e-9)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_a_small_map_on_many_rows_ends_at_rest_in_fewer_passes(metric, form, monkeypatch):
    X = table()
    som = SOM((3, 4), metric=metric, random_state=0).fit(form(X))
    after = batch_update(X, som.weights_, som.history_["sigma"][-1], metric=metric)
    assert np.abs(after - som.weights_).max() < 0.002 * X.std()

    monkeypatch.setattr(BorderSearch, "pays", lambda *_: False)
    plain = SOM((3, 4), metric=metric, random_state=0).fit(form(X))
    assert som.quantization_error(X) == pytest.approx(plain.quantization_error(X), rel=0.003)
    assert len(som.history_["sigma"]) < len(plain.history_["sigma"])


def test_a_map_that_never_rests_has_one_budget_of_epochs(monkeypatch):
    calls, sums = [], BorderSearch.sums
    monkeypatch.setattr(BorderSearch, "sums", lambda *args: calls.append(1) or sums(*args))
    som = SOM((3, 4)).fit(np.full((20_000, 16), 0.1))
    assert len(calls) + len(som.history_["sigma"]) < 630


@pytest.mark.parametrize("seed", range(3))
def test_a_wide_map_parts_near_groups_beside_very_far_ones(seed):
    rng = np.random.default_rng(seed)
    X = 2 * rng.normal(size=(6, 100))[rng.integers(6, size=600)] + rng.normal(size=(600, 100))
    X[:180, 0] += 1e12
    som = SOM((2, 4), neighborhood="bubble").fit(X)
    assert np.count_nonzero(som.hits_) >= 6
    assert som.quantization_error(X) < 17
