"""What `threads.py` is built from: atomic words, the clock, waiting, and calls through an address."""

import platform
import sys
import time
from typing import Any

from .internals import cgutils, intrinsic, ir, types

WORD = ir.IntType(64)
TASK_IR = ir.FunctionType(WORD, [WORD, WORD])  # (address of the arguments, item) -> 1 if it raised
_SPIN_HINT = "llvm.x86.sse2.pause" if platform.machine().lower() in ("x86_64", "amd64") else None


def _word(builder: Any, base: Any, slot: Any) -> Any:
    return builder.gep(builder.inttoptr(base, WORD.as_pointer()), [slot])


def _call(builder: Any, name: str, result: Any, values: list[Any]) -> Any:
    shape = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, shape, name), values)


@intrinsic
def peek(_: Any, base: Any, slot: Any) -> Any:
    """Reads the 64-bit word number `slot` from the address `base`."""
    return types.int64(types.int64, types.int64), lambda _, b, __, v: b.load_atomic(_word(b, *v), "seq_cst", 8)


@intrinsic
def exchange(_: Any, base: Any, slot: Any, value: Any) -> Any:
    """Writes a word, and returns what it held."""
    signature = types.int64(types.int64, types.int64, types.int64)
    return signature, lambda _, b, __, v: b.atomic_rmw("xchg", _word(b, *v[:2]), v[2], "seq_cst")


@intrinsic
def fetch_add(_: Any, base: Any, slot: Any, value: Any) -> Any:
    """Adds to a word, and returns what it held."""
    signature = types.int64(types.int64, types.int64, types.int64)
    return signature, lambda _, b, __, v: b.atomic_rmw("add", _word(b, *v[:2]), v[2], "seq_cst")


@intrinsic
def relax(_: Any) -> Any:
    """Tells the processor that this is a waiting loop."""

    def emit(context: Any, builder: Any, *_: Any) -> Any:
        if _SPIN_HINT:
            _call(builder, _SPIN_HINT, ir.VoidType(), [])
        return context.get_dummy_value()

    return types.none(), emit


@intrinsic
def now(_: Any) -> Any:
    """Seconds on the system's monotonic clock."""

    def emit(_: Any, builder: Any, *__: Any) -> Any:
        first, double = builder.bitcast(cgutils.alloca_once(builder, WORD, 2), WORD.as_pointer()), ir.DoubleType()
        second = builder.gep(first, [WORD(1)])

        def read(word: Any) -> Any:
            return builder.sitofp(builder.load(word), double)

        if sys.platform == "win32":
            _call(builder, "QueryPerformanceCounter", cgutils.int32_t, [first])
            _call(builder, "QueryPerformanceFrequency", cgutils.int32_t, [second])
            return builder.fdiv(read(first), read(second))
        _call(builder, "clock_gettime", cgutils.int32_t, [cgutils.int32_t(time.CLOCK_MONOTONIC), first])
        return builder.fadd(read(first), builder.fmul(read(second), double(1e-9)))

    return types.float64(), emit


@intrinsic
def acquire(_: Any, lock: Any) -> Any:
    """Sleeps until one of Python's portable locks is released."""

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        pointer = builder.inttoptr(values[0], cgutils.voidptr_t)
        return _call(builder, "PyThread_acquire_lock", cgutils.int32_t, [pointer, cgutils.int32_t(1)])

    return types.int32(types.int64), emit


@intrinsic
def release(_: Any, lock: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        _call(builder, "PyThread_release_lock", ir.VoidType(), [builder.inttoptr(values[0], cgutils.voidptr_t)])
        return context.get_dummy_value()

    return types.none(types.int64), emit


@intrinsic
def call_task(_: Any, task: Any, arguments: Any, item: Any) -> Any:
    signature = types.int64(types.int64, types.int64, types.int64)
    return signature, lambda _, b, __, v: b.call(b.inttoptr(v[0], TASK_IR.as_pointer()), v[1:])
