"""Spreadsheets: .xlsx, .xls and .ods."""

from dataclasses import replace
from io import BytesIO
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from fastsom.files.layout import (
    HEAD_ROWS,
    SAMPLE_CELLS,
    find_decimal,
    find_layout,
    preamble_notes,
    text_table,
)
from fastsom.files.numerals import is_number
from fastsom.files.table import FileError, ReadOptions, Table


def read_workbook(content: bytes, options: ReadOptions) -> Table:
    try:
        book = CalamineWorkbook.from_filelike(BytesIO(content))
        name = _choose_sheet(book, options.sheet)
        values = book.get_sheet_by_name(name, load_merged_cells=False).to_python(
            skip_empty_area=False
        )
    except CalamineError as error:
        raise FileError(f"this is not a workbook, or it is damaged ({error})") from None
    lines = [
        number
        for number, row in enumerate(values, 1)
        if number > options.skip and any(str(value).strip() for value in row)
    ]
    if not lines:
        raise FileError(f"sheet {name!r} is empty")
    rows = [values[number - 1] for number in lines]
    head = [[_as_text(value) for value in row] for row in rows[:HEAD_ROWS]]
    margin = min(next(index for index, cell in enumerate(row) if cell.strip()) for row in head)
    layout = find_layout([row[margin:] for row in head], options.header)
    if layout.start == len(rows):
        raise FileError(f"sheet {name!r} has no rows of data")
    notes = preamble_notes([" ".join(row).strip() for row in head], lines, layout)
    if len(book.sheet_names) > 1:
        notes.append(f"read sheet {name!r} of {len(book.sheet_names)}; --sheet chooses another")
    names = None if layout.header is None else head[layout.header]
    body = rows[layout.start :]
    sample = body[:: max(1, len(body) * len(body[0]) // SAMPLE_CELLS)]
    typed = (value for row in sample for value in row if isinstance(value, str))
    decimal = options.decimal or find_decimal(typed)
    cells = [_as_cells(column, decimal) for column in zip(*body, strict=True)]
    options = replace(options, decimal=decimal)
    table = text_table(names, cells, np.array(lines[layout.start :]), options, notes)
    table.line_word = "row"
    return table


def _choose_sheet(book: CalamineWorkbook, wanted: str | None) -> str:
    names = book.sheet_names
    if wanted is not None:
        by_number = {str(number): name for number, name in enumerate(names, 1)}
        if wanted not in names and wanted not in by_number:
            raise FileError(
                f"there is no sheet {wanted!r}; there are {', '.join(map(repr, names))}"
            )
        return wanted if wanted in names else by_number[wanted]
    shown = [
        sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible
    ] or names
    if len(shown) == 1:
        return shown[0]
    # The first sheet with a fair share of numbers, which passes over covers and notes.
    numbers = [
        sum(
            is_number(str(value))
            for row in book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                nrows=HEAD_ROWS
            )
            for value in row
        )
        for name in shown
    ]
    return next(name for name, n in zip(shown, numbers, strict=True) if 2 * n >= max(numbers))


def _as_text(value: Any, decimal: str = ".") -> str:
    if isinstance(value, float):
        return str(value).removesuffix(".0").replace(".", decimal)
    return str(value)


def _as_cells(values: tuple[Any, ...], decimal: str) -> pa.Array:
    if all(type(value) in (float, int) or value == "" for value in values):
        return pa.array([None if value == "" else float(value) for value in values], pa.float64())
    return pa.array([_as_text(value, decimal) or None for value in values], pa.large_string())
