"""The innermost loops of a matrix product, which read packed weights. numba's own vectorizer would not find them.

A *block* holds the weights of COLUMNS outputs for one group of 64 inputs, and then a 16-bit scale for each output. A
*tile* is the blocks of all groups. A lane of a register holds the weights of one output for four inputs, a byte each.
Of eight such registers, `bits` are stored in the low bits of the bytes, and the others are spread over the high bits.

Shapes: G groups of inputs.
"""

from collections.abc import Iterator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from core.model.kernels import instructions
from core.model.kernels.instructions import (
    F32,
    I8,
    I16,
    I32,
    I64,
    INTS,
    LANES,
    ROWS,
    call,
    in_every_byte,
    shuffle,
    spread,
)
from core.model.kernels.vectors import SIZE

BITS = (6, 8)  # the widths of a weight that the loops are compiled for
COLUMNS = 2 * LANES
GROUP = SIZE
PREFETCH = 4096  # bytes ahead in the weights
_FLOATS = ir.VectorType(F32, LANES)


@intrinsic
def multiply_tile(_: Any, bits: Any, rows: Any, inputs: Any, tile: Any, outputs: Any) -> Any:
    """Multiply some rows by one tile of weights. The last three arguments are tuples, with arrays as addresses.

    `inputs` holds x [G, ROWS, GROUP] in int8, and the floats [G, ROWS, 2] with each group's scale and sum.
    `tile` holds the blocks, G, and the bias [COLUMNS].
    `outputs` holds the floats [rows, COLUMNS], the distance between their rows, and 1 if they are to be added to.
    """

    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> None:
        tuples = [cgutils.unpack_tuple(builder, each) for each in values[2:]]
        for fixed_bits in _cases(builder, values[0], BITS):
            for fixed_rows in _cases(builder, values[1], range(1, ROWS + 1)):  # so that the sums stay in registers
                _tile(builder, fixed_bits, fixed_rows, *tuples)

    return types.void(types.int64, types.int64, inputs, tile, outputs), generate


@intrinsic
def unpack_block(_: Any, bits: Any, block: Any, next_block: Any, out: Any) -> Any:
    """Write a block's weights to out [COLUMNS, GROUP] as floats, and prefetch another block. All are addresses."""

    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> None:
        for fixed_bits in _cases(builder, values[0], BITS):
            _unpack(builder, fixed_bits, *values[1:])

    return types.void(*[types.int64] * 4), generate


def _cases(builder: Any, value: Any, numbers: Any) -> Iterator[int]:
    """Emit a switch on a value, and yield each of its possible numbers while the builder is in that number's branch."""
    done = builder.append_basic_block()
    switch = builder.switch(value, done)
    for number in numbers:
        switch.add_case(I64(number), branch := builder.append_basic_block())
        builder.position_at_end(branch)
        yield number
        builder.branch(done)
    builder.position_at_end(done)


def _at(builder: Any, address: Any, kind: Any, offset: int) -> Any:
    """Emit a pointer to a value of some type, a number of bytes after an address."""
    return builder.bitcast(builder.gep(builder.inttoptr(address, I8.as_pointer()), [I64(offset)]), kind.as_pointer())


def _load(builder: Any, address: Any, kind: Any, offset: int) -> Any:
    return builder.load(_at(builder, address, kind, offset), align=1)


def _advance(builder: Any, address: Any, count: Any, size: int) -> Any:
    """Emit the address that lies `count` times `size` bytes after another."""
    return builder.add(address, builder.mul(count, I64(size)))


def _prefetch(builder: Any, address: Any, first: int, length: int, *, to_write: bool = False) -> None:
    options = I32(int(to_write)), I32(2), I32(1)  # whether to write, into the second-level cache, as data
    for offset in range(first, first + length, 64):
        call(builder, "llvm.prefetch.p0", ir.VoidType(), _at(builder, address, I8, offset), *options)


def _weights(builder: Any, bits: int, address: Any, half: int) -> Iterator[Any]:
    """Yield the eight registers of weights at an address, which are for 32 inputs and one half of the columns."""
    spare = 8 - bits
    spread_out = [INTS(None)] * spare
    for index in range(bits):
        stored = _load(builder, address, INTS, 4 * (index * COLUMNS + half * LANES))
        yield builder.and_(stored, in_every_byte(2**bits - 1))
        for other in range(spare):
            # The high bits of all stored registers form one sequence, which holds the others one after another.
            lowest = index * spare - other * bits  # the place in the other register of this one's lowest high bit
            if mask := sum(1 << place for place in range(bits) if lowest <= place < lowest + spare):
                moved = builder.lshr(stored, INTS([bits - lowest] * LANES))
                spread_out[other] = builder.or_(spread_out[other], builder.and_(moved, in_every_byte(mask)))
    yield from spread_out


def _scales(builder: Any, bits: int, block: Any, half: int) -> Any:
    """Emit the scales of one half of a block's columns. Each is stored as the upper 16 bits of a float."""
    stored = _load(builder, block, ir.VectorType(I16, LANES), 8 * bits * COLUMNS + 2 * half * LANES)
    return builder.bitcast(builder.shl(builder.zext(stored, INTS), INTS([16] * LANES)), _FLOATS)


def _tile(builder: Any, bits: int, rows: int, inputs: Any, tile: Any, outputs: Any) -> None:
    """Emit the instructions of `multiply_tile` for fixed numbers of bits and rows."""
    (x, x_facts), (w, groups, bias), (out, width, adds) = inputs, tile, outputs
    cells = [(row, half) for row in range(rows) for half in range(2)]
    sums = {cell: cgutils.alloca_once(builder, INTS, zfill=False) for cell in cells}
    biases = [_load(builder, bias, _FLOATS, 4 * half * LANES) for half in range(2)]
    results = {(row, half): cgutils.alloca_once_value(builder, biases[half]) for row, half in cells}
    for row in range(rows):  # Another core has often had the outputs last, and takes long to give them up.
        _prefetch(builder, _advance(builder, out, width, 4 * row), 0, 4 * COLUMNS + 63, to_write=True)
    with cgutils.for_range(builder, groups) as group:
        block = _advance(builder, w, group.index, COLUMNS * (8 * bits + 2))
        numbers = _advance(builder, x, group.index, GROUP * ROWS)
        facts = _advance(builder, x_facts, group.index, 8 * ROWS)
        # A weight is stored with half of its range added, so each sum starts with that much taken off.
        excess = I32(instructions.weight_offset(bits) - 2 ** (bits - 1))
        for row, half in cells:
            start = builder.mul(builder.fptosi(_load(builder, facts, F32, 8 * row + 4), I32), excess)
            builder.store(spread(builder, start, LANES), sums[row, half])
        with cgutils.for_range(builder, I64(2)) as part:
            stored = _advance(builder, block, part.index, 4 * bits * COLUMNS)
            some = _advance(builder, numbers, part.index, 32)
            _prefetch(builder, stored, PREFETCH, (4 * bits + 1) * COLUMNS)
            for index, weights in enumerate(zip(*(_weights(builder, bits, stored, h) for h in range(2)), strict=True)):
                for row, half in cells:
                    four = spread(builder, _load(builder, some, I32, GROUP * row + 4 * index), LANES)
                    added = instructions.add_products(builder, builder.load(sums[row, half]), weights[half], four, bits)
                    builder.store(added, sums[row, half])
        scales = [_scales(builder, bits, block, half) for half in range(2)]
        for row, half in cells:
            scale = builder.fmul(scales[half], spread(builder, _load(builder, facts, F32, 8 * row), LANES))
            whole, result = builder.sitofp(builder.load(sums[row, half]), _FLOATS), results[row, half]
            builder.store(instructions.multiply_add(builder, whole, scale, builder.load(result)), result)
    for row, half in cells:
        target = _at(builder, _advance(builder, out, width, 4 * row), _FLOATS, 4 * half * LANES)
        before = builder.select(cgutils.is_true(builder, adds), builder.load(target, align=1), _FLOATS(None))
        builder.store(builder.fadd(before, builder.load(results[row, half])), target, align=1)


def _unpack(builder: Any, bits: int, block: Any, next_block: Any, out: Any) -> None:
    """Emit the instructions of `unpack_block` for a fixed number of bits."""
    sixteen_floats, sixteen_bytes = ir.VectorType(F32, 16), ir.VectorType(I8, 16)
    by_column = cgutils.alloca_once(builder, sixteen_bytes, size=4 * COLUMNS)  # [4 runs of 16 inputs, COLUMNS]
    by_column, scales = (
        builder.ptrtoint(by_column, I64),
        builder.ptrtoint(cgutils.alloca_once(builder, _FLOATS, 2), I64),
    )
    _prefetch(builder, next_block, 0, COLUMNS * (8 * bits + 2))
    for half in range(2):
        builder.store(_scales(builder, bits, block, half), _at(builder, scales, _FLOATS, 4 * half * LANES), align=1)
        starts = [builder.add(block, I64(part * 4 * bits * COLUMNS)) for part in range(2)]
        registers = [each for start in starts for each in _weights(builder, bits, start, half)]
        for run in range(4):
            low, high = (
                shuffle(builder, registers[i], registers[i + 1], range(2 * LANES)) for i in (4 * run, 4 * run + 2)
            )
            turned = shuffle(builder, low, high, [i * LANES + lane for lane in range(LANES) for i in range(4)])
            builder.store(turned, _at(builder, by_column, turned.type, 16 * (run * COLUMNS + half * LANES)), align=1)
    with cgutils.for_range(builder, I64(COLUMNS)) as column:
        scale = spread(builder, _load(builder, _advance(builder, scales, column.index, 4), F32, 0), 16)
        start = builder.fmul(scale, sixteen_floats([-(2 ** (bits - 1))] * 16))
        source, target = _advance(builder, by_column, column.index, 16), _advance(builder, out, column.index, 4 * GROUP)
        for run in range(4):
            numbers = builder.uitofp(_load(builder, source, sixteen_bytes, 16 * run * COLUMNS), sixteen_floats)
            weights = instructions.multiply_add(builder, numbers, scale, start)
            builder.store(weights, _at(builder, target, sixteen_floats, 64 * run), align=1)
