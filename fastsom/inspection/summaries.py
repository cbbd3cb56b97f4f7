"""Columns summed up, and groups counted, for each unit or cluster."""

from typing import Any

import numpy as np
import pandas as pd

from fastsom.estimators.table.frames import kind_of
from fastsom.inspection.alignment import beside
from fastsom.inspection.locations import places
from fastsom.inspection.view import ModelView


def aggregate(model: Any, X: Any, values: Any, how: Any = "mean", per: Any = "unit") -> Any:
    """`values` summed up over the rows of each unit, with a line for every unit, empty or not.

    `values` is a column or a table with a line for each row of X, or names of columns of X; one
    column gives a series. `how` is "mode", or whatever pandas' `agg` takes. Text and categories
    have no "mean" or "median", and give their commonest level. `per` is "unit", "cluster" for the
    model's clusters, or `(rows, cols)` labels of any others.

    >>> from fastsom import SOM
    >>> som = SOM.from_weights([[[0.0], [5.0], [10.0]]])
    >>> aggregate(som, [[0], [1], [9]], {"price": [2, 4, 7], "shop": ["a", "a", "b"]})
    ... # doctest: +NORMALIZE_WHITESPACE
          price shop
    unit
    0       3.0    a
    1       NaN  NaN
    2       7.0    b
    """
    codes, index = places(ModelView(model), X, per)
    values = beside(X, len(codes), values, "values")
    keys = pd.Categorical.from_codes(codes, range(len(index)))
    if isinstance(values, pd.DataFrame) and how in ("mean", "median", "mode"):
        parts = [_summary(cells, keys, how) for _, cells in values.items()]
        return pd.concat(parts, axis=1).set_axis(values.columns, axis=1).set_axis(index)
    return _summary(values, keys, how).set_axis(index)


def frequencies(
    model: Any, X: Any, groups: Any, per: Any = "unit", *, normalize: bool = False
) -> pd.DataFrame:
    """How many rows of each group (a line each) fall on each unit or cluster (a column each).

    `groups` and `per` are as `aggregate`'s `values` and `per`. Rows whose group is missing get a
    last line. With `normalize`, each line holds shares that add up to 1.

    >>> from fastsom import SOM
    >>> som = SOM.from_weights([[[0.0], [5.0], [10.0]]])
    >>> frequencies(som, [[0], [1], [9]], ["June", "May", "May"])
    unit  0  1  2
    June  1  0  0
    May   1  0  1
    """
    codes, index = places(ModelView(model), X, per)
    groups = beside(X, len(codes), groups, "groups")
    keys = [it for _, it in groups.items()] if isinstance(groups, pd.DataFrame) else [groups]
    grouped = groups.groupby(keys, observed=True, dropna=False)
    lines = grouped.size().index
    pairs = (grouped.ngroup().to_numpy() * len(index) + codes)[codes >= 0]
    counts = np.bincount(pairs, minlength=len(lines) * len(index)).reshape(len(lines), -1)
    table = pd.DataFrame(counts, index=lines, columns=index, copy=False)
    return table.div(table.sum(axis=1), axis=0) if normalize else table


def _summary(values: Any, keys: pd.Categorical, how: Any) -> Any:
    if isinstance(values, pd.Series) and how in ("mean", "median", "mode"):
        kind = kind_of(values)
        if (
            how == "mode"
            or kind in ("category", "ordered")
            or (not kind and values.dtype == object)
        ):
            return _commonest(values, keys)
        if values.dtype == object:
            values = pd.to_numeric(values)
    # A function of the user's is spared the empty groups.
    summary = values.groupby(keys, observed=callable(how)).agg(how)
    return summary.reindex(keys.categories) if callable(how) else summary.set_axis(keys.categories)


def _commonest(cells: pd.Series, keys: pd.Categorical) -> pd.Series:
    """Of levels that are equally common, the first in sorted order."""
    codes, levels = pd.factorize(cells, sort=True)
    known = (codes >= 0) & (keys.codes >= 0)
    pairs = keys.codes[known].astype(np.intp) * len(levels) + codes[known]
    pairs, counts = np.unique(pairs, return_counts=True)
    place, level = np.divmod(pairs[np.argsort(-counts, kind="stable")], len(levels))
    found, first = np.unique(place, return_index=True)
    return pd.Series(levels[level[first]], found, name=cells.name).reindex(keys.categories)
