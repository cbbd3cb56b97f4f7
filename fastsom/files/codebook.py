"""A map as other programs exchange it, and what its two text formats have in common."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsom.files.table import FileError, Table

_TAG = "fastsom "
_UNITS = {
    False: "original units, as in the data before any scaling",
    True: "scaled units, (value - offset) / scale",
}


@dataclass(frozen=True)
class Codebook:
    """`(rows, cols, d)` weights, with `details` that the formats have no place for.

    The details are JSON values, kept in comments: "features", "offset", "scale", "scaled",
    "metric", "topology", "toroidal" and "neighborhood", each where known.
    """

    weights: NDArray[np.floating]
    details: dict[str, Any]
    labels: NDArray[np.str_] | None = None

    def comments(self, mark: str) -> list[str]:
        units = f"{mark} Weights are in {_UNITS[self.details.get('scaled', False)]}."
        return [units] + [
            f"{mark} {_TAG}{key} {json.dumps(value)}" for key, value in self.details.items()
        ]

    def unit_lines(self) -> list[str]:
        return number_lines(self.weights.reshape(-1, self.weights.shape[2]))


def number_lines(matrix: np.ndarray) -> list[str]:
    """One line a row, with as many digits as give the same numbers back."""
    return [" ".join(map(repr, row)) for row in matrix.tolist()]


def read_details(comments: Iterable[str]) -> dict[str, Any]:
    details = {}
    for comment in comments:
        words = comment.lstrip("#% ").split(" ", 2)
        if len(words) == 3 and words[0] == _TAG.strip():
            try:
                details[words[1]] = json.loads(words[2])
            except ValueError:
                raise FileError(f"the comment that gives {words[1]!r} is damaged") from None
    return details


def check_count(noun: str, claimed: int, found: int) -> None:
    if claimed != found:
        raise FileError(f"the header claims {claimed:,} {noun} but the file has {found:,}")


def weights_of(table: Table, rows: int, cols: int, dimension: int) -> NDArray[np.floating]:
    """The first `dimension` columns of `table` as `(rows, cols, dimension)` weights."""
    check_count("units", rows * cols, table.n_rows)
    weights = table.matrix(table.columns[:dimension])
    gaps = np.flatnonzero(np.isnan(weights).any(axis=1))
    if len(gaps) or weights.shape[1] < dimension:
        raise FileError(f"{table.place(gaps[0] if len(gaps) else 0)} lacks a weight")
    return weights.reshape(rows, cols, dimension)
