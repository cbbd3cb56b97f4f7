"""Outlines, edges and borders of a grid's cells, as arrays of `(x, y)`. Nothing here draws."""

import numpy as np

from fastsom.grid import Grid


def cell_outline(grid: Grid) -> np.ndarray:
    """`(4 or 6, 2)`: the corners of a cell that is centred on the origin."""
    if not grid.hexagonal:
        return np.array([[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]])
    angles = np.radians(np.arange(30, 390, 60))
    return np.column_stack([np.cos(angles), np.sin(angles)]) / np.sqrt(3)


def glyph_side(grid: Grid) -> float:
    """The side of a square that fits in a cell with a small margin."""
    return 0.7 if grid.hexagonal else 0.9


def edge_steps(grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """For each of `grid.edges`, where it starts and the step to its other end, `(m, 2)` each.

    Steps go right or down, so an edge that wraps round a torus leaves the map.
    """
    first, second = grid.positions[grid.edges.T]
    steps = second - first
    if grid.toroidal:
        row_height = grid.positions[-1, 1] / max(grid.rows - 1, 1) or 1.0
        period = np.array([grid.cols, grid.rows * row_height])
        steps -= period * (np.abs(steps) > 1.25) * np.sign(steps)
    backwards = np.where(steps[:, 1] == 0, steps[:, 0], steps[:, 1])[:, None] < 0
    return np.where(backwards, second, first), np.where(backwards, -steps, steps)


def edge_directions(grid: Grid) -> dict[str, np.ndarray]:
    """For each direction of the grid, which of `grid.edges` run along it."""
    right, down = edge_steps(grid)[1].T
    if not grid.hexagonal:
        return {"horizontal": down == 0, "vertical": down > 0}
    return {"horizontal": down == 0, "down_left": right < 0, "down_right": (right > 0) & (down > 0)}


def borders(grid: Grid, groups: np.ndarray) -> np.ndarray:
    """`(m, 2, 2)`: the cell sides between units of different groups; on both rims of a torus."""
    first, second = groups.ravel()[grid.edges.T]
    parted = first != second
    starts, steps = (values[parted] for values in edge_steps(grid))
    middles = starts + steps / 2
    ends = grid.positions[grid.edges[parted]].sum(axis=1) - starts
    wraps = ~np.isclose(starts + steps, ends).all(axis=1)
    middles = np.vstack([middles, (ends - steps / 2)[wraps]])
    steps = np.vstack([steps, steps[wraps]])
    outline = cell_outline(grid)
    half_sides = steps[:, ::-1] * [1, -1] * np.linalg.norm(outline[1] - outline[0]) / 2
    return np.stack([middles - half_sides, middles + half_sides], axis=1)


def wedges(
    centers: np.ndarray, radii: np.ndarray, starts: np.ndarray, shares: np.ndarray
) -> np.ndarray:
    """`(m, corners, 2)`: slices of pies, clockwise from the top; `starts` and `shares` in turns."""
    angles = 2 * np.pi * (starts[:, None] + shares[:, None] * np.linspace(0, 1, 33))
    arcs = np.stack([np.sin(angles), -np.cos(angles)], axis=2) * radii[:, None, None]
    return centers[:, None] + np.pad(arcs, [(0, 0), (1, 0), (0, 0)])
