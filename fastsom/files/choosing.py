"""Which columns are features, which is the label, and why the others are left out."""

from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from fastsom.files import no_data
from fastsom.files.categories import is_category, levels_of
from fastsom.files.columns import FEATURE, Column
from fastsom.files.lookup import Lookup
from fastsom.files.messages import FileError, shorten
from fastsom.files.numerals import is_word
from fastsom.files.roles import guess_label, key_reasons, own_columns
from fastsom.files.selection import DROPPED, UNASKED, Selection, read_ahead
from fastsom.files.table import Table

CATEGORY = "categories"


def select_columns(
    table: Table,
    label: str | None = None,
    columns: Sequence[str] = (),
    drop: Sequence[str] = (),
    categories: bool = False,
) -> Selection:
    """Sorts the columns of `table`. Each argument takes names, or numbers from 1.

    Text is a feature if `columns` names it. Columns of categories all are if `categories` is true,
    or if the table has no numbers to use.

    >>> from fastsom.datasets import load_seeds
    >>> from fastsom.files import read_table
    >>> select_columns(read_table(load_seeds().filename), columns=["asymmetry,1-2"]).names
    ['asymmetry', 'area', 'perimeter']
    """
    if table.sparse is not None and (columns or drop):
        raise FileError("a wide sparse file is used whole, so it takes no --columns or --drop")
    lookup = Lookup(table.columns)
    wanted = {column: place for place, column in enumerate(lookup.several(columns))}
    dropped = set(lookup.several(drop, repeats=True))
    asked = None if label is None else lookup.one(label)
    if asked in dropped:
        raise FileError(f"{shorten(label or '')} cannot be both the label and dropped")
    if asked and not asked.categories[1]:
        raise FileError(f"the label column {shorten(asked.name)} is empty")

    own = own_columns(table)
    reasons = {it: it.role or "a result of fastsom" for it in set(table.columns) - set(own)}
    own = [column for column in own if column not in dropped]
    read_ahead(table, own)
    reasons |= key_reasons(own)
    guess, label_reason = guess_label(
        table, [c for c in own if c not in reasons and c not in wanted]
    )
    if guess and guess.numbers and not guess.role:
        reasons[guess] = "looks like classes; --columns makes it a feature"
    target = asked or guess

    features, left_out = [], []
    for column in table.columns:
        if column is target:
            continue
        if column in dropped:
            why = DROPPED
        elif wanted:
            added = categories and column not in reasons and is_category(column)
            why = "" if column in wanted or added else UNASKED
        else:
            why = reasons.get(column) or _emptiness(column) or _unfit(column)
        if why and not (categories and why == CATEGORY):
            left_out.append((column, why))
        elif wanted and (nothing := _emptiness(column)):
            raise FileError(f"column {column.number} ({shorten(column.name)}) is {nothing}")
        else:
            features.append(column)
    if not features and table.sparse is None:
        if any(why == CATEGORY for _, why in left_out):
            return select_columns(table, label, columns, drop, categories=True)
        causes = "; ".join(f"{shorten(column.name)}: {why}" for column, why in left_out[:5])
        raise FileError(
            f"no column of numbers or categories is left to use ({causes or 'only a label'})"
        )
    features.sort(key=lambda column: wanted.get(column, len(wanted)))
    levels = {column: levels_of(column) for column in features if column.numbers is None}
    return Selection(
        table, features, target, left_out, "as asked" if asked else label_reason, levels=levels
    )


def measures_among(columns: Sequence[Column]) -> dict[Column, NDArray[np.floating]]:
    """The values of the columns that hold bare numbers, and no ids or codes such as 007."""
    measures, keys = {}, key_reasons(columns, fewest=1)
    for column in columns:
        numbers = column.numbers
        if not numbers or numbers.unit or len(numbers.faults) or column in keys or _unfit(column):
            continue
        whole = column.whole_numbers is not None
        coded = (
            whole and pc.any(pc.match_substring_regex(column.filled(), r"^(0\d|\+|\d{16})")).as_py()
        )
        if not coded and not column.empty and not np.isinf(numbers.values).any():
            measures[column] = no_data.cleared(numbers.values, [])[0]
    return measures


def _emptiness(column: Column) -> str:
    if column.numbers and no_data.is_all_codes(column.numbers.values):
        return "empty but for a no-data code"
    return "empty" * column.empty


def _unfit(column: Column) -> str:
    if column.role:
        return "" if column.role == FEATURE else column.role
    if is_category(column):
        return CATEGORY
    if column.numbers is None:
        cells = column.filled().drop_null()[:100].to_pylist() or [""]
        return f"text, such as {shorten(next(filter(is_word, cells), cells[0]), 24)}"
    return ""
