"""Keeping what was prepared for a codebook from call to call, though users may edit it in place.

A snapshot is a private copy of a map's weights, which each call compares with them. As long as
they are equal the copy is the same object, and what was derived from it still holds.
"""

import weakref
from collections.abc import Callable
from typing import Any

import numpy as np

from fastsom.kernels.arrays import frozen
from fastsom.kernels.core.cpu import FLOATS
from fastsom.kernels.core.memory import load
from fastsom.kernels.core.simd import lane_bits, splat
from fastsom.kernels.core.team import Team
from fastsom.kernels.core.threads import parallel

#: A smaller codebook is prepared sooner than it is looked up; a larger one is not worth holding.
LEAST_BYTES, _MOST_BYTES = 192 << 10, 64 << 20
_WORDS_PER_TASK = 1 << 14
_WIDE = 2 * FLOATS

#: By the `id` of the weights, for as long as those live.
_snapshots: dict[int, np.ndarray] = {}
#: By the `id` of a snapshot, which the entry holds so that no other array can get that `id`.
_memos: dict[int, tuple[np.ndarray, dict[Any, Any]]] = {}


def snapshot(weights: np.ndarray, check: Callable[[np.ndarray], None]) -> np.ndarray:
    """`(rows, cols, d)` weights as a `frozen` codebook, which `check` has seen in this state."""
    codebook = frozen(weights.reshape(-1, weights.shape[2]))
    if not LEAST_BYTES <= codebook.nbytes <= _MOST_BYTES:
        check(weights)
        return codebook
    key = id(weights)
    copy = _snapshots.get(key)
    if copy is not None and _equal(copy, codebook):
        return copy
    check(weights)
    if copy is None:
        weakref.finalize(weights, _forget, key)
    _forget(key)
    copy = frozen(codebook.copy())
    _memos[id(copy)], _snapshots[key] = (copy, {}), copy
    return copy


def memo_of(codebook: np.ndarray) -> dict[Any, Any] | None:
    """A place for what is derived from a snapshot; None for any other array."""
    entry = _memos.get(id(codebook))
    return None if entry is None else entry[1]


def _forget(key: int) -> None:
    _memos.pop(id(_snapshots.pop(key, None)), None)


def _equal(first: np.ndarray, second: np.ndarray) -> bool:
    if (first.shape, first.dtype) != (second.shape, second.dtype):
        return False
    words, differ = [array.ravel().view(np.int32) for array in (first, second)], np.zeros(1, bool)
    _compare(-(-len(words[0]) // _WORDS_PER_TASK), 0.12 * _WORDS_PER_TASK, *words, differ)
    return not differ[0]


@parallel
def _compare(team: Team, first: np.ndarray, second: np.ndarray, differ: np.ndarray) -> None:
    last = first.shape[0] - _WIDE
    for task in team:
        found = splat(0, np.int32, _WIDE) != 0
        for start in range(task * _WORDS_PER_TASK, (task + 1) * _WORDS_PER_TASK, _WIDE):
            at = min(start, last)
            found = found | (load(first, at, _WIDE) != load(second, at, _WIDE))
        if lane_bits(found):
            differ[0] = True
