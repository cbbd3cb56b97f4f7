"""Does finding the winner or updating its neighbourhood cost more?

`operation_counts` answers by counting. `fastsom.complexity.timing` measures the library's own
kernels, and `fastsom.complexity.sweep` draws the two answers side by side.
"""

from fastsom.complexity.counts import WIDTHS, OperationCounts, Operations, operation_counts

__all__ = ["WIDTHS", "OperationCounts", "Operations", "operation_counts"]
