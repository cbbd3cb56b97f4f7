"""ESOM (Databionic, Somoclu): data (.lrn), codebooks (.wts), winners (.bm), U-matrices (.umx)."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from fastsom.files.cells import SPACES, cut_columns
from fastsom.files.codebook import Codebook, check_count, number_lines, read_details, weights_of
from fastsom.files.layout import HEAD_ROWS, text_table
from fastsom.files.lines import Lines
from fastsom.files.table import FileError, ReadOptions, Table, counted

_KEY = "the key"
_ROLES = {"1": "feature", "9": _KEY, "3": "label"}


def is_data(lines: Lines, suffix: str) -> bool:
    head = lines[:200].without_comments().texts[:2]
    sizes = len(head) == 2 and all(re.fullmatch(r"\s*%\s*\d+\s*", text) for text in head)
    return sizes or (suffix == ".lrn" and bool(head) and head[0].startswith("%"))


def read_data(lines: Lines, options: ReadOptions) -> Table:
    header, body = _header_and_body(lines)
    (n_rows,), (width,) = _sizes(header, 0, 1, "rows"), _sizes(header, 1, 1, "columns")
    check_count("rows", n_rows, len(body))
    types = header[2].split() if len(header) > 2 else []
    if not all(map(str.isdigit, types)):
        raise FileError("the third % line must give each column's type: 9 key, 1 data, 0 ignore")
    # Writers disagree on whether the column count includes the key, so the types decide.
    if width not in (len(types), len(types) - 1, types.count("1")) and types:
        check_count("columns", width, len(types))
    width = len(types) or width
    names = _names(header[3], width) if len(header) > 3 else None
    table = text_table(names, _cut(body, width), body.numbers, options, [], ",")
    roles = [_ROLES.get(kind, "marked as ignored") for kind in types or ["1"] * width]
    return replace(table, roles=roles[: len(table.columns)])


def _header_and_body(lines: Lines) -> tuple[list[str], Lines]:
    content = lines.without_comments()
    start = int(np.append(content.matching(r"^\s*%"), False).argmin())
    return [text.lstrip()[1:].strip() for text in content[:start].texts], content[start:]


def _sizes(header: list[str], index: int, count: int, meaning: str) -> list[int]:
    words = header[index].split()[:count] if index < len(header) else []
    if len(words) < count or not all(map(str.isdecimal, words)):
        raise FileError(f"header line {index + 1} must be % and the number of {meaning}")
    return [int(word) for word in words]


def _names(text: str, width: int) -> list[str]:
    for names in (text.split(), text.split("\t")):
        if len(names) == width:
            return names
    raise FileError(f"the header has {counted(len(text.split()), 'name')} for {width} columns")


def _cut(body: Lines, width: int) -> list[pa.Array]:
    # Only tabs can mark an empty cell, or keep a text with spaces in one piece.
    tabbed = bool(body) and all(text.count("\t") >= width - 1 for text in body[:HEAD_ROWS].texts)
    if body and width > len(body.text(0)):
        check_count("columns", width, len(body.text(0).split()))
    return cut_columns(body, "\t" if tabbed and width > 1 else SPACES, width)


def read_codebook(lines: Lines) -> Codebook:
    header, body = _header_and_body(lines)
    rows, cols = _sizes(header, 0, 2, "rows and columns")
    (dimension,) = _sizes(header, 1, 1, "features")
    check_count("units", rows * cols, len(body))
    table = text_table(None, _cut(body, dimension), body.numbers, ReadOptions(decimal="."), [])
    flags = header[0].split()[2:3] + header[1].split()[1:2]
    details = {"toroidal": any(flag.lower() in ("1", "true", "toroid") for flag in flags)}
    return Codebook(weights_of(table, rows, cols, dimension), details | read_details(header))


def codebook_lines(codebook: Codebook) -> list[str]:
    rows, cols, dimension = codebook.weights.shape
    # Somoclu's Python loader skips % lines only, so the comments cannot start with #.
    return [f"%{rows} {cols}", f"%{dimension}", *codebook.comments("%"), *codebook.unit_lines()]


def keys(table: Table) -> Sequence[object]:
    if table.roles and _KEY in table.roles:
        return table.columns[table.roles.index(_KEY)].text().to_pylist()
    return range(table.n_rows)


def winner_lines(shape: tuple[int, int], units: np.ndarray, keys: Sequence[object]) -> list[str]:
    """A .bm file. Rows without a winner (unit -1) are left out."""
    body = [
        f"{key} {unit // shape[1]} {unit % shape[1]}"
        for key, unit in zip(keys, units.tolist(), strict=True)
        if unit >= 0
    ]
    return [f"%{shape[0]} {shape[1]}", f"%{len(body)}", *body]


def u_matrix_lines(u_matrix: np.ndarray) -> list[str]:
    return ["%{} {}".format(*u_matrix.shape), *number_lines(u_matrix)]
