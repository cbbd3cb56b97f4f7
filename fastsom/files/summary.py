"""How a file was read, for people and for programs."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from fastsom.files.categories import gap_marks, gives_away
from fastsom.files.choosing import CATEGORY
from fastsom.files.columns import name_key
from fastsom.files.messages import counted, listed, shorten
from fastsom.files.numerals import MISSING, rough_value
from fastsom.files.selection import Selection

_MOST_LISTED = 20


def describe(selection: Selection) -> dict[str, Any]:
    """The number of rows, the label's name, and each feature's range, mean and missing cells.

    >>> from fastsom.datasets import load_seeds
    >>> from fastsom.files import read_table, select_columns
    >>> describe(select_columns(read_table(load_seeds().filename)))["features"][0]["max"]
    21.18
    """
    if (sparse := selection.table.sparse) is not None:
        columns = sparse.min(axis=0).toarray(), sparse.max(axis=0).toarray(), sparse.mean(axis=0)
        ranges = zip(*(column.ravel().tolist() for column in columns), strict=True)
        facts = [
            {"min": low, "max": high, "mean": mean, "missing": 0} for low, high, mean in ranges
        ]
    else:
        pairs = zip(selection.features, selection.readings, strict=True)
        facts = [_facts(it.values, selection.levels.get(column)) for column, it in pairs]
    features = [{"name": name} | it for name, it in zip(selection.names, facts, strict=True)]
    label = selection.label and selection.label.name
    return {"rows": selection.table.n_rows, "label": label, "features": features}


def _facts(values: np.ndarray, levels: list[Any] | None) -> dict[str, Any]:
    gaps = np.isnan(values)
    known = (values[~gaps] if gaps.any() else values).astype(float, copy=False)
    missing = len(values) - len(known)
    if levels:
        return {"min": None, "max": None, "mean": None, "missing": missing, "levels": levels}
    return {
        "min": float(known.min()),
        "max": float(known.max()),
        "mean": float(known.mean()),
        "missing": missing,
    }


def account(selection: Selection) -> list[tuple[str, str]]:
    """Headed sentences that say which columns were used, which were not, and why."""
    table, label = selection.table, selection.label
    lines = [
        ("Rows", f"{table.n_rows:,}" + ", with no header" * (not table.named)),
        ("Features", _some(selection.names) + ", kept sparse" * (table.sparse is not None)),
    ]
    if selection.levels:
        sized = [f"{it.name} ({len(levels)})" for it, levels in selection.levels.items()]
        lines.append(("Categories, with their number of levels", _some(sized)))
    if label:
        codes, classes = label.categories
        unlabelled = np.count_nonzero(codes < 0)
        kinds = f"{len(classes):,} class{'es' * (len(classes) != 1)}"
        kinds += f"; {counted(int(unlabelled), 'row')} without one" * bool(unlabelled)
        lines.append(("Label", f"{printable(label.name)} ({selection.label_reason}), {kinds}"))
    by_reason = defaultdict(list)
    for column, reason in selection.left_out:
        by_reason[reason].append(column.name)
    for why, names in by_reason.items():
        offer = f"; --categories would add {counted(len(names), 'column')}" * (why == CATEGORY)
        lines.append(("Left out", f"{_some(names)}: {why}{offer}"))
    gaps = np.zeros(table.n_rows, np.int32)
    for reading in selection.readings:
        gaps += np.isnan(reading.values)
    if gaps.any():
        text = f"{counted(int(gaps.sum()), 'cell')} in {counted(int(np.sum(gaps > 0)), 'row')}"
        blank = int(np.sum(gaps == len(selection.features)))
        lines.append(("Missing", text + f"; no number at all in {blank:,}" * bool(blank)))
    notes = [*table.notes, *_label_notes(selection), *_feature_notes(selection)]
    return lines + [("Note", note) for note in notes]


def _some(names: list[str]) -> str:
    more = len(names) - _MOST_LISTED
    return ", ".join(map(printable, names[:_MOST_LISTED])) + f" and {more:,} more" * (more > 0)


def _label_notes(selection: Selection) -> Iterator[str]:
    if not (label := selection.label):
        return
    codes, classes = label.categories
    yield from _near_twins(classes, "classes")
    if marks := [name for name in classes if name in MISSING]:
        yield f"{listed(marks)} is a class here; --missing can declare that it is none"
    pairs = zip(selection.features, selection.readings, strict=True)
    if telling := [column.name for column, it in pairs if gives_away(it.values, codes)]:
        yield (
            f"{listed(telling)} gives the label {shorten(label.name)} away, so the classes will "
            "part too easily; --drop leaves it out"
        )


def _feature_notes(selection: Selection) -> Iterator[str]:
    gaps = defaultdict(list)
    for column, reading in zip(selection.features, selection.readings, strict=True):
        for code in reading.removed_codes:
            gaps[f"{code:g}", "number"].append(column.name)
    for column, levels in selection.levels.items():
        yield from _near_twins(list(map(str, levels)), f"levels of {shorten(column.name)}")
        for mark in gap_marks(column):
            gaps[mark, "level"].append(column.name)
    for (mark, kind), names in gaps.items():
        yield f"read {mark} as missing in {listed(names)}; --keep={mark} makes it a {kind}"


def printable(name: str) -> str:
    """`name` without anything that a terminal would act on."""
    return name if name.isprintable() else repr(name)


def _near_twins(texts: list[str], kind: str) -> list[str]:
    alike = defaultdict(list)
    for name in texts:
        value = rough_value(name)
        signs = name.count("-"), name.count("+"), name.rstrip(".").find(".")
        alike[(name_key(name), signs) if np.isnan(value) else value].append(name)
    return [
        f"{' and '.join(map(shorten, names))} differ only in spelling, yet are separate {kind}"
        for names in alike.values()
        if len(names) > 1
    ][:5]
