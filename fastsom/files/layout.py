"""Where a table starts among rows of text: titles, the header, a row of units, then data."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from fastsom.files.numerals import decimal_evidence, is_number, is_word
from fastsom.files.table import FileError, ReadOptions, Table, make_columns, shorten

Row = Sequence[str]

# The layout is judged from this many rows and columns.
HEAD_ROWS = 200
_HEAD_COLUMNS = 200
_TYPED_ROWS = 30
_MOST_SUMMARY_ROWS = 10
# The decimal mark is judged from about this many cells, spread over the file.
SAMPLE_CELLS = 10_000
_SUMMARY = re.compile(r"((grand )?totals?|sum|summe|gesamt|mean|average):?", re.IGNORECASE)
# These can be names too, so they mark a summary only below one of the others.
_STATISTIC = re.compile(r"(median|min(imum)?|max(imum)?|sd|std? ?(dev)?|count|n):?", re.IGNORECASE)
_UNIT = re.compile(
    r"[(\[].*|.*[/%°^²³$€£].*|-|[kMGcdmµnp]?(g|m|s|l|L|Hz|Pa|V|A|W|J|N|K|mol|bar)\d?"
    r"|min|h|ppm|deg|(day|year|count|unit)s?"
)


@dataclass(frozen=True)
class Layout:
    """Indices of the header row, if there is one, and of the first row of data."""

    header: int | None
    start: int


def usual_width(rows: Sequence[Row]) -> tuple[int, int]:
    """The commonest number of cells in a row, and how many rows have it."""
    # Reversed, so that a tie goes to the later rows: titles come first.
    return Counter(map(len, reversed(rows))).most_common(1)[0]


def find_layout(rows: Sequence[Row], header: bool | None, spaced: bool = False) -> Layout:
    """The layout of a table that starts with `rows`, none of which is blank.

    Where cells are `spaced`, a title can have as many words as the table has columns.
    """
    full_width = usual_width(rows)[0]
    width = min(full_width, _HEAD_COLUMNS)
    # A row of another width is cut to less, so that it stays uneven.
    rows = [[cell.strip() for cell in row[: width - (len(row) != full_width)]] for row in rows]
    numeric = _numeric_columns([row for row in rows if len(row) == width])
    if not numeric:
        return Layout(None, 0) if header is False else Layout(0, 1)

    def count(row: Row, test: Callable[[str], bool]) -> int:
        return sum(test(row[column]) for column in numeric if column < len(row))

    data = next(
        (
            index
            for index, row in enumerate(rows)
            if len(row) == width and 2 * count(row, is_number) > len(numeric)
        ),
        len(rows),
    )
    worded = [
        index
        for index, row in enumerate(rows[:data])
        if len(row) == width
        and 2 * count(row, is_word) >= len(numeric)
        and count(row, is_word) > count(row, _is_fraction)
        and _is_full(row)
    ]
    if worded and header is not False:
        candidates = worded[::-1] if spaced else worded  # The first of equals wins.
        names = max(candidates, key=lambda index: _rank_as_header(rows[index]))
        units = names + 1 in worded and len(numeric) > 1 and not count(rows[names + 1], is_number)
        return Layout(names, names + 1 + units)

    # A faulty first row must be reported as data, not skipped as a title.
    while data and not _is_title(rows[data - 1], width, numeric):
        data -= 1
    if header or (header is None and _numbers_name_columns(rows[data:], numeric)):
        return Layout(data, data + 1)
    return Layout(None, data)


def _numeric_columns(rows: Sequence[Row]) -> list[int]:
    later = rows[len(rows) // 2 :][-_TYPED_ROWS:]
    return [
        index
        for index, cells in enumerate(zip(*later, strict=True))
        if sum(map(is_number, cells)) >= max(1, sum(map(is_word, cells)))
    ]


def _is_fraction(cell: str) -> bool:
    return _rough_value(cell) % 1 > 0


def _rank_as_header(row: Row) -> tuple[int, bool]:
    """Names are distinct words, and most of them are not units."""
    n_units = sum(map(bool, map(_UNIT.fullmatch, row)))
    return len(set(filter(is_word, row))), 2 * n_units < len(row)


def _is_full(row: Row) -> bool:
    """False for a title that a spreadsheet has padded with empty cells."""
    return len(row) == 1 or any(row[1:])


def _is_title(row: Row, width: int, numeric: Sequence[int]) -> bool:
    """Whether `row` is a title, or a detail such as "Exported, 1 May"."""
    if len(row) != width:
        return len(row) < 2 or 2 * sum(map(is_number, row)) <= len(row)
    return is_word(row[0]) and 0 in numeric and not any(row[1 if len(row) < 4 else 2 :])


def _numbers_name_columns(rows: Sequence[Row], numeric: Sequence[int]) -> bool:
    """Whether the first row holds years, wavelengths or 0, 1, 2, ... rather than data."""
    rows = [row for row in rows if len(row) == len(rows[0])]
    named = [column for column in numeric if is_number(rows[0][column])] if rows else []
    if len(named) < 2 or len(rows) < 4:
        return False
    values = np.array([[_rough_value(row[column]) for column in named] for row in rows])
    first, rest = values[0], values[1:]
    steps = np.diff(first)
    if not (np.all(steps > 0) or np.all(steps < 0)):
        return False
    fractions = np.any(rest % 1 > 0, axis=0)
    counts_up = [rows[0][column] for column in named] == [str(i) for i in range(len(named))]
    low, high = np.fmin.reduce(rest), np.fmax.reduce(rest)
    apart = np.all((first < 2 * low - high) | (first > 2 * high - low))
    even = np.allclose(steps, steps[0], rtol=0.1)
    return bool((counts_up and fractions.all()) or (apart and (even or len(named) > 5)))


def _rough_value(cell: str) -> float:
    digits = re.fullmatch(r"[-+]?\d+([.,]\d+)?([eE][-+]?\d+)?", cell)
    return float(cell.replace(",", ".")) if digits else np.nan


def preamble_notes(texts: Sequence[str], lines: Sequence[int], layout: Layout) -> list[str]:
    skipped = [index for index in range(layout.start) if index != layout.header]
    if not skipped:
        return []
    where = ", ".join(str(lines[index]) for index in skipped[:5]) + ", ..." * (len(skipped) > 5)
    first = shorten(texts[skipped[0]])
    return [f"skipped line{'s' * (len(skipped) > 1)} {where} above the data: {first}"]


def text_table(
    names: Row | None,
    cells: Sequence[pa.Array],
    lines: NDArray[np.intp],
    options: ReadOptions,
    notes: list[str],
    likely_decimal: str | None = None,
) -> Table:
    """A table from columns of text. `likely_decimal` settles numbers such as 1,234."""
    texts = [column for column in cells if pa.types.is_large_string(column.type)]
    end = min(map(_summary_start, texts[:3]), default=len(lines))
    notes += [f"skipped line {line}, a summary of the rows above" for line in lines[end:]]
    cells, lines = [column[:end] for column in cells], lines[:end]
    step = max(1, sum(map(len, texts)) // SAMPLE_CELLS)
    sample = (cell for column in texts for cell in column[::step].to_pylist() if cell)
    decimal = options.decimal or find_decimal(sample, likely_decimal)
    if decimal == ",":
        notes.append("read commas as decimal marks")
    return Table(make_columns(names, cells, decimal), lines, names is not None, notes)


def _summary_start(column: pa.Array) -> int:
    """Where the closing rows with names such as "Total" begin, or else the length of `column`."""
    start = len(column)
    for row in range(len(column) - 1, 1, -1)[:_MOST_SUMMARY_ROWS]:
        cell = column[row].as_py() or ""
        if _SUMMARY.fullmatch(cell.strip()) and column.index(cell).as_py() == row:
            start = row
        elif not _STATISTIC.fullmatch(cell.strip()):
            break
    return start


def find_decimal(sample: Iterable[str], likely: str | None = None) -> str:
    mark, doubtful = decimal_evidence(sample)
    if mark is None and doubtful and likely is None:
        raise FileError(
            f"{doubtful!r} could have a decimal comma or a thousands comma; "
            "say which with --decimal , or --decimal ."
        )
    return mark or (likely if doubtful and likely else ".")
