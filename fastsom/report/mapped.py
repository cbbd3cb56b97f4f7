"""A user's rows on a map: their columns, and where each row lies."""

from collections.abc import Collection, Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.base import is_regressor

from fastsom.estimators.table.frames import kind_of
from fastsom.files.roles import CLASH_ENDING
from fastsom.inspection import ModelView, locate
from fastsom.inspection.alignment import beside, index_of, is_table, named_frame
from fastsom.inspection.steps import dropped_names
from fastsom.plot.palette import MOST_CLASSES, Classes
from fastsom.plot.regions import clusters_of


@dataclass(frozen=True)
class MappedRows:
    """`columns` are all that may be shown; `label` and `features` name some of them.

    `results` is the table of `locate`, with the cluster of each row.
    """

    view: ModelView
    X: Any
    columns: dict[str, pd.Series]
    features: Collection[str]
    label: str | None
    clusters: Classes
    results: pd.DataFrame

    @cached_property
    def units(self) -> np.ndarray:
        return self.results["unit"].to_numpy(np.intp, na_value=-1)

    @cached_property
    def distances(self) -> np.ndarray:
        return self.results["distance"].to_numpy(np.float64)

    @cached_property
    def hits(self) -> np.ndarray:
        return np.bincount(self.units[self.units >= 0], minlength=self.view.grid.n_units)

    def cells(self) -> dict[str, pd.Series]:
        """The columns, and then the results, which win any name."""
        return _named(self.columns.items(), taken=self.results) | dict(self.results.items())


def map_rows(model: Any, X: Any, table: Any, label: Any, clusters: Any) -> MappedRows:
    view = ModelView(model)
    groups = clusters_of(view, clusters)
    results = locate(model, X).reset_index(drop=True)
    n_rows = len(results)
    codes = np.append(groups.codes, -1)[results["unit"].to_numpy(np.intp, na_value=-1)]
    results = results.drop(columns="cluster", errors="ignore")
    results.insert(4, "cluster", np.array([*groups.names, None], object)[codes])

    own = _columns_of(view, X)
    inputs = set(view.input_names or own)
    features = dict.fromkeys(name for name in own if name in inputs)
    others = {} if table is None else _named(_frame(beside(X, n_rows, table, "table")).items())
    columns = _named(_index_levels(index_of(X, n_rows)), taken=[*own, *others]) | own
    for name, cells in others.items():
        if name not in own or not cells.astype(object).equals(own[name].astype(object)):
            columns |= _named([(name, cells)], taken=columns)

    if label is not None:
        if not (isinstance(label, str) and label in columns):
            label = _place_label(columns, beside(X, n_rows, label, "label"))
        if _holds_classes(columns[label], view):
            columns[label] = columns[label].astype("category")
    return MappedRows(view, X, columns, features, label, groups, results)


def _columns_of(view: ModelView, X: Any) -> dict[str, pd.Series]:
    if issparse(X):
        return {}
    if not is_table(X):
        return {str(getattr(X, "name", None) or "text"): pd.Series(list(X), dtype=object)}
    frame = named_frame(view, X).reset_index(drop=True)
    if not hasattr(X, "columns") and view.input_names is None:
        frame.columns = [f"Feature {place}" for place in range(frame.shape[1])]
    dropped = dropped_names(view.steps, frame)
    return _named(item for item in frame.items() if item[0] not in dropped)


def _frame(values: pd.Series | pd.DataFrame) -> pd.DataFrame:
    return values.to_frame(values.name or "value") if isinstance(values, pd.Series) else values


def _index_levels(index: pd.Index) -> list[tuple[Hashable, pd.Series]]:
    """An index that only counts the rows says nothing. Other nameless numbers are only names."""
    if index.name is None and index.dtype.kind in "iu":
        if index.equals(pd.RangeIndex(len(index))):
            return []
        index = index.astype(str)
    levels = map(index.get_level_values, range(index.nlevels))
    return [(level.name or "index", pd.Series(level)) for level in levels]


def _named(
    columns: Iterable[tuple[Hashable, pd.Series]], taken: Iterable[str] = ()
) -> dict[str, pd.Series]:
    """The columns under texts that differ from each other and from those `taken`."""
    named, taken = {}, set(taken)
    for name, cells in columns:
        name = str(name)
        while name in taken or name in named:
            name += CLASH_ENDING
        named[name] = cells
    return named


def _place_label(columns: dict[str, pd.Series], label: Any) -> str:
    """The name of the label in `columns`, to which it is added unless it is one of them."""
    if label.ndim > 1 and label.shape[1] != 1:
        raise ValueError(f"label must be one column; got {label.shape[1]}.")
    label = label if label.ndim == 1 else label.iloc[:, 0]
    name = str(label.name or "label")
    if name in columns and columns[name].astype(object).equals(label.astype(object)):
        return name
    added = _named([(name, label)], taken=columns)
    columns |= added
    return next(iter(added))


def _holds_classes(label: pd.Series, view: ModelView) -> bool:
    if kind_of(label) != "number":
        return kind_of(label) is not None
    values = label.dropna().unique()
    whole = len(values) <= MOST_CLASSES and all(float(it).is_integer() for it in values)
    return whole and not is_regressor(view.estimator)
