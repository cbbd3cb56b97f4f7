"""A table as it was read: its columns, where each row stood, and what the reader noticed."""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fastsom.files import numerals


class FileError(ValueError):
    """A file cannot be read as asked. The message names the cause."""


@contextmanager
def naming(path: object) -> Iterator[None]:
    """Puts `path` at the head of the message of any fault that is found in it."""
    try:
        yield
    except FileError as error:
        raise FileError(f"{path}: {error}") from None
    except UnicodeError as error:
        raise FileError(f"{path}: the text has another encoding ({error})") from None


@dataclass(frozen=True)
class ReadOptions:
    """What to take as given. Whatever is None is found from the file."""

    header: bool | None = None
    delimiter: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    skip: int = 0


@dataclass(frozen=True)
class Column:
    """One column. `values` is None for text; a `stray` is the first word among its numbers."""

    name: str
    number: int
    cells: pa.Array
    values: NDArray[np.floating] | None
    stray: int | None = None

    @cached_property
    def empty(self) -> bool:
        if self.values is None or self.stray is not None:
            return False
        return bool(np.isnan(self.values[:100]).all() and np.isnan(self.values).all())

    @property
    def numeric(self) -> bool:
        return self.values is not None and not self.empty

    def text(self) -> pa.Array:
        cells = self.as_read() if pa.types.is_floating(self.cells.type) else self.cells
        return cells.cast(pa.large_string())

    def first_word(self) -> int:
        """The first row of a text column that holds a word, or else anything."""
        cells = (cell.as_py() or "" for cell in self.cells)
        words = (row for row, cell in enumerate(cells) if numerals.is_word(cell))
        return next(words, pc.index(self.cells.is_valid(), True).as_py())

    def categories(self) -> tuple[NDArray[np.intp], list[str]]:
        """Each row's index into the distinct values, or -1 where missing; and those values."""
        if self.values is not None and self.plainly_numeric():
            known = ~np.isnan(self.values)
            codes = np.full(len(known), -1)
            distinct, codes[known] = np.unique(self.values[known], return_inverse=True)
            return codes, [np.format_float_positional(value, trim="-") for value in distinct]
        coded = self.text().dictionary_encode()
        spellings = [unicodedata.normalize("NFC", name) for name in coded.dictionary.to_pylist()]
        names = sorted(set(spellings))
        index = {name: code for code, name in enumerate(names)}
        recoded = np.array([*map(index.get, spellings), -1])
        return recoded[coded.indices.fill_null(-1).to_numpy()], names

    def as_read(self) -> pa.Array:
        """The cells to show or write again. Whole numbers keep their digits, since ids must."""
        if self.values is None or not self.plainly_numeric():
            return self.text()
        numbers = pa.array(self.values, from_pandas=True)
        whole = self.whole_numbers()
        return numbers if whole is None else numbers.cast(pa.int64())

    def whole_numbers(self) -> NDArray[np.floating] | None:
        """The numbers of a column that holds whole ones only, without its missing cells."""
        if self.values is None or self._starts_with_fractions:
            return None
        known = self.values[~np.isnan(self.values)]
        whole = len(known) and np.abs(known).max() < 2**63 and np.all(np.floor(known) == known)
        return known if whole else None

    @cached_property
    def _starts_with_fractions(self) -> bool:
        """Settles most columns without a pass over all their rows."""
        return self.values is not None and bool(
            np.any(np.floor(self.values[:100]) < self.values[:100])
        )

    def plainly_numeric(self) -> bool:
        """Whether `values` says all that the cells do: no strays, and no codes such as 007."""
        if self.values is None or self.stray is not None:
            return False
        if pa.types.is_floating(self.cells.type) or self._starts_with_fractions:
            return True
        return not pc.any(pc.match_substring_regex(self.text(), r"^(0\d+|\d{16,})$")).as_py()


@dataclass
class Table:
    """Columns of equal length. Row `i` stood on line (or spreadsheet row) `lines[i]`.

    `roles` is set by formats that say what each column is: "feature", "label", or the reason for
    leaving it out.
    """

    columns: list[Column]
    lines: NDArray[np.intp]
    named: bool
    notes: list[str] = field(default_factory=list)
    line_word: str = "line"
    roles: list[str] | None = None
    weights: NDArray[np.float64] | None = None

    @property
    def n_rows(self) -> int:
        return len(self.lines)

    def place(self, row: int) -> str:
        line = f"{self.line_word} {self.lines[row]}"
        return line if line == f"row {row + 1}" else f"{line} (data row {row + 1})"

    def matrix(self, columns: Sequence[Column]) -> NDArray[np.floating]:
        """`(rows, len(columns))` numbers, NaN where missing. Any other cell is an error."""
        return np.stack([self.numbers(column) for column in columns]).T

    def numbers(self, column: Column) -> NDArray[np.floating]:
        if column.values is None:
            row = column.first_word()
        elif column.stray is not None:
            row = column.stray
        elif np.isinf(column.values).any():
            row = int(np.isinf(column.values).argmax())
        else:
            return column.values
        raise FileError(
            f"{self.place(row)}, column {column.number} ({shorten(column.name)}): "
            f"{shorten(str(column.cells[row].as_py()))} is not a finite number. "
            "Correct the cell, empty it, or drop the column"
            + ". If the line names the columns, pass --header"
            * (row == 0 and not self.named)
        )


def make_columns(
    names: Sequence[str] | None, cells: Sequence[pa.Array], decimal: str = "."
) -> list[Column]:
    """Columns from arrays of text or numbers. Those without a name are called `column_N`."""
    tidy = [unicodedata.normalize("NFC", " ".join(name.split())) for name in names or []]
    tidy += [""] * (len(cells) - len(tidy))
    seen: Counter[str] = Counter()
    columns = []
    for number, (name, column) in enumerate(zip(tidy, cells, strict=True), 1):
        name = name or f"column_{number}"
        while seen[name]:
            name = f"{name}_{number}"
        seen[name] += 1
        columns.append(Column(name, number, *numerals.read_cells(column, decimal)))
    while columns and columns[-1].empty and not tidy[len(columns) - 1]:
        columns.pop()
    return columns


def name_key(name: str) -> str:
    """What is left of a name without its case, spacing and punctuation."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return "".join(filter(str.isalnum, folded)) or folded


def shorten(text: str, length: int = 40) -> str:
    """`text` in quotes, on one line and short enough for a message."""
    return repr(text if len(text) <= length else text[: length - 3] + "...")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
