"""Pruning never changes a winner, whichever bounds are used."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from fastsom import SOM
from fastsom.kernels import find_two_winners, find_winners
from fastsom.kernels.arrays import frozen
from fastsom.kernels.cpu import PANEL
from fastsom.kernels.frame import frame_codebook
from fastsom.kernels.groups import deal_rows, list_units
from fastsom.kernels.metrics import EUCLIDEAN
from fastsom.kernels.pivots import choose_pivots, nearest_points
from fastsom.kernels.planner import Planner
from fastsom.kernels.reduction import Reduction
from fastsom.kernels.scores import Request
from fastsom.kernels.sweep import IN_ORDER, SCORED, sweep
from tests import twins

KINDS = ["sheet", "clusters", "far groups", "lattice", "collapsed", "nearly collapsed", "noise"]


def make_problem(kind, rng, n_rows, n_units, n_features):
    n = n_rows + n_units
    points = rng.normal(size=(n, n_features))
    if kind == "sheet":
        points = rng.random((n, 2)) @ rng.normal(size=(2, n_features)) + 0.02 * points
    elif kind == "clusters":
        points += 8 * rng.normal(size=(12, n_features))[rng.integers(12, size=n)]
    elif kind == "far groups":
        points += 3000 * rng.integers(2, size=(n, 1))
    elif kind == "lattice":
        points = np.round(points) * (np.arange(n_features) < 3)
    X, codebook = points[:n_rows], points[n_rows:]
    if kind == "collapsed":
        codebook = codebook[rng.integers(2, size=n_units)]
    elif kind == "nearly collapsed":
        codebook = 1 + 1e-6 * codebook
    return X, codebook


@settings(max_examples=150)
@given(
    seed=st.integers(0, 2**32),
    kind=st.sampled_from(KINDS),
    n_units=st.integers(2, 150),
    n_features=st.sampled_from([1, 2, 3, 7, 20, 45]),
    dtype=st.sampled_from([np.float32, np.float64]),
    offset=st.sampled_from([0, 1e4]),
    scale=st.sampled_from([1, 1e-20, 1e20]),
    count=st.sampled_from([1, 2]),
    bounds=st.sampled_from(["groups", "axes", "groups and axes"]),
)
def test_forced_bounds(seed, kind, n_units, n_features, dtype, offset, scale, count, bounds):
    problem = make_problem(kind, np.random.default_rng(seed), 400, n_units, n_features)
    X, codebook = (frozen((points + offset) * scale, dtype) for points in problem)
    # With no spread to take a scale from, far rows are left to the exhaustive scan.
    assume(np.ptp(codebook, axis=0).any())
    frame, lists = frame_codebook(codebook)
    tiling = IN_ORDER
    if "groups" in bounds:
        pivots = choose_pivots(X[:200], 16)
        lists = list_units(frame, lists, pivots.points, count)
        tiling = deal_rows(*nearest_points(X, pivots.points), pivots.typical_radius, 170)
    if "axes" in bounds:
        frame = Reduction(frame, 2 * PANEL).frame(PANEL)
    found = sweep(X, frame, lists, Request(EUCLIDEAN, count == 2), True, tiling)
    twins.assert_exact_winners(X, codebook, found.unit, found.distance)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("n_features", [3, 90])
@pytest.mark.parametrize("kind", KINDS)
def test_planned_search(kind, n_features, metric):
    rng = np.random.default_rng(5)
    X, codebook = (p.astype(np.float32) for p in make_problem(kind, rng, 40_000, 700, n_features))
    X[rng.integers(len(X), size=20)] *= np.float32(1e25)
    index, distance = find_two_winners(X, codebook, metric)
    some = np.concatenate([rng.integers(len(X), size=300), np.flatnonzero(X[:, 0] > 1e20)])
    twins.assert_exact_winners(X[some], codebook, index[some], distance[some], metric)
    if metric == "euclidean":
        np.testing.assert_array_equal(find_winners(X, codebook)[0], index[:, 0])
        som = SOM.from_weights(codebook[None])
        np.testing.assert_array_equal(som.predict(X), index[:, 0])
        np.testing.assert_array_equal(som.predict(X[:100]), index[:100, 0])


def plan_for(kind, n_features):
    problem = make_problem(kind, np.random.default_rng(0), 100_000, 1000, n_features)
    X, codebook = (frozen(points, np.float32) for points in problem)
    request = Request(EUCLIDEAN)
    planner = Planner(lambda count: X[:count], len(X), passes=1)
    return X, request, planner.plan(*frame_codebook(codebook), request)


def test_clustered_rows_score_few_units():
    X, request, (frame, lists, pivots) = plan_for("clusters", 10)
    tiling = deal_rows(*nearest_points(X, pivots.points), pivots.typical_radius, 20_000)
    assert sweep(X, frame, lists, request, False, tiling).tally[SCORED] < 0.2 * len(X) * 1000


def test_a_flat_map_is_scored_in_few_dimensions():
    assert plan_for("sheet", 300)[2].frame.units.shape[1] < 50


def test_noise_gets_the_plain_sweep():
    plan = plan_for("noise", 48)[2]
    assert plan.pivots is None
    assert len(plan.frame.axes) == 0
