"""The innermost loop of a matrix product: 8-bit weights times 16-bit activations, for a few rows and columns.

A step's time goes into reading the weights, so they are 8 bits wide. Activations keep 16, because at 8 too many top
tokens change. numba's own vectorizer does not find x86's multiply-add for that, so this file spells the loop out
with LLVM's builder. It is the only code that knows the processor.

Shapes: M rows, N columns, G groups of inputs.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic

from core.model.kernels.vectors import SIZE, call, spread

_FEATURES = cpu_target.target_context.codegen().magic_tuple()[2].split(",")
SUPPORTED = "+avx2" in _FEATURES
# 32-bit lanes in a register, the rows whose sums fit in the registers, and the multiply-add.
LANES, ROWS, _MULTIPLY_ADD = (
    (16, 8, "llvm.x86.avx512.pmaddw.d.512") if "+avx512bw" in _FEATURES else (8, 6, "llvm.x86.avx2.pmadd.wd")
)
COLUMNS = 2 * LANES
GROUP = SIZE  # inputs that share a scale; 64 products of 8 and 16 bits cannot overflow 32
PREFETCH = 4096  # bytes ahead in the weights

_I8, _I32, _I64, _F32 = ir.IntType(8), ir.IntType(32), ir.IntType(64), ir.FloatType()
_BYTES, _SHORTS = ir.VectorType(_I8, 2 * LANES), ir.VectorType(ir.IntType(16), 2 * LANES)
_INTS, _FLOATS = ir.VectorType(_I32, LANES), ir.VectorType(_F32, LANES)


@intrinsic
def add_tile(_: Any, rows: Any, out: Any, width: Any, x: Any, x_scales: Any, w: Any, w_scales: Any, groups: Any) -> Any:
    """Add one tile of x @ w to `out`, whose rows are `width` apart. Arrays come as the address of the tile's part.

    out [rows, COLUMNS] float32; x [G, ROWS, GROUP] int16; x_scales [G, ROWS] float32;
    w [G, GROUP / 2, COLUMNS, 2] int8; w_scales [G, COLUMNS] float32.
    """

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        done = builder.append_basic_block()
        switch = builder.switch(arguments[0], done)
        for count in range(1, ROWS + 1):  # a loop of its own for each, so that the sums stay in registers
            switch.add_case(_I64(count), block := builder.append_basic_block())
            builder.position_at_end(block)
            _tile(builder, count, *arguments[1:])
            builder.branch(done)
        builder.position_at_end(done)

    return types.void(*[types.int64] * 8), generate


def _tile(
    builder: Any, rows: int, out: Any, width: Any, x: Any, x_scales: Any, w: Any, w_scales: Any, groups: Any
) -> None:
    """Emit the instructions of `add_tile` for a fixed number of rows."""

    def at(address: Any, kind: Any, *steps: tuple[Any, int]) -> Any:
        """Return a pointer of some type to an address, advanced by each of the (index, size in bytes) steps."""
        pointer = builder.inttoptr(address, _I8.as_pointer())
        for index, size in steps:
            pointer = builder.gep(pointer, [builder.mul(_I64(index) if isinstance(index, int) else index, _I64(size))])
        return builder.bitcast(pointer, kind.as_pointer())

    def load(address: Any, kind: Any, *steps: tuple[Any, int]) -> Any:
        return builder.load(at(address, kind, *steps), align=1)

    cells = [(row, half) for row in range(rows) for half in range(2)]
    sums = {cell: cgutils.alloca_once(builder, _INTS) for cell in cells}
    with cgutils.for_range(builder, groups) as group:
        for total in sums.values():
            builder.store(_INTS(None), total)
        with cgutils.for_range(builder, _I64(GROUP // 2)) as pair:
            here = (group.index, GROUP * COLUMNS), (pair.index, 2 * COLUMNS)
            call(
                builder, "llvm.prefetch.p0", ir.VoidType(), at(w, _I8, *here, (1, PREFETCH)), _I32(0), _I32(2), _I32(1)
            )
            weights = [builder.sext(load(w, _BYTES, *here, (half, 2 * LANES)), _SHORTS) for half in range(2)]
            for row, half in cells:
                inputs = load(x, _I32, (group.index, 2 * GROUP * ROWS), (row, 2 * GROUP), (pair.index, 4))
                products = call(
                    builder,
                    _MULTIPLY_ADD,
                    _INTS,
                    weights[half],
                    builder.bitcast(spread(builder, inputs, LANES), _SHORTS),
                )
                builder.store(builder.add(builder.load(sums[row, half]), products), sums[row, half])
        for row, half in cells:
            x_scale = spread(builder, load(x_scales, _F32, (group.index, 4 * ROWS), (row, 4)), LANES)
            scale = builder.fmul(x_scale, load(w_scales, _FLOATS, (group.index, 4 * COLUMNS), (half, 4 * LANES)))
            target = at(out, _FLOATS, (width, 4 * row), (half, 4 * LANES))
            total = builder.sitofp(builder.load(sums[row, half]), _FLOATS)
            added = call(builder, f"llvm.fmuladd.v{LANES}f32", _FLOATS, total, scale, builder.load(target, align=1))
            builder.store(added, target, align=1)
