"""A small matrix product on the register tile.

It stands in for BLAS, whose threads keep spinning after a call and then fight Numba's for the
cores, and whose rounding may depend on its thread count.
"""

import numpy as np

from fastsom.kernels.core.cpu import DOUBLES, PANEL
from fastsom.kernels.core.memory import load_first, store_first
from fastsom.kernels.core.panel import add_products, spaced, zero_panel
from fastsom.kernels.core.team import Team
from fastsom.kernels.core.threads import parallel

_WIDTH = 2 * DOUBLES


def matmul(A: np.ndarray, B: np.ndarray, transpose_a: bool = False) -> np.ndarray:
    """`A @ B` or `A.T @ B`, for C-ordered float64 matrices."""
    n_rows = A.shape[1 if transpose_a else 0]
    product = np.empty((n_rows, B.shape[1]))
    cost = 0.02 * PANEL * len(B) * max(B.shape[1], _WIDTH)
    _matmul(-(-n_rows // PANEL), cost, A, B, transpose_a, product)
    return product


@parallel
def _matmul(
    team: Team, A: np.ndarray, B: np.ndarray, transpose_a: bool, product: np.ndarray
) -> None:
    n_rows, n_cols = product.shape
    row_step, inner_step = (1, A.shape[1]) if transpose_a else (A.shape[1], 1)
    for task in team:
        first = task * PANEL
        starts = spaced(first * row_step, row_step, n_rows - first)
        for col in range(0, n_cols, _WIDTH):
            sums = zero_panel(np.float64, _WIDTH)
            for k in range(B.shape[0]):
                b = load_first(B, (k, col), _WIDTH, n_cols - col)
                sums = add_products(sums, b, A, starts, k * inner_step)
            for i in range(PANEL):
                if first + i < n_rows:
                    store_first(product, (first + i, col), sums[i], n_cols - col)
