"""Operations on 64 floats at once, for compiled code. On arrays so short, numba's own loops are mostly overhead.

Each operation takes contiguous float32 arrays, and works on their first 64 elements.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

SIZE = 64
_FLOATS = ir.VectorType(ir.FloatType(), SIZE)


def call(builder: Any, name: str, result: Any, *values: Any, **options: Any) -> Any:
    """Emit a call to the LLVM intrinsic with that name and result type."""
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values, **options)


def spread(builder: Any, value: Any, lanes: int = SIZE) -> Any:
    """Emit a vector that has one value in every lane."""
    first = builder.insert_element(ir.VectorType(value.type, lanes)(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), lanes)(None))


def _start(context: Any, builder: Any, kind: Any, array: Any) -> Any:
    """Emit a pointer to an array's first 64 elements, as one vector."""
    vector = ir.VectorType(context.get_data_type(kind.dtype), SIZE)
    return builder.bitcast(context.make_array(kind)(context, builder, array).data, vector.as_pointer())


def _load(context: Any, builder: Any, kind: Any, array: Any) -> Any:
    return builder.load(_start(context, builder, kind, array), align=4)


@intrinsic
def dot(_: Any, left: Any, right: Any) -> Any:
    """Return the dot product of two arrays."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        a, b = _load(context, builder, left, arguments[0]), _load(context, builder, right, arguments[1])
        products, zero = builder.fmul(a, b, flags=["contract"]), ir.FloatType()(-0.0)
        return call(
            builder, "llvm.vector.reduce.fadd.v64f32", zero.type, zero, products, fastmath=["reassoc", "contract"]
        )

    return types.float32(left, right), generate


@intrinsic
def add_weighted(_: Any, target: Any, weights: Any, rows: Any) -> Any:
    """Add `weights @ rows[: len(weights)]` to `target`."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        total = cgutils.alloca_once_value(builder, _load(context, builder, target, arguments[0]))
        factors = context.make_array(weights)(context, builder, arguments[1])
        first = _start(context, builder, rows, arguments[2])
        with cgutils.for_range(builder, factors.nitems) as loop:
            factor = spread(builder, builder.load(builder.gep(factors.data, [loop.index])))
            row = builder.load(builder.gep(first, [loop.index]), align=4)
            builder.store(call(builder, "llvm.fmuladd.v64f32", _FLOATS, factor, row, builder.load(total)), total)
        builder.store(builder.load(total), _start(context, builder, target, arguments[0]), align=4)

    return types.void(target, weights, rows), generate


@intrinsic
def quantize(_: Any, source: Any, target: Any, top: Any) -> Any:
    """Scale `source` so that its largest is `top`, round it into `target`, and return the factor that undoes that."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        values, one = _load(context, builder, source, arguments[0]), ir.FloatType()(1)
        sizes = call(builder, "llvm.fabs.v64f32", _FLOATS, values)
        largest = call(builder, "llvm.vector.reduce.fmax.v64f32", one.type, sizes, fastmath=["nnan"])
        scale = builder.fdiv(builder.fadd(largest, one.type(1e-20)), arguments[2])
        scaled = builder.fmul(values, spread(builder, builder.fdiv(one, scale)))
        whole = builder.fptosi(call(builder, "llvm.rint.v64f32", _FLOATS, scaled), ir.VectorType(ir.IntType(32), SIZE))
        narrow = builder.trunc(whole, ir.VectorType(context.get_data_type(target.dtype), SIZE))
        builder.store(narrow, _start(context, builder, target, arguments[1]), align=1)
        return scale

    return types.float32(source, target, types.float32), generate
