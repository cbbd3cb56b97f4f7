"""Moving vectors between arrays and registers.

An index is an integer or a tuple, and the lanes run along the array's last axis, which must be
contiguous. Negative indices do not wrap. With `NUMBA_BOUNDSCHECK=1`, every lane is checked.
"""

import math
from ctypes import addressof, c_char
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types

from fastsom.kernels.core.compiler import inlined
from fastsom.kernels.core.cpu import DOUBLES, HAS_AVX512, IS_X86, LANES
from fastsom.kernels.core.internals import cgutils
from fastsom.kernels.core.simd import (
    INT32,
    INT64,
    Lanes,
    Vector,
    broadcast,
    call_llvm,
    convert,
    primitive,
    shuffle,
    type_suffix,
)

CACHE_LINE = 64
#: Up to LLVM 21, a masked load or store takes the alignment after the pointer.
_ALIGNMENT = [INT32(4)] if binding.llvm_version_info[0] < 22 else []
_PAIR = types.UniTuple(types.intp, 2)


def aligned_zeros(shape: tuple[int, ...], dtype: Any = np.float64) -> np.ndarray:
    """For Python: an array that starts on a cache line."""
    room = np.zeros(math.prod(shape) + CACHE_LINE, dtype)
    start = -addressof(c_char.from_buffer(room.data)) % CACHE_LINE  # `room.ctypes` is slow.
    return np.ndarray(shape, room.dtype, room, start)


def as_integers(context: Any, builder: Any, kind: Any, value: Any) -> list[Any]:
    """An integer or a tuple of integers, as a list of 64-bit values."""
    if not isinstance(kind, types.BaseTuple):
        return [context.cast(builder, value, kind, types.intp)]
    parts = zip(cgutils.unpack_tuple(builder, value), kind, strict=True)
    return [context.cast(builder, part, part_kind, types.intp) for part, part_kind in parts]


def address(context: Any, builder: Any, signature: Any, array: Any, index: Any, count: Any) -> Any:
    """The address of `count` values at `array[index]`, a primitive's first two arguments."""
    kind = signature.args[0]
    view = context.make_array(kind)(context, builder, array)
    indices = as_integers(context, builder, signature.args[1], index)
    checked = bool(context.enable_boundscheck) and count is not None
    if checked:
        last = builder.add(indices[-1], builder.sub(count, INT64(1)))
        cgutils.do_boundscheck(
            context, builder, last, cgutils.unpack_tuple(builder, view.shape)[-1]
        )
    return cgutils.get_item_pointer(context, builder, kind, view, indices, boundscheck=checked)


def array_at(context: Any, builder: Any, kind: Any, pointer: Any, shape: list[Any]) -> Any:
    """A C-ordered array over memory that it does not own."""
    view = context.make_array(kind)(context, builder)
    strides = [INT64(kind.dtype.bitwidth // 8)]
    for size in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], size))
    data = builder.bitcast(pointer, view.data.type)
    context.populate_array(
        view, data=data, shape=shape, strides=strides, itemsize=strides[-1], meminfo=None
    )
    return view._getvalue()


def _read(builder: Any, pointer: Any, vector: Any) -> Any:
    return builder.load(builder.bitcast(pointer, vector.as_pointer()), align=4)


def _write(builder: Any, pointer: Any, value: Any) -> None:
    builder.store(value, builder.bitcast(pointer, value.type.as_pointer()), align=4)


def _first_lanes(context: Any, builder: Any, kind: Any, count: Any, lanes: int) -> tuple[Any, Any]:
    """`min(count, lanes)`, and the mask of that many lanes."""
    count = context.cast(builder, count, kind, types.intp)
    count = builder.select(builder.icmp_signed("<", count, INT64(lanes)), count, INT64(lanes))
    limit = broadcast(builder, builder.trunc(count, INT32), lanes)
    return count, builder.icmp_signed("<", limit.type(list(range(lanes))), limit)


@primitive(lambda array, index, lanes: Vector(array.dtype, lanes.literal_value))
def load(context: Any, builder: Any, signature: Any, array: Any, index: Any, _: Any) -> Any:
    """`load(array, index, lanes)`."""
    vector = context.get_value_type(signature.return_type)
    pointer = address(context, builder, signature, array, index, INT64(vector.count))
    return _read(builder, pointer, vector)


@primitive(lambda matrix, rows, first, col, lanes: Vector(matrix.dtype, lanes.literal_value))
def load_column(context: Any, builder: Any, signature: Any, *args: Any) -> Any:
    """`load_column(matrix, rows, first, col, lanes)` gives `matrix[rows[first:][:lanes], col]`."""
    matrix, rows, first, col, _ = args
    matrix_kind, rows_kind = signature.args[:2]
    column = context.get_value_type(signature.return_type)(None)
    lanes = column.type.count
    numbers = address(
        context, builder, types.none(rows_kind, types.intp), rows, first, INT64(lanes)
    )
    for lane in range(lanes):
        row = builder.load(builder.gep(numbers, [INT64(lane)]))
        at = cgutils.pack_array(
            builder, [context.cast(builder, row, rows_kind.dtype, types.intp), col]
        )
        cell = address(context, builder, types.none(matrix_kind, _PAIR), matrix, at, INT64(1))
        column = builder.insert_element(column, builder.load(cell), INT32(lane))
    return column


@primitive(lambda array, index, vector: types.none)
def store(context: Any, builder: Any, signature: Any, array: Any, index: Any, value: Any) -> None:
    """`store(array, index, vector)`."""
    assert signature.args[0].dtype == signature.args[2].dtype
    pointer = address(context, builder, signature, array, index, INT64(value.type.count))
    _write(builder, pointer, value)


def _line(context: Any, builder: Any, signature: Any, array: Any, line: Any) -> Any:
    index = cgutils.pack_array(
        builder, [*as_integers(context, builder, signature.args[1], line), INT64(0)]
    )
    if context.enable_boundscheck:
        return address(
            context, builder, types.none(signature.args[0], _PAIR), array, index, INT64(LANES)
        )
    data = context.make_array(signature.args[0])(context, builder, array).data
    return builder.gep(data, [builder.mul(builder.extract_value(index, 0), INT64(LANES))])


@primitive(lambda array, line: Vector(array.dtype, LANES))
def load_line(context: Any, builder: Any, signature: Any, array: Any, line: Any) -> Any:
    """`load_line(array, line)`, of a C-ordered `(n, LANES)` array. The stride is a constant, which
    saves a register for each line that a loop touches."""
    pointer = _line(context, builder, signature, array, line)
    return _read(builder, pointer, context.get_value_type(signature.return_type))


@primitive(lambda array, line, vector: types.none)
def store_line(context: Any, builder: Any, signature: Any, array: Any, line: Any, x: Any) -> None:
    """`store_line(array, line, vector)`: the other half of `load_line`."""
    assert signature.args[2] == Vector(signature.args[0].dtype, LANES)
    _write(builder, _line(context, builder, signature, array, line), x)


@primitive(lambda array, index, lanes, count: Vector(array.dtype, lanes.literal_value))
def load_first(context: Any, builder: Any, signature: Any, *args: Any) -> Any:
    """`load_first(array, index, lanes, count)`: reads at most `count` >= 1 values, then zeros."""
    array, index, _, count = args
    vector = context.get_value_type(signature.return_type)
    count, mask = _first_lanes(context, builder, signature.args[3], count, vector.count)
    pointer = address(context, builder, signature, array, index, count)
    name = f"llvm.masked.load.{type_suffix(vector)}.p0"
    pointer = builder.bitcast(pointer, vector.as_pointer())
    if HAS_AVX512:  # Only there is a masked load as cheap as a plain one.
        return call_llvm(builder, name, vector, pointer, *_ALIGNMENT, mask, vector(None))
    result = cgutils.alloca_once(builder, vector)
    with builder.if_else(builder.icmp_signed("==", count, INT64(vector.count))) as (whole, part):
        with whole:
            builder.store(_read(builder, pointer, vector), result)
        with part:
            partial = call_llvm(builder, name, vector, pointer, *_ALIGNMENT, mask, vector(None))
            builder.store(partial, result)
    return builder.load(result)


@inlined
def doubles_at(X: np.ndarray, row: int, start: int) -> Lanes:
    """One register of a row as float64, with zeros past the row's end."""
    return convert(load_first(X, (row, start), DOUBLES, X.shape[1] - start), np.float64)


@primitive(lambda array, index, vector, count: types.none)
def store_first(context: Any, builder: Any, signature: Any, *args: Any) -> None:
    """`store_first(array, index, vector, count)`: writes at most `count` >= 1 lanes."""
    array, index, value, count = args
    assert signature.args[0].dtype == signature.args[2].dtype
    count, mask = _first_lanes(context, builder, signature.args[3], count, value.type.count)
    pointer = address(context, builder, signature, array, index, count)
    pointer = builder.bitcast(pointer, value.type.as_pointer())
    with builder.if_else(builder.icmp_signed("==", count, INT64(value.type.count))) as (
        whole,
        part,
    ):
        with whole:
            _write(builder, pointer, value)
        with part:
            name = f"llvm.masked.store.{type_suffix(value.type)}.p0"
            call_llvm(builder, name, ir.VoidType(), value, pointer, *_ALIGNMENT, mask)


def _rows_of(context: Any, builder: Any, kind: Any, square: Any, size: int) -> list[Any]:
    source = context.make_array(kind)(context, builder, square).data
    vector = context.get_value_type(Vector(kind.dtype, size))
    return [_read(builder, builder.gep(source, [INT64(i * size)]), vector) for i in range(size)]


def _swap_blocks(builder: Any, a: Any, b: Any, side: int) -> tuple[Any, Any]:
    """One step of a transposition: the off-diagonal blocks of this side change places."""
    size = a.type.count
    upper = [size + lane - side if lane & side else lane for lane in range(size)]
    lower = [size + lane if lane & side else lane + side for lane in range(size)]
    return shuffle(builder, a, b, upper), shuffle(builder, a, b, lower)


@primitive(lambda square, size: Vector(square.dtype, size.literal_value))
def row_sums(context: Any, builder: Any, signature: Any, square: Any, _: Any) -> Any:
    """`row_sums(square, size)`, of a `size` x `size` array, in the order of `lane_sum`."""
    size = signature.return_type.lanes
    rows = _rows_of(context, builder, signature.args[0], square, size)
    while side := len(rows) // 2:
        pairs = zip(rows[:side], rows[side:], strict=True)
        rows = [builder.fadd(*_swap_blocks(builder, *pair, side)) for pair in pairs]
    return rows[0]


@primitive(lambda matrix, index, square, size: types.none)
def store_transposed(context: Any, builder: Any, signature: Any, *args: Any) -> None:
    """`store_transposed(matrix, (row, col), square, size)`: writes a `size` x `size` array's
    transpose into `matrix`."""
    matrix, index, square, _ = args
    size = signature.args[3].literal_value
    rows = _rows_of(context, builder, signature.args[2], square, size)
    for side in (1 << power for power in range(size.bit_length() - 1)):
        for i in (i for i in range(size) if not i & side):
            rows[i], rows[i + side] = _swap_blocks(builder, rows[i], rows[i + side], side)
    row, col = as_integers(context, builder, signature.args[1], index)
    by_pair = types.none(signature.args[0], _PAIR)
    for i, value in enumerate(rows):
        at = cgutils.pack_array(builder, [builder.add(row, INT64(i)), col])
        _write(builder, address(context, builder, by_pair, matrix, at, INT64(size)), value)


@primitive(lambda array, index: types.none)
def prefetch(context: Any, builder: Any, signature: Any, array: Any, index: Any) -> None:
    """`prefetch(array, index)`: a hint that never faults, whatever the index."""
    pointer = address(context, builder, signature, array, index, None)
    pointer = builder.bitcast(pointer, cgutils.voidptr_t)
    call_llvm(builder, "llvm.prefetch.p0", ir.VoidType(), pointer, INT32(0), INT32(2), INT32(1))


@primitive(lambda dtype, shape: types.Array(dtype.dtype, len(shape), "C"))
def stack_array(context: Any, builder: Any, signature: Any, *_: Any) -> Any:
    """`stack_array(dtype, shape)`: a small, uninitialised array of a constant shape."""
    sizes = [size.literal_value for size in signature.args[1]]
    storage = context.get_data_type(signature.return_type.dtype)
    for size in sizes:
        storage = ir.ArrayType(storage, size)
    pointer = cgutils.alloca_once(builder, storage)
    pointer.align = CACHE_LINE
    return array_at(context, builder, signature.return_type, pointer, [INT64(n) for n in sizes])


@primitive(lambda flush: types.boolean)
def flush_denormals(context: Any, builder: Any, signature: Any, flush: Any) -> Any:
    """Set whether this thread rounds denormal results to zero, and return the earlier setting.

    Denormal numbers slow many x86 CPUs a hundredfold. Elsewhere this does nothing.
    """
    if not IS_X86:
        return flush
    flag = INT32(0x8000)
    register = cgutils.alloca_once(builder, INT32)
    pointer = builder.bitcast(register, cgutils.voidptr_t)
    call_llvm(builder, "llvm.x86.sse.stmxcsr", ir.VoidType(), pointer)
    before = builder.load(register)
    others = builder.and_(before, builder.not_(flag))
    builder.store(builder.or_(others, builder.select(flush, flag, INT32(0))), register)
    call_llvm(builder, "llvm.x86.sse.ldmxcsr", ir.VoidType(), pointer)
    return builder.icmp_unsigned("!=", before, others)
