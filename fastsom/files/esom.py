"""ESOM (Databionic, Somoclu): data (.lrn), codebooks (.wts), winners (.bm), U-matrices (.umx)."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from fastsom.files.body import read_body
from fastsom.files.codebook import Codebook, number_lines, read_details, weights_of
from fastsom.files.columns import FEATURE, LABEL, make_columns
from fastsom.files.layout import HEAD_ROWS
from fastsom.files.messages import FileError, check_count, counted
from fastsom.files.numerals import decimal_mark, is_word
from fastsom.files.records import SPACES, source_of
from fastsom.files.table import ReadOptions, Table
from fastsom.files.text import filled_lines

#: Ends a .bm or .umx file of fastsom's. No kind of comment is skipped by all of their readers.
SIGNATURE = " " * 7
_KEY = "the key"
_ROLES = {"1": FEATURE, "9": _KEY, "3": LABEL}
_NO_DATA = {".cls": "classes", ".bm": "winners", ".umx": "a U-matrix", ".wts": "a codebook"}


def is_data(content: bytes, suffix: str, options: ReadOptions) -> bool:
    header, _ = _header_and_head(content, options.skip)
    if header and suffix in _NO_DATA:
        raise FileError(f"an ESOM {suffix} file holds {_NO_DATA[suffix]}; the data is in a .lrn")
    sizes = len(header) > 1 and all(re.fullmatch(r"\s*\d+\s*", text) for text in header[:2])
    return sizes or (suffix == ".lrn" and (bool(header) or b"\n%" in content[:1000]))


def read_data(content: bytes, options: ReadOptions) -> Table:
    header, head = _header_and_head(content, options.skip)
    (n_rows,), (width,) = _sizes(header, 0, 1, "rows"), _sizes(header, 1, 1, "columns")
    types = header[2].split() if len(header) > 2 else []
    if not all(map(str.isdigit, types)):
        raise FileError("the third % line must give each column's type: 9 key, 1 data, 0 ignore")
    # Writers disagree on whether the column count includes the key, so the types decide.
    if width not in (len(types), len(types) - 1, types.count("1")) and types:
        check_count("columns", width, len(types))
    width = len(types) or width
    if len(header) < 4 and head and all(map(is_word, head[0][1].split())):
        header = [*header[:2], "", head.pop(0)[1]]  # Some writers give the names no %.
    names = _names(header[3], width) if len(header) > 3 else None
    table = _read_rows(content, head, width, names, options)
    check_count("rows", n_rows, table.n_rows)
    roles = [_ROLES.get(kind, "marked as ignored") for kind in types or ["1"] * width]
    table.columns = [replace(it, role=role) for it, role in zip(table.columns, roles, strict=False)]
    return table


def _header_and_head(content: bytes, skip: int = 0) -> tuple[list[str], list[tuple[int, str]]]:
    """The % lines without that mark, and the first numbered lines below them."""
    header: list[str] = []
    lines = filled_lines(content, skip, "#")
    for number, text in lines:
        if not text.startswith("%"):
            return header, [(number, text), *islice(lines, HEAD_ROWS if header else 0)]
        header.append(text[1:].lstrip())
    return header, []


def _sizes(header: list[str], index: int, count: int, meaning: str) -> list[int]:
    words = header[index].split()[:count] if index < len(header) else []
    if len(words) < count or not all(map(str.isdecimal, words)):
        raise FileError(
            f"header line {index + 1} must be % and the number of {meaning}"
            + "; --skip passes over any lines above it" * (meaning == "rows")
        )
    return [int(word) for word in words]


def _names(text: str, width: int) -> list[str]:
    for names in (text.strip().split("\t"), text.split()):
        if len(names) == width:
            return names
    raise FileError(f"the header has {counted(len(text.split()), 'name')} for {width} columns")


def _read_rows(
    content: bytes,
    head: list[tuple[int, str]],
    width: int,
    names: list[str] | None,
    options: ReadOptions,
) -> Table:
    if not head:
        raise FileError("the file has no rows of data")
    line, first = head[0]
    if width > len(first):
        check_count("columns", width, len(first.split()))
    # Only tabs can mark an empty cell, or keep a text with spaces in one piece.
    tabbed = width > 1 and all(text.count("\t") >= width - 1 for _, text in head)
    cells = list(islice(chain(*(text.split() for _, text in head)), 10 * HEAD_ROWS))
    notation = options.notation(decimal_mark(cells) or ("," if "," in first else "."))
    source = source_of(content, "\t" if tabbed else SPACES, skip=line - 1)
    body = read_body(source, width, notation.decimal)
    columns = make_columns(names, body.columns, notation)
    return Table(columns, body.lines, names is not None)


def read_codebook(content: bytes) -> Codebook:
    header, head = _header_and_head(content)
    rows, cols = _sizes(header, 0, 2, "rows and columns")
    (dimension,) = _sizes(header, 1, 1, "features")
    table = _read_rows(content, head, dimension, None, ReadOptions(decimal="."))
    flags = header[0].split()[2:3] + header[1].split()[1:2]
    details = {"toroidal": any(flag.lower() in ("1", "true", "toroid") for flag in flags)}
    return Codebook(weights_of(table, rows, cols, dimension), details | read_details(header))


def codebook_lines(codebook: Codebook) -> list[str]:
    rows, cols, dimension = codebook.weights.shape
    # Databionic's R reader finds the toroid flag and the weights only between tabs.
    shape = f"%{rows}\t{cols}\t1" if codebook.details["toroidal"] else f"%{rows} {cols}"
    # Somoclu's Python loader skips % lines only, so the comments cannot start with #.
    return [shape, f"%{dimension}", *codebook.comments("%"), *number_lines(codebook.units, "\t")]


def keys(table: Table) -> Sequence[object]:
    given = (column.filled().to_pylist() for column in table.columns if column.role == _KEY)
    return next(given, range(table.n_rows))


def winner_lines(shape: tuple[int, int], units: np.ndarray, keys: Sequence[object]) -> list[str]:
    """A .bm file. Rows without a winner (unit -1) are left out."""
    body = [
        f"{key} {unit // shape[1]} {unit % shape[1]}"
        for key, unit in zip(keys, units.tolist(), strict=True)
        if unit >= 0
    ]
    return _signed([f"%{shape[0]} {shape[1]}", f"%{len(body)}", *body])


def u_matrix_lines(u_matrix: np.ndarray) -> list[str]:
    return _signed(["%{} {}".format(*u_matrix.shape), *number_lines(u_matrix, " ")])


def _signed(lines: list[str]) -> list[str]:
    return [*lines[:-1], lines[-1] + SIGNATURE]
