"""What a caller can put on the page beside the map."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd


@dataclass(frozen=True)
class Figure:
    """`width` is in pixels. The page shows `data_uri`, which may be a lighter copy of `png`."""

    name: str
    title: str
    caption: str
    png: bytes
    data_uri: str
    width: int


@dataclass(frozen=True)
class Report:
    """`findings` and `settings` are pairs of a heading and a text; `tables` are by heading.

    `cells` are the columns that the page lists, searches and offers for download, in place of
    those of X and `table` and their places on the map. `rows_file` names a file that has them all.
    `sparse_names` are for the columns of a sparse X.

    >>> from fastsom import SOM, explore
    >>> report = Report("Wheat", findings=[("Harvest", "August")])
    >>> "August" in explore(SOM.from_weights([[[0.0], [9.0]]]), [[1], [8]], report=report).html
    True
    """

    title: str = "A self-organizing map"
    findings: Sequence[tuple[str, str]] = ()
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    figures: Sequence[Figure] = ()
    settings: Sequence[tuple[str, str]] = ()
    cells: Mapping[str, Any] | None = None
    rows_file: str | None = None
    sparse_names: Sequence[str] | None = None
