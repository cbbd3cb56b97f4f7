"""The columns chosen from a table, and its features as numbers."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from fastsom.files import no_data
from fastsom.files.categories import level_codes
from fastsom.files.columns import SOURCE, Column
from fastsom.files.messages import FileError, shorten
from fastsom.files.roles import own_columns
from fastsom.files.table import Table

DROPPED, UNASKED = "dropped as asked", "not among the columns asked for"
_ROWS_WORTH_THREADS = 10_000


class Reading(NamedTuple):
    """A feature's values; the no-data codes that became NaN; and those that are numbers here."""

    values: NDArray[np.floating]
    removed_codes: Sequence[float] = ()
    plausible_codes: Sequence[float] = ()
    unit: str = ""


@dataclass(frozen=True)
class Selection:
    """The use of each column of `table`. `left_out` pairs a column with the reason.

    `trained` is the `record` of a model's training, which the features must then agree with.
    `levels` has those of each feature that is a category.

    >>> from fastsom import datasets, files
    >>> files.select_columns(files.read_table(datasets.load_seeds().filename)).names[0]
    'area'
    """

    table: Table
    features: list[Column]
    label: Column | None
    left_out: list[tuple[Column, str]]
    label_reason: str = "as asked"
    trained: dict[str, Any] | None = None
    levels: dict[Column, list[Any]] = field(default_factory=dict)

    @cached_property
    def names(self) -> list[str]:
        """The features' names."""
        if self.table.sparse is not None:
            return [f"column_{n + 1}" for n in range(self.table.sparse.shape[1])]
        return [column.name for column in self.features]

    @property
    def others(self) -> list[Column]:
        """The label and the columns that are left out, in the file's order."""
        used = set(self.features)
        return [column for column in self.table.columns if column not in used]

    def shown(self, asked: Sequence[Column] = ()) -> list[Column]:
        """The `others` to publish: none that the user left out, unless it is `asked` for."""
        hidden = {
            column
            for column, reason in self.left_out
            if reason == DROPPED
            or (reason == UNASKED and column not in asked and column.role != SOURCE)
        }
        return [column for column in self.others if column not in hidden and not column.empty]

    @cached_property
    def readings(self) -> list[Reading]:
        """Each feature's values, and the no-data codes found in them."""
        table, readings = self.table, {}
        keep = [it for it in table.options.keep if not isinstance(it, str)]
        numeric = [column for column in self.features if column not in self.levels]
        # A row's result must not depend on the rows beside it, so a model knows what is plausible.
        learnt = self.trained["features"] if self.trained else []
        plausible = {
            it: then["plausible_codes"] for it, then in zip(self.features, learnt, strict=False)
        }
        for column, numbers in zip(numeric, table.numbers(numeric), strict=True):
            readings[column] = Reading(numbers.values, unit=numbers.unit)
            if table.has_codes:
                cleared = no_data.cleared(numbers.values, keep, plausible.get(column))
                readings[column] = Reading(*cleared, numbers.unit)
        if table.has_codes:
            no_data.check_for_other_codes({it.name: readings[it].values for it in numeric}, keep)
        for column, levels in self.levels.items():
            codes = level_codes(column, levels)
            readings[column] = Reading(np.where(codes < 0, np.nan, codes))
        return [readings[column] for column in self.features]

    def matrix(self) -> Any:
        """`(rows, features)` numbers, NaN where a cell is missing. Sparse if the table is."""
        if self.levels:
            name = shorten(next(iter(self.levels)).name)
            raise FileError(f"{name} holds categories, and only numbers can be used here")
        if self.table.sparse is not None:
            return self.table.sparse
        return np.stack([reading.values for reading in self.readings]).T

    def frame(self) -> Any:
        """The features as a pandas frame, which can hold categories; or the sparse matrix."""
        import pandas as pd

        if self.table.sparse is not None:
            return self.table.sparse
        if not self.levels:
            return pd.DataFrame(self.matrix(), columns=self.names, copy=False)
        cells: list[Any] = [reading.values for reading in self.readings]
        for place, column in enumerate(self.features):
            if levels := self.levels.get(column):
                coded = pd.Categorical.from_codes(
                    np.nan_to_num(cells[place], nan=-1).astype(int), levels
                )
                cells[place] = coded.astype("boolean") if levels[0] is False else coded
        return pd.DataFrame(dict(enumerate(cells)), copy=False).set_axis(self.names, axis=1)

    def record(self) -> dict[str, Any]:
        """What a model keeps, as JSON values, in order to find and read its columns again."""
        options = self.table.options
        features = [
            {"number": column.number, "unit": it.unit, "plausible_codes": list(it.plausible_codes)}
            for column, it in zip(self.features, self.readings, strict=True)
        ]
        return {
            "features": features,
            "n_columns": len(own_columns(self.table)),
            "label_number": self.label and self.label.number,
            "options": {
                "missing": list(options.missing),
                "keep": list(options.keep),
                "below_limit": options.below_limit,
                "likely_decimal": options.decimal,
                "first_index": self.table.indices.start if self.table.indices else None,
                "n_indices": len(self.table.indices) if self.table.indices else None,
            },
        }


def read_ahead(table: Table, columns: Sequence[Column]) -> None:
    """Reads the numbers of long columns side by side."""
    if table.n_rows >= _ROWS_WORTH_THREADS:
        with ThreadPoolExecutor(pa.cpu_count()) as threads:
            list(threads.map(lambda column: column.numbers, columns))
