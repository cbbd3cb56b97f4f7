"""Where each row is on the map."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api.extensions import take
from scipy.sparse import issparse
from sklearn.base import is_classifier, is_regressor
from sklearn.utils import _safe_indexing

from fastsom.checks import check_choice
from fastsom.grid import Grid
from fastsom.inspection.alignment import index_of
from fastsom.inspection.view import ModelView, winners_and_distances


def locate(model: Any, X: Any) -> pd.DataFrame:
    """A line for each row: `unit`, `unit_row`, `unit_col` and `distance`, then the `cluster`,
    `class` or `prediction` if the model has them. All are missing for a row with nothing observed.

    Several outputs are `prediction_1` and up. An RBF network without a map has no other columns.

    >>> from fastsom import SOM
    >>> som = SOM.from_weights([[[0.0], [10.0]]])
    >>> locate(som, pd.DataFrame([9.0, None], index=["Ann", "Bob"]))
         unit  unit_row  unit_col  distance
    Ann     1         0         1       1.0
    Bob  <NA>      <NA>      <NA>       NaN
    """
    view = ModelView(model)
    rows, columns = view.prepare(X), {}
    if view.has_map:
        units, distances = winners_and_distances(view.som, rows)
        placed = units >= 0
        row, col = np.divmod(units, view.grid.cols)
        columns = {"unit": units, "unit_row": row, "unit_col": col, "distance": distances}
        if view.unit_clusters is not None:
            columns["cluster"] = view.unit_clusters.ravel()[units]
    else:
        placed = ~pd.isna(np.asarray(rows)).all(axis=1)
    table = {name: _only(values, placed) for name, values in columns.items()}
    if is_classifier(view.estimator) or is_regressor(view.estimator):
        table |= _predictions(view.estimator, rows, placed)
    elif view.unit_classes is not None:
        table["class"] = pd.Categorical(view.unit_classes.ravel()).take(units, allow_fill=True)
    return pd.DataFrame(table, index=index_of(X, len(placed)))


def places(view: ModelView, X: Any, per: Any) -> tuple[np.ndarray, pd.Index]:
    """Every unit or cluster as an index, and each row's place in it; -1 for nothing observed."""
    units = view.units(X)
    if isinstance(per, str):
        check_choice("per", per, ("unit", "cluster"))
        if per == "unit":
            return units, pd.RangeIndex(view.grid.n_units, name="unit")
        per = view.unit_clusters
    if per is None:
        raise ValueError(
            "This model has no clusters. Fit a SOMClusterer, or give each unit's cluster, as in "
            "per=som.cluster(3)."
        )
    codes, names = pd.factorize(one_a_unit(view.grid, per, "per"), sort=True)
    return np.append(codes, -1)[units], pd.Index(names, name="cluster")


def one_a_unit(grid: Grid, values: Any, name: str) -> np.ndarray:
    array = np.asanyarray(values)
    if array.shape not in (grid.shape, (grid.n_units,), (grid.n_units, 1)):
        raise ValueError(f"{name} must have the map's shape, {grid.shape}; got {array.shape}.")
    return array.ravel()


def _only(values: np.ndarray, placed: np.ndarray) -> Any:
    if values.dtype.kind in "iu":
        return pd.arrays.IntegerArray(values.astype(np.int64), ~placed)
    return pd.Series(values).where(placed).array


def _predictions(estimator: Any, rows: Any, placed: np.ndarray) -> dict[str, Any]:
    """The columns of a classifier or regressor, which is asked only about the rows placed."""
    if not placed.all():
        rows = rows.tocsr() if issparse(rows) else rows
        rows = _safe_indexing(rows, np.flatnonzero(placed))
    answers = np.asarray(estimator.predict(rows)) if placed.any() else np.empty(0)
    order = np.where(placed, placed.cumsum() - 1, -1)
    if hasattr(estimator, "classes_"):
        return {"class": pd.Categorical(answers, estimator.classes_).take(order, allow_fill=True)}
    outputs = take(answers, order, allow_fill=True)
    if outputs.ndim == 1:
        return {"prediction": outputs}
    return {f"prediction_{number}": output for number, output in enumerate(outputs.T, 1)}
