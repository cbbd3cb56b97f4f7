"""The inputs that several contests share, and what they all demand."""

import numpy as np
from numpy.typing import DTypeLike

from benchmarks import reference, workloads
from benchmarks.race.contest import Result, Task


def untrained(name: str, dtype: DTypeLike = np.float32) -> Task:
    return Task(name, workloads.load(name, dtype).X, reference.start(name).astype(dtype))


def trained(name: str, dtype: DTypeLike = np.float32) -> Task:
    return Task(name, workloads.load(name, dtype).X, reference.trained(name).astype(dtype))


def search_flop(task: Task) -> float:
    return 2.0 * len(task.X) * task.weights.size


def memory_check(task: Task, ours: Result) -> dict[str, bool]:
    """At most four codebooks, 128 bytes a row and 100 MB beyond the input."""
    if ours.peak_mb is None:
        return {}
    allowed_mb = (4 * task.weights.nbytes + 128 * len(task.X)) / 1e6 + 100
    return {"bounded memory": ours.peak_mb <= allowed_mb}
