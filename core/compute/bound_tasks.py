"""Lets a kernel call a routine that it knows only by address, so that neither is compiled with the other."""

from typing import Any

import numpy as np

from .atomics import TASK_IR, WORD
from .internals import call_routine, cgutils, intrinsic, ir, types

_WORDS = 2048  # of a closure


def empty_closure() -> np.ndarray:
    return np.zeros(_WORDS, np.int64)


@intrinsic
def bind(_: Any, task: Any, arguments: Any, closure: Any) -> Any:
    """Inside a kernel: copies the arguments into the closure, and returns the address of the task.

    `call_task(address, closure.ctypes.data, item)` then returns the int64 of `task(item, *arguments)`, or -1 if that
    raises. The closure holds no references, so the caller keeps the arrays alive.
    """
    packed = types.Tuple([types.unliteral(each) for each in arguments])
    task_types = (types.int64, *packed)
    task.dispatcher.compile(task_types)

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        pointer = values[1].type.as_pointer()
        if context.get_abi_sizeof(values[1].type) > 8 * _WORDS:
            raise TypeError(f"The arguments of {task.dispatcher.__name__} do not fit in a closure")
        adapter = ir.Function(builder.module, TASK_IR, builder.module.get_unique_name("bound_task"))
        adapter.linkage = "internal"
        inner = ir.IRBuilder(adapter.append_basic_block())
        given = cgutils.unpack_tuple(inner, inner.load(inner.inttoptr(adapter.args[0], pointer)), len(packed))
        has_raised, answer = call_routine(context, inner, task.dispatcher, task_types, [adapter.args[1], *given])
        inner.ret(inner.select(has_raised, WORD(-1), answer))
        builder.store(
            values[1], builder.bitcast(context.make_array(closure)(context, builder, values[2]).data, pointer)
        )
        return builder.ptrtoint(adapter, WORD)

    return types.int64(task, packed, closure), emit
