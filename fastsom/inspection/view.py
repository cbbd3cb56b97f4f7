"""The map inside a model, and the ways between the user's rows and the map's space."""

from collections.abc import Sequence
from copy import copy
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from fastsom.checks import refuse
from fastsom.estimators.som import SOM
from fastsom.estimators.table import TableEncoder
from fastsom.grid import Grid
from fastsom.inspection.steps import flattened, output_names, split_at_invertible_end, undone
from fastsom.kernels.distances.pairs import paired_distances
from fastsom.kernels.metrics import get_metric


class ModelView:
    """Any fitted fastsom estimator, or a pipeline that ends in one, seen from the user's side.

    `scaler` is a fitted transformer that prepared the model's rows outside it. It is only undone.

    Attributes
    ----------
    steps : list
        The transformers before the estimator.
    estimator
        The last step. Its map is a copy that takes rows with gaps, whatever `missing` was.
    input_names : list of str, or None
        The columns that the model was fitted on.

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn.preprocessing import MaxAbsScaler
    >>> X = pd.DataFrame({"age": [20.0, 40.0]})
    >>> view = ModelView(make_pipeline(MaxAbsScaler(), SOM((1, 1))).fit(X))
    >>> view.feature_names(), view.codebook().tolist()
    (['age'], [[30.0]])
    """

    def __init__(self, model: Any, scaler: Any = None) -> None:
        *self.steps, last = parts = flattened(model)
        check_is_fitted(last)
        if not isinstance(last, SOM) and not hasattr(last, "som_"):
            refuse("model", model, "a fastsom estimator, or a Pipeline that ends in one")
        self.estimator = _taking_gaps(last)
        self.input_names = _names_in(parts[0])
        self.n_inputs: int | None = getattr(parts[0], "n_features_in_", None)
        before = self.steps if scaler is None else flattened(scaler)
        self._kept, self._undone = split_at_invertible_end(before)
        self._first_names = _names_in([*before, last][0]) or _names_in(last)

    @property
    def has_map(self) -> bool:
        """False for an RBF network whose centres are not a map's units."""
        return getattr(self.estimator, "som_", self.estimator) is not None

    @property
    def som(self) -> SOM:
        """The model's map."""
        if not self.has_map:
            raise ValueError(f"This {type(self.estimator).__name__} has no map.")
        return getattr(self.estimator, "som_", self.estimator)

    @property
    def grid(self) -> Grid:
        """The grid of the model's map."""
        return self.som.grid_

    @property
    def unit_classes(self) -> np.ndarray | None:
        """`(rows, cols)`: the class of each unit of a classifier, or of a labelled map."""
        labelled = isinstance(self.estimator, SOM) or hasattr(self.estimator, "classes_")
        return getattr(self.estimator, "unit_labels_", None) if labelled else None

    @property
    def unit_clusters(self) -> np.ndarray | None:
        """`(rows, cols)`: the cluster of each unit of a clusterer, or of a map saved with them."""
        if hasattr(self.estimator, "n_clusters_"):
            return self.estimator.unit_labels_
        return getattr(self.estimator, "unit_clusters_", None)

    @property
    def invertible(self) -> bool:
        """Whether `restore` leads all the way back to the user's columns."""
        return not self._kept

    @property
    def encoder(self) -> TableEncoder | None:
        """The `TableEncoder` at which `restore` ends, if it ends at one."""
        first = self._undone[0] if self._undone else None
        return first if isinstance(first, TableEncoder) else None

    def prepare(self, X: Any) -> Any:
        """Raw rows as the estimator takes them. A table may have more columns, in any order."""
        names = self.input_names
        if names is not None and isinstance(X, np.ndarray) and X.shape[1:] == (len(names),):
            X = pd.DataFrame(X, columns=names, copy=False)
        elif names is not None and set(names) <= set(getattr(X, "columns", ())):
            X = X[names]
        for step in self.steps:
            X = step.transform(X)
        return X

    def units(self, X: Any) -> np.ndarray:
        """`(n,)`: the winner of each raw row; -1 for a row with nothing observed."""
        return np.asarray(self.som.predict(self.prepare(X)))

    def restore(self, rows: Any) -> np.ndarray:
        """Prepared rows as numbers in the user's units, as far back as steps have an inverse.

        A category of a `TableEncoder` gives the share of each level.
        """
        rows = np.array(rows, np.float64)  # A copy: a scaler may work in place.
        for step in reversed(self._undone):
            rows = undone(step, rows)
        return rows

    def restore_table(self, rows: Any) -> pd.DataFrame:
        """`restore`, with one column for each of the user's: a category has its likeliest level."""
        numbers = self.restore(rows)
        if self.encoder is None:
            return pd.DataFrame(numbers, columns=self.feature_names(), copy=False)
        return self.encoder.table_of(numbers)

    def codebook(self) -> np.ndarray:
        """`(units, features)`: the restored weights."""
        return self.restore(self.som.weights_.reshape(self.grid.n_units, -1))

    def feature_names(self, given: Sequence[str] | None = None, X: Any = None) -> list[str]:
        """The names of `codebook`'s columns: those given, else the model's, else those of X."""
        count = self.restore(self.som.weights_[0, :1]).shape[1]
        if given is not None and len(given) != count:
            refuse("feature_names", given, f"{count} names, one for each feature")
        fitted = output_names(self._kept, self._first_names)
        if self.encoder is not None and fitted is not None:
            fitted = self.encoder.get_feature_names_out()
        for names in (given, fitted, getattr(X, "columns", None)):
            if names is not None and len(names) == count:
                return [str(name) for name in names]
        return [f"Feature {index}" for index in range(count)]

    def edge_distances(self) -> np.ndarray:
        """The distance along each of `grid.edges`, as the map measures it."""
        return self.pair_distances(self.grid.edges)

    def pair_distances(self, pairs: np.ndarray) -> np.ndarray:
        """The distance within each of the `(m, 2)` pairs of units, as the map measures it."""
        return paired_distances(self.som._codebook, pairs, get_metric(self.som.metric))

    def unit_distances(self) -> np.ndarray:
        """`(units, units)`: the distance between each two, as the map measures it."""
        return plain_map(self.som).transform(self.som._codebook)


def winners_and_distances(som: SOM, prepared: Any) -> tuple[np.ndarray, np.ndarray]:
    """`som.predict` and `som.winner_distances`, from one search."""
    rows = som._rows(prepared)
    found = np.asarray(som._per_row(som._query.units_and_distances, rows, np.float64, 2))
    return found[:, 0].astype(np.intp), found[:, 1].astype(rows.dtype)


def plain_map(som: SOM, units: np.ndarray | slice = slice(None)) -> SOM:
    """A chain of some units in the space where `som` measures: the learnt one, if it has one."""
    weights = som._codebook[None, units]
    return SOM.from_weights(weights, metric=som.metric, missing="ignore", n_jobs=som.n_jobs)


def _names_in(step: Any) -> list[str] | None:
    return list(step.feature_names_in_) if hasattr(step, "feature_names_in_") else None


def _taking_gaps(estimator: Any) -> Any:
    estimator = copy(estimator)
    if isinstance(estimator, SOM):
        estimator.missing = "ignore"
    elif estimator.som_ is not None:
        estimator.som_ = _taking_gaps(flattened(estimator.som_)[0])
        if hasattr(estimator, "feature_names_in_"):  # An RBF network fits its map without them.
            estimator.som_.feature_names_in_ = estimator.feature_names_in_
    return estimator
