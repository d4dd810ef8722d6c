"""Asks for memory ahead of its use."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from .vec import element_pointer


@intrinsic
def claim_row(_: Any, rows: Any, index: Any) -> Any:
    """Starts to fetch `rows[index]` for writing. It is worth it where another core wrote that row last."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        address = builder.bitcast(element_pointer(context, builder, rows, *values, index, 0), cgutils.voidptr_t)
        shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        prefetch = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        for_writing, keep_close, is_data = (cgutils.int32_t(flag) for flag in (1, 3, 1))
        builder.call(prefetch, [address, for_writing, keep_close, is_data])
        return context.get_dummy_value()

    return types.none(rows, index), emit
