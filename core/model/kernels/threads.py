"""Spreads a kernel's tasks over threads, without ever waiting for a thread that has not started on one.

OpenMP waits for all its threads after each loop. Beside another busy program, one of them is often off its core, and
the hundreds of loops in a step then take several times as long as on one thread. Here the calling thread works through
the tasks itself, and helper threads take some whenever they are running. Between tasks, they give way to others.
"""

import os
import threading
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from core.model.kernels.arrays import Integers
from core.model.kernels.compiling import helper, kernel
from core.model.kernels.instructions import I64

# The places in the state that the threads share. Those that change at different times are on different cache lines.
_UNCLAIMED, _FUNCTION, _ARGUMENTS, _TASKS = range(4)
_FINISHED, _IN_USE = 16, 32
_THREADS, _SLEEPERS, _PIPE = range(48, 51)
LOOKS_PER_YIELD = 2000  # how often an idle thread looks at the state before it offers its core to others
YIELDS_BEFORE_SLEEP = 2000

POOL: Integers = np.zeros(64, np.int64)  # the shared state, which Python passes to each kernel that uses threads
POOL[_THREADS] = 1
_helpers: list[threading.Thread] = []
_wake_up, POOL[_PIPE] = os.pipe()  # A byte in this pipe wakes one helper.

_yield_core = types.ExternalFunction("sched_yield", types.int32())
_read = types.ExternalFunction("read", types.int64(types.int32, types.voidptr, types.int64))
_write = types.ExternalFunction("write", types.int64(types.int32, types.voidptr, types.int64))


def use_threads(count: int) -> None:
    """Let the kernels use this many threads, the calling one included."""
    POOL[_THREADS] = count
    while len(_helpers) < count - 1:
        _help(POOL, _wake_up, False)  # compiles it on this thread
        _helpers.append(threading.Thread(target=_help, args=(POOL, _wake_up, True), name="kernels", daemon=True))
        _helpers[-1].start()


def in_parallel(work: Any) -> Any:
    """Turn a kernel `work(first, last, *arguments)` into a function `(POOL, tasks, arguments)` for compiled code.

    That function has `work` called for ranges of task numbers, until all from 0 to `tasks` are done.
    """

    @intrinsic
    def run(typing: Any, pool: Any, tasks: Any, arguments: Any) -> Any:
        signature = types.Dispatcher(work).get_call_type(typing, (types.int64, types.int64, *arguments), {})
        compiled = work.get_compile_result(signature)

        def generate(context: Any, builder: Any, _signature: Any, values: Any) -> None:
            name = builder.module.get_unique_name("tasks")
            entry = ir.Function(builder.module, ir.FunctionType(ir.VoidType(), [I64] * 3), name)
            entry.linkage, inner = "internal", ir.IRBuilder(entry.append_basic_block())
            given = cgutils.unpack_tuple(inner, inner.load(inner.inttoptr(entry.args[2], values[2].type.as_pointer())))
            borrowed = [_borrow(context, inner, kind, value) for kind, value in zip(arguments, given, strict=True)]
            context.add_linking_libs([compiled.library])
            context.call_internal_no_propagate(inner, compiled.fndesc, signature, [*entry.args[:2], *borrowed])
            inner.ret_void()
            addresses = [builder.ptrtoint(each, I64) for each in (entry, cgutils.alloca_once_value(builder, values[2]))]
            sharing = types.void(pool, types.int64, types.int64, types.int64)
            context.compile_internal(builder, _share, sharing, [*values[:2], *addresses])

        return types.void(pool, types.int64, arguments), generate

    return run


def _borrow(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """Emit a copy of a value that counts no references, since threads would contend for an array's counter."""
    if not isinstance(kind, types.Array):
        return value
    array = context.make_array(kind)(context, builder, value)
    array.meminfo = array.meminfo.type(None)
    return array._getvalue()


def _share(pool: Integers, tasks: int, function: int, arguments: int) -> None:
    """Publish some tasks, work on them, and return once all are finished. This is compiled by `in_parallel`."""
    if pool[_THREADS] == 1 or tasks < 2 or not _replace(pool, _IN_USE, 0, 1):
        _call(function, 0, tasks, arguments)
        return
    pool[_FUNCTION], pool[_ARGUMENTS], pool[_TASKS], pool[_FINISHED] = function, arguments, tasks, 0
    _add(pool, _UNCLAIMED, tasks)
    sleepers = _get(pool, _SLEEPERS)
    if sleepers:
        _add(pool, _SLEEPERS, -sleepers)
        for _ in range(sleepers):
            _write(np.int32(pool[_PIPE]), pool.ctypes, 1)
    while _do_some_tasks(pool):
        pass
    looks = 0
    while _get(pool, _FINISHED) < tasks:
        looks += 1
        if looks > 100 * LOOKS_PER_YIELD:  # A helper has lost its core in the middle of a task.
            _yield_core()
    _add(pool, _IN_USE, -1)


@helper
def _do_some_tasks(pool: Integers) -> bool:
    """Try to claim and do a share of the unclaimed tasks, and return False if there were none."""
    unclaimed = _get(pool, _UNCLAIMED)
    if not unclaimed:
        return False
    count = max(1, unclaimed * 7 // (8 * pool[_THREADS]))  # Long runs of tasks read memory fastest.
    if _replace(pool, _UNCLAIMED, unclaimed, unclaimed - count):  # From here on, the tasks cannot be replaced.
        first = pool[_TASKS] - unclaimed
        _call(pool[_FUNCTION], first, first + count, pool[_ARGUMENTS])
        _add(pool, _FINISHED, count)
    return True


@kernel
def _help(pool: Integers, wake_up: int, forever: bool) -> None:
    """Do tasks as they come, and sleep when there have been none for a few milliseconds."""
    byte, idle = np.empty(1, np.uint8), 0
    while forever:
        idle = 0 if _do_some_tasks(pool) else idle + 1
        if idle % LOOKS_PER_YIELD == 1:
            _yield_core()
        if idle == LOOKS_PER_YIELD * YIELDS_BEFORE_SLEEP:
            _add(pool, _SLEEPERS, 1)
            while _read(np.int32(wake_up), byte.ctypes, 1) < 0:  # A signal interrupts the wait.
                pass
            idle = 0


def _place(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """Emit a pointer to the place in the pool that an intrinsic's first two arguments name."""
    return builder.gep(context.make_array(signature.args[0])(context, builder, values[0]).data, [values[1]])


@intrinsic
def _get(_: Any, pool: Any, place: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load_atomic(_place(context, builder, signature, values), "acquire", 8)

    return types.int64(pool, types.int64), generate


@intrinsic
def _add(_: Any, pool: Any, place: Any, amount: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.atomic_rmw("add", _place(context, builder, signature, values), values[2], "acq_rel")

    return types.int64(pool, types.int64, types.int64), generate


@intrinsic
def _replace(_: Any, pool: Any, place: Any, old: Any, new: Any) -> Any:
    """Put a new number in a place if it still holds the old one, and say whether it did."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        swap = builder.cmpxchg(_place(context, builder, signature, values), *values[2:], "acq_rel", "acquire")
        return builder.extract_value(swap, 1)

    return types.boolean(pool, types.int64, types.int64, types.int64), generate


@intrinsic
def _call(_: Any, function: Any, first: Any, last: Any, arguments: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> None:
        builder.call(builder.inttoptr(values[0], ir.FunctionType(ir.VoidType(), [I64] * 3).as_pointer()), values[1:])

    return types.void(*[types.int64] * 4), generate
