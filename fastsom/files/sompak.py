"""SOM_PAK and SOM Toolbox: data (.dat) and codebooks (.cod)."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsom.files.codebook import Codebook, read_details, weights_of
from fastsom.files.layout import text_table
from fastsom.files.lines import Lines
from fastsom.files.numerals import is_number
from fastsom.files.table import FileError, ReadOptions, Table, counted, shorten

_HEADER = re.compile(
    r"\s*(\d+)(?:\s+(hexa|rect)\s+(\d+)\s+(\d+)(?:\s+(\w+))?)?\s*(?:#.*)?", re.IGNORECASE
)
_TOPOLOGIES = {"hexa": "hexagonal", "rect": "rectangular"}
_NEIGHBORHOODS = {"bubble": "bubble", "gaussian": "gaussian", "ep": "epanechnikov"}


def is_data(lines: Lines, suffix: str) -> bool:
    """Whether a lone dimension stands above rows of numbers."""
    head = lines[:200].without_comments().texts
    header = _HEADER.fullmatch(head[0]) if len(head) > 1 else None
    if not header:
        return False
    cells = head[1].split()
    starts_with_number = cells[0] == "x" or is_number(cells[0])
    # Otherwise a column of whole numbers that begins with 1 would lose its first row.
    return starts_with_number and (len(cells) > 1 or (header[1], suffix) == ("1", ".dat"))


def read_data(lines: Lines, options: ReadOptions) -> Table:
    header, body = _header_and_body(lines)
    dimension = int(header[1])
    if not dimension or not body:
        raise FileError("the file has no rows of data")
    # A line cannot hold more cells than characters, which also bounds an absurd dimension.
    splits = min(dimension, len(body.content))
    texts = pc.ascii_trim_whitespace(body.array)
    cells = pc.ascii_split_whitespace(texts, max_splits=splits)
    counts = pc.list_value_length(cells).to_numpy()
    if int(counts.min()) < dimension:
        row = counts.argmin()
        raise FileError(
            f"the header claims {dimension:,} numbers a line but line {body.numbers[row]} has "
            + counted(counts[row], "cell")
        )
    starts = cells.offsets.to_numpy()[:-1]
    numbers = [cells.values.take(starts + column) for column in range(dimension)]
    columns = [pc.if_else(pc.equal(column, "x"), None, column) for column in numbers]
    tails = cells.values.take(pa.array(starts + dimension, mask=counts == dimension))
    labels = pc.replace_substring_regex(tails, r"(^|\s)((weight|fixed)=\S*|#.*)", "")
    labels = pc.if_else(pc.equal(pc.utf8_trim_whitespace(labels), ""), None, labels)

    names = _names(lines, dimension)
    roles = ["feature"] * dimension
    if labels.null_count < len(labels):
        columns, roles = [*columns, labels], [*roles, "label"]
    every_name = [*(names or [f"column_{n + 1}" for n in range(dimension)]), "label"]
    table = text_table(every_name[: len(columns)], columns, body.numbers, options, [], ",")
    if pc.any(pc.match_substring(tails, "fixed=")).as_py():
        table.notes.append("ignored fixed= positions")
    return replace(table, named=bool(names), roles=roles, weights=_row_weights(tails, table))


def _header_and_body(lines: Lines) -> tuple[re.Match[str], Lines]:
    content = lines.without_comments()
    header = _HEADER.fullmatch(content.text(0)) if content else None
    if not header:
        raise FileError("a SOM_PAK file starts with its dimension, as in '4 hexa 10 8 gaussian'")
    return header, content[1:]


def _names(lines: Lines, dimension: int) -> list[str] | None:
    for text in lines[:200].texts:
        mark, *names = text.split()
        if mark == "#n":
            if len(names) != dimension:
                raise FileError(f"the #n line has {counted(len(names), 'name')}, not {dimension}")
            return names
    return None


def _row_weights(tails: pa.Array, table: Table) -> np.ndarray | None:
    given = pc.struct_field(pc.extract_regex(tails, r"(?:^|\s)weight=(?P<weight>\S*)"), "weight")
    if given.null_count == len(given):
        return None
    wrong = pc.index(pc.match_substring_regex(given, r"^(\d+\.?\d*|\.\d+)$"), False).as_py()
    if wrong >= 0:
        raise FileError(f"{table.place(wrong)}: {shorten(given[wrong].as_py())} is not a weight")
    table.notes.append("weighted the rows by their weight= entries")
    return given.cast(pa.float64()).fill_null(1.0).to_numpy()[: table.n_rows]


def read_codebook(lines: Lines) -> Codebook:
    header, _ = _header_and_body(lines)
    if not header[2]:
        raise FileError("the header gives no map, as in '4 hexa 10 8 gaussian'; is this data?")
    dimension, cols, rows = int(header[1]), int(header[3]), int(header[4])
    table = read_data(lines, ReadOptions(decimal="."))
    weights = weights_of(table, rows, cols, dimension)
    details: dict[str, Any] = {
        "topology": _TOPOLOGIES[header[2].lower()],
        "neighborhood": _NEIGHBORHOODS.get((header[5] or "").lower(), "gaussian"),
    }
    if table.named:
        details["features"] = [column.name for column in table.columns[:dimension]]
    labels = None
    if len(table.columns) > dimension:
        labels = np.array(table.columns[-1].text().fill_null("").to_pylist()).reshape(rows, cols)
    comments = (text for text in lines[:200].texts if text.startswith("#"))
    return Codebook(weights, details | read_details(comments), labels)


def codebook_lines(codebook: Codebook) -> list[str]:
    rows, cols, dimension = codebook.weights.shape
    topology = "hexa" if codebook.details["topology"] == "hexagonal" else "rect"
    neighborhood = "bubble" if codebook.details["neighborhood"] == "bubble" else "gaussian"
    head = [f"{dimension} {topology} {cols} {rows} {neighborhood}"]
    if "features" in codebook.details:
        head.append(" ".join(["#n", *map(_one_word, codebook.details["features"])]))
    units = codebook.unit_lines()
    if codebook.labels is not None:
        labels = map(_one_word, codebook.labels.ravel().tolist())
        units = [f"{unit} {label}".rstrip() for unit, label in zip(units, labels, strict=True)]
    return head + codebook.comments("#") + units


def _one_word(name: object) -> str:
    """Spaces part labels in this format, and # starts a comment."""
    return re.sub(r"\s+|^#", "_", str(name))
