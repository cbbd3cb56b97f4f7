"""Dot products of small integers, several to each 32-bit lane, on the register tile.

A *word* is an int32 that holds two 16-bit or four 8-bit values, the first in its low bits. One
instruction multiplies the values of two words and adds them all to a sum, which wraps around.
"""

from typing import Any

from llvmlite import binding, ir
from numba import config, types

from fastsom.kernels.core.cpu import (
    FEATURES,
    FLOATS,
    HAS_AVX512,
    IS_X86,
    REGISTER_BYTES,
    has_feature,
)
from fastsom.kernels.core.panel import panel_step
from fastsom.kernels.core.simd import INT32, Vector, broadcast, call_llvm, primitive, shuffle


def _has_sdot() -> bool:
    """On ARM the feature lists leave it out, and only a CPU's name implies it. So see whether LLVM
    uses the instruction for a dot product."""
    module = binding.parse_assembly("""
        declare i32 @llvm.vector.reduce.add.v16i32(<16 x i32>)
        define i32 @dot(<16 x i8> %x, <16 x i8> %w) {
          %a = sext <16 x i8> %x to <16 x i32>
          %b = sext <16 x i8> %w to <16 x i32>
          %products = mul <16 x i32> %a, %b
          %sum = call i32 @llvm.vector.reduce.add.v16i32(<16 x i32> %products)
          ret i32 %sum
        }""")
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    target = binding.Target.from_default_triple()
    name = binding.get_host_cpu_name() if config.CPU_NAME is None else config.CPU_NAME
    return "sdot" in target.create_target_machine(name, ",".join(FEATURES)).emit_assembly(module)


#: Where a form is not there, or is no quicker than float32, the planner leaves it alone.
HAS_16_BITS = IS_X86 and (REGISTER_BYTES == 16 or has_feature("avx512bw" if HAS_AVX512 else "avx2"))
_HAS_DOTS = has_feature("avx512vnni" if HAS_AVX512 else "avxvnni") if IS_X86 else _has_sdot()
#: Without 8-bit dot products, AVX2 still multiplies bytes as quickly, but each half of a word has
#: its own sum, of 16 bits. Those are taken over runs of this many words; 0 elsewhere.
WORDS_A_RUN = 16 if HAS_16_BITS and REGISTER_BYTES > 16 and not _HAS_DOTS else 0
HAS_8_BITS = _HAS_DOTS or WORDS_A_RUN > 0
INTEGER_BITS = [bits for bits, offered in ((8, HAS_8_BITS), (16, HAS_16_BITS)) if offered]
#: x86 takes the lanes' bytes as unsigned, so they are stored with this added.
BYTE_OFFSET = 64 if WORDS_A_RUN else 128 if IS_X86 else 0
#: Adding this to a float32 rounds it, and leaves the whole number in the low bits.
ROUNDER = 1.5 * 2.0**23

_WORDS = ir.VectorType(INT32, FLOATS)


def _as(builder: Any, words: Any, bits: int) -> Any:
    return builder.bitcast(words, ir.VectorType(ir.IntType(bits), FLOATS * 32 // bits))


def _add_pairs(builder: Any, sums: Any, x: Any, w: Any) -> Any:
    """With VNNI, LLVM fuses these two instructions."""
    name = {16: "sse2.pmadd.wd", 32: "avx2.pmadd.wd", 64: "avx512.pmaddw.d.512"}[REGISTER_BYTES]
    halves = _as(builder, x, 16), _as(builder, w, 16)
    return builder.add(sums, call_llvm(builder, f"llvm.x86.{name}", _WORDS, *halves))


def _add_fours(builder: Any, sums: Any, x: Any, w: Any) -> Any:
    name = f"llvm.x86.avx512.vpdpbusd.{8 * REGISTER_BYTES}"
    if not IS_X86 or binding.llvm_version_info[0] >= 22:  # Before, x86's form took whole words.
        x, w = _as(builder, x, 8), _as(builder, w, 8)
    name = name if IS_X86 else "llvm.aarch64.neon.sdot.v4i32.v16i8"
    return call_llvm(builder, name, _WORDS, sums, x, w)


def _add_to_halves(builder: Any, sums: Any, x: Any, w: Any) -> Any:
    name = "llvm.x86." + ("avx512.pmaddubs.w.512" if HAS_AVX512 else "avx2.pmadd.ub.sw")
    halves = _as(builder, sums, 16)
    pairs = call_llvm(builder, name, halves.type, _as(builder, x, 8), _as(builder, w, 8))
    return builder.bitcast(builder.add(halves, pairs), _WORDS)


def _by_register(emit: Any) -> Any:
    """These instructions are not portable, so LLVM will not split a wider vector for them."""

    def combine(builder: Any, *vectors: Any) -> Any:
        parts = []
        for first in range(0, vectors[0].type.count, FLOATS):
            lanes = list(range(first, first + FLOATS))
            parts.append(emit(builder, *(shuffle(builder, v, v, lanes) for v in vectors)))
        while len(parts) > 1:
            lanes = list(range(2 * parts[0].type.count))
            pairs = zip(parts[::2], parts[1::2], strict=True)
            parts = [shuffle(builder, *pair, lanes) for pair in pairs]
        return parts[0]

    return combine


#: Steps like `fastsom.kernels.core.panel.add_products`, on words.
add_16_bit_products = panel_step(_by_register(_add_pairs))
add_8_bit_products = panel_step(_by_register(_add_to_halves if WORDS_A_RUN else _add_fours))


@primitive(lambda words: words)
def sum_halves(context: Any, builder: Any, signature: Any, words: Any) -> Any:
    ones = words.type([0x10001] * words.type.count)
    return _by_register(_add_pairs)(builder, words.type(None), words, ones)


@primitive(lambda words, rounded, bits: words)
def push_value(context: Any, builder: Any, signature: Any, *args: Any) -> Any:
    """`push_value(words, rounded, bits)`: shifts the words up, and puts into their low bits the
    whole numbers in `rounded`, which are float32 with ROUNDER added."""
    words, rounded, bits = args
    bits = builder.trunc(context.cast(builder, bits, signature.args[2], types.int64), INT32)
    mask = builder.sub(builder.shl(INT32(1), bits), INT32(1))
    low = builder.and_(
        builder.bitcast(rounded, words.type), broadcast(builder, mask, words.type.count)
    )
    return builder.or_(builder.shl(words, broadcast(builder, bits, words.type.count)), low)


@primitive(lambda sums: Vector(types.float32, sums.lanes))
def to_floats(context: Any, builder: Any, signature: Any, sums: Any) -> Any:
    return builder.sitofp(sums, context.get_value_type(signature.return_type))
