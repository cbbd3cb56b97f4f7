"""The distance of each row from one point of its own, which needs none of a search's filtering."""

import numpy as np

from fastsom.kernels.core.team import Team
from fastsom.kernels.core.threads import parallel
from fastsom.kernels.metrics.exact import norm_distance

_CELLS_PER_TASK = 1 << 15
_THE_FIRST = np.empty(0, np.intp)


def radii_from(
    norm: int, X: np.ndarray, points: np.ndarray, own: np.ndarray = _THE_FIRST
) -> np.ndarray:
    """From `points[own[row]]`, or else from the first point. `X` and `points` are `frozen`.

    NaN cells are left out, and an infinite one gives a radius that is not finite.
    """
    radii, step = np.empty(len(X)), 1 + _CELLS_PER_TASK // (X.shape[1] + 20)
    _fill_radii(-(-len(X) // step), 0.15 * _CELLS_PER_TASK, step, norm, X, points, own, radii)
    return radii


@parallel
def _fill_radii(
    team: Team,
    step: int,
    norm: int,
    X: np.ndarray,
    points: np.ndarray,
    own: np.ndarray,
    radii: np.ndarray,
) -> None:
    for task in team:
        for row in range(task * step, min((task + 1) * step, X.shape[0])):
            point = max(own[np.uint64(row)], 0) if own.shape[0] else 0
            radii[np.uint64(row)] = norm_distance(norm, X, row, points, point)
