"""Hints that hide the wait for memory, when a kernel knows which row of a 2D array it will need next."""

from typing import Any

from .internals import cgutils, intrinsic, ir, types
from .vec import element_pointer


def _hint(rows: Any, index: Any, for_writing: bool) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        address = builder.bitcast(element_pointer(context, builder, rows, *values, index, 0), cgutils.voidptr_t)
        shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        access, every_level, is_data = (cgutils.int32_t(flag) for flag in (int(for_writing), 3, 1))
        function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        builder.call(function, [address, access, every_level, is_data])
        return context.get_dummy_value()

    return types.none(rows, index), emit


@intrinsic
def prefetch(_: Any, rows: Any, index: Any) -> Any:
    """Starts to fetch `rows[index]` for reading."""
    return _hint(rows, index, for_writing=False)


@intrinsic
def claim_row(_: Any, rows: Any, index: Any) -> Any:
    """Starts to fetch `rows[index]` for writing. It is worth it where another core wrote that row last."""
    return _hint(rows, index, for_writing=True)
