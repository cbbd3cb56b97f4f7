"""The self-organizing map, as a scikit-learn transformer."""

from copy import copy
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from fastsom.checks import refuse
from fastsom.estimators.base import all_or_nothing
from fastsom.estimators.fitted import FittedMap, blank_features, check_weights
from fastsom.estimators.inputs import checked_rows, is_dask_array, make_generator
from fastsom.estimators.map_parameters import MapParameters
from fastsom.estimators.parameters import check_parameters
from fastsom.grid import Grid
from fastsom.kernels.arrays import as_matrix, unmasked, working_dtype
from fastsom.kernels.core.threads import thread_limit
from fastsom.kernels.metrics import get_metric
from fastsom.rows.dense import Rows
from fastsom.storage.state import Saved
from fastsom.training.outcome import HISTORY, Trained, run_epochs, with_progress_bar
from fastsom.training.settings import Settings
from fastsom.training.stream import first_chunk, next_chunk
from fastsom.training.stream_state import Stream
from fastsom.training.summary import unit_means
from fastsom.training.trainer import Trainer


class SOM(FittedMap, MapParameters):
    """A self-organizing map: a grid of units whose weights follow the data, neighbours together.

    X may be an array or a table, a memory map, a SciPy sparse matrix or a Dask array. For a Dask
    array, the results that have an entry for each row are lazy.

    Parameters
    ----------
    shape : (rows, cols), "auto" or "fine"
        `(1, n)` is a chain. "auto" gives about `5 * sqrt(n_rows)` units, with sides in the ratio
        of the data's first two principal deviations. "fine" doubles that, as far as 1,000 units
        and two rows a unit allow.
    topology : "rectangular" or "hexagonal"
    toroidal : bool
        Whether opposite edges meet. A hexagonal torus needs an even number of rows.
    grid_metric : "euclidean", "manhattan" or "chebyshev"
        The distance g between units. A hexagonal grid takes only "euclidean".
    method : "batch" or "online"
        A batch epoch sets `w_j = sum_i h(j, winner_i) x_i / sum_i h(j, winner_i)`. An online step
        is `w_j += rate * h(j, winner) * (x - w_j)`.
    neighborhood : "gaussian", "bubble", "triangle", "epanechnikov" or "kronecker"
        The function h: `exp(-g^2 / (2 sigma^2))`; 1 where `g <= sigma`; `max(0, 1 - g / (sigma +
        1))`; `max(0, 1 - (g / (sigma + 1))^2)`; 1 for the winner alone.
    sigma : number, (start, end), "auto" or "narrow"
        "auto" goes from a third of the longer side to about 1, and lower on a map of a few units.
        "narrow" goes on until neighbours hardly pull: the map fits closer, and is less smooth.
    learning_rate : number, (start, end) or "auto"
        For online training, up to 1. "auto" is `(0.5, 0.01)`.
    decay : "exponential", "linear" or "inverse"
        How sigma and the rate go from start to end.
    n_epochs : int or "auto"
        A number runs the textbook algorithm, with every row in each epoch; 0 keeps the start.
        "auto" reaches the map of some fifty such epochs far sooner, and guards against balanced
        tables, absurd cells and rare groups. It ends on every row.
    n_steps : int, optional
        For online training: this many single-row steps, in place of `n_epochs`.
    init : "pca", "sample", "random" or array of shape (rows, cols, d) or (rows * cols, d)
        A sheet on the first two principal axes; random rows; uniform in each feature's range.
    metric : "euclidean", "manhattan", "chebyshev", "cosine", "correlation", "tanimoto" or function
        The distance from a row to a unit, in training and in every method. A function is compiled
        by `numba.njit`, and takes two one-dimensional arrays.
    missing : "error" or "ignore"
        "ignore" uses only the features that a row has. A row with none wins no unit: it gets
        -1 at distance NaN, and counts in no measure.
    shuffle : bool
        Whether online training takes the rows in a new random order in each epoch.
    warm_start : bool
        Whether `fit` goes on from the fitted weights, in place of `init`. An automatic sigma and
        learning rate then go on from where they stopped, which refines the map.
    tol : float
        Stop early, once two epochs in a row change the quantization error by at most this share.
        If sigma is still wide by then, a few quick epochs first take it to its end. 0 never stops.
    callback : function, optional
        `fit` calls `callback(som)` after each epoch, with a fitted copy of the map as it stands,
        which can be measured or saved. Training stops there if it returns True.
    random_state : int or NumPy generator, optional
        The same seed gives the same bits on one machine, for any `n_jobs`.
    n_jobs : int, optional
        The number of threads; None uses every core.
    verbose : bool
        Whether to show a progress bar.

    Attributes
    ----------
    weights_ : array of shape (rows, cols, d)
        float32 for float32 input, else float64.
    labels_ : array of shape (n_rows,)
        Each training row's winner, as `row * cols + col`.
    hits_ : array of shape (rows, cols)
        How many training rows each unit wins, or their total sample weight.
    history_ : dict of arrays with one entry an epoch
        "quantization_error" after it, "adjustment" (the mean distance that units moved in it) and
        "sigma". In early automatic epochs, the error is that of a resample of the rows.
    grid_ : Grid

    Examples
    --------
    >>> X = np.array([[0.0, 0.0], [0.0, 1.0], [10.0, 0.0], [10.0, 1.0]])
    >>> som = SOM((1, 2)).fit(X)
    >>> som.predict(X).tolist(), round(som.quantization_error(X), 2)
    ([0, 0, 1, 1], 0.5)
    """

    saved_state: ClassVar = {
        "stream": Saved("rows cols features", "_stream", optional=True),
        "detached": Saved(attribute="_detached", optional=True),
    }

    @classmethod
    def from_weights(cls, weights: ArrayLike, **params: Any) -> Self:
        """A fitted map with a copy of these `(rows, cols, d)` weights. Each unit has one hit."""
        weights = unmasked(weights)
        if weights.ndim != 3 or not weights.size:
            raise ValueError(f"weights must have the shape (rows, cols, d); got {weights.shape}.")
        som = cls(**{"shape": weights.shape[:2], **params})
        settings = check_parameters(som)
        if settings.shape not in (None, weights.shape[:2]):
            raise ValueError(f"shape is {som.shape}, but the weights are {weights.shape[:2]}.")
        codebook = as_matrix("weights", weights.reshape(-1, weights.shape[2]))
        blank = blank_features(weights) if som.missing == "ignore" else Rows.blank
        check_weights(np.where(np.isin(np.arange(weights.shape[2]), blank), 0, weights), "weights")
        grid = settings.grid(weights.shape[:2], weights.shape[2])
        codebook = codebook.astype(working_dtype(codebook.dtype))
        som._adopt(grid, Trained(codebook, [], np.ones(grid.shape, np.intp)))
        return som

    @all_or_nothing
    def fit(self, X: Any, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        """Train on X, of shape `(n, d)`. In batch training a weight of k is k copies of a row."""
        settings = check_parameters(self)
        warm = self.warm_start and "weights_" in self.__dict__
        rows = checked_rows(self, X, sample_weight, reset=not warm, sized=True)
        with thread_limit(self.n_jobs):
            grid = self._same_grid(settings) if warm else None
            trainer = Trainer(settings, rows, make_generator(self.random_state), grid)
            start = self._codebook.astype(rows.dtype) if warm else trainer.first_codebook
            untrained = not warm or (
                self._trained.last_sigma is None and "labels_" in self.__dict__
            )
            plan = trainer.plan() if untrained else trainer.plan_after(self._trained.last_sigma)
            epochs = trainer.epochs(start, plan)
            if self.verbose:
                epochs = with_progress_bar(epochs, -(-plan.length // trainer.epoch_length))
            blank = self._still_blank(rows, warm)
            callback = (
                None if self.callback is None else partial(self._call_back, trainer.grid, blank)
            )
            self._adopt(
                trainer.grid, run_epochs(rows, trainer.rule, start, epochs, callback), blank
            )
        return self

    @all_or_nothing
    def partial_fit(self, X: Any, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        """Train on one more chunk of a stream, of shape `(n, d)`, without forgetting the others.

        The map keeps a bounded summary of the earlier chunks, so their sizes and order matter
        little. `labels_` and `history_` are then for this chunk, and `hits_` for all so far.

        >>> som = SOM((1, 2))
        >>> for chunk in [[0.0], [1.0]], [[10.0]], [[11.0]]:
        ...     som = som.partial_fit(chunk)
        >>> sorted(som.weights_.round(1).ravel().tolist())
        [0.5, 10.5]
        """
        settings = check_parameters(self)
        first = "weights_" not in self.__dict__
        X = X.compute() if is_dask_array(X) else X
        rows = checked_rows(self, X, sample_weight, True) if first else self._rows(X, sample_weight)
        past = self.__dict__.get("_stream")
        random = make_generator(past.seed if isinstance(past, Stream) else self.random_state)
        with thread_limit(self.n_jobs):
            if first:
                grid, trained, stream = first_chunk(settings, rows, random)
            else:
                grid, before, blank = self._same_grid(settings), self._trained, self._blank
                trained, stream = next_chunk(settings, rows, random, grid, before, past, blank)
        self._adopt(grid, trained, self._still_blank(rows, not first))
        self.__dict__["_stream"] = stream
        return self

    def fit_predict(
        self, X: Any, y: Any = None, sample_weight: ArrayLike | None = None
    ) -> np.ndarray:
        """Train on X and return `labels_`."""
        return self.fit(X, sample_weight=sample_weight).labels_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    @property
    def _stream(self) -> np.ndarray:
        """What a file keeps of a stream: the means of its units, and none of its rows.

        The stream itself has this name in `__dict__`, so that a new fit forgets it too.
        """
        if (past := self.__dict__.get("_stream")) is None:
            raise AttributeError("This map does not come from partial_fit.")
        if isinstance(past, Stream):
            return unit_means(*past.whole[:2], self._query, self.grid_)
        return past

    @_stream.setter
    def _stream(self, saved: Any) -> None:
        if isinstance(saved, dict):  # Format 1 kept the rows.
            saved = unit_means(saved["points"], saved["weights"], self._query, self.grid_)
        self.__dict__["_stream"] = saved

    @property
    def _trained(self) -> Trained:
        history = np.column_stack([self.history_[name] for name in HISTORY]).tolist()
        return Trained(self._codebook, history, self._hits, None, vars(self).get("_detached", ()))

    def _same_grid(self, settings: Settings) -> Grid:
        """The grid on which training goes on from the fitted weights."""
        shape = self.grid_.shape
        if settings.shape not in (None, shape):
            refuse("shape", self.shape, f"{shape} or 'auto' to go on from the fitted map")
        return settings.grid(shape, self.n_features_in_)

    def _still_blank(self, rows: Rows, goes_on: bool) -> np.ndarray:
        """The features that neither these rows have, nor any that the map `goes_on` from."""
        if not rows.missing or (goes_on and not len(self._blank)):
            return Rows.blank
        unobserved = np.flatnonzero(rows.unobserved_features())
        return np.intersect1d(unobserved, self._blank) if goes_on else unobserved

    def _adopt(self, grid: Grid, trained: Trained, blank: np.ndarray = Rows.blank) -> None:
        self._forget_fit()
        self._grid_kind = (grid.topology, bool(grid.toroidal), grid.metric)
        self.weights_ = trained.codebook.reshape(*grid.shape, -1).copy()
        self.n_features_in_ = trained.codebook.shape[1]
        columns = np.array(trained.history).reshape(-1, len(HISTORY)).T.copy()
        self.history_ = dict(zip(HISTORY, columns, strict=True))
        if 0 < len(blank) < self.n_features_in_:
            self.weights_[:, :, blank] = np.nan
            # Training scaled its distances up for these features too.
            share = 1 - len(blank) / self.n_features_in_
            self.history_["quantization_error"] *= share ** get_metric(self.metric).growth
        self.hits_, self.labels_ = trained.hits, trained.labels
        if trained.detached:
            self._detached = trained.detached
        if trained.labels is None:
            del self.labels_

    def _call_back(self, grid: Grid, blank: np.ndarray, trained: Trained) -> Any:
        snapshot = copy(self)
        snapshot._adopt(grid, trained, blank)
        return self.callback(snapshot)
