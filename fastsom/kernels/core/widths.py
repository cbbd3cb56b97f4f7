"""Vector widths that follow an array's dtype, so that one source fills registers in both."""

from typing import Any

from numba import types

from fastsom.kernels.core.cpu import FLOATS, LANES
from fastsom.kernels.core.memory import CACHE_LINE
from fastsom.kernels.core.simd import INT64, primitive


def _width(in_float32: int) -> Any:
    @primitive(lambda array: types.literal(in_float32 * 32 // array.dtype.bitwidth))
    def width(context: Any, builder: Any, signature: Any, _: Any) -> Any:
        return INT64(signature.return_type.literal_value)

    return width


#: `register_width(array)` is FLOATS or DOUBLES, as a constant that `load` and `splat` take.
register_width = _width(FLOATS)
#: `tile_width(array)` is the lanes of the register tile: LANES in float32, half that in float64.
tile_width = _width(LANES)
#: `block_width(array)` is the lanes of four registers.
block_width = _width(4 * FLOATS)
#: `line_width(array)` is the values in a cache line. Numba's `itemsize` is no constant.
line_width = _width(CACHE_LINE // 4)
