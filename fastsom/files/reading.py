"""`read_table`: hands a file to the reader of its format."""

import os
from pathlib import Path
from typing import Any

from fastsom.files import esom, sompak
from fastsom.files.binary import read_npy, read_parquet
from fastsom.files.delimited import read_delimited
from fastsom.files.lines import decode_lines
from fastsom.files.table import ReadOptions, Table, naming
from fastsom.files.workbooks import read_workbook

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_table(path: str | os.PathLike[str], **options: Any) -> Table:
    """Reads a text table, a workbook, Parquet, .npy, or SOM_PAK or ESOM data.

    The format is told from the content. `options` are the fields of `ReadOptions`.
    """
    path, given = Path(path), ReadOptions(**options)
    with naming(path):
        content = path.read_bytes()
        if content.startswith(b"\x93NUMPY"):
            return read_npy(path)
        if content.startswith(b"PAR1"):
            return read_parquet(content)
        if content.startswith(_WORKBOOK_SIGNATURES):
            return read_workbook(content, given)
        lines = decode_lines(content, given.encoding, given.skip)
        if esom.is_data(lines, path.suffix.lower()):
            table = esom.read_data(lines, given)
        elif given.header is None and sompak.is_data(lines, path.suffix.lower()):
            table = sompak.read_data(lines, given)
        else:
            table = read_delimited(lines, given)
    if not given.encoding and not lines.encoding.startswith("utf"):
        table.notes.append(f"read as {lines.encoding}; if names look wrong, pass --encoding")
    return table
