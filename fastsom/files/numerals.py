"""Numbers as people write them: missing marks, decimal commas, thousands and units."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

MISSING = ("", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "NULL", "null")
# These can be class names, so they mean "missing" only among numbers.
_MISSING_NUMBERS = ("-", "--", "\u2013", "\u2014", ".", "..", "None", "none", "na", "n.a.", "-nan")
NO_NUMBER = frozenset(MISSING + _MISSING_NUMBERS)
_OTHER_MARK = {".": ",", ",": "."}
# Enough cells to tell a column of words from one of numbers.
_PROBE = 500


def _pattern(mark: str, grouped: bool = True) -> str:
    groups = rf"[1-9]\d{{0,2}}([{_OTHER_MARK[mark]} ']\d{{3}})+|" if grouped else ""
    digits = rf"(({groups}\d+)([{mark}]\d*)?|[{mark}]\d+)([eE][+-]?\d+)?"
    return rf"^[+-]?({digits}|(?i:inf|infinity))$"


_NUMBER = {mark: re.compile(_pattern(mark), re.ASCII) for mark in ".,"}
# Accountants write -5 as (5) or 5-.
_DEBIT = r"^\(([\d.,]+)\)$|^([\d.,]+)-$"
_WITH_UNIT = re.compile(r"([$€£¥] ?)?[-+]?\d[\d.,]*( ?[%$€£¥]| ?°[CF]?| [^\W\d][^\s]{0,5})?")


def _bare(cell: str) -> str:
    cell = unicodedata.normalize("NFKC", cell).strip().replace("\u2212", "-")
    return re.sub(_DEBIT, r"-\1\2", cell) if cell.endswith((")", "-")) else cell


def is_number(cell: str) -> bool:
    """Whether `cell` is a number with either decimal mark, with or without a unit."""
    cell = _bare(cell)
    with_unit = _WITH_UNIT.fullmatch(cell)
    if with_unit:
        cell = cell.removeprefix(with_unit[1] or "").removesuffix(with_unit[2] or "")
    return any(number.match(cell) for number in _NUMBER.values())


def is_word(cell: str) -> bool:
    return cell.strip() not in NO_NUMBER and not is_number(cell)


def decimal_evidence(cells: Iterable[str]) -> tuple[str | None, str | None]:
    """The decimal mark that most cells need, if any does; and a doubtful cell such as 1,234."""
    votes = {".": 0, ",": 0}
    doubtful = None
    for cell in cells:
        cell = _bare(cell).strip("$€£¥% ")
        marks = [mark for mark, number in _NUMBER.items() if number.match(cell)]
        if len(marks) == 1:
            votes[marks[0]] += 1
        elif marks and "," in cell:
            doubtful = cell
    return max(votes, key=votes.__getitem__) if any(votes.values()) else None, doubtful


def read_cells(
    cells: pa.Array, decimal: str
) -> tuple[pa.Array, NDArray[np.floating] | None, int | None]:
    """The cells with missing ones as nulls, their numbers (None for text), and any stray word."""
    if not pa.types.is_large_string(cells.type):
        values = cells if cells.type == pa.float32() else cells.cast(pa.float64(), safe=False)
        return cells, values.to_numpy(zero_copy_only=False), None
    numbers = plain_numbers(cells, decimal)
    if numbers is not None:
        return cells, numbers, None
    cells = tidy_cells(cells)
    return cells, *_written_numbers(cells, decimal)


def tidy_cells(cells: pa.Array) -> pa.Array:
    """Cells of text without their padding, and missing ones as nulls."""
    return _without(pc.utf8_trim(cells, " \t\r\n\0\xa0\u3000"), MISSING)


def _without(cells: pa.Array, marks: tuple[str, ...]) -> pa.Array:
    marked = pc.is_in(cells, pa.array(marks, cells.type))
    return pc.if_else(marked, None, cells) if pc.any(marked).as_py() else cells


def plain_numbers(cells: pa.Array, decimal: str) -> NDArray[np.float64] | None:
    # Failing is slow, so a few cells go first.
    if len(cells) > _PROBE and plain_numbers(cells[:_PROBE], decimal) is None:
        return None
    if decimal == ",":
        if pc.any(pc.match_substring(cells, ".")).as_py():
            return None
        cells = pc.replace_substring(cells, ",", ".")
    try:
        return cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None


def _written_numbers(
    cells: pa.Array, decimal: str
) -> tuple[NDArray[np.float64] | None, int | None]:
    present = cells.drop_null()
    probe = present[:: max(1, len(present) // _PROBE)].to_pylist()
    figures = [cell for cell in probe if is_number(cell)]
    units = Counter(map(_unit, figures))
    unit, count = units.most_common(1)[0] if units else ("", 0)
    # Addresses and names such as "12 Oak" look like numbers, but share no unit.
    if len(figures) < sum(map(is_word, probe)) or (unit and 2 * count < len(figures)):
        return None, None
    cells = _without(cells, _MISSING_NUMBERS)
    numbers = plain_numbers(cells, decimal)
    if numbers is not None:
        return numbers, None

    cells = pc.replace_substring(pc.utf8_normalize(cells, "NFKC"), "\u2212", "-")
    cells = pc.replace_substring_regex(cells, _DEBIT, r"-\1\2")
    if unit:  # A cell in another unit keeps it, and so becomes a stray.
        cells = pc.utf8_trim_whitespace(pc.replace_substring(cells, unit, "", max_replacements=1))
    fits = pc.match_substring_regex(cells, _pattern(decimal))
    if not pc.all(fits).as_py():
        other = pc.match_substring_regex(cells, _pattern(_OTHER_MARK[decimal], grouped=False))
        if pc.all(other).as_py():
            fits, decimal = other, _OTHER_MARK[decimal]
    cells = pc.replace_substring_regex(cells, f"[{_OTHER_MARK[decimal]} ']", "")
    stray = pc.index(fits, False).as_py()
    return plain_numbers(pc.if_else(fits, cells, None), decimal), None if stray < 0 else stray


def _unit(figure: str) -> str:
    found = _WITH_UNIT.fullmatch(_bare(figure))
    return (found[1] or found[2] or "").strip() if found else ""
