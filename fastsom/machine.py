"""The size of this machine, so that a job that cannot fit is refused before it starts."""

import math
import os
from functools import cache


@cache
def physical_memory() -> float:
    """In bytes; infinite where the system does not say."""
    posix = hasattr(os, "sysconf")
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") if posix else math.inf
