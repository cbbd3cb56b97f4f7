"""A column: its cells as they were typed, and their numbers if it is used as a feature."""

import math
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fastsom.files.numerals import (
    PADDING,
    Notation,
    Numbers,
    read_numbers,
    rough_value,
    without,
)

FEATURE, LABEL, ROW_NAMES = "a feature", "a label", "row names or ids"
SOURCE = "the file that each row is from"


@dataclass(frozen=True)
class Cells:
    """A column's content: text as typed, or the numbers of a format that stores them as such.

    `load` makes the array when it is first needed, which `plain`, its numbers, can spare.
    """

    n_rows: int
    load: Callable[[], pa.ChunkedArray]
    plain: NDArray[np.float64] | None = None

    @staticmethod
    def of(array: pa.Array | pa.ChunkedArray) -> "Cells":
        chunks = pa.chunked_array([array]) if isinstance(array, pa.Array) else array
        return Cells(len(array), lambda: chunks)

    @cached_property
    def array(self) -> pa.ChunkedArray:
        return self.load()

    def filter(self, keep: NDArray[np.bool_]) -> "Cells":
        plain = None if self.plain is None else self.plain[keep]
        return Cells(int(keep.sum()), lambda: self.array.filter(keep), plain)


@dataclass(frozen=True, eq=False)
class Column:
    """One column. A format may give its `role`: FEATURE, LABEL, or a reason to leave it out.

    It may also give a second name, and say that even digits are text.
    """

    name: str
    number: int
    content: Cells
    notation: Notation
    role: str = ""
    alias: str = ""
    is_text: bool = False

    @property
    def cells(self) -> pa.ChunkedArray:
        return self.content.array

    @property
    def unnamed(self) -> bool:
        return self.name == f"column_{self.number}"

    @property
    def numbers(self) -> Numbers | None:
        """The cells read as a feature, or None for text. Nothing else looks at their notation."""
        # Before Python 3.12, `cached_property` lets only one thread in at a time.
        if "_numbers" not in vars(self):
            vars(self)["_numbers"] = None if self.is_text else self._read_numbers()
        return vars(self)["_numbers"]

    def _read_numbers(self) -> Numbers | None:
        plain = self.content.plain
        numbers = read_numbers(self.cells, self.notation) if plain is None else Numbers(plain)
        if numbers is None or not self.notation.missing:
            return numbers
        codes = np.array(list(map(rough_value, self.notation.missing)), numbers.values.dtype)
        values = np.where(np.isin(numbers.values, codes), np.nan, numbers.values)
        return replace(numbers, values=values)

    @cached_property
    def empty(self) -> bool:
        """Whether every cell is blank or a mark for a missing number."""
        if self.is_text:
            return not self.categories[1]
        if self.numbers is None or len(self.numbers.faults):
            return False
        return math.isnan(self.numbers.values[0]) and bool(np.isnan(self.numbers.values).all())

    @property
    def blank(self) -> bool:
        return self.empty and self.filled().null_count == self.content.n_rows

    @cached_property
    def whole_numbers(self) -> NDArray[np.floating] | None:
        """The numbers of a column that holds whole ones only, without its missing cells."""
        if self.numbers is None or self.empty:
            return None
        return _if_whole(self.numbers.values)

    def text(self) -> pa.ChunkedArray:
        """The cells as they were typed."""
        return whole_as_integers(self.cells).cast(pa.large_string())

    def filled(self) -> pa.ChunkedArray:
        """The text without padding, and with nulls for blank cells."""
        return without(pc.utf8_trim(self.text(), PADDING), [""])

    @cached_property
    def categories(self) -> tuple[NDArray[np.intp], list[str]]:
        """Each row's index into the distinct texts, or -1 where it has none; and those texts."""
        coded = self.text().combine_chunks().dictionary_encode()
        spellings = [
            unicodedata.normalize("NFC", it.strip(PADDING)) for it in coded.dictionary.to_pylist()
        ]
        names = sorted(set(spellings) - {"", *self.notation.missing})
        if not any(np.isnan(rough_value(name)) for name in names):
            names.sort(key=rough_value)
        index = {name: code for code, name in enumerate(names)}
        recoded = np.array([*(index.get(name, -1) for name in spellings), -1])
        return recoded[coded.indices.fill_null(-1).to_numpy()], names


def _if_whole(values: NDArray[np.floating]) -> NDArray[np.floating] | None:
    if any(value % 1 > 0 for value in values[:20].tolist()):
        return None
    known = values[~np.isnan(values)]
    return known if np.all(np.floor(known) == known) and np.all(np.abs(known) < 2**63) else None


def whole_as_integers(cells: pa.Array) -> pa.Array:
    """Floats that are all whole keep their digits as integers, where Arrow would write 2e+10."""
    if not pa.types.is_floating(cells.type):
        return cells
    cells = pc.if_else(pc.is_nan(cells), None, cells)
    return (
        cells if _if_whole(cells.to_numpy(zero_copy_only=False)) is None else cells.cast(pa.int64())
    )


def make_columns(
    names: Sequence[str] | None,
    contents: Sequence[Cells],
    notation: Notation,
    roles: Sequence[str] = (),
) -> list[Column]:
    """Columns with distinct names. Those without one are called `column_N`."""
    tidy = [
        unicodedata.normalize("NFC", " ".join(name.strip(PADDING).split())) for name in names or []
    ]
    # Blank headers at the left stand over row names; pandas reads them back as "Unnamed: 0".
    blank = [re.fullmatch(r"(Unnamed: \d+|__index_level_\d+__)?", name) for name in tidy]
    n_row_names = next((index for index, found in enumerate(blank) if not found), 0)
    tidy += [""] * (len(contents) - len(tidy))
    taken: set[str] = set()
    columns = []
    for number, (header, content) in enumerate(zip(tidy, contents, strict=True), 1):
        name = header or f"column_{number}"
        while name in taken:
            name = f"{name}_{number}"
        taken.add(name)
        role = roles[number - 1] if roles else ""
        role = role or ROW_NAMES * (number <= n_row_names)
        columns.append(
            Column(name, number, content, notation, role, alias=header * (header != name))
        )
    while len(columns) > 1 and not tidy[len(columns) - 1] and columns[-1].blank:
        columns.pop()
    return columns


def name_key(name: str) -> str:
    """What is left of a name without its case, spacing and punctuation."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return "".join(filter(str.isalnum, folded)) or folded
