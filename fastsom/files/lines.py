"""The lines of a text file, and cutting them into columns of text."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.csv
from bs4 import UnicodeDammit
from numpy.typing import NDArray

from fastsom.files.numerals import MISSING
from fastsom.files.table import FileError, counted, shorten

# As a delimiter, a space stands for any run of spaces and tabs.
SPACES = " "
_WORD = re.compile(r'"((?:[^"]|"")*)"(?!\S)|(\S+)')
_FILLER = ' \t,;|"\xa0\x1a'


@dataclass(frozen=True)
class Lines:
    """Lines that are not blank, with their numbers in the file."""

    texts: list[str]
    numbers: NDArray[np.intp]
    encoding: str = "utf-8"

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, part: slice) -> "Lines":
        return Lines(self.texts[part], self.numbers[part], self.encoding)

    def where(self, keep: Sequence[bool]) -> "Lines":
        if all(keep):
            return self
        texts = [text for text, kept in zip(self.texts, keep, strict=True) if kept]
        return Lines(texts, self.numbers[np.array(keep)], self.encoding)

    def without_comments(self, mark: str = "#") -> "Lines":
        return self.where([not text.lstrip().startswith(mark) for text in self.texts])


def decode_lines(content: bytes, encoding: str | None = None, skip: int = 0) -> Lines:
    if encoding or not content:
        encoding = encoding or "utf-8"
        text = content.decode(encoding).removeprefix("\ufeff")
    else:
        decoded = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"])
        text, encoding = decoded.unicode_markup or "", decoded.original_encoding or "utf-8"
    if text.count("\0", 0, 1000) > min(len(text), 1000) // 20:
        raise FileError("this is not a text table, a workbook, Parquet or .npy")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    texts = text.split("\n")
    lines = Lines(texts, np.arange(1, len(texts) + 1), encoding)[skip:]
    lines = lines.where([bool(text.lstrip(_FILLER)) for text in lines.texts])
    if not lines:
        raise FileError("the file is empty")
    return lines


def split(text: str, delimiter: str) -> list[str]:
    if '"' not in text:
        return text.split(None if delimiter == SPACES else delimiter)
    if delimiter == SPACES:
        return [bare or quoted.replace('""', '"') for quoted, bare in _WORD.findall(text)]
    return next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))


def join_quoted(lines: Lines, delimiter: str) -> Lines:
    """Joins the lines of each row that has a line break inside quotes."""
    if delimiter == SPACES or not any('"' in text and text.count('"') % 2 for text in lines.texts):
        return lines
    reader = csv.reader(lines.texts, delimiter=delimiter, skipinitialspace=True)
    starts = [0]
    try:
        starts.extend(reader.line_num for _ in reader)
    except csv.Error:
        raise FileError(f"line {lines.numbers[starts[-1]]} opens a quote that never ends") from None
    texts = ["\n".join(lines.texts[a:b]) for a, b in pairwise(starts)]
    if "\n" in texts[-1] and texts[-1].count('"') % 2:
        raise FileError(f"line {lines.numbers[starts[-2]]} opens a quote that never ends")
    return Lines(texts, lines.numbers[starts[:-1]], lines.encoding)


def cut_columns(lines: Lines, delimiter: str, width: int) -> list[pa.Array]:
    """`width` columns of text. A line with another number of cells is an error."""
    if not lines:
        raise FileError("the file has no rows of data")
    texts = lines.texts
    if delimiter == SPACES:
        texts = [" ".join(text.split()) for text in texts]
    # Arrow is quick but strict, so each line that it would misread or refuse is rewritten first.
    cell = rf'(?:"[^"{re.escape(delimiter)}]*"|[^"{re.escape(delimiter)}]*)'
    simply_quoted = re.compile(f"{cell}(?:{re.escape(delimiter)}{cell})*").fullmatch
    regular = [
        text
        if text.count(delimiter) == width - 1 and ('"' not in text or simply_quoted(text))
        else _regularize(text, number, delimiter, width)
        for text, number in zip(texts, lines.numbers.tolist(), strict=True)
    ]
    names = [str(column) for column in range(width)]
    table = pyarrow.csv.read_csv(
        pa.py_buffer(("\n".join(regular) + "\n").encode()),
        pyarrow.csv.ReadOptions(
            column_names=names, block_size=max(1 << 22, 64 * max(map(len, regular)))
        ),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter, newlines_in_values=True, ignore_empty_lines=False
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.large_string()),
            null_values=MISSING,
            strings_can_be_null=True,
        ),
    )
    return [column.combine_chunks() for column in table.columns]


def _regularize(text: str, number: int, delimiter: str, width: int) -> str:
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
