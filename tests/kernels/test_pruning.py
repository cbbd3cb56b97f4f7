"""Pruning never changes a winner, whichever bounds are used."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from fastsom import SOM
from fastsom.kernels import find_two_winners, find_winners
from fastsom.kernels.arrays import frozen
from fastsom.kernels.core.cpu import PANEL
from fastsom.kernels.core.integers import INTEGER_BITS
from fastsom.kernels.metrics import get_metric
from fastsom.kernels.metrics.exact import L2
from fastsom.kernels.search.frame import frame_codebook, in_integers
from fastsom.kernels.search.partition import partition_units, sort_by_nearest_ball
from fastsom.kernels.search.planner import Plan, Planner, by_differences
from fastsom.kernels.search.projection import Projection
from fastsom.kernels.search.scores import Request
from fastsom.kernels.search.sweep import MEASURED, SCORED, sweep
from tests import twins

KINDS = ["sheet", "clusters", "far groups", "lattice", "collapsed", "nearly collapsed", "noise"]
KINDS += ["heavy tails", "one huge feature", "signs"]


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
    elif kind == "heavy tails":
        points = rng.standard_cauchy((n, n_features))
    elif kind == "one huge feature":
        points[:, 0] *= 1e4
    elif kind == "signs":  # Every value is at the peak, which makes the largest integer sums.
        points = np.sign(points[:, :1]) * np.where(points > -2, 1.0, -1.0)
    X, codebook = points[:n_rows], points[n_rows:]
    if kind == "collapsed":
        codebook = codebook[rng.integers(2, size=n_units)]
    elif kind == "nearly collapsed":
        codebook = 1 + 1e-6 * codebook
    return X, codebook


def with_bits(plan, bits):
    return plan._replace(frame=plan.frame._replace(units=in_integers(plan.frame.units, bits)))


def sweep_balls(X, partition, plan):
    order = sort_by_nearest_ball(X, partition, plan.request)
    return sweep(X, partition.frame, plan.request, True, partition.balls, order)


@settings(max_examples=500)
@given(
    seed=st.integers(0, 2**32),
    kind=st.sampled_from(KINDS),
    n_units=st.integers(2, 150),
    n_features=st.sampled_from([1, 2, 3, 7, 11, 20, 45, 150]),
    dtype=st.sampled_from([np.float32, np.float64]),
    offset=st.sampled_from([0, 1e4]),
    scale=st.sampled_from([1, 1e-20, 1e20]),
    count=st.sampled_from([1, 2]),
    bits=st.sampled_from([0, *INTEGER_BITS]),
    scoring=st.sampled_from(["products", "axes", "differences"]),
    metric=st.sampled_from(["euclidean"] * 4 + ["manhattan", "chebyshev"]),
)
def test_forced_bounds(
    seed, kind, n_units, n_features, dtype, offset, scale, count, bits, scoring, metric
):
    problem = make_problem(kind, np.random.default_rng(seed), 400, n_units, n_features)
    X, codebook = (frozen((points + offset) * scale, dtype) for points in problem)
    # With no spread to take a scale from, far rows are left to the exhaustive scan.
    assume(np.ptp(codebook, axis=0).any())
    plan = Plan(frame_codebook(codebook), Request(get_metric(metric).form.norm, count == 2))
    if scoring == "differences" or metric != "euclidean":
        plan = by_differences(plan)
    elif scoring == "axes":
        plan = plan._replace(frame=Projection(plan.frame, 2 * PANEL).frame(PANEL))
    if not plan.request.by_differences:
        plan = with_bits(plan, bits)
    found = sweep(X, plan.frame, plan.request, True)
    np.testing.assert_array_equal(sweep(X, plan.frame, plan.request).unit, found.unit)
    twins.assert_exact_winners(X, codebook, found.unit, found.distance, metric)

    pruned = sweep_balls(X, partition_units(plan.frame, plan.request, min(n_units, 20)), plan)
    twins.assert_exact_winners(X, codebook, pruned.unit, pruned.distance, metric)
    np.testing.assert_array_equal(pruned.unit, found.unit)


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
    planner = Planner(lambda numbers: frozen(X[numbers]), len(X))
    return X, planner.plan(Plan(frame_codebook(codebook), Request(L2)), False)


def test_clustered_rows_score_few_units():
    X, plan = plan_for("clusters", 10)
    assert sweep_balls(X, plan.partition, plan).counters[SCORED] < 0.2 * len(X) * 1000


def test_a_flat_map_is_scored_in_few_dimensions():
    assert plan_for("sheet", 300)[1].frame.units.values.shape[1] < 50


def test_far_groups_are_scored_by_differences():
    assert plan_for("far groups", 30)[1].request.by_differences


def test_noise_gets_the_plain_sweep():
    plan = plan_for("noise", 48)[1]
    assert plan.partition is None
    assert len(plan.frame.axes) == 0


@pytest.mark.parametrize("bits", INTEGER_BITS)
@pytest.mark.parametrize("kind", ["signs", "heavy tails", "clusters"])
def test_integer_sums_do_not_overflow_on_wide_rows(kind, bits):
    """In 8 bits, 140,000 products of 127 x 127 would pass 2^31; in 16 bits, three would."""
    problem = make_problem(kind, np.random.default_rng(0), 20, 9, 140_001)
    X, codebook = (frozen(points, np.float32) for points in problem)
    plan = with_bits(Plan(frame_codebook(codebook), Request(L2, runner_up=True)), bits)
    found = sweep(X, plan.frame, plan.request, True)
    twins.assert_exact_winners(X, codebook, found.unit, found.distance)


@pytest.mark.parametrize("bits", INTEGER_BITS)
@pytest.mark.parametrize("n_features", [64, 66, 130, 515])
@pytest.mark.parametrize("period", [1, 2, 4, 8, 64])
def test_integer_sums_do_not_overflow_where_few_features_hold_a_row(period, n_features, bits):
    """Each row is a unit, or its opposite, with all its length in a part that one sum may take."""
    rng = np.random.default_rng(period)
    used = np.arange(n_features) // period % 2 == rng.integers(2, size=(30, 1))
    used &= np.arange(n_features) < rng.integers(period, n_features + 1, size=(30, 1))
    points = used * rng.choice([-1.0, 1.0], used.shape, p=[0.1, 0.9])
    codebook = frozen(np.vstack([points, -points]), np.float32)
    X = frozen(codebook + 1e-3 * rng.normal(size=codebook.shape), np.float32)
    plan = with_bits(Plan(frame_codebook(codebook), Request(L2, runner_up=True)), bits)
    found = sweep(X, plan.frame, plan.request, True)
    twins.assert_exact_winners(X, codebook, found.unit, found.distance)


@pytest.mark.parametrize("n_axes", [0, 2 * PANEL])
def test_runs_of_features_and_their_last_few(n_axes):
    for n_features in 255, 256, 257, 515, 1100:
        problem = make_problem("sheet", np.random.default_rng(0), 150, 40, n_features)
        X, codebook = (frozen(points + 100, np.float32) for points in problem)
        frame = frame_codebook(codebook)
        frame = Projection(frame, n_axes).frame(n_axes) if n_axes else frame
        found = sweep(X, frame, Request(L2, runner_up=True), True)
        twins.assert_exact_winners(X, codebook, found.unit, found.distance)


@pytest.mark.skipif(not INTEGER_BITS, reason="this CPU has no quick integer products")
def test_wide_noise_is_scored_in_integers_with_few_candidates():
    X, plan = plan_for("noise", 200)
    assert plan.frame.units.quantized.bits in INTEGER_BITS
    assert sweep(X[:1000], plan.frame, plan.request).counters[MEASURED] < 5000
