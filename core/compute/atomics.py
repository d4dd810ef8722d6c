"""The machine-level steps that `threads.py` is built from: atomic words, waiting, and calls through an address."""

import platform
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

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
def wait_for(_: Any, lock: Any, microseconds: Any) -> Any:
    """Sleeps until one of Python's portable locks is released, or the time is up (never, if negative)."""

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        pointer = builder.inttoptr(values[0], cgutils.voidptr_t)
        return _call(builder, "PyThread_acquire_lock_timed", cgutils.int32_t, [pointer, values[1], cgutils.int32_t(0)])

    return types.int32(types.int64, types.int64), emit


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
