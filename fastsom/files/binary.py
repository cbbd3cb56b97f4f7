"""Tables that are stored as typed columns: Parquet and .npy."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from fastsom.files.table import FileError, Table, make_columns


def read_parquet(content: bytes) -> Table:
    try:
        stored = pyarrow.parquet.ParquetFile(pa.BufferReader(content)).read()
    except (pa.ArrowException, OSError) as error:
        raise FileError(f"this Parquet file is damaged or cut short ({error})") from None
    return _typed_table(stored.column_names, [part.combine_chunks() for part in stored.columns])


def read_npy(path: Path) -> Table:
    try:
        # Mapping checks the header's size against the file before anything is allocated.
        array = np.load(path, mmap_mode="r", allow_pickle=False)
    except (ValueError, OverflowError, EOFError) as error:
        raise FileError(
            f"this .npy file is cut short, claims more than it holds, or holds objects ({error})"
        ) from None
    if array.dtype.names and array.ndim == 1:
        return _typed_table(array.dtype.names, [_from_numpy(array[n]) for n in array.dtype.names])
    if array.ndim not in (1, 2) or not array.size:
        raise FileError(f"the array has shape {array.shape}; a table needs rows and columns")
    by_column = np.ascontiguousarray(array.reshape(len(array), -1).T)
    return _typed_table(None, [_from_numpy(column) for column in by_column])


def _from_numpy(column: np.ndarray) -> pa.Array:
    if column.dtype.kind not in "biufUS" or column.ndim != 1:
        raise FileError(f"the array holds {column.dtype}; it needs real numbers or text")
    dtype = column.dtype.newbyteorder("=")
    if dtype.kind in "bf" and dtype != np.float32:
        dtype = np.dtype(float)
    return pa.array(np.array(column, dtype), from_pandas=True)


def _typed_table(names: list[str] | None, columns: list[pa.Array]) -> Table:
    if not columns or not len(columns[0]):
        raise FileError("the file has no rows of data")
    cells = [_numbers_or_text(column) for column in columns]
    lines = np.arange(1, len(cells[0]) + 1)
    return Table(make_columns(names, cells), lines, names is not None, line_word="row")


def _numbers_or_text(column: pa.Array) -> pa.Array:
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return column
    try:
        return column.cast(pa.large_string())
    except pa.ArrowException:
        texts = [None if value is None else str(value) for value in column.to_pylist()]
        return pa.array(texts, pa.large_string())
