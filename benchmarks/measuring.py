"""The time and the memory of one call."""

import ctypes
import platform
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

Call = Callable[[], Any]


class Measured(NamedTuple):
    output: Any
    seconds: float
    peak_mb: float | None  # the rise in resident memory; None where the system cannot tell


def measure(call: Call) -> Measured:
    before = _restart_peak_memory()
    start = time.perf_counter()
    output = call()
    seconds = time.perf_counter() - start
    return Measured(output, seconds, None if before is None else _memory_mb("VmHWM") - before)


def best_time(call: Call, budget: float) -> float:
    """The fastest of the calls that start within `budget` seconds; there is at least one."""
    deadline = time.perf_counter() + budget
    best = float("inf")
    while True:
        start = time.perf_counter()
        call()
        end = time.perf_counter()
        best = min(best, end - start)
        if end >= deadline:
            return best


def wait_until_idle() -> None:
    """Thread pools spin for a while after their work, on cores that the next call needs."""
    for _ in range(100):
        before = time.process_time()
        time.sleep(0.01)
        if time.process_time() - before < 0.002:
            return


def _restart_peak_memory() -> float | None:
    """The resident megabytes now. Only Linux can restart a process's high-water mark."""
    if platform.libc_ver()[0] != "glibc":
        return None
    ctypes.CDLL(None).malloc_trim(0)  # or the call could reuse freed memory unseen
    Path("/proc/self/clear_refs").write_text("5")
    return _memory_mb("VmRSS")


def _memory_mb(field: str) -> float:
    (kibibytes,) = re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(kibibytes) * 1024 / 1e6
