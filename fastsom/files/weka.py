"""Weka's and OpenML's tables (.arff), through liac-arff."""

import re
from dataclasses import replace
from itertools import dropwhile, islice

import arff
import pyarrow as pa

from fastsom.files.columns import Cells, make_columns
from fastsom.files.messages import FileError, shorten
from fastsom.files.table import ReadOptions, Table
from fastsom.files.text import filled_lines

_ATTRIBUTE = re.compile(r"""@attribute\s+("[^"]*"|'(?:\\.|[^'])*'|[^\s{]+)\s*(.*)""", re.IGNORECASE)
_NUMERIC = re.compile(r"numeric|real|integer", re.IGNORECASE)
_TYPE = re.compile(r"(numeric|real|integer|string|date)\b", re.IGNORECASE)
_MOST_SPARSE_CELLS = 20_000_000


def is_data(content: bytes, suffix: str, options: ReadOptions) -> bool:
    head = islice(filled_lines(content, options.skip, "%"), 10)
    return any(re.match(r"\s*@(relation|attribute)\s", text, re.IGNORECASE) for _, text in head)


def read_data(content: bytes, options: ReadOptions) -> Table:
    lines = ((number, text.strip()) for number, text in filled_lines(content, options.skip, "%"))
    # The library needs a @relation line first, and nothing else needs that line at all.
    body = dropwhile(lambda line: not line[1].lower().startswith(("@att", "@data")), lines)
    numbers, texts = zip((0, "@relation table"), *body, strict=True)
    start = next((n + 1 for n, text in enumerate(texts) if text.lower().startswith("@data")), 0)
    if start in (0, len(texts)):
        raise FileError("this ARFF file has no rows below a @data line; is it cut short?")
    attributes = list(map(_ATTRIBUTE.fullmatch, texts[1 : start - 1]))
    kinds = [found[2] for found in attributes if found]
    if any(kind.lower().startswith("relational") for kind in kinds):
        raise FileError("a relational attribute holds a table in each cell, which cannot be mapped")
    if texts[start][0] == "{" and len(kinds) * (len(texts) - start) > _MOST_SPARSE_CELLS:
        raise FileError(
            f"a sparse ARFF file may have {_MOST_SPARSE_CELLS:,} cells, zeros included; "
            "save it in LIBSVM's index:value format"
        )
    # As strings, cells stay as typed. The library would cut an integer's 1.5, and refuse dates.
    header = [
        f"@attribute {found[1]} {'string' if _TYPE.match(found[2]) else found[2]}"
        if found
        else text
        for found, text in zip(attributes, islice(texts, 1, None), strict=False)
    ]
    try:
        decoded = arff.load([texts[0], *header, *texts[start - 1 :]])
    except arff.ArffException as error:
        line, text = numbers[error.line - 1], texts[error.line - 1]
        # Printing the error itself fails where the file has a % sign.
        cause = error.message.replace("%d", str(line))[:200]
        if isinstance(error, arff.BadDataFormat):
            cause = f"line {line} does not have {len(kinds)} cells: {shorten(text)}"
        raise FileError(f"this is not valid ARFF: {cause}") from None
    cells = [Cells.of(pa.array(it, pa.large_string())) for it in zip(*decoded["data"], strict=True)]
    names = [name for name, _ in decoded["attributes"]]
    roles = ["a date or time" * kind.lower().startswith("date") for kind in kinds]
    columns = [
        replace(column, is_text=not _NUMERIC.match(kind))
        for column, kind in zip(
            make_columns(names, cells, options.notation(), roles), kinds, strict=True
        )
    ]
    return Table(columns, lambda: numbers[start:], True)
