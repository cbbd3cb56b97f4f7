"""Which columns are features, which is the label, and why the others are left out."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from fastsom.files.table import Column, FileError, Table, name_key, shorten

MOST_CLASSES = 1000
_CLASS_NAMES = frozenset(
    ["class", "classes", "label", "labels", "target", "species", "variety", "category", "group"]
)
_ID_NAME = re.compile(r"(?i:(.*[\W_])?id|id[\W_].*)|.*[a-z\d]I[Dd]")
# These also name measures, as "NO" names a gas, so their values must be distinct too.
_KEY_NAMES = re.compile(
    r"#|no|nr|num|number|key|index|idx|row(no|num|number|names?)?|unnamed0|indexlevel0"
    r"|(account|case|client|customer|employee|item|member|obs|observation|order|participant|patient"
    r"|person|product|record|respondent|sample|serial|specimen|student|subject|transaction|user)"
    r"(code)?(id|no|nr|num|number|key)?"
)
_DATE_NAME = re.compile(r"(.*[\W_])?(date|datetime|timestamp)", re.IGNORECASE)


@dataclass(frozen=True)
class Selection:
    """The use of each column of `table`. `left_out` pairs a column with the reason."""

    table: Table
    features: list[Column]
    label: Column | None
    left_out: list[tuple[Column, str]]
    label_reason: str = "as asked"

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.features]

    @property
    def others(self) -> list[Column]:
        """The label and the columns that are left out, in the file's order."""
        used = {column.number for column in self.features}
        return [column for column in self.table.columns if column.number not in used]

    def matrix(self) -> np.ndarray:
        """`(rows, features)` numbers, NaN where a cell is missing."""
        return self.table.matrix(self.features)


def select_columns(
    table: Table, label: str | None = None, columns: Sequence[str] = (), drop: Sequence[str] = ()
) -> Selection:
    """Sorts the columns of `table`. Each argument takes names, or numbers from 1."""
    wanted = {column.number: column for column in find_columns(table, columns)}
    dropped = {column.number for column in find_columns(table, drop)}
    keys = _key_columns(table)
    taken = {*wanted, *dropped, *keys}
    guess, reason = _guess_label(table, [it for it in table.columns if it.number not in taken])
    target = guess
    if label is not None:
        target, reason = _find_one(table, label), "as asked"
        if target.empty:
            raise FileError(f"the label column {shorten(target.name)} is empty")

    features, left_out = [], []
    for column in table.columns:
        if column is target:
            continue
        if column.number in dropped:
            why = "dropped as asked"
        elif column is guess and column.numeric and not table.roles:
            why = "looks like classes; --columns makes it a feature"
        elif wanted:
            why = "" if column.number in wanted else "not among the columns asked for"
        else:
            why = keys.get(column.number) or _unfit(table, column)
        if why:
            left_out.append((column, why))
        elif column.empty:
            raise FileError(f"column {column.number} ({shorten(column.name)}) is empty")
        else:
            features.append(column)
    if not features:
        reasons = "; ".join(f"{shorten(column.name)}: {why}" for column, why in left_out[:5])
        raise FileError(f"no column of numbers is left to use ({reasons or 'only a label'})")
    order = {number: place for place, number in enumerate(wanted)}
    features.sort(key=lambda column: order.get(column.number, 0))
    return Selection(table, features, target, left_out, reason)


def match_columns(
    table: Table, names: Sequence[str] | None, count: int, columns: Sequence[str] = ()
) -> Selection:
    """The `count` columns that a model needs: `columns` if given, else those with its `names`.

    Where the model or the file has no names, the columns are taken in order.
    """
    exact, loose = _name_indices(table)
    found = {name: exact.get(name) or loose.get(name_key(name)) for name in names or []}
    features = list({column.number: column for column in found.values() if column}.values())
    if columns:
        features = find_columns(table, columns)
        if len(features) != count:
            raise FileError(f"the model needs {count} columns, not the {len(features)} asked for")
    elif not table.named or all(re.fullmatch(r"column_\d+", name) for name in found):
        in_order = _plain_features(table, count)
        if len(in_order) == count:
            features = in_order
            table.notes.append("matched the columns to the model's by their order")
        elif len(features) < count:
            raise FileError(
                f"the model needs {count} columns and the file has {len(in_order)} of numbers, "
                "with no names to match them by; choose them with --columns"
            )
    elif len(features) < count:
        absent = [name for name, column in found.items() if not column or column.name != name]
        absent = [name for name in absent if not found[name]] or absent
        raise FileError(
            f"the model needs the column{'s' * (len(absent) > 1)} {_listed(absent)}; "
            f"the file has {_listed(list(exact))}"
        )
    used = {column.number for column in features}
    others = [(column, "not in the model") for column in table.columns if column.number not in used]
    return Selection(table, features, None, others)


def _plain_features(table: Table, count: int) -> list[Column]:
    """The features of `table`, with a model's width as the hint that a short file needs."""
    numeric = [column for column in table.columns if column.values is not None]
    if not table.roles and len(numeric) == count:
        keys = _key_columns(table) if table.named or table.n_rows >= 20 else {}
        return [column for column in numeric if column.number not in keys]
    features = select_columns(table).features
    # The first lines of a headerless file often end in one and the same class.
    last = features[-1].whole_numbers()
    one_class = not table.named and last is not None and not np.ptp(last)
    return features[:-1] if one_class and len(features) == count + 1 else features


def find_columns(table: Table, specs: Sequence[str]) -> list[Column]:
    """The columns that `specs` name. Each is a name, a number, a range or a list, as in "a,3-5"."""
    exact, _ = _name_indices(table)
    found = []
    for spec in specs:
        for part in [spec] if spec in exact else filter(None, map(str.strip, spec.split(","))):
            span = re.fullmatch(r"(\d+)-(\d+)", part)
            if span and part not in exact:
                first, last = sorted(_numbered(table, int(end)).number for end in span.groups())
                found += table.columns[first - 1 : last]
            else:
                found.append(_find_one(table, part))
    return found


def _find_one(table: Table, spec: str) -> Column:
    exact, loose = _name_indices(table)
    if spec in exact:
        return exact[spec]
    if spec.isdecimal():
        return _numbered(table, int(spec))
    if name_key(spec) in loose:
        return loose[name_key(spec)]
    raise FileError(f"there is no column {shorten(spec)}; there are {_listed(list(exact))}")


def _numbered(table: Table, number: int) -> Column:
    if not 1 <= number <= len(table.columns):
        raise FileError(f"there is no column {number}; they go from 1 to {len(table.columns)}")
    return table.columns[number - 1]


def _name_indices(table: Table) -> tuple[dict[str, Column], dict[str, Column]]:
    """Columns by name, and by `name_key` where that is unique."""
    alike = defaultdict(list)
    for column in table.columns:
        alike[name_key(column.name)].append(column)
    loose = {key: columns[0] for key, columns in alike.items() if len(columns) == 1}
    return {column.name: column for column in table.columns}, loose


def _listed(names: Sequence[str], most: int = 12) -> str:
    return ", ".join(map(shorten, names[:most])) + ", ..." * (len(names) > most)


def _unfit(table: Table, column: Column) -> str:
    if column.empty:
        return "empty"
    if table.roles:
        role = table.roles[column.number - 1]
        return {"feature": "", "label": "a label"}.get(role, role)
    if column.values is None:
        return f"text, such as {shorten(column.cells[column.first_word()].as_py(), 24)}"
    return ""


def _key_columns(table: Table) -> dict[int, str]:
    """The numeric columns that identify rows rather than measure them, with the reason."""
    numeric = [column for column in table.columns if column.numeric]
    if table.roles or len(numeric) < 2:
        return {}
    reasons = {column.number: _key_reason(column, column is numeric[0]) for column in numeric}
    return {number: reason for number, reason in reasons.items() if reason}


def _key_reason(column: Column, first: bool) -> str:
    values = column.whole_numbers()
    if values is None:
        return ""
    if _ID_NAME.fullmatch(column.name):
        return "an id, by its name"
    n, distinct = len(values), len(np.unique(values))
    unnamed = first and column.name == f"column_{column.number}"
    if _DATE_NAME.fullmatch(column.name) and values.min() >= 10_000_000:
        return "a date"
    if distinct > 0.9 * n and _KEY_NAMES.fullmatch(name_key(column.name)):
        return "a row number or id, by its name"
    consecutive = distinct == n == np.ptp(values) + 1
    fewest = 3 if unnamed else 5 if first else 10
    if consecutive and n >= fewest and (first or values.min() in (0, 1)):
        return "a row number"
    rising = n >= 20 and bool(np.all(np.diff(values) > 0))
    long_codes = n >= 20 and distinct > 0.9 * n and np.median(values) >= 100_000
    if (first and rising) or (unnamed and long_codes):
        return "looks like an id: whole numbers that differ from row to row"
    return ""


def _has_classes(column: Column, n_rows: int) -> bool:
    """Whether a column has a few values, each in several rows."""
    if column.values is None:
        return 2 <= pc.count_distinct(column.cells).as_py() <= min(n_rows / 2 + 1, MOST_CLASSES)
    values = column.whole_numbers()
    if values is None:
        return False
    codes = np.unique(values)
    numbered = codes[0] in (0, 1) and len(codes) == np.ptp(codes) + 1
    most = 100 if numbered else min(100, max(10, math.sqrt(n_rows)))
    return 2 <= len(codes) <= min(most, n_rows / 2)


def _guess_label(table: Table, free: list[Column]) -> tuple[Column | None, str]:
    free = [column for column in free if not column.empty]
    if table.roles:
        marked = [column for column in free if table.roles[column.number - 1] == "label"]
        return (marked[0], "as the file says") if marked else (None, "")
    for column in free:
        named = name_key(column.name) in _CLASS_NAMES
        if named and (column.values is None or _has_classes(column, table.n_rows)):
            return column, "by its name"
    filled = [column for column in table.columns if not column.empty]
    numbers = [column for column in filled if column.numeric]
    # Whole numbers count as classes only without a header, and with features beside them.
    coded = not table.named and len(numbers) > 1
    ends = [column for column in free if column is filled[-1]]
    for column in ends:
        if (coded or column.values is None) and _has_classes(column, table.n_rows):
            return column, "the last column, which holds classes"
    for column in free:
        if column.values is None and _has_classes(column, table.n_rows):
            return column, "the first column of text with repeated values"
    for column in free[:1]:
        in_blocks = column.values is not None and bool(np.all(np.diff(column.values) >= 0))
        if coded and column is filled[0] and in_blocks and _has_classes(column, table.n_rows):
            return column, "the first column, which holds classes"
    return None, ""
