"""The processor's own instructions, as LLVM's builder emits them. This is the only code that knows the processor.

Every variant computes the same integers, so the kernels give the same bits on every processor that they support.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils
from numba.core.registry import cpu_target

_TRIPLE, _, _FEATURE_LIST = cpu_target.target_context.codegen().magic_tuple()
_FEATURES = {name[1:] for name in _FEATURE_LIST.split(",") if name.startswith("+")}
_IS_ARM = _TRIPLE.startswith(("aarch64", "arm64"))
SUPPORTED = _IS_ARM or {"avx2", "fma", "f16c"} <= _FEATURES
# The 32-bit lanes in a register, and the rows of a matrix product whose sums fit in the registers.
LANES, ROWS = (4, 8) if _IS_ARM else (16, 8) if "avx512bw" in _FEATURES else (8, 4)

I8, I16, I32, I64, F32 = ir.IntType(8), ir.IntType(16), ir.IntType(32), ir.IntType(64), ir.FloatType()
INTS, _SHORTS, _BYTES = ir.VectorType(I32, LANES), ir.VectorType(I16, 2 * LANES), ir.VectorType(I8, 4 * LANES)


def call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    """Emit a call to the LLVM intrinsic with that name and result type."""
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


def shuffle(builder: Any, left: Any, right: Any, lanes: Any) -> Any:
    """Emit a vector of some lanes of two vectors, whose lanes are numbered through."""
    return builder.shuffle_vector(left, right, ir.VectorType(I32, len(lanes))(list(lanes)))


def spread(builder: Any, value: Any, lanes: int) -> Any:
    """Emit a vector that has one value in every lane."""
    first = builder.insert_element(ir.VectorType(value.type, lanes)(None), value, I32(0))
    return shuffle(builder, first, first, [0] * lanes)


def in_every_byte(value: int) -> Any:
    """Return a constant register that has one value in every byte."""
    return INTS([int.from_bytes(bytes([value] * 4), signed=True)] * LANES)


def multiply_add(builder: Any, left: Any, right: Any, addend: Any) -> Any:
    """Emit `left * right + addend` for vectors of floats, rounded once."""
    return call(builder, f"llvm.fma.v{left.type.count}f32", left.type, left, right, addend)


def weight_offset(bits: int) -> int:
    """Return the number that `add_products` takes off each weight. ARM multiplies only signed bytes."""
    return 128 if _IS_ARM and bits == 8 else 0


def add_products(builder: Any, sums: Any, weights: Any, inputs: Any, bits: int) -> Any:
    """Emit `sums` plus, in each lane, the four products of that lane's bytes in `weights` and `inputs`.

    The weights are unsigned numbers of `bits` bits, less `weight_offset`. The inputs lie between -127 and 127.
    """
    if _IS_ARM:
        signed = builder.xor(weights, in_every_byte(weight_offset(bits)))
        return _add_on_arm(builder, sums, builder.bitcast(signed, _BYTES), builder.bitcast(inputs, _BYTES))
    if "avx512vnni" in _FEATURES or ("avxvnni" in _FEATURES and LANES == 8):
        return call(builder, f"llvm.x86.avx512.vpdpbusd.{32 * LANES}", INTS, sums, weights, inputs)
    # Two products of 8-bit weights could overflow the 16 bits in which they are added, so the top bit goes separately.
    for part in [builder.and_(weights, in_every_byte(mask)) for mask in (127, 128)] if bits == 8 else [weights]:
        sums = builder.add(sums, _products_without_vnni(builder, part, inputs))
    return sums


def _products_without_vnni(builder: Any, weights: Any, inputs: Any) -> Any:
    of_bytes, of_shorts = (
        ("avx512.pmaddubs.w.512", "avx512.pmaddw.d.512") if LANES == 16 else ("avx2.pmadd.ub.sw", "avx2.pmadd.wd")
    )
    pairs = call(builder, f"llvm.x86.{of_bytes}", _SHORTS, *(builder.bitcast(x, _BYTES) for x in (weights, inputs)))
    return call(builder, f"llvm.x86.{of_shorts}", INTS, pairs, _SHORTS([1] * 2 * LANES))


def _add_on_arm(builder: Any, sums: Any, weights: Any, inputs: Any) -> Any:
    if "dotprod" in _FEATURES:
        return call(builder, "llvm.aarch64.neon.sdot.v4i32.v16i8", INTS, sums, weights, inputs)
    wide = ir.VectorType(I16, 4 * LANES)
    products = builder.mul(builder.sext(weights, wide), builder.sext(inputs, wide))
    pairs = builder.add(*(shuffle(builder, products, products, range(first, 4 * LANES, 2)) for first in range(2)))
    return builder.add(sums, call(builder, "llvm.aarch64.neon.saddlp.v4i32.v8i16", INTS, pairs))
