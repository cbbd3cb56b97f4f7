"""From a map's parameters to a training run: the checks, the automatic choices and the start."""

import math
import os
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from fastsom.checks import check_choice, check_flag, check_whole, is_auto, is_whole, refuse
from fastsom.grid import Grid, shared_grid
from fastsom.inputs import check_seed, make_generator
from fastsom.kernels.arrays import as_matrix, check_cells
from fastsom.kernels.metrics import metric_code
from fastsom.kernels.neighborhoods import neighborhood_code
from fastsom.kernels.rows import Rows
from fastsom.training import batch, online, start
from fastsom.training.epochs import Epoch, Rule
from fastsom.training.schedules import AUTO_LEARNING_RATE, DECAYS, auto_sigma, make_schedule

if TYPE_CHECKING:
    from fastsom.som import SOM

MOST_UNITS = 4_000_000
#: Training holds the codebook, the sums and their smoothing, mostly in float64.
_BYTES_PER_WEIGHT = 48


def check_parameters(som: "SOM") -> None:
    """Refuse a bad parameter. The grid checks its own."""
    if not is_auto(som.shape):
        pair = isinstance(som.shape, (tuple, list)) or np.ndim(som.shape) == 1
        if not (pair and len(som.shape) == 2 and all(is_whole(side, 1) for side in som.shape)):
            refuse("shape", som.shape, "'auto' or (rows, cols), two whole numbers of at least 1")
    check_choice("method", som.method, ("batch", "online"))
    check_choice("decay", som.decay, DECAYS)
    check_choice("missing", som.missing, ("error", "ignore"))
    neighborhood_code(som.neighborhood)
    metric_code(som.metric)
    if not is_auto(som.sigma):
        make_schedule("sigma", som.sigma, som.decay)
    if not is_auto(som.learning_rate):
        make_schedule("learning_rate", som.learning_rate, som.decay, most=1)
    if not (is_auto(som.n_epochs) or is_whole(som.n_epochs, 0)):
        refuse("n_epochs", som.n_epochs, "'auto' or a whole number of at least 0")
    if som.n_steps is not None:
        check_whole("n_steps", som.n_steps, 0)
        if som.method != "online":
            refuse("n_steps", som.n_steps, "None unless method='online'")
    if (isinstance(som.init, str) or np.ndim(som.init) < 2) and str(som.init) not in start.STARTS:
        refuse("init", som.init, "'pca', 'sample', 'random' or an array of weights")
    check_flag("shuffle", som.shuffle)
    check_seed(som.random_state)
    if not is_whole(som.verbose, 0):
        check_flag("verbose", som.verbose)


def make_grid(som: "SOM", shape: Any, n_features: int) -> Grid:
    """The grid of a map of this shape, unless it is too large."""
    rows, cols = map(int, shape)
    needed = rows * cols * (n_features + 16) * _BYTES_PER_WEIGHT
    posix = hasattr(os, "sysconf")
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") if posix else math.inf
    if rows * cols > MOST_UNITS or needed > memory:
        raise ValueError(
            f"A map of shape {(rows, cols)} with {n_features} features is too large: it needs "
            f"about {needed / 1e9:,.1f} GB of memory. A map must fit in this machine's memory and "
            f"have at most {MOST_UNITS:,} units; choose a smaller shape."
        )
    return shared_grid(rows, cols, som.topology, som.toroidal, som.grid_metric)


class Run:
    """One training run of a map whose parameters are checked."""

    def __init__(self, som: "SOM", rows: Rows) -> None:
        self._som, self._rows = som, rows
        self.grid = make_grid(som, self._shape(), rows.n_features)
        self.rule = Rule(self.grid, neighborhood_code(som.neighborhood), metric_code(som.metric))
        self.start = self._start().astype(rows.dtype)

    def epochs(self) -> tuple[int, Iterator[Epoch]]:
        """The number of epochs, and the epochs themselves, each trained when it is asked for."""
        som, rows, rule = self._som, self._rows, self.rule
        widths = auto_sigma(self.grid, som.neighborhood) if is_auto(som.sigma) else som.sigma
        sigma = make_schedule("sigma", widths, som.decay)
        automatic = is_auto(som.n_epochs)
        if som.method == "batch":
            sigmas = sigma.values(batch.auto_epoch_count(rows) if automatic else som.n_epochs)
            subsets = (
                batch.early_subsets(rows, rule, sigmas, lambda: self._random) if automatic else []
            )
            return len(sigmas), batch.batch_epochs(rows, self.start, rule, sigmas, subsets)

        rates = AUTO_LEARNING_RATE if is_auto(som.learning_rate) else som.learning_rate
        rate = make_schedule("learning_rate", rates, som.decay, most=1)
        per_epoch = online.rows_with_weight(rows)
        n_steps = som.n_steps
        if n_steps is None:
            n_steps = online.auto_step_count(rows, rule) if automatic else som.n_epochs * per_epoch
        shuffler = self._random if som.shuffle else None
        epochs = online.online_epochs(rows, self.start, rule, sigma, rate, int(n_steps), shuffler)
        return math.ceil(n_steps / per_epoch), epochs

    @cached_property
    def _random(self) -> np.random.Generator:
        return make_generator(self._som.random_state)

    @cached_property
    def _plane(self) -> start.Plane:
        return start.principal_plane(self._rows)

    def _shape(self) -> Any:
        som = self._som
        if not is_auto(som.shape):
            return som.shape
        if isinstance(som.init, str):
            even_rows = som.topology == "hexagonal" and bool(som.toroidal)
            return start.auto_shape(self._rows, self._plane, even_rows)
        if np.ndim(som.init) != 3:
            refuse("shape", som.shape, "(rows, cols) when init has the shape (rows * cols, d)")
        return np.shape(som.init)[:2]

    def _start(self) -> np.ndarray:
        init, grid, rows = self._som.init, self.grid, self._rows
        if isinstance(init, str):
            if init == "pca":
                return start.pca_start(self._plane, grid)
            draw = start.sample_start if init == "sample" else start.random_start
            return draw(rows, grid, self._random)
        flat, full = (grid.n_units, rows.n_features), (*grid.shape, rows.n_features)
        if np.shape(init) not in (flat, full):
            raise ValueError(f"init must have the shape {full} or {flat}; got {np.shape(init)}.")
        codebook = as_matrix("init", np.reshape(init, flat))
        check_cells("init", codebook)
        return codebook
