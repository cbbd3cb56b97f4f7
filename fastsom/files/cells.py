"""Cutting lines into cells."""

import csv
import re
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa

from fastsom.files.lines import Lines, find_byte
from fastsom.files.numerals import MISSING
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
    blocks = [lines[start : start + step] for start in range(0, len(lines), step)]
    texts = set(range(width)).difference(numeric)
    parse = partial(_parse_block, delimiter=delimiter, width=width, texts=texts, decimal=decimal)
    threads = ThreadPoolExecutor(pa.cpu_count())
    try:
        frame = pd.concat(threads.map(parse, blocks), ignore_index=True)
    finally:
        threads.shutdown(cancel_futures=True)
    kinds = [dtype.kind for dtype in frame.dtypes]
    plain = [column for column in numeric if kinds[column] in "iuf"]
    if len(plain) < len(numeric):
        return cut_columns(lines, delimiter, width, plain, decimal)
    # With its NaNs left as they are, a column of fractions is not copied.
    return [
        pa.array(cells, pa.large_string()) if index in texts else pa.array(cells.to_numpy(float))
        for index, cells in frame.items()
    ]


def _parse_block(
    lines: Lines, delimiter: str, width: int, texts: set[int], decimal: str
) -> pd.DataFrame:
    def parse(content: bytes | np.ndarray) -> pd.DataFrame:
        return pd.read_csv(
            pa.BufferReader(pa.py_buffer(content)),
            sep=r"\s+" if delimiter == SPACES else delimiter,
            header=None,
            # Inferring floats is quicker than asking for them.
            dtype=dict.fromkeys(texts, str),
            low_memory=False,
            decimal=decimal,
            skipinitialspace=True,
            na_values=MISSING,
            keep_default_na=False,
        )

    with suppress(ValueError):
        frame = parse(lines.content)
        if frame.shape == (len(lines), width) and _none_short(lines, delimiter, frame):
            return frame
    pairs = zip(lines.texts, lines.numbers.tolist(), strict=True)
    tidy = [_tidied(text, number, delimiter, width) for text, number in pairs]
    return parse("\n".join(tidy).encode())


def _none_short(lines: Lines, delimiter: str, frame: pd.DataFrame) -> bool:
    """pandas pads a short line without a word, so each that ends in a gap is counted again."""
    doubtful = lines.array.filter(frame.iloc[:, -1].isna().to_numpy())
    texts = (text.rstrip("\r\n") for text in doubtful.to_pylist())
    return all(len(split(text, delimiter)) == frame.shape[1] for text in texts)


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
