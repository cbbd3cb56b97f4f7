"""The grid against distances worked out from the units' positions."""

import numpy as np
import pytest

from fastsom import Grid
from tests import twins

SHAPES = [(1, 1), (1, 2), (2, 1), (2, 2), (2, 3), (1, 7), (4, 5), (6, 4), (3, 3)]
CASES = [
    pytest.param(shape, grid, id=f"{shape}-{twins.grid_id(grid)}")
    for shape in SHAPES
    for grid in twins.GRIDS
    if not (grid["topology"] == "hexagonal" and grid["toroidal"] and shape[0] % 2)
]


@pytest.mark.parametrize(("shape", "options"), CASES)
def test_distances_adjacency_and_edges(shape, options):
    grid = Grid(*shape, *options.values())
    units = np.arange(grid.n_units)
    squared = grid.squared_distances(units[:, None], units)
    np.testing.assert_allclose(squared, twins.grid_distances(*shape, **options) ** 2, atol=1e-12)
    np.testing.assert_array_equal(4 * squared, np.round(4 * squared))

    straight = twins.grid_distances(*shape, **{**options, "grid_metric": "euclidean"})
    touching = (straight > 0) & (straight < 1.5)
    np.testing.assert_array_equal(grid.adjacent(units[:, None], units), touching)
    assert [set(row) - {-1} for row in grid.touching] == [set(np.flatnonzero(t)) for t in touching]
    assert grid.edges.tolist() == np.argwhere(np.triu(np.isclose(straight, 1))).tolist()


def test_hexagonal_positions_shift_the_odd_rows():
    height = 3**0.5 / 2
    expected = [[0, 0], [1, 0], [0.5, height], [1.5, height]]
    np.testing.assert_allclose(Grid(2, 2, "hexagonal").positions, expected)
