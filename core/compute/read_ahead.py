"""A hint that hides the wait for memory when a kernel knows what it will read next."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from .vec import element_pointer


@intrinsic
def prefetch(_: Any, array: Any, row: Any) -> Any:
    """Asks for the cache line at the start of a row of a 2D array, without waiting for it."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        address = builder.bitcast(element_pointer(context, builder, array, *values, row, 0), cgutils.voidptr_t)
        shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        reading, every_level, data = (cgutils.int32_t(each) for each in (0, 3, 1))
        function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        builder.call(function, [address, reading, every_level, data])
        return context.get_dummy_value()

    return types.none(array, row), emit
