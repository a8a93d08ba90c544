"""A vector of 64 floats as a value in compiled code, which adds, subtracts, multiplies and divides lane by lane.

On arrays so short, numba's own loops are mostly overhead, and they leave the order of a sum to the compiler.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.typing.templates import infer_global, make_concrete_template
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from core.model.kernels import instructions
from core.model.kernels.instructions import F32, I8, I32, call, shuffle, spread

SIZE = 64
_FLOATS, _HALVES, _INTS = (ir.VectorType(kind, SIZE) for kind in (F32, ir.HalfType(), I32))


class _VectorType(types.Type):  # type: ignore[misc]
    """numba's type for such a vector."""


_VECTOR = _VectorType("Vector")
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _operation(signature: Any) -> Callable[[Callable[..., Any]], Any]:
    """Return a decorator that turns a function which emits instructions into one that compiled code can call."""

    def define(emit: Callable[..., Any]) -> Any:
        infer_global(emit, types.Function(make_concrete_template(emit.__name__, emit, [signature])))
        lower_builtin(emit, *signature.args)(lambda _context, builder, _signature, values: emit(builder, *values))
        return emit

    return define


def _define_operator(python: Any, name: str) -> None:
    type_callable(python)(lambda _: lambda left, right: _VECTOR if left == right == _VECTOR else None)
    lower_builtin(python, _VECTOR, _VECTOR)(lambda _context, builder, _, values: getattr(builder, name)(*values))


for _pair in ((operator.add, "fadd"), (operator.sub, "fsub"), (operator.mul, "fmul"), (operator.truediv, "fdiv")):
    _define_operator(*_pair)


def _pointer(context: Any, builder: Any, kind: Any, array: Any, first: Any) -> Any:
    """Emit a pointer to 64 elements of a contiguous array, counted through all its dimensions from `first` on."""
    assert kind.layout == "C"
    start = builder.gep(context.make_array(kind)(context, builder, array).data, [first])
    return builder.bitcast(start, ir.VectorType(context.get_data_type(kind.dtype), SIZE).as_pointer())


@intrinsic
def load(_: Any, array: Any, first: Any) -> Any:
    """Return 64 floats of an array, from an index on. The index counts through all of the array's dimensions."""

    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.load(_pointer(context, builder, array, *values), align=4)

    return _VECTOR(array, types.int64), generate


@intrinsic
def store(_: Any, array: Any, first: Any, vector: Any) -> Any:
    """Write a vector to an array, as `load` reads it. For an array of bytes, the numbers must be whole and fit."""

    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> None:
        is_bytes = array.dtype.bitwidth == 8
        stored = builder.trunc(builder.fptosi(values[2], _INTS), ir.VectorType(I8, SIZE)) if is_bytes else values[2]
        builder.store(stored, _pointer(context, builder, array, *values[:2]), align=1)

    return types.void(array, types.int64, vector), generate


@_operation(_VECTOR(types.int64))
def load_halves(builder: Any, address: Any) -> Any:
    """Return the 16-bit floats at an address."""
    return builder.fpext(builder.load(builder.inttoptr(address, _HALVES.as_pointer()), align=2), _FLOATS)


@_operation(types.void(types.int64, _VECTOR))
def store_halves(builder: Any, address: Any, vector: Any) -> None:
    """Write a vector to an address as 16-bit floats."""
    builder.store(builder.fptrunc(vector, _HALVES), builder.inttoptr(address, _HALVES.as_pointer()), align=2)


@_operation(_VECTOR(types.float32))
def full(builder: Any, value: Any) -> Any:
    """Return a vector that has one number in every lane."""
    return spread(builder, value, SIZE)


@_operation(_VECTOR(_VECTOR, _VECTOR, _VECTOR))
def multiply_add(builder: Any, left: Any, right: Any, addend: Any) -> Any:
    """Return `left * right + addend`."""
    return instructions.multiply_add(builder, left, right, addend)


@_operation(_VECTOR(_VECTOR))
def rounded(builder: Any, vector: Any) -> Any:
    """Round each lane to a whole number."""
    return call(builder, "llvm.rint.v64f32", _FLOATS, vector)


@_operation(_VECTOR(_VECTOR))
def power_of_two(builder: Any, vector: Any) -> Any:
    """Raise two to whole powers between -126 and 127."""
    exponents = builder.add(builder.fptosi(vector, _INTS), _INTS([127] * SIZE))
    return builder.bitcast(builder.shl(exponents, _INTS([23] * SIZE)), _FLOATS)


@_operation(_VECTOR(_VECTOR, types.float32, types.float32))
def clipped(builder: Any, vector: Any, lowest: Any, highest: Any) -> Any:
    """Bring each lane between two bounds. NaN stays NaN."""
    raised = _choose(builder, ">", spread(builder, lowest, SIZE), vector)
    return _choose(builder, "<", spread(builder, highest, SIZE), raised)


@_operation(types.float32(_VECTOR))
def total(builder: Any, vector: Any) -> Any:
    """Return the sum of the lanes."""
    return _reduce(builder, vector, builder.fadd)


@_operation(types.float32(_VECTOR))
def largest(builder: Any, vector: Any) -> Any:
    """Return the highest of the lanes."""
    return _reduce(builder, vector, lambda left, right: _choose(builder, ">", left, right))


@_operation(_VECTOR(_VECTOR))
def magnitudes(builder: Any, vector: Any) -> Any:
    """Return each lane without its sign."""
    return call(builder, "llvm.fabs.v64f32", _FLOATS, vector)


@_operation(_VECTOR(_VECTOR))
def hadamard(builder: Any, vector: Any) -> Any:
    """Multiply by the Hadamard matrix, which spreads each lane evenly over all. Doing so twice multiplies by 64."""
    for distance in (1, 2, 4, 8, 16, 32):
        signs = _FLOATS([-1 if lane & distance else 1 for lane in range(SIZE)])
        partners = shuffle(builder, vector, vector, [lane ^ distance for lane in range(SIZE)])
        vector = instructions.multiply_add(builder, vector, signs, partners)
    return vector


def _choose(builder: Any, comparison: str, left: Any, right: Any) -> Any:
    """Emit `left` in the lanes where the comparison with `right` holds, and `right` in the others."""
    return builder.select(builder.fcmp_ordered(comparison, left, right), left, right)


def _reduce(builder: Any, vector: Any, combine: Callable[[Any, Any], Any]) -> Any:
    """Emit the combination of all lanes, by combining the two halves of the vector until one lane is left."""
    while (half := vector.type.count // 2) > 0:
        vector = combine(*(shuffle(builder, vector, vector, range(first, first + half)) for first in (0, half)))
    return builder.extract_element(vector, I32(0))
