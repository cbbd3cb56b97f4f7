"""Compiler options and the on-disk cache, declared once for every kernel.

No fast-math flag is set: kernels state their own vector arithmetic, and they rely on NaN and
infinity behaving as IEEE 754 says.
"""

import hashlib
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
# Without reference counting, threads do not fight over the counts of the arrays that they share.
_INNER_OPTIONS = {**_OPTIONS, "no_cpython_wrapper": True, "_nrt": False}


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a serial function that Python calls. It releases the GIL and is cached."""
    return cached(numba.njit(nogil=True, **_OPTIONS), function)


def subroutine(function: Callable[..., Any]) -> Any:
    """Compile a function that only compiled code calls. It cannot allocate arrays."""
    return numba.njit(**_INNER_OPTIONS)(function)


def inlined(function: Callable[..., Any]) -> Any:
    """Like `subroutine`, for a small function that belongs inside its caller's loop."""
    return numba.njit(forceinline=True, **_INNER_OPTIONS)(function)


def cached(compiler: Callable[..., Any], function: Callable[..., Any]) -> Any:
    """Apply a Numba decorator, with a cache that notices edits to the function's callees.

    Numba keys its cache on one file alone, but it names the cache files after the function. So
    the name carries a digest of all else that shapes the machine code.
    """
    sources = sorted(_imported_sources(Path(function.__code__.co_filename)))
    digest = hashlib.sha256(f"{sources}{numba.config.BOUNDSCHECK}".encode()).hexdigest()
    function.__qualname__ += f"_{digest[:8]}"
    compiled = compiler(function)
    with suppress(RuntimeError):  # No cache folder is writable: compile in each process.
        compiled.enable_caching()
    return compiled


@cache
def _imported_sources(path: Path) -> frozenset[str]:
    """The text of a file and of every kernel module that it imports, directly or not."""
    source = path.read_text(encoding="utf-8")
    imported = re.findall(r"^from fastsom\.kernels\.(\w+) import", source, re.MULTILINE)
    folder = Path(__file__).parent
    return frozenset([source]).union(*(_imported_sources(folder / f"{n}.py") for n in imported))
