"""Coordinates in the span of a few units, in which each row has the winner that it has in full."""

import numpy as np

from fastsom.kernels.arrays import frozen
from fastsom.kernels.core.cpu import LANES, PANEL, padded
from fastsom.kernels.core.memory import store_line
from fastsom.kernels.core.team import Team, scratch
from fastsom.kernels.core.threads import parallel
from fastsom.kernels.linear.matmul import matmul
from fastsom.kernels.search import costs
from fastsom.kernels.search.frame import FEATURES_AT_A_TIME, Frame, frame_codebook
from fastsom.kernels.search.projection import Projection, project_tile
from fastsom.kernels.search.workspace import FARTHEST, rows_from


class Span:
    """Of a `frozen` codebook. Coordinates have only float32's digits, on its frame's scale."""

    def __init__(self, codebook: np.ndarray) -> None:
        self._width = len(codebook) - 1
        n_axes = padded(self._width, PANEL)
        self._frame = Projection(frame_codebook(codebook), n_axes).frame(n_axes)

    def coordinates(self, X: np.ndarray) -> np.ndarray:
        """`(rows, units - 1)`, in the codebook's dtype; 0 for a row too far away to score."""
        frame = self._frame
        result = np.empty((len(X), self._width), frame.codebook.dtype)
        cost = LANES * costs.scoring(len(frame.axes) + 12, X.shape[1])
        _project(-(-len(X) // LANES), cost, frozen(X, result.dtype), frame, result)
        return frozen(result)

    def points(self, coordinates: np.ndarray) -> np.ndarray:
        """The other way, in float64."""
        axes = self._frame.axes[: self._width].astype(np.float64)
        return self._frame.centre + matmul(coordinates.astype(np.float64), axes) / self._frame.scale


@parallel
def _project(team: Team, X: np.ndarray, frame: Frame, result: np.ndarray) -> None:
    rows = scratch(team, np.uint32, (2 * LANES,))
    run = scratch(team, np.float32, (FEATURES_AT_A_TIME, LANES))
    tile = scratch(team, np.float32, (len(frame.axes) + 2, LANES))
    for task in team:
        rows_from(task * LANES, len(X), rows)
        store_line(tile, len(tile) - 1, project_tile(X, rows, frame, run, tile))
        for lane in range(LANES):
            near = tile[len(tile) - 1, lane] < FARTHEST
            for axis in range(result.shape[1]):
                result[rows[lane], axis] = -tile[axis, lane] if near else 0
