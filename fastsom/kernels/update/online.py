"""Online training: one row at a time, with the units in the lanes.

The codebook is kept in blocks of units, four registers wide, feature by feature. A step is one
sweep, which applies the previous row's update to a block and measures it against the next row
while it is in registers. Blocks that the neighbourhood cannot move are only measured.

`find_winner` and `update` are the two halves of a step on their own.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from fastsom.grid import Grid
from fastsom.kernels.arrays import frozen
from fastsom.kernels.core.compiler import inlined, subroutine
from fastsom.kernels.core.cpu import FLOATS, REGISTER_BYTES
from fastsom.kernels.core.memory import aligned_zeros, flush_denormals, load, store
from fastsom.kernels.core.simd import (
    Lanes,
    absolute,
    lane_bits,
    lane_min,
    lowest_lane,
    maximum,
    minimum,
    multiply_add,
    splat,
    square_root,
    where,
)
from fastsom.kernels.core.team import Team
from fastsom.kernels.core.threads import parallel
from fastsom.kernels.core.widths import block_width
from fastsom.kernels.metrics.exact import (
    L2,
    LMAX,
    Form,
)
from fastsom.kernels.update.neighborhoods import GAUSSIAN
from fastsom.kernels.update.rates import fill_gaussian_rates, fill_rates

#: A larger value is often a code for "no data". In float32, the squared differences between the
#: ordinary rows beside it could underflow.
_FLOAT32_PEAK = 2.0**32


class OnlineMap(NamedTuple):
    blocks: np.ndarray  # `(blocks, d, lanes)`
    padding: np.ndarray  # for each lane, 0, or inf if it holds no unit
    distances: np.ndarray  # for each lane, from the latest row; only their order means anything
    rates: np.ndarray  # for each lane, the share of the way that it moves to the latest row
    squared_offsets: np.ndarray  # the grid's
    factors: np.ndarray  # room for `fill_gaussian_rates`; empty where that does not apply
    neighborhood: int
    form: Form


def units_per_block(dtype: DTypeLike) -> int:
    """What `block_width` is in compiled code."""
    return 4 * REGISTER_BYTES // np.dtype(dtype).itemsize


def online_map(codebook: np.ndarray, grid: Grid, neighborhood: int, form: Form) -> OnlineMap:
    """A copy of a `(units, d)` codebook, laid out for online steps."""
    n_units, n_features = codebook.shape
    size = units_per_block(codebook.dtype)
    n_blocks = -(-n_units // size)
    lanes = np.zeros((n_blocks * size, n_features), codebook.dtype)
    lanes[:n_units] = codebook
    blocks = aligned_zeros((n_blocks, n_features, size), codebook.dtype)
    blocks[:] = lanes.reshape(n_blocks, size, n_features).transpose(0, 2, 1)
    padding, distances, rates = (aligned_zeros((len(lanes) + size,), lanes.dtype) for _ in range(3))
    padding[n_units:] = np.inf
    offsets = grid.squared_offsets.astype(codebook.dtype)
    separable = neighborhood == GAUSSIAN and grid.metric == "euclidean"
    factors = np.zeros((3 * separable, max(grid.shape) + FLOATS), codebook.dtype)
    return OnlineMap(blocks, padding, distances, rates, offsets, factors, neighborhood, form)


def codebook_of(som: OnlineMap, n_units: int) -> np.ndarray:
    """A `(units, d)` copy of the weights."""
    return som.blocks.transpose(0, 2, 1).reshape(-1, som.blocks.shape[1])[:n_units].copy()


class VectorSteps:
    """A copy of a codebook that takes online steps. No weight or cell is larger than `peak`."""

    def __init__(
        self,
        codebook: np.ndarray,
        grid: Grid,
        neighborhood: int,
        form: Form,
        peak: float,
        missing: bool,
    ) -> None:
        # In float32, a cosine would not tell apart directions within 0.001 of each other.
        single = codebook.dtype == np.float32 and not form.angular
        self._scale = _safe_scale(peak, single)
        self._map = online_map(codebook * self._scale, grid, neighborhood, form)
        self._n_units, self._fused = grid.n_units, form.norm == L2 and not (form.centred or missing)
        #: About how long one step takes.
        self.nanoseconds = 100 + self._map.blocks.nbytes / (2 * FLOATS)

    @property
    def codebook(self) -> np.ndarray:
        return codebook_of(self._map, self._n_units) / self._scale

    def take(self, X: np.ndarray, sigmas: np.ndarray, learning_rates: np.ndarray) -> None:
        """One step for each row of X, in order."""
        _take_steps(1, 0, self._map, frozen(X * self._scale), sigmas, learning_rates, self._fused)


def _safe_scale(peak: float, single: bool) -> np.floating:
    """A power of two that lifts all values as high as their sums of squares allow, which leaves
    the most room below for small differences. Its type is the one that the steps work in."""
    exponent = math.frexp(peak)[1]
    if single and peak <= _FLOAT32_PEAK:
        return np.float32(2.0 ** min(48 - exponent, 120))
    return np.float64(2.0 ** min(480 - exponent, 1000))


@parallel
def _take_steps(
    team: Team,
    som: OnlineMap,
    X: np.ndarray,
    sigmas: np.ndarray,
    learning_rates: np.ndarray,
    fused: bool,
) -> None:
    # A weight that follows a feature of zeros decays into the denormal range and stays there.
    flushed_before = flush_denormals(True)
    last = X.shape[0] - 1
    winner = find_winner(som, X, 0)
    for row in range(last):
        if fused:
            _set_rates(som, winner, sigmas[row], learning_rates[row])
            winner = _update_and_find_next(som, X, row)
        else:
            update(som, X, row, winner, sigmas[row], learning_rates[row])
            winner = find_winner(som, X, row + 1)
    update(som, X, last, winner, sigmas[last], learning_rates[last])
    flush_denormals(flushed_before)


@inlined
def _set_rates(som: OnlineMap, winner: int, sigma: float, learning_rate: float) -> None:
    if som.factors.shape[0]:
        fill_gaussian_rates(
            som.rates, som.squared_offsets, som.factors, winner, sigma, learning_rate
        )
    else:
        fill_rates(som.rates, som.squared_offsets, som.neighborhood, winner, sigma, learning_rate)


@subroutine
def update(
    som: OnlineMap, X: np.ndarray, row: int, winner: int, sigma: float, learning_rate: float
) -> None:
    """Move the winner's neighbourhood towards a row, in the features that the row has."""
    blocks, width = som.blocks, block_width(som.blocks)
    _set_rates(som, winner, sigma, learning_rate)
    for block in range(blocks.shape[0]):
        rate = load(som.rates, block * width, width)
        if lane_bits(rate > 0):
            for j in range(blocks.shape[1]):
                x = X[row, j]
                if x == x:
                    w = load(blocks, (block, j, 0), width)
                    store(blocks, (block, j, 0), multiply_add(rate, x - w, w))


@subroutine
def find_winner(som: OnlineMap, X: np.ndarray, row: int) -> int:
    """The unit nearest to a row, in the features that the row has."""
    blocks, form, width = som.blocks, som.form, block_width(som.blocks)
    nearest = splat(math.inf, blocks, width)
    for block in range(blocks.shape[0]):
        total = load(som.padding, block * width, width)
        if form.angular:
            total -= _similarities(blocks, block, X, row, form.centred)
        else:
            for j in range(blocks.shape[1]):
                x = X[row, j]
                if x == x:
                    difference = x - load(blocks, (block, j, 0), width)
                    if form.norm == L2:
                        total = multiply_add(difference, difference, total)
                    elif form.norm == LMAX:
                        total = maximum(absolute(difference), total)
                    else:
                        total += absolute(difference)
        store(som.distances, block * width, total)
        nearest = minimum(total, nearest)
    return _first_at(som, nearest)


@inlined
def _update_and_find_next(som: OnlineMap, X: np.ndarray, row: int) -> int:
    blocks, width = som.blocks, block_width(som.blocks)
    n_blocks, n_features, _ = blocks.shape
    nearest = splat(math.inf, blocks, width)
    for turn in range(n_blocks):
        # Going back and forth starts each sweep on the blocks that are still in the cache.
        block = n_blocks - 1 - turn if row & 1 else turn
        total = load(som.padding, block * width, width)
        rate = load(som.rates, block * width, width)
        if som.form.angular:
            total -= _update_and_compare(blocks, block, X, row, rate)
        elif lane_bits(rate > 0):
            for j in range(n_features):
                w = load(blocks, (block, j, 0), width)
                w = multiply_add(rate, X[row, j] - w, w)
                store(blocks, (block, j, 0), w)
                difference = X[row + 1, j] - w
                total = multiply_add(difference, difference, total)
        else:
            for j in range(n_features):
                difference = X[row + 1, j] - load(blocks, (block, j, 0), width)
                total = multiply_add(difference, difference, total)
        store(som.distances, block * width, total)
        nearest = minimum(total, nearest)
    return _first_at(som, nearest)


@inlined
def _update_and_compare(
    blocks: np.ndarray, block: int, X: np.ndarray, row: int, rate: Lanes
) -> Lanes:
    """Move a block towards a row, and give its `_similarities` by cosine with the next."""
    width, moves = block_width(blocks), lane_bits(rate > 0)
    product = squared = splat(0, blocks, width)
    for j in range(blocks.shape[1]):
        w = load(blocks, (block, j, 0), width)
        if moves:
            w = multiply_add(rate, X[row, j] - w, w)
            store(blocks, (block, j, 0), w)
        product, squared = multiply_add(w, X[row + 1, j], product), multiply_add(w, w, squared)
    return where(squared > 0, product / square_root(squared), 0)


@inlined
def _first_at(som: OnlineMap, nearest: Lanes) -> int:
    """The lowest unit whose distance is the least of `nearest`."""
    least, width = lane_min(nearest), block_width(som.blocks)
    winner = 0
    for block in range(som.blocks.shape[0] - 1, -1, -1):  # No early exit: it would mispredict.
        lanes = lane_bits(load(som.distances, block * width, width) == least)
        winner = block * width + lowest_lane(lanes | 1 << width - 1) if lanes else winner
    return winner


@inlined
def _similarities(blocks: np.ndarray, block: int, X: np.ndarray, row: int, centred: bool) -> Lanes:
    """Each unit's cosine or correlation with a row, times the row's length."""
    width = block_width(blocks)
    w_origin = w_mean = product = squared = splat(0, blocks, width)
    x_origin = x_mean = 0.0
    if centred:
        # Measuring from the first value makes a constant row or unit exactly zero.
        count = 0
        for j in range(blocks.shape[1]):
            if X[row, j] == X[row, j]:
                if count == 0:
                    x_origin, w_origin = X[row, j], load(blocks, (block, j, 0), width)
                x_mean += X[row, j] - x_origin
                w_mean += load(blocks, (block, j, 0), width) - w_origin
                count += 1
        x_mean, w_mean = x_mean / count, w_mean / count
    for j in range(blocks.shape[1]):
        if X[row, j] == X[row, j]:
            w = load(blocks, (block, j, 0), width) - w_origin - w_mean
            product = multiply_add(w, X[row, j] - x_origin - x_mean, product)
            squared = multiply_add(w, w, squared)
    return where(squared > 0, product / square_root(squared), 0)
