"""Text tables: cells parted by commas, semicolons, tabs, bars or runs of spaces."""

import re
from dataclasses import replace
from itertools import chain, islice

from fastsom.files.cells import SPACES, cut_columns, join_quoted, split
from fastsom.files.layout import (
    HEAD_ROWS,
    SAMPLE_CELLS,
    Layout,
    find_layout,
    preamble_notes,
    text_table,
    usual_width,
)
from fastsom.files.lines import Lines
from fastsom.files.numerals import MISSING, NO_NUMBER, decimal_evidence, is_number, is_word
from fastsom.files.table import FileError, ReadOptions, Table, counted, shorten

# In order of preference, where several fit a file equally well.
_DELIMITERS = ("\t", ";", "|", ",", SPACES)
_SEVERAL_NUMBERS = re.compile(r"[-+.\d]+( +[-+.\d]+)+")
_NUMBER_AND_DELIMITER = re.compile(r"[-+.\d]*\d[,;|]")
# The lines that judge the delimiter hold about this many characters at most.
_HEAD_CHARACTERS = 200_000


def read_delimited(lines: Lines, options: ReadOptions) -> Table:
    n_head = min(HEAD_ROWS, max(20, _HEAD_CHARACTERS // len(lines.text(len(lines) // 2))))
    delimiter = options.delimiter or _find_delimiter(lines[:n_head].texts)
    lines = join_quoted(lines, delimiter)
    head = lines[:n_head]
    rows = [split(_uncommented(text), delimiter) for text in head.texts]
    width = usual_width(rows)[0]
    rows = [_fitted(row, width) for row in rows]
    layout = find_layout(rows, options.header, spaced=delimiter == SPACES)
    names = None if layout.header is None else rows[layout.header]
    if names is None and layout.start and options.header is None:
        names = _uneven_header(head, rows, layout.start, delimiter)
        layout = Layout(None if names is None else layout.start - 1, layout.start)

    notes = preamble_notes(head.texts, head.numbers.tolist(), layout)
    body = lines[layout.start :].without("^# ")
    if len(body) < len(lines) - layout.start:
        notes.append(f"skipped {counted(len(lines) - layout.start - len(body), 'comment line')}")
    while width > 1 and body and _is_footer(body.text(-1), delimiter):
        notes.append(f"skipped line {body.numbers[-1]} below the data: {shorten(body.text(-1))}")
        body = body[:-1]
    first = [row for row in rows[layout.start :] if len(row) == width]
    sample = islice(chain(*first), SAMPLE_CELLS)
    options = replace(options, decimal=options.decimal or decimal_evidence(sample)[0])
    decimal = options.decimal or "."
    cells = cut_columns(body, delimiter, width, _plain_columns(first, decimal), decimal)
    return text_table(names, cells, body.numbers, options, notes, "," if delimiter == ";" else None)


def _plain_columns(rows: list[list[str]], decimal: str) -> list[int]:
    """The columns of plain numbers. Long whole ones may be codes, whose text must be kept."""
    plain = re.compile(rf" *[-+]?(\d*[{decimal}]\d+([eE][-+]?\d+)?|0|[1-9]\d{{0,3}}) *")
    return [
        index
        for index, cells in enumerate(zip(*rows, strict=True))
        if (present := set(cells).difference(MISSING)) and all(map(plain.fullmatch, present))
    ]


def _uncommented(text: str) -> str:
    """NumPy writes its header as a comment."""
    return text.removeprefix("# ")


def _find_delimiter(texts: list[str]) -> str:
    def fit(delimiter: str) -> tuple[bool, int, bool]:
        rows = [split(_uncommented(text), delimiter) for text in texts]
        width, count = usual_width(rows)
        cells = [cell.strip() for row in rows[-20:] if len(row) == width for cell in row[:50]]
        numbers = sum(map(is_number, cells))
        lone_numbers = width == 1 and not any(map(is_word, cells[1:]))
        glued = any(_SEVERAL_NUMBERS.fullmatch(cell) and not is_number(cell) for cell in cells)
        has_gaps = width > 1 and any(cell in NO_NUMBER for cell in cells)
        miscut = delimiter == SPACES and any(map(_NUMBER_AND_DELIMITER.fullmatch, cells))
        usable = ((width > 1 and numbers > 0) or lone_numbers or has_gaps) and not miscut
        # With one column, "1,5" is a decimal only if a header of one cell says so.
        return usable, count, width > 1 and not glued

    return max(_DELIMITERS, key=fit)


def _fitted(row: list[str], width: int) -> list[str]:
    """`row` without the empty cells that a doubled or trailing delimiter adds."""
    if len(row) <= width:
        return row
    if not "".join(row[width:]).strip():
        return row[:width]
    filled = [cell for cell in row if cell]
    return filled if len(filled) == width else row


def _uneven_header(
    lines: Lines, rows: list[list[str]], start: int, delimiter: str
) -> list[str] | None:
    """The names on the line above the data, which has another number of cells; or None."""
    above, body = rows[start - 1], rows[start:]
    if not body or not all(map(is_word, above)):
        return None
    width = len(body[0])
    aligned = re.split(r"\s{2,}|\t", lines.texts[start - 1].strip())
    if delimiter == SPACES and len(aligned) == width > 1:
        return aligned
    if len(above) < max(2, width / 2 - 1):
        return None
    if all(not "".join(row[len(above) :]).strip() for row in body) and len(above) < width:
        return above
    row_names = [row[0] for row in body]
    # R leaves the column of row names out of the header.
    if len(above) == width - 1 and len(set(row_names)) == len(body) and _are_keys(row_names):
        return ["", *above]
    if delimiter == SPACES or lines.texts[start - 1].startswith(("#", "%")):
        return None
    cause = "; decimal commas need quotes or another delimiter" * (
        delimiter == "," and width > len(above) + 1
    )
    raise FileError(
        f"line {lines.numbers[start - 1]} has {counted(len(above), 'name')} but the rows have "
        f"{counted(width, 'cell')}{cause}. If that line is a title, "
        f"pass --skip {lines.numbers[start - 1]}"
    )


def _are_keys(cells: list[str]) -> bool:
    return all(map(is_word, cells)) or all(map(str.isdigit, cells))


def _is_footer(text: str, delimiter: str) -> bool:
    cells = split(text, delimiter)
    return len(cells) == 1 and is_word(cells[0]) and not any(map(is_number, text.split()[:1]))
