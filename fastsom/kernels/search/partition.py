"""Dividing the units into balls, and sorting rows so that a tile's rows share theirs."""

from typing import NamedTuple

import numpy as np

from fastsom.kernels.arrays import frozen
from fastsom.kernels.core.compiler import kernel
from fastsom.kernels.core.cpu import LANES, PANEL, padded
from fastsom.kernels.core.sorting import sort_by_key
from fastsom.kernels.core.team import Team, scratch
from fastsom.kernels.core.threads import parallel, thread_count
from fastsom.kernels.distances.radii import radii_from
from fastsom.kernels.metrics.exact import L2
from fastsom.kernels.search.balls import Balls
from fastsom.kernels.search.frame import (
    Frame,
    frame_codebook,
    in_integers,
    pack_points,
    points_of,
    unbiased,
)
from fastsom.kernels.search.scores import Request
from fastsom.kernels.search.sweep import RowOrder, sweep
from fastsom.kernels.update.sums import UnitSums

_GOLDEN_RATIO = 0.6180339887498949
#: Small chunks stay in the cache and share out well; large ones make for tiles of closer rows.
_ROWS_PER_BALL_IN_A_CHUNK = 256


class Partition(NamedTuple):
    frame: Frame  # with its slots in the order of the balls
    balls: Balls
    home: np.ndarray  # each unit's ball

    @property
    def n_balls(self) -> int:
        return len(self.balls.first_panel) - 1


def spread_rows(n_rows: int, count: int) -> np.ndarray:
    """`count` sorted row numbers, one from each stretch of the rows, in step with no period."""
    if count >= n_rows:
        return np.arange(n_rows)
    steps = np.arange(count)
    return ((steps + steps * _GOLDEN_RATIO % 1) * (n_rows / count)).astype(np.intp)


def partition_units(
    frame: Frame, request: Request, n_balls: int, earlier: np.ndarray | None = None
) -> Partition:
    """Balls from one step of k-means on the frame's points. It starts from the `home` of an
    `earlier` partition, if that fits."""
    points = frozen(points_of(frame), frame.codebook.dtype)  # So no kernel compiles for another.
    sums = UnitSums(n_balls, points.shape[1])
    if earlier is None or len(earlier) != len(points) or not 0.8 < earlier.max() / n_balls < 1:
        earlier = _nearest(points, _seeds(points, n_balls))
    sums.add(points, earlier)
    used = sums.mass > 0
    centres = sums.means()[used].astype(np.float32).astype(points.dtype)
    home = _nearest(points, centres)
    sizes = np.bincount(home, minlength=len(centres))
    if not sizes.all():
        used = sizes > 0
        centres, sizes, home = centres[used], sizes[used], (np.cumsum(used) - 1)[home]

    first_panel = np.concatenate([[0], np.cumsum(-(-sizes // PANEL))])
    ids, radius = np.full(PANEL * first_panel[-1], -1), np.empty(first_panel[-1], np.float32)
    centres = frozen(centres)
    radii = radii_from(request.norm, points, centres, home)
    # Within a ball the outermost units come first, so that later panels have smaller radii.
    _fill_slots(np.argsort(-radii), home, radii, PANEL * first_panel, ids, radius)
    units, packed_centres = (
        pack_points(frozen(points, np.float32), ids),
        pack_points(frozen(centres, np.float32)),
    )
    if request.by_differences:
        units, packed_centres = unbiased(units), unbiased(packed_centres)
    bits = frame.units.quantized.bits
    units, packed_centres = in_integers(units, bits), in_integers(packed_centres, bits)
    return Partition(frame._replace(units=units), Balls(packed_centres, first_panel, radius), home)


def sort_by_nearest_ball(X: np.ndarray, partition: Partition, request: Request) -> RowOrder:
    """Order the rows by a rough search of the balls' centres."""
    frame = partition.frame._replace(units=partition.balls.centres)
    nearest = sweep(X, frame, request._replace(rough=True, runner_up=False)).unit[:, 0]
    return _sort_rows(nearest, np.arange(partition.n_balls), partition.n_balls)


def sort_by_guess(guess: np.ndarray, partition: Partition) -> RowOrder:
    """Order the rows by a unit that is near each: by its ball, and then by its number."""
    rank = np.empty_like(partition.home)
    rank[partition.home.argsort(kind="stable")] = np.arange(len(rank))
    return _sort_rows(guess, rank, partition.n_balls)


def _sort_rows(guess: np.ndarray, rank: np.ndarray, n_balls: int) -> RowOrder:
    """Order the rows by `rank[guess]`, within chunks. A guess of -1 counts as 0."""
    threads = thread_count()
    per_thread = len(guess) / (threads * _ROWS_PER_BALL_IN_A_CHUNK * n_balls)
    chunk = padded(-(-len(guess) // (threads * max(1, round(per_thread)))), LANES)
    rows = np.empty(padded(len(guess), LANES), np.uint32)
    _sort_chunks(-(-len(guess) // chunk), 2 * chunk, guess, rank, chunk, rows)
    rows[len(guess) :] = rows[len(guess) - 1]
    return RowOrder(rows, chunk)


def _seeds(points: np.ndarray, count: int) -> np.ndarray:
    """Half are spread evenly. The rest go where those serve worst, mostly to the lone units between
    clusters, which would otherwise give every ball a large radius."""
    even = frozen(points[spread_rows(len(points), -(-count // 2))])
    need = np.cumsum(np.square(radii_from(L2, points, even, _nearest(points, even))))
    marks = (np.arange(count // 2) + 0.5) * (need[-1] / max(count // 2, 1))
    return np.concatenate([even, points.take(need.searchsorted(marks), axis=0, mode="clip")])


def _nearest(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    found = sweep(points, frame_codebook(frozen(centres)), Request(L2, rough=True))
    return np.maximum(found.unit[:, 0], 0)


@kernel
def _fill_slots(
    outermost_first: np.ndarray,
    home: np.ndarray,
    radii: np.ndarray,
    next_slot: np.ndarray,
    ids: np.ndarray,
    radius: np.ndarray,
) -> None:
    for unit in outermost_first:
        slot = next_slot[home[unit]]
        next_slot[home[unit]] += 1
        ids[slot] = unit
        if slot % PANEL == 0:
            radius[slot // PANEL] = radii[unit] * (1 + 1e-6)


@parallel
def _sort_chunks(
    team: Team,
    guess: np.ndarray,
    rank: np.ndarray,
    chunk: int,
    rows: np.ndarray,
) -> None:
    keys = scratch(team, np.uint32, (chunk,))
    numbers = scratch(team, np.uint32, (chunk,))
    places = scratch(team, np.uint32, rank.shape)
    for i in range(chunk):
        numbers[i] = i
    for task in team:
        first = task * chunk
        guesses, in_order = guess[first : first + chunk], rows[first : first + chunk]
        for i in range(guesses.shape[0]):
            keys[i] = rank[np.uint64(max(guesses[i], 0))]
        sort_by_key(numbers[: guesses.shape[0]], keys, places, 0, in_order)
        for i in range(guesses.shape[0]):
            in_order[i] += first
