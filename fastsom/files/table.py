"""A table as it was read: its columns, where each row stood, and what the reader noticed."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from fastsom.files.columns import Column
from fastsom.files.messages import FileError, listed, shorten
from fastsom.files.numerals import Notation, Numbers

_MOST_FAULTY_COLUMNS = 50


@dataclass(frozen=True)
class ReadOptions:
    """What to take as given. Whatever is None is found from the file."""

    header: bool | None = None
    delimiter: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    skip: int = 0
    missing: Sequence[str] = ()
    keep: Sequence[float | str] = ()
    below_limit: str | None = None
    first_index: int | None = None
    # From a model: a line with all these names is the header; the mark where no number tells; and
    # how many columns index:value rows have.
    expected_names: Sequence[str] = ()
    likely_decimal: str | None = None
    n_indices: int | None = None

    def notation(self, found_decimal: str | None = ".") -> Notation:
        decimal = self.decimal or found_decimal or self.likely_decimal
        return Notation(decimal, tuple(self.missing), self.below_limit, tuple(map(str, self.keep)))


@dataclass
class Table:
    """Columns of equal length. Row `i` stood on line (or spreadsheet row) `lines()[i]`.

    `has_codes` is false for a format in which no number stands for "no data". A file of
    `index:value` pairs has `indices`; if it is wide, its features are in `sparse`, not in columns.

    >>> from fastsom import datasets, files
    >>> files.read_table(datasets.load_seeds().filename).n_rows
    210
    """

    columns: list[Column]
    lines: Callable[[], Sequence[int] | NDArray[np.intp]]
    named: bool
    notes: list[str] = field(default_factory=list)
    line_word: str = "line"
    weights: NDArray[np.float64] | None = None
    options: ReadOptions = field(default_factory=ReadOptions)
    has_codes: bool = True
    indices: range | None = None
    sparse: Any = None

    @property
    def n_rows(self) -> int:
        """The number of data rows."""
        return self.columns[0].content.n_rows if self.columns else self.sparse.shape[0]

    def place(self, row: int) -> str:
        """Where a row stood in the file, in words for a message."""
        line = f"{self.line_word} {self.lines()[row]}"
        return line if line == f"row {row + 1}" else f"{line} (data row {row + 1})"

    def filter(self, keep: NDArray[np.bool_]) -> "Table":
        """The table of the rows at which `keep` is true."""
        if keep.all():
            return self
        return replace(
            self,
            columns=[replace(it, content=it.content.filter(keep)) for it in self.columns],
            lines=lambda: np.asarray(self.lines())[keep],
        )

    def numbers(self, columns: Sequence[Column]) -> list[Numbers]:
        """The numbers of `columns`. One error names the cells that are not numbers in them all."""
        faulty = [(column, rows) for column in columns if len(rows := _faulty_rows(column))]
        if not faulty:
            return [column.numbers for column in columns if column.numbers]
        faults = [self._fault(*pair) for pair in faulty[:_MOST_FAULTY_COLUMNS]]
        in_first_row = not self.named and any(rows[0] == 0 for _, rows in faulty)
        raise FileError(
            "; ".join(faults + ["..."] * (len(faulty) > len(faults)))
            + ". Correct the cells or drop the column, declare marks for no data with --missing, "
            "or read cells such as <0.5 with --below-limit half|limit|missing"
            + ". If the line names the columns, pass --header"
            * in_first_row
        )

    def matrix(self, columns: Sequence[Column]) -> NDArray[np.floating]:
        """`(rows, len(columns))` numbers, NaN where missing. Any other cell is an error."""
        return np.stack([numbers.values for numbers in self.numbers(columns)]).T

    def _fault(self, column: Column, rows: NDArray[np.intp]) -> str:
        first, *others = column.filled().take(rows).unique()[:5].to_pylist()
        unit = column.numbers and column.numbers.unit
        cause = "is not a finite number" + f" in {unit!r} like the others" * bool(unit)
        if column.notation.decimal is None and re.search(r"\d,\d{3}\b", first):
            cause = "could have a decimal or a thousands comma (say which with --decimal , or .)"
        return (
            f"{self.place(rows[0])}, column {column.number} ({shorten(column.name)}): "
            f"{shorten(first)} {cause}"
            + f", and the same goes for {listed(others, 3)}"
            * bool(others)
        )


def _faulty_rows(column: Column) -> NDArray[np.intp]:
    if column.numbers is None:
        words = pc.match_substring_regex(column.filled(), r"[^\d.,+-]").fill_null(False)
        rows = words if pc.any(words).as_py() else column.filled().is_valid()
        return np.flatnonzero(rows.to_numpy())
    faults, infinite = column.numbers.faults, np.isinf(column.numbers.values)
    return np.union1d(faults, np.flatnonzero(infinite)) if infinite.any() else faults
