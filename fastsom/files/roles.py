"""Which columns identify rows, hold classes or are fastsom's results.

Names and structure decide. Values alone may only recognize 1 to n, or judge a column that has no
name; and never by their order.
"""

import math
import re
from collections.abc import Sequence
from itertools import islice

import numpy as np

from fastsom.files.columns import LABEL, SOURCE, Column, name_key
from fastsom.files.table import Table

MOST_CLASSES = 1000
CLASH_ENDING = "_in_file"
_WINNER_NAMES = ["unit", "unit_row", "unit_col", "distance"]
_RESULT_NAME = re.compile(r"cluster|cluster_name|(unit_)?class|prediction(_\d+)?|far")
_CLASS_NAMES = frozenset(
    ["class", "classes", "label", "labels", "target", "species", "variety", "category", "group"]
)
_ID_NAME = re.compile(r"(?i:(.*[\W_])?id|id[\W_].*)|.*[a-z\d]I[Dd]")
# These also name measures, as "NO" names a gas, so their values must be distinct too.
_KEY_NAMES = re.compile(
    r"#|no|nr|num|number|key|index|idx|row(no|num|number|names?)?"
    r"|(account|case|client|customer|employee|item|member|obs|observation|order|participant|patient"
    r"|person|product|record|respondent|sample|serial|specimen|student|subject|transaction|user)"
    r"(code)?(id|no|nr|num|number|key)?"
)
_DATE_NAME = re.compile(r"(.*[\W_])?(date|datetime|timestamp)", re.IGNORECASE)


def result_places(names: Sequence[str]) -> list[int]:
    """The indices of the columns that `predict` or `report` has added to a table."""
    names = [re.sub(f"({CLASH_ENDING})+$", "", name) for name in names]
    places: list[int] = []
    for place, name in enumerate(names):
        if names[place : place + 4] == _WINNER_NAMES:
            places += range(place - (names[place - 1 : place] == ["file"]), place + 4)
        elif places and places[-1] == place - 1 and _RESULT_NAME.fullmatch(name):
            places.append(place)
    return places


def own_columns(table: Table) -> list[Column]:
    """The columns of `table` that are not fastsom's results."""
    results = result_places([column.name for column in table.columns])
    return [
        column
        for column in table.columns
        if column.number - 1 not in results and column.role != SOURCE
    ]


def is_key_name(name: str) -> bool:
    """Whether `name` is that of an id, a date, or the column that joining files adds."""
    return bool(_ID_NAME.fullmatch(name) or _DATE_NAME.fullmatch(name)) or name == "file"


def key_reasons(columns: Sequence[Column], fewest: int = 2) -> dict[Column, str]:
    """Those of `columns` whose numbers identify rows rather than measure them, with the reason."""
    numeric = [column for column in columns if column.numbers and not column.empty]
    if len(numeric) < fewest:
        return {}
    reasons = {it: _key_reason(it, first=it is numeric[0]) for it in numeric if not it.role}
    return {column: reason for column, reason in reasons.items() if reason}


def _key_reason(column: Column, first: bool) -> str:
    values = column.whole_numbers
    if values is None or not len(values):
        return ""
    if _ID_NAME.fullmatch(column.name):
        return "an id, by its name"
    if _DATE_NAME.fullmatch(column.name) and values.min() >= 10_000_000:
        return "a date"
    n, unnamed = len(values), first and column.unnamed
    key_name = _KEY_NAMES.fullmatch(name_key(column.name))
    counts_rows = np.ptp(values) + 1 == n >= (3 if unnamed else 5 if first else 10)
    distinct = len(np.unique(values)) if key_name or counts_rows or unnamed else 0
    if key_name and distinct > 0.9 * n:
        return "a row number or id, by its name"
    if counts_rows and distinct == n and (unnamed or values.min() in (0, 1)):
        return "a row number"
    if unnamed and n >= 20 and distinct > 0.9 * n and np.median(values) >= 100_000:
        return "looks like an id: long whole numbers that differ from row to row"
    return ""


def guess_label(table: Table, free: Sequence[Column]) -> tuple[Column | None, str]:
    """The one of the `free` columns that holds classes, and how that was told."""
    for column in free:
        if column.role == LABEL:
            return column, "as the file says"
    free = [column for column in free if not column.role and not column.empty]
    for column in free:
        named = name_key(column.name) in _CLASS_NAMES
        if named and (column.numbers is None or has_classes(column)):
            return column, "by its name"
    last = next((column for column in own_columns(table)[::-1] if not column.empty), None)
    # Whole numbers count as classes only without a name, and with features beside them.
    numeric = [column for column in table.columns if column.unnamed and column.numbers]
    coded = numeric if len(numeric) > 1 else []
    if last and last in free and (last in coded or not last.numbers) and has_classes(last):
        return last, "the last column, which holds classes"
    for column in free:
        if column.numbers is None and has_classes(column):
            return column, "the first column of text with repeated values"
    if coded and coded[0].number == 1 and coded[0] in free:
        first = coded[0].whole_numbers
        numbered = first is not None and _count_up(np.unique(first))
        classes = (column for column in coded if has_classes(column))
        if numbered and list(islice(classes, 2)) == coded[:1]:
            return coded[0], "the first column, the only one that numbers classes"
    return None, ""


def has_classes(column: Column) -> bool:
    """Whether a column has a few values, each in several rows."""
    n_rows = column.content.n_rows
    if column.numbers is None:
        # The first rows spare a long column of ids its count.
        few = len(column.cells[: 5 * MOST_CLASSES].unique()) <= 2 * MOST_CLASSES
        return few and 2 <= len(column.categories[1]) <= min(n_rows / 2 + 1, MOST_CLASSES)
    if column.whole_numbers is None:
        return False
    codes = np.unique(column.whole_numbers)
    most = 100 if _count_up(codes) else min(100, max(10, math.sqrt(n_rows)))
    return 2 <= len(codes) <= min(most, n_rows / 2)


def _count_up(codes: np.ndarray) -> bool:
    return len(codes) > 0 and codes[0] in (0, 1) and len(codes) == np.ptp(codes) + 1
