"""Cutting lines into cells."""

import csv
import re
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from fastsom.files.lines import Lines, find_byte
from fastsom.files.numerals import MISSING, plain_numbers, tidy_cells
from fastsom.files.table import FileError, counted, shorten

# As a delimiter, a space stands for any run of spaces and tabs.
SPACES = " "
_WORD = re.compile(r'"((?:[^"]|"")*)"(?!\S)|(\S+)')
# Blocks are parsed side by side, and only one with an untidy line is gone through in Python.
_BLOCK_CELLS = 500_000
_LEAST_BLOCK_LINES = 2000


def split(text: str, delimiter: str) -> list[str]:
    if '"' not in text:
        return text.split(None if delimiter == SPACES else delimiter)
    if delimiter == SPACES:
        return [bare or quoted.replace('""', '"') for quoted, bare in _WORD.findall(text)]
    try:
        return next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
    except csv.Error as error:
        if delimiter not in text:  # A wide table's line, tried with the wrong delimiter.
            return [text]
        raise FileError(f"{error}: {shorten(text)}") from None


def join_quoted(lines: Lines, delimiter: str) -> Lines:
    """Joins the lines of each row that has a line break inside quotes."""
    quotes = np.diff(np.searchsorted(find_byte(lines.content, '"'), lines.offsets))
    if delimiter == SPACES or not np.any(quotes % 2):
        return lines
    starts = np.ones(len(lines), bool)
    for first in np.flatnonzero(quotes % 2).tolist():
        if starts[first]:
            starts[first + 1 : first + _lines_of_row(lines, first, delimiter)] = False
    return lines.cut_at(np.flatnonzero(starts))


def _lines_of_row(lines: Lines, first: int, delimiter: str) -> int:
    unended = FileError(f"line {lines.numbers[first]} opens a quote that never ends")

    def following() -> Iterator[str]:
        yield from map(lines.text, range(first, len(lines)))
        raise unended

    reader = csv.reader(following(), delimiter=delimiter, skipinitialspace=True)
    try:
        next(reader)
    except csv.Error:
        raise unended from None
    return reader.line_num


def cut_columns(
    lines: Lines, delimiter: str, width: int, numeric: Collection[int] = (), decimal: str = "."
) -> list[pa.Array]:
    """`width` columns of text. A line with another number of cells is an error.

    The columns `numeric` come as numbers instead, which is quicker, where their cells allow it.
    """
    if not lines:
        raise FileError("the file has no rows of data")
    step = max(_LEAST_BLOCK_LINES, _BLOCK_CELLS // width)
    numbers = dict(zip(numeric, np.empty((len(numeric), len(lines))), strict=True))

    def cut(start: int) -> dict[int, pa.Array]:
        """Puts a block's numbers in their place, and returns its columns of text."""
        block = _cut_block(lines[start : start + step], delimiter, width, numbers.keys(), decimal)
        texts = dict(enumerate(block))
        for index, column in numbers.items():
            if texts[index].type == pa.float64():
                column[start : start + step] = texts.pop(index).to_numpy(zero_copy_only=False)
        return texts

    threads = ThreadPoolExecutor(pa.cpu_count())
    try:
        blocks = list(threads.map(cut, range(0, len(lines), step)))
    finally:
        threads.shutdown(cancel_futures=True)
    plain = set(numeric).difference(*blocks)
    if len(plain) < len(numeric):
        return cut_columns(lines, delimiter, width, plain, decimal)
    return [
        pa.array(numbers[index]) if index in plain else pa.concat_arrays([b[index] for b in blocks])
        for index in range(width)
    ]


def _cut_block(
    lines: Lines, delimiter: str, width: int, numeric: Collection[int], decimal: str
) -> list[pa.Array]:
    def parse(content: Any, floats: Collection[int]) -> list[pa.Array]:
        types = {str(i): pa.float64() if i in floats else pa.large_string() for i in range(width)}
        table = pyarrow.csv.read_csv(
            pa.py_buffer(content),
            pyarrow.csv.ReadOptions(
                use_threads=False, block_size=len(content) + 1, column_names=list(types)
            ),
            pyarrow.csv.ParseOptions(delimiter=delimiter, newlines_in_values=len(quotes) > 0),
            pyarrow.csv.ConvertOptions(
                column_types=types,
                null_values=MISSING,
                strings_can_be_null=True,
                decimal_point=decimal,
            ),
        )
        if len(table) != len(lines):
            raise FileError(f"a quote is left open in lines {lines.numbers[0]} and below")
        return [column.chunk(0) for column in table.combine_chunks().columns]

    content = _single_spaced(lines.content) if delimiter == SPACES else lines.content
    quotes, texts = find_byte(content, '"'), None
    # Arrow does not see a quote that opens after a space.
    if delimiter == SPACES or not np.any(content[quotes - 1] == ord(" ")):
        with suppress(ValueError):
            return parse(content, numeric)
        with suppress(ValueError):
            texts = parse(content, ())
    if texts is None:
        pairs = zip(lines.texts, lines.numbers.tolist(), strict=True)
        tidy = [_tidied(text, number, delimiter, width) for text, number in pairs]
        texts = parse("\n".join(tidy).encode(), ())
    for index in numeric:
        numbers = plain_numbers(tidy_cells(texts[index]), decimal)
        texts[index] = texts[index] if numbers is None else pa.array(numbers)
    return texts


def _single_spaced(content: np.ndarray) -> np.ndarray:
    """`content` with one space between cells, and none at the ends of lines."""
    content = np.where(content == ord("\t"), np.uint8(ord(" ")), content)
    for look in (-1, 1):
        blank_beside = np.roll(content <= ord(" "), look)
        blank_beside[min(look, 0)] = True
        content = content[(content != ord(" ")) | ~blank_beside]
    return content


def _tidied(text: str, number: int, delimiter: str, width: int) -> str:
    if delimiter != SPACES and text.count(delimiter) == width - 1 and '"' not in text:
        return text
    cells = split(text, delimiter)
    if len(cells) > width and not "".join(cells[width:]).strip():
        cells = cells[:width]
    elif len(cells) > width and delimiter == "\t":
        cells = [cell for cell in cells if cell]
    if len(cells) != width:
        raise FileError(
            f"line {number} has {counted(len(cells), 'cell')} where the others have {width}: "
            + shorten(text)
        )
    return delimiter.join('"' + cell.replace('"', '""') + '"' for cell in cells)
