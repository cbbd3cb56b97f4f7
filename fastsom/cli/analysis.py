"""A map trained on a user's table, and what is measured on it. Nothing here draws."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.pipeline import Pipeline

from fastsom.cli.scaling import Settings, default_scale, make_scaler
from fastsom.estimators.clusterer import SOMClusterer
from fastsom.estimators.som import SOM
from fastsom.estimators.supervised.votes import count_votes
from fastsom.estimators.table import TableEncoder
from fastsom.files.choosing import measures_among
from fastsom.files.columns import Column
from fastsom.files.models import FAR_DISTANCE
from fastsom.files.roles import MOST_CLASSES
from fastsom.files.selection import Selection
from fastsom.inspection import locate

_FAR_QUANTILE = 0.99
_FOLDS = 5
_MOST_SIZES = 30


@dataclass(frozen=True)
class Analysis:
    """`model` was trained on `selection`. Its features are `X` as read, and `rows` as scaled."""

    selection: Selection
    model: Pipeline
    X: Any
    rows: Any
    scale: str

    @property
    def som(self) -> SOM:
        return self.model[-1]

    @property
    def label_name(self) -> str | None:
        return self.selection.label.name if self.selection.label else None

    @property
    def sample_weight(self) -> np.ndarray | None:
        return self.selection.table.weights

    def table(self, others: Sequence[Column]) -> pd.DataFrame:
        """Columns that are no features, as numbers, classes or text."""
        selection, columns = self.selection, {}
        measures = measures_among(others)
        for column in others:
            if column is selection.label:
                columns[column.name] = pd.Categorical.from_codes(*column.categories)
            elif column in measures:
                columns[column.name] = measures[column]
            else:
                columns[column.name] = pd.array(column.text(), "string[pyarrow]")
        return pd.DataFrame(columns, index=range(selection.table.n_rows))

    @cached_property
    def locations(self) -> pd.DataFrame:
        return locate(self.som, self.rows)

    @property
    def distances(self) -> np.ndarray:
        return self.locations["distance"].to_numpy()

    @cached_property
    def classes(self) -> pd.Categorical | None:
        label = self.selection.label
        codes, names = label.categories if label else ([], [])
        return pd.Categorical.from_codes(codes, names) if 0 < len(names) <= MOST_CLASSES else None

    @cached_property
    def voters(self) -> np.ndarray:
        """The rows that have a class, a unit and some weight."""
        if self.classes is None:
            return np.empty(0, np.intp)
        weights = self.sample_weight
        counts = True if weights is None else weights > 0
        return np.flatnonzero((self.classes.codes >= 0) & (self.som.labels_ >= 0) & counts)

    def vote(self, voters: np.ndarray) -> np.ndarray:
        """`(units,)`: the code of the class that each unit gets from the rows `voters`."""
        assert self.classes is not None
        given = self.sample_weight
        weights = np.zeros(self.rows.shape[0])
        weights[voters] = 1 if given is None else given[voters]
        codes = np.maximum(self.classes.codes, 0).astype(np.intp)
        return count_votes(self.som, codes, weights).answers[:-1].argmax(axis=1)

    @cached_property
    def held_out_codes(self) -> np.ndarray | None:
        """For each of `voters`, its unit's class by a vote in which its fold had no part."""
        if len(self.voters) < _FOLDS:
            return None
        folds = np.random.default_rng(0).permutation(len(self.voters)) % _FOLDS
        units = self.som.labels_[self.voters]
        votes = np.array([self.vote(self.voters[folds != fold]) for fold in range(_FOLDS)])
        return votes[folds, units]

    def _cluster_sizes(self) -> str:
        count = self.som.unit_clusters_.max() + 1
        sizes = np.bincount(self.locations["cluster"].dropna().astype(int), minlength=count)
        listed = " + ".join(f"{size:,}" for size in sizes)
        return f"{count}, of {listed} rows" if 1 < count <= _MOST_SIZES else f"{count:,}"

    @cached_property
    def findings(self) -> list[tuple[str, str]]:
        grid = self.som.grid_
        layout = f"{grid.topology}{', toroidal' * grid.toroidal}"
        empty = grid.n_units - np.count_nonzero(self.som.hits())
        as_read = self.scale == "none" and not isinstance(self.model[0], TableEncoder)
        space = "the file's" if as_read else "scaled"
        findings = [
            ("Map", f"{grid.rows} x {grid.cols} units, {layout}; {empty:,} without a row"),
            ("Quantization error", f"{np.nanmean(self.distances):.4g} (in {space} units)"),
            ("Topographic error", f"{self.som.topographic_error(self.rows):.4g}"),
            ("Clusters", self._cluster_sizes()),
        ]
        if self.classes is not None and self.held_out_codes is not None:
            right = np.mean(self.held_out_codes == self.classes.codes[self.voters])
            findings.append(("Class accuracy", f"{right:.3f} (unit vote, {_FOLDS} folds, one map)"))
        if self.selection.label and self.classes is None:
            findings.append(
                ("Note", f"the label is not mapped: it has over {MOST_CLASSES:,} classes")
            )
        return findings


def analyse(
    selection: Selection,
    scale: str | None,
    weights: Settings,
    transforms: Settings,
    clusters: int | Literal["auto"] | None,
    linkage: str,
    **parameters: Any,
) -> Analysis:
    """Trains a map of `parameters` around any gaps, and gives each unit its cluster and class."""
    scale = scale or default_scale(selection, parameters["metric"])
    scaler, X = make_scaler(selection, scale, weights, transforms), selection.frame()
    try:
        with np.errstate(over="raise"):
            rows = scaler.fit_transform(X)
    except FloatingPointError:
        largest = (
            "the file" if issparse(X) else repr(X.select_dtypes("number").abs().max().idxmax())
        )
        raise ValueError(f"the values of {largest} are too large to scale") from None
    rows = rows if issparse(rows) else np.ascontiguousarray(rows)
    som = _clustered_map(
        rows, selection.table.weights, clusters, linkage, missing="ignore", **parameters
    ).set_params(verbose=False)
    analysis = Analysis(selection, Pipeline([("scaler", scaler), ("som", som)]), X, rows, scale)
    if analysis.classes is not None and len(analysis.voters):
        names = analysis.classes.categories.to_numpy(dtype=str)
        som.unit_labels_ = names[analysis.vote(analysis.voters)].reshape(som.grid_.shape)
    far = np.nanquantile(analysis.distances, _FAR_QUANTILE, method="higher")
    # The margin keeps rows at the limit within it, whatever an export rounds.
    som.metadata_ = {"table": selection.record(), FAR_DISTANCE: float(far) * (1 + 1e-5)}
    return analysis


def _clustered_map(
    rows: Any, weights: np.ndarray | None, count: int | str | None, linkage: str, **parameters: Any
) -> SOM:
    """`SOMClusterer`'s map is larger or less orderly, so it is for those who ask for clusters."""
    if count is None and linkage == "auto":
        som = SOM(**parameters).fit(rows, sample_weight=weights)
        som.unit_clusters_ = som.cluster(X=rows, sample_weight=weights)
        return som
    count = "auto" if count is None else count
    model = SOMClusterer(n_clusters=count, linkage=linkage, **parameters)
    model.fit(rows, sample_weight=weights)
    model.som_.unit_clusters_ = model.unit_labels_
    return model.som_


def with_far(locations: pd.DataFrame, estimator: Any) -> pd.DataFrame:
    """Adds the column `far`, if the model knows how far its training rows lay."""
    limit = getattr(estimator, "metadata_", {}).get(FAR_DISTANCE)
    if limit is None:
        return locations
    return locations.assign(far=locations["distance"].astype("Float64") > limit)
