"""Tables of results, as CSV that a spreadsheet opens without running anything in it."""

import csv
import io
from collections.abc import Mapping, Sequence
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from fastsom.files.table import Column

_FORMULA_START = r"^(\s*[=+\-@\x{FF1D}\x{FF0B}\x{FF0D}\x{FF20}]|[\t\r])"
_NUMBER = r"^[+-]?[\d.,]+([eE][+-]?\d+)?$"


def beside(columns: Sequence[Column], results: Mapping[str, Any]) -> dict[str, Any]:
    """The file's `columns` and then `results`, which keep their names if there is a clash."""
    carried: dict[str, Any] = {}
    for column in sorted(columns, key=lambda column: column.number):
        name = column.name
        while name in results or name in carried:
            name += "_in_file"
        carried[name] = column.as_read()
    return carried | dict(results)


def write_csv(columns: Mapping[str, Any], file: BinaryIO, byte_order_mark: bool = False) -> None:
    """Writes arrays as columns. NaN and masked entries become empty cells.

    Excel reads UTF-8 only after a byte order mark, which is written if asked for and needed.
    """
    arrays = [_cells(column) for column in columns.values()]
    names = _as_text(pa.array(list(columns), pa.large_string()))
    texts = [array for array in arrays if pa.types.is_large_string(array.type)]
    if byte_order_mark and any(_matches(text, r"[^\x00-\x7f]") for text in [names, *texts]):
        file.write("\ufeff".encode())
    # A spreadsheet may part cells at semicolons or tabs, so those need quotes as well.
    special = r'[,;"\t\r\n]'
    header = io.StringIO()
    quoting: Any = csv.QUOTE_ALL if _matches(names, special) else csv.QUOTE_MINIMAL
    csv.writer(header, quoting=quoting, lineterminator="\n").writerow(names.to_pylist())
    file.write(header.getvalue().encode())
    style = "needed" if any(_matches(text, special) for text in texts) else "none"
    options = pyarrow.csv.WriteOptions(include_header=False, quoting_style=style)
    pyarrow.csv.write_csv(pa.table(arrays, names=list(columns)), file, options)


def _cells(column: Any) -> pa.Array:
    if isinstance(column, np.ndarray) and column.dtype.kind in "OUSb":
        column = pa.array(np.ma.filled(column.astype(str), "")).cast(pa.large_string())
    array = (
        column
        if isinstance(column, (pa.Array, pa.ChunkedArray))
        else pa.array(column, from_pandas=True)
    )
    return _as_text(array) if pa.types.is_large_string(array.type) else array


def _as_text(cells: pa.Array) -> pa.Array:
    """A leading apostrophe keeps a spreadsheet from taking a cell for a formula."""
    guarded = pc.replace_substring_regex(cells, _FORMULA_START, r"'\1", max_replacements=1)
    return pc.if_else(pc.match_substring_regex(cells, _NUMBER), cells, guarded)


def _matches(cells: pa.Array, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(cells, pattern)).as_py())
